"""The layout that follows from the roles of the columns, or the question to ask where it does not."""

from collections.abc import Sequence
from dataclasses import replace

from kbr.core.encoding import Binning, DataLayout, Encoding, Role
from kbr.core.items import fold
from kbr.io.data.advice import advice_on, check_weights, reads_as_codes
from kbr.io.data.cells import Cells
from kbr.io.data.first_lines import AS_BASKETS
from kbr.io.data.headers import columns_in_use, find_column, ignored_items, unique_names
from kbr.io.data.hints import hint_of
from kbr.io.data.lists import list_mark
from kbr.io.data.long import evident_groupings, finer_key, groupings_with
from kbr.io.data.numbers import are_amounts, is_number
from kbr.io.data.roles import MANY, Profile, Table, is_filler, is_padded, numbered_places, wanders
from kbr.io.data.tables import cuts_in
from kbr.messages.errors import InputError, OptionError
from kbr.messages.notes import spelled
from kbr.messages.questions import AmbiguityError, Choice, Keywords, format_options
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions

AS_TABLE = Choice("each row stands by itself", {"layout": "table"})


def settle(cells: Cells, name: str, options: ReadOptions, binning: Binning) -> tuple[Encoding, Cells]:
    """An encoding as yet without edges, and `cells` with more notes. It reads only their first rows."""
    if not cells.size:
        raise InputError(" ".join([f"{name} has no rows.", *spelled(cells.notes)]))
    missing = None if options.missing is None else tuple(options.missing)
    encoding = Encoding("baskets", no_header=options.no_header, missing=missing)
    if cells.headed:
        named, used = columns_in_use(cells, options)
        casting = _Casting(Table(named, options.absent), used, name, options, binning)
        encoding = casting.encoding(encoding)
        cells = replace(cells, notes=named.notes).noting(*casting.notes)
    _refuse_idle_options(encoding, name, options)
    return encoding, cells


class _Casting:
    """Gives out the roles: first those that options name, then those that the columns show."""

    def __init__(
        self, table: Table, used: Sequence[bool], name: str, options: ReadOptions, binning: Binning
    ) -> None:
        self._table, self._name, self._options, self._binning = table, name, options, binning
        self._names = [column.name for column in table.profiles]
        self._roles: dict[Profile, Role] = {c: "unused" for c in table.profiles if not used[c.place]}
        self._named: set[Profile] = set()
        self.notes: list[str] = []

    def encoding(self, blank: Encoding) -> Encoding:
        options = self._options
        weights = self._take("--weight-column", options.weight_column, "weight")
        for column in weights:
            check_weights(column, len(self._names))
        quantities = self._take("--quantity-column", options.quantity_column, "quantity")
        ids = self._take("--id-column", options.id_column, "basket id")
        items = self._take("--item-column", options.item_column, "item name")
        if not (self._free or items):
            raise InputError(f"{self._name} has no columns left to read.")
        layout: DataLayout
        if options.layout == "long" or (not options.layout and (ids or items or quantities)):
            layout = self._as_long(ids, items)
        elif options.layout == "baskets":
            layout = self._as_baskets(items or self._slots() or self._without_identifiers())
        else:
            layout = self._as_rows()
        roles = tuple(self._roles.get(column, "unused") for column in self._table.profiles)
        names = unique_names(self._names) if layout == "table" else self._names
        changes = zip(names, self._names, roles, strict=True)
        if renamed := [new for new, old, role in changes if new != old and role != "unused"]:
            self.notes.append(f"Renamed columns that repeat an earlier name: {listed(renamed)}.")
        self.notes += advice_on(self._table, roles, layout, options)
        lists = [value for c in self._cast_as("item list") for value in c.column.values]
        return replace(blank, layout=layout, columns=tuple(names), roles=roles, list_mark=list_mark(lists))

    @property
    def _free(self) -> list[Profile]:
        return [column for column in self._table.profiles if column not in self._roles]

    def _cast_as(self, role: Role) -> list[Profile]:
        return [column for column, its in self._roles.items() if its == role]

    def _saved_role(self, column: Profile) -> Role | None:
        return self._binning.encoding.role_of(column.name) if self._binning.encoding else None

    def _take(self, flag: str, given: str | Sequence[str] | None, role: Role) -> tuple[Profile, ...]:
        """The columns that an option names. A column of weights keeps the role that it was saved in."""
        profiles = self._table.profiles
        names = [given] if isinstance(given, str) else given or ()
        columns = tuple(dict.fromkeys(profiles[find_column(self._names, name, flag)] for name in names))
        for column in self._named.intersection(columns):
            raise OptionError(f"{flag} and another option name the same column, {column.name!r}.")
        self._named.update(columns)
        if not columns and role == "weight":
            columns = tuple(column for column in self._free if self._saved_role(column) == role)
        self._roles |= dict.fromkeys(columns, role)
        return columns

    def _as_long(self, ids: tuple[Profile, ...], items: tuple[Profile, ...]) -> DataLayout:
        for column in self._cast_as("quantity"):
            if not are_amounts(column.sample):
                raise OptionError(f"--quantity-column names {column.name!r}, which holds no numbers.")
        numbers = [column for column in self._free if column.role in ("number", "flag")]
        amounts = [c for c in numbers if "quantity" in (c.hint.subject, self._saved_role(c))]
        amounts.sort(key=lambda column: len(column.name))  # `Qty` before `Qty per box`
        if amounts and not self._cast_as("quantity") and len(self._free) > (not ids) + (not items):
            self._roles[amounts[0]] = "quantity"
        groupings = groupings_with(ids, items, self._free)
        if not groupings:
            raise OptionError(
                f"The long layout needs a column of ids and one of items: {listed(self._names)}."
            )
        if len(groupings) > 1:
            finding = f"The long layout needs --id-column and --item-column among {listed(self._names, 12)}."
            raise AmbiguityError(finding, (grouping.as_choice() for grouping in groupings))
        ids, items = groupings[0]
        self._roles |= dict.fromkeys(ids, "basket id")
        self._roles |= dict.fromkeys(items, "item name")
        if finer := [column.name for column in finer_key(ids, self._free)]:
            more = format_options({"id_column": finer})
            self.notes.append(f"A basket holds all lines of a {ids[0].name}. Add {more} to split it.")
        return "long"

    def _as_baskets(self, items: Sequence[Profile]) -> DataLayout:
        are_named = bool(self._options.item_column)
        for column in items:
            holds_lists = are_named and (len(items) == 1 or column.holds_lists)
            self._roles[column] = "item list" if holds_lists else "item name"
        self._roles |= dict.fromkeys((c for c in self._free if c.is_identifier), "identifier")
        return "baskets"

    def _as_rows(self) -> DataLayout:
        options, everything = self._options, self._free
        columns = self._without_identifiers()
        layout: DataLayout = "onehot" if options.layout == "onehot" else "table"
        if not (options.layout or options.cut or options.no_cut):
            if all(column.is_binary for column in columns) and any(column.sample for column in columns):
                layout = "onehot"
            else:
                self._ask_if_in_doubt(everything, columns)
                if slots := self._evident_slots(columns):
                    return self._as_baskets(slots)
        uncut = {find_column(unique_names(self._names), name, "--no-cut") for name in options.no_cut}
        for column in columns:
            role = "flag" if layout == "onehot" else self._saved_role(column) or column.role
            if role == "number" and not (self._saved_role(column) or column in self._named):
                role = "code" if reads_as_codes(column, column.place in uncut, self._name, options) else role
            self._roles[column] = role
        return layout

    def _without_identifiers(self) -> list[Profile]:
        """In a table of weights each value may well have one row, so there the name must say so."""
        options, free, names = self._options, self._free, unique_names(self._names)
        cut = {*cuts_in(names, options.cut)}
        self._named |= {column for column in free if column.place in cut}
        kept = cut | {find_column(names, name, "--no-cut") for name in options.no_cut}
        attributes = {fold(item.attribute) for item in self._binning.items}
        labels_flags = len(free) > 2 and all(column.kind == "flag" for column in free[1:])
        identifiers = [
            column
            for column in free
            if column.place not in kept
            and (
                column.is_identifier
                or (column is free[0] and labels_flags and column.role != "number" and column.is_unique)
            )
            and fold(column.name) not in attributes
            and (column.hint.is_id or not self._cast_as("weight"))
        ]
        if len(identifiers) < len(free):
            self._roles |= dict.fromkeys(identifiers, "identifier")
        return self._free

    def _ask_if_in_doubt(self, everything: Sequence[Profile], columns: Sequence[Profile]) -> None:
        name, first = self._name, columns[0]
        if len(columns) > 2 and first.is_unique and all(column.is_binary for column in columns[1:]):
            as_onehot = Choice("it only names the rows", {"layout": "onehot", "ignore": first.name})
            raise AmbiguityError(f"{name} is all 0 and 1 but for {first.name!r}.", [as_onehot, AS_TABLE])
        if not self._cast_as("weight") and (groupings := evident_groupings(everything)):
            choices = [*(grouping.as_choice() for grouping in groupings), AS_TABLE]
            raise AmbiguityError(f"{name} may list one item of a basket on each row.", choices)
        for column in everything:
            is_prominent = len(everything) <= 2 or len(columns) == 1 or column.hint.subject == "item"
            if column.kind == "text" and is_prominent and column.holds_lists:
                as_lists = Choice("each cell is a basket", {"layout": "baskets", "item_column": column.name})
                finding = f"{name} may hold a basket in each cell of {column.name!r}."
                raise AmbiguityError(finding, [as_lists, AS_TABLE])

    def _slots(self) -> list[Profile]:
        free = self._free
        return [free[place] for place in numbered_places([column.name for column in free])]

    def _evident_slots(self, columns: Sequence[Profile]) -> Sequence[Profile]:
        """The columns that hold the first, second and later items of a basket, if the table is such."""
        numbered = self._slots()
        slots = numbered or columns
        are_items = all(any(hint_of(word).subject == "item" for word in c.name.split()) for c in slots)
        if len(slots) < 2 or not (numbered or are_items or "" in slots[-1].column.values):
            return []
        heads = (["" if is_filler(cell) else cell for cell in column.head] for column in slots)
        rows = list(zip(*heads, strict=True))
        is_mixed, are_words = wanders(rows), not any(map(is_number, slots[0].head))
        from_pandas = slots[0].name == "0"
        if is_padded(rows):
            is_ragged = len({row.count("") for row in rows}) > 2
            is_evident = bool(numbered) and (is_mixed or is_ragged) and (are_words or from_pandas)
            is_possible = from_pandas or (is_mixed and (bool(numbered) or are_words))
            finding = "may be baskets padded with empty cells, or a table"
        else:
            is_evident = False
            is_possible = bool(numbered) and is_mixed and are_words and len(rows) >= MANY and len(slots) > 2
            is_possible |= are_items and is_mixed
            finding = "may be baskets of one size, or a table"
        is_evident |= bool(numbered) and is_mixed and hint_of(slots[0].name).subject == "item"
        others = [column for column in columns if column not in slots and not column.is_unique]
        if is_evident and not others:
            return slots
        if is_possible or (is_evident and is_mixed):
            as_baskets = Choice("a value means the same in any column", {"layout": "baskets"})
            choices = [as_baskets, AS_TABLE]
            if not numbered:  # then nothing else says that the first line of a text is a header
                names = unique_names(self._names)
                named: Keywords = {
                    "layout": "baskets",
                    "item_column": [names[column.place] for column in slots],
                }
                choices[:1] = [as_baskets._replace(options=named), AS_BASKETS]
            raise AmbiguityError(f"{self._name} {finding}.", choices)
        return []


def _refuse_idle_options(encoding: Encoding, name: str, options: ReadOptions) -> None:
    layout = encoding.layout
    if layout != "table" and (options.cut or options.no_cut):
        raise OptionError(f"--cut and --no-cut apply to a table, and {name} is read as {layout}.")
    if layout != "long" and (options.id_column or options.quantity_column):
        raise OptionError(f"--id-column and --quantity-column apply to --layout long, not to {layout}.")
    if options.weight_column and not encoding.columns:
        raise OptionError(f"{name} is read as baskets, and has no column for --weight-column to name.")
    if layout in ("table", "onehot"):
        if options.item_column:
            raise OptionError(f"--item-column does not apply to --layout {layout}.")
        for unknown in ignored_items(encoding.columns, options):
            find_column(encoding.columns, unknown, "--ignore")
