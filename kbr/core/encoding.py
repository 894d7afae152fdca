"""How cells became items, as a record that reads other data in the same way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

from kbr.core.items import Item, fold

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first", "year-first"]
DataLayout = Literal["table", "baskets", "long", "onehot"]
Role = Literal[
    "category",  # Each value is an item of the column.
    "number",  # It is binned if it has many values, and takes ranges.
    "date",  # Likewise.
    "list",  # A cell holds several values, each an item of the column.
    "id",  # It names a row or a basket.
    "unit",  # It names the customer, patient or case to which several rows belong.
    "text",  # Free text, which is left out.
    "ignore",
    "item",  # Its cells are basket items. In a one-hot table, its name is one.
    "quantity",  # How much of an item was bought.
    "weight",  # How many rows a row stands for.
    "sampling-weight",  # A row's weight in a rate, which adds no evidence.
    "time",  # When an event of a log happened.
]

ROLES: tuple[Role, ...] = get_args(Role)
VALUE_ROLES: tuple[Role, ...] = ("category", "number", "date", "list")  # These give `[column].[value]`.
WEIGHT_ROLES: tuple[Role, ...] = ("weight", "sampling-weight")

# Files of Parquet format 2 and earlier name the roles so. They took a date for a name like any other.
_FORMER_ROLES: dict[str, Role] = {
    "identifier": "id",
    "basket id": "id",
    "item name": "item",
    "item list": "item",
    "flag": "category",
    "code": "category",
    "date": "category",
    "unused": "ignore",
}


@dataclass(frozen=True)
class Encoding:
    """The layout of some data and the role of each column. It holds no cell but the edges of bins."""

    layout: DataLayout
    columns: tuple[str, ...] = ()  # There are none where each line is a basket.
    roles: tuple[Role, ...] = ()
    edges: Mapping[str, tuple[float, ...]] = field(default_factory=dict, hash=False)  # Upper and inclusive.
    no_header: bool = False
    missing: tuple[str, ...] | None = None  # As in the options.
    basket_key: tuple[str, ...] = ()  # In the long layout, the columns that together name a basket.
    unit: str | None = None
    no_unit: bool = False  # Whether the user said that the rows are independent.
    list_marks: Mapping[str, str] = field(default_factory=dict, hash=False)  # What parts a cell's values.
    date_orders: Mapping[str, DateOrder] = field(default_factory=dict, hash=False)

    def places(self, *roles: Role) -> list[int]:
        """The positions of the columns that have one of `roles`."""
        return [place for place, role in enumerate(self.roles) if role in roles]

    def names(self, *roles: Role) -> list[str]:
        """The names of the columns that have one of `roles`."""
        return [self.columns[place] for place in self.places(*roles)]

    def role_of(self, column: str) -> Role | None:
        return self._by_folded_name.get(fold(column))

    @cached_property
    def _by_folded_name(self) -> dict[str, Role]:
        return dict(zip(map(fold, self.columns), self.roles, strict=True))

    @property
    def has_baskets(self) -> bool:
        """Whether a row is a basket whose items are cells, and not a line under the header."""
        return self.layout in ("baskets", "long")

    @property
    def places_by_row(self) -> list[int]:
        """The positions of the columns that have one cell in each row.

        In a table that is all of them. Where a row is a basket, it is those that describe the whole basket.
        """
        if self.has_baskets:
            return self.places(*VALUE_ROLES, *WEIGHT_ROLES, "unit")
        return list(range(len(self.columns)))

    def edges_of(self, column: str) -> tuple[float, ...] | None:
        """The upper edges of a column's bins, or None if it was not binned."""
        return next((edges for name, edges in self.edges.items() if fold(name) == fold(column)), None)

    def only(self, items: Iterable[Item]) -> Self:
        """With no more than it takes to measure `items`, so that a saved file gives nothing else away."""
        wanted = {fold(name) for item in items for name in (item.attribute, item.label)}
        shaping = {*self.basket_key, self.unit, *self.names("quantity", *WEIGHT_ROLES)}
        if self.has_baskets:
            shaping.update(self.names("item"))
        return self.at([p for p, name in enumerate(self.columns) if fold(name) in wanted or name in shaping])

    def at(self, places: Sequence[int]) -> Self:
        """The encoding of some of the columns."""
        columns = tuple(self.columns[place] for place in places)
        kept = set(columns)
        return replace(
            self,
            columns=columns,
            roles=tuple(self.roles[place] for place in places),
            edges={name: edges for name, edges in self.edges.items() if name in kept},
            list_marks={name: mark for name, mark in self.list_marks.items() if name in kept},
            date_orders={name: order for name, order in self.date_orders.items() if name in kept},
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Raises ValueError, TypeError or AttributeError if no release's `to_json` gives `fields`."""
        saved = cls(**(fields if "basket_key" in fields else _migrated(fields)))
        if len(saved.columns) != len(saved.roles) or not set(saved.roles) <= set(ROLES):
            raise ValueError("the roles do not match the columns")
        if not set(saved.date_orders.values()) <= set(get_args(DateOrder)):
            raise ValueError("an order of dates is unknown")
        return replace(
            saved,
            columns=tuple(map(str, saved.columns)),
            roles=tuple(saved.roles),
            edges={name: tuple(sorted(map(float, numbers))) for name, numbers in saved.edges.items()},
            missing=None if saved.missing is None else tuple(map(str, saved.missing)),
            basket_key=tuple(map(str, saved.basket_key)),
            list_marks={name: str(mark) for name, mark in saved.list_marks.items()},
        )


def _migrated(former: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of an encoding that was saved in Parquet format 2 or earlier, as they are today."""
    fields = dict(former)
    list_mark = fields.pop("list_mark", ",")
    columns = list(zip(fields.get("columns", ()), fields.get("roles", ()), strict=True))
    today = _FORMER_ROLES | {"flag": "item"} if fields.get("layout") == "onehot" else _FORMER_ROLES
    fields["roles"] = [today.get(role, role) for _, role in columns]
    fields["basket_key"] = [name for name, role in columns if role == "basket id"]
    fields["list_marks"] = {name: list_mark for name, role in columns if role == "item list"}
    return fields


class Binning(NamedTuple):
    """What the rest of a run asks of the columns. It outranks any guess about them."""

    ranges: frozenset[Item] = frozenset()  # Their ends become edges where kbr chooses the bins.
    exact: frozenset[Item] = frozenset()  # The items inside each hold just its rows, whatever `--cut` says.
    items: frozenset[Item] = frozenset()  # Saved rules have these. A range is held by the rows inside it.
    encoding: Encoding | None = None  # The one under which `items` were mined.
    names: frozenset[Item] = frozenset()  # All that statements, targets and questions name.
    bare_targets: frozenset[str] = frozenset()  # Folded names such as `churn`: a column, or a basket item.
    added: frozenset[str] = frozenset()  # The folded attributes that the knowledge adds, and so no columns.
    unbinned: frozenset[str] = frozenset()  # The folded columns that a `*` law says determine another.
    isolates_sentinels: bool = True  # Whether a number such as 999, far from the rest, gets a bin to itself.

    @property
    def named_columns(self) -> set[str]:
        """The folded attributes of all items that are asked for."""
        items = self.ranges | self.exact | self.items | self.names
        return {fold(item.attribute) for item in items if item.attribute} - self.added

    @property
    def possible_columns(self) -> set[str]:
        """The folded names in statements, targets and saved rules that may mean a column."""
        return self.named_columns | self.bare_targets


def values_in(column: str, items: Iterable[Item]) -> list[str]:
    """The values of those `items` that belong to a column, in sort order."""
    return sorted(item.value for item in items if fold(item.attribute) == fold(column))


OWN_BINS = Binning()
