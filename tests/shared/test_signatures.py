import inspect

import tailcausal as tc


def callables(owner):
    for name in dir(owner) if inspect.isclass(owner) else owner.__all__:
        if name.startswith("_"):
            continue
        member = getattr(owner, name)
        if inspect.ismodule(member) or inspect.isclass(member):
            yield from callables(member)
        elif inspect.isfunction(member) or inspect.ismethod(member):
            yield member


def test_editors_can_read_every_public_signature():
    found = list(callables(tc))
    assert tc.MaxLinearNetwork.plot in found
    for member in found:
        assert inspect.signature(member).return_annotation is not inspect.Signature.empty
