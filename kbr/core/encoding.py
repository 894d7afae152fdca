"""How cells became items, as a record that reads other data in the same way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

from kbr.core.items import Item, fold

DecimalMark = Literal["point", "comma"]
DataLayout = Literal["table", "baskets", "long", "onehot"]
Role = Literal[
    "identifier",  # tells the rows apart, and gives no item
    "basket id",
    "item name",
    "item list",  # a whole basket in each cell
    "flag",
    "quantity",
    "weight",
    "number",
    "code",  # digits that are no amount
    "date",
    "category",
    "unused",
]

_SHAPING: tuple[Role, ...] = ("basket id", "item name", "item list", "quantity", "weight")


@dataclass(frozen=True)
class Encoding:
    """It holds no cell of the data but the edges of bins."""

    layout: DataLayout
    columns: tuple[str, ...] = ()  # none where each line is a basket
    roles: tuple[Role, ...] = ()
    edges: Mapping[str, tuple[float, ...]] = field(default_factory=dict, hash=False)  # upper, inclusive
    no_header: bool = False
    missing: tuple[str, ...] | None = None  # as in the options
    list_mark: str = ","  # between the items of an item list

    def places(self, *roles: Role) -> list[int]:
        return [place for place, role in enumerate(self.roles) if role in roles]

    def names(self, *roles: Role) -> list[str]:
        return [self.columns[place] for place in self.places(*roles)]

    def role_of(self, column: str) -> Role | None:
        return self._by_folded_name.get(fold(column))

    @cached_property
    def _by_folded_name(self) -> dict[str, Role]:
        return dict(zip(map(fold, self.columns), self.roles, strict=True))

    def edges_of(self, column: str) -> tuple[float, ...] | None:
        """None if the column was not binned."""
        return next((edges for name, edges in self.edges.items() if fold(name) == fold(column)), None)

    def only(self, items: Iterable[Item]) -> Self:
        """With no more than it takes to measure `items`, so that a saved file gives nothing else away."""
        wanted = {fold(name) for item in items for name in (item.attribute, item.label)}
        kept = [p for p, name in enumerate(self.columns) if fold(name) in wanted or self.roles[p] in _SHAPING]
        edges = {name: edges for name, edges in self.edges.items() if fold(name) in wanted}
        return replace(self.at(kept), edges=edges)

    def at(self, places: Sequence[int]) -> Self:
        """Of some of the columns."""
        columns, roles = tuple(self.columns[p] for p in places), tuple(self.roles[p] for p in places)
        return replace(self, columns=columns, roles=roles)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Raises ValueError, TypeError or AttributeError if `fields` are not what `to_json` gave."""
        saved = cls(**fields)
        edges = {name: tuple(sorted(map(float, numbers))) for name, numbers in saved.edges.items()}
        if len(saved.columns) != len(saved.roles) or not set(saved.roles) <= set(get_args(Role)):
            raise ValueError("the roles do not match the columns")
        missing = None if saved.missing is None else tuple(map(str, saved.missing))
        columns = tuple(map(str, saved.columns))
        return replace(saved, columns=columns, roles=tuple(saved.roles), edges=edges, missing=missing)


class Binning(NamedTuple):
    """What the rest of a run asks of a table's numbers. Items that name no numbers have no effect."""

    ranges: frozenset[Item] = frozenset()  # their ends become edges where kbr chooses the bins
    exact: frozenset[Item] = frozenset()  # the items inside each hold just its rows, whatever `--cut` says
    items: frozenset[Item] = frozenset()  # each becomes an item, held by the rows whose number lies in it
    encoding: Encoding | None = None  # under which `items` were mined
    names: frozenset[Item] = frozenset()  # known elsewhere, for a file that does not mark where a name ends


OWN_BINS = Binning()
