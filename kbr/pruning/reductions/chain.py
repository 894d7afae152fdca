"""Reductions by name, each applied to what those before it left. `docs/reductions.md` defines them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.messages.errors import InputError, OptionError, did_you_mean
from kbr.messages.text import counted
from kbr.pruning.reductions import (
    absences,
    containment,
    metarules,
    rearranged,
    significance,
    synonyms,
    transitivity,
)
from kbr.pruning.reductions.figures import MissingMeasureError
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import kernel, on_views

REDUCTIONS: dict[str, Callable[[RuleTable, Context], Removed]] = {
    "minmax": containment.minmax,
    "reliable": containment.reliable,
    "representative": containment.representative,
    "improvement": containment.improvement,
    "significant": significance.significant,
    "metarules": metarules.metarules,
    "lift": rearranged.lift,
    "swapped": rearranged.swapped,
    "synonyms": synonyms.synonyms,
    "split-antecedent": rearranged.split_antecedent,
    "split-consequent": rearranged.split_consequent,
    "transitive": transitivity.transitive,
    "coherent": absences.coherent,
    "absence": absences.absence,
}

_MOST_STEPS = 100


class Removals(NamedTuple):
    by: NDArray[np.int8]  # for each rule, the index of the reduction that removed it, or -1
    witnesses: Ragged  # for each rule, the rules that made it redundant; none where the data did


def check_names(names: Sequence[str]) -> None:
    for name in names:
        if name not in REDUCTIONS:
            hint = did_you_mean(str(name), REDUCTIONS) or f" Choose from {', '.join(REDUCTIONS)}."
            raise OptionError(f"There is no reduction {name!r}.{hint}")
    if len(names) > _MOST_STEPS:
        raise OptionError(f"--reduce can be given {_MOST_STEPS} times at most, not {len(names):,}.")


def reduce_rules(
    rules: RuleTable,
    names: Sequence[str],
    among: Flags | None = None,
    *,
    min_improvement: float = 0.0,
    theory: Theory | None = None,
) -> Removals:
    """What the reductions remove of the rules `among`. Order decides only which of two copies stays."""
    check_names(names)
    context = Context(rules, min_improvement, theory)
    by = np.full(len(rules), -1, np.int8)
    offsets, steps = np.zeros(len(rules) + 1, np.int64), []
    for left in _of_each_sign(rules, among) if names else ():
        for step, name in enumerate(names):
            left = left[by[left] < 0] if step else left
            if len(left):
                found = _apply(name, rules.take(left), context)
                removed = left[found.rules]
                by[removed], offsets[1:][removed] = step, found.witnesses.lengths
                steps.append((removed, found.witnesses, left))
    witnesses = Ragged(np.cumsum(offsets, out=offsets), np.empty(offsets[-1], np.int32))
    for removed, rows, left in steps:
        _fill_in.sized(len(rows.values))(witnesses, removed, rows, left)
    return Removals(by, witnesses)


@on_views
@kernel
def _fill_in(witnesses: Ragged, removed: Ids, rows: Ragged, left: Ids) -> None:
    """Give each rule removed its row of witnesses, which were numbered among the rules `left`."""
    for row in range(len(removed)):
        shift = witnesses.offsets[removed[row]] - rows.offsets[row]
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            witnesses.values[entry + shift] = left[rows.values[entry]]


def _of_each_sign(rules: RuleTable, among: Flags | None) -> Iterator[Ids]:
    """The positive rules and then the negative ones, in sort order. Neither kind speaks for the other."""
    order = rules.sort_order().astype(np.int32)
    order = order if among is None else order[among[order]]
    if rules.negated is None:
        yield order
    else:
        yield from (order[rules.negated[order] == sign] for sign in (False, True))


def _apply(name: str, rules: RuleTable, context: Context) -> Removed:
    try:
        return REDUCTIONS[name](rules, context)
    except MissingMeasureError as missing:
        (example,) = missing.lacking.take(slice(1)).rules()
        raise InputError(
            f"--reduce {name} compares {missing.measure}, which is missing for "
            f"{counted(len(missing.lacking), 'rule')}, such as {example}. "
            f"Save the rules with their {missing.measure}, or give their data with --data."
        ) from None
