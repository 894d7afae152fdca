"""Bases of rules (Bastide et al., 2000). Each rule leads from a generator to a closed set that holds it."""

import numpy as np

from kbr.mining.classes import classes_of
from kbr.mining.miner import search_for
from kbr.mining.pairing import Wanted, rules_between
from kbr.model.dataset import Dataset
from kbr.model.errors import OptionError
from kbr.model.itemsets import ItemSets
from kbr.model.options import MineOptions
from kbr.model.rules import RuleTable


def mine_basis(data: Dataset, options: MineOptions) -> RuleTable:
    """The rules of `options.basis`, in sort order. For a target, those of every one-item consequent."""
    _check(options)
    search = search_for(data, options)
    classes = classes_of(data, search)
    wanted = Wanted(
        confidence=options.least_confidence,
        max_consequent=1 if options.target is not None else int(options.max_consequent or search.max_length),
        exact=options.basis in ("generic", "minmax"),
        approximate=options.basis != "generic",
        covers_only=options.basis == "reduced",
    )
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
        min_confidence=options.least_confidence,
    )
    return rules.take(rules.sort_order())


def _check(options: MineOptions) -> None:
    """Refuse the filters that could drop a rule of the basis, though not all that it stands for."""
    if options.min_inference is not None:
        raise OptionError(
            "--min-inference would drop rules of the --basis that stand for others. "
            "Use --reduce minmax in place of --basis."
        )
    if options.basis == "reduced" and options.target is not None:
        raise OptionError("--basis reduced needs every consequent. With --target, use --basis informative.")
