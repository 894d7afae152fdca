"""The second step of reading: settle the layout and the role of every column, and note what was assumed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from kbr.core.dataset import OpenQuestion
from kbr.core.encoding import VALUE_ROLES, WEIGHT_ROLES, Binning, Encoding, Role
from kbr.core.items import fold
from kbr.io.data.advice import advice_on, ask_about_dates, ask_about_versions
from kbr.io.data.cells import Cells
from kbr.io.data.dates import needs_an_order
from kbr.io.data.headers import find_column, ignored_items, named_columns, unique_names
from kbr.io.data.layouts import TableShape, shape_of
from kbr.io.data.lists import list_mark
from kbr.io.data.profiles import ColumnProfile, TableProfile
from kbr.io.data.roles import Assignment, given_roles, guessed_role, is_list, is_unit, saved_role
from kbr.io.data.weights import check_weights, question_on_weights
from kbr.messages.errors import InputError, OptionError
from kbr.messages.notes import Note, spelled
from kbr.options.reading import LOG_LAYOUTS, ReadOptions

Assignments = dict[ColumnProfile, Assignment]


class Settled(NamedTuple):
    """What was decided about some cells before any is encoded."""

    encoding: Encoding  # It has no edges yet.
    reasons: tuple[str, ...] = ()  # Why each column has its role.
    notes: tuple[Note | str, ...] = ()
    open_questions: tuple[OpenQuestion, ...] = ()


def settle(cells: Cells, source: str, options: ReadOptions, binning: Binning) -> Settled:
    """Give every column of `cells` a role. Only their distinct values and their first rows are looked at."""
    if not cells.size:
        raise InputError(" ".join([f"{source} has no rows.", *spelled(cells.notes)]))
    if options.layout in LOG_LAYOUTS or options.named_as("time"):
        raise OptionError(f"These options read {source} as sequences, which kbr sequences mines.")
    missing = None if options.missing is None else tuple(options.missing)
    encoding = Encoding("baskets", no_header=options.no_header, missing=missing)
    if not cells.headed:
        _refuse_idle_options(encoding, source, options)
        return Settled(encoding)

    columns, skipped, notes = named_columns(cells, options)
    table = TableProfile(replace(cells, columns=columns), source, options, binning)
    given = {table.columns[place]: Assignment("ignore", reason) for place, reason in skipped.items()}
    given |= _saved_weights(table) | given_roles(table)
    unit = _chosen_unit(table, given)
    if unit and not unit.is_named and (unit not in given or given[unit].role == "id"):
        given |= {unit: Assignment("unit", "it was chosen as the unit")}
    shape = shape_of(table, given)
    assignments = _assigned(table, shape, given)
    for column, assignment in assignments.items():
        ask_about_dates(column, assignment)
        if column not in given and not saved_role(column):
            ask_about_versions(column, assignment)
        if assignment.role in WEIGHT_ROLES:
            check_weights(column, assignment.role)

    unit = unit or _unit_in_a_law(table, assignments, given)
    encoding = _encoding_of(encoding, table, shape, assignments, unit)
    _refuse_idle_options(encoding, source, options)
    notes += advice_on(table, shape, assignments, given)
    weights = [column for column, assignment in assignments.items() if assignment.role == "weight"]
    questions = [question for column in weights if (question := question_on_weights(column, shape.layout))]
    reasons = tuple(assignment.reason for assignment in assignments.values())
    return Settled(encoding, reasons, tuple(notes), tuple(questions))


def _saved_weights(table: TableProfile) -> Assignments:
    """The columns that were weights when the saved rules were mined, unless an option names others."""
    if any(map(table.options.named_as, WEIGHT_ROLES)):
        return {}
    saved = {column: saved_role(column) for column in table.columns}
    return {column: role for column, role in saved.items() if role and role.role in WEIGHT_ROLES}


def _chosen_unit(table: TableProfile, given: Assignments) -> ColumnProfile | None:
    """The unit that an option names, or else the one that the saved rules had, if the table has it too."""
    options, saved = table.options, table.binning.encoding
    named = {column for column, assignment in given.items() if assignment.role == "unit"}
    if options.unit and not options.has_no_unit:
        named.add(table.find(options.unit, "--unit"))
    if len(named) > 1 or (named and options.has_no_unit):
        raise OptionError("The options name several units. Give one --unit, or one column the role unit.")
    if named or options.has_no_unit or not (saved and saved.unit):
        return next(iter(named), None)
    return next((c for c in table.columns if fold(c.name) == fold(saved.unit) and c not in given), None)


def _unit_in_a_law(table: TableProfile, assignments: Assignments, given: Assignments) -> ColumnProfile | None:
    """The only column that looks like a unit, if it gives items because it determines another column.

    Writing `[customer].[*] -> [town].[*]` does not make the rows of one customer independent.
    """
    if any(assignment.role == "unit" for assignment in assignments.values()):
        return None
    determining = [
        column
        for column, assignment in assignments.items()
        if assignment.role == "category" and fold(column.name) in table.binning.unbinned
    ]
    units = [column for column in determining if column not in given and is_unit(column)]
    return units[0] if len(units) == 1 else None


def _assigned(table: TableProfile, shape: TableShape, given: Assignments) -> Assignments:
    """The role of every column, in their order."""
    assignments = {column: _assignment(column, shape, given) for column in table.columns}
    roles = {assignment.role for assignment in assignments.values()}
    if shape.layout == "table" and roles.isdisjoint(VALUE_ROLES):  # Otherwise nothing would be left to mine.
        free = [column for column in table.columns if column not in given]
        assignments |= {column: guessed_role(column, must_give_items=True) for column in free}
    return assignments


def _assignment(column: ColumnProfile, shape: TableShape, given: Assignments) -> Assignment:
    """The role of one column: what the user says, then what was saved, and only then what kbr guesses."""
    said = given.get(column)
    if column in shape.items:
        return Assignment("item", said.reason if said else "it holds the items of the baskets")
    if said and not (said.role == "id" and column in shape.key):
        return said
    if column is shape.quantity:
        return Assignment("quantity", "its name says that it holds the amount bought")
    if shape.layout in ("long", "baskets"):
        return _beside_baskets(column, shape, said)
    saved, encoding = saved_role(column), column.table.binning.encoding
    if saved and encoding and encoding.layout == shape.layout:
        return saved
    tested = guessed_role(column)
    if shape.layout == "onehot" and tested.role in VALUE_ROLES:
        return Assignment("item", "it says whether a row holds the item of its name")
    return tested


def _beside_baskets(column: ColumnProfile, shape: TableShape, said: Assignment | None) -> Assignment:
    """The role of a column that holds no basket items.

    It gives items of its own only if the user names it.
    """
    if column.is_named and not column.is_uncut:
        saved = saved_role(column)
        return saved if saved and saved.role in VALUE_ROLES else guessed_role(column)
    is_whole_key = shape.key == (column,)
    if is_unit(column) and not is_whole_key:
        return Assignment("unit", "it is named like an id, and groups the baskets")
    if column in shape.key:
        return said or Assignment("id", "it names the baskets")
    if shape.layout == "baskets" and (tested := guessed_role(column)).role == "id":
        return tested
    return Assignment("ignore", "no statement or target names it")


def _encoding_of(
    blank: Encoding,
    table: TableProfile,
    shape: TableShape,
    assignments: Mapping[ColumnProfile, Assignment],
    unit: ColumnProfile | None,
) -> Encoding:
    """`blank` with all that was decided about the columns."""
    # In a one-hot table, columns of one name are one item.
    names = table.names if shape.layout == "onehot" else unique_names(table.names)
    roles: dict[ColumnProfile, Role] = {column: each.role for column, each in assignments.items()}
    lists = [column for column, role in roles.items() if role == "list"]
    if shape.layout == "baskets" and (table.options.named_as("item") or table.options.named_as("list")):
        lists += [column for column in shape.items if len(shape.items) == 1 or is_list(column)]
    lists += [column for column in shape.items if column.column.declared == "list"]
    dates = [c for c, role in roles.items() if role == "date" and any(map(needs_an_order, c.sample))]
    saved = table.binning.encoding
    return replace(
        blank,
        layout=shape.layout,
        columns=tuple(names),
        roles=tuple(roles.values()),
        basket_key=tuple(names[column.place] for column in shape.key),
        unit=names[unit.place] if unit else None,
        no_unit=table.options.has_no_unit or bool(saved and saved.no_unit and not unit),
        list_marks={names[column.place]: _list_mark(column) for column in lists},
        date_orders={names[column.place]: column.date_orders[0] for column in dates if column.date_orders},
    )


def _list_mark(column: ColumnProfile) -> str:
    """The mark that parted the values in the saved run, if the cells have it, or else their commonest."""
    saved, values = column.table.binning.encoding, column.filled.values
    mark = saved.list_marks.get(column.name) if saved else None
    return mark if mark and (any(mark in value for value in values) or mark != ",") else list_mark(values)


def _refuse_idle_options(encoding: Encoding, source: str, options: ReadOptions) -> None:
    """Refuse an option that would have no effect in the layout."""
    layout = encoding.layout
    if (options.cut or options.no_cut) and layout != "table":
        raise OptionError(f"--cut and --no-cut apply to a table, and {source} is read as {layout}.")
    if (options.id_column or options.named_as("quantity")) and layout != "long":
        raise OptionError(f"--id-column and --quantity-column apply to --layout long, not to {layout}.")
    if not encoding.columns and (options.weight_column or options.columns or options.names_unit):
        raise OptionError(f"{source} is read as baskets, and has no column for an option to name.")
    if layout == "onehot" and encoding.names(*VALUE_ROLES):
        raise OptionError(f"A one-hot table has no categories or numbers. Read {source} with --layout table.")
    if layout == "table" and options.named_as("item"):
        raise OptionError("--item-column does not apply to --layout table.")
    if not encoding.has_baskets:
        for unknown in ignored_items(encoding.columns, options):
            find_column(encoding.columns, unknown, "--ignore")
