"""The closure of one item set, from both engines: what follows from it, and what it rules out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from kbr.core.items import Item, escape, format_items
from kbr.core.vocabulary import Vocabulary
from kbr.engines.differences import KnowledgeJudge
from kbr.engines.protocol import Engine, Sides
from kbr.engines.proving import prove_closure
from kbr.engines.verification import both_engines
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Knowledge, Statement
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import aligned, counted, listed, printable
from kbr.options.pruning import EngineName
from kbr.proofs import Proof

_MOST_RIVALS_SHOWN = 8
_MOST_INDIRECT_SHOWN = 20  # Each takes a proof.


class Derived(NamedTuple):
    """An item of a closure and how it got there.

    The item may be `[a].[*]`, for an attribute that the closure determines, or the absence `not [a].[x]`.
    """

    item: Item
    premises: tuple[Item, ...]  # given, or derived earlier
    statement: Statement | None  # None for an absence that another value of its column gives

    @property
    def reason(self) -> str:
        if self.statement is not None:
            return f"by {self.statement.label}"
        return f"if a row has one value of [{escape(self.premises[0].attribute)}]"


class Contradiction(NamedTuple):
    """Items of a closure that no row can hold together."""

    items: tuple[Item, ...]
    statement: Statement | None  # the `not` that forbids them; None if it takes no statement to see that

    def __str__(self) -> str:
        items = format_items(self.items)
        if self.statement:
            return f"Contradictory: it has {items}, which {self.statement.label} rules out."
        if self.items[-1].absent:
            return f"Contradictory: it has {items}."
        return (
            f"Contradictory, if a row has one value of [{escape(self.items[0].attribute)}]: it has {items}."
        )


class _IndirectDenials:
    """The items that would make a closure contradictory, as `[q]` does if it gives a rival of some value."""

    def __init__(self, knowledge: Knowledge, start: Sequence[Item], candidates: Sequence[Item]) -> None:
        vocabulary = Vocabulary.of([*start, *candidates])
        self._judge = KnowledgeJudge(knowledge, vocabulary)
        self._given, asked = (
            sorted({found for found in map(vocabulary.find, items) if found is not None})
            for items in (start, candidates)
        )
        self._ids = {vocabulary[each]: each for each in self._judge.ruled_out(self._given, asked)}
        self.items = list(self._ids)

    def proof(self, item: Item, engine: EngineName = "native") -> Proof:
        denied = self._ids[item]
        return self._judge.proof(Sides(self._given, [denied], negated=True), denied, engine)

    def table(self) -> list[str]:
        """A line for each of the first items, with the statements by which it leads to a contradiction."""
        shown, rest = self.items[:_MOST_INDIRECT_SHOWN], self.items[_MOST_INDIRECT_SHOWN:]
        lines = aligned(("", str(item), self._reason(item)) for item in shown)
        return [*lines, f"  and {listed(list(map(str, rest)), _MOST_RIVALS_SHOWN)}"] if rest else lines

    def _reason(self, item: Item) -> str:
        proof = self.proof(item)
        labels = listed([statement.label for statement in proof.statements])
        columns = " and ".join(f"[{escape(name)}]" for name in proof.one_valued_columns)
        return ", ".join(
            filter(None, [labels and f"by {labels}", columns and f"if a row has one value of {columns}"])
        )


@dataclass(frozen=True, repr=False)
class Closure:
    """The closure of all the items of a theory's vocabulary. It prints as `kbr closure` does."""

    theory: Theory

    @property
    def start(self) -> tuple[Item, ...]:
        """The items that were given."""
        return tuple(self.theory.vocabulary)

    @cached_property
    def derivations(self) -> dict[EngineName, tuple[Derived, ...]]:
        """What each engine adds, each item after those that it rests on."""
        return {name: tuple(self._derive(engine)) for name, engine in both_engines(self.theory).items()}

    @property
    def agrees(self) -> bool:
        """Whether the engines reach the same items. They may get there by different statements."""
        return self._added_by("native") == self._added_by("clingo")

    @property
    def items(self) -> tuple[Item, ...]:
        """The start and the items that both engines add to it, sorted. `ruled_out` has the absences."""
        added = [item for item in self._agreed if not item.absent]
        return tuple(sorted([*self.start, *added], key=lambda item: item.key))

    @property
    def ruled_out(self) -> tuple[Item, ...]:
        """The items that the knowledge names, and that no row with the starting items can hold, sorted."""
        absences = (*self._agreed, *(step.item for step in self._further_absences))
        direct = (item.absent for item in absences if item.absent)
        return tuple(sorted([*direct, *self._indirect_denials.items], key=lambda item: item.key))

    @property
    def contradictions(self) -> list[Contradiction]:
        """The `not` statements that the closure breaks, its rival values, and any item beside its absence."""
        theory, held = self.theory, self._held_atoms
        found = [
            Contradiction(theory.items(left + right), theory.knowledge[statement])
            for left, right, statement, negated in theory.implications
            if negated and held.issuperset(left + right)
        ]
        rivals_by_column: dict[int, set[Item]] = defaultdict(set)
        for pair in theory.rivalry.pairs_among(held):
            rivals_by_column[int(theory.rivalry.column[pair[0]])].update(theory.items(pair))
        for rivals in rivals_by_column.values():
            found.append(Contradiction(tuple(sorted(rivals, key=lambda item: item.key)), None))
        both = [(atom, absence) for atom, absence in theory.absences.items() if {atom, absence} <= held]
        # A derived absence comes from a statement or a rival, whose contradiction would say it again.
        return found or [Contradiction(theory.items(pair), None) for pair in both]

    @property
    def notes(self) -> list[str]:
        """A line for each starting item that no statement mentions, in case it is misspelled."""
        theory = self.theory
        mentioned = {atom for each in theory.implications for atom in (*each.left, *each.right)}
        names = list(map(str, theory.items(sorted(mentioned))))
        for atom, absence in theory.absences.items():
            if absence in mentioned:
                mentioned.update([atom, *theory.rivalry.rivals_of(atom)])
        return [
            f"No statement mentions {item}.{did_you_mean(str(item), names)}"
            for atom, item in enumerate(self.start)
            if mentioned.isdisjoint({atom, theory.wildcard_of[atom]})
        ]

    def proof(self, item: Item | str, engine: EngineName = "native") -> Proof:
        """An engine's proof, by Armstrong's axioms, of an item of the closure or of one such as `not [a]`."""
        if engine not in self.derivations:
            raise OptionError(f"The engine must be native or clingo, not {engine!r}.")
        wanted = [each.key for term in parse_terms(str(item)) for each in term.literals]
        reached = {*self.start, *self._added_by(engine)}
        for denied in self._indirect_denials.items:
            if wanted == [denied.absence.key]:
                return self._indirect_denials.proof(denied, engine)
        theory = self.theory
        for step in self._further_absences:
            if wanted == [step.item.key]:  # the engines derive an absence only once it is an atom
                theory = replace(theory, extras=(*theory.extras, step.item))
                reached.add(step.item)
        for atom in range(theory.atom_count):
            if (found := theory.item(atom)) in reached and wanted == [found.key]:
                start = range(len(self.start))
                return prove_closure(both_engines(theory)[engine], start, start, [atom])
        raise OptionError(f"{item} is not an item of the closure.")

    def __repr__(self) -> str:
        return f"<Closure: {printable(format_items(self.items))}>"

    def __str__(self) -> str:
        native, clingo = (_table(self.derivations[name]) for name in ("native", "clingo"))
        same = sorted(native) == sorted(clingo)
        sections = {"native and clingo": native} if same else {"native": native, "clingo": clingo}
        lines = [f"cl({format_items(self.start)})"]
        for name, table in sections.items():
            lines += [f"{name}:", *(table or ["  nothing follows"])]
        lines.append(self._verdict())
        if contradictions := self.contradictions:  # from which anything could be ruled out
            lines += map(str, contradictions)
        elif self._further_absences:
            lines += ["Ruled out:", *_table_of_absences(self._further_absences)]
        if self._indirect_denials.items:
            lines += ["Ruled out, since it would lead to a contradiction:", *self._indirect_denials.table()]
        return printable("\n".join(lines))

    def _verdict(self) -> str:
        if self.agrees:
            return (
                f"The engines agree: {counted(len(self.start), 'item')} given, {len(self._agreed):,} derived."
            )
        findings = (
            f" Only {name} derives {format_items(only)}."
            for name in self.derivations
            if (only := sorted(self._added_by(name) - self._agreed))
        )
        return "The engines DISAGREE." + "".join(findings)

    def _added_by(self, engine: EngineName) -> set[Item]:
        return {step.item for step in self.derivations[engine]}

    @cached_property
    def _agreed(self) -> set[Item]:
        """What both engines add to the start."""
        return self._added_by("native") & self._added_by("clingo")

    @cached_property
    def _held_atoms(self) -> set[int]:
        """The atoms that hold in the closure. A wildcard holds through any of its values."""
        theory, items = self.theory, {*self.start, *self._agreed}
        held = {atom for atom in range(theory.atom_count) if theory.item(atom) in items}
        return held | {wildcard for atom in held if (wildcard := int(theory.wildcard_of[atom])) >= 0}

    @cached_property
    def _further_absences(self) -> list[Derived]:
        """What the closure rules out, beyond the absences that are conditions and so are derived already."""
        theory, held = self.theory, self._held_atoms
        found: dict[int, Derived] = {}
        for left, right, statement, negated in theory.implications:
            if negated and len(right) == 1 and held.issuperset(left):
                step = Derived(theory.item(right[0]).absence, theory.items(left), theory.knowledge[statement])
                found.setdefault(right[0], step)
        for atom in sorted(held):
            for rival in theory.rivalry.rivals_of(atom):
                found.setdefault(rival, Derived(theory.item(rival).absence, theory.items([atom]), None))
        return [step for atom, step in found.items() if atom not in theory.absences]

    @cached_property
    def _indirect_denials(self) -> _IndirectDenials:
        """What is ruled out among the items that are neither held nor absent, unless anything could be."""
        theory, held = self.theory, self._held_atoms
        absences = [*theory.items(held), *(step.item for step in self._further_absences)]
        settled = {item.absent.key for item in absences if item.absent}
        named = theory.items(atom for atom in range(theory.atom_count) if atom not in held)
        is_open = self.agrees and not self.contradictions
        candidates = [item for item in named if not (item.is_wildcard or item.absent or item.key in settled)]
        return _IndirectDenials(theory.knowledge, self.start, candidates if is_open else [])

    def _derive(self, engine: Engine) -> Iterator[Derived]:
        theory, start, given = engine.theory, range(len(self.start)), set(self.start)
        for atom, implication in engine.closure(start, start):
            if (item := theory.item(atom)) not in given:  # `[a].[*]` may be both given and derived
                premises = theory.items(theory.implications[implication].left)
                yield Derived(item, premises, theory.statement(implication))


def _table(derivation: tuple[Derived, ...]) -> list[str]:
    """A line for each derived item: the item, its premises and the reason."""
    return aligned(("", str(step.item), _source(step.premises), step.reason) for step in derivation)


def _table_of_absences(steps: list[Derived]) -> list[str]:
    """A line for each cause, with all the items that it rules out."""
    by_cause = defaultdict(list)
    for step in steps:
        by_cause[_source(step.premises), step.reason].append(str(step.item.absent))
    return aligned(("", listed(items, _MOST_RIVALS_SHOWN), *cause) for cause, items in by_cause.items())


def _source(premises: tuple[Item, ...]) -> str:
    return f"from {format_items(premises)}" if premises else "always"
