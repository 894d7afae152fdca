"""The closure of one item set, from both engines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from kbr.core.intervals import extent
from kbr.core.items import Item, escape, format_items
from kbr.engines.protocol import Engine
from kbr.engines.proving import prove_closure
from kbr.engines.verification import both_engines
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import aligned, counted, printable
from kbr.options.pruning import EngineName
from kbr.proofs import Proof


class Derived(NamedTuple):
    """An item of a closure, or `[a].[*]` for an attribute that it determines, and how it got there."""

    item: Item
    premises: tuple[Item, ...]  # given, or derived earlier
    statement: Statement


class Contradiction(NamedTuple):
    """Items of a closure that no row can hold together."""

    items: tuple[Item, ...]
    statement: Statement | None  # the `not` that forbids them; None for two values of one attribute

    def __str__(self) -> str:
        if self.statement:
            return (
                f"Contradictory: it has {format_items(self.items)}, which {self.statement.label} rules out."
            )
        attribute = escape(self.items[0].attribute)
        return f"Contradictory, if a row has one value of [{attribute}]: it has {format_items(self.items)}."


@dataclass(frozen=True, repr=False)
class Closure:
    """The closure of all the items of a theory's vocabulary. It prints as `kbr closure` does."""

    theory: Theory

    @property
    def start(self) -> tuple[Item, ...]:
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
        """The start and what both engines add to it, sorted."""
        shared = self._added_by("native") & self._added_by("clingo")
        return tuple(sorted([*self.start, *shared], key=lambda item: item.key))

    @property
    def contradictions(self) -> list[Contradiction]:
        theory, items = self.theory, self.items
        held = {item.key for item in items} | {Item.wildcard(item.attribute).key for item in items}
        denials = (each for each in theory.implications if each.negated)
        ruled_out = (
            Contradiction(theory.items(d.left + d.right), theory.knowledge[d.statement]) for d in denials
        )
        compounds = (*theory.knowledge.groups, *theory.knowledge.definitions)
        overlapping = {"", *(attribute for attribute, _ in compounds)}
        values = (item for item in items if item.value and item.key[0] not in overlapping)
        siblings = (tuple(same) for _, same in groupby(values, lambda item: item.key[0]))
        return [
            *(found for found in ruled_out if held.issuperset(item.key for item in found.items)),
            *(Contradiction(same, None) for same in siblings if _exclude_each_other(same)),
        ]

    @property
    def notes(self) -> list[str]:
        """A line for each starting item that no statement mentions, in case it is misspelled."""
        theory = self.theory
        mentioned = {atom for each in theory.implications for atom in (*each.left, *each.right)}
        names = list(map(str, theory.items(sorted(mentioned))))
        return [
            f"No statement mentions {item}.{did_you_mean(str(item), names)}"
            for atom, item in enumerate(self.start)
            if mentioned.isdisjoint({atom, theory.wildcard_of[atom]})
        ]

    def proof(self, item: Item | str, engine: EngineName = "native") -> Proof:
        """An engine's proof of one item of the closure, by Armstrong's axioms."""
        if engine not in self.derivations:
            raise OptionError(f"The engine must be native or clingo, not {engine!r}.")
        wanted = [each.key for term in parse_terms(str(item)) for each in term.items]
        reached = {*self.start, *self._added_by(engine)}
        for atom in range(self.theory.atom_count):
            if (found := self.theory.item(atom)) in reached and wanted == [found.key]:
                start = range(len(self.start))
                return prove_closure(both_engines(self.theory)[engine], start, start, [atom])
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
        return printable("\n".join([*lines, self._verdict(), *map(str, self.contradictions)]))

    def _verdict(self) -> str:
        if self.agrees:
            added = len(self.items) - len(self.start)
            return f"The engines agree: {counted(len(self.start), 'item')} given, {added:,} derived."
        findings = (
            f" Only {name} derives {format_items(only)}."
            for name, derivation in self.derivations.items()
            if (only := sorted({step.item for step in derivation} - set(self.items)))
        )
        return "The engines DISAGREE." + "".join(findings)

    def _added_by(self, engine: EngineName) -> set[Item]:
        return {step.item for step in self.derivations[engine]}

    def _derive(self, engine: Engine) -> Iterator[Derived]:
        theory, start, seen = engine.theory, range(len(self.start)), set(self.start)
        for atom, implication in engine.closure(start, start):
            if (item := theory.item(atom)) not in seen:  # `[a].[*]` may be given and derived
                premises = theory.items(theory.implications[implication].left)
                yield Derived(item, premises, theory.statement(implication))


def _exclude_each_other(values: tuple[Item, ...]) -> bool:
    """One number can lie in several ranges."""
    intervals = sorted(filter(None, (extent(item.value) for item in values)))
    is_numeric = len(intervals) == len(values)
    return len(values) > 1 and not (is_numeric and all(intervals[-1].meets(each) for each in intervals))


def _table(derivation: tuple[Derived, ...]) -> list[str]:
    return aligned(
        ("", str(item), f"from {format_items(premises)}" if premises else "always", f"by {statement.label}")
        for item, premises, statement in derivation
    )
