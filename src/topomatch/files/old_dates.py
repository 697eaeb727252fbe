"""Dates before 1900, which LibreOffice stores as negative days and calamine takes for times."""

import datetime
import io
import re
import zipfile
from typing import IO, Any

from python_calamine import CalamineWorkbook

from topomatch.files.base import TableError

BOOK, STYLES, OPEN_DOCUMENT = "xl/workbook.xml", "xl/styles.xml", "content.xml"


def restore_old_dates(rows: list[list[Any]], workbook: IO[bytes], sheet: str) -> None:
    """Mends `rows`, the sheet's cells, in place."""
    times = [
        (row, column)
        for row, cells in enumerate(rows)
        if datetime.time in map(type, cells)
        for column, cell in enumerate(cells)
        if type(cell) is datetime.time
    ]
    if not times:
        return
    members = zipfile.ZipFile(workbook).namelist() if zipfile.is_zipfile(workbook) else []
    if BOOK in members:
        epoch, stored = _stored_numbers(zipfile.ZipFile(workbook), sheet)
        for row, column in times:
            if isinstance(days := stored[row][column], float) and days < 0:
                rows[row][column] = _moment(epoch, days)
    elif OPEN_DOCUMENT not in members and any(rows[r][c] == datetime.time() for r, c in times):
        raise TableError("in this format a date before 1900 reads as midnight; save it as .xlsx")


def _stored_numbers(book: zipfile.ZipFile, sheet: str) -> tuple[datetime.datetime, list[list[Any]]]:
    """The day that is number 0, and the cells of a copy with no styles to mark any as a date."""
    plain = io.BytesIO()
    with zipfile.ZipFile(plain, "w") as copy:
        for name in book.namelist():
            if name != STYLES:
                copy.writestr(name, book.read(name))
    plain.seek(0)
    cells = CalamineWorkbook.from_filelike(plain).get_sheet_by_name(sheet, load_merged_cells=False)
    is_1904 = re.search(rb'date1904="(1|true)"', book.read(BOOK))
    epoch = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 30)
    return epoch, cells.to_python()


def _moment(epoch: datetime.datetime, days: float) -> datetime.date | float:
    try:
        moment = epoch + datetime.timedelta(seconds=round(days * 86_400))
    except OverflowError:  # Before the year 1.
        return days
    return moment if days % 1 else moment.date()
