"""The statements as facts, from which `expansion.lp` derives plain implications and links.

A statement may abbreviate many implications, by alternatives, ranges or groups. clingo expands those itself.

Of a `Theory`, only the statements, the list of atoms, the claims set aside and which columns have one value
in a row are read here. So a fault in kbr's own grounding cannot reach clingo's verdicts.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kbr.core.items import Item
from kbr.engines.asp.facts import facts, theory_facts
from kbr.engines.asp.solver import AnswerSet, Solver, program
from kbr.knowledge.statements import (
    ColumnComparison,
    Definition,
    GroupsFile,
    Law,
    Side,
    Statement,
    Tendency,
    Term,
)
from kbr.knowledge.theory import Implication, Pairing, Theory
from kbr.proofs.names import End, Key, aliases, folded, key, open_bounds, range_bounds, spelling, value_bounds

EXPANSION = ("expansion", "expansion_absences", "expansion_comparisons", "expansion_links")

_SHOWN = (
    *("implication/2", "left/3", "right/2", "negated/1", "value/2", "place/4"),
    *("link/2", "end/3", "open/1", "opposed/1"),
)
# The relations between two values under which each comparison holds.
_RELATIONS = {
    "<": ("less",),
    "<=": ("less", "equal"),
    "=": ("equal",),
    "!=": ("less", "greater"),
    ">=": ("equal", "greater"),
    ">": ("greater",),
}


def expand(theory: Theory) -> tuple[Theory, str]:
    """The theory as clingo writes it out, over the same atoms, and as the facts that the criteria take."""
    written = WrittenFacts(theory)
    answer = Solver(program(EXPANSION, str(written), *_SHOWN)).answer()
    expanded = replace(
        theory,
        extras=tuple(written.items[len(theory.vocabulary) :]),
        implications=_implications_in(answer),
        pairings=_pairings_in(answer, len(theory.vocabulary)),
    )
    places = facts("place", *answer.rows("place", 4).T)
    return expanded, theory_facts(expanded, answer.rows("value", 2).tolist()) + places


def _implications_in(answer: AnswerSet) -> tuple[Implication, ...]:
    """The distinct implications of an expansion, in the order of their statements."""
    left, right, negated = answer.grouped("left", 3), answer.grouped("right", 2), answer.grouped("negated", 1)
    implications = set()
    for name, ((statement,),) in answer.grouped("implication", 2).items():
        conditions = tuple(dict.fromkeys(atom for _, atom in left[name]))
        conclusions = tuple(atom for (atom,) in right[name])
        implications.add(Implication(conditions, conclusions, statement, name in negated))
    return tuple(sorted(implications, key=lambda each: (each.statement, each)))


def _pairings_in(answer: AnswerSet, item_count: int) -> tuple[Pairing, ...]:
    """The links of an expansion, in the order of their statements. Only items can be at an end."""
    ends, opened, opposed = answer.grouped("end", 3), answer.grouped("open", 1), answer.grouped("opposed", 1)

    def items_at(link: str, wanted: int) -> tuple[int, ...]:
        return tuple(atom for end, atom in ends[link] if end == wanted and 0 <= atom < item_count)

    pairings = (
        Pairing(items_at(link, 1), None if link in opened else items_at(link, 2), statement, link in opposed)
        for link, ((statement,),) in answer.grouped("link", 2).items()
    )
    return tuple(sorted(pairings, key=lambda each: each.statement))


class _WrittenRange(NamedTuple):
    """A range that a statement names, such as `[age].[18..65]`."""

    term: int
    attribute: str  # folded
    low: End
    high: End


class WrittenFacts:
    """The statements of a theory, as they were written. It prints as the facts that `expansion.lp` takes."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self.items = [*theory.vocabulary, *theory.extras]  # the item of each atom
        self._mined: dict[Key, list[int]] = defaultdict(list)  # the atoms of the data's items, by name
        for atom, item in enumerate(theory.vocabulary):
            self._mined[key(item)].append(atom)
        self._extras = {key(item): atom for atom, item in enumerate(theory.extras, len(theory.vocabulary))}
        self._unknown: dict[Key, int] = {}  # names that no set or closure can hold, numbered below 0
        self._absences: dict[int, int] = {}  # for the atom of `[x]`, the atom of `not [x]`
        for atom, item in list(enumerate(self.items)):
            if item.absent:
                self._absences[self._find_or_add(item.absent)] = atom
        self._terms: dict[Term, int] = {}  # the number of each distinct term
        for statement in theory.knowledge:
            for term in _one_absence_a_term(statement.terms):
                self._terms.setdefault(term, len(self._terms))
                if isinstance(statement, Law | Definition):
                    for item in term.literals:
                        self._find_or_add(item)

    @property
    def named(self) -> set[int]:
        """The atoms that a statement names."""
        atoms = (self._atom(item) for term in self._terms for item in (*term.items, *term.literals))
        return {atom for atom in atoms if atom >= 0}

    def __str__(self) -> str:
        parts = (
            self._statements(),
            self._term_contents(),
            self._attributes(),
            self._places(),
            self._claims_set_aside(),
        )
        return "".join(fact for part in parts for fact in part)

    def _statements(self) -> Iterator[str]:
        """The facts `statement`, `term`, `accepts`, `listed` and `mined`."""
        for number, statement in enumerate(self._theory.knowledge):
            yield f"statement({number},{_kind(statement)})."
            for side, terms in ("left", statement.left), ("right", statement.right):
                for position, term in enumerate(_one_absence_a_term(terms), 1):
                    yield f" term({number},{side},{position},{self._terms[term]})."
            if isinstance(statement, ColumnComparison):
                yield from (f" accepts({number},{name})." for name in _RELATIONS[statement.operator])
            yield "\n"
            if isinstance(statement, GroupsFile):
                yield from self._groups(number, statement)

    def _groups(self, number: int, file: GroupsFile) -> Iterator[str]:
        """The facts `listed` for each member of each group, and `mined` for a group that the data have."""
        for group in file.groups:
            name = self._atom(group.item)
            members = (Item(column, cell) for cell in group.values for column in ("", group.attribute))
            yield from (f"listed({number},{name},{self._atom(member)}). " for member in members)
            yield f"mined({name}).\n" if 0 <= name < len(self._theory.vocabulary) else "\n"

    def _term_contents(self) -> Iterator[str]:
        """The facts `alternative`, `absence` and `any_value`, which say what each term names."""
        for term, number in self._terms.items():
            yield from (f"alternative({number},{self._atom(item)}).\n" for item in term.literals)
        yield from (f"absence({absence},{atom}).\n" for atom, absence in self._absences.items())
        yield from (f"any_value({self._atom(wildcard)}).\n" for wildcard in self._wildcards())

    def _wildcards(self) -> list[Item]:
        return [term.items[0] for term in self._terms if term.is_wildcard]

    def _attributes(self) -> Iterator[str]:
        """The facts about the attributes that a wildcard, a group, a range or a comparison ranges over.

        clingo has only small integers, so each such attribute is written as a code.
        """
        knowledge, ranges = self._theory.knowledge, list(self._ranges())
        compared = (term for each in knowledge.of_type(ColumnComparison) for term in each.right)
        numeric = {each.attribute for each in ranges} | {folded(term.attribute) for term in compared}
        groups = [group.item for group in knowledge.listed_groups]
        attributes = numeric | {folded(item.attribute) for item in self._wildcards() + groups}
        codes = {attribute: code for code, attribute in enumerate(sorted(attributes))}

        keys_by_atom = dict(enumerate(map(key, self.items)))
        keys_by_atom |= {atom: name for name, atom in self._unknown.items()}
        for atom, (attribute, _) in keys_by_atom.items():
            if attribute in codes:
                yield f"attribute({atom},{codes[attribute]}).\n"
        yield from self._ranges_and_numbers(ranges, numeric, codes)

    def _ranges(self) -> Iterator[_WrittenRange]:
        """Each value such as `1..5` in a term that is not negated."""
        for term, number in self._terms.items():
            for value in term.values:
                if not term.negated and (bounds := range_bounds(value)):
                    yield _WrittenRange(number, folded(term.attribute), *bounds)

    def _ranges_and_numbers(
        self, ranges: list[_WrittenRange], numeric: set[str], codes: dict[str, int]
    ) -> Iterator[str]:
        """The facts `range` for the `ranges`, and `number` and `date` for the values of `numeric` attributes.

        Each bound is written as its rank among all the bounds, which keeps their order in small integers.
        """
        bounds_by_atom = {
            atom: bounds
            for atom, item in enumerate(self.items)
            if folded(item.attribute) in numeric and (bounds := value_bounds(item.value))
        }
        all_bounds = {bound for each in ranges for bound in (each.low, each.high)}
        all_bounds.update(*bounds_by_atom.values())
        rank = {bound: place for place, bound in enumerate(sorted(all_bounds))}
        for term, attribute, low, high in ranges:
            yield f"range({term},{codes[attribute]},{rank[low]},{rank[high]}).\n"
        for atom, (low, high) in bounds_by_atom.items():
            yield f"number({atom},{rank[low]},{rank[high]}).\n"
            if low[0] == "date":
                yield f"date({atom}).\n"

    def _places(self) -> Iterator[str]:
        """The facts `place`, for the values of each column that has one value in a row.

        A value spans the places from its first to its last, and no row holds two values whose spans are
        apart. The bounds of the numbers and ranges take the first places, and then each other name takes one.
        """
        values_by_column = defaultdict(list)
        for atom, item in enumerate(self.items):
            if item.attribute and not item.is_wildcard:
                values_by_column[folded(item.attribute)].append((atom, item.value))
        for code, (column, values) in enumerate(values_by_column.items()):
            if not self._theory.has_one_value(column):
                continue
            bounds = {value: open_bounds(value) for _, value in values}
            ends = sorted({end for pair in bounds.values() for end in pair or ()})
            names = sorted({folded(value) for value, pair in bounds.items() if not pair})
            rank = {end_or_name: place for place, end_or_name in enumerate([*ends, *names])}
            for atom, value in values:
                first, last = bounds[value] or (folded(value), folded(value))
                if rank[first] <= rank[last]:  # a range such as `5..1` is empty
                    yield f"place({atom},{code},{rank[first]},{rank[last]}).\n"

    def _claims_set_aside(self) -> Iterator[str]:
        """The facts of the implications that the data do not back, which the expansion must leave out."""
        for number, claim in enumerate(self._theory.set_aside):
            yield f"set_aside({number},{claim.statement})."
            yield from (f" aside_left({number},{atom})." for atom in claim.left)
            yield from (f" aside_right({number},{atom})." for atom in claim.right)
            yield "\n"

    def _atom(self, item: Item) -> int:
        """The atom of an item or, if it has none, a negative number for its name."""
        if (found := self._find(item)) is not None:
            return found
        return self._unknown.setdefault(key(item), -1 - len(self._unknown))

    def _find_or_add(self, item: Item) -> int:
        """The atom of an item, which is a new one if the theory lacks it."""
        if (found := self._find(item)) is not None:
            return found
        if item.absent:
            atom = self._find_or_add(item.absent)
            self._absences[atom] = len(self.items)
            self.items.append(self.items[atom].absence)
        else:
            self._extras[key(item)] = len(self.items)
            self.items.append(item)
        return len(self.items) - 1

    def _find(self, item: Item) -> int | None:
        """The atom of an item, under its own name or an alias, or None.

        Names match in any case, unless the data have several items that differ only in case.
        """
        if item.absent:
            atom = self._find(item.absent)
            return None if atom is None else self._absences.get(atom)
        names = () if item.is_wildcard else aliases(item)
        for name in names:
            atoms = self._mined.get(key(name), [])
            for atom in atoms:
                if len(atoms) == 1 or spelling(self.items[atom].value) == spelling(name.value):
                    return atom
        return self._extras.get(key(item))


def _one_absence_a_term(terms: Side) -> Iterator[Term]:
    """The terms, with `not [a | b]` as `not [a]` and `not [b]`."""
    for term in terms:
        if term.negated:
            yield from (replace(Term.of(item, term.span), negated=True) for item in term.items)
        else:
            yield term


def _kind(statement: Statement) -> str:
    """The name by which `expansion.lp` knows the kind of a statement."""
    match statement:
        case Law(both_ways=True):
            return "equivalence"
        case Law():
            return "exclusion" if statement.negated else "implication"
        case Tendency():
            return "avoidance" if statement.negated else "association"
        case ColumnComparison():
            return "comparison"
        case GroupsFile():
            return "groups"
    return type(statement).__name__.lower()
