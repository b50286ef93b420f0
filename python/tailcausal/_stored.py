"""What a model writes to its file, and checked access to what it reads back."""

import math
import os
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tailcausal._errors import InputError
from tailcausal._result import Result


def damaged(problem: str) -> InputError:
    """Return the error for a model file whose content cannot be right."""
    return InputError(f"the model file is damaged: {problem}. Save the model again.")


class Stored(NamedTuple):
    """A model's content: a header of strict JSON values, and numeric arrays.

    What is read from a file is not to be trusted, so take it through these methods.
    """

    header: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def value[T](self, name: str, kind: type[T]) -> T:
        """Return a header entry of this type. Floats are finite."""
        return _checked(self.header.get(name), name, kind)

    def optional[T](self, name: str, kind: type[T]) -> T | None:
        """Return a header entry of this type, or None where it is null."""
        return None if self.header.get(name, ...) is None else self.value(name, kind)

    def values[T](self, name: str, kind: type[T]) -> tuple[T, ...]:
        """Return a header entry that is a list of this type."""
        return tuple(_checked(item, name, kind) for item in self.value(name, list))

    def names(self, name: str) -> tuple[Any, ...]:
        """Return a header entry that names columns: distinct texts or whole numbers."""
        names = self.values(name, object)
        if (
            not names
            or any(type(each) not in (str, int) for each in names)
            or len(set(map(str, names))) < len(names)
        ):
            raise damaged(f"the header's {name!r} is no list of distinct names")
        return names

    def array(
        self,
        name: str,
        shape: tuple[int | None, ...],
        dtype: Any = np.float64,
        *,
        finite: bool = True,
    ) -> NDArray[Any]:
        """Return an array of this type and shape, where None stands for any length."""
        array = self.arrays.get(name)
        if array is None or array.dtype.newbyteorder("=") != dtype:
            raise damaged(f"{name!r} is absent or of the wrong type")
        if array.ndim != len(shape) or any(
            wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        ):
            raise damaged(f"{name!r} has the shape {array.shape}")
        if finite and not np.isfinite(array).all():
            raise damaged(f"{name!r} holds a value that is not finite")
        return np.require(array, dtype, ["C", "A"])


def _checked[T](value: object, name: str, kind: type[T]) -> T:
    # Exact types, since True is an int and must not pass for a count.
    exact = isinstance(value, kind) and (kind is object or type(value) is kind)
    if not exact or (isinstance(value, float) and not math.isfinite(value)):
        raise damaged(f"the header's {name!r} is absent or of the wrong type")
    return value  # type: ignore[return-value]


class Model(Result):
    """A result that can be saved, and opened again by `tailcausal.load`."""

    _kind: ClassVar[str]

    def _to_stored(self) -> Stored:
        raise NotImplementedError

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one ``.npz`` file. If this fails, a file already there is kept."""
        from tailcausal.files._models import save

        save(self, path)
