"""Cut delimited text at a row's end, and make its quoting regular.

Polars splits rows by counting quotation marks, so one stray mark, as in `12" Creek`, would join
rows. Here a mark opens a quoted cell only at the start of a cell, and only if a closing mark ends
that cell. Any other mark is text, and its cell is quoted properly before Polars sees it.
"""

import re

import numpy as np

QUOTE, NEWLINE, RETURN, TAB, SPACE = b'"\n\r\t '
MAX_NOTE_BYTES = 1 << 16  # A spreadsheet's cell holds no more.


def whole_rows(data: bytes, separator: bytes, width: int, *, is_last: bool) -> tuple[bytes, bytes]:
    """Split `data` into regularly quoted, complete rows and the rest, which awaits more data.

    `data` starts at a row's start. With `is_last` it ends in a line break, and nothing is left.
    """
    end = data.rfind(b"\n") + 1
    rows, rest = data[:end], data[end:]
    if QUOTE not in rows:
        return rows, rest
    if _is_regular(rows, separator):
        return rows, rest
    rows, undecided = _requote(rows, separator, width, is_last)
    rest = undecided + rest
    # A line break after an odd number of marks lies inside a cell.
    end = rows.rfind(b"\n") + 1
    marks = np.count_nonzero(np.frombuffer(rows, np.uint8, end) == QUOTE)
    while marks % 2:
        line_start = rows.rfind(b"\n", 0, rows.rfind(b'"', 0, end)) + 1
        marks -= rows.count(b'"', line_start, end)
        end = line_start
    return rows[:end], rows[end:] + rest


def row_ends(rows: bytes, is_quoted: bool) -> np.ndarray:
    """Where each of these regular rows has its line break."""
    codes = np.frombuffer(rows, np.uint8)
    breaks = np.flatnonzero(codes == NEWLINE)
    if is_quoted and QUOTE in rows:
        return breaks[~_is_enclosed(breaks, np.flatnonzero(codes == QUOTE))]
    return breaks


def _is_enclosed(positions: np.ndarray, marks: np.ndarray) -> np.ndarray:
    return np.searchsorted(marks, positions) % 2 == 1


def _is_regular(rows: bytes, separator: bytes) -> bool:
    codes = np.frombuffer(rows, np.uint8)
    marks = np.flatnonzero(codes == QUOTE)
    # Marks that look paired may still be strays; see _joins_cells.
    if separator == b"\t" and _is_enclosed(np.flatnonzero(codes == TAB), marks).any():
        return False
    is_edge = np.zeros(256, bool)
    is_edge[[QUOTE, NEWLINE, separator[0]]] = True
    # Before a mark at position 0, index -1 finds the final line break, which suits.
    before, after = marks[0::2] - 1, marks[1::2] + 1
    after += codes[after] == RETURN
    return len(marks) % 2 == 0 and bool(is_edge[codes[before]].all() & is_edge[codes[after]].all())


def _requote(rows: bytes, separator: bytes, width: int, is_last: bool) -> tuple[bytes, bytes]:
    """The regular text, and the rest from a quoted cell that is still open at the end."""
    cell_end = rb"(?=" + re.escape(separator) + rb"|\r?\n)"
    quoted_cell = re.compile(rb'( *)"((?:[^"]++|"")*+)(?:"( *)' + cell_end + rb"|\Z)")
    plain_cell = re.compile(rb".*?" + cell_end)
    pieces = []
    done = 0
    while (mark := rows.find(b'"', done)) >= 0:
        start = max(rows.rfind(separator, done, mark) + 1, rows.rfind(b"\n", done, mark) + 1, done)
        pieces.append(rows[done:start])
        cell = quoted_cell.match(rows, start)
        if cell and separator == b"\t" and _joins_cells(rows, cell, width, is_last):
            cell = None
        if cell and cell[3] is not None:
            pieces.append(b'"%b%b%b"' % cell.groups())
        elif cell and not is_last:
            return b"".join(pieces), rows[start:]
        else:
            cell = plain_cell.match(rows, start)
            assert cell
            pieces.append(b'"%b"' % cell[0].replace(b'"', b'""'))
        done = cell.end()
    return b"".join([*pieces, rows[done:]]), b""


def _joins_cells(rows: bytes, cell: re.Match[bytes], width: int, is_last: bool) -> bool:
    """Whether two marks in a tab-separated file are strays, for many such files have no quoting.

    They are if they enclose a tab that their lines need in order to be full rows.
    """
    if b"\t" not in cell[2]:
        return False
    if cell[3] is None:  # Still open, so the rows to come decide.
        return is_last or len(cell[2]) > MAX_NOTE_BYTES
    start, end = rows.rfind(b"\n", 0, cell.start()) + 1, rows.find(b"\n", cell.end())
    tabs = [line.count(b"\t") for line in rows[start:end].split(b"\n")]
    if tabs[0] == tabs[-1] == width - 1:
        return True
    makes_full_row = sum(tabs) - cell[2].count(b"\t") == width - 1
    return len(tabs) > 1 and (not makes_full_row or len(cell[2]) > MAX_NOTE_BYTES)
