"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tailcausal._errors import FileError, InputTypeError


def as_path(path: str | os.PathLike[str]) -> Path:
    """Return the path that a user gave."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"path must be the name of a file, not {type(path).__name__}.")
    return Path(os.path.expanduser(path))


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of ``path`` only if the block succeeds."""
    target = as_path(path)
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device cannot be replaced, and holds nothing to lose.
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except FileError, BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {os.fspath(path)}: {error.strerror or error}.") from error
