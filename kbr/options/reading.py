"""The options that say how to read an input."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Literal

from kbr.core.encoding import ROLES, DateOrder, DecimalMark, Role
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.questions import Keywords
from kbr.options.base import Options, option

Layout = Literal["table", "baskets", "long", "onehot", "rules", "events", "spmf", "spade", "fasta", "lines"]

LOG_LAYOUTS = ("events", "spmf", "spade", "fasta", "lines")
NO_UNIT = "none"


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How to read data. Wherever an option is not given, kbr goes by what the input shows."""

    TITLE = "Reading the input"

    layout: Layout | None = option(None, "How the input is laid out, where the file does not say.")
    columns: Sequence[str] = option(
        (), "Give a column a role, as in zip=category; kbr columns lists them. Repeatable.", "NAME=ROLE"
    )
    unit: str | None = option(
        None, "The column of customers, patients or cases that have several rows; or none.", "COLUMN"
    )
    encoding: str = option("utf-8", "The encoding of a text file.", "NAME")
    separator: str | None = option(None, "What parts the cells, where the file does not show it.", "MARK")
    decimal: DecimalMark | None = option(None, "The decimal mark, for numbers such as 1,234.")
    date_order: DateOrder | None = option(None, "How to read a date such as 01/02/2024.")
    sheet: str | None = option(None, "The sheet of a workbook. Default: the first table.", "NAME")
    missing: Sequence[str] | None = option(
        None, "A cell that is no item, in place of '?'. Repeatable.", "TEXT"
    )
    ignore: Sequence[str] = option((), "Drop this column, or this item of baskets. Repeatable.", "NAME")
    bins: int = option(4, "Bins for a column of over 20 numbers or dates.", "N", least=1)
    cut: Sequence[str] = option(
        (), "Bin this column; age=17,64 sets upper edges. Repeatable.", "COLUMN[=EDGES]"
    )
    no_cut: Sequence[str] = option((), "Keep this column's values. Repeatable.", "COLUMN")
    case: Literal["fold", "keep"] | None = option(None, "Merge or keep names that differ only in case.")
    no_header: bool = option(False, "The first line is a row. Columns are called 'column 1' and so on.")
    id_column: Sequence[str] = option(
        (), "A column that names the basket, or the case of a log. Repeatable.", "COLUMN"
    )
    time_column: Sequence[str] = option(
        (), "In an event log, the column of times; twice for a date and a clock time.", "COLUMN"
    )
    item_column: Sequence[str] = option((), "A column that holds the items. Repeatable.", "COLUMN")
    quantity_column: str | None = option(
        None, "The amount bought on a line; 0 or less is no purchase.", "COLUMN"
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
        if isinstance(self.columns, Mapping):
            object.__setattr__(
                self, "columns", tuple(f"{name}={role}" for name, role in self.columns.items())
            )
        super().__post_init__()
        for role in ("quantity", "weight", "sampling-weight"):
            if len(names := set(self.named_as(role))) > 1:
                raise OptionError(f"Only one column can be the {role}, not {' and '.join(sorted(names))}.")

    @property
    def roles_by_column(self) -> dict[str, Role]:
        """The roles that `--column` gives. Of two for one column, the later holds."""
        return dict(map(_parse_role, self.columns))

    @property
    def roles_by_shorthand(self) -> list[tuple[str, str, Role]]:
        """The flag, column and role of each option that stands for one role, such as `--id-column`."""
        named: dict[Role, Sequence[str | None]] = {
            "weight": [self.weight_column],
            "quantity": [self.quantity_column],
            "id": self.id_column,
            "time": self.time_column,
            "item": self.item_column,
        }
        return [
            (f"--{role}-column", name, role) for role in named for name in named[role] if name is not None
        ]

    def named_as(self, role: Role) -> list[str]:
        """The columns to which any option gives `role`.

        `--column` overrules all but those of a basket's key.
        """
        by_column = self.roles_by_column
        names = [name for _, name, its_role in self.roles_by_shorthand if its_role == role]
        if role == "ignore":
            names += self.ignore
        names = [name for name in names if role == "id" or name not in by_column]
        return list(dict.fromkeys([*names, *(name for name in by_column if by_column[name] == role)]))

    def with_role(self, column: str, role: Role) -> Keywords:
        """The keyword that gives one more column a role."""
        return {"columns": [*self.columns, f"{column}={role}"]}

    @property
    def has_no_unit(self) -> bool:
        """Whether the user says that the rows are independent."""
        return self.unit is not None and self.unit.lower() == NO_UNIT

    @property
    def names_unit(self) -> bool:
        return self.unit is not None and not self.has_no_unit

    @property
    def absent(self) -> set[str]:
        """The cells that are no item."""
        missing = ("?",) if self.missing is None else self.missing
        return {"", *(cell.strip() for cell in missing)}

    @property
    def names_columns(self) -> bool:
        """Whether these options make sense only for an input with a header."""
        return self._singles_out_columns or self.layout in ("table", "long", "onehot")

    @property
    def allows_onehot(self) -> bool:
        """Whether a reader may leave out the zeros of a 0/1 table."""
        return self.layout in (None, "onehot") and not self._singles_out_columns

    @property
    def _singles_out_columns(self) -> bool:
        return bool(self.cut or self.no_cut or self.columns or self.roles_by_shorthand or self.names_unit)


def _parse_role(text: str) -> tuple[str, Role]:
    """The column and the role of `zip=category`."""
    name, _, word = text.rpartition("=")
    for role in ROLES:
        if name and role == word.strip().lower():
            return name.strip(), role
    hint = did_you_mean(word, ROLES) if name else ""
    raise OptionError(f"--column takes NAME=ROLE, not {text!r}.{hint} The roles are {', '.join(ROLES)}.")


def _spell_cut(column: object, edges: object) -> str:
    """`{"age": [17, 64]}` is `age=17,64`, and `{"age": []}` is `age`."""
    listing = edges if isinstance(edges, Iterable) and not isinstance(edges, str) else [edges]
    return f"{column}={','.join(map(str, listing))}".removesuffix("=")
