"""The zip file: writing it atomically, and reading it without trusting it.

It holds ``format.json`` (the version, and the checksum of each other member), ``model.json``, and
``0.npy``, ``1.npy`` and so on. Nothing is compressed, since that would take longer than fitting.
"""

from __future__ import annotations

import json
import math
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from pytree._core.nodes import SPLIT

VERSION = 1
MOST_BYTES = 64 * 2**30
# What a file that someone has compressed may unpack to, beyond its own size.
MOST_INFLATION = 64 * 2**20
_CHUNK_BYTES = 2**20
_HEAD, _BODY = "format.json", "model.json"


class Refused(ValueError):
    """A reason not to load a file, other than damage. It reaches the user as it is."""


def write_archive(path: Path, body: Any, arrays: Sequence[NDArray[Any]]) -> None:
    """Write the file, so that `path` holds either what it held before or all of the new model."""
    text = json.dumps(body, allow_nan=False, separators=(",", ":"))
    if (size := len(text) + sum(array.nbytes + 256 for array in arrays)) > MOST_BYTES:
        raise ValueError(f"the model takes {size:,} bytes, and the limit is {MOST_BYTES:,}; use fewer trees")
    with _replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(_BODY), text)
        for number, array in enumerate(arrays):
            with archive.open(_member(f"{number}.npy"), "w", force_zip64=array.nbytes > 2**30) as member:
                _write_array(member, array)
        checksums = {info.filename: info.CRC for info in archive.infolist()}
        head = {"format": "pytree", "version": VERSION, "checksums": checksums}
        archive.writestr(_member(_HEAD), json.dumps(head))


def _member(name: str) -> zipfile.ZipInfo:
    """An entry without a time, so that the same model gives the same bytes."""
    info = zipfile.ZipInfo(name)
    info.external_attr = 0o644 << 16
    return info


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".pytree-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_array(member: IO[bytes], array: NDArray[Any]) -> None:
    array = np.ascontiguousarray(array)
    npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
    items, step = array.reshape(-1), _CHUNK_BYTES // array.itemsize
    for start in range(0, len(items), step):
        data = items[start : start + step].view(np.uint8)
        if array.dtype == SPLIT:  # its last byte is padding, which holds whatever the memory held before
            data = data.copy()
            data[SPLIT.itemsize - 1 :: SPLIT.itemsize] = 0
        member.write(data.data)


class Archive:
    """An open file whose sizes, version and checksums are in order. Each array can be read once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file)
        members = self._zip.infolist()
        size = sum(info.file_size for info in members)
        if size > (limit := min(MOST_BYTES, os.fstat(file.fileno()).st_size + MOST_INFLATION)):
            raise Refused(f"it would unpack to {size:,} bytes, and the limit for this file is {limit:,}")
        if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in members):
            raise ValueError("it has an unknown compression")
        self._unread = {info.filename: info for info in members}
        head = self._json(_HEAD)
        self.version = head["version"]
        if head["format"] != "pytree" or type(self.version) is not int or self.version < 1:
            raise ValueError("it has no valid format and version")
        if self.version > VERSION:
            raise Refused(
                f"it has format version {self.version}, and this pytree reads up to version {VERSION}; "
                "upgrade to a newer pytree"
            )
        # zipfile compares each member with its own checksum as it reads.
        found = {name: info.CRC for name, info in self._unread.items()}
        if head["checksums"] != found or len(members) != len(found) + 1:
            raise ValueError("its contents were altered")
        self.body = self._json(_BODY)

    def _json(self, name: str) -> Any:
        info = self._unread.pop(name)
        with self._zip.open(info) as member:
            return json.loads(member.read(info.file_size + 1))

    def array(self, number: int) -> NDArray[Any]:
        """Read an array of plain numbers, whose header must agree with the size of its member."""
        info = self._unread.pop(f"{number:d}.npy")
        with self._zip.open(info) as member:
            if npy.read_magic(member) != (1, 0):
                raise ValueError("an array has an unknown layout")
            shape, by_columns, dtype = npy.read_array_header_1_0(member)
            native = dtype.newbyteorder("=")
            if by_columns or not (native == SPLIT or (dtype.kind in "biufmM" and dtype.itemsize <= 8)):
                raise ValueError("an array has an unknown type")
            sizes_agree = math.prod(shape) * dtype.itemsize == info.file_size - member.tell()
            if not (sizes_agree and 0 < len(shape) <= 3 and 0 <= min(shape) <= max(shape) < 2**40):
                raise ValueError("an array has the wrong size")
            array = np.empty(shape, dtype)
            data = array.reshape(-1).view(np.uint8)
            for start in range(0, len(data), _CHUNK_BYTES):
                chunk = data[start : start + _CHUNK_BYTES]
                chunk.data[:] = member.read(len(chunk))
        if dtype.kind == "b":
            return array.view(np.uint8) != 0
        return array.astype(native, copy=False).view(SPLIT if native == SPLIT else native)
