"""The criteria `closure` and `algorithm1`, as look-ups in a table.

For an item set S, let D(S) = {z in S: z in cl(S − z)} be the items that follow from the others. Under
`closure`, X → Y is redundant if D(X) has an item, or D(X ∪ Y) has one of Y. Under `algorithm1`, any item of
D(X ∪ Y) will do. Millions of rules share far fewer sets, so D is computed once for each set. A *witness* is
the entry of the table that makes an item of a rule redundant.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.closure import find_derivable, find_reasons
from kbr.engines.native.program import Program
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares

_SETS_A_TASK = 50_000  # keeps Ctrl-C prompt


class _DerivableTable(NamedTuple):
    """D(S) for some item sets, in arrays that a kernel can take."""

    members: Ragged
    derivable: Flags  # for each entry of `members`
    reducible: Flags  # for each set: D(S) is not empty


class Derivables:
    """D(S) for the sets of one `ItemSets`, each worked out once, when a rule first needs it."""

    def __init__(self, program: Program, sets: ItemSets) -> None:
        self.sets = sets
        self.derivable = np.zeros(len(sets.members.values), np.bool_)
        self.reducible = np.zeros(len(sets), np.bool_)
        self._program = program
        self._table = _DerivableTable(sets.members, self.derivable, self.reducible)
        self._known = np.zeros(len(sets), np.bool_)

    def learn(self, wanted: Flags) -> None:
        """Fill in the table for the `wanted` sets.

        Sets that agree in the items that matter are closed only once.
        """
        fresh, members = np.flatnonzero(wanted & ~self._known), self.sets.members
        if not len(fresh):
            return
        entries = members.numbered().take(fresh)
        entries = entries.where(self._program.matters()[members.values[entries.values]])
        parts, (ids,) = ItemSets.intern(entries.mapped(members.values))
        table = _closed(self._program, parts.members)
        self.derivable[entries.values] = table.derivable[parts.members.numbered().take(ids).values]
        self.reducible[fresh] = table.reducible[ids]
        self._known[fresh] = True

    def narrowed_to(self, entries: Flags) -> "Derivables":
        """A table in which only these entries are derivable."""
        table = Derivables(self._program, self.sets)
        table.derivable[:], table.reducible[:] = entries, self.sets.members.any(entries)
        table._known[:] = True
        return table

    def redundant(self, rules: RuleTable, assume_rule: bool) -> Flags:
        """Whether each rule is redundant. `assume_rule` is Algorithm 1, where X may follow from Y too."""
        self.learn_rules(rules)
        x, xy, negated = rules.antecedent, rules.union, rules.is_negated
        verdicts = np.empty(len(rules), np.bool_)
        judge = _judge.sized(len(rules) / 3)
        run_tasks(
            lambda part: judge(self._table, x[part], xy[part], negated[part], assume_rule, verdicts[part]),
            shares(len(rules), 2 * len(rules)),
            "Judging rules",
        )
        return verdicts

    def witnesses(self, rules: RuleTable, assume_rule: bool) -> Ragged:
        """For each redundant item of each rule, the entry of the table that makes it so."""
        self.learn_rules(rules)
        room = int(self.sets.lengths.take(rules.union).sum())
        found = Ragged(np.zeros(len(rules) + 1, np.int64), np.empty(room, np.int32))
        sides = rules.antecedent, rules.union, rules.is_negated
        _find_witnesses.sized(room / 2)(self._table, *sides, assume_rule, found)
        return Ragged(found.offsets, found.values[: found.offsets[-1]])

    def reasons(self, witnesses: Ragged, statement_of: Ids) -> Ragged:
        """For each row of witnesses, the statements by which their items follow."""
        members = self.sets.members
        asked = np.zeros(len(members.values), np.bool_)
        asked[witnesses.values] = True
        entries = np.flatnonzero(asked)
        owners = (np.searchsorted(members.offsets, entries, side="right") - 1).astype(np.int32)
        find = find_reasons.sized(self._program.closure_steps(len(entries)))
        reasons = Ragged(*find(self._program, members, owners, members.values[entries]))
        return witnesses.mapped(np.cumsum(asked, dtype=np.int32) - 1).united(reasons.mapped(statement_of))

    def prepare_reasons(self, rules: RuleTable) -> None:
        """Get ready for threads that will ask for the `witnesses` and `reasons` of these rules, in batches.

        The table is filled here once, so that the threads only read it.
        """
        self.learn_rules(rules)
        _find_witnesses.expect(len(rules))
        find_reasons.expect(len(rules))

    def learn_rules(self, rules: RuleTable) -> None:
        """Fill in the table for the sets X and X ∪ Y of some rules."""
        # With many rules a set, finding the sets in use would take longer than closing them all.
        many = len(rules) > 4 * len(self.sets)
        self.learn(~self._known if many else self.sets.used_by(rules.antecedent, rules.union))


def _closed(program: Program, sets: Ragged) -> _DerivableTable:
    """Compute D(S) for each of some sets, on all cores."""
    table = _DerivableTable(sets, np.zeros(len(sets.values), np.bool_), np.zeros(sets.size, np.bool_))
    steps = program.closure_steps(int(program.givable[sets.values].sum()))
    find, ids = find_derivable.sized(steps), np.arange(sets.size, dtype=np.int32)
    run_tasks(
        lambda part: find(program, sets, ids[part], table.derivable, table.reducible),
        shares(sets.size, steps, 4 + sets.size // _SETS_A_TASK),
        "Closing item sets",
    )
    return table


@helper
def _witnesses(table: _DerivableTable, x: int, xy: int, negated: bool, assume_rule: bool, found: Ids) -> int:
    """Write the witnesses of one rule into `found` until it is full, and return their number.

    `x` and `xy` are the ids of X and X ∪ Y. Both sets are sorted, so one pass walks through them together. A
    condition is looked up in D(X), and under `assume_rule` then in D(X ∪ Y). A conclusion is looked up in D(X
    ∪ Y), unless the rule is negated.
    """
    members = table.members
    count, in_x = 0, members.offsets[x]
    for entry in range(members.offsets[xy], members.offsets[xy + 1]):
        witness = -1 if negated else entry
        if in_x < members.offsets[x + 1] and members.values[in_x] == members.values[entry]:
            if negated or not assume_rule or table.derivable[in_x]:
                witness = in_x
            in_x += 1
        if witness >= 0 and table.derivable[witness]:
            found[count] = witness
            count += 1
            if count == len(found):
                break
    return count


@on_views
@kernel
def _judge(
    table: _DerivableTable, x: Ids, xy: Ids, negated: Flags, assume_rule: bool, verdicts: Flags
) -> None:
    """Set each rule's verdict to whether it has a witness."""
    first = np.empty(1, np.int32)
    for rule in range(len(verdicts)):
        verdicts[rule] = table.reducible[x[rule]] or (
            table.reducible[xy[rule]]
            and _witnesses(table, x[rule], xy[rule], negated[rule], assume_rule, first) > 0
        )


@on_views
@kernel
def _find_witnesses(
    table: _DerivableTable, x: Ids, xy: Ids, negated: Flags, assume_rule: bool, found: Ragged
) -> None:
    """Fill a row of `found` with the witnesses of each rule."""
    for rule in range(len(x)):
        room = found.values[found.offsets[rule] :]
        count = _witnesses(table, x[rule], xy[rule], negated[rule], assume_rule, room)
        found.offsets[rule + 1] = found.offsets[rule] + count
