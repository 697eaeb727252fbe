"""The container behind model and index files: a JSON header and plain arrays, with checksums.

Nothing in a file is ever run. docs/training.md gives the layout.
"""

import json
import math
import mmap
import os
import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from topomatch.threads import resolve_threads

MAGIC = b"\x89TOPOMAT"
VERSION = 1
ALIGNMENT = 64
MAX_HEADER_BYTES = 16 << 20
# Magic, kind, format version, header length, header checksum.
PREFIX = struct.Struct("<8s8sIII")
DTYPES = frozenset(["|b1", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8"])

FilePath = str | os.PathLike[str]
T = TypeVar("T")


class FormatError(ValueError):
    """A model or index file that cannot be used; the message says why."""


@dataclass(frozen=True)
class Contents:
    """What a file holds. The accessors check types, as a file may come from anywhere."""

    meta: dict[str, Any]
    arrays: dict[str, np.ndarray]
    source: str = "the file"

    def damaged(self, reason: str) -> FormatError:
        return FormatError(f"{self.source} is damaged: {reason}")

    def field(self, name: str, kind: type[T]) -> T:
        value = self.meta.get(name)
        if type(value) is not kind:
            raise self.damaged(f"its field {name!r} is missing or of the wrong type")
        return value

    def array(self, name: str, dtype: DTypeLike, ndim: int = 1) -> np.ndarray:
        value = self.arrays.get(name)
        if value is None or value.dtype != dtype or value.ndim != ndim:
            raise self.damaged(f"its array {name!r} is missing or of the wrong type")
        return value

    def section(self, name: str) -> "Contents":
        """The part that `join` put under this name."""
        prefix = f"{name}/"
        arrays = {
            key.removeprefix(prefix): value
            for key, value in self.arrays.items()
            if key.startswith(prefix)
        }
        return Contents(self.field(name, dict), arrays, self.source)


def join(**sections: Contents) -> Contents:
    """Puts several parts in one file, each under its own name."""
    return Contents(
        {name: part.meta for name, part in sections.items()},
        {
            f"{name}/{key}": value
            for name, part in sections.items()
            for key, value in part.arrays.items()
        },
    )


def write(
    path: FilePath,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    compress: bool = False,
) -> None:
    """Writes the file whole or not at all. Equal contents give equal bytes."""
    from topomatch.atomic import whole_file

    entries, blocks, offset = {}, [], 0
    for name, array in arrays.items():
        if array.dtype.str not in DTYPES:
            raise TypeError(f"cannot store the array {name!r} of type {array.dtype}")
        block = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        if compress:
            block = memoryview(zlib.compress(block))
        entries[name] = {
            "dtype": array.dtype.str,
            "shape": array.shape,
            "offset": offset,
            "bytes": len(block),
            "crc32": zlib.crc32(block),
        }
        blocks.append(block)
        offset += _padded(len(block))
    layout = {"meta": dict(meta), "arrays": entries, "compressed": compress, "bytes": offset}
    header = json.dumps(layout, allow_nan=False, separators=(",", ":")).encode()
    header = header.ljust(_padded(PREFIX.size + len(header)) - PREFIX.size)
    if len(header) > MAX_HEADER_BYTES:
        raise ValueError(f"the {kind}'s header passes the limit of {MAX_HEADER_BYTES >> 20} MB")
    with whole_file(path) as temporary, open(temporary, "wb") as file:
        file.write(PREFIX.pack(MAGIC, kind.encode(), VERSION, len(header), zlib.crc32(header)))
        file.write(header)
        for block in blocks:
            file.write(block)
            file.write(bytes(-len(block) % ALIGNMENT))


def read(
    path: FilePath,
    kind: str,
    *,
    mapped: bool = False,
    verify: bool = True,
    max_bytes: int | None = None,
) -> Contents:
    """Opens a file of the given kind; its arrays are read-only.

    `mapped` leaves the arrays on disk until they are used. `verify=False` skips their checksums,
    which take one pass over the file. `max_bytes` limits their total size in memory; without it,
    a compressed file is refused, as it could unpack to any size.
    """
    source = os.fspath(path)
    with open(path, "rb") as file:
        header = _read_header(file, source, kind)
        try:
            layout = json.loads(header)
            _check_layout(layout)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise FormatError(f"{source} is damaged: its header makes no sense") from None
        contents = Contents(layout["meta"], {}, source)
        start, size = file.tell(), os.fstat(file.fileno()).st_size
        if size < start + layout["bytes"]:
            raise FormatError(
                f"{source} is cut short: it has {size:,} of {start + layout['bytes']:,} bytes"
            )
        if size > start + layout["bytes"]:
            raise contents.damaged("it goes on past its end")
        unpacked = sum(map(_unpacked_bytes, layout["arrays"].values()))
        if max_bytes is None and layout["compressed"]:
            raise contents.damaged(f"{kind} files are never compressed")
        if max_bytes is not None and max(unpacked, layout["bytes"]) > max_bytes:
            raise FormatError(
                f"{source} holds {max(unpacked, layout['bytes']) >> 20:,} MB, "
                f"and the limit for {kind} files is {max_bytes >> 20:,} MB"
            )
        if mapped:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[start:]
        else:
            data = memoryview(file.read())

    entries = layout["arrays"]
    blocks = {name: data[entry["offset"] :][: entry["bytes"]] for name, entry in entries.items()}
    checksums = _checksums(blocks, in_threads=mapped) if verify else {}
    for name, entry in entries.items():
        block = blocks[name]
        if verify and checksums[name] != entry["crc32"]:
            raise contents.damaged(f"the checksum of its array {name!r} is wrong")
        try:
            if layout["compressed"]:
                block = memoryview(
                    zlib.decompressobj().decompress(block, _unpacked_bytes(entry) + 1)
                )
            contents.arrays[name] = np.frombuffer(block, entry["dtype"]).reshape(entry["shape"])
        except (ValueError, zlib.error):
            raise contents.damaged(f"its array {name!r} does not have the stated size") from None
    return contents


def _checksums(blocks: dict[str, memoryview], *, in_threads: bool) -> dict[str, int]:
    """They are most of the time that an index takes to open."""
    if not in_threads:
        return {name: zlib.crc32(block) for name, block in blocks.items()}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(resolve_threads()) as pool:
        return dict(zip(blocks, pool.map(zlib.crc32, blocks.values()), strict=True))


def _read_header(file: BinaryIO, source: str, kind: str) -> bytes:
    prefix = file.read(PREFIX.size)
    if not MAGIC.startswith(prefix[: len(MAGIC)]):
        raise FormatError(f"{source} is not a topomatch {kind} file")
    if len(prefix) < PREFIX.size:
        raise FormatError(f"{source} is {'cut short' if prefix else 'empty'}")
    _, found, version, length, checksum = PREFIX.unpack(prefix)
    found = found.rstrip(b"\0").decode("ascii", "replace")
    if found != kind:
        raise FormatError(f"{source} is a topomatch file of kind {found!r}, and not {kind!r}")
    if version > VERSION:
        raise FormatError(
            f"{source} has format version {version}, and this release reads up to {VERSION}: "
            "upgrade topomatch"
        )
    if version < 1 or length > MAX_HEADER_BYTES:
        raise FormatError(f"{source} is damaged: its first bytes make no sense")
    header = file.read(length)
    if len(header) < length:
        raise FormatError(f"{source} is cut short: its header is incomplete")
    if zlib.crc32(header) != checksum:
        raise FormatError(f"{source} is damaged: the checksum of its header is wrong")
    return header


def _check_layout(layout: Any) -> None:
    """Arrays must follow one another, so that no byte is read or unpacked twice."""
    offset = 0
    for entry in layout["arrays"].values():
        counts = [entry["offset"], entry["bytes"], entry["crc32"], *entry["shape"]]
        if (
            entry["dtype"] not in DTYPES
            or type(entry["shape"]) is not list
            or len(entry["shape"]) > 8
            or not all(type(count) is int and 0 <= count < 2**62 for count in counts)
            or entry["offset"] != offset
        ):
            raise ValueError
        offset += _padded(entry["bytes"])
    types = [type(layout[key]) for key in ("meta", "compressed", "bytes")]
    if types != [dict, bool, int] or layout["bytes"] != offset:
        raise ValueError


def _unpacked_bytes(entry: dict[str, Any]) -> int:
    return math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize


def _padded(size: int) -> int:
    return size + -size % ALIGNMENT
