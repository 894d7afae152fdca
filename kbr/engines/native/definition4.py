"""The four conditions of the KBR paper's Definition 4, for implications X′ → Y′ and a rule X → Y.

The rule is redundant if any of these holds:

1. X′ lies in X, and Y′ has an item of Y.
2. X′ lies in X, and a second implication leads from Y′ to all of Y.
3. X′ lies in X, and Y′ has another item of X.
4. X′ lies in Y, and Y′ has another item of Y.

A *match* is one way in which a condition holds: its implications, and the item that they make redundant.
The paper is cited in docs/paper.md.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import doubled, helper, kernel

_FIELDS = 4  # The kernel writes a match as the four fields of `Conditions`.
_NO_ITEM = -1


class _ImplicationIndex(NamedTuple):
    """The implications of a theory, indexed by the atoms that they can give."""

    lefts: Ragged
    rights: Ragged  # without the atoms of the left side; empty for a negated implication
    giving: Ragged  # for each atom, the implications whose right side may give it
    is_positive: Flags
    wildcard_of: Ids

    @classmethod
    def of(cls, theory: Theory) -> "_ImplicationIndex":
        implications = theory.implications
        rights = Ragged.of(() if each.negated else set(each.right) - set(each.left) for each in implications)
        may_give = rights.united(_matching_atoms(theory.wildcard_of))
        return cls(
            lefts=Ragged.of(each.left for each in implications),
            rights=rights,
            giving=may_give.transposed(theory.atom_count),
            is_positive=np.array([not each.negated for each in implications], np.bool_),
            wildcard_of=theory.wildcard_of,
        )


def _matching_atoms(wildcard_of: Ids) -> Ragged:
    """For each atom, the atoms that it can stand for: itself, its wildcard, or a wildcard's values."""
    atoms = np.arange(len(wildcard_of), dtype=np.int32)
    values = atoms[(wildcard_of >= 0) & (wildcard_of != atoms)]
    wildcards = wildcard_of[values]
    owners = np.concatenate([atoms, values, wildcards])
    return Ragged.grouped(owners, np.concatenate([atoms, wildcards, values]), len(atoms))


class Conditions(NamedTuple):
    """The matches of some rules. Each field has a row for each rule, and an entry for each of its matches."""

    numbers: Ragged  # the condition that holds, from 1 to 4
    first: Ragged  # the implication
    second: Ragged  # the second implication of condition 2; otherwise the first again
    items: Ragged  # the redundant item


class Definition4:
    """Tests rules against the implications of one theory, with no chaining beyond condition 2."""

    def __init__(self, theory: Theory) -> None:
        self._index = _ImplicationIndex.of(theory)

    def conditions(self, rules: RuleTable, first_only: bool = False) -> Conditions:
        """The matches of each rule. `first_only` stops once a rule has one, which settles its verdict."""
        find = _find_matches.sized(len(rules) * (8 + 4 * self._index.lefts.size))
        offsets, matches = find(
            self._index, rules.sets.members, rules.antecedent, rules.consequent, rules.is_negated, first_only
        )
        return Conditions(*(Ragged(offsets, matches[field::_FIELDS].copy()) for field in range(_FIELDS)))


@kernel
def _find_matches(
    index: _ImplicationIndex,
    members: Ragged,
    antecedent: Ids,
    consequent: Ids,
    negated: Flags,
    first_only: bool,
) -> tuple[Counts, Ids]:
    """The number of matches before each rule, and the fields of all the matches in one flat array.

    Of a negative rule only X is tested. A rule whose matches do not fit is done again in a larger array.
    """
    offsets, matches = np.zeros(len(antecedent) + 1, np.int64), np.empty(16 * _FIELDS, np.int32)
    rule = 0
    while rule < len(antecedent):
        x = row_of(members, antecedent[rule])
        y = row_of(members, consequent[rule])
        output = matches[_FIELDS * offsets[rule] :]
        count = _match_one_implication(index, x, y[:0] if negated[rule] else y, output, first_only)
        is_settled = first_only and count > 0
        if not (negated[rule] or is_settled):
            count = _match_two_implications(index, x, y, output, count)
        if _FIELDS * count > len(output):
            matches = doubled(matches)
        else:
            offsets[rule + 1] = offsets[rule] + count
            rule += 1
    return offsets, matches[: _FIELDS * offsets[-1]]


@helper
def _match_one_implication(index: _ImplicationIndex, x: Ids, y: Ids, output: Ids, first_only: bool) -> int:
    """Write the matches of conditions 1, 3 and 4 to `output`, and return their number."""
    count = 0
    for condition, premises, conclusions in ((1, x, y), (3, x, x), (4, y, y)):
        for item in conclusions:
            for implication in row_of(index.giving, item):
                if _left_holds(index, implication, premises, item) and _gives(index, implication, item):
                    count = _write_match(output, count, condition, implication, implication, item)
                    if first_only:
                        return count
    return count


@helper
def _match_two_implications(index: _ImplicationIndex, x: Ids, y: Ids, output: Ids, count: int) -> int:
    """Write the matches of condition 2 to `output`, after `count` others. Returns the number of them all."""
    for second in row_of(index.giving, y[0]):
        gives_all_of_y = True
        for item in y:
            gives_all_of_y = gives_all_of_y and _gives(index, second, item)
        if not gives_all_of_y:
            continue

        # The first implication must give what the second needs. If that is nothing, any implication will do.
        needed = row_of(index.lefts, second)
        any_will_do = len(needed) == 0
        candidates = needed if any_will_do else row_of(index.giving, needed[0])
        for place in range(len(index.is_positive) if any_will_do else len(candidates)):
            first = place if any_will_do else candidates[place]
            fires = index.is_positive[first] and _left_holds(index, first, x, _NO_ITEM)
            if fires and _gives_all(index, first, needed, x, y):
                for item in y:
                    count = _write_match(output, count, 2, first, second, item)
    return count


@helper
def _left_holds(index: _ImplicationIndex, implication: int, items: Ids, left_out: int) -> bool:
    """Whether `items` without the item `left_out` satisfy the whole left side of an implication."""
    holds = True
    for atom in row_of(index.lefts, implication):
        holds = holds and _satisfies(index, items, atom, left_out)
    return holds


@helper
def _satisfies(index: _ImplicationIndex, atoms: Ids, wanted: int, left_out: int) -> bool:
    """Whether `atoms` without `left_out` include `wanted` or, if that is a wildcard, one of its values."""
    is_found = False
    for atom in atoms:
        if atom != left_out and (atom == wanted or index.wildcard_of[atom] == wanted):
            is_found = True
    return is_found


@helper
def _gives(index: _ImplicationIndex, implication: int, item: int) -> bool:
    """Whether an implication concludes an item of the rule, or its wildcard, and does not need it too."""
    is_concluded = False
    for atom in row_of(index.rights, implication):
        if atom == item or atom == index.wildcard_of[item]:
            is_concluded = True
    return is_concluded and not _satisfies(index, row_of(index.lefts, implication), item, _NO_ITEM)


@helper
def _gives_all(index: _ImplicationIndex, implication: int, needed: Ids, x: Ids, y: Ids) -> bool:
    """Whether the right side of an implication satisfies each `needed` atom.

    A wildcard on the right side stands for the values of its attribute that are in the rule X → Y.
    """
    for atom in needed:
        if _satisfies(index, row_of(index.rights, implication), atom, _NO_ITEM):
            continue
        is_value = index.wildcard_of[atom] != atom
        is_in_rule = _satisfies(index, x, atom, _NO_ITEM) or _satisfies(index, y, atom, _NO_ITEM)
        if not (is_value and is_in_rule and _gives(index, implication, atom)):
            return False
    return True


@helper
def _write_match(output: Ids, count: int, condition: int, first: int, second: int, item: int) -> int:
    """Write a match after `count` others if `output` has room for it. Returns `count + 1` either way."""
    start = _FIELDS * count
    if start < len(output):
        output[start] = condition
        output[start + 1], output[start + 2] = first, second
        output[start + 3] = item
    return count + 1
