"""Read CSV and TSV a block at a time, every cell as text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np
import polars as pl

from topomatch.files import header as headers
from topomatch.files.base import Batch, Contents, ReadOptions, TableError, Unparsed, first_line
from topomatch.files.quoting import NEWLINE, QUOTE, SPACE, row_ends, whole_rows

BLOCK_BYTES = 6 << 20  # Each block has a fixed cost, and larger ones would strain the memory.
MAX_ROW_BYTES = 1 << 25
SAMPLE_BYTES = 1 << 17  # The csv module's limit for a cell.
SEPARATORS = "\t;,|"
# For a table of one column, in which a comma is text.
NO_SEPARATOR = "\x1f"
ENCODING_ADVICE = "name its encoding, such as --encoding windows-1252 or --encoding utf-16"


@dataclass(frozen=True)
class Dialect:
    separator: str
    is_quoted: bool
    width: int


@dataclass
class Sample:
    """The first rows as one separator splits them, and the line on which each starts."""

    separator: str
    rows: list[headers.Row]
    lines: list[int]

    def agreement(self) -> tuple[int, int]:
        """How many rows have the commonest number of cells above one, and that number."""
        widths = Counter(len(row) for row in self.rows if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 1))


def read_delimited(
    stream: IO[bytes], wanted: Sequence[str], options: ReadOptions, defers_parsing: bool
) -> Contents:
    start, blocks = _start_and_rest(_utf8_blocks(stream, options.encoding))
    skipped = 0
    separator = options.separator
    if declared := re.match(rb'"?sep=([\t -~])"?[,;\t ]*\r?\n', start, re.IGNORECASE):
        separator = separator or declared[1].decode()
        start, skipped = start[declared.end() :], 1

    head = start[:SAMPLE_BYTES]
    if len(start) >= SAMPLE_BYTES:
        head = head[: head.rfind(b"\n") + 1] or head.decode(errors="ignore").encode()
    _check_utf8(head, skipped + 1)
    if b"\0" in head[:2]:  # UTF-16 with no byte-order mark can pass for UTF-8.
        raise TableError(f"this is not UTF-8 text; {ENCODING_ADVICE}")
    sample, at = _find_table(head, separator, wanted, options.has_header)
    header, first, layout = headers.header_and_start(sample.rows, at, wanted, options.has_header)

    header_line = head.split(b"\n", sample.lines[at] + 1)[sample.lines[at]].rstrip(b"\r")
    is_all_quoted = all(b'"' in cell for cell in header_line.split(sample.separator.encode())[:3])
    body = [row for row in sample.rows[first:] if headers.filled(row)]
    header = _widened(header, body, may_have_row_names=is_all_quoted and first > at)
    lines = start.split(b"\n", sample.lines[first])
    # The known layouts have no quoting, unless a program has saved them again with it.
    is_quoted = not layout or sample.separator != "\t" or is_all_quoted
    dialect = Dialect(sample.separator, is_quoted, len(header))
    rest = lines[-1] if len(lines) > sample.lines[first] else b""
    batches = _batches(
        chain([rest], blocks), dialect, skipped + sample.lines[first] + 1, defers_parsing
    )
    return Contents(header, batches, layout, skipped + at, first > at)


def _utf8_blocks(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    try:
        decoded = io.TextIOWrapper(io.BytesIO(), encoding).encoding
    except LookupError:
        raise TableError(f"unknown encoding {encoding!r}; {ENCODING_ADVICE}") from None
    blocks = iter(lambda: stream.read(BLOCK_BYTES), b"")
    if codecs.lookup(decoded).name == "utf-8":
        yield from blocks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        raise TableError(f"this is not {encoding} text ({error}); check --encoding") from None


def _start_and_rest(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """At least a sample's worth, and the blocks after it, with line ends that Polars reads."""
    start = b""
    while len(start) < SAMPLE_BYTES and (block := next(blocks, None)) is not None:
        start += block
    start = start.removeprefix(codecs.BOM_UTF8)
    if start.count(b"\r", 0, SAMPLE_BYTES) > 1.5 * start.count(b"\n", 0, SAMPLE_BYTES):
        # CR, which Excel for Mac can still save, or the CR CR LF of a script on Windows.
        return _unix_lines(start), map(_unix_lines, blocks)
    return start, blocks


def _widened(
    header: headers.Row, body: list[headers.Row], *, may_have_row_names: bool
) -> headers.Row:
    """The header, with an empty name for a column that the rows have and it lacks."""
    if not body:
        return header
    if max(map(headers.used_width, body)) <= len(header):
        # Some programs end each row but the header with a separator.
        return header + [""] * (min(map(len, body)) - len(header))
    if may_have_row_names and all(len(row) == len(header) + 1 for row in body):
        return ["", *header]  # As R's write.table has it.
    return header


def _unix_lines(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _check_utf8(data: bytes, line: int) -> None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
        raise TableError(f"line {line} is not UTF-8 text; {ENCODING_ADVICE}") from None


def _find_table(
    head: bytes, separator: str | None, wanted: Sequence[str], has_header: bool
) -> tuple[Sample, int]:
    """The sample under the right separator, and the row at which its table opens."""
    samples = [_sample(head, each) for each in separator or SEPARATORS]
    best = max(samples, key=Sample.agreement)
    used = [row for row in best.rows if headers.filled(row)]
    if not used:
        raise TableError("the file is empty")
    named = [(each, headers.row_naming(each.rows, wanted)) for each in samples if has_header]
    if found := [(each, at) for each, at in named if at is not None]:
        best, at = max(found, key=lambda pair: headers.filled(pair[0].rows[pair[1]]))
        if len(best.rows[at]) > 1:
            return best, at
        return _sample(head, separator or NO_SEPARATOR), at
    if not separator and len(used[0]) == 1 and best.agreement()[0] * 2 < len(used):
        best = _sample(head, NO_SEPARATOR)
    return best, headers.first_table_row(best.rows, has_header)


def _sample(head: bytes, separator: str) -> Sample:
    lines = head.removesuffix(b"\n").split(b"\n", 2 * headers.SAMPLE_ROWS)[
        : 2 * headers.SAMPLE_ROWS
    ]
    [(width, _)] = Counter(line.count(separator.encode()) + 1 for line in lines).most_common(1)
    dialect = Dialect(separator, True, width)
    reader = _split(_cut(b"\n".join([*lines, b""]), dialect, is_last=True)[0], dialect)
    sample = Sample(separator, [], [0])
    for row, end in islice(reader, headers.SAMPLE_ROWS):
        sample.rows.append(row)
        sample.lines.append(end)
    return sample


def _split(rows: bytes, dialect: Dialect) -> Iterator[tuple[headers.Row, int]]:
    """Each row with the number of lines up to its end. Slow: for samples and error messages."""
    text = rows.decode().replace("\r\n", "\n").replace("\r", " ")
    quote = '"' if dialect.is_quoted else None
    reader = csv.reader(io.StringIO(text), delimiter=dialect.separator, quotechar=quote)
    return ((row, reader.line_num) for row in reader)


def _batches(
    blocks: Iterator[bytes], dialect: Dialect, line: int, defers_parsing: bool
) -> Iterator[Batch]:
    rest = b""
    is_first = True
    for block in blocks:
        rows, rest = _cut(rest + block, dialect, is_last=False)
        if rows:
            parse = partial(_parse, rows, dialect, line)
            height = _height_if_none_empty(rows, dialect) if defers_parsing else None
            yield parse() if height is None else Unparsed(height, parse)
            line += int(np.count_nonzero(np.frombuffer(rows, np.uint8) == NEWLINE))
            is_first = False
        if len(rest) > MAX_ROW_BYTES:
            raise TableError(
                f"the row at line {line} is longer than the limit of {MAX_ROW_BYTES >> 20} MB,"
                " or has a quotation mark that is never closed"
            )
    if rest or is_first:
        rest = rest and rest.removesuffix(b"\n") + b"\n"
        yield _parse(_cut(rest, dialect, is_last=True)[0], dialect, line)


def _height_if_none_empty(rows: bytes, dialect: Dialect) -> int | None:
    """The number of rows, if each opens with text. Otherwise only parsing can tell."""
    codes = np.frombuffer(rows, np.uint8)
    starts = np.append(0, row_ends(rows, dialect.is_quoted)[:-1] + 1)
    first = codes[starts + (codes[starts] == QUOTE)]
    is_text = (first > SPACE) & (first != QUOTE) & (first != ord(dialect.separator))
    return len(starts) if is_text.all() else None


def _cut(data: bytes, dialect: Dialect, *, is_last: bool) -> tuple[bytes, bytes]:
    if dialect.is_quoted:
        return whole_rows(data, dialect.separator.encode(), dialect.width, is_last=is_last)
    end = data.rfind(b"\n") + 1
    return data[:end], data[end:]


def _parse(rows: bytes, dialect: Dialect, line: int) -> pl.DataFrame:
    names = list(map(str, range(dialect.width)))
    try:
        # A header fixes the width, and keeps Polars from unpacking rows that start like zlib data.
        return pl.read_csv(
            b"%b\n%b" % (dialect.separator.join(names).encode(), rows),
            separator=dialect.separator,
            quote_char='"' if dialect.is_quoted else None,
            schema=dict.fromkeys(names, pl.String),
            null_values=[""],
        )
    except pl.exceptions.PolarsError as error:
        _check_utf8(rows, line)
        csv.field_size_limit(max(csv.field_size_limit(), len(rows)))
        start = 0
        for row, end in _split(rows, dialect):
            if len(row) > dialect.width:
                raise TableError(
                    f"line {line + start} has {len(row)} cells, but the table has {dialect.width}"
                    f" columns; a cell that holds {dialect.separator!r} needs quotation marks"
                ) from None
            start = end
        raise TableError(f"cannot read the rows from line {line}: {first_line(error)}") from None
