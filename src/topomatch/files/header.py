"""Find the header among a table's first rows, and recognise the layouts that have none."""

import re
import unicodedata
from collections.abc import Sequence

Row = list[str]
SAMPLE_ROWS = 200

PAIR_COLUMNS = ["name_a", "name_b", "label", "id_a", "id_b"]
PAIR_COLUMNS += ["script_a", "script_b", "country_a", "country_b"]
GEONAMES_COLUMNS = ["geonameid", "name", "asciiname", "alternatenames", "latitude", "longitude"]
GEONAMES_COLUMNS += ["feature_class", "feature_code", "country_code", "cc2", "admin1_code"]
GEONAMES_COLUMNS += ["admin2_code", "admin3_code", "admin4_code", "population", "elevation"]
GEONAMES_COLUMNS += ["dem", "timezone", "modification_date"]
HEADERLESS_LAYOUTS = {"pairs": PAIR_COLUMNS, "geonames": GEONAMES_COLUMNS}


def column_key(name: str) -> str:
    """What is left of a column's name when case, spaces and joining marks do not count."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def layout_of(row: Row) -> str | None:
    """The known layout whose first row this is: "pairs", "geonames" or "gns"."""
    cells = [cell.strip().lower() for cell in row[: used_width(row)]]
    has_pair_width = len(cells) == 3 or len(row) >= len(PAIR_COLUMNS) >= len(cells) > 3
    if has_pair_width and cells[2] in ("true", "false"):
        return "pairs"
    if len(row) >= len(GEONAMES_COLUMNS) >= len(cells) > 5 and all(
        re.fullmatch(r"-?[\d.]+", cells[position]) for position in (0, 4, 5)
    ):
        return "geonames"
    if {"ufi", "uni"} <= set(cells) and not {"full_name_ro", "full_name"}.isdisjoint(cells):
        return "gns"
    return None


def header_and_start(
    rows: list[Row], at: int, wanted: Sequence[str], has_header: bool
) -> tuple[Row, int, str | None]:
    """The column names, the first row of data and the layout, for a table that opens at `at`."""
    row = rows[at]
    layout = layout_of(row)
    if layout == "pairs" and has_header and row_naming([row], wanted) is not None:
        layout = None  # A header whose third column is called "true".
    if layout in HEADERLESS_LAYOUTS:
        return (HEADERLESS_LAYOUTS[layout] + [""] * len(row))[: len(row)], at, layout
    if not has_header:
        return [f"column_{position + 1}" for position in range(len(row))], at, None
    return row, at + 1, layout


def row_naming(rows: list[Row], wanted: Sequence[str]) -> int | None:
    """The fullest row with all the `wanted` names, since a title may have them too."""
    keys = {column_key(name) for name in wanted if not name.isdigit()}
    if not keys:
        return None
    found = [
        at
        for at, row in enumerate(rows)
        if keys <= set(map(column_key, row)) and (len(keys) > 1 or _follows_titles(rows, at))
    ]
    return max(found, key=lambda at: filled(rows[at]), default=None)


def first_table_row(rows: list[Row], has_header: bool) -> int:
    """The first row that is about as full as the rest, and so no title."""
    used = [at for at, row in enumerate(rows) if filled(row)]
    if not has_header:  # A sparse first row of data must not pass for a title.
        return used[0]
    usual_fill = sorted(filled(rows[at]) for at in used)[len(used) // 2]
    usual_width = sorted(used_width(rows[at]) for at in used)[len(used) // 2]
    least_fill = max(usual_fill // 2 + 1, min(2, max(map(filled, rows))))
    for at in used:
        row = rows[at]
        lacks_only_index_name = not row[0].strip() and filled(row) == len(row) - 1
        is_full = len(row) >= usual_width and (filled(row) >= least_fill or lacks_only_index_name)
        if is_full or layout_of(row):
            return at
    return used[0]


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def used_width(row: Row) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def _follows_titles(rows: list[Row], at: int) -> bool:
    """One word, such as `town`, may just as well be a value further down."""
    most = max(1, filled(rows[at]) // 2)
    return all(filled(row) <= most or row[0].startswith("#") for row in rows[:at]) or (
        not filled(rows[at - 1]) and all(filled(row) < filled(rows[at]) for row in rows[:at])
    )
