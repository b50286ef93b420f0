"""Saved models: one ``.npz`` file of arrays and a JSON header. The manual describes the format."""

import json
import math
import os
import re
import zipfile
import zlib
from importlib import import_module
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tailcausal._errors import FileError, InputError, TooLargeError
from tailcausal._stored import Model, Stored, damaged
from tailcausal.files._atomic import as_path, replacing

FORMAT_VERSION = 1
MAX_BYTES = 2**32
"""The most that a model file may unpack to."""
_MAX_ARRAYS = 1000
_KINDS = {
    "tail-model": ("tailcausal.margins", "TailModel"),
    "max-linear-network": ("tailcausal.networks", "MaxLinearNetwork"),
    "tail-effect": ("tailcausal.effects", "TailEffect"),
}
# The header that NumPy writes for an array of numbers. Its own parser warns of some others.
_ARRAY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '[<>|][fiub](?P<size>[1248])', "
    rb"'fortran_order': (True|False), "
    rb"'shape': \((?P<shape>(?:(?:0|[1-9][0-9]*)(?:, ?|(?=\)))){0,8})\), \} *\n",
    re.DOTALL,
)
# What zipfile, NumPy and json raise on bytes that they cannot read.
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model, atomically."""
    with replacing(path) as stream:
        write_model(model, stream)


def write_model(model: Model, stream: IO[bytes]) -> None:
    """Write a model to an open file."""
    stored = model._to_stored()
    header = {
        "format": "tailcausal",
        "version": FORMAT_VERSION,
        "kind": model._kind,
        "model": stored.header,
    }
    text = json.dumps(header, allow_nan=False).encode()
    arrays: dict[str, Any] = {"header": np.frombuffer(text, np.uint8), **stored.arrays}
    if sum(array.nbytes + 256 for array in arrays.values()) > MAX_BYTES:
        raise TooLargeError(
            f"the model is larger than the {MAX_BYTES >> 30} GiB that a file may hold."
        )
    np.savez(stream, **arrays)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as stream:
        start = stream.read(10)
        header = _ARRAY_HEADER.fullmatch(start + stream.read(int.from_bytes(start[8:], "little")))
        # NumPy allocates what an array's own header claims, so that is checked first.
        if header is None or member.file_size != header.end() + int(header["size"]) * math.prod(
            map(int, header["shape"].replace(b",", b" ").split())
        ):
            raise ValueError(f"{member.filename} is not a whole array of numbers")
        stream.seek(0)
        array: NDArray[Any] = np.lib.format.read_array(stream, allow_pickle=False)
        return array


def _read_arrays(stream: IO[bytes]) -> dict[str, NDArray[Any]]:
    on_disk = stream.seek(0, os.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        # Models are saved uncompressed, so a file that swells much is not one.
        if len(members) > _MAX_ARRAYS or unpacked > min(MAX_BYTES, 100 * on_disk):
            raise TooLargeError(
                f"the file unpacks to {unpacked:,} bytes in {len(members):,} parts, "
                "which is too much for a model."
            )
        if any(
            member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            for member in members
        ):
            raise ValueError("it uses an unknown compression")
        return {
            member.filename.removesuffix(".npy"): _read_array(archive, member) for member in members
        }


def read_model(stream: IO[bytes]) -> Model:
    """Read a model from an open file."""
    try:
        arrays = _read_arrays(stream)
        header = json.loads(arrays.pop("header").tobytes()) if "header" in arrays else None
    except TooLargeError:
        raise
    except MemoryError:
        raise TooLargeError("the model does not fit in memory.") from None
    except _UNREADABLE as error:
        raise InputError(f"this is not a tailcausal model, or it is damaged: {error}.") from None
    if not isinstance(header, dict) or header.get("format") != "tailcausal":
        raise InputError("this is not a tailcausal model: it has no model header.")
    envelope = Stored(header, {})
    version, kind = envelope.value("version", int), envelope.value("kind", str)
    if version > FORMAT_VERSION:
        raise InputError(
            f"the model has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade tailcausal."
        )
    if version < 1 or kind not in _KINDS:
        raise damaged(f"there is no kind {kind!r} in version {version}")
    module, name = _KINDS[kind]
    model: type[Model] = getattr(import_module(module), name)
    return model._from_stored(Stored(envelope.value("model", dict), arrays))


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that was written by ``.save(path)``.

    No code from the file is run, and its content is checked before use.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    TailModel, MaxLinearNetwork or TailEffect
        Whichever was saved.
    """
    try:
        stream = as_path(path).open("rb")
    except OSError as error:
        raise FileError(f"cannot read {os.fspath(path)}: {error.strerror}.") from error
    with stream:
        return read_model(stream)
