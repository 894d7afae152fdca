"""Items that rules name and that the new data lack, each with its likeliest cause."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from kbr.core.dataset import Dataset
from kbr.core.date_parts import source_column
from kbr.core.intervals import as_range, extent
from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.io.data.answers import answer_of
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import nearest

# Comparing spellings is slow, and a reader looks only at the first few causes.
_MOST_GUESSES = 20
_LEAST_LIKENESS = 0.75


class MissingItem(NamedTuple):
    """An item that no row holds. It prints as the cause of an `unmeasured` verdict."""

    item: Item
    likely_spelling: Item | None = None
    may_be_defined: bool = False  # whether knowledge that was not given could define it

    def __str__(self) -> str:
        if self.item.is_wildcard:
            return f"No row has a value in {self.item.attribute}."
        if self.likely_spelling is not None:
            return f"No row has {self.item}. It may now be spelled {self.likely_spelling}."
        if self.may_be_defined:
            return f"No row has {self.item}. If your knowledge defines it, add -k."
        return f"No row has {self.item}."


def without_lost_definitions(items: Iterable[Item], saved: RuleTable) -> list[Item]:
    """Leave out the items of saved rules that were no column of the old table, and whose definition is lost.

    A table that lacks their attribute is not at fault, so their rules are merely unmeasured.
    """
    reading = saved.reading
    if reading is None or reading.encoding is None or reading.encoding.layout != "table":
        return list(items)
    role_of = reading.encoding.role_of
    return [
        item
        for item in items
        if not item.attribute or role_of(item.attribute) or item.key in reading.definitions
    ]


def with_defining_items(items: Iterable[Item], knowledge: Knowledge) -> list[Item]:
    """The items, followed by those that their definitions use, directly or through other definitions."""
    reached, unopened = list(items), dict(knowledge.definitions)
    for item in reached:  # The list grows as it is walked.
        if definition := unopened.pop(item.key, None):
            reached += (used for term in definition.right for used in term.items)
    return reached


def is_in_empty_column(item: Item, data: Dataset) -> bool:
    """Whether a table has the column of an item, and no value in it."""
    column, encoding = source_column(item).attribute, data.reading.encoding
    values = data.vocabulary.values_of(column)
    has_column = encoding is not None and encoding.layout == "table" and encoding.role_of(column) is not None
    return bool(column) and has_column and not data.item_counts[values.start : values.stop].any()


def may_be_empty(item: Item, data: Dataset) -> bool:
    """Whether a condition that no row holds has still been measured, as a range or a defined item has."""
    is_range = as_range(item.value) is not None and bool(data.vocabulary.values_of(item.attribute))
    return is_range or item.key in data.reading.definitions


def diagnose(missing: Iterable[Item], data: Dataset, named: Collection[Item]) -> list[MissingItem]:
    """Say of each missing item why it may be missing. `named` has all the items of the rules."""
    diagnoses = []
    for place, item in enumerate(missing):
        if is_in_empty_column(item, data):
            diagnoses.append(MissingItem(Item.wildcard(source_column(item).attribute)))
            continue
        values = data.vocabulary.values_of(item.attribute)
        has_column = bool(item.attribute) and data.item_counts[values.start : values.stop].any()
        likely = _likely_spelling(item, data, named) if place < _MOST_GUESSES else None
        is_defined = item.key in data.reading.definitions
        diagnoses.append(MissingItem(item, likely, may_be_defined=not has_column and not is_defined))
    return diagnoses


def _likely_spelling(item: Item, data: Dataset, named: Collection[Item]) -> Item | None:
    """The value of the same column that most likely took the place of `item`, such as `Y` for `yes`."""
    vocabulary = data.vocabulary

    def newcomers(is_candidate: Callable[[str], bool]) -> dict[str, Item]:
        """The column's values that pass a test, that some row holds, and that no rule names."""
        ids = vocabulary.values_of(item.attribute)
        held = [each for each in ids if is_candidate(vocabulary.values[each]) and data.item_counts[each]]
        return {other.value: other for other in vocabulary.items(held) if other not in named}

    answer = answer_of(item.value) if item.attribute else None
    if answer is not None and (synonyms := newcomers(lambda value: answer_of(value) == answer)):
        return next(iter(synonyms.values()))
    if extent(item.value):  # One number is no misspelling of another.
        return None
    # A word with another first letter is more often an opposite, as `female` is of `male`.
    initial = item.value[:1].casefold()
    alike = newcomers(lambda value: value[:1].casefold() == initial)
    match = nearest(item.value, alike, _LEAST_LIKENESS)
    if match is None and item.attribute:
        match = next((value for value in alike if item.value.casefold().startswith(value.casefold())), None)
    return None if match is None else alike[match]
