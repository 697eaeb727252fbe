"""Open a path or standard input, unpack it, and tell its format from its first bytes."""

import gzip
import io
import os
import sys
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal, cast

from topomatch.files.base import STANDARD_STREAM, StrPath, TableError

GZIP, ZIP, PARQUET, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass
class Source:
    format: Literal["text", "parquet", "excel"]
    stream: IO[bytes]
    file: IO[bytes]  # As it lies on disk, for progress.
    size: int  # 0 for a pipe.


def open_source(path: StrPath, stack: ExitStack) -> Source:
    """Whatever is opened is closed with `stack`."""
    is_stdin = path == STANDARD_STREAM
    file = cast(
        io.BufferedReader,
        sys.stdin.buffer if is_stdin else stack.enter_context(open(path, "rb")),  # noqa: SIM115
    )
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    start = file.peek(4)
    if start.startswith(GZIP):
        unpacked = stack.enter_context(gzip.open(file))  # noqa: SIM115
        return Source("text", cast(IO[bytes], unpacked), file, size)
    if not start.startswith((ZIP, PARQUET, OLD_EXCEL)):
        return Source("text", file, file, size)

    # These formats keep their table of contents at the end.
    stream: IO[bytes] = file if file.seekable() else io.BytesIO(file.read())
    if start.startswith(PARQUET):
        return Source("parquet", stream, file, size)
    if start.startswith(ZIP):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        if WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            member = archive.open(_table_member(archive, Path(path).stem))
            return Source("text", stack.enter_context(member), file, size)
        stream.seek(0)
    return Source("excel", stream, file, size)


def _table_member(archive: zipfile.ZipFile, stem: str) -> zipfile.ZipInfo:
    """GeoNames and GNS archives hold notes and extracts beside a table of the archive's name."""
    paths = {member: PurePosixPath(member.filename.lower()) for member in archive.infolist()}
    tables = [
        member
        for member, path in paths.items()
        if path.suffix in (".txt", ".csv", ".tsv")
        and not path.name.startswith((".", "readme", "disclaimer"))
    ]
    chosen = [member for member in tables if paths[member].stem == stem.lower()] or tables
    if len(chosen) != 1:
        held = ", ".join(archive.namelist()[:10])
        raise TableError(f"the archive does not hold exactly one text table; unzip it ({held})")
    if chosen[0].flag_bits & 1:
        raise TableError("the archive has a password; unzip it")
    return chosen[0]
