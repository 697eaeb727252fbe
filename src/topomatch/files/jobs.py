"""Run batch-by-batch work from a table to a table, in this process or on a cluster."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import polars as pl

from topomatch._kernels.cpu import rest_threads
from topomatch.atomic import check_replaceable_folder, whole_folder
from topomatch.files.base import STANDARD_STREAM, Batch, ReadOptions, StrPath, TableError, parsed
from topomatch.files.cells import listed
from topomatch.files.overlap import made_ahead
from topomatch.files.parts import Part, find_parts, is_partitioned
from topomatch.files.reader import Table, naming, open_table
from topomatch.files.text_output import Encoded, TextFormat
from topomatch.files.writer import (
    FORMATS,
    WriteOptions,
    check_output,
    output_format,
    text_format,
    write_table,
)

Result = TypeVar("Result")
# A task takes the tool (a model or a gazetteer) and the number of threads that it may use.
Task = Callable[[Any, int | None], Result]
# Takes a batch, the number of rows before it, the tool and the threads; gives the output's rows.
Work = Callable[[pl.DataFrame, int, Any, int | None], pl.DataFrame]
Rows = pl.DataFrame | Encoded
Progress = Callable[[float | None, str], None]


class Job(Protocol):
    """What to do to a table. A cluster pickles both the job and its work."""

    @property
    def wanted(self) -> Sequence[str]:
        """Names of columns that the table should have."""

    @property
    def max_rows(self) -> int:
        """The most rows in a batch: about a second's work or more, between signs of progress."""

    def bind(self, table: Table) -> Work:
        """Look up the columns, and give the work for each batch of this table."""


class Runner(Protocol):
    # Remote tasks parse and encode their own text. Here, other threads do that meanwhile.
    is_remote: ClassVar[bool]

    def results(self, tasks: Iterable[Task[Result]]) -> Iterator[Result]:
        """Run the tasks, taking few ahead, and yield their results in order."""


@dataclass(frozen=True)
class InProcess:
    is_remote: ClassVar[bool] = False
    tool: Any
    threads: int | None = None

    def results(self, tasks: Iterable[Task[Result]]) -> Iterator[Result]:
        for task in tasks:
            result = task(self.tool, self.threads)
            rest_threads()  # Reading and writing need the cores now.
            yield result


@dataclass(frozen=True)
class Transfer:
    """Where a job's rows come from and go. Making one refuses an output that will not do.

    `source` is a file, a folder or a pattern. `output` is a file, or a folder to get one file for
    each part: a name that ends in "/", or has no extension while the source is partitioned.
    """

    source: StrPath
    output: StrPath | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)
    parts: list[Part] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", find_parts(self.source))
        if self.output and is_folder(self.output, self.source):
            check_replaceable_folder(self.output)
        else:
            output_format(self.output, self.writing.format)
            check_output(self.output, [part.path for part in self.parts])

    def run(self, job: Job, runner: Runner, progress: Progress = lambda *_: None) -> int:
        """Returns the number of rows written."""
        if self.output and is_folder(self.output, self.source):
            return self._to_folder(self.output, job, runner, progress)
        return _to_file(self.parts, self.output, job, self.reading, self.writing, runner, progress)

    def _to_folder(self, output: StrPath, job: Job, runner: Runner, progress: Progress) -> int:
        names = [_output_name(part.relative, self.writing.format) for part in self.parts]
        if len(set(names)) < len(names):
            raise TableError(f"{self.source}: two parts differ only in their extension")
        if self.source == STANDARD_STREAM:
            raise TableError("standard input has no parts; write one file, not a folder")
        rows = 0
        with whole_folder(output) as folder:
            tasks = []
            for part, name in zip(self.parts, names, strict=True):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                # A worker has its own current folder.
                located = replace(part, path=os.path.abspath(part.path))
                tasks.append(
                    partial(_part_to_file, located, folder / name, job, self.reading, self.writing)
                )
            for done, written in enumerate(runner.results(tasks), 1):
                rows += written
                progress(done / len(tasks), f"{rows:,} rows")
        return rows


def is_folder(output: StrPath, source: StrPath) -> bool:
    if os.fspath(output).endswith(("/", os.sep)) or os.path.isdir(output):
        return True
    is_new = output != STANDARD_STREAM and not os.path.exists(output)
    return is_new and is_partitioned(source) and not Path(output).suffix


def _output_name(part: Path, format: str | None) -> Path:
    unpacked = part.with_suffix("") if part.suffix.lower() == ".gz" else part
    if not format and unpacked.suffix.lower() in FORMATS:
        return part
    return unpacked.with_suffix(f".{format or 'csv'}")


def _part_to_file(
    part: Part,
    output: Path,
    job: Job,
    reading: ReadOptions,
    writing: WriteOptions,
    tool: Any,
    threads: int | None,
) -> int:
    runner = InProcess(tool, threads)
    return _to_file([part], output, job, reading, writing, runner, is_one_part=True)


def _to_file(
    parts: list[Part],
    output: StrPath | None,
    job: Job,
    reading: ReadOptions,
    writing: WriteOptions,
    runner: Runner,
    progress: Progress = lambda *_: None,
    is_one_part: bool = False,
) -> int:
    rows = 0
    fraction: float | None = None
    first: Table | None = None

    text = text_format(output, writing) if runner.is_remote else None

    def tasks() -> Generator[Task[Rows], None, None]:
        nonlocal fraction, first
        schema = None
        for number, part in enumerate(parts):
            with open_table(
                part.path, job.wanted, reading, part.keys, defers_parsing=runner.is_remote
            ) as table:
                first = first or table
                work = job.bind(table)
                # In a folder of output, the keys stay in the path.
                dropped = table.key_columns if is_one_part else []
                for batch, rows_before, done in _slices(table, job.max_rows):
                    with naming(table.name):
                        schema = schema or parsed(batch).schema
                    fraction = None if done is None else (number + done) / len(parts)
                    yield _Step(
                        work, batch, rows_before, table.name, first.name, schema, dropped, text
                    )

    def counted(batches: Iterable[Rows]) -> Iterator[Rows]:
        nonlocal rows
        for batch in batches:
            rows += batch.height
            progress(fraction, f"{rows:,} rows")
            yield batch

    # Ctrl-C could not end another thread's wait on a pipe, and a worker's other cores are taken.
    reads_ahead = not is_one_part and all(os.path.isfile(part.path) for part in parts)
    with closing(tasks()) as read, closing(made_ahead(read) if reads_ahead else read) as pending:
        results = counted(runner.results(pending))
        start = next(results)
        # Bounds and the like in one part's metadata do not hold for several.
        metadata = first.metadata if first and len(parts) == 1 else {}
        write_table(chain([start], results), output, replace(writing, metadata=metadata))
    return rows


def _slices(table: Table, max_rows: int) -> Iterator[tuple[Batch, int, float | None]]:
    """Each with the rows before it, and the fraction of the table that is done after it."""
    before = 0.0
    for batch in table.unparsed_batches():
        after = table.fraction_read()
        count = max(1, math.ceil(batch.height / max_rows))
        if count == 1:
            yield batch, table.rows_before, after
        else:
            with naming(table.name):
                frame = parsed(batch)
            for number in range(count):
                start, end = (batch.height * each // count for each in (number, number + 1))
                done = after and before + (after - before) * (number + 1) / count
                yield frame[start:end], table.rows_before + start, done
        before = after or 0


@dataclass(frozen=True)
class _Step:
    """The task for one batch on its way into one output file."""

    work: Work
    batch: Batch
    rows_before: int
    file: str
    first_file: str
    schema: pl.Schema  # That of the first file.
    dropped: list[str]
    text: TextFormat | None

    def __call__(self, tool: Any, threads: int | None) -> Rows:
        with naming(self.file):
            batch = parsed(self.batch)
        batch = self._conformed(batch)
        with naming(self.file):
            rows = self.work(batch, self.rows_before, tool, threads)
        if self.dropped:
            rows = pl.DataFrame({each.name: each for each in rows if each.name not in self.dropped})
        return self.text.encode(rows) if self.text else rows

    def _conformed(self, batch: pl.DataFrame) -> pl.DataFrame:
        """A later part's batch with the first part's order and types of columns."""
        schema = self.schema
        if batch.schema == schema:
            return batch
        if set(batch.columns) != set(schema):
            raise TableError(
                f"{self.file} has the columns {listed(batch.columns)},"
                f" but {self.first_file} has {listed(schema.names())}"
            )
        for column in batch:
            if column.dtype != schema[column.name] and column.null_count() < len(column):
                raise TableError(
                    f"column {column.name!r} is {column.dtype} in {self.file}, but"
                    f" {schema[column.name]} in {self.first_file}; write a folder, not one file"
                )
        return pl.DataFrame({name: batch.get_column(name).cast(to) for name, to in schema.items()})
