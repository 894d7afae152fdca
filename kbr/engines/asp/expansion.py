"""The knowledge reaches clingo as it was written, and `expansion.lp` writes out what it abbreviates.

Of a `Theory`, only the statements, the list of atoms and the claims set aside are read here. So a fault in
kbr's own grounding cannot reach clingo's verdicts.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kbr.core.items import Item
from kbr.engines.asp.facts import theory_facts
from kbr.engines.asp.solver import Solver, program
from kbr.knowledge.statements import Definition, GroupsFile, Law, Statement, Tendency, Term
from kbr.knowledge.theory import Implication, Pairing, Theory
from kbr.proofs.names import Key, aliases, folded, key, range_bounds, spelling, value_bounds

EXPANSION = ("expansion", "expansion_links")


def expand(theory: Theory) -> tuple[Theory, str]:
    """The theory as clingo writes it out, over the same atoms, and as the facts that the criteria take."""
    written = WrittenFacts(theory)
    shown = (
        "implication/2",
        "left/3",
        "right/2",
        "negated/1",
        "value/2",
        "link/2",
        "end/3",
        "open/1",
        "opposed/1",
    )
    answer = Solver(program(EXPANSION, str(written), *shown)).answer()
    left, right, ends = answer.grouped("left", 3), answer.grouped("right", 2), answer.grouped("end", 3)
    negated, opened = answer.grouped("negated", 1), answer.grouped("open", 1)
    opposed = answer.grouped("opposed", 1)

    def end(link: str, side: int) -> tuple[int, ...]:
        return tuple(z for n, z in ends[link] if n == side and 0 <= z < len(theory.vocabulary))

    implications = {
        Implication(
            tuple(dict.fromkeys(a for _, a in left[i])), tuple(a for (a,) in right[i]), s, i in negated
        )
        for i, ((s,),) in answer.grouped("implication", 2).items()
    }
    pairings = [
        Pairing(end(link, 1), None if link in opened else end(link, 2), statement, link in opposed)
        for link, ((statement,),) in answer.grouped("link", 2).items()
    ]
    expanded = replace(
        theory,
        extras=tuple(written.items[len(theory.vocabulary) :]),
        implications=tuple(sorted(implications, key=lambda each: (each.statement, each))),
        pairings=tuple(sorted(pairings, key=lambda each: each.statement)),
    )
    return expanded, theory_facts(expanded, answer.rows("value", 2).tolist())


class WrittenFacts:
    """It prints as the facts that `expansion.lp` takes."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self.items = [*theory.vocabulary, *theory.extras]  # by their atoms
        self._mined: dict[Key, list[int]] = defaultdict(list)
        for atom, item in enumerate(theory.vocabulary):
            self._mined[key(item)].append(atom)
        self._extras = {key(item): atom for atom, item in enumerate(theory.extras, len(theory.vocabulary))}
        self._absent: dict[Key, int] = {}  # names that no set or closure can hold
        self._terms: dict[Term, int] = {}
        for statement in theory.knowledge:
            terms = statement.left + statement.right
            for term in terms:
                self._terms.setdefault(term, len(self._terms))
            if isinstance(statement, Law | Definition):
                for item in (item for term in terms for item in term.items if self._found(item) is None):
                    self._extras[key(item)] = len(self.items)
                    self.items.append(item)

    @property
    def named(self) -> set[int]:
        """The atoms that a statement names."""
        return {atom for term in self._terms for item in term.items if (atom := self._atom(item)) >= 0}

    def __str__(self) -> str:
        return "".join([*self._statements(), *self._terms_and_values(), *self._claims_set_aside()])

    def _statements(self) -> Iterator[str]:
        for number, statement in enumerate(self._theory.knowledge):
            yield f"statement({number},{_kind(statement)})."
            for side, terms in ("left", statement.left), ("right", statement.right):
                yield from (f" term({number},{side},{p},{self._terms[t]})." for p, t in enumerate(terms, 1))
            yield "\n"
            for group in statement.groups if isinstance(statement, GroupsFile) else ():
                name = self._atom(group.item)
                members = (Item(column, cell) for cell in group.values for column in ("", group.attribute))
                yield from (f"listed({number},{name},{self._atom(member)}). " for member in members)
                yield f"mined({name}).\n" if 0 <= name < len(self._theory.vocabulary) else "\n"

    def _terms_and_values(self) -> Iterator[str]:
        """clingo has only small integers, so an attribute is a number, and a number is its rank."""
        terms = self._terms.items()
        yield from (f"alternative({t},{self._atom(item)}).\n" for term, t in terms for item in term.items)
        wildcards = [term.items[0] for term in self._terms if term.is_wildcard]
        yield from (f"any_value({self._atom(wildcard)}).\n" for wildcard in wildcards)

        ranges = [(t, folded(x.attribute), b) for x, t in terms for v in x.values if (b := range_bounds(v))]
        groups = [group.item for group in self._theory.knowledge.listed_groups]
        scales = {attribute for _, attribute, _ in ranges}
        wanted = sorted(scales.union(folded(item.attribute) for item in wildcards + groups))
        codes = {attribute: code for code, attribute in enumerate(wanted)}
        names = [*enumerate(map(key, self.items)), *((atom, name) for name, atom in self._absent.items())]
        yield from (f"attribute({atom},{codes[name]}).\n" for atom, (name, _) in names if name in codes)

        numbers = [
            (atom, bounds)
            for atom, item in enumerate(self.items)
            if folded(item.attribute) in scales and (bounds := value_bounds(item.value))
        ]
        ends = sorted(set().union(*(b for _, _, b in ranges), *(b for _, b in numbers)))
        rank = {end: place for place, end in enumerate(ends)}
        yield from (
            f"range({t},{codes[name]},{rank[low]},{rank[high]}).\n" for t, name, (low, high) in ranges
        )
        yield from (f"number({atom},{rank[low]},{rank[high]}).\n" for atom, (low, high) in numbers)

    def _claims_set_aside(self) -> Iterator[str]:
        for number, claim in enumerate(self._theory.set_aside):
            yield f"set_aside({number},{claim.statement})."
            yield from (f" aside_left({number},{atom})." for atom in claim.left)
            yield from (f" aside_right({number},{atom})." for atom in claim.right)
            yield "\n"

    def _atom(self, item: Item) -> int:
        found = self._found(item)
        return self._absent.setdefault(key(item), -1 - len(self._absent)) if found is None else found

    def _found(self, item: Item) -> int | None:
        for name in () if item.is_wildcard else aliases(item):
            atoms = self._mined.get(key(name), [])
            for atom in atoms:
                if len(atoms) == 1 or spelling(self.items[atom].value) == spelling(name.value):
                    return atom
        return self._extras.get(key(item))


def _kind(statement: Statement) -> str:
    """The name by which `expansion.lp` knows the kind of a statement."""
    match statement:
        case Law(both_ways=True):
            return "equivalence"
        case Law():
            return "exclusion" if statement.negated else "implication"
        case Tendency():
            return "avoidance" if statement.negated else "association"
        case GroupsFile():
            return "groups"
    return type(statement).__name__.lower()
