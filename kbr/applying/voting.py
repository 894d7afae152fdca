"""Finding the wrong cell of a row, by a vote of the clauses that bear on it.

A broken `[zip].[*] -> [city].[*]` does not say which of the two cells is wrong. The vote follows the
principle of minimal repair (Bohannon, Fan, Flaster and Rastogi, 2005): it blames the cell whose change would
mend most of the row's broken clauses and break fewest others. That change is made on trial, and the vote is
repeated until nothing more can be mended.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.applying.cells import ItemCells
from kbr.applying.clauses import Clause
from kbr.applying.usual_values import NO_VALUE
from kbr.runtime.arrays import Flags, Ids, Indices, Ratios

# A row with more wrong cells than this has the rest named by the clauses that they break.
_MOST_ROUNDS = 8

# A clause says less about a cell of its conditions than about the cell that it concludes.
_WEIGHT_OF_A_CONDITION = 0.5

# So many dependencies that follow from the stated ones may vote on a column. More would rarely change the
# vote.
_MOST_DERIVED_VOTERS = 6


class Ballot(NamedTuple):
    """What one clause says of each row. A row in which neither flag is set gets no vote from it."""

    is_met: Flags
    is_broken: Flags
    proposed: Ids  # The value that would mend a broken row, or `NO_VALUE`.
    is_stray: Flags  # Whether the row is broken by a value that no other left side would make right.


@dataclass(frozen=True, eq=False)
class Voter:
    """A clause, with the folded names of the columns on its two sides whose cells may be blamed."""

    clause: Clause
    left: frozenset[str]
    right: frozenset[str]
    value: int = NO_VALUE  # The one item that a plain clause concludes, if there is just one.
    least_rows: int = 2  # A dependency abstains in a smaller group, whose usual value is only the row's own.

    @property
    def columns(self) -> frozenset[str]:
        return self.left | self.right

    @cached_property
    def _usual_values(self) -> Ids:
        """The values that a dependency gives to some group in which it votes."""
        usual = self.clause.usual
        assert usual is not None
        return usual.values[usual.rows >= self.least_rows]

    def ballot(self, cells: ItemCells, is_settled: Flags) -> Ballot:
        """Vote on each row, except those in which a cell of this clause is settled as wrong."""
        clause = self.clause
        votes = clause.covers(cells) & ~is_settled
        proposed = np.full(cells.size, self.value, np.int32)
        is_stray = np.zeros(cells.size, np.bool_)
        if clause.usual is None:
            concludes = clause.concludes(cells)
        else:
            groups = clause.groups_of(cells)
            votes &= (clause.usual.rows[groups] >= self.least_rows) & ~clause.usual.is_tied[groups]
            proposed = clause.usual.values[groups]
            found = cells.column(clause.dependency[-1])
            concludes = found == proposed
            is_stray = votes & ~concludes & ~np.isin(found, self._usual_values, kind="table")
        is_broken = votes & ~concludes
        return Ballot(votes & concludes, is_broken, np.where(is_broken, proposed, NO_VALUE), is_stray)


class BlamedCells(NamedTuple):
    """The wrong cells of one column, with an entry for each row."""

    is_wrong: Flags
    likely_values: Ids  # `NO_VALUE` where the vote cannot tell.


def derived_dependencies(clauses: Sequence[Clause]) -> list[tuple[str, str]]:
    """The dependencies of one column on another that follow from those of `clauses` by transitivity.

    The columns of `clauses` are folded. For each column, those that determine it in fewest steps come first.
    """
    determinants = defaultdict(list)
    for clause in clauses:
        if len(clause.dependency) == 2 and not clause.left and not clause.lacking:
            determinants[clause.dependency[1]].append(clause.dependency[0])
    derived = []
    for column, stated in determinants.items():
        reached = list(dict.fromkeys([column, *stated]))
        first_derived = len(reached)
        for nearer in reached:  # The list grows as it is walked, which makes this a breadth-first search.
            reached += [each for each in dict.fromkeys(determinants.get(nearer, ())) if each not in reached]
        derived += [(each, column) for each in reached[first_derived:][:_MOST_DERIVED_VOTERS]]
    return derived


def blame(voters: Sequence[Voter], cells: ItemCells) -> dict[str, BlamedCells]:
    """The wrong cells of some rows, by folded column. Each round blames at most one cell of a row."""
    columns = sorted({column for voter in voters for column in voter.columns})
    blamed = {
        column: BlamedCells(np.zeros(cells.size, np.bool_), np.full(cells.size, NO_VALUE, np.int32))
        for column in columns
    }
    rows: Indices = np.arange(cells.size)
    for _ in range(_MOST_ROUNDS):
        if not columns or not len(rows):
            break
        winners, values = _Round(voters, cells, blamed, rows).winners(columns)
        for place, column in enumerate(columns):
            wins = winners == place
            blamed[column].is_wrong[rows[wins]] = True
            blamed[column].likely_values[rows[wins]] = values[wins]
            cells = cells.with_column(column, np.where(wins, values, cells.column(column)))
        rows, cells = rows[winners >= 0], cells.take(winners >= 0)
    return blamed


class _Round:
    """One vote on some rows. `cells` holds those `rows`, with the changes of the earlier rounds."""

    def __init__(
        self, voters: Sequence[Voter], cells: ItemCells, blamed: dict[str, BlamedCells], rows: Indices
    ) -> None:
        self._cells = cells
        self._is_blamed = {column: each.is_wrong[rows] for column, each in blamed.items()}
        lacks_value = {
            column: self._is_blamed[column] & (each.likely_values[rows] == NO_VALUE)
            for column, each in blamed.items()
        }
        self._is_settled = {voter: np.zeros(cells.size, np.bool_) for voter in voters}
        self._voters_on = defaultdict(list)
        for voter in voters:
            for column in voter.columns:
                self._is_settled[voter] |= lacks_value[column]
                self._voters_on[column].append(voter)
        self._ballots = {voter: voter.ballot(cells, self._is_settled[voter]) for voter in voters}

    def winners(self, columns: Sequence[str]) -> tuple[Indices, Ids]:
        """For each row, the place in `columns` of the cell to blame, or -1, and its likely value."""
        gains, values = map(np.stack, zip(*map(self._best_change, columns), strict=True))
        winners, rows = gains.argmax(axis=0), np.arange(self._cells.size)
        is_clear = (gains[winners, rows] > 0) & ~self._is_ambiguous(columns, gains, winners)
        return np.where(is_clear, winners, -1), values[winners, rows]

    def _best_change(self, column: str) -> tuple[Ratios, Ids]:
        """What blaming a column's cell gains in each row, and the value that most voters propose for it."""
        voters, size = self._voters_on[column], self._cells.size
        broken = self._count([self._ballots[voter].is_broken for voter in voters])
        values = _plurality(
            [self._ballots[voter].proposed for voter in voters if column in voter.right], size
        )
        gains = np.where(broken > 0, broken - self._support(column), 0)

        # Where a value is proposed, the gain is known exactly: try it, and count what is still broken.
        rows = np.flatnonzero(values != NO_VALUE)
        changed = self._cells.with_column(column, values).take(rows)
        still_broken = [voter.ballot(changed, self._is_settled[voter][rows]).is_broken for voter in voters]
        gains[rows] = broken[rows] - np.sum(still_broken, axis=0)
        return np.where(self._is_blamed[column], 0, gains), values

    def _support(self, column: str) -> Ratios:
        """How much speaks for the cell as it is, where no other value is proposed for it.

        Each clause that the cell meets speaks for it. So does being only a condition of the broken clauses,
        which makes a lone broken clause blame its conclusion. A stray value, such as a typing error, is no
        fault of a condition at all.
        """
        concluding = [self._ballots[voter] for voter in self._voters_on[column] if column in voter.right]
        others = [self._ballots[voter] for voter in self._voters_on[column] if column not in voter.right]
        is_only_a_condition = self._count([ballot.is_broken for ballot in concluding]) == 0
        as_condition = self._count([ballot.is_met for ballot in others]) + is_only_a_condition
        excuses = [ballot.is_met for ballot in concluding] + [ballot.is_stray for ballot in others]
        return self._count(excuses) + _WEIGHT_OF_A_CONDITION * as_condition

    def _is_ambiguous(self, columns: Sequence[str], gains: Ratios, winners: Indices) -> Flags:
        """Whether another cell gains as much as the winner, and is in all the same broken clauses."""
        rows = np.arange(self._cells.size)
        is_rival = gains == gains[winners, rows]
        is_rival[winners, rows] = False
        tied = np.flatnonzero(is_rival.any(axis=0))
        is_rival = is_rival[:, tied]
        for voter, ballot in self._ballots.items():
            has_column = np.array([column in voter.columns for column in columns])
            involves_winner = ballot.is_broken[tied] & has_column[winners[tied]]
            is_rival[np.ix_(~has_column, involves_winner)] = False
        return np.isin(rows, tied[is_rival.any(axis=0)])

    def _count(self, flags: Sequence[Flags]) -> Ratios:
        """For each row, how many of the flags are set."""
        counts = np.zeros(self._cells.size)
        for each in flags:
            counts += each
        return counts


def _plurality(proposals: Sequence[Ids], size: int) -> Ids:
    """For each row, the value that is proposed most often. Of equals, the first proposed wins."""
    values = np.full(size, NO_VALUE, np.int32)
    if proposals:
        rows = np.flatnonzero(np.max(proposals, axis=0) != NO_VALUE)
        table = np.stack([each[rows] for each in proposals])
        votes = np.stack([((table == each) & (each != NO_VALUE)).sum(axis=0) for each in table])
        values[rows] = table[votes.argmax(axis=0), np.arange(len(rows))]
    return values
