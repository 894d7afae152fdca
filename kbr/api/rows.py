"""`kbr.rows`: the rows that hold a rule, or that break one."""

import os
from collections.abc import Sized
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.new_data import measurable_in
from kbr.api.records import RecordTable
from kbr.applying.rows import find_rows
from kbr.core.rules import Rule
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Law, Statement, Tendency
from kbr.messages.errors import OptionError
from kbr.messages.text import aligned, counted
from kbr.options.applying import RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.runtime.arrays import Flags

_MOST_STATEMENTS_LISTED = 20


@takes_options(RowOptions, ReadOptions)
def rows(
    rule: str | Rule | Statement | None,
    data: object,
    *,
    broken: bool = False,
    knowledge: KnowledgeLike | None = None,
    **options: Any,
) -> "RowList":
    """The rows of `data` that hold a rule or, if `broken`, that hold its left side and not its right.

    With None for the rule, every row that breaks a statement of `knowledge`.
    """
    result = RowList(
        run_for(data, knowledge, RunOptions.parse(options, ReadOptions, RowOptions)), rule, broken
    )
    warn(result.warnings)
    return result


class RowList(RecordTable):
    """Rows of the user's data, with her own columns. `row` names each by its id, or else by its line."""

    def __init__(self, run: Run, rule: str | Rule | Statement | None, broken: bool = False) -> None:
        self._source, self._is_check, self._broken = run.source, rule is None, broken or rule is None
        if rule is None:
            statements: list[Statement] = [*run.knowledge.of_type(Law)]
            if not statements:
                raise OptionError("Name a rule, or a knowledge file with -k that has a `->` statement.")
        elif not isinstance(
            (statements := [parse_statement(str(rule).strip(), "<rule>")])[0], Law | Tendency
        ):
            raise OptionError(f"Only a rule has rows, and {rule} is none. Write it with `->`.")
        data, statements, self.notes, self.warnings = measurable_in(run, statements)
        self._found = find_rows(data, statements, run.knowledge, self._broken)

    def __len__(self) -> int:
        return len(self._found)

    @property
    def mask(self) -> Flags:
        """Whether each row of the DataFrame or list given is among these: `frame[rows.mask]`."""
        if isinstance(self._source, str | os.PathLike) or not isinstance(self._source, Sized):
            raise OptionError("A mask needs a table or a list in memory. For a file, use .to_frame().")
        records, mask = self._found.data.records, np.zeros(len(self._source), np.bool_)
        assert records is not None
        mask[records.lines(records.of_rows(self._found.rows).values) - 1] = True
        return mask

    @property
    def summary(self) -> str:
        found = self._found
        verb = (
            "break a statement" if self._is_check else "break the rule" if self._broken else "hold the rule"
        )
        totals = found.totals
        worst = np.argsort(-totals, kind="stable")[: _MOST_STATEMENTS_LISTED * self._is_check]
        table = [
            (f"{totals[s]:,}", found.statements[s].label, str(found.statements[s]))
            for s in worst
            if totals[s]
        ]
        lines = (f"  {line}" for line in aligned(table, right=[0]))
        return "\n".join([f"{found.weights.sum():,} of {counted(found.data.size, 'row')} {verb}", *lines])

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._found.to_arrow(most, labelled=self._is_check)
