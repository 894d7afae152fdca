"""The four conditions of the KBR paper's Definition 4, for implications X′ → Y′ and a rule X → Y.

The rule is redundant if (1) X′ lies in X and Y′ meets Y; if (2) X′ lies in X, and a second implication leads
from Y′ to all of Y; if (3) X′ lies in X and Y′ meets the rest of X; or if (4) X′ lies in Y and Y′ meets the
rest of Y. The paper is cited in docs/paper.md.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import doubled, helper, kernel

_FIELDS = 4  # of a record: the condition, two implications, and the item


class _ImplicationIndex(NamedTuple):
    """The implications of a theory, indexed by the atoms that they can give."""

    lefts: Ragged
    rights: Ragged  # less the atoms of the left side; empty for a negated implication
    suppliers: Ragged  # for each atom, the implications whose right side may give it
    positive: Flags
    wildcard_of: Ids


class Conditions(NamedTuple):
    """The ways in which the conditions hold: a row for each rule, and an entry for each way."""

    numbers: Ragged
    first: Ragged
    second: Ragged  # the same as `first`, but for condition 2
    items: Ragged


class Definition4:
    """Tests rules against the implications of one theory, with no chaining beyond condition 2."""

    def __init__(self, theory: Theory) -> None:
        implications, wildcard_of = theory.implications, theory.wildcard_of
        rights = Ragged.of(() if negated else {*right} - {*left} for left, right, _, negated in implications)
        # A wildcard may give each of its attribute's items, and each item meets the wildcard.
        atoms = np.arange(theory.atom_count, dtype=np.int32)
        valued = (wildcard_of >= 0) & (wildcard_of != atoms)
        owners = np.concatenate([atoms, atoms[valued], wildcard_of[valued]])
        kin = Ragged.grouped(owners, np.concatenate([atoms, wildcard_of[valued], atoms[valued]]), len(atoms))
        self._steps = _ImplicationIndex(
            Ragged.of(implication.left for implication in implications),
            rights,
            rights.united(kin).transposed(len(atoms)),
            np.array([not implication.negated for implication in implications], np.bool_),
            wildcard_of,
        )

    def conditions(self, rules: RuleTable, first_only: bool = False) -> Conditions:
        """The ways in which each rule meets a condition.

        `first_only` stops at one way for each rule, which settles its verdict.
        """
        steps = len(rules) * (8 + 4 * len(self._steps.positive))
        sides = rules.sets.members, rules.antecedent, rules.consequent, rules.is_negated
        offsets, records = _find_conditions.sized(steps)(self._steps, *sides, first_only)
        return Conditions(*(Ragged(offsets, records[field::_FIELDS].copy()) for field in range(_FIELDS)))


@kernel
def _find_conditions(
    steps: _ImplicationIndex,
    members: Ragged,
    antecedent: Ids,
    consequent: Ids,
    negated: Flags,
    first_only: bool,
) -> tuple[Counts, Ids]:
    """The records of every way for each rule, and where each rule's records start.

    A rule whose records do not fit is done again, after the room has been doubled.
    """
    offsets, records = np.zeros(len(antecedent) + 1, np.int64), np.empty(16 * _FIELDS, np.int32)
    rule = 0
    while rule < len(antecedent):
        x = row_of(members, antecedent[rule])
        y = row_of(members, consequent[rule])
        room = records[_FIELDS * offsets[rule] :]
        count = _one_step(steps, x, y[:0] if negated[rule] else y, room, first_only)
        if not negated[rule] and not (first_only and count):
            count = _two_steps(steps, x, y, room, count)
        if _FIELDS * count > len(room):
            records = doubled(records)
        else:
            offsets[rule + 1] = offsets[rule] + count
            rule += 1
    return offsets, records[: _FIELDS * offsets[-1]]


@helper
def _one_step(steps: _ImplicationIndex, x: Ids, y: Ids, room: Ids, first_only: bool) -> int:
    """Record in `room` the ways in which conditions 1, 3 and 4 hold, and return their number."""
    count = 0
    for number, premises, conclusions in ((1, x, y), (3, x, x), (4, y, y)):
        for item in conclusions:
            for implication in row_of(steps.suppliers, item):
                if _left_holds(steps, implication, premises, item) and _gives(steps, implication, item):
                    count = _record(room, count, number, implication, implication, item)
                    if first_only:
                        return count
    return count


@helper
def _two_steps(steps: _ImplicationIndex, x: Ids, y: Ids, room: Ids, count: int) -> int:
    """Record in `room` the ways in which condition 2 holds, after `count` others. Returns the total."""
    for second in row_of(steps.suppliers, y[0]):
        gives_all = True
        for item in y:
            gives_all = gives_all and _gives(steps, second, item)
        if not gives_all:
            continue
        needs = row_of(steps.lefts, second)
        suppliers = row_of(steps.suppliers, needs[0]) if len(needs) else needs
        for candidate in range(len(suppliers) if len(needs) else len(steps.positive)):
            first = suppliers[candidate] if len(needs) else candidate
            if (
                steps.positive[first]
                and _left_holds(steps, first, x, -1)
                and _feeds(steps, first, needs, x, y)
            ):
                for item in y:
                    count = _record(room, count, 2, first, second, item)
    return count


@helper
def _left_holds(steps: _ImplicationIndex, implication: int, items: Ids, left_out: int) -> bool:
    """Whether `items`, but for `left_out`, meet the whole left side of an implication."""
    holds = True
    for atom in row_of(steps.lefts, implication):
        holds = holds and _meets(steps, items, atom, left_out)
    return holds


@helper
def _meets(steps: _ImplicationIndex, atoms: Ids, wanted: int, left_out: int) -> bool:
    """Whether `atoms`, but for `left_out`, have the item `wanted`, or a value of the wildcard `wanted`."""
    met = False
    for atom in atoms:
        met = met or (atom != left_out and (atom == wanted or steps.wildcard_of[atom] == wanted))
    return met


@helper
def _gives(steps: _ImplicationIndex, implication: int, item: int) -> bool:
    """Whether Y′ has an item of the rule, by name or by its wildcard."""
    given = False
    for atom in row_of(steps.rights, implication):
        given = given or atom == item or atom == steps.wildcard_of[item]
    return given and not _meets(steps, row_of(steps.lefts, implication), item, -1)


@helper
def _feeds(steps: _ImplicationIndex, implication: int, needs: Ids, x: Ids, y: Ids) -> bool:
    """Whether Y′, with the values that its wildcards take from the rule, has all of `needs`."""
    fed = True
    for atom in needs:
        in_rule = steps.wildcard_of[atom] != atom and (
            _meets(steps, x, atom, -1) or _meets(steps, y, atom, -1)
        )
        named = _meets(steps, row_of(steps.rights, implication), atom, -1)
        fed = fed and (named or (in_rule and _gives(steps, implication, atom)))
    return fed


@helper
def _record(room: Ids, count: int, number: int, first: int, second: int, item: int) -> int:
    """Count one more way, and write it down if there is room."""
    start = _FIELDS * count
    if start < len(room):
        room[start], room[start + 1], room[start + 2], room[start + 3] = number, first, second, item
    return count + 1
