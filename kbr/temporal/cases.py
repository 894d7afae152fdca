"""A log as a table with a row for each case: its own columns, its history, and its outcome."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.core.columns import CategoryColumn, NumberColumn, TypedColumn
from kbr.core.encoding import Binning, Encoding
from kbr.core.items import Item, fold
from kbr.core.sequences import SequenceData
from kbr.discovery.outcome.result import Landmark
from kbr.knowledge.targets import named_by, negated_term
from kbr.messages.errors import InputError, OptionError, did_you_mean
from kbr.messages.text import counted, listed
from kbr.runtime.arrays import Flags
from kbr.temporal.breaches import case_names
from kbr.temporal.histories import Histories, HistoryColumn, activity_called, yes_or_no
from kbr.temporal.landmarks import Onsets, history_ends, question_about_the_landmark

# Process mining tools export the number of each case's whole path, which tells what happened later.
_PATH_COLUMN = re.compile(r"(case:)?variant([ _-]?(index|id))?")
_ANSWERS = ("yes", "no")  # The values of an activity's column.


class CaseTable(NamedTuple):
    table: pa.Table
    case_names: pa.Array  # for each of its rows
    roles: dict[str, str]  # of its columns
    landmark: Landmark
    notes: tuple[str, ...]
    lengths: tuple[str, ...]  # the columns that only say how long a case has been

    @property
    def unit(self) -> str | None:
        """The column that groups the cases, such as their patient."""
        return next((name for name, role in self.roles.items() if role == "unit"), None)


def cases_to_search(
    log: SequenceData, targets: Sequence[str], until: str | None
) -> tuple[CaseTable, list[str]]:
    """The table with every column that may tell something about the targets, and the targets in its terms."""
    outcomes = named_by([each.strip() for each in targets])
    own = case_columns(log, outcomes)
    for item in outcomes:
        if not _is_among(item, own) and _activity_of(item, log) is None:
            hint = did_you_mean(_name_of(item), [*(column.name for column in own), *log.vocabulary.values])
            raise OptionError(
                f"The outcome {item} is no activity, and no column with one value in a case.{hint}"
            )
    cases = _CasesAtLandmark(log, own, outcomes, until)
    if cases.onsets is not None and cases.onsets.are_all_alike(log, cases.is_used):
        raise InputError(
            f"All cases that reach --until {until} have the same outcome. Name an earlier landmark."
        )
    if cases.activity is not None:
        answer = outcomes[0].value if fold(outcomes[0].attribute) == fold(cases.activity) else ""
        negation = "not " if negated_term(targets[0]) else ""
        targets = [f"{negation}{Item(cases.activity, answer or 'yes')}"]
    return cases.table(cases.histories.telling_columns()), list(targets)


def cases_to_measure(
    log: SequenceData, named: Sequence[Item], outcomes: Sequence[Item], until: str, saved: Encoding | None
) -> CaseTable:
    """The table in which findings from another log can be measured.

    Args:
        named: The items and wildcards whose columns are wanted.
        outcomes: What the findings conclude. The log need not have it.
        saved: The roles that the columns had in the other log.
    """
    own = case_columns(log, [*named, *outcomes], saved)
    columns: dict[str, HistoryColumn] = {}
    for item in (*named, *outcomes):
        if item.attribute and not _is_among(item, own) and (column := _history_column_of(item, log)):
            columns.setdefault(fold(item.attribute), column)
    table = _CasesAtLandmark(log, own, outcomes, until).table(columns.values())
    activities = dict.fromkeys(each for column in columns.values() for each in column.activities)
    if absent := [each for each in activities if activity_called(each, log) is None]:
        note = f"Taken as activities that no case has had, since the log lacks them: {listed(absent)}."
        table = table._replace(notes=(*table.notes, note))
    return table


def case_columns(
    log: SequenceData, named: Iterable[Item] = (), saved: Encoding | None = None
) -> tuple[TypedColumn, ...]:
    """The columns that describe whole cases, with their unit. One that is `named` is never left out."""
    binning = Binning(names=frozenset(Item.wildcard(_name_of(item)) for item in named), encoding=saved)
    cases = log.read_case_columns(binning) if log.read_case_columns else None
    if cases is None:
        return ()
    cases.reading.require_answers()
    if cases.sampling_weights is not None:
        raise OptionError("The cases of a log cannot have sampling weights.")
    others = (column for column in cases.typed_columns if not cases.units or column.name != cases.units.name)
    return (*others, *filter(None, [cases.units]))


def tells_the_whole_path(column: TypedColumn) -> bool:
    return bool(_PATH_COLUMN.fullmatch(fold(column.name)))


class _CasesAtLandmark:
    """The cases that reach a landmark without their outcome, which is one of `own` columns or an activity."""

    def __init__(
        self, log: SequenceData, own: Sequence[TypedColumn], outcomes: Sequence[Item], until: str | None
    ) -> None:
        activities = {_activity_of(item, log) for item in outcomes if not _is_among(item, own)} - {None}
        if activities and len({fold(_name_of(item)) for item in outcomes}) > 1:
            raise OptionError("An activity must be the only outcome, since it decides which cases count.")
        activity = next(iter(activities), None)
        self.activity = None if activity is None else log.vocabulary[activity].label
        self._outcome_names = {fold(_name_of(item)) for item in outcomes}
        self.onsets: Onsets | None = None
        if activity is not None:
            self.onsets = Onsets.of_activity(log, activity)
        elif columns := [column.name for column in own if fold(column.name) in self._outcome_names]:
            self.onsets = Onsets.of_columns(log, columns)
        if until is None:
            raise question_about_the_landmark(log, self.onsets)
        self._ends = history_ends(log, until, self.onsets)
        self.is_used = self._ends.is_reached
        if not self.is_used.any():
            refusal = f"No case of {log.reading.source} reaches --until {until} without the outcome."
            raise InputError(" ".join([refusal, *self._ends.notes]))
        self.histories = Histories(log, self._ends)
        self._log, self._own, self._until = log, own, until

    def table(self, history: Iterable[HistoryColumn]) -> CaseTable:
        """The cases with their own columns, some columns of their history, and the outcome."""
        log, left_out = self._log, list(filter(self._tells_the_future, self._own))
        own = [column for column in self._own if not any(column is each for each in left_out)]
        columns = {column.name: _cells_of(column, self._is_hidden(column)) for column in own}
        roles: dict[str, str] = {column.name: column.role for column in own}

        taken = {*map(fold, columns), fold(self.activity or "")}
        history = [each for each in history if fold(each.name) not in taken]
        made = {each.name: self.histories.cells(each) for each in history}
        if self.activity is not None and self.onsets is not None:
            made[self.activity] = yes_or_no(self.onsets.steps < log.steps.size)
        roles |= {name: "category" if pa.types.is_string(made[name].type) else "number" for name in made}

        used = f"{self.is_used.sum():,} of {counted(log.size, 'case')}"
        notes = [f"Used {used}, as they stood at --until {self._until}.", *self._ends.notes]
        if left_out:
            notes.append(f"Left out what was not yet known then: {listed([each.name for each in left_out])}.")
        return CaseTable(
            pa.table(columns | made).filter(self.is_used),
            case_names(log, np.flatnonzero(self.is_used)),
            roles,
            Landmark(self._until, tuple(column.name for column in own if self._is_undated(column))),
            tuple(notes),
            tuple(each.name for each in history if each.is_a_length),
        )

    def _is_condition(self, column: TypedColumn) -> bool:
        return fold(column.name) not in self._outcome_names and column.role != "unit"

    def _is_hidden(self, column: TypedColumn) -> Flags:
        """A cell that the log fills in only after the landmark is blank, unless its column is the outcome."""
        if self._is_condition(column) and self._log.first_steps_with:
            return column.is_blank | (self._log.first_steps_with(column.name) >= self._ends.steps)
        return column.is_blank

    def _tells_the_future(self, column: TypedColumn) -> bool:
        is_all_hidden = bool(self._is_hidden(column).all())
        return self._is_condition(column) and (is_all_hidden or tells_the_whole_path(column))

    def _is_undated(self, column: TypedColumn) -> bool:
        """Whether a condition's column is filled in at the very start, as one that is added afterwards is."""
        log = self._log
        if not self._is_condition(column) or log.first_steps_with is None:
            return False
        return bool((log.first_steps_with(column.name) == log.starts[:-1])[self.is_used].any())


def _name_of(item: Item) -> str:
    """The column or the activity that an item names."""
    return item.attribute or item.value


def _is_among(item: Item, columns: Sequence[TypedColumn]) -> bool:
    return any(fold(column.name) == fold(_name_of(item)) for column in columns)


def _activity_of(outcome: Item, log: SequenceData) -> int | None:
    """The activity of an outcome that is written `[refund]` or, as findings print it, `[refund].[yes]`."""
    activity = activity_called(outcome.label, log)
    if activity is None and outcome.attribute and fold(outcome.value) in ("", *_ANSWERS):
        return activity_called(outcome.attribute, log)
    return activity


def _history_column_of(item: Item, log: SequenceData) -> HistoryColumn | None:
    """The column of an item. A new log may lack a rare activity, which then did not happen in any case."""
    column = HistoryColumn.called(item.attribute, log)
    if column is None and fold(item.value) in _ANSWERS:
        return HistoryColumn("occurrence", (item.attribute,))
    return column


def _cells_of(column: TypedColumn, is_hidden: Flags) -> pa.Array:
    if isinstance(column, CategoryColumn):
        return pa.array(column.labels, pa.string()).take(pa.array(column.codes, mask=is_hidden))
    if isinstance(column, NumberColumn):
        values = pa.array(column.values, mask=is_hidden | np.isnan(column.values))
        is_date = column.role == "date"
        return values.cast(pa.int64(), safe=False).cast(pa.timestamp("s")) if is_date else values
    cells = [", ".join(column.labels[code] for code in row) for row in column.codes.rows()]
    return pa.array(cells, pa.string(), mask=is_hidden)
