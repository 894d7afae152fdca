"""Sparing the redundant patterns and rules that the log shows to differ from what would stand for them.

The promise is that of all pruning: something kept or known stands for everything that is pruned, and is not
clearly different from it. Laws that are only usually true would break it without these checks.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.sequences import PatternTable, SequenceRuleTable, edges_of_steps
from kbr.engines.native.temporal import SequenceCores
from kbr.mining.sequential.matching import match_patterns
from kbr.pruning.safeguards.exception import ConditionCounts
from kbr.runtime.arrays import Counts, Flags, Ratios

_ALPHA = 0.05  # the risk that a run spares anything by chance

Fates = NDArray[np.int8]


class Fate(IntEnum):
    """What becomes of a sequential pattern or rule."""

    KEPT = 0
    PRUNED = 1
    UNBACKED = 2  # The log does not bear out the reasoning that makes it redundant.
    EXCEPTION = 3  # It is clearly different from what would stand for it.
    STRANDED = 4  # Its core is not among the rules.
    CORE = 5  # It was not mined, and is listed because it stands for pruned patterns.

    @property
    def status(self) -> str:
        return {Fate.KEPT: "kept", Fate.CORE: "kept", Fate.PRUNED: "pruned"}.get(self, "spared")

    @property
    def safeguard(self) -> str | None:
        return self.name.lower() if self.status == "spared" else None


def fates_of_patterns(
    patterns: PatternTable, cores: SequenceCores, core_counts: Counts, threshold: float
) -> Fates:
    """Judge each pattern by the share of its core's cases that hold it, which logic says is all of them.

    A pattern is unbacked if that share is below the threshold. It is an exception if the share is clearly
    lower than the struck steps give where they stand by themselves.
    """
    fates = np.where(cores.is_redundant, Fate.PRUNED, Fate.KEPT).astype(np.int8)
    redundant = np.flatnonzero(cores.is_redundant)
    hits, cases = patterns.counts[redundant], core_counts[redundant]
    expected = _expected_shares(patterns, cores)[redundant]
    fates[redundant[_differs(hits, cases, expected, len(patterns), rises_count=False)]] = Fate.EXCEPTION
    fates[redundant[hits < threshold * cases]] = Fate.UNBACKED
    return fates


def _expected_shares(patterns: PatternTable, cores: SequenceCores) -> Ratios:
    """For each pattern, the product of the shares that its strikes have in the whole log.

    Striking `[b]` from `…; [a]; [b]` has the share of the cases with a that hold `[a]; [b]`. Striking an item
    from a step has the share of the cases with the rest of the step that hold all of it.
    """
    reduced, original = cores.reduced.values.astype(np.int64), cores.original.values
    owners, width = cores.reduced.owners, len(cores.steps)
    step_counts = np.ones(width)  # The empty set comes first, and is no step.
    step_counts[1:] = _counts(patterns, cores.steps, Ragged.singles(np.arange(1, width)))
    shares = step_counts[original] / step_counts[reduced]

    struck = np.flatnonzero(~cores.is_kept)
    kept_so_far = np.cumsum(cores.is_kept)
    is_after_core = kept_so_far[struck] > cores.kept.offsets[owners[struck]]
    firsts = np.where(is_after_core, struck - 1, struck)
    pairs, places = np.unique(reduced[firsts] * width + reduced[firsts + 1], return_inverse=True)
    two_steps = Ragged.of_matrix(np.column_stack(np.divmod(pairs, width)).astype(np.int32))
    sources = np.where(is_after_core, reduced[firsts], reduced[firsts + 1])
    shares[struck] *= _counts(patterns, cores.steps, two_steps)[places] / step_counts[sources]
    return np.exp(np.bincount(owners, np.log(shares), len(patterns)))


def fates_of_rules(rules: SequenceRuleTable, cores: SequenceCores, threshold: float) -> Fates:
    """Judge each rule by its *stand-in*: its core or, if it is known, its last condition with its conclusion.

    A rule is unbacked if the stand-in of a known rule is below the threshold, or if that few of the cases
    with the conditions of its core hold its own. It is an exception if its confidence clearly differs.
    """
    fates = np.where(cores.is_redundant, Fate.PRUNED, Fate.KEPT).astype(np.int8)
    patterns = rules.patterns
    if patterns.data.has_events:
        judged = np.flatnonzero(cores.is_redundant & ~cores.is_stated)
        is_known, kept = cores.is_known[judged], cores.kept.take(judged)
        to_end = kept.offsets[1:][kept.owners] - np.arange(len(kept.values))
        is_in_stand_in = ~is_known[kept.owners] | (to_end <= 2)
        hits = _counts(patterns, cores.steps, kept.where(is_in_stand_in))
        cases = _counts(patterns, cores.steps, kept.where(is_in_stand_in & (to_end > 1)))
        expected = hits / np.maximum(cases, 1)

        own_hits, own_cases = patterns.counts[judged], rules.earlier_counts[judged]
        fates[judged[_differs(own_hits, own_cases, expected, len(rules), rises_count=True)]] = Fate.EXCEPTION
        is_unbacked = np.where(is_known, expected < threshold, own_cases < threshold * cases)
        fates[judged[is_unbacked]] = Fate.UNBACKED
    fates[_stranded(rules, cores, fates)] = Fate.STRANDED
    return fates


def _stranded(rules: SequenceRuleTable, cores: SequenceCores, fates: Fates) -> Counts:
    """For each core that is not among the rules, the most confident of the shortest that it stands for."""
    _, (rule_ids, core_ids) = ItemSets.intern(cores.original, cores.kept)
    orphans = np.flatnonzero((fates == Fate.PRUNED) & ~cores.is_known & ~np.isin(core_ids, rule_ids))
    best_first = orphans[np.lexsort((-rules.confidences[orphans], rules.patterns.edges.lengths[orphans]))]
    return best_first[np.unique(core_ids[best_first], return_index=True)[1]]


def _counts(patterns: PatternTable, steps: ItemSets, rows: Ragged) -> Counts:
    """The cases that hold each row of step ids, in the log and under the limit of `patterns`."""
    edges = edges_of_steps(steps.take(rows.values), rows.offsets)
    return match_patterns(patterns.data, edges, patterns.limit).counts


def _differs(hits: Counts, cases: Counts, expected: Ratios, tests: int, rises_count: bool) -> Flags:
    """Whether each share `hits / cases` is far from the expected one, by more than chance.

    Far means what it does for association rules. The test is binomial, with Bonferroni's correction.
    """
    shift = ConditionCounts(hits.astype(float), cases.astype(float), expected, np.ones(len(hits)))
    falls = shift.falls_clearly & (hits < expected * cases)
    differs = falls | (shift.rises_clearly & (hits > expected * cases)) if rises_count else falls.copy()
    if differs.any():
        from scipy.special import bdtr, bdtrc

        k, n, p = hits[differs], cases[differs], np.minimum(expected[differs], 1)
        p_values = np.where(falls[differs], bdtr(k, n, p), bdtrc(k - 1, n, p))
        differs[differs] = p_values < _ALPHA / tests
    return differs
