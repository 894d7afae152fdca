"""The names that the page's fields offer, and what a typed name means. It never means a similar one."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kbr.core.intervals import as_range
from kbr.core.items import Item, format_rule
from kbr.core.virtual_items import is_virtual
from kbr.explain.why.naming import rule_in
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Term
from kbr.knowledge.targets import negated_term
from kbr.messages.errors import InputError, nearest
from kbr.render.report.names import search_key
from kbr.run import Run

_MOST_OFFERED = 5_000
_MOST_CHOICES = 12
_ARROW = re.compile(r"\s*(?:->|→)\s*")
_COMPARISON = re.compile(r"(?P<column>.+?)\s*(?P<sign>>=|<=|=)\s*(?P<value>.+)")
_NEGATION = re.compile(r"\s*not\b\s*(?P<name>.+)", re.IGNORECASE)
_RANGE_FOR_SIGN = {">=": "{}..", "<=": "..{}", "=": "{}"}


class UnclearNameError(InputError):
    """What was `typed` is not the name of just one item or column. The `choices` may be what was meant."""

    def __init__(self, message: str, typed: str, choices: Sequence[Item]) -> None:
        super().__init__(message)
        self.typed, self.choices = typed, [name_of(item) for item in choices[:_MOST_CHOICES]]


def name_of(item: Item) -> str:
    """An item as a field shows it: `flour`, `sex = Male`, or `sex` for the whole column."""
    return " = ".join(filter(None, item))


class DataNames:
    """The columns and items of a run's input, and the groups of its knowledge. A column is its wildcard."""

    def __init__(self, run: Run) -> None:
        self._data, items = run.data, list(run.vocabulary)
        if run.data is not None and len(items) > _MOST_OFFERED:
            counts = dict(zip(run.data.vocabulary, run.data.item_counts.tolist(), strict=True))
            items.sort(key=lambda item: -counts.get(item, 0))
        items += (group.item for group in run.knowledge.listed_groups)
        columns = [Item.wildcard(item.attribute) for item in items if item.attribute]
        if run.data and (encoding := run.data.reading.encoding) and encoding.has_baskets:
            # A column that describes whole baskets has no items until a statement names it.
            columns += map(Item.wildcard, encoding.names("ignore"))
        self._items = list(dict.fromkeys([*columns, *items]))
        self._by_key: dict[str, list[Item]] = defaultdict(list)
        for item in self._items:
            for key in {search_key(name_of(item)), search_key(item.attribute + item.value)}:
                self._by_key[key].append(item)

    def offered(self) -> list[str]:
        """The names for a field's list: the columns, and then as many items as it can hold."""
        return list(map(name_of, self._items[:_MOST_OFFERED]))

    def resolve(self, typed: str) -> Item:
        """The one item, range or column that has this name, which may also be spelled in brackets."""
        typed = typed.strip()
        items = _items_in(typed) if self._is_spelled(typed) else []
        return self.called(name_of(items[0]) if len(items) == 1 else typed, typed)

    def called(self, name: str, typed: str) -> Item:
        """The one item, range or column with a plain name. A refusal quotes what was `typed` for it."""
        matches = (
            self._by_key.get(search_key(name)) or self._range_called(name) or self._date_part_called(name)
        )
        matches = matches or [item for item in self._items if search_key(item.value) == search_key(name)]
        # Where two names differ only in case or blanks, the spelling decides.
        matches = [item for item in matches if name_of(item) == name] or matches
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UnclearNameError(f"“{typed}” fits several names. Pick one:", typed, matches)
        similar = self._similar_to(name)
        advice = "Pick what you mean:" if similar else "Pick a name from the list."
        raise UnclearNameError(f"Nothing in the data is called “{typed}”. {advice}", typed, similar)

    def resolve_all(self, typed: str) -> list[Item]:
        """The items of one name, or of several with commas between them."""
        if self._is_spelled(typed):
            return [self.called(name_of(item), str(item)) for item in _items_in(typed)]
        is_one_name = search_key(typed) in self._by_key
        names = [typed] if is_one_name else typed.split(",")
        return [self.resolve(name) for name in names if name.strip()]

    def resolve_targets(self, typed: str) -> list[str]:
        """The patterns of `--target` for some names, any of which may follow `not`."""
        if negated_term(typed) or self._is_spelled(typed):
            return list(map(self._target_for, parse_terms(typed.strip())))
        names = [typed] if search_key(typed) in self._by_key else filter(str.strip, typed.split(","))
        return list(map(self._target_called, names))

    def _target_for(self, term: Term) -> str:
        """The pattern for a term. Each of its alternatives must be in the data."""
        items = [self.called(name_of(item), str(item)) for item in term.items]
        return str(term) if len(items) > 1 else f"{'not ' if term.negated else ''}{items[0]}"

    def _target_called(self, name: str) -> str:
        """The pattern for a plain name. One that the data really have, such as `not sure`, is no negation."""
        is_in_data = any(
            search_key(name) in map(search_key, (each.value, name_of(each))) for each in self._items
        )
        negation = None if is_in_data else _NEGATION.fullmatch(name)
        return f"not {self.resolve(negation['name'])}" if negation else str(self.resolve(name))

    def values_of(self, column: Item) -> list[Item]:
        return [item for item in self._items if item.attribute == column.attribute and item.value]

    def _is_spelled(self, typed: str) -> bool:
        """Whether a text is in the rule language, and not a name that happens to start with a bracket."""
        return typed.lstrip().startswith("[") and search_key(typed) not in self._by_key

    def _range_called(self, name: str) -> list[Item]:
        """The range that `age = 40..64`, `age >= 65` or `age <= 17` names, or the blanks of `age = ?`."""
        match = _COMPARISON.fullmatch(name)
        if match is None:
            return []
        value = _RANGE_FOR_SIGN[match["sign"]].format(match["value"])
        if value != "?" and not as_range(value):
            return []
        called = self._by_key.get(search_key(match["column"]), [])
        return [Item(column.attribute, value) for column in called if column.is_wildcard]

    def _date_part_called(self, name: str) -> list[Item]:
        """The part of a date that `day (month) = Jun..Aug` names."""
        item = Item.from_label(name)
        return [item] if self._data and is_virtual(item, self._data) else []

    def _similar_to(self, name: str) -> list[Item]:
        """The names that hold this one, else the values of the column in it, else the nearest in spelling."""
        key = search_key(name)
        if holding := [item for item in self._items if key in search_key(name_of(item))]:
            return holding
        if match := _COMPARISON.fullmatch(name):
            for column in self._by_key.get(search_key(match["column"]), []):
                return self.values_of(column)
        by_name = {name_of(item): item for item in self._items}
        guess = nearest(name, by_name)
        return [by_name[guess]] if guess else []


def _items_in(spelled: str) -> list[Item]:
    """The items of a text in the rule language. A field takes no `not` and no alternatives."""
    terms = parse_terms(spelled.strip())
    for term in terms:
        if term.negated or len(term.items) > 1:
            raise InputError(f"A field takes plain names. To ask about {term}, give it a name with := first.")
    return [term.items[0] for term in terms]


def spell_question(first: str, second: str, names: DataNames, outcomes: Sequence[Item]) -> str:
    """The rule that the two fields of a question ask about. The first may also hold the whole rule.

    A rule is about values, so a column's name is unclear, unless it stands for one of the run's `outcomes`.
    If there is just one of those, the second field may be empty.
    """
    if "[" in first and _ARROW.search(first):
        rule = rule_in(first)
        left, right = (
            [names.called(name_of(item), str(item)) for item in side]
            for side in (rule.antecedent, rule.consequent)
        )
        return format_rule(left, right, rule.negated)
    if _ARROW.search(first):
        first, second = _ARROW.split(first, maxsplit=1)
    left, right = names.resolve_all(first), names.resolve_all(second)
    if len(outcomes) == 1 and right in ([], [Item.wildcard(outcomes[0].attribute)]):
        right = list(outcomes)
    if not (left and right):
        raise InputError("Pick a name in each of the two fields.")
    for item in [*left, *(item for item in right if item not in outcomes)]:
        if item.is_wildcard:
            message = f"“{item.attribute}” is a column. Pick one of its values:"
            raise UnclearNameError(message, item.attribute, names.values_of(item))
    return format_rule(left, right)
