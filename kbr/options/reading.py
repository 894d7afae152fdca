"""The options that say how to read an input."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Literal

from kbr.options.base import Options, option

Layout = Literal["table", "baskets", "long", "onehot", "rules"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    TITLE = "Reading the input"

    layout: Layout | None = option(None, "How the input is laid out, where the file does not say.")
    encoding: str = option("utf-8", "The encoding of a text file.", "NAME")
    separator: str | None = option(None, "What parts the cells, where the file does not show it.", "MARK")
    decimal: DecimalMark | None = option(None, "The decimal mark, for numbers such as 1,234.")
    sheet: str | None = option(None, "The sheet of a workbook. Default: the first table.", "NAME")
    missing: Sequence[str] | None = option(
        None, "A cell that is no item, in place of '?'. Repeatable.", "TEXT"
    )
    ignore: Sequence[str] = option((), "Drop this column, or this item of baskets. Repeatable.", "NAME")
    bins: int = option(4, "Bins for a numeric column with over 20 values.", "N", least=1)
    cut: Sequence[str] = option(
        (), "Bin this column; age=17,64 sets upper edges. Repeatable.", "COLUMN[=EDGES]"
    )
    no_cut: Sequence[str] = option((), "Keep this column's values. Repeatable.", "COLUMN")
    case: Literal["fold", "keep"] | None = option(None, "Merge or keep names that differ only in case.")
    no_header: bool = option(False, "The first line is a row. Columns are called 'column 1' and so on.")
    id_column: Sequence[str] = option(
        (), "In the long layout, a column that names the basket. Repeatable.", "COLUMN"
    )
    item_column: Sequence[str] = option((), "A column that holds the items. Repeatable.", "COLUMN")
    quantity_column: str | None = option(
        None, "In the long layout, the amount bought; 0 or less is no purchase.", "COLUMN"
    )
    weight_column: str | None = option(None, "The column that says how many rows each stands for.", "COLUMN")
    level: str | None = option(
        None,
        "Mine the groups in this column of the knowledge's groups file; 'all' keeps the items too.",
        "COLUMN",
    )

    def __post_init__(self) -> None:
        if isinstance(self.cut, Mapping):
            object.__setattr__(self, "cut", tuple(starmap(_spell_cut, self.cut.items())))
        super().__post_init__()

    @property
    def absent(self) -> set[str]:
        """The cells that are no item."""
        return {"", *(str(cell).strip() for cell in (("?",) if self.missing is None else self.missing))}

    @property
    def names_columns(self) -> bool:
        """Whether these options make sense only for an input with a header."""
        columns = self.cut or self.no_cut or self.id_column or self.item_column or self.quantity_column
        return bool(columns or self.weight_column) or self.layout in ("table", "long", "onehot")

    @property
    def allows_onehot(self) -> bool:
        """Whether the zeros of a 0/1 table may be left out."""
        wants_values = self.cut or self.no_cut or self.id_column or self.item_column or self.quantity_column
        return not self.weight_column and (self.layout == "onehot" or not (self.layout or wants_values))


def _spell_cut(column: object, edges: object) -> str:
    """`{"age": [17, 64]}` is `age=17,64`, and `{"age": []}` is `age`."""
    listing = edges if isinstance(edges, Iterable) and not isinstance(edges, str) else [edges]
    return f"{column}={','.join(map(str, listing))}".removesuffix("=")
