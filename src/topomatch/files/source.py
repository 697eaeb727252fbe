"""Open a path or standard input, unpack it, and tell its format from its first bytes."""

import gzip
import io
import os
import re
import sys
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal, cast

from topomatch.files.base import STANDARD_STREAM, StrPath, TableError

GZIP, ZIP, PARQUET, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Windows packs large files with another, Deflate64.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
# Read as text, these would give nonsense or a misleading message about the encoding.
OTHER_FORMATS = {
    rb"SQLite format 3": "a GeoPackage or SQLite database; export the table as CSV",
    rb"\x00\x00\x27\x0a": "a shapefile; export its attribute table as CSV",
    rb"[\x03\x30\x83].[\x01-\x0c][\x01-\x1f]...\x00": "a dBASE table; export it as CSV",
    rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:': "JSON; export the table as CSV",
    rb"(\xef\xbb\xbf)?\s*<(\?xml|(?i:!doctype|html))": "XML or HTML; export the table as CSV",
    rb"ARROW1": "an Arrow or Feather file; write the table as Parquet",
    rb"(RD[AX]\d\n)?X\n\x00\x00\x00": "an R data file; write the table with write.csv",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "packed, but not by gzip or zip; unpack it",
    rb"\x89TOPOMAT": "a topomatch model or index, not a table",
}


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
        _refuse_other_formats(unpacked.peek(1))
        return Source("text", cast(IO[bytes], unpacked), file, size)
    if not start.startswith((ZIP, PARQUET, OLD_EXCEL)):
        _refuse_other_formats(start)
        return Source("text", file, file, size)

    # These formats keep their table of contents at the end.
    stream: IO[bytes] = file if file.seekable() else io.BytesIO(file.read())
    if start.startswith(PARQUET):
        return Source("parquet", stream, file, size)
    if start.startswith(ZIP):
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
        except (UnicodeDecodeError, NotImplementedError) as error:
            raise zipfile.BadZipFile(error) from None
        if WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            member = archive.open(_table_member(archive, Path(path).stem))
            return Source("text", stack.enter_context(member), file, size)
        stream.seek(0)
    return Source("excel", stream, file, size)


def _refuse_other_formats(start: bytes) -> None:
    for pattern, what in OTHER_FORMATS.items():
        if re.match(pattern, start, re.DOTALL):
            raise TableError(f"this is {what}")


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
    if chosen[0].compress_type not in ZIP_METHODS:
        raise TableError("the archive is packed in a way that cannot be read here; unzip it")
    return chosen[0]
