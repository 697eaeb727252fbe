"""Shows a study's tables as text, or with its plots as one HTML page."""

import base64
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from rich.cells import cell_len

from topomatch._version import __version__
from topomatch.evaluation.study import Table

# Any other float is a fraction, shown as a percentage.
FORMATS = {
    "threshold": ".2f",
    "best": ".2f",
    "score": ".3f",
    "seconds_per_50k": ".4f",
    "map": ".4f",
    "standard_error": ".4f",
}
HEADINGS = {
    "f1": "F1",
    "map": "MAP",
    "crtn": "CRTN",
    "standard_error": "standard error",
    "seconds_per_50k": "seconds per 50K",
}
# Control characters, and those that would turn the direction of the text after them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
TEXT_WIDTH = 96

STYLE = """
body { font: 15px/1.5 system-ui, "Noto Sans", sans-serif; color: #1d2430; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; overflow-wrap: anywhere }
h2 { font-size: 1.2rem; margin: 2.5rem 0 .4rem; border-bottom: 1px solid #d5dae1 }
p { color: #505a69; max-width: 52rem; margin: .4rem 0 }
nav a { margin-right: 1rem; color: #0b62a4; display: inline-block }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: .6rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: left }
th { border-bottom: 1px solid #8892a0; vertical-align: bottom }
tbody tr:nth-child(even) { background: #f3f5f8 }
.number { text-align: right }
img { display: block; max-width: 100%; margin: 1rem 0 }
"""


def as_text(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        columns = []
        for heading, cells, is_number in _columns(table):
            width = max(map(cell_len, [heading, *cells]))
            column = [heading, "-" * width, *cells]
            gaps = [" " * (width - cell_len(cell)) for cell in column]
            pieces = (gaps, column) if is_number else (column, gaps)
            columns.append(map(str.__add__, *pieces))
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        blocks.append("\n".join([table.title, *textwrap.wrap(table.note, TEXT_WIDTH), "", *lines]))
    return "\n\n\n".join(blocks)


def as_html(title: str, tables: Sequence[Table], figures: Mapping[str, Sequence[Any]]) -> str:
    from topomatch.evaluation.plots import as_svg

    links = [f'<a href="#s{at}">{escape(table.title)}</a>' for at, table in enumerate(tables)]
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<meta http-equiv="Content-Security-Policy"',
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
        f"<title>{escape(title)}</title><style>{STYLE}</style></head><body>",
        f"<h1>{escape(title)}</h1><nav>{''.join(links)}</nav>",
    ]
    for at, table in enumerate(tables):
        lines.append(f'<h2 id="s{at}">{escape(table.title)}</h2><p>{escape(table.note)}</p>')
        lines += _html_table(table)
        for figure in figures.get(table.title, []):
            # As an image, a plot can run nothing, whatever its labels hold.
            data = base64.b64encode(as_svg(figure)).decode()
            alt = escape(figure.get_suptitle())
            lines.append(f'<img alt="{alt}" src="data:image/svg+xml;base64,{data}">')
    return "\n".join([*lines, f"<p>Made by topomatch {__version__}.</p></body></html>\n"])


def _html_table(table: Table) -> Iterator[str]:
    columns = []
    for heading, cells, is_number in _columns(table):
        kind = ' class="number"' if is_number else ""
        shown = [cell if is_number else f"<bdi>{cell}</bdi>" for cell in map(escape, cells)]
        columns.append(
            [f"<th{kind}>{escape(heading)}</th>", *(f"<td{kind}>{x}</td>" for x in shown)]
        )
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    yield f'<div class="scroll"><table><thead>{head}</thead><tbody>'
    yield from body
    yield "</tbody></table></div>"


def _columns(table: Table) -> Iterator[tuple[str, list[str], bool]]:
    for column in table.frame:
        cells = [_cell(value, FORMATS.get(column.name, ".2%")) for value in column]
        is_number = column.dtype.is_numeric() or column.name == "value"
        yield HEADINGS.get(column.name, column.name), cells, is_number


def _cell(value: object, float_format: str) -> str:
    if isinstance(value, int | float):
        return format(value, "," if isinstance(value, int) else float_format)
    return printable(str(value))


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)
