"""The reductions whose witness asks less or concludes more than the rule that it removes.

A rule X₁ → Y₁ *covers* X → Y if X₁ ⊆ X and Y ⊆ Y₁. The definitions are those of:

- Kryszkiewicz, "Representative Association Rules", PAKDD 1998.
- Bastide, Pasquier, Taouil, Stumme and Lakhal, "Mining Minimal Non-redundant Association Rules Using Frequent
  Closed Itemsets", Computational Logic 2000, for `minmax`.
- Xu, Li and Shaw, "Reliable Representations for Association Rules", Data & Knowledge Engineering 70, 2011.
- Bayardo, Agrawal and Gunopulos, "Constraint-Based Rule Mining in Large, Dense Databases", Data Mining and
  Knowledge Discovery 4, 2000, for `improvement`.
"""

from dataclasses import replace

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.dominance import best_dominators
from kbr.pruning.reductions.figures import require_measure, support_confidence_keys, supports
from kbr.pruning.reductions.lattice import subset_links
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.runtime.arrays import Counts, Ids, Indices, Ratios

_ROUNDING_ERROR = 2 * np.finfo(float).eps  # so that 0.8 less 0.75 is within 0.05
_ERROR_OF_A_FULL_FIGURE = 1e-12  # the relative error of a figure printed in full, far less than one row


def representative(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule that another covers, whatever their measures."""
    return _covered(rules, np.zeros(len(rules)), subset_links(rules.sets, rules.antecedent))


def reliable(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule that another covers with at least its confidence."""
    return _covered(rules, require_measure(rules, "confidence"), subset_links(rules.sets, rules.antecedent))


def minmax(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule that another covers with the same support and the same confidence."""
    removed = _minmax_by_counts(rules)
    if removed is None:
        removed = representative(_with_key_in_each_side(rules, support_confidence_keys(rules)), context)
    return removed


def improvement(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule whose confidence gains at most `--min-improvement` over a simpler rule's."""
    confidence = require_measure(rules, "confidence")
    links = subset_links(rules.sets, rules.antecedent)
    best_simpler = best_dominators(rules, confidence, links, strict=True)
    allowed_gain = context.min_improvement + _ROUNDING_ERROR if context.min_improvement else 0.0
    gains_too_little = confidence - confidence[best_simpler] <= allowed_gain
    return Removed.where((best_simpler >= 0) & gains_too_little, best_simpler)


def _minmax_by_counts(rules: RuleTable) -> Removed | None:
    """The quick way to `minmax`, or None if the rules' figures are rounded or do not fit any data.

    A witness must have an antecedent with the same count. Among such rules, one that covers another cannot
    have more support, so the covering rule with the most support is a witness if any is.
    """
    support, counts = supports(rules), rules.set_counts
    if counts is None or support.min() <= 0:
        return None
    links = subset_links(rules.sets, rules.antecedent)
    rows_gained = counts[links.values] - counts[links.owners]
    confidence = require_measure(rules, "confidence") if rules.imported else None
    if (rows_gained < 0).any():
        return None
    if confidence is not None and not _is_proportional(confidence * counts[rules.antecedent], support):
        return None
    removed = _covered(rules, support, links.where(rows_gained == 0))
    if confidence is not None:
        for printed in (support, confidence):
            if not np.array_equal(printed[removed.rules], printed[removed.witnesses.values]):
                return None
    return removed


def _is_proportional(values: Ratios, others: Ratios) -> bool:
    """Whether `values` are one positive multiple of `others`, as far as unrounded figures can tell."""
    ratios = values / others
    return bool(0 < ratios.max() <= ratios.min() * (1 + _ERROR_OF_A_FULL_FIGURE))


def _covered(rules: RuleTable, scores: Ratios, antecedent_links: Ragged) -> Removed:
    """Remove each rule that another covers with no lower score, by the links between antecedents given.

    Comparing the rules that share a consequent is cheap, and leaves few to compare across consequents.
    """

    def best_across_consequents(places: Indices) -> Ids:
        some = rules.take(places)
        return best_dominators(some, scores[places], antecedent_links, _links_to_stronger_consequents(some))

    return Removed.in_two_passes(best_dominators(rules, scores, antecedent_links), best_across_consequents)


def _links_to_stronger_consequents(rules: RuleTable) -> Ragged:
    """Links from each consequent towards those that say more: the larger, or after `not` the smaller."""
    to_subsets = subset_links(rules.sets, rules.consequent)
    return to_subsets if rules.is_negated[0] else to_subsets.transposed(len(rules.sets))


def _with_key_in_each_side(rules: RuleTable, keys: Counts) -> RuleTable:
    """The rules with an extra item on both sides that stands for their key.

    One rule can then cover another only if their keys are equal.
    """
    key_items = Ragged.singles(np.unique(keys, return_inverse=True)[1])
    key_count = int(key_items.values.max()) + 1

    def with_key(side: Ids) -> Ragged:
        items = rules.sets.take(side)
        return key_items.union(Ragged(items.offsets, items.values + key_count))

    sets, (left, right) = ItemSets.intern(with_key(rules.antecedent), with_key(rules.consequent))
    return replace(rules, sets=sets, antecedent=left, consequent=right)
