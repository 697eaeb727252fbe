"""Partitioned tables: a folder of files, or those that a pattern matches."""

import glob
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from topomatch.files.base import STANDARD_STREAM, StrPath, TableError, counted, log

TABLE_EXTENSIONS = {".csv", ".tsv", ".tab", ".txt", ".part", ".parquet", ".pq", ".xlsx", ".zip"}
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Part:
    path: StrPath
    relative: Path  # From the table's folder.
    keys: dict[str, str | None] = field(default_factory=dict)  # From folders like country=DE.


def is_partitioned(source: StrPath) -> bool:
    if source == STANDARD_STREAM:
        return False
    return os.path.isdir(source) or (not os.path.lexists(source) and glob.has_magic(str(source)))


def find_parts(source: StrPath) -> list[Part]:
    """The files of a table in order, part.2 before part.10. A plain file is its own one part."""
    if not is_partitioned(source):
        return [Part(source, Path("part" if source == STANDARD_STREAM else Path(source).name))]
    root = Path(source)
    while not root.is_dir():
        root = root.parent
    pattern = "**" if root == Path(source) else str(Path(source).relative_to(root))
    # Spark and Dask leave bookkeeping such as _SUCCESS and _metadata among the parts, and
    # Excel a ~$ file beside a workbook that is open.
    paths = [
        path
        for path in map(Path, glob.glob(pattern, root_dir=root, recursive=True))
        if (root / path).is_file() and not any(map(_is_bookkeeping, path.parts))
    ]
    tables = [path for path in paths if _is_table(path)]
    if not tables:
        raise TableError(f"{source}: found no CSV, TSV, Parquet or xlsx file")
    if others := [path for path in paths if not _is_table(path)]:
        log.warning(f"{source}: left out {counted(len(others), 'other file')}, such as {others[0]}")
    return [Part(root / path, path, _keys(path)) for path in sorted(tables, key=_natural_order)]


def _is_bookkeeping(name: str) -> bool:
    return (name.startswith("_") and "=" not in name) or name.startswith("~$")


def _is_table(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in TABLE_EXTENSIONS


def _natural_order(path: Path) -> list[int | str]:
    pieces = re.split(r"(\d+)", path.as_posix())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _keys(path: Path) -> dict[str, str | None]:
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return {key: None if value == HIVE_NULL else value for key, value in pairs}
