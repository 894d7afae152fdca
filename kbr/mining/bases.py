"""Bases of rules, each of which leads from a generator to a closed set that contains it.

They are those of Bastide et al., "Mining minimal non-redundant association rules using frequent closed
itemsets" (2000). The generic basis has the exact rules, and the informative basis the approximate ones. The
reduced basis keeps of those only the rules to the next larger closed sets. The min-max basis is the first two
together.
"""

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
from kbr.mining.pairing import WantedRules, rules_between
from kbr.mining.search import Search
from kbr.options.base import flag_of
from kbr.options.mining import MineOptions


def mine_basis(data: LocalDataset, options: MineOptions, target: int) -> RuleTable:
    """The rules of `options.basis`, in sort order. `target` is the id of one of `options.target`, or -1."""
    _check_options(options)
    search = search_for(data, options)._replace(target=target)
    if options.basis == "canonical":
        return canonical_basis(data, search)
    wanted = WantedRules(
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
    with_target = replace(data, rows=data.rows.take(data.holding([search.target])))
    is_useful = with_target.item_counts >= search.min_count
    is_useful[search.target] = False
    useful = replace(data, rows=data.rows.where(is_useful[data.rows.values]))
    generators = antecedent_sets(useful, search).sets
    hits = with_target.count(generators.members)
    return CountedSets(generators, hits).where(hits >= search.min_count)


def _rules_between_classes(data: LocalDataset, wanted: WantedRules, search: Search) -> RuleTable:
    """The wanted rules of a basis as a table, in sort order."""
    classes = classes_of(data, search)
    generators, closed = classes.generators, classes.closed
    generator, consequents, upper = rules_between(classes, wanted, search)

    # A rule's union is its closed set, unless a limit on length has cut its consequent short.
    is_cut = generators.lengths[generator] + consequents.lengths < closed.sets.lengths[upper]
    cut_unions = generators.take(generator[is_cut]).union(consequents.take(is_cut))
    sets, ids = ItemSets.intern(generators.members, consequents, closed.sets.members, cut_unions)
    generator_ids, y, closed_ids, cut_ids = ids
    xy = closed_ids[upper]
    xy[is_cut] = cut_ids

    counts = np.full(len(sets), -1, np.int64)
    counts[generator_ids], counts[closed_ids], counts[xy] = (
        classes.counts,
        closed.counts,
        closed.counts[upper],
    )
    counts[counts < 0] = data.count(sets.take(counts < 0))  # Only consequents are left to count.
    rules = RuleTable(
        data.vocabulary,
        sets,
        generator_ids[generator],
        y,
        xy,
        set_counts=counts,
        reading=data.reading,
        data=data,
        min_confidence=wanted.confidence,
    )
    return rules.take(rules.sort_order())


def _check_options(options: MineOptions) -> None:
    """Refuse the filters that could drop a rule of the basis, though not all that it stands for."""
    filters = [
        name for name in ("max_length", "max_consequent", "min_lift", "target") if name in options.given()
    ]
    if options.basis == "canonical" and filters:
        raise OptionError(
            f"{flag_of(filters[0])} would drop rules that --basis canonical needs to imply the others. "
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
