"""The transitive reduction, among rules of one support and confidence."""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.figures import strengths
from kbr.pruning.reductions.lookup import Lookup
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import run_tasks, stop_signal


def transitive(rules: RuleTable, context: Context) -> Removed:
    """Rules are edges. A node is an item set at one strength, and is known by the first rule to leave it."""
    if rules.is_negated[0]:  # nothing follows from X → not W and W → not Y
        return Removed(np.empty(0, np.int32), Ragged.of([]))
    kinds = strengths(rules)
    nodes = Lookup(len(rules.sets), rules.antecedent, kinds)
    source, target = nodes.find(rules.antecedent, kinds), nodes.find(rules.consequent, kinds)
    first_legs = np.flatnonzero(target >= 0)
    is_middle, is_start = np.zeros((2, len(rules)), np.bool_)
    is_middle[target[first_legs]] = is_start[source[first_legs]] = True
    # Only a rule from a start can go, and only one from a start or a middle can be a witness.
    edges = np.flatnonzero((is_start | is_middle)[source])
    ends = Lookup(len(rules.sets), rules.consequent[edges], kinds[edges])
    source = np.searchsorted(edges, source[edges]).astype(np.int32)
    target = ends.find(rules.consequent[edges], kinds[edges])
    leaving = _grouped(source, np.isin(edges, first_legs, kind="table"))
    arriving = _grouped(target, is_middle[edges[source]])
    left, right = rules.antecedent[edges], rules.consequent[edges]

    # Each rule merges the edges that leave its source with those that arrive at its target.
    merge_steps = np.minimum(leaving.lengths[source], arriving.lengths[target]).sum()
    visit, stop = _visit.sized(4 * float(len(edges) + merge_steps)), stop_signal()
    arguments = left, right, source, target, leaving, arriving, stop
    (legs,) = run_tasks(lambda _: visit(*arguments), [None], "Reducing", stop)
    goes = legs[:, 0] >= 0
    return Removed(edges[goes], Ragged.of_matrix(edges[legs[goes]].astype(np.int32)))


def _grouped(nodes: Ids, wanted: Flags) -> Ragged:
    """The wanted edges of each node, ascending."""
    return Ragged.singles(nodes).where(wanted).transposed(len(nodes))


@kernel
def _visit(
    left: Ids, right: Ids, source: Ids, target: Ids, leaving: Ragged, arriving: Ragged, stop: Flags
) -> Ids:
    """The two witnesses of each rule that goes, by the first W that serves. No witness ever goes."""
    legs, is_witness = np.full((len(left), 2), -1, np.int32), np.zeros(len(left), np.bool_)
    for rule in range(len(left) - 1, -1, -1):
        if is_witness[rule] or stop[0]:
            continue
        out, out_stop = leaving.offsets[source[rule]], leaving.offsets[source[rule] + 1]
        into, into_stop = arriving.offsets[target[rule]], arriving.offsets[target[rule] + 1]
        while out < out_stop and into < into_stop:
            first, second = leaving.values[out], arriving.values[into]
            if right[first] < left[second]:
                out = _seek(leaving.values, right, out, out_stop, left[second])
            elif left[second] < right[first]:
                into = _seek(arriving.values, left, into, into_stop, right[first])
            elif legs[first, 0] >= 0:
                out += 1
            elif legs[second, 0] >= 0:
                into += 1
            else:
                legs[rule, 0], legs[rule, 1] = first, second
                is_witness[first] = is_witness[second] = True
                break
    return legs


@helper
def _seek(edges: Ids, side: Ids, low: int, high: int, itemset: int) -> int:
    """The first place after `low` whose edge has `itemset` or a later set, by strides that double."""
    stride = 1
    while low + stride < high and side[edges[low + stride]] < itemset:
        low += stride
        stride *= 2
    while stride > 1:
        stride >>= 1
        if low + stride < high and side[edges[low + stride]] < itemset:
            low += stride
    return low + 1
