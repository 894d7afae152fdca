"""The role of a column, as an option gives it, as it was saved, or as its values and name show."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbr.core.dates import date_span
from kbr.core.encoding import VALUE_ROLES, Role, values_in
from kbr.core.intervals import extent
from kbr.core.items import fold
from kbr.core.numbers import Convention, is_number, parse_numbers
from kbr.io.data.cuts import parse_cut
from kbr.io.data.dates import looks_like_a_date
from kbr.io.data.headers import ignored_columns
from kbr.io.data.lists import look_like_lists
from kbr.io.data.profiles import MANY, ColumnProfile, TableProfile
from kbr.messages.errors import OptionError

FEWEST_UNITS = 50  # So few units would hide every real finding, and are a category.

_FEWEST_ROWS_OF_AN_ID = 5
_FEWEST_WORDS_OF_A_TEXT = 4
_FEWEST_DIGITS_OF_A_CODE = 4
_FEW_STRAYS = 5
_MOST_VERSIONS = 200
_LEADING_ZERO = re.compile(r"0[0-9]")
_VERSION = re.compile(r"\d+(\.(0|[1-9]\d*))?")
_ENDS_IN_ZERO = re.compile(r"\d+\.[1-9]0")


class Assignment(NamedTuple):
    """A column's role, and why it has it."""

    role: Role
    reason: str  # It completes the sentence "The column has this role because ...".
    is_surprising: bool = False  # Whether the values look as if they could be binned, and are not.


def _is_declared(role: Role) -> Callable[[ColumnProfile], bool]:
    return lambda column: column.column.declared == role


def _is_date(column: ColumnProfile) -> bool:
    return column.form == "date" and len(column.date_orders) == 1 and not _is_named_as_written(column)


def _is_doubtful_date(column: ColumnProfile) -> bool:
    return column.form == "date" and len(column.date_orders) > 1


def _is_named_as_written(column: ColumnProfile) -> bool:
    """Whether a statement or saved rule names a day of the column in a spelling other than 2024-03-31."""
    binning = column.table.binning
    values = values_in(column.name, binning.names | binning.items)
    return any(looks_like_a_date(value) and not (date_span(value) or extent(value)) for value in values)


def is_list(column: ColumnProfile) -> bool:
    """Whether the input declares the cells to be lists, or their texts look like lists."""
    if column.column.declared == "list":
        return True
    if column.form not in ("word", "code", "number") or column.amounts[0] == len(column.sample):
        return False
    return look_like_lists([value for value in column.sample if not is_number(value)])


def _is_text(column: ColumnProfile) -> bool:
    """Whether there are many values, most in one row only, and most are several words long."""
    if column.form != "word" or column.value_count <= MANY:
        return False
    is_varied = 5 * column.value_count >= 4 * int(column.filled.counts.sum())
    phrases = sum(len(value.split()) >= _FEWEST_WORDS_OF_A_TEXT for value in column.sample)
    return is_varied and 2 * phrases > len(column.sample)


def _is_named_id(column: ColumnProfile) -> bool:
    """Whether no value repeats under a name such as `CustomerID`, or `order` as the first column."""
    says_id = column.hint.is_id or (column.hint.subject == "basket" and column.place == 0)
    return says_id and column.form in ("whole", "code", "word") and column.is_unique


def _is_unnamed_id(column: ColumnProfile) -> bool:
    """Whether no word or code repeats, in enough rows or before nothing but ticks.

    Amounts seldom repeat either, and in a table of counts each value may well have one row.
    """
    table = column.table
    if column.form not in ("code", "word", "clock", "date") or table.options.named_as("weight"):
        return False
    others = table.columns[1:]
    names_ticks = column.place == 0 and len(others) > 1 and all(other.form == "answer" for other in others)
    return (table.cells.size >= _FEWEST_ROWS_OF_AN_ID or names_ticks) and column.is_unique


def is_unit(column: ColumnProfile) -> bool:
    """Whether a column has the name and the values of customers, patients, stores or the like.

    No unit is sought if the user has settled it, or if each row stands for many.
    """
    table, hint = column.table, column.hint
    saved = table.binning.encoding
    if table.options.unit or table.options.named_as("unit") or table.options.named_as("weight"):
        return False
    if saved and (saved.no_unit or saved.names("weight") or fold(saved.unit or "") in map(fold, table.names)):
        return False
    is_tally = column.form == "whole" and column.name.lower().endswith("s")  # Such as `cases` or `users`.
    if hint.subject == "basket":
        says_unit = hint.is_id or column.form != "whole"  # A `sale` or a `bill` may be an amount.
    else:
        says_unit = hint.subject in ("owner", "shop") or (hint.subject is None and hint.is_key)
    is_identifier = says_unit and not is_tally and column.form in ("whole", "code", "word")
    return is_identifier and column.value_count >= FEWEST_UNITS and column.filled.counts.max() > 1


def _has_leading_zeros(column: ColumnProfile) -> bool:
    return column.form in ("code", "number") and any(map(_LEADING_ZERO.match, column.sample))


def _is_key(column: ColumnProfile) -> bool:
    """Whether whole numbers are named like `StoreID`, or like `ZipCode` and are all equally long."""
    if column.form != "whole" or not column.hint.is_id:
        return False
    lengths = {len(value) for value in column.sample}
    return column.hint.is_key or (len(lengths) == 1 and min(lengths) >= _FEWEST_DIGITS_OF_A_CODE)


def _is_uncut_version(column: ColumnProfile) -> bool:
    """Whether `--no-cut` names numbers whose spelling matters, as that of the version 3.10 does."""
    if not (column.is_uncut and column.form == "number"):
        return False
    values = column.sample
    decimals = {len(value.partition(".")[2]) for value in values}
    are_versions = all(map(_VERSION.fullmatch, values)) and any(map(_ENDS_IN_ZERO.fullmatch, values))
    return (are_versions and len(decimals) > 1) or bool(rival_spellings(column))


def rival_spellings(column: ColumnProfile) -> list[tuple[str, str]]:
    """The pairs of values that are one number, shorter first. `7.0`, as pandas writes 7, is no rival."""
    if column.value_count > _MOST_VERSIONS:
        return []
    convention = Convention(column.table.cells.convention.decimal)
    numbers = parse_numbers(column.name, column.sample, convention)
    pairs = [sorted(pair, key=len) for pair in numbers.synonyms(column.sample)] if numbers else []
    return [(short, long) for short, long in pairs if long != f"{short}.0"]


def _is_number(column: ColumnProfile) -> bool:
    """Whether the values are numbers in one unit, but for a few strays such as `>100`."""
    if column.form != "number":
        return column.form == "whole"
    amounts, units = column.amounts
    return units <= 1 and len(column.sample) - amounts <= max(_FEW_STRAYS, len(column.sample) // 10)


def _is_mistyped_amount(column: ColumnProfile) -> bool:
    """Whether nine cells in ten are amounts in one unit, such as `95%`.

    Typing errors can make up many of the distinct values, since each is new. Without a unit the strays may
    well be codes, as `V57` is among the diagnoses `428` and `250.1`.
    """
    if column.form not in ("number", "word") or 2 * column.amounts[0] < len(column.sample):
        return False
    sampled = column.sampled
    numbers = parse_numbers(column.name, sampled.values, Convention(column.table.cells.convention.decimal))
    if numbers is None or not numbers.unit:
        return False
    return bool(10 * sampled.counts[np.isnan(numbers.floats)].sum() <= sampled.counts.sum())


def _has_numbers_among_words(column: ColumnProfile) -> bool:
    shapes = {re.sub(r"\d[\d.,' ]*", "0", value) for value in column.sample[:MANY]}
    return column.form == "number" or (column.form == "word" and len(shapes) == 1 and "0" in shapes.pop())


NAMED_AS_CODES = Assignment("category", "its name says that its digits are codes", is_surprising=True)
MISTYPED_AMOUNTS = Assignment("number", "nearly all its cells are amounts in one unit")

# A column of a table has the role of the first test that it passes.
_TESTS: tuple[tuple[Callable[[ColumnProfile], bool], Assignment], ...] = (
    (lambda column: column.form == "empty", Assignment("category", "it has no values")),
    (lambda column: column.form == "answer", Assignment("category", "its values say yes or no")),
    (_is_declared("list"), Assignment("list", "the input holds its cells as lists")),
    (_is_date, Assignment("date", "its values are dates")),
    (_is_doubtful_date, Assignment("category", "its dates do not show if the day or the month comes first")),
    (is_list, Assignment("list", "its cells hold several values, which also turn up apart")),
    (_is_text, Assignment("text", "its cells are phrases that seldom repeat")),
    (_is_named_id, Assignment("id", "it is named like an id, and no value repeats")),
    (_is_unnamed_id, Assignment("id", "no value repeats")),
    (is_unit, Assignment("unit", f"it is named like an id, and its {FEWEST_UNITS} or more values repeat")),
    (_is_declared("category"), Assignment("category", "the file declares that its values are names")),
    (_has_leading_zeros, Assignment("category", "its digits have leading zeros", is_surprising=True)),
    (_is_key, NAMED_AS_CODES),
    (_is_uncut_version, Assignment("category", "--no-cut keeps its spellings apart")),
    (_is_number, Assignment("number", "its values are numbers")),
    (_is_mistyped_amount, MISTYPED_AMOUNTS),
    (_has_numbers_among_words, Assignment("category", "it mixes numbers with words or units", True)),
)
_OTHERWISE = Assignment("category", "its values are names")


def guessed_role(column: ColumnProfile, *, must_give_items: bool = False) -> Assignment:
    """The role that a column shows. No test can leave out a column that the user names."""
    for test, assignment in _TESTS:
        is_allowed = assignment.role in VALUE_ROLES or not (must_give_items or column.is_named)
        if is_allowed and test(column):
            return assignment
    return _OTHERWISE


def saved_role(column: ColumnProfile) -> Assignment | None:
    """The role that the column had in the data from which the saved rules were mined."""
    saved = column.table.binning.encoding
    role = saved.role_of(column.name) if saved else None
    # Options may choose another unit, so that is settled apart.
    if role is None or role == "unit" or (column.is_named and role in ("id", "text", "ignore")):
        return None
    return Assignment(role, "the saved rules were mined so")


def given_roles(table: TableProfile) -> dict[ColumnProfile, Assignment]:
    """The roles that the options give. `--column` outranks the options that stand for one role each."""
    options = table.options
    given: dict[ColumnProfile, Assignment] = {}
    for flag, name, role in options.roles_by_shorthand:
        column = table.find(name, flag)
        if column in given and given[column].role != role:
            raise OptionError(f"{flag} and another option name the same column, {column.name!r}.")
        given[column] = Assignment(role, f"{flag} names it")
    for place in ignored_columns(table.names, options):
        given.setdefault(table.columns[place], Assignment("ignore", "--ignore names it"))
    for cut in options.cut:
        column = table.columns[parse_cut(table.names, cut).place]
        if column.is_uncut:
            raise OptionError(f"--cut and --no-cut both name {column.name!r}. Give one of them.")
        given.setdefault(column, Assignment("date" if column.form == "date" else "number", "--cut names it"))
    for name, role in options.roles_by_column.items():
        given[table.find(name, "--column")] = Assignment(role, "--column says so")
    return given
