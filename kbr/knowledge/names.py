"""Warnings for names in the knowledge that match nothing, so that a typo never goes unnoticed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from kbr.core.dataset import Dataset
from kbr.core.intervals import Interval, as_range, extent, splits
from kbr.core.items import Item, escape, fold
from kbr.core.virtual_items import date_part_of, is_virtual
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.guesses import Guess, Guesser
from kbr.knowledge.misuses import with_arrow
from kbr.knowledge.statements import Definition, Given, GroupsFile, Knowledge, Law, Statement, Term, Together
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import counted, listed

_MOST_LISTED = 8


def unmatched(
    knowledge: Knowledge, vocabulary: Vocabulary, from_data: bool, data: Dataset | None = None
) -> list[Diagnostic]:
    """A diagnostic for each unknown name, and for each range that fits the bins badly.

    `from_data` says that `vocabulary` has all items of the data. Otherwise it has only those of some rules.
    The `data` themselves tell which other names are virtual items.
    """
    if not len(vocabulary):
        return []
    names = _Names(knowledge, vocabulary, from_data, data)
    return [found for index, statement in enumerate(knowledge) for found in names.check(index, statement)]


def ungrouped(knowledge: Knowledge, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """A note on the items that no groups file lists, though one lists others of their attribute."""
    files = [file for file in knowledge.of_type(GroupsFile) if file.groups]
    grouped = set().union(*knowledge.groups.found_in(vocabulary).values())
    attributes = dict.fromkeys(vocabulary.attributes[atom] for atom in sorted(grouped))
    left_out = [
        vocabulary[atom] for name in attributes for atom in vocabulary.values_of(name) if atom not in grouped
    ]
    if names := [
        str(item)
        for item in left_out
        if item.key not in knowledge.definitions and item.key not in knowledge.groups
    ]:
        message = f"no group holds {counted(len(names), 'item')}: {listed(names)}"
        yield Diagnostic("ungrouped", "note", message, files[0].span)


def range_on_right(term: Term, statement: Statement, *advice: str) -> Diagnostic:
    """The error for a concluded range that is not the name of one bin, as that of a copied finding is."""
    message = f"a range that is concluded must name one bin, and {term} does not"
    tendency = "to make a finding known, write `~` for the arrow: it takes any range"
    is_one_way = isinstance(statement, Law) and not statement.both_ways
    could_be_finding = is_one_way and not any(each.negated for each in statement.left)
    fix = with_arrow(statement, "~") if could_be_finding else None
    return Diagnostic("range-on-right", "error", message, term.span, (*advice, tendency), fix)


class _Chains:
    """Which statements need each atom, and which conclude it."""

    def __init__(self, knowledge: Knowledge, atoms: Atoms) -> None:
        self._atoms = atoms
        self._needed_by: dict[int | str, set[int]] = defaultdict(set)  # text: any value of that attribute
        self._concluded_by: dict[int | str, set[int]] = defaultdict(set)
        for index, statement in enumerate(knowledge):
            for left, right in statement.directions(knowledge):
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
        """What would meet a condition: its atoms or, for a wildcard, the folded name of its attribute."""
        return (
            [fold(term.attribute)] if term.is_wildcard and not term.negated else [*self._atoms.choices(term)]
        )

    def _meets(self, term: Term) -> list[int | str]:
        """What a conclusion meets: a wildcard of its attribute, by the folded name, and its own atom."""
        return [fold(term.attribute), self._atoms.of(term.literals[0])]


class _Names:
    """Checks the names of some knowledge against one vocabulary."""

    def __init__(
        self, knowledge: Knowledge, vocabulary: Vocabulary, from_data: bool, data: Dataset | None
    ) -> None:
        self._data = data
        self._knowledge, self._vocabulary, self._from_data = knowledge, vocabulary, from_data
        self._atoms = Atoms(vocabulary, knowledge)
        self._source = "the data" if from_data else "the rules"
        self._guesser = Guesser(vocabulary, from_data)
        self._bins, self._values = cache(self._bins_of), cache(self._listed)

    def check(self, index: int, statement: Statement) -> Iterator[Diagnostic]:
        """The diagnostics for the names in one statement, which has this index in the knowledge."""
        if isinstance(statement, Law):
            both_ways = statement.both_ways
            for term, item in _items(statement.left):
                yield from self._check_item(item, term, index, given=True, concluded=both_ways)
            for term, item in _items(statement.right):
                yield from self._check_item(item, term, index, given=both_ways, concluded=True)
        elif isinstance(statement, GroupsFile):
            yield from self._check_groups(statement)
        elif isinstance(statement, Together):
            yield from self._check_together(statement.left[0], index)
        elif isinstance(statement, Definition) and self._from_data and not self._was_applied(statement):
            message = f"the rules were mined without {statement.defined}"
            advice = "to add it to the data, give this knowledge when you mine"
            yield Diagnostic("not-defined", "warning", message, statement.left[0].span, (advice,))
        else:
            # The left side of a definition is a new name, which the data need not have.
            terms = statement.right if isinstance(statement, Definition) else statement.right + statement.left
            for term, item in _items(terms):
                yield from self._check_item(item, term, index, given=True, concluded=False)

    def _check_groups(self, statement: GroupsFile) -> Iterator[Diagnostic]:
        """Warn if the first column of a groups file matches no items, or fewer than another column does."""
        groups, first = statement.groups, statement.groups[0]
        if any(self._vocabulary.find(group.item) is not None for group in groups):
            return
        find = self._vocabulary.find
        matched = {
            atom for group in groups for atom in self._atoms.members(group.item) if self._is_known(atom)
        }
        others = Counter(g.item.attribute for g in groups if find(Item("", g.item.value)) is not None)
        advice = "the first column lists the items; for a table, its header names their column"
        for column, count in others.most_common(1):
            if count > len(matched):
                message = f"the items of {self._source} are in the column {column} of {statement.path}"
                yield Diagnostic("unmatched-groups", "warning", message, statement.span, (advice,))
                return
        if not matched:
            message = f"{self._source} have none of the items in {statement.path}, such as {first.values[0]}"
            yield Diagnostic("unmatched-groups", "warning", message, statement.span, (advice,))

    def _check_together(self, term: Term, index: int) -> Iterator[Diagnostic]:
        """Check the names of a `together` statement, and that it has at least two members."""
        named = [item for item in term.items if item.key not in self._knowledge.definitions]
        unknown = [found for item in named for found in self._check_item(item, term, index, True, False)]
        yield from unknown
        is_replaced = bool(self._mined_in_place_of)  # by `--level`, so that the members are gone
        if not unknown and not is_replaced and all(len(members) < 2 for members in self._atoms.sets_of(term)):
            message = f"{term} is no group of several items of {self._source}"
            advice = "name a group, an item defined by a list, or a list such as `[tea | coffee]`"
            yield Diagnostic("no-members", "warning", message, term.span, (advice,))

    def _check_item(
        self, item: Item, term: Term, index: int, given: bool, concluded: bool
    ) -> Iterator[Diagnostic]:
        """The diagnostic for one alternative of a term, unless the data or the knowledge account for it.

        `given` and `concluded` say whether the statement with this `index` has the term as a condition, as a
        conclusion, or as both.
        """
        has_values = bool(self._vocabulary.values_of(item.attribute))
        if has_values if item.is_wildcard else self._is_known(self._atoms.find(item)):
            return
        if self._data and (is_virtual(item, self._data) or date_part_of(item, self._data)):
            yield from _check_virtual(item, term, self._knowledge[index], self._data)
        else:
            yield from self._check_absent_item(item, term, index, given, concluded)

    def _check_absent_item(
        self, item: Item, term: Term, index: int, given: bool, concluded: bool
    ) -> Iterator[Diagnostic]:
        """Check a name that the vocabulary lacks. It may be a group, a range or a linking item."""
        statement, has_values = self._knowledge[index], bool(self._vocabulary.values_of(item.attribute))
        if self._groups.values_of(item.attribute) and (not has_values or item.key in self._knowledge.groups):
            yield from self._check_group(item, term, statement, concluded)
            return
        if group := self._mined_in_place_of.get(item.key):
            if not isinstance(statement, Definition):  # which was applied before the items were replaced
                yield Diagnostic(
                    "unknown-item", "warning", f"--level put {group} in place of {item}", term.span
                )
            return
        if isinstance(statement, Definition) and self._was_applied(statement) and self._is_binned(item):
            return  # it was compared with the raw numbers
        all_values_known = self._from_data and has_values and bool(item.attribute)
        interval = as_range(item.value)
        takes_in_bins = interval and self._takes_in_bins(item, interval)
        if interval and concluded and (takes_in_bins or all_values_known):
            yield range_on_right(term, statement, *self._values(item.attribute))
        elif interval and takes_in_bins:
            if split := self._split(item, interval):
                yield self._splits_bins(item, term, split)
        elif all_values_known or not self._links_statements(item, term, index, given, concluded):
            is_empty_range = interval and has_values
            yield self._empty_range(item, term) if is_empty_range else self._unknown(item, term, concluded)

    def _takes_in_bins(self, item: Item, interval: Interval) -> bool:
        """Whether a range holds some bin of its column, or a part of one."""
        return bool(self._split(item, interval) or self._inside(item, interval))

    def _links_statements(self, item: Item, term: Term, index: int, given: bool, concluded: bool) -> bool:
        """Whether an item that the data lack serves to chain this statement to another."""
        statement = self._knowledge[index]
        may_link = isinstance(statement, Law) or (isinstance(statement, Definition) and not self._from_data)
        alone = replace(Term.of(item, term.span), negated=term.negated)
        return may_link and self._chains.is_link(alone, index, given, concluded and not statement.negated)

    def _check_group(
        self, item: Item, term: Term, statement: Statement, concluded: bool
    ) -> Iterator[Diagnostic]:
        """Check a name that has the attribute of a groups file, and that is not mined as an item."""
        if not item.is_wildcard and item.key not in self._knowledge.groups:
            guess = Guesser(self._groups, True).guess(item, term, concluded)
            yield _guessing(
                Diagnostic("unknown-value", "warning", f"there is no group {item}", term.span), guess
            )
        elif not self._atoms.matching(Term.of(item, term.span)):
            yield Diagnostic("no-members", "warning", f"{self._source} have no member of {item}", term.span)
        elif concluded or (item.is_wildcard and isinstance(statement, Law)):
            message = f"{self._source} have no item {item}, only its members"
            advice = ("--level mines groups; and on either side of `~`, a group stands for its members",)
            yield Diagnostic("group-not-mined", "warning", message, term.span, advice)

    @cached_property
    def _groups(self) -> Vocabulary:
        """The names of the groups, as a vocabulary in which to look for a misspelt one."""
        return Vocabulary.of(self._knowledge.groups.values())

    @cached_property
    def _mined_in_place_of(self) -> dict[tuple[str, str], Item]:
        """The group that `--level` has put in place of each member. It is empty if members are mined too."""
        mined = (
            group for group in self._groups if self._from_data and self._vocabulary.find(group) is not None
        )
        groups = {member.key: group for group in mined for member in self._knowledge.groups.members(group)}
        items = (Item(*key) for key in groups if key not in self._knowledge.groups)
        return {} if any(self._vocabulary.find(item) is not None for item in items) else groups

    @cached_property
    def _chains(self) -> _Chains:
        return _Chains(self._knowledge, self._atoms)

    def _was_applied(self, definition: Definition) -> bool:
        """Whether the defined item is in the vocabulary."""
        return self._vocabulary.find(definition.defined) is not None

    def _is_binned(self, item: Item) -> bool:
        """Whether an item is a number or a range, of a column that is cut into bins."""
        return bool(extent(item.value) and self._bins(item.attribute))

    def _is_known(self, atom: int | None) -> bool:
        """Whether an atom is an item of the vocabulary, and not one that only the knowledge names."""
        return atom is not None and atom < len(self._vocabulary)

    def _inside(self, item: Item, interval: Interval) -> bool:
        """Whether some number or bin of the vocabulary lies wholly inside `interval`."""
        return any(map(self._is_known, self._atoms.inside(item.attribute, interval)))

    def _split(self, item: Item, interval: Interval) -> list[Item]:
        """The bins that lie partly inside `interval`."""
        return [name for name in self._bins(item.attribute) if splits(interval, name.value)]

    def _bins_of(self, attribute: str) -> list[Item]:
        """The items of an attribute that are bins, lowest first."""
        known = ((bin_, atom) for bin_, atom in self._atoms.scale(attribute) if self._is_known(atom))
        return [self._vocabulary[atom] for bin_, atom in known if bin_.low < bin_.high]

    def _splits_bins(self, item: Item, term: Term, bins: list[Item]) -> Diagnostic:
        message = f"{item} takes in only part of {listed(list(map(str, bins)))}, which is left out"
        advice = self._values(item.attribute)
        if self._from_data and item.attribute:
            advice += (f"--cut {item.attribute}=EDGES sets the upper edges of the bins",)
        return Diagnostic("range-splits-bin", "warning", message, term.span, advice)

    def _empty_range(self, item: Item, term: Term) -> Diagnostic:
        message = f"{item} takes in no number or bin of {self._source}"
        return Diagnostic("empty-range", "warning", message, term.span, self._values(item.attribute))

    def _unknown(self, item: Item, term: Term, concluded: bool) -> Diagnostic:
        """The warning for an unknown item, value or attribute, with a guess at what was meant."""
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
        guess = self._guesser.guess(item, term, concluded)
        return _guessing(Diagnostic(code, "warning", message, term.span, advice), guess)

    def _listed(self, attribute: str) -> tuple[str, ...]:
        """A line of help that lists an attribute's values, numbers in their order."""
        atoms = [atom for _, atom in self._atoms.scale(attribute) if self._is_known(atom)]
        atoms = atoms or list(self._vocabulary.values_of(attribute))
        values = [self._vocabulary.values[atom] for atom in atoms]
        return (f"[{escape(attribute)}] has {listed(values, _MOST_LISTED)}",) if attribute else ()


def _check_virtual(item: Item, term: Term, statement: Statement, data: Dataset) -> Iterator[Diagnostic]:
    """Check a blank, or a name with the attribute of a part of a date."""
    part = date_part_of(item, data)
    if part and not is_virtual(item, data):
        first, second, *_, last = part.labels
        advice = (
            f"name a value from {first} to {last}, or a range such as [{second}..{last}]",
            f"{Item.wildcard(part.column)} covers the date with its month, weekday and hour",
        )
        yield Diagnostic("unknown-value", "warning", f"the data have no item {item}", term.span, advice)
    elif isinstance(statement, Given | Together):
        message = f"this statement needs items that are mined, and {item} is not"
        definition = f"define one, as in `[name] := {item}`, and use that here"
        yield Diagnostic("unknown-item", "warning", message, term.span, (definition,))


def _items(terms: Sequence[Term]) -> Iterator[tuple[Term, Item]]:
    """Each alternative of each term, beside its term."""
    return ((term, item) for term in terms for item in term.items)


def _guessing(found: Diagnostic, guess: Guess | None) -> Diagnostic:
    """The diagnostic with a guess as its first line of help, and with the guess's fix."""
    return (
        replace(found, help=(f"did you mean {guess.meant}?", *found.help), fix=guess.fix) if guess else found
    )
