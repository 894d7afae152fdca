"""The criteria `closure` and `algorithm1`, as look-ups in a table.

For an item set S, let D(S) = {z in S: z in cl(S − z)} be the items that follow from the others. Under
`closure`, X → Y is redundant if D(X) has an item, or D(X ∪ Y) has one of Y. Under `algorithm1`, any item of
D(X ∪ Y) will do. Millions of rules share far fewer sets, so D is computed once for each set. A *witness* is
the entry of the table that makes an item of a rule redundant.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged, renumbered
from kbr.core.rules import RuleTable
from kbr.engines.native.closure import find_derivable, find_reasons
from kbr.engines.native.program import Program
from kbr.runtime.arrays import Flags, Ids, Indices
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares

_SETS_A_TASK = 50_000  # Short tasks let Ctrl-C end the work promptly.
_RULES_A_SET_TO_COMPUTE_ALL = 4  # With more, finding the sets in use takes longer than closing them all.


class _DerivableTable(NamedTuple):
    """D(S) for some item sets, in arrays that a kernel can take."""

    members: Ragged
    derivable: Flags  # for each entry of `members`, whether its item is in D(S)
    reducible: Flags  # for each set, whether D(S) has any item


class Derivables:
    """D(S) for the sets of one `ItemSets`. Each is computed once, when a rule first needs it.

    Where a method takes `assume_rule`, True is the criterion `algorithm1` and False is `closure`.
    """

    def __init__(self, program: Program, sets: ItemSets) -> None:
        self.sets = sets
        self.derivable = np.zeros(len(sets.members.values), np.bool_)
        self.reducible = np.zeros(len(sets), np.bool_)
        self._program = program
        self._table = _DerivableTable(sets.members, self.derivable, self.reducible)
        self._is_computed = np.zeros(len(sets), np.bool_)

    def compute_for(self, rules: RuleTable) -> None:
        """Fill in the table for the sets X and X ∪ Y of some rules."""
        if len(rules) > _RULES_A_SET_TO_COMPUTE_ALL * len(self.sets):
            is_wanted = np.ones(len(self.sets), np.bool_)
        else:
            is_wanted = self.sets.used_by(rules.antecedent, rules.union)
        new_sets = np.flatnonzero(is_wanted & ~self._is_computed)
        if len(new_sets):
            self._compute(new_sets)

    def _compute(self, ids: Indices) -> None:
        """Fill in the table for the sets with these `ids`.

        Items that no implication mentions are dropped first. Many sets are then equal, and are closed once.
        """
        members = self.sets.members
        entries = members.numbered().take(ids)
        is_relevant = self._program.relevant_atoms()[members.values[entries.values]]
        entries = entries.where(is_relevant)
        distinct, (distinct_ids,) = ItemSets.intern(entries.mapped(members.values))
        table = _table_of(self._program, distinct.members)
        distinct_entries = distinct.members.numbered().take(distinct_ids)
        self.derivable[entries.values] = table.derivable[distinct_entries.values]
        self.reducible[ids] = table.reducible[distinct_ids]
        self._is_computed[ids] = True

    def narrowed_to(self, entries: Flags) -> "Derivables":
        """A table in which only the flagged entries are derivable."""
        table = Derivables(self._program, self.sets)
        table.derivable[:] = entries
        table.reducible[:] = self.sets.members.any(entries)
        table._is_computed[:] = True
        return table

    def redundant(self, rules: RuleTable, assume_rule: bool) -> Flags:
        """Whether each rule is redundant."""
        self.compute_for(rules)
        x, xy, negated = rules.antecedent, rules.union, rules.is_negated
        verdicts = np.empty(len(rules), np.bool_)
        judge = _judge.sized(len(rules) / 3)

        def judge_part(part: slice) -> None:
            judge(self._table, x[part], xy[part], negated[part], assume_rule, verdicts[part])

        run_tasks(judge_part, shares(len(rules), 2 * len(rules)), "Judging rules")
        return verdicts

    def witnesses(self, rules: RuleTable, assume_rule: bool) -> Ragged:
        """For each rule, the witness of each of its redundant items."""
        self.compute_for(rules)
        most_witnesses = int(self.sets.lengths.take(rules.union).sum())
        found = Ragged(np.zeros(len(rules) + 1, np.int64), np.empty(most_witnesses, np.int32))
        find = _find_witnesses.sized(most_witnesses / 2)
        find(self._table, rules.antecedent, rules.union, rules.is_negated, assume_rule, found)
        return Ragged(found.offsets, found.values[: found.offsets[-1]])

    def reasons(self, witnesses: Ragged, statement_of: Ids) -> Ragged:
        """For each row of witnesses, the statements by which their items follow.

        `statement_of` has the statement of each implication. Each distinct witness is derived once.
        """
        members = self.sets.members
        entries, places = renumbered(witnesses.values, len(members.values))
        itemsets = (np.searchsorted(members.offsets, entries, side="right") - 1).astype(np.int32)
        find = find_reasons.sized(self._program.closure_steps(len(entries)))
        implications = Ragged(*find(self._program, members, itemsets, members.values[entries]))
        return Ragged(witnesses.offsets, places).united(implications.mapped(statement_of))

    def prepare_reasons(self, rules: RuleTable) -> None:
        """Get ready for threads that will ask for the `witnesses` and `reasons` of these rules, in batches.

        The table is filled here once, so that the threads only read it.
        """
        self.compute_for(rules)
        _find_witnesses.charge(len(rules))
        find_reasons.charge(len(rules))


def _table_of(program: Program, sets: Ragged) -> _DerivableTable:
    """Compute D(S) for each of some sets, on every core."""
    table = _DerivableTable(sets, np.zeros(len(sets.values), np.bool_), np.zeros(sets.size, np.bool_))
    closure_count = int(program.can_follow[sets.values].sum())
    steps = program.closure_steps(closure_count)
    find, ids = find_derivable.sized(steps), np.arange(sets.size, dtype=np.int32)

    def fill(part: slice) -> None:
        find(program, sets, ids[part], table.derivable, table.reducible)

    parts = shares(sets.size, steps, per_thread=4 + sets.size // _SETS_A_TASK)
    run_tasks(fill, parts, "Closing item sets")
    return table


@helper
def _witnesses(table: _DerivableTable, x: int, xy: int, negated: bool, assume_rule: bool, found: Ids) -> int:
    """Write the witnesses of one rule into `found` until it is full, and return their number.

    `x` and `xy` are the ids of X and X ∪ Y. Both sets are sorted, so one pass walks through them together.
    """
    members = table.members
    count, x_entry = 0, members.offsets[x]
    for entry in range(members.offsets[xy], members.offsets[xy + 1]):
        is_condition = x_entry < members.offsets[x + 1] and members.values[x_entry] == members.values[entry]
        if is_condition and table.derivable[x_entry]:
            found[count] = x_entry
            count += 1
        elif table.derivable[entry] and not negated and (assume_rule or not is_condition):
            # D(X ∪ Y) says nothing of a negative rule, and only `algorithm1` applies it to a condition.
            found[count] = entry
            count += 1
        if is_condition:
            x_entry += 1
        if count == len(found):
            break
    return count


@on_views
@kernel
def _judge(
    table: _DerivableTable, x: Ids, xy: Ids, negated: Flags, assume_rule: bool, verdicts: Flags
) -> None:
    """Set each rule's verdict to whether it has a witness."""
    one_witness = np.empty(1, np.int32)
    for rule in range(len(verdicts)):
        if table.reducible[x[rule]]:
            verdicts[rule] = True
        elif table.reducible[xy[rule]]:
            verdicts[rule] = _witnesses(table, x[rule], xy[rule], negated[rule], assume_rule, one_witness) > 0
        else:
            verdicts[rule] = False


@on_views
@kernel
def _find_witnesses(
    table: _DerivableTable, x: Ids, xy: Ids, negated: Flags, assume_rule: bool, found: Ragged
) -> None:
    """Fill a row of `found` with the witnesses of each rule."""
    for rule in range(len(x)):
        unused = found.values[found.offsets[rule] :]
        count = _witnesses(table, x[rule], xy[rule], negated[rule], assume_rule, unused)
        found.offsets[rule + 1] = found.offsets[rule] + count
