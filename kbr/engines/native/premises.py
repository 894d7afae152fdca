"""The minimal sets of items from which the knowledge leads to a goal.

A *question* is a set of items and a goal. Many are answered at once, and equal ones only once.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.engines.native.closure import find_reasons
from kbr.engines.native.program import Program
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Flags, Ids, Indices


class Questions(NamedTuple):
    """For each question, the items that may be used and the goal to reach from them."""

    premises: Ragged
    goals: Ids

    @classmethod
    def stacked(cls, parts: list["Questions"]) -> "Questions":
        """The questions of several lists, one list after another."""
        return cls(Ragged.stacked([p.premises for p in parts]), np.concatenate([p.goals for p in parts]))

    def take(self, rows: Indices | Flags) -> "Questions":
        return Questions(self.premises.take(rows), self.goals[rows])

    def distinct(self) -> tuple["Questions", Indices]:
        """The distinct questions, and for each question its place among them."""
        sets, (ids,) = ItemSets.intern(self.premises)
        _, first, which = np.unique(
            self.goals.astype(np.int64) * len(sets) + ids, return_index=True, return_inverse=True
        )
        return self.take(first), which


# Whether each goal follows. More premises must never turn a yes into a no.
Oracle = Callable[[Questions], Flags]


def derives(program: Program, questions: Questions) -> Flags:
    """Whether each goal is in the closure of its premises. Together they are the set under test."""
    sets, goals = questions.premises.union(Ragged.singles(questions.goals)), questions.goals
    find = find_reasons.sized(program.closure_steps(len(goals)))
    return np.diff(find(program, sets, np.arange(len(goals), dtype=np.int32), goals)[0]) > 0


def minimal_premises(questions: Questions, follows: Oracle) -> tuple[Questions, Ragged]:
    """The minimal sets of premises from which each goal `follows`.

    Returns those sets, each once, and for each question the places of the ones that lie within it. Once a
    minimal set is found, any other lacks one of its items (Lucchesi and Osborn, 1978). So each round shrinks
    the open questions, and then asks again without each item of what was found. The work grows with the
    answers, and not with the subsets.
    """
    size = len(questions.goals)
    asked = Ragged.singles(np.arange(size))  # for each of the first questions, those that it has led to
    found: list[Questions] = []
    owners, places, total = [], [], 0
    while not found or len(questions.goals):
        questions, which = questions.distinct()
        holds = follows(questions)
        asked = asked.mapped(np.where(holds, np.cumsum(holds) - 1, -1).astype(np.int32)[which]).as_sets()
        questions = questions.take(holds)
        least = _shrunk(questions, follows)
        found.append(Questions(least, questions.goals))
        owners.append(asked.owners)
        places.append(asked.values + total)
        total += least.size
        premises, goals = questions.take(least.owners)
        questions = Questions(premises.where(premises.values != least.values[premises.owners]), goals)
        asked = asked.united(Ragged(least.offsets, np.arange(len(goals), dtype=np.int32)))
    answers, which = Questions.stacked(found).distinct()
    return answers, Ragged.grouped(np.concatenate(owners), which[np.concatenate(places)], size).as_sets()


def _shrunk(questions: Questions, follows: Oracle) -> Ragged:
    """A minimal set of premises for each question: each premise in turn goes if the goal still follows."""
    premises, lengths = questions.premises, questions.premises.lengths
    stays = np.ones(len(premises.values), np.bool_)
    for position in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > position)
        tried = premises.offsets[rows] + position
        stays[tried] = False
        stays[tried] = ~follows(Questions(premises.where(stays), questions.goals).take(rows))
    return premises.where(stays)


class Relevance:
    """The graph of which items can have a part in deriving which.

    Most questions become equal once the other items are dropped. All values of an attribute with a wildcard
    are one node.
    """

    def __init__(self, theory: Theory) -> None:
        wildcard_of = theory.wildcard_of
        self._node_of = np.where(wildcard_of >= 0, wildcard_of, np.arange(len(wildcard_of)))
        self._parents: dict[int, set[int]] = defaultdict(set)
        nodes = self._node_of.tolist()
        for implication in theory.implications:
            for atom in () if implication.negated else implication.right:
                self._parents[nodes[atom]].update(nodes[needed] for needed in implication.left)

    def narrowed(self, sets: Ragged, goals: Ids) -> Questions:
        """The question of each goal, from those other items of its set that can lead to it."""
        size, ends, owners = len(self._node_of), self._node_of[goals], sets.owners
        paths = [end * size + start for end in np.unique(ends).tolist() for start in self._ancestors(end)]
        leads = np.isin((ends * size)[owners] + self._node_of[sets.values], np.array(paths, np.int64))
        return Questions(sets.where(leads & (sets.values != goals[owners])), goals)

    def _ancestors(self, node: int) -> set[int]:
        """The nodes from which some chain of implications leads to `node`."""
        reached: set[int] = set()
        fresh = self._parents[node]
        while fresh:
            reached |= fresh
            fresh = {parent for child in fresh for parent in self._parents[child]} - reached
        return reached
