"""From the implications that an engine fired to a proof by Armstrong's axioms.

Each statement costs at most three lines: itself, its augmentation by what later statements still
need, and transitivity with the lines before. So a proof grows as its chain does.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from kbr.core.items import Item
from kbr.knowledge.theory import NO_STATEMENT, Implication, Theory
from kbr.proofs import Line, Proof
from kbr.proofs.record import Justification


class _Use(NamedTuple):
    """An implication as a proof uses it, with an atom chosen for each wildcard."""

    implication: Implication
    needs: frozenset[int]
    gives: frozenset[int]


class Derivation:
    """A closure that is replayed step by step, remembering where each atom came from.

    `under_test` is the item set from which a wildcard on the right takes its values.
    """

    def __init__(self, theory: Theory, start: Iterable[int], under_test: Iterable[int]) -> None:
        self._theory = theory
        self._values: dict[int, list[int]] = defaultdict(list)
        for item in under_test:
            self._values[int(theory.wildcard_of[item])].append(item)
        self._held: set[int] = set()
        self._stand_ins: dict[int, int] = {}  # the atom that first met each wildcard
        self._uses: list[_Use] = []
        self._origins: dict[int, int] = {}  # the use that gave each atom
        self._hold(start)

    def fire(self, implications: Iterable[int]) -> "Derivation":
        """Apply these implications in turn. The left side of each must hold by then."""
        for index in implications:
            implication = self._theory.implications[index]
            needs = self.bound(implication.left)
            added = self._hold(self.given_by(implication))
            self._origins.update(dict.fromkeys(added, len(self._uses)))
            self._uses.append(_Use(implication, needs, frozenset(added)))
        return self

    def holds(self, atom: int) -> bool:
        """Whether an atom holds as a condition: an item is in the closure, or a wildcard has been met."""
        return atom in self._held or atom in self._stand_ins

    def bound(self, atoms: Iterable[int]) -> frozenset[int]:
        """The atoms, with each wildcard replaced by the atom that first met it."""
        return frozenset(self._stand_ins.get(atom, atom) for atom in atoms)

    def given_by(self, implication: Implication) -> list[int]:
        """The right side of an implication, with each wildcard after the values under test that it brings."""
        return [given for atom in implication.right for given in (*self._values.get(atom, ()), atom)]

    def proof_of(self, goals: Iterable[int]) -> Proof:
        """A proof that some of the starting items lead to `goals`."""
        wanted = self.bound(goals)
        return _chain(self._theory, self._uses_for(wanted), wanted)

    def proof_against(self, negated: Implication) -> Proof:
        """A proof that some of the starting items rule out the right side of `negated`."""
        if _justification(self._theory, negated)[0] == "reflexivity":
            # The absence was derived as an atom, and its last line only has to be read as a denial.
            *earlier, absence = self.proof_of(negated.left).lines
            denial = absence._replace(right=self._theory.items(negated.right), negated=True)
            return Proof((*earlier, denial), self._theory.knowledge)
        last = _Use(negated, self.bound(negated.left), frozenset(negated.right))
        return _chain(self._theory, [*self._uses_for(last.needs), last], last.gives)

    def proof_by_contraposition(self, negated: Implication, x: Sequence[int], item: int) -> Proof:
        """A proof that the starting items in `x` rule out the other starting items, `item` among them.

        It derives both sides of the implication `negated`, and so shows that they cannot all hold.
        """
        theory, needs = self._theory, self.bound(negated.left)
        met = needs.union(negated.right)
        derived = frozenset(atom for atom in met if atom in self._origins)
        uses = self._uses_for(derived)
        lines = list(_chain(theory, uses, derived).lines) if derived else []
        cites = (len(lines), len(lines) + 1) if derived else (1,)
        premises = met.union(*(use.needs for use in uses), [item]).difference(self._origins)
        denial = _side(theory, needs), _side(theory, negated.right)
        lines.append(Line(*denial, *_justification(theory, negated), negated=True))
        turned = _side(theory, premises.intersection(x)), _side(theory, premises.difference(x))
        return Proof((*lines, Line(*turned, "contraposition", cites, negated=True)), theory.knowledge)

    def _hold(self, atoms: Iterable[int]) -> list[int]:
        """Add atoms to the closure, and return those that are new to it."""
        added = [atom for atom in atoms if atom not in self._held]
        self._held.update(added)
        for atom in added:
            self._stand_ins.setdefault(int(self._theory.wildcard_of[atom]), atom)
        return added

    def _uses_for(self, goals: frozenset[int]) -> list[_Use]:
        """The uses that `goals` rest on, each after its premises, found by a depth-first search.

        The latest premise is followed first, so that few atoms have to be carried at once.
        """

        def origins(atoms: frozenset[int]) -> list[tuple[int, bool]]:
            return sorted((self._origins[atom], False) for atom in atoms if atom in self._origins)

        order, seen, stack = [], set(), origins(goals)
        while stack:
            use, is_ready = stack.pop()
            if is_ready:
                order.append(self._uses[use])
            elif use not in seen:
                seen.add(use)
                stack += [(use, True), *origins(self._uses[use].needs)]
        return order


def two_step_proof(theory: Theory, implications: Sequence[int], x: Sequence[int], y: Sequence[int]) -> Proof:
    """The proof of condition 2 of Definition 4, whose second implication draws only on the first."""
    first, second = (theory.implications[index] for index in implications)
    derivation = Derivation(theory, x, [*x, *y])
    beyond_left = first._replace(right=tuple(atom for atom in first.right if atom not in first.left))
    given = [atom for atom in derivation.given_by(beyond_left) if atom not in first.left]
    middle = Derivation(theory, given, ()).bound(second.left)
    uses = [_Use(first, derivation.bound(first.left), middle), _Use(second, middle, frozenset(y))]
    return _chain(theory, uses, frozenset(y))


def _justification(theory: Theory, implication: Implication) -> tuple[Justification, tuple[int, ...]]:
    """What a line that applies an implication is `by`, and what it cites."""
    if implication.statement != NO_STATEMENT:
        return "statement", (implication.statement + 1,)
    starts_from_absence = theory.item(implication.left[0]).absent is not None
    return "reflexivity" if starts_from_absence else "one-value", ()


def _side(theory: Theory, atoms: Iterable[int]) -> tuple[Item, ...]:
    """The distinct items of some atoms, sorted, as one side of a line."""
    return tuple(sorted(dict.fromkeys(theory.items(atoms)), key=lambda item: item.key))


def _chain(theory: Theory, uses: Sequence[_Use], goals: frozenset[int]) -> Proof:
    """The proof of `goals` by some uses in turn.

    Each use gives a line of its own, an augmentation by the atoms that later uses still need, and a step of
    transitivity that joins it to the lines before.
    """
    side = partial(_side, theory)

    # Backwards: what each use must give, and what must be carried past it.
    plan, wanted = [], goals
    for use in reversed(uses):
        carried = wanted - use.gives
        plan.append((use, wanted & use.gives, carried))
        wanted = carried | use.needs

    lines = [] if uses else [Line(side(goals), side(goals), "reflexivity")]
    premises = side(wanted)
    for (implication, needs, _), gives, carried in reversed(plan):
        so_far, negated = len(lines), implication.negated
        lines.append(Line(side(needs), side(gives), *_justification(theory, implication), negated))
        if carried:
            lines.append(Line(side(needs | carried), side(gives | carried), "augmentation", (len(lines),)))
        if so_far:
            lines.append(Line(premises, lines[-1].right, "transitivity", (so_far, len(lines)), negated))
    return Proof(tuple(lines), theory.knowledge)
