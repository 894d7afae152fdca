"""Excel and Parquet files, which hold typed cells."""

import csv
from io import BytesIO, StringIO
from typing import Any

from kbr.io.data.cells import spell_cell
from kbr.io.source import Source
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import listed

_EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_parquet(source: Source) -> bool:
    return source.suffix in (".parquet", ".pq") or source.data[:4] == source.data[-4:] == b"PAR1"


def is_workbook(source: Source) -> bool:
    return source.suffix in _EXCEL_SUFFIXES or source.data.startswith(b"PK\3\4")


def read_parquet(source: Source) -> Any:
    """An Arrow table."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.ParquetFile(pa.BufferReader(source.data)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source.name} cannot be read as Parquet: {error}") from None


def read_sheet(source: Source, sheet: str | None = None) -> tuple[list[list[Any]], tuple[str, ...]]:
    """The rows of the named sheet, or of the likeliest; and a note if there are other sheets."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(BytesIO(source.data))
        if sheet is not None and sheet not in book.sheet_names:
            raise OptionError(f"{source.name} has no sheet {sheet!r}. It has {listed(book.sheet_names, 12)}.")
        name, cells = _likeliest_sheet(book, book.sheet_names if sheet is None else [sheet])
    except CalamineError as error:
        raise InputError(f"{source.name} cannot be read as a workbook: {error}.") from None
    if cells is None:
        raise InputError(f"{source.name} is empty." if sheet is None else f"The sheet {sheet!r} is empty.")
    others = [other for other in book.sheet_names if other != name and sheet is None]
    note = f"Read the sheet {name}, and not {listed(others)}. --sheet chooses another."
    above: list[list[Any]] = [[]] * cells.start[0]  # so that line numbers are true
    return above + cells.to_python(), (note,) if others else ()


def _likeliest_sheet(book: Any, names: list[str]) -> tuple[str, Any]:
    """The first with several columns, which a cover sheet lacks; or else the one with the most rows."""
    found: tuple[str, Any] = "", None
    for name in names:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        if cells.width > 1:
            return name, cells
        if cells.height > (found[1].height if found[1] else 0):
            found = name, cells
    return found


def as_csv(rows: list[list[Any]]) -> str:
    """Typed cells as text, so that titles, gaps and layouts are found as in any other file."""
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(spell_cell, row) for row in rows)
    return text.getvalue().replace("\0", "")
