import io
import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tailcausal as tc
from tests.catalogue import assert_same_answer, leaves
from tests.files.saved import FOLDER, MODELS, answers


@pytest.fixture(scope="module", params=MODELS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def content(kind):
    return (FOLDER / f"{kind}.npz").read_bytes()


def loaded(content, folder):
    (folder / "model").write_bytes(content)
    return tc.load(folder / "model")


def rewritten(content, change):
    arrays = dict(np.load(io.BytesIO(content)))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


def test_version_1_files_give_their_recorded_answers(kind):
    expected = json.loads((FOLDER / "expected.json").read_text())[kind]
    found = answers(kind, tc.load(FOLDER / f"{kind}.npz"))
    assert found.keys() == expected.keys()
    assert_same_answer(found, expected)


def test_a_loaded_model_answers_bit_for_bit(kind, tmp_path):
    model = MODELS[kind]()
    model.save(tmp_path / "no suffix")
    np.testing.assert_equal(answers(kind, tc.load(tmp_path / "no suffix")), answers(kind, model))
    assert os.listdir(tmp_path) == ["no suffix"]


def test_a_failed_save_leaves_the_old_file_whole(content, tmp_path, monkeypatch):
    model = loaded(content, tmp_path)

    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(tc.TailCausalError, match="No space left"):
        model.save(tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_written_to_and_not_replaced(content, tmp_path):
    model, pipe = loaded(content, tmp_path), tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        model.save(pipe)
    assert pipe.is_fifo()
    assert repr(loaded(received.result(), tmp_path)) == repr(model)


def test_a_path_must_be_a_name():
    with pytest.raises(TypeError, match="name of a file, not BytesIO"):
        tc.load(io.BytesIO())


def test_an_array_header_that_numpy_would_warn_of_is_refused(tmp_path):
    np.save(array := io.BytesIO(), np.zeros(2))
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("header.npy", array.getvalue().replace(b"(2,), } ", b"(2L,), }"))
    with pytest.raises(tc.TailCausalError, match="not a whole array"):
        tc.load(tmp_path / "model")


def test_a_truncated_file_is_refused(content, tmp_path):
    for size in (0, 3, 100, len(content) // 2, len(content) - 1):
        with pytest.raises(tc.TailCausalError, match="damaged"):
            loaded(content[:size], tmp_path)


def test_a_flipped_byte_is_refused_or_changes_nothing(kind, content, tmp_path):
    expected = answers(kind, loaded(content, tmp_path))
    for place in range(0, len(content), len(content) // 150):
        altered = bytearray(content)
        altered[place] ^= 0x41
        try:
            model = loaded(altered, tmp_path)
        except tc.TailCausalError:
            continue
        np.testing.assert_equal(answers(kind, model), expected)


def test_a_newer_version_asks_for_an_upgrade(content, tmp_path):
    with pytest.raises(ValueError, match="Upgrade tailcausal"):
        loaded(rewritten(content, lambda header, _: header.update(version=2)), tmp_path)


class Trap:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_loading_runs_no_code(content, tmp_path):
    trapped = rewritten(
        content, lambda _, arrays: arrays.update(trap=np.array([Trap(tmp_path / "ran")]))
    )
    with pytest.raises(ValueError, match="not a whole array of numbers"):
        loaded(trapped, tmp_path)
    assert not (tmp_path / "ran").exists()


def test_oversized_files_are_refused_before_they_are_unpacked(tmp_path):
    np.savez_compressed(swelling := io.BytesIO(), header=np.zeros(10**7, np.uint8))
    with pytest.raises(ValueError, match="too much for a model"):
        loaded(swelling.getvalue(), tmp_path)
    with (
        zipfile.ZipFile(claiming := io.BytesIO(), "w") as archive,
        archive.open("header.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
        )
    with pytest.raises(ValueError, match="damaged"):
        loaded(claiming.getvalue(), tmp_path)


ARRAY_CHANGES = [
    np.negative,
    np.zeros_like,
    np.ravel,
    lambda array: array[..., :-1] if array.ndim else array,
    lambda array: array.astype(np.float32),
    lambda array: np.flip(array),
    lambda array: np.full_like(array, 2**30),
    lambda array: array * np.nan,
]
HEADER_VALUES = [None, -1, 0, 10**30, 1e308, -1.0, "", "x", [], [[]], ["x", "x"], {}, True]


@given(st.data())
def test_well_formed_files_with_impossible_content_are_refused_or_work(
    kind, content, tmp_path_factory, data
):
    def change(header, arrays):
        name = data.draw(st.sampled_from([*header["model"], *sorted(set(arrays) - {"header"})]))
        if name in arrays and arrays[name].dtype != bool:
            arrays[name] = data.draw(st.sampled_from(ARRAY_CHANGES))(arrays[name])
        else:
            header["model"][name] = data.draw(st.sampled_from(HEADER_VALUES))

    try:
        model = loaded(rewritten(content, change), tmp_path_factory.mktemp("model"))
        assert repr(model)
        assert list(leaves(answers(kind, model)))
    except tc.TailCausalError as error:
        assert type(error).__name__ != "InternalError"
