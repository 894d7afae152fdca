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
        sets, (set_ids,) = ItemSets.intern(self.premises)
        keys = self.goals.astype(np.int64) * len(sets) + set_ids
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        return self.take(firsts), places


# Tells whether each goal follows. It must be monotone: more premises never turn a yes into a no.
Oracle = Callable[[Questions], Flags]


def derives(program: Program, questions: Questions) -> Flags:
    """Whether each goal is in the closure of its premises. The two together are the set under test."""
    goals = questions.goals
    sets = questions.premises.union(Ragged.singles(goals))
    find = find_reasons.sized(program.closure_steps(len(goals)))
    reasons = Ragged(*find(program, sets, np.arange(len(goals), dtype=np.int32), goals))
    return reasons.lengths > 0


def minimal_premises(questions: Questions, follows: Oracle) -> tuple[Questions, Ragged]:
    """The minimal sets of premises from which each goal `follows`.

    Returns those sets, each once, and for each question the places of the ones that lie within it.

    Once a minimal set is found, any other lacks one of its items (Lucchesi and Osborn, 1978). So each round
    finds one minimal set for each open question, and then asks the question again without each item of that
    set. The work grows with the number of answers, and not with the number of subsets.
    """
    question_count = len(questions.goals)
    # For each of the questions given, the places of the open questions that it has led to.
    descendants = Ragged.singles(np.arange(question_count))
    answers: list[Questions] = []
    asker_parts, answer_parts, answer_count = [], [], 0
    while not answers or len(questions.goals):
        # Keep each question once, and only if its goal follows.
        questions, places = questions.distinct()
        has_answer = follows(questions)
        new_places = np.where(has_answer, np.cumsum(has_answer) - 1, -1).astype(np.int32)
        descendants = descendants.mapped(new_places[places]).as_sets()
        questions = questions.take(has_answer)

        minimal = _one_minimal_set(questions, follows)
        answers.append(Questions(minimal, questions.goals))
        asker_parts.append(descendants.owners)
        answer_parts.append(descendants.values + answer_count)
        answer_count += minimal.size

        # Each entry of `minimal` gives one question of the next round, which lacks that entry's item.
        premises, goals = questions.take(minimal.owners)
        questions = Questions(premises.where(premises.values != minimal.values[premises.owners]), goals)
        descendants = descendants.united(minimal.numbered())

    distinct, places = Questions.stacked(answers).distinct()
    askers, their_answers = np.concatenate(asker_parts), places[np.concatenate(answer_parts)]
    return distinct, Ragged.grouped(askers, their_answers, question_count).as_sets()


def _one_minimal_set(questions: Questions, follows: Oracle) -> Ragged:
    """A minimal set of premises for each question. Each premise is dropped if the goal follows without it."""
    premises, lengths = questions.premises, questions.premises.lengths
    stays = np.ones(len(premises.values), np.bool_)
    for position in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > position)
        tried = premises.offsets[rows] + position
        stays[tried] = False
        without_tried = Questions(premises.where(stays), questions.goals).take(rows)
        stays[tried] = ~follows(without_tried)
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
            if implication.negated:
                continue
            for atom in implication.right:
                self._parents[nodes[atom]].update(nodes[needed] for needed in implication.left)

    def narrowed(self, sets: Ragged, goals: Ids) -> Questions:
        """A question for each set and its goal, whose premises are the other items that can lead to it."""
        # A pair of a goal's node and another node is written as one number, so that `np.isin` can find it.
        node_count, goal_nodes, owners = len(self._node_of), self._node_of[goals], sets.owners
        connected_pairs = [
            goal * node_count + ancestor
            for goal in np.unique(goal_nodes).tolist()
            for ancestor in self._ancestors(goal)
        ]
        pairs = (goal_nodes * node_count)[owners] + self._node_of[sets.values]
        can_lead_to_goal = np.isin(pairs, np.array(connected_pairs, np.int64))
        is_goal = sets.values == goals[owners]
        return Questions(sets.where(can_lead_to_goal & ~is_goal), goals)

    def _ancestors(self, node: int) -> set[int]:
        """The nodes from which some chain of implications leads to `node`."""
        reached: set[int] = set()
        fresh = self._parents[node]
        while fresh:
            reached |= fresh
            fresh = {parent for child in fresh for parent in self._parents[child]} - reached
        return reached
