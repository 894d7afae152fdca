"""What the author most likely meant by a name that matches nothing."""

import re
from collections.abc import Collection
from decimal import Decimal
from functools import cache, cached_property
from typing import NamedTuple

from kbr.core.intervals import extent
from kbr.core.items import Item, fold, format_items
from kbr.core.numbers import PLAIN_NUMBER, exact_number
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.statements import Term
from kbr.messages.diagnostics import Fix
from kbr.messages.errors import nearest
from kbr.messages.text import listed

_MOST_COMPARISONS = 300_000  # of spellings; knowledge about other data gets no more suggestions after them
_LABEL_MARKS = "_.:- "  # that join an attribute to its value in one-hot columns, as in `income_high`
_LIKENESS_AMONG_RULES = 0.75  # stricter, since rules lack many names that are spelled right
_MOST_DIGITS = 20  # of a number that a range is proposed for

_NOT_INSIDE = re.compile(r"(?:not\s|!=?|<>|[¬≠])\s*(\S.*)", re.IGNORECASE)
_LIST_MARK = re.compile(r"[,;/]|\bor\b", re.IGNORECASE)
_NUMBER = rf"\s*({PLAIN_NUMBER})\s*"
_RANGE_SPELLINGS = {
    rf"{_NUMBER}(?:[-–—:…]|\.{{3,}}|to){_NUMBER}": "{at}..{to}",
    rf"(?:<=|=<|≤|up to){_NUMBER}": "..{at}",
    rf"(?:<|under|below){_NUMBER}": "..{before}",
    rf"(?:>=|=>|≥|from){_NUMBER}": "{at}..",
    rf"{_NUMBER}\+": "{at}..",
    rf"(?:>|over|above){_NUMBER}": "{after}..",
}


def meant_negation(term: Term, vocabulary: Vocabulary | None = None) -> Term | None:
    """`not [job].[clerk]` for `[job].[not clerk]`, which is only a value. None for any other term.

    With a `vocabulary`, what follows the `not` must be one of its items.
    """
    match = _NOT_INSIDE.fullmatch(term.values[0]) if len(term.values) == 1 and not term.negated else None
    if not match:
        return None
    meant = Term(term.attribute, (match[1],), term.span, negated=True)
    return meant if vocabulary is None or vocabulary.find(meant.items[0]) is not None else None


class Guess(NamedTuple):
    """What a name probably means, and the fix if that is sure enough to apply."""

    meant: str  # as the language spells it
    fix: Fix | None


class Guesser:
    """Guesses at unknown names from a vocabulary.

    `is_complete` says that it has all items of the data. Otherwise it is that of some rules, which lack many.
    """

    def __init__(self, vocabulary: Vocabulary, is_complete: bool) -> None:
        self._vocabulary, self._is_complete = vocabulary, is_complete
        self._comparisons = 0
        self._similar = cache(self._similar_to)

    def guess(self, item: Item, term: Term, concluded: bool) -> Guess | None:
        """What was meant by `item`, an unknown alternative of `term`, which may be `concluded` by a law."""
        if negation := meant_negation(term, self._vocabulary):
            return Guess(str(negation), None)  # `not` cannot stand everywhere that a term can
        if meant := self._whole_attribute(item) or self._range(item):
            return Guess(str(meant), _replacing(term, item, [meant]))
        if parts := self._alternatives(item):
            if concluded:  # where a comma can only mean "and", which two values of a column cannot be
                text = format_items(parts)
                return None if parts[0].attribute else Guess(text, _fix(term, text))
            either = Term(parts[0].attribute, tuple(part.value for part in parts), term.span)
            return Guess(str(either), _replacing(term, item, parts))
        if len(similar := self._similar(item)) == 1:
            fix = _replacing(term, item, similar) if _begins_alike(item, similar[0]) else None
            return Guess(str(similar[0]), fix)
        return Guess(f"one of {listed(list(map(str, similar)))}", None) if similar else None

    def _whole_attribute(self, item: Item) -> Item | None:
        """The wildcard `[education].[*]`, if `item` is the bare name of the attribute, `[education]`."""
        ids = self._vocabulary.values_of(item.value)
        return None if item.attribute or not ids else Item.wildcard(self._vocabulary.attributes[ids.start])

    def _range(self, item: Item) -> Item | None:
        """The range that a value such as `<18` or `1-20` spells in another notation.

        A range holds its ends, so `<` steps back by the last decimal place that the column uses.
        """
        for pattern, spelling in _RANGE_SPELLINGS.items():
            if (match := re.fullmatch(pattern, item.value, re.IGNORECASE)) and (ends := self._ends(item)):
                at = exact_number(match[1])
                if at is None or not at.is_finite() or abs(at.adjusted()) > _MOST_DIGITS:
                    return None
                step = Decimal(1).scaleb(min(0, *(int(end.as_tuple().exponent) for end in (at, *ends))))
                value = spelling.format(at=at, to=match.groups()[-1], before=at - step, after=at + step)
                return Item(item.attribute, value)
        return None

    def _ends(self, item: Item) -> list[Decimal]:
        """The finite numbers that name the values and bins of an item's attribute."""
        values = (self._vocabulary.values[atom] for atom in self._vocabulary.values_of(item.attribute))
        return [
            end
            for found in map(extent, values)
            if found and not found.of_dates
            for end in (found.low, found.high)
            if end.is_finite()
        ]

    def _alternatives(self, item: Item) -> list[Item]:
        """The items of a value that is really a list, such as `Masters, Doctorate`, if all of them exist."""
        names = [name.strip() for name in _LIST_MARK.split(item.value) if name.strip()]
        parts = [Item(item.attribute, name) for name in names] if len(names) > 1 else []
        if parts and not item.attribute and self._vocabulary.find(parts[0]) is None:
            attribute = self._by_bare_name.get(fold(names[0]), item).attribute
            parts = [Item(attribute, name) for name in names]
        return parts if all(self._vocabulary.find(part) is not None for part in parts) else []

    def _similar_to(self, item: Item) -> list[Item]:
        """The items that `item` could be the start of or, failing those, the one that it misspells."""
        if completions := self._completions(item):
            return completions
        return [guess] if (guess := self._misspelled(item)) else []

    def _completions(self, item: Item) -> list[Item]:
        """The values that begin with that of `item`. Only data have them all, to tell one from several."""
        ids = self._vocabulary.values_of(item.attribute)
        if not self._is_complete or item.is_wildcard or extent(item.value) or not self._may_compare(len(ids)):
            return []
        start, values = fold(item.value), self._vocabulary.values
        return [self._vocabulary[atom] for atom in ids if fold(values[atom]).startswith(start)]

    def _misspelled(self, item: Item) -> Item | None:
        """The real item that `item` most likely misspells."""
        if not item.attribute:
            return self._nearest_value("", item.value) or self._with_attribute(item.value)
        if self._vocabulary.values_of(item.attribute):
            return self._nearest_value(item.attribute, item.value)
        if key := self._nearest(item.attribute, self._vocabulary.by_attribute):
            meant = Item(self._vocabulary.attributes[self._vocabulary.by_attribute[key].start], item.value)
            is_real = meant.is_wildcard or self._vocabulary.find(meant) is not None
            return meant if is_real else self._nearest_value(key, item.value) or meant
        labels = [*(f"{item.attribute}{mark}{item.value}" for mark in _LABEL_MARKS), item.value]
        found = (self._vocabulary.find(Item("", label)) for label in labels if not item.is_wildcard)
        return next((self._vocabulary[atom] for atom in found if atom is not None), None)

    def _nearest_value(self, attribute: str, value: str) -> Item | None:
        """The item of an attribute whose value is spelled most like `value`."""
        ids = self._vocabulary.values_of(attribute)
        if extent(value) or self._comparisons > _MOST_COMPARISONS:  # a number is no misspelling of another
            return None
        values = self._vocabulary.values[ids.start : ids.stop]
        match = self._nearest(value, values)
        return self._vocabulary[ids.start + values.index(match)] if match else None

    def _with_attribute(self, value: str) -> Item | None:
        """The value of some column that a bare name stands for: `[income].[high]` for `[high]`."""
        match = self._nearest(value, self._by_bare_name)
        return self._by_bare_name[match] if match else None

    @cached_property
    def _by_bare_name(self) -> dict[str, Item]:
        """The values of columns, other than numbers, by the names `high` and `income=high`, folded."""
        items = [item for item in self._vocabulary if item.attribute and not extent(item.value)]
        return {fold(name): item for item in reversed(items) for name in (item.value, item.label)}

    def _nearest(self, name: str, names: Collection[str]) -> str | None:
        """The one of `names` that is spelled most like `name`, if any is near enough."""
        if not self._may_compare(len(names)):
            return None
        if self._is_complete:
            return nearest(name, names)
        # Rules that hold `male` may well lack `female`.
        alike = (other for other in names if fold(other)[:1] == fold(name)[:1])
        return nearest(name, alike, _LIKENESS_AMONG_RULES)

    def _may_compare(self, names: int) -> bool:
        """Count so many more comparisons of spellings, and say whether the budget for them was still open."""
        self._comparisons += names
        return self._comparisons - names <= _MOST_COMPARISONS


def _begins_alike(item: Item, guess: Item) -> bool:
    """Whether two items start with the same letter, so that replacing one by the other is safe.

    An opposite differs at the front, as `unemployed` and `>50K` do.
    """
    if bool(item.attribute) == bool(guess.attribute):
        return all(ours[:1] == theirs[:1] for ours, theirs in zip(item.key, guess.key, strict=True))
    ours, theirs = ({fold(each.value)[:1], fold(each.label)[:1]} for each in (item, guess))
    return not ours.isdisjoint(theirs)


def _replacing(term: Term, item: Item, meant: list[Item]) -> Fix | None:
    """The fix that puts `meant` in place of one alternative, or None if the others would not fit."""
    if len(term.values) > 1 and bool(item.attribute) != bool(meant[0].attribute):
        return None
    names = [each.value for each in meant if each.value]
    values = [name for value in term.values for name in (names if value == item.value else [value])]
    return _fix(term, str(Term(meant[0].attribute, tuple(values), term.span)))


def _fix(term: Term, text: str) -> Fix:
    return Fix(f"Write {text}", term.span, text)
