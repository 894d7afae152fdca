"""The closure of one item set, from both engines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kbr.core.items import Item, spell_items
from kbr.engines.protocol import Engine
from kbr.engines.proving import prove_closure
from kbr.engines.verification import both_engines
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import counted, printable
from kbr.options.pruning import EngineName
from kbr.proofs import Proof

_WIDEST_ALIGNED_COLUMN = 60


class Derived(NamedTuple):
    """An item of a closure, or `[a].[*]` for an attribute that it determines, and how it got there."""

    item: Item
    premises: tuple[Item, ...]  # given, or derived earlier
    statement: Statement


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
                return prove_closure(both_engines(self.theory)[engine], self.theory, start, start, [atom])
        raise OptionError(f"{item} is not an item of the closure.")

    def __repr__(self) -> str:
        return f"<Closure: {printable(spell_items(self.items))}>"

    def __str__(self) -> str:
        native, clingo = (_table(self.derivations[name]) for name in ("native", "clingo"))
        same = sorted(native) == sorted(clingo)
        sections = {"native and clingo": native} if same else {"native": native, "clingo": clingo}
        lines = [f"cl({spell_items(self.start)})"]
        for name, table in sections.items():
            lines += [f"{name}:", *(table or ["  nothing follows"])]
        return printable("\n".join([*lines, self._verdict()]))

    def _verdict(self) -> str:
        if self.agrees:
            added = len(self.items) - len(self.start)
            return f"The engines agree: {counted(len(self.start), 'item')} given, {added:,} derived."
        findings = (
            f" Only {name} derives {spell_items(only)}."
            for name, derivation in self.derivations.items()
            if (only := sorted({step.item for step in derivation} - set(self.items)))
        )
        return "The engines DISAGREE." + "".join(findings)

    def _added_by(self, engine: EngineName) -> set[Item]:
        return {step.item for step in self.derivations[engine]}

    def _derive(self, engine: Engine) -> Iterator[Derived]:
        theory, start = self.theory, range(len(self.start))
        for atom, implication in engine.closure(start, start):
            premises = theory.items(theory.implications[implication].left)
            yield Derived(theory.item(atom), premises, theory.statement(implication))


def _table(derivation: tuple[Derived, ...]) -> list[str]:
    items = [str(step.item) for step in derivation]
    origins = [f"from {spell_items(step.premises)}" if step.premises else "always" for step in derivation]
    first, second = (min(max(map(len, each), default=0), _WIDEST_ALIGNED_COLUMN) for each in (items, origins))
    return [
        f"  {item:<{first}}  {origin:<{second}}  by {step.statement.label}"
        for item, origin, step in zip(items, origins, derivation, strict=True)
    ]
