"""The reduction `transitive`: X → Y goes if X → W and W → Y have its support and confidence.

This is the transitive reduction of a graph (Aho, Garey and Ullman, 1972), limited to paths of two edges. The
edges are the rules, and a node is an item set together with one support and confidence.
"""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.figures import support_confidence_keys
from kbr.pruning.reductions.lookup import RuleLookup
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import run_tasks, stop_signal


def transitive(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule that a path of two rules with its support and confidence bypasses."""
    if rules.is_negated[0]:  # Nothing follows from X → not W and W → not Y.
        return Removed(np.empty(0, np.int32), Ragged.of([]))

    # A node is numbered by the first rule that leaves it, and is -1 if none does.
    keys = support_confidence_keys(rules)
    nodes = RuleLookup(len(rules.sets), rules.antecedent, keys)
    source_node, target_node = nodes.find(rules.antecedent, keys), nodes.find(rules.consequent, keys)
    can_be_first_leg = target_node >= 0
    is_middle_node, is_start_node = np.zeros((2, len(rules)), np.bool_)
    is_middle_node[target_node[can_be_first_leg]] = True
    is_start_node[source_node[can_be_first_leg]] = True

    # Only a rule from a start can go, and only one from a start or a middle can be a witness. Among those
    # edges, a source is numbered by the first that leaves it, and a target by the first that arrives.
    edges = np.flatnonzero((is_start_node | is_middle_node)[source_node])
    left, right = rules.antecedent[edges], rules.consequent[edges]
    source = np.searchsorted(edges, source_node[edges]).astype(np.int32)
    target = RuleLookup(len(rules.sets), right, keys[edges]).find(right, keys[edges])
    first_legs = _edges_by_node(source, can_be_first_leg[edges])
    second_legs = _edges_by_node(target, is_middle_node[source_node[edges]])

    merge_steps = np.minimum(first_legs.lengths[source], second_legs.lengths[target]).sum()
    find, stop = _find_bypasses.sized(4 * float(len(edges) + merge_steps)), stop_signal()
    arguments = left, right, source, target, first_legs, second_legs, stop
    (bypasses,) = run_tasks(lambda _: find(*arguments), [None], "Reducing", stop)
    is_bypassed = bypasses[:, 0] >= 0
    return Removed(edges[is_bypassed], Ragged.of_matrix(edges[bypasses[is_bypassed]].astype(np.int32)))


def _edges_by_node(node_of_edge: Ids, is_wanted: Flags) -> Ragged:
    """For each node, its wanted edges in ascending order."""
    return Ragged.singles(node_of_edge).where(is_wanted).transposed(len(node_of_edge))


@kernel
def _find_bypasses(
    left: Ids, right: Ids, source: Ids, target: Ids, first_legs: Ragged, second_legs: Ragged, stop: Flags
) -> Ids:
    """For each rule X → Y, the two rules X → W and W → Y with the first W that serves, or -1 twice.

    The legs that leave X and those that arrive at Y are both sorted by W, so they are merged. A rule that has
    gone is no leg, and one that is a leg never goes.
    """
    bypasses, is_witness = np.full((len(left), 2), -1, np.int32), np.zeros(len(left), np.bool_)
    for rule in range(len(left) - 1, -1, -1):
        if is_witness[rule] or stop[0]:
            continue
        out, out_stop = first_legs.offsets[source[rule]], first_legs.offsets[source[rule] + 1]
        into, into_stop = second_legs.offsets[target[rule]], second_legs.offsets[target[rule] + 1]
        while out < out_stop and into < into_stop:
            first, second = first_legs.values[out], second_legs.values[into]
            if right[first] < left[second]:
                out = _gallop(first_legs.values, right, out, out_stop, left[second])
            elif left[second] < right[first]:
                into = _gallop(second_legs.values, left, into, into_stop, right[first])
            elif bypasses[first, 0] >= 0:
                out += 1
            elif bypasses[second, 0] >= 0:
                into += 1
            else:
                bypasses[rule, 0], bypasses[rule, 1] = first, second
                is_witness[first] = is_witness[second] = True
                break
    return bypasses


@helper
def _gallop(edges: Ids, side: Ids, low: int, high: int, itemset: int) -> int:
    """The first place in `edges` after `low` whose `side` is `itemset` or later, by exponential search."""
    stride = 1
    while low + stride < high and side[edges[low + stride]] < itemset:
        low += stride
        stride *= 2
    while stride > 1:
        stride >>= 1
        if low + stride < high and side[edges[low + stride]] < itemset:
            low += stride
    return low + 1
