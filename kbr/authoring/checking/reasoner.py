"""Many closures under one theory, with implications switched off at will.

A question costs what its closure reaches, not the size of the theory.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kbr.core.items import Item
from kbr.engines.native.closure import NOTHING, Workspace, close, holds, new_workspace
from kbr.engines.native.program import Program
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import ColumnComparison, GroupsFile
from kbr.knowledge.theory import NO_STATEMENT, Implication, Theory
from kbr.messages.text import listed
from kbr.runtime.arrays import Ids
from kbr.runtime.kernels import kernel

_LONGEST_TRACE = 50  # or many shortcuts along one chain would take quadratic time to explain
_MOST_MULTIPLIED = 100  # implications of one statement


class Reasoner:
    """Computes one closure at a time, and answers questions about the latest.

    No set is under test, so a wildcard brings no value, and the answers hold for every such set. The
    implications that they name are those of `theory`, which has the same closures as `written`.
    """

    def __init__(self, theory: Theory) -> None:
        self.written = theory.with_absence_steps()
        self.theory = _factored(theory).with_absence_steps()
        self._program = Program.of(self.theory)
        self._work = new_workspace(self._program)
        self._rights = self._program.rights.values.copy()  # as they are when nothing is muted
        self._held = 0  # the number of facts in the latest closure
        self._suppliers = np.bincount(self._rights, minlength=len(self._work.queue))  # of each fact
        self._muted: set[int] = set()

    def mute(self, implications: Iterable[int]) -> None:
        """Switch some implications off. In place of its facts each gives its denial, which nothing needs."""
        for index in implications:
            self._program.rights.values[self._entries(index)] = self._program.first_denial + index
            self._muted.add(index)

    def unmute(self, implications: Iterable[int]) -> None:
        """Switch muted implications on again."""
        for index in implications:
            self._program.rights.values[self._entries(index)] = self._rights[self._entries(index)]
            self._muted.discard(index)

    def close(self, start: Sequence[int], goal: int = NOTHING) -> None:
        """Compute the closure of `start`, or as much of it as it takes to reach the fact `goal`."""
        run = _close.sized(8 + 4 * self._held)  # the last closure is the best guess of this one's size
        self._held = run(self._program, self._work, np.array(start, np.int32), goal)

    @property
    def atoms(self) -> Ids:
        """The atoms of the closure, in the order of their arrival."""
        facts = self._work.queue[: self._held]
        return facts[facts < self._program.atom_count]

    @property
    def denials(self) -> list[int]:
        """The negated implications whose left side holds in the closure."""
        facts = self._work.queue[: self._held]
        met = (facts[facts >= self._program.first_denial] - self._program.first_denial).tolist()
        return [index for index in met if index not in self._muted]

    def holds(self, atom: int) -> bool:
        """Whether an atom is in the closure."""
        return holds(self._work, atom)

    def cause(self, atom: int) -> int:
        """The implication that gave an atom of the closure, or -1 if it was there from the start."""
        return int(self._work.causes[atom])

    def all_that_lead_to(self, goals: Iterable[int]) -> list[int]:
        """Every implication that fired in the closure, and that some derivation of `goals` could use."""
        givers = defaultdict(list)
        wildcard_of = self.theory.wildcard_of.tolist()
        for index, (left, right, _, negated) in enumerate(self.theory.implications):
            if not negated and index not in self._muted and all(map(self.holds, left)):
                for atom in {*right, *(wildcard_of[atom] for atom in right)}:
                    givers[atom].append(index)
        useful: set[int] = set()
        waiting = list(goals)
        while waiting:
            for index in givers.pop(waiting.pop(), ()):
                useful.add(index)
                waiting += self.theory.implications[index].left
        return sorted(useful)

    def behind(self, facts: Iterable[int]) -> list[int]:
        """The implications that `facts` rest on, each after those that it needs. A long list is cut."""
        order: list[int] = []
        seen: set[int] = set()
        stack = [(fact, False) for fact in facts]
        while stack:
            if len(seen) > _LONGEST_TRACE:
                return sorted(seen)
            fact, is_ready = stack.pop()
            source, cause = int(self._work.sources[fact]), self.cause(fact)
            if is_ready:
                order.append(cause)
            elif source >= 0:
                stack.append((source, False))
            elif cause >= 0 and cause not in seen:
                seen.add(cause)
                stack += [(fact, True), *((atom, False) for atom in self.theory.implications[cause].left)]
        return order

    def is_only_source(self, index: int) -> bool:
        """Whether a positive implication concludes something that no other does."""
        left, right, _, negated = self.theory.implications[index]
        if max(right) >= self.written.atom_count:
            return False
        facts = self._rights[self._entries(index)].tolist()
        return not negated and any(self._suppliers[fact] == 1 and fact not in left for fact in facts)

    def entails(self, claim: Implication) -> bool:
        """Whether adding `claim` to the implications that are not muted would change no verdict."""
        return self._meet(claim) is not None

    def derivation(self, claim: Implication) -> list[int]:
        """The implications that lead to `claim`, which they must entail."""
        return self.behind(self._meet(claim) or ())

    def denied_directly(self, claim: Implication) -> list[int] | None:
        """The fact by which the left side of a negated claim rules out a part of its right side."""
        self.close(claim.left)
        within = (
            index for index in self.denials if {*claim.right} >= {*self.theory.implications[index].right}
        )
        return next(([self._program.first_denial + index] for index in within), None)

    def _meet(self, claim: Implication) -> list[int] | None:
        """The facts by which the closure of a claim's left side bears the claim out, or None."""
        if claim.negated:
            return self.denied_directly(claim) or self._denied_by_contraposition(claim)
        wildcard_of, atom_count = self.theory.wildcard_of, self._program.atom_count
        goals = [atom + atom_count if wildcard_of[atom] == atom else atom for atom in claim.right]
        for place, goal in enumerate(goals):
            if place == 0 or not self.holds(goal):  # a longer closure begins as the shorter one did
                self.close(claim.left, goal)
            if not self.holds(goal):
                return None
        return goals

    def _denied_by_contraposition(self, claim: Implication) -> list[int] | None:
        """The facts by which both sides of a negated claim break a denial, if its right side has a part."""
        self.close(list(dict.fromkeys(claim.right + claim.left)))
        implications, wildcard_of = self.theory.implications, self.theory.wildcard_of
        own = {*claim.right, *wildcard_of[list(claim.right)].tolist()}
        for index in self.denials:
            if all(map(self.holds, denied := implications[index].right)):
                facts = [self._program.first_denial + index, *denied]
                if own.intersection(chain(denied, *(implications[used].left for used in self.behind(facts)))):
                    return facts
        return None

    def _entries(self, index: int) -> slice:
        """Where the facts that an implication gives stand in the program's `rights`."""
        return slice(*self._program.rights.offsets[index : index + 2])


def by_statement(theory: Theory) -> dict[int, list[int]]:
    """The implications of each statement that has any, in the order of the statements."""
    groups = defaultdict(list)
    for index, implication in enumerate(theory.implications):
        if implication.statement != NO_STATEMENT:
            groups[implication.statement].append(index)
    return dict(groups)


def _factored(theory: Theory) -> Theory:
    """The theory with a new atom for each list of alternatives, where those multiply to many implications.

    Five lists of ten are then 51 implications and not 100,000, of which every closure would visit half.
    """
    sizes = Counter(implication.statement for implication in theory.implications)
    wide = {
        statement
        for statement, size in sizes.items()
        if size > _MOST_MULTIPLIED
        and not isinstance(theory.knowledge[statement], GroupsFile | ColumnComparison)
    }
    wide -= {implication.statement for implication in theory.set_aside}
    if not wide:
        return theory
    knowledge, extras = theory.knowledge, list(theory.extras)
    atoms = Atoms(theory.vocabulary, knowledge)
    implications = [each for each in theory.implications if each.statement not in wide]
    for index in sorted(wide):
        for left, right in knowledge[index].directions(knowledge):
            first = len(theory.vocabulary) + len(extras)
            lists = range(first, first + len(left))
            extras += (Item("", str(term)) for term in left)
            for term, some in zip(left, lists, strict=True):
                implications += (Implication((atom,), (some,), index) for atom in atoms.choices(term))
            concluded = tuple(dict.fromkeys(atoms.of(term.literals[0]) for term in right))
            implications.append(Implication(tuple(lists), concluded, index, knowledge[index].negated))
    implications.sort(key=lambda implication: implication.statement)
    return replace(theory, extras=tuple(extras), implications=tuple(implications))


def cited(theory: Theory, traces: Sequence[Sequence[int]]) -> str:
    """The statements in some answers of `Reasoner.behind`, in words."""
    labels = list(dict.fromkeys(each.label for trace in traces for each in theory.statements(trace)))
    is_cut = any(len(trace) > _LONGEST_TRACE for trace in traces)
    if not labels:
        return "a column's having one value in a row"
    return f"a long chain through {labels[0]}" if is_cut else listed(labels)


@kernel
def _close(program: Program, work: Workspace, start: Ids, goal: int) -> int:
    return close(program, work, start, NOTHING, start[:0], goal)
