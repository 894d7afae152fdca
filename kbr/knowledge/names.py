"""Names in the knowledge that can match nothing, so that a typo never silently prunes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property

from kbr.core.intervals import Interval, as_range, extent
from kbr.core.items import Item, escape, fold
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms, directions
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.messages.diagnostics import Diagnostic, Fix
from kbr.messages.errors import nearest
from kbr.messages.text import listed

_MOST_COMPARISONS = 300_000  # of spellings; knowledge about other data gets no more suggestions after them
_MOST_LISTED = 8
_LABEL_MARKS = "_.:- "  # that join an attribute to its value in one-hot columns, as in `income_high`
_LIKENESS_AMONG_RULES = 0.75  # stricter, since rules lack many names that are spelled right


def unmatched(knowledge: Knowledge, vocabulary: Vocabulary, from_data: bool) -> list[Diagnostic]:
    """Unknown names and ranges that fit badly. Without `from_data`, `vocabulary` is that of some rules."""
    if not len(vocabulary):
        return []
    names = _Names(knowledge, vocabulary, from_data)
    return [found for index, statement in enumerate(knowledge) for found in names.check(index, statement)]


def range_on_right(term: Term, *advice: str) -> Diagnostic:
    message = f"a range that is concluded must name one bin, and {term} does not"
    return Diagnostic("range-on-right", "error", message, term.span, advice)


class _Links:
    """Which statements need each atom, and which conclude it."""

    def __init__(self, knowledge: Knowledge, atoms: Atoms) -> None:
        self._atoms = atoms
        self._needed_by: dict[int | str, set[int]] = defaultdict(set)  # text: any value of that attribute
        self._concluded_by: dict[int | str, set[int]] = defaultdict(set)
        for index, statement in enumerate(knowledge):
            for left, right in directions(statement, knowledge):
                for key in (key for term in left for key in self._needs(term)):
                    self._needed_by[key].add(index)
                for key in (key for term in right if not statement.negated for key in self._meets(term)):
                    self._concluded_by[key].add(index)

    def is_link(self, term: Term, statement: int, given: bool, concluded: bool) -> bool:
        """Whether another statement supplies what is given here, or takes up what is concluded."""
        partners = [self._concluded_by[key] for key in self._needs(term)] if given else []
        partners += [self._needed_by[key] for key in self._meets(term)] if concluded else []
        return any(len(others) > (statement in others) for others in partners)

    def _needs(self, term: Term) -> list[int | str]:
        return [fold(term.attribute)] if term.is_wildcard else [*self._atoms.choices(term)]

    def _meets(self, term: Term) -> list[int | str]:
        return [fold(term.attribute), self._atoms.of(term.items[0])]


class _Names:
    def __init__(self, knowledge: Knowledge, vocabulary: Vocabulary, from_data: bool) -> None:
        self._knowledge, self._vocabulary, self._from_data = knowledge, vocabulary, from_data
        self._atoms = Atoms(vocabulary, knowledge)
        self._source = "the data" if from_data else "the rules"
        self._comparisons = 0
        self._guess, self._bins, self._values = (
            cache(self._guessed),
            cache(self._bins_of),
            cache(self._listed),
        )

    def check(self, index: int, statement: Statement) -> Iterator[Diagnostic]:
        both = statement.both_ways
        for side, given, concluded in ((statement.left, True, both), (statement.right, both, True)):
            for term in side:
                for item in term.items:
                    yield from self._check_item(item, term, index, given, concluded)

    def _check_item(
        self, item: Item, term: Term, index: int, given: bool, concluded: bool
    ) -> Iterator[Diagnostic]:
        has_values = bool(self._vocabulary.values_of(item.attribute))
        if has_values if item.is_wildcard else self._is_known(self._atoms.of(item)):
            return
        all_values_known = self._from_data and has_values and bool(item.attribute)
        if interval := as_range(item.value):
            inside, split = self._inside(item, interval), self._split(item, interval)
            if concluded and (inside or split or all_values_known):
                yield range_on_right(term, *self._values(item.attribute))
                return
            if split:
                yield self._splits_bins(item, term, split)
            if inside or split:
                return
        alone = replace(term, values=(item.value,) if item.value else ())
        feeds = concluded and not self._knowledge[index].negated
        if all_values_known or not self._links.is_link(alone, index, given, feeds):
            yield self._empty_range(item, term) if interval and has_values else self._unknown(item, term)

    @cached_property
    def _links(self) -> _Links:
        return _Links(self._knowledge, self._atoms)

    def _is_known(self, atom: int) -> bool:
        return atom < len(self._vocabulary)

    def _inside(self, item: Item, interval: Interval) -> bool:
        return any(map(self._is_known, self._atoms.inside(item.attribute, interval)))

    def _split(self, item: Item, interval: Interval) -> list[Item]:
        """The bins that lie partly inside `interval`."""
        return [name for bin_, name in self._bins(item.attribute) if _overlaps(interval, bin_, name.value)]

    def _bins_of(self, attribute: str) -> list[tuple[Interval, Item]]:
        known = ((bin_, atom) for bin_, atom in self._atoms.scale(attribute) if self._is_known(atom))
        return [(bin_, self._vocabulary[atom]) for bin_, atom in known if bin_.low < bin_.high]

    def _splits_bins(self, item: Item, term: Term, bins: list[Item]) -> Diagnostic:
        message = f"{item} takes in only part of {listed(list(map(str, bins)))}, which is left out"
        advice = self._values(item.attribute)
        if self._from_data and item.attribute:
            advice += (f"--cut {item.attribute}=EDGES sets the upper edges of the bins",)
        return Diagnostic("range-splits-bin", "warning", message, term.span, advice)

    def _empty_range(self, item: Item, term: Term) -> Diagnostic:
        message = f"{item} takes in no number or bin of {self._source}"
        return Diagnostic("empty-range", "warning", message, term.span, self._values(item.attribute))

    def _unknown(self, item: Item, term: Term) -> Diagnostic:
        advice: tuple[str, ...] = ()
        if not item.attribute:
            code, message = "unknown-item", f"{self._source} have no item {item}"
        elif self._vocabulary.values_of(item.attribute):
            code, message = "unknown-value", f"{self._source} have no item {item}"
            advice = self._values(item.attribute)
        else:
            code, message = (
                "unknown-attribute",
                f"{self._source} have no attribute [{escape(item.attribute)}]",
            )
        if guesses := self._guess(item):
            choice = "one of " * (len(guesses) > 1) + listed(list(map(str, guesses)))
            advice = (f"did you mean {choice}?", *advice)
        fix = _respelling(term, item, guesses[0]) if len(guesses) == 1 else None
        return Diagnostic(code, "warning", message, term.span, advice, fix)

    def _listed(self, attribute: str) -> tuple[str, ...]:
        """A line of help that lists an attribute's values, numbers in their order."""
        atoms = [atom for _, atom in self._atoms.scale(attribute) if self._is_known(atom)]
        atoms = atoms or list(self._vocabulary.values_of(attribute))
        values = [self._vocabulary.values[atom] for atom in atoms]
        return (f"[{escape(attribute)}] has {listed(values, _MOST_LISTED)}",) if attribute else ()

    def _guessed(self, item: Item) -> list[Item]:
        if completions := self._completions(item):
            return completions
        return [guess] if (guess := self._misspelled(item)) else []

    def _completions(self, item: Item) -> list[Item]:
        """The values that begin with that of `item`. Only data have them all, to tell one from several."""
        ids = self._vocabulary.values_of(item.attribute)
        if not self._from_data or item.is_wildcard or extent(item.value) or not self._may_compare(len(ids)):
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
        ids = self._vocabulary.values_of(attribute)
        if extent(value) or self._comparisons > _MOST_COMPARISONS:  # a number is no misspelling of another
            return None
        values = self._vocabulary.values[ids.start : ids.stop]
        match = self._nearest(value, values)
        return self._vocabulary[ids.start + values.index(match)] if match else None

    def _with_attribute(self, value: str) -> Item | None:
        match = self._nearest(value, self._by_bare_name)
        return self._by_bare_name[match] if match else None

    @cached_property
    def _by_bare_name(self) -> dict[str, Item]:
        items = [item for item in self._vocabulary if item.attribute and not extent(item.value)]
        return {name: item for item in reversed(items) for name in (item.value, item.label)}

    def _nearest(self, name: str, names: Collection[str]) -> str | None:
        if not self._may_compare(len(names)):
            return None
        if self._from_data:
            return nearest(name, names)
        # Rules that hold `male` may well lack `female`.
        alike = (other for other in names if fold(other)[:1] == fold(name)[:1])
        return nearest(name, alike, _LIKENESS_AMONG_RULES)

    def _may_compare(self, names: int) -> bool:
        self._comparisons += names
        return self._comparisons - names <= _MOST_COMPARISONS


def _respelling(term: Term, item: Item, guess: Item) -> Fix | None:
    """None where the guess may be the opposite, which differs at the front: `unemployed`, `>50K`."""
    if bool(item.attribute) == bool(guess.attribute):
        is_safe = all(ours[:1] == theirs[:1] for ours, theirs in zip(item.key, guess.key, strict=True))
    else:
        ours, theirs = ({fold(each.value)[:1], fold(each.label)[:1]} for each in (item, guess))
        is_safe = len(term.values) == 1 and not ours.isdisjoint(theirs)
    values = tuple(guess.value if value == item.value else value for value in term.values)
    text = str(Term(guess.attribute, values, term.span))
    return Fix(f"Write {text}", term.span, text) if is_safe else None


def _overlaps(interval: Interval, bin_: Interval, name: str) -> bool:
    """Whether a bin lies partly inside. Other tools' bins, such as `[20,30)`, may lack an end."""
    only_touches = (name.endswith(")") and bin_.high == interval.low) or (
        name.startswith("(") and bin_.low == interval.high
    )
    return interval.meets(bin_) and not interval.covers(bin_) and not only_touches
