"""What the data say of tendencies: those that they reverse, and statements that are no more than one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset, count_each
from kbr.core.items import format_items
from kbr.core.ragged import Ragged
from kbr.knowledge.links import associations, links_of
from kbr.knowledge.statements import Together
from kbr.knowledge.theory import Theory
from kbr.measures.significance import log_fisher_p
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import percent

_ALPHA = 0.05
_MOST_MEMBERS = 300  # of a group, the commonest first; a rare one cannot be clearly too rare beside another
_MOST_SHOWN = 4


class _Tendency(NamedTuple):
    left: tuple[int, ...]
    right: int


def surprises(theory: Theory, data: Dataset) -> Iterator[Diagnostic]:
    """`~` and `together` statements with a part whose items come together less often than by chance."""
    stated = _tendencies(theory, data)
    counted = count_each(data, map(_sets_to_count, stated.values()))
    for (index, tendencies), counts in zip(stated.items(), counted, strict=True):
        statement, (x, xy) = theory.knowledge[index], counts.reshape(2, -1)
        y = data.item_counts[[right for _, right in tendencies]]
        # The rows that bear a tendency out hold its right side or, after `not`, lack it.
        hits, base = (x - xy, data.size - y) if statement.negated else (xy, y)
        log_p = log_fisher_p(x - hits, x, data.size - base, data.size)
        clear = np.flatnonzero(log_p < log(_ALPHA / len(tendencies)))
        if not len(clear) and not (hits * data.size < x * base).all():
            continue
        worst = np.argsort(log_p, kind="stable")[: min(max(1, len(clear)), _MOST_SHOWN)].tolist()
        first, *others = (
            f"{theory.item(right)} is in {percent(y[at] / data.size)} of all rows, and in "
            f"{percent(xy[at] / x[at])} of the {x[at]:,} with {format_items(theory.items(left))}"
            for at in worst
            for left, right in [tendencies[at]]
        )
        others += [f"and {len(clear) - len(worst):,} more"] * (len(clear) > len(worst))
        found = Diagnostic(
            "surprise", "warning", f"the data say the opposite: {first}", statement.span, (*others,)
        )
        yield found if len(clear) else replace(found, severity="note", help=("that could be chance",))


def _sets_to_count(tendencies: Sequence[_Tendency]) -> Ragged:
    """The left sides, and then the wholes."""
    wholes = ((*left, right) for left, right in tendencies)
    return Ragged.of([*(left for left, _ in tendencies), *wholes]).as_sets()


def _tendencies(theory: Theory, data: Dataset) -> dict[int, Sequence[_Tendency]]:
    """By statement. Whole columns have no direction to reverse, and a column's values never share a row."""
    found = defaultdict(list)
    for index, (*left, right) in associations(theory):
        items = tuple(part for part in left if isinstance(part, int))
        if isinstance(right, int) and len(items) == len(left):
            found[index].append(_Tendency(items, right))
    if any(isinstance(statement, Together) for statement in theory.knowledge):
        column = theory.vocabulary.single_valued_attribute.tolist()
        for members, index in links_of(theory.keeping([])).together:
            commonest = sorted(members, key=lambda item: -data.item_counts[item])[:_MOST_MEMBERS]
            pairs = ((a, b) for a, b in combinations(commonest, 2) if column[a] < 0 or column[a] != column[b])
            found[index] += (_Tendency((rarer,), commoner) for commoner, rarer in pairs)
    return {index: tendencies for index, tendencies in found.items() if tendencies}
