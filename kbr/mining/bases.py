"""Bases of rules (Bastide et al., 2000). Each rule leads from a generator to a closed set that holds it."""

from dataclasses import replace

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.itemsets import ItemSets
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.mining.canonical import canonical_basis
from kbr.mining.classes import antecedent_sets, classes_of
from kbr.mining.counted_sets import CountedSets
from kbr.mining.miner import positive_rules, search_for
from kbr.mining.pairing import Wanted, rules_between
from kbr.mining.search import Search
from kbr.options.base import flag_of
from kbr.options.mining import MineOptions


def mine_basis(data: LocalDataset, options: MineOptions, target: int) -> RuleTable:
    """The rules of `options.basis`, in sort order. `target` is the id of one of `options.target`, or -1."""
    _check(options)
    search = search_for(data, options)._replace(target=target)
    if options.basis == "canonical":
        return canonical_basis(data, search)
    wanted = Wanted(
        confidence=options.least_confidence,
        max_consequent=int(options.max_consequent or search.max_length),
        exact=options.basis in ("generic", "minmax"),
        approximate=options.basis != "generic",
        covers_only=options.basis == "reduced",
    )
    if target >= 0:
        rules = positive_rules(data, options, search, _generators_beside_target)
        rules = rules.take(np.where(rules.measure("confidence") == 1, wanted.exact, wanted.approximate))
        return replace(rules, complete=False)
    return _rules_between_classes(data, wanted, search)


def _generators_beside_target(data: LocalDataset, search: Search) -> CountedSets:
    """The generators that are frequent in the rows that hold the target, and their counts there."""
    holding = replace(data, rows=data.rows.take(data.holding([search.target])))
    is_useful = holding.item_counts >= search.min_count
    is_useful[search.target] = False
    useful = replace(data, rows=data.rows.where(is_useful[data.rows.values]))
    generators = antecedent_sets(useful, search).sets
    hits = holding.count(generators.members)
    return CountedSets(generators, hits).where(hits >= search.min_count)


def _rules_between_classes(data: LocalDataset, wanted: Wanted, search: Search) -> RuleTable:
    classes = classes_of(data, search)
    left, right, closure = rules_between(classes, wanted, search)

    # Only a rule that a length limit cut short has a union that is not the closed set itself.
    generators, closed = classes.generators, classes.closed
    is_cut = generators.lengths[left] + right.lengths < closed.sets.lengths[closure]
    cut = generators.take(left[is_cut]).union(right.take(is_cut))
    sets, (x, y, whole, part) = ItemSets.intern(generators.members, right, closed.sets.members, cut)
    xy = whole[closure]
    xy[is_cut] = part
    counts = np.full(len(sets), -1, np.int64)
    counts[x], counts[whole], counts[xy] = classes.counts, closed.counts, closed.counts[closure]
    counts[counts < 0] = data.count(sets.take(counts < 0))
    rules = RuleTable(
        data.vocabulary,
        sets,
        x[left],
        y,
        xy,
        set_counts=counts,
        reading=data.reading,
        data=data,
        min_confidence=wanted.confidence,
    )
    return rules.take(rules.sort_order())


def _check(options: MineOptions) -> None:
    """Refuse the filters that could drop a rule of the basis, though not all that it stands for."""
    limits = ("max_length", "max_consequent", "min_lift", "target")
    for name in (name for name in limits if options.basis == "canonical" and name in options.given()):
        raise OptionError(
            f"{flag_of(name)} would drop rules that --basis canonical needs to imply the others. "
            "Leave it out, or use --basis generic."
        )
    if options.min_inference is not None or options.min_length:
        flag = "--min-length" if options.min_length else "--min-inference"
        raise OptionError(
            f"{flag} would drop rules of the --basis that stand for others. "
            "Use --reduce minmax in place of --basis."
        )
    if options.basis == "reduced" and options.target:
        raise OptionError("--basis reduced needs every consequent. With --target, use --basis informative.")
