"""Choosing, one at a time, the statement that would remove most of the rules that are still kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kbr.authoring.candidates import ShortLaw, find_short_laws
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

_SAMPLE = 8192  # Candidates are compared on so many rules.
_FINALISTS = 3  # So many of them are then compared by the engine.


@dataclass(frozen=True)
class Suggestion:
    """A proposed statement. It prints as a line of a knowledge file.

    A dependency between columns is found without mining. It has `exceptions`, and no count of rules.
    """

    statement: Statement
    confidence: float
    removes: int = 0  # The rules that it removes, beyond those that the statements before it do.
    leaves: int = 0
    exceptions: int | None = None

    @property
    def effect(self) -> str:
        """What the statement does, in a few words."""
        if self.exceptions is not None:
            return counted(self.exceptions, "exception")
        return f"removes {counted(self.removes, 'rule')}, leaves {self.leaves:,}"

    def __str__(self) -> str:
        return f"{self.statement}  # confidence {percent(self.confidence)}, {self.effect}"


class Suggester:
    """Call `propose`, then `accept` if the proposal is to count, and so on. Nothing is proposed twice.

    `is_unfit` may rule out a law that would otherwise be proposed.
    """

    def __init__(
        self, pruning: Pruning, confidence: float, is_unfit: Callable[[ShortLaw], bool] = lambda _: False
    ) -> None:
        self.pruning = self._with_proposal = pruning
        self._is_unfit = is_unfit
        # A statement below the confidence of the rules would be set aside.
        self._candidates = find_short_laws(pruning.rules, max(confidence, threshold_of(pruning.rules)))
        self._patterns = Ragged.of(
            each for law in self._candidates for each in self._patterns_of(law)
        ).as_sets()
        self._is_untried = np.ones(len(self._candidates), np.bool_)

    def propose(self) -> Suggestion | None:
        """The untried candidate that removes most rules, or None once none would remove any."""
        sample, effects = self._sampled_effects()
        while (effects := effects * self._is_untried).any():
            finalists = [
                index for index in np.argsort(-effects, kind="stable")[:_FINALISTS].tolist() if effects[index]
            ]
            best = max(finalists, key=lambda index: self._full_effect(index, sample))
            self._is_untried[best] = False
            if self._is_unfit(self._candidates[best]):
                continue
            knowledge = self._knowledge_with(best)
            self._with_proposal = Run(
                self.pruning.rules, knowledge, RunOptions.of(self.pruning.options)
            ).pruning
            before, after = int(self.pruning.kept.sum()), int(self._with_proposal.kept.sum())
            if after < before:
                return Suggestion(knowledge[-1], self._candidates[best].confidence, before - after, after)
        return None

    def accept(self) -> None:
        """Add the last proposal to the knowledge."""
        self.pruning = self._with_proposal

    def _sampled_effects(self) -> tuple[RuleTable, Counts]:
        """A sample of the rules that are not redundant, and the direct effect of each candidate on it.

        If no untried candidate touches the sample, all those rules are taken.
        """
        rules = self.pruning.rules.take(~self.pruning.redundant)
        chosen = np.random.default_rng(0).choice(len(rules), min(len(rules), _SAMPLE), replace=False)
        sample = rules.take(np.sort(chosen))
        effects = self._direct_effects(sample)
        if len(sample) < len(rules) and not effects[self._is_untried].any():
            return rules, self._direct_effects(rules)
        return sample, effects

    def _knowledge_with(self, index: int) -> Knowledge:
        line = self._candidates[index].format(self.pruning.rules.vocabulary)
        return self.pruning.knowledge + parse_knowledge(line, "<suggestion>")

    def _full_effect(self, index: int, rules: RuleTable) -> int:
        """The number of rules that a candidate makes redundant, also by chains of statements."""
        engine = NativeEngine(ground(self._knowledge_with(index), rules.vocabulary))
        return int(np.count_nonzero(engine.redundant(rules, self.pruning.options.built_in_criterion)))

    def _direct_effects(self, rules: RuleTable) -> Counts:
        """For each candidate, the number of rules that it makes redundant by itself.

        This is a count of item sets. Each rule X → Y becomes a row that holds its items three times over,
        under different ids: those of X, those of Y, and those of X ∪ Y. A candidate has two patterns of such
        ids.
        """
        item_count = len(rules.vocabulary)
        rows = Ragged(np.zeros(len(rules) + 1, np.int64), np.zeros(0, np.int32))
        for copy, sets in enumerate((rules.antecedent, rules.consequent, rules.union)):
            items = rules.sets.take(sets)
            rows = rows.union(Ragged(items.offsets, items.values + np.int32(copy * item_count)))
        counts = count_sets(rows, self._patterns, 3 * item_count + 1)
        return counts[::2] + counts[1::2]

    def _patterns_of(self, law: ShortLaw) -> tuple[list[int], list[int]]:
        """The two ways, which exclude each other, in which a law A → b makes a rule X → Y redundant.

        Either X has both A and b, or Y has b and X ∪ Y has A. A synonym needs only that X ∪ Y has both.
        """
        item_count = len(self.pruning.rules.vocabulary)
        in_y, in_union, in_no_rule = item_count, 2 * item_count, 3 * item_count
        left_in_union = [in_union + item for item in law.left]
        if law.both_ways:
            return [*left_in_union, in_union + law.right], [in_no_rule]
        return [*law.left, law.right], [*left_in_union, in_y + law.right]
