"""Workbooks. A sheet is read as CSV text, so that titles, gaps and layouts are found as in any other file.

In what kbr writes, text is only ever text.
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from io import BytesIO, StringIO
from itertools import islice
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from kbr.io.data.cells import format_cell
from kbr.io.source import Source, blocks_of, with_line_feeds
from kbr.io.tables.batches import Batches
from kbr.io.tables.text import flattened
from kbr.messages.errors import InputError, LimitError, OptionError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.messages.text import counted, listed

_ROWS_TO_JUDGE_BY = 200
_BYTES_TO_JUDGE_BY = 1 << 22
_SHEET_MEMBER = re.compile(r"xl/worksheets/[^/]+\.xml")
_FORMULA_RESULT = re.compile(rb"<c ([^<>]*)><f(?:[^<>]*/>|[^<>]*>[^<]*</f>)(?:<v>([^<]*))?")
MOST_ROWS = (1 << 20) - 1  # below the header
MOST_CHARACTERS = 32_767

_WIDTHS = {"antecedent": 50, "consequent": 30, "items": 50, "pattern": 50, "because": 50}
_USUAL_WIDTH = 13


@dataclass(frozen=True, eq=False)
class Sheet(Source):
    """One sheet of a workbook, which readers see as a file of comma-separated text."""

    content: str = ""

    @cached_property
    def text(self) -> str:
        return self.content

    def blocks(self) -> Iterator[str]:
        return blocks_of(self.content)

    def separator(self, given: str | None) -> str:
        return ","


def read_sheet(source: Source, name: str | None) -> Sheet:
    """The named sheet, or else the first that is a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(BytesIO(source.data))
        if name is not None and name not in book.sheet_names:
            raise OptionError(f"{source.name} has no sheet {name!r}. It has {listed(book.sheet_names, 12)}.")
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = [
            sheet for each in ([name] if name else visible) if (sheet := _load_sheet(book, each)).height
        ]
    except CalamineError as error:
        raise InputError(f"{source.name} cannot be read as a workbook: {error}.") from None
    if not sheets:
        raise InputError(f"The sheet {name!r} is empty." if name else f"{source.name} is empty.")
    sheet = _first_table(sheets, source.name)
    try:
        text = "\n" * sheet.start[0] + as_csv(_unmerged(sheet))  # The empty lines keep line numbers true.
    except OverflowError:
        rows = [str(number) for number, row in enumerate(_rows_of(sheet), 1) if row is None]
        raise InputError(
            f"In the sheet {sheet.name} of {source.name}, a cell of row {listed(rows)} is formatted as a "
            "duration, and its number is too large for one. Format it as a number."
        ) from None
    notes = []
    if not name and (others := [other for other in book.sheet_names if other != sheet.name]):
        notes.append(f"Read the sheet {sheet.name}, and not {listed(others)}. --sheet chooses another.")
    if _lacks_results_of_formulas(source.data):
        notes.append(
            "The workbook has formulas whose results it does not store. They are read as blanks or zeros. "
            "Open it in a spreadsheet and save it again."
        )
    return Sheet(source.location, notes=tuple(notes), content=text)


def _lacks_results_of_formulas(workbook: bytes) -> bool:
    """Whether an .xlsx file was saved by a program that computes nothing, and stores no result or always 0.

    Calamine does not tell which cells are formulas, so the start of each sheet's XML is searched.
    """
    results = []
    with suppress(BadZipFile), ZipFile(BytesIO(workbook)) as archive:
        for member in filter(_SHEET_MEMBER.fullmatch, archive.namelist()):
            with archive.open(member) as sheet:
                results += _FORMULA_RESULT.findall(sheet.read(_BYTES_TO_JUDGE_BY))
    # An empty text is a result, and its cell says so by its type.
    is_missing = any(not result and b't="str"' not in attributes for attributes, result in results)
    return is_missing or (len(results) > 1 and all(result == b"0" for _, result in results))


def as_csv(rows: Iterable[list[Any]]) -> str:
    text = StringIO()
    # The writer quotes a cell for a line feed, but not for a lone carriage return.
    lines = ([with_line_feeds(format_cell(cell)) for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().replace("\0", "")


def _load_sheet(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(sheets: list[Any], name: str) -> Any:
    """The first sheet that holds a table, and is not a cover sheet.

    A sheet is taken for a cover if it has one column, or if it repeats no value and is not the largest.
    If a later table is larger and has another header, the user is asked which is meant.
    """
    candidates = [sheet for sheet in sheets if sheet.width > 1] or [max(sheets, key=_size)]
    largest = max(candidates, key=_size)
    first, *others = [sheet for sheet in candidates if _repeats_a_value(sheet) or sheet is largest]
    larger = [sheet for sheet in others if _size(sheet) > _size(first) and _header(sheet) != _header(first)]
    if larger:
        choices = sorted([first, *larger], key=_size, reverse=True)
        raise AmbiguityError(
            f"The first table of {name}, {first.name}, is not its largest, so it may be a cover.",
            [Choice(counted(sheet.height, "row"), {"sheet": sheet.name}) for sheet in choices],
        )
    return first


def _size(sheet: Any) -> int:
    return sheet.height * sheet.width


def _rows_of(sheet: Any) -> Iterator[list[Any] | None]:
    """The rows from the top of a sheet. One with a duration that Python cannot hold is None.

    Calamine converts a whole row at once, so the cell itself cannot be found.
    """
    rows = sheet.iter_rows()
    while True:
        try:
            yield next(rows)
        except OverflowError:
            yield None
        except StopIteration:
            return


def _first_filled_rows(sheet: Any) -> list[list[Any]]:
    rows = (row for row in _rows_of(sheet) if row and any(row))
    return [_filled_cells(row) for row in islice(rows, _ROWS_TO_JUDGE_BY)]


def _filled_cells(row: list[Any]) -> list[Any]:
    return [cell for cell in row if cell != ""]


def _header(sheet: Any) -> list[Any]:
    """The likely header of a sheet: the earliest of its first rows with the most filled cells."""
    return max(_first_filled_rows(sheet), key=len, default=[])


def _repeats_a_value(sheet: Any) -> bool:
    cells = [cell for row in _first_filled_rows(sheet) for cell in row]
    return len(set(cells)) < len(cells)


class _MergedRange(NamedTuple):
    """A block of merged cells, counted from the sheet's first filled row and column. Stops are exclusive."""

    row: int
    column: int
    row_stop: int
    column_stop: int

    @property
    def width(self) -> int:
        return self.column_stop - self.column


def _merged_ranges(sheet: Any) -> list[_MergedRange]:
    from python_calamine import MergedCellsNotSupported

    top, left = sheet.start
    try:
        return [
            _MergedRange(row - top, column - left, last_row - top + 1, last_column - left + 1)
            for (row, column), (last_row, last_column) in sheet.merged_cell_ranges
        ]
    except MergedCellsNotSupported:
        return []


def _unmerged(sheet: Any) -> list[list[Any]]:
    """The rows of a sheet, with the value of each merged cell copied into all the cells that it covers.

    A cell that spans columns is copied only in the body of the table, so titles and footnotes stay one cell.
    """
    rows, merges = sheet.to_python(), _merged_ranges(sheet)
    rows_with_spans = {merge.row for merge in merges if merge.width > 1}

    def has_several_cells(row: int) -> bool:
        return len(_filled_cells(rows[row])) > 1

    header = next(
        (row for row in range(len(rows)) if row not in rows_with_spans and has_several_cells(row)), 0
    )
    for merge in sorted(merges, key=lambda merge: merge.width):
        if not (0 <= merge.row < len(rows) and 0 <= merge.column < sheet.width):
            continue
        width = min(merge.column_stop, sheet.width) - merge.column
        if width == 1 or (merge.row > header and has_several_cells(merge.row)):
            value = rows[merge.row][merge.column]
            for covered in rows[merge.row : merge.row_stop]:
                covered[merge.column : merge.column + width] = [value] * width

    reaches_into_header = any(merge.row < header < merge.row_stop for merge in merges)
    if header - 1 in rows_with_spans and reaches_into_header:
        # The header has two levels. The lower one now names every column, so the upper one is dropped.
        rows[header - 1] = []
    return rows


def write_excel(batches: Batches, stream: BinaryIO) -> None:
    from xlsxwriter.exceptions import FileCreateError

    if batches.size > MOST_ROWS:
        raise LimitError(
            f"An Excel sheet holds {MOST_ROWS:,} rows, and there are {batches.size:,}. "
            "Write .csv or .parquet, or raise the thresholds."
        )
    packed = BytesIO()  # XlsxWriter seeks, which a compressed stream cannot, and hides errors in writing
    with TemporaryDirectory(prefix="kbr-", ignore_cleanup_errors=True) as scratch:
        try:
            _fill_workbook(batches, packed, scratch)
        except FileCreateError as error:
            raise error.args[0] from None
    stream.write(packed.getbuffer())


def _fill_workbook(batches: Batches, packed: BytesIO, scratch: str) -> None:
    """Write the table into `packed` as one sheet, under a bold header that stays in view and has filters.

    After an error the workbook is not closed, since closing would first write all that it has.
    """
    from xlsxwriter import Workbook

    book = Workbook(packed, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch})
    book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
    sheet, bold, names = book.add_worksheet(), book.add_format({"bold": True}), batches.names
    for column, name in enumerate(names):
        sheet.set_column(column, column, _WIDTHS.get(name, _USUAL_WIDTH))
        sheet.write_string(0, column, name, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, batches.size, len(names) - 1)
    rows = (row for columns in batches.map(_cells) for row in zip(*columns, strict=True))
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row):
            _write_cell(sheet, number, column, value)
    book.close()


def _cells(columns: dict[str, pa.Array]) -> list[list[Any]]:
    return [flattened(name, column).to_pylist() for name, column in columns.items()]


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """Write a value by its type, so that text never becomes a formula. None and NaN leave the cell empty."""
    if isinstance(value, str):
        if len(value) > MOST_CHARACTERS:
            raise LimitError(
                f"An Excel cell holds {MOST_CHARACTERS:,} characters, and one in row {row + 1:,} has "
                f"{len(value):,}. Write .csv or .parquet."
            )
        sheet.write_string(row, column, value)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif value is not None and math.isinf(value):
        sheet.write_string(row, column, str(value))
    elif value is not None and not math.isnan(value):
        sheet.write_number(row, column, value)
