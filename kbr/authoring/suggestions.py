"""Choosing, one at a time, the statement that would remove most of what is still kept."""

from dataclasses import dataclass

import numpy as np

from kbr.authoring.candidates import Candidate, find_candidates, wildcard_theory
from kbr.core.counting import count_sets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from kbr.knowledge.statements import Knowledge, Statement
from kbr.messages.text import counted, percent
from kbr.options.run import RunOptions
from kbr.pruning.premises import threshold_of
from kbr.pruning.verdicts import Pruning
from kbr.run import Run
from kbr.runtime.arrays import Counts

_SAMPLE = 8192  # rules on which candidates are compared
_FINALISTS = 3


@dataclass(frozen=True)
class Suggestion:
    """It prints as a line of a knowledge file."""

    statement: Statement
    confidence: float
    removes: int  # beyond what the statements before it remove
    leaves: int

    def __str__(self) -> str:
        figures = f"removes {counted(self.removes, 'rule')}, leaves {self.leaves:,}"
        return f"{self.statement}  # confidence {percent(self.confidence)}, {figures}"


class Suggester:
    """Call `propose`, then `accept` if the proposal is to count, and so on. Nothing is proposed twice."""

    def __init__(self, pruning: Pruning, confidence: float) -> None:
        self.pruning = self._proposed = pruning
        self._atoms = wildcard_theory(pruning.rules)
        confidence = max(confidence, threshold_of(pruning.rules))  # a weaker statement would be set aside
        self._candidates = find_candidates(pruning.rules, self._atoms, confidence)
        self._marks = Ragged.of(
            marks for found in self._candidates for marks in self._marks_of(found)
        ).as_sets()
        self._open = np.ones(len(self._candidates), np.bool_)

    def propose(self) -> Suggestion | None:
        """None once no candidate would remove anything."""
        left = self.pruning.rules.take(~self.pruning.redundant)
        sample = left.take(
            np.sort(np.random.default_rng(0).choice(len(left), min(len(left), _SAMPLE), False))
        )
        direct = self._direct_effects(sample)
        if not direct[self._open].any() and len(sample) < len(left):
            sample, direct = left, self._direct_effects(left)
        while (direct := direct * self._open).any():
            finalists = [
                int(index) for index in np.argsort(-direct, kind="stable")[:_FINALISTS] if direct[index]
            ]
            best = max(finalists, key=lambda index: self._full_effect(index, sample))
            self._open[best] = False
            knowledge = self._knowledge_with(best)
            self._proposed = Run(self.pruning.rules, knowledge, RunOptions.of(self.pruning.options)).pruning
            before, after = (int(np.count_nonzero(run.kept)) for run in (self.pruning, self._proposed))
            if after < before:
                return Suggestion(knowledge[-1], self._candidates[best].confidence, before - after, after)
        return None

    def accept(self) -> None:
        self.pruning = self._proposed

    def _knowledge_with(self, index: int) -> Knowledge:
        line = self._candidates[index].spell(self._atoms)
        return self.pruning.knowledge + parse_knowledge(line, "<suggestion>")

    def _full_effect(self, index: int, rules: RuleTable) -> int:
        """The rules made redundant, by chains through the other statements too."""
        engine = NativeEngine(ground(self._knowledge_with(index), rules.vocabulary))
        return int(np.count_nonzero(engine.redundant(rules, self.pruning.options.built_in_criterion)))

    def _direct_effects(self, rules: RuleTable) -> Counts:
        """For each candidate, the rules that it makes redundant by itself.

        This is a count of item sets, where each rule is a row that holds three runs of *marks*: its atoms
        in X, in Y, and in X ∪ Y.
        """
        atoms, wildcard_of = self._atoms.atom_count, self._atoms.wildcard_of
        rows = Ragged(np.zeros(len(rules) + 1, np.int64), np.zeros(0, np.int32))
        for run, ids in enumerate((rules.antecedent, rules.consequent, rules.union)):
            items = rules.sets.take(ids)
            held = items.union(items.mapped(wildcard_of).as_sets()) if self._atoms.extras else items
            rows = rows.union(Ragged(held.offsets, held.values + np.int32(run * atoms)))
        counts = count_sets(rows, self._marks, 3 * atoms + 1)
        return counts[::2] + counts[1::2]

    def _marks_of(self, candidate: Candidate) -> tuple[list[int], list[int]]:
        """The two ways, which exclude each other, for a rule to be redundant by `candidate`."""
        in_y, in_union, never = (run * self._atoms.atom_count for run in (1, 2, 3))
        left_in_union = [in_union + atom for atom in candidate.left]
        if candidate.both_ways:
            return [*left_in_union, in_union + candidate.right], [never]
        return [*candidate.left, candidate.right], [*left_in_union, in_y + candidate.right]
