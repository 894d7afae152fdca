"""The layout of cells that have a header, or the question to ask where they could have several."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbr.core.encoding import VALUE_ROLES, DataLayout, Role
from kbr.io.data.first_lines import AS_BASKETS
from kbr.io.data.headers import unique_names
from kbr.io.data.long import Grouping, Profiles, evident_groupings, groupings_with
from kbr.io.data.profiles import ColumnProfile, TableProfile
from kbr.io.data.roles import Assignment, guessed_role, is_list, saved_role
from kbr.io.data.slots import Slots, numbered_columns
from kbr.messages.errors import InputError, OptionError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.messages.text import listed

AS_TABLE = Choice("each row stands by itself", {"layout": "table"})


class TableShape(NamedTuple):
    """A layout, and the columns that make up its baskets."""

    layout: DataLayout
    key: Profiles = ()
    items: Profiles = ()
    quantity: ColumnProfile | None = None


def shape_of(table: TableProfile, given: Mapping[ColumnProfile, Assignment]) -> TableShape:
    """The shape that the options ask for, or else the one that the columns show."""

    free = [column for column in table.columns if column not in given]
    if not (free or _given_as(given, "item", *VALUE_ROLES)):
        raise InputError(f"{table.source} has no columns left to read.")
    return _shape_asked_for(table, given, free) or _shape_shown(table, given, free)


def _given_as(given: Mapping[ColumnProfile, Assignment], *roles: Role) -> Profiles:
    return tuple(column for column, assignment in given.items() if assignment.role in roles)


def _telling(columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The columns that seem to hold values, and not names of rows or free text."""
    return [column for column in columns if guessed_role(column).role in VALUE_ROLES]


def _shape_asked_for(
    table: TableProfile, given: Mapping[ColumnProfile, Assignment], free: list[ColumnProfile]
) -> TableShape | None:
    """The shape that the options name or imply, if any. `free` are the columns without a given role."""
    options = table.options
    # A column of the key may have another role too, as the member does whose visits are the baskets.
    key = tuple(dict.fromkeys(table.find(name, "--id-column") for name in options.named_as("id")))
    items, quantities = _given_as(given, "item"), _given_as(given, "quantity")
    is_list_of_items = not key and any(column.column.declared == "list" for column in items)
    if is_list_of_items and not options.layout:
        return TableShape("baskets", items=items)
    if options.layout == "long" or (not options.layout and (options.id_column or items or quantities)):
        return _long_shape(table, key, items, quantities, free)
    if options.layout == "baskets":
        slots = items or _given_as(given, "list") or numbered_columns(free) or _telling(free) or free
        return TableShape("baskets", items=tuple(slots))
    if options.layout in ("table", "onehot"):
        return TableShape(options.layout)
    return TableShape("table") if options.cut or options.no_cut else None


def _shape_shown(
    table: TableProfile, given: Mapping[ColumnProfile, Assignment], free: list[ColumnProfile]
) -> TableShape:
    """The shape that the columns show. Where they could have several, the user is asked."""
    telling, has_given_values = _telling(free), bool(_given_as(given, *VALUE_ROLES))
    if _is_onehot(telling) and not has_given_values:
        return TableShape("onehot")
    if not _given_as(given, "weight"):
        _ask_if_long(table, free)
    if has_given_values:
        return TableShape("table")
    telling = telling or free
    _ask_if_onehot_with_names(table, telling)
    _ask_if_cells_are_baskets(table, free, telling)
    return _slots_or_table(table, telling)


def _long_shape(
    table: TableProfile, key: Profiles, items: Profiles, quantities: Profiles, free: list[ColumnProfile]
) -> TableShape:
    """Complete the columns of the long layout that the options name, or ask for the rest."""
    quantity = quantities[0] if quantities else None
    if quantity and quantity.form not in ("whole", "number", "answer"):
        raise OptionError(f"--quantity-column names {quantity.name!r}, which holds no numbers.")
    columns_to_find = (not key) + (not items)
    if not quantity and len(free) > columns_to_find:
        # The shortest name wins, so that `Qty` comes before `Qty per box`.
        quantity = min(filter(_may_be_quantity, free), key=lambda column: len(column.name), default=None)
    groupings = groupings_with(key, items, [column for column in free if column is not quantity])
    if not groupings:
        raise OptionError(f"The long layout needs a column of ids and one of items: {listed(table.names)}.")
    if len(groupings) > 1:
        finding = f"The long layout needs --id-column and --item-column among {listed(table.names, 12)}."
        raise AmbiguityError(finding, (grouping.as_choice() for grouping in groupings))
    return TableShape("long", groupings[0].key, groupings[0].items, quantity)


def _may_be_quantity(column: ColumnProfile) -> bool:
    saved = saved_role(column)
    is_called_so = column.hint.subject == "quantity" or (saved is not None and saved.role == "quantity")
    return is_called_so and column.form in ("whole", "number", "answer") and not column.hint.is_key


def _is_onehot(columns: Sequence[ColumnProfile]) -> bool:
    return all(column.is_binary for column in columns) and any(column.sample for column in columns)


def _ask_if_long(table: TableProfile, free: Sequence[ColumnProfile]) -> None:
    """Ask if the rows may be the lines of baskets, unless what the user names makes sense only in a table."""
    groupings = evident_groupings(free)
    if groupings and not any(_needs_a_table(column, groupings[0]) for column in free):
        choices = [*(grouping.as_choice() for grouping in groupings), AS_TABLE]
        raise AmbiguityError(f"{table.source} may list one item of a basket on each row.", choices)


def _needs_a_table(column: ColumnProfile, grouping: Grouping) -> bool:
    """Whether the user names a column that has no single value in a basket of `grouping`."""
    if not column.is_named:
        return False
    lines = list(zip(*(part.head for part in grouping.key), strict=True))
    varies = len(set(zip(lines, column.head, strict=True))) > len(set(lines))
    return varies or column in grouping.items


def _ask_if_onehot_with_names(table: TableProfile, columns: Sequence[ColumnProfile]) -> None:
    """Ask about a 0/1 table whose first column holds distinct numbers, which may be ids or amounts."""
    first, *others = columns
    if len(others) < 2 or any(column.is_named for column in columns):
        return
    if all(column.is_binary for column in others) and first.is_unique:
        as_onehot = Choice("it only names the rows", {"layout": "onehot", "ignore": first.name})
        raise AmbiguityError(f"{table.source} is all 0 and 1 but for {first.name!r}.", [as_onehot, AS_TABLE])


def _ask_if_cells_are_baskets(
    table: TableProfile, free: Sequence[ColumnProfile], telling: Sequence[ColumnProfile]
) -> None:
    """Ask about a column of lists that is named for items, or has at most one column beside it."""
    for column in free:
        is_prominent = len(free) <= 2 or len(telling) == 1 or column.hint.subject == "item"
        if is_prominent and is_list(column) and not any(other.is_named for other in free):
            as_baskets = Choice("each cell is a basket", {"layout": "baskets", "item_column": column.name})
            finding = f"{table.source} may hold a basket in each cell of {column.name!r}."
            raise AmbiguityError(finding, [as_baskets, AS_TABLE])


def _slots_or_table(table: TableProfile, columns: Sequence[ColumnProfile]) -> TableShape:
    """Baskets if the columns plainly hold their first, second and later items. A question if they may."""
    slots = Slots(columns)
    if any(column.is_named for column in slots.columns):
        return TableShape("table")
    if slots.are_evident and all(column in slots.columns or column.is_unique for column in columns):
        return TableShape("baskets", items=tuple(slots.columns))
    if not slots.are_possible:
        return TableShape("table")
    meaning = "a value means the same in any column"
    if slots.are_numbered:
        choices = [Choice(meaning, {"layout": "baskets"})]
    else:  # Only the names of the columns then tell the reader of a text that it has a header.
        names = [unique_names(table.names)[column.place] for column in slots.columns]
        choices = [Choice(meaning, {"layout": "baskets", "item_column": names}), AS_BASKETS]
    baskets = "baskets padded with empty cells" if slots.are_padded else "baskets of one size"
    raise AmbiguityError(f"{table.source} may be {baskets}, or a table.", [*choices, AS_TABLE])
