"""Excel workbooks, in which text is only ever text."""

import math
from datetime import datetime
from io import BytesIO
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa

from kbr.io.writers.batches import Batches
from kbr.io.writers.text import flattened
from kbr.messages.errors import LimitError

MOST_ROWS = (1 << 20) - 1  # below the header
MOST_CHARACTERS = 32_767

_WIDTHS = {"antecedent": 50, "consequent": 30, "items": 50, "pattern": 50, "because": 50}
_USUAL_WIDTH = 13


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
    """After an error the workbook is not closed, since closing would first write all that it has."""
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
