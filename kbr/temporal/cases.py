"""A log as a table with a row for each case, for a search for what goes with an outcome.

A case that ends early has fewer events, which would seem to predict its end. The remedy is *landmarking*
(Anderson, Cain and Gelber, 1983): take only the cases that reach a landmark without the outcome, and describe
each by what had happened by then.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.core.columns import CategoryColumn, NumberColumn, TypedColumn
from kbr.core.encoding import Binning
from kbr.core.gaps import SECONDS_IN, Duration, GapLimit
from kbr.core.items import Item, fold
from kbr.core.ragged import Ragged
from kbr.core.sequences import SequenceData
from kbr.knowledge.reading import parse_terms
from kbr.messages.errors import InputError, OptionError, did_you_mean
from kbr.messages.questions import AmbiguityError, Choice
from kbr.messages.text import counted, listed
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.temporal.suggesting import first_and_last_steps

END = "end"
LENGTH_COLUMN = "events so far"

_MOST_COUNTED, _MOST_PAIRED = 200, 20  # of the commonest activities
_MOST_OFFERED = 5
_FEWEST_DISTINCT_WAITS = 3
_UNIT_NAMES = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "": "time"}
# Process mining tools export the number of each case's whole path, which tells what happened later.
_PATH_COLUMN = re.compile(r"(case:)?variant([ _-]?(index|id))?")


class CaseTable(NamedTuple):
    table: pa.Table
    roles: dict[str, str]  # of its columns
    unit: str | None  # the column that groups the cases, such as their patient
    targets: tuple[str, ...]  # as the table has them
    notes: tuple[str, ...]


def table_of_cases(log: SequenceData, targets: Sequence[str], until: str | None) -> CaseTable:
    """Describe each case at the landmark `until`, beside its outcome: one of its columns, or an activity."""
    own = _case_columns(log, targets)
    activity = _outcome_activity(log, own, targets)
    outcome_steps = None if activity is None else _first_steps(log, [activity])
    if until is None:
        raise _question_about_the_landmark(log, outcome_steps)
    history_ends, is_used = _landmark_steps(log, until, outcome_steps)
    if not is_used.any():
        raise InputError(f"No case of {log.reading.source} reaches --until {until} without the outcome.")

    if outcome_steps is not None and not _has_both_outcomes(log, outcome_steps[is_used]):
        raise InputError(
            f"All cases that reach --until {until} have the same outcome. Name an earlier landmark."
        )

    is_history = np.arange(log.steps.size) < history_ends[log.owners]
    history = replace(log, steps=log.steps.where((is_history & is_used[log.owners])[log.steps.owners]))
    columns, roles, left_out = _own_columns(log, own, history_ends, targets)
    taken = set(map(fold, columns))
    for name, values in _described(history, is_used):
        if fold(name) not in taken:
            columns[name] = values
            roles[name] = "category" if pa.types.is_string(values.type) else "number"
    if activity is not None and outcome_steps is not None:
        name = log.vocabulary[activity].label
        columns[name], roles[name] = _yes_or_no(outcome_steps < log.steps.size), "category"
        targets = [str(Item(name, "yes"))]

    notes = [f"Used {is_used.sum():,} of {counted(log.size, 'case')}, as they stood at --until {until}."]
    if left_out:
        notes.append(f"Left out what was not yet known then: {listed(left_out)}.")
    unit = next((name for name, role in roles.items() if role == "unit"), None)
    return CaseTable(pa.table(columns).filter(is_used), roles, unit, tuple(targets), tuple(notes))


def _named_item(text: str) -> Item:
    """The item or the column in a target or a landmark, which may be written with or without brackets."""
    return parse_terms(text)[0].items[0] if text.lstrip().startswith("[") else Item.from_label(text.strip())


def _outcome_activity(log: SequenceData, own: Sequence[TypedColumn], targets: Sequence[str]) -> int | None:
    """The activity that is the outcome, or None if the targets name columns of the case."""
    columns = [column.name for column in own]
    activities = []
    for item in map(_named_item, targets):
        if fold(item.attribute or item.value) in map(fold, columns):
            continue
        if (found := log.vocabulary.find(item)) is None or not log.baskets.item_counts[found]:
            hint = did_you_mean(item.attribute or item.value, [*columns, *log.vocabulary.values])
            raise OptionError(
                f"The outcome {item} is no activity, and no column with one value in a case.{hint}"
            )
        activities.append(found)
    if activities and len(targets) > 1:
        raise OptionError("An activity must be the only --target, since it decides which cases count.")
    return activities[0] if activities else None


def _case_columns(log: SequenceData, targets: Sequence[str]) -> tuple[TypedColumn, ...]:
    """The columns that describe whole cases, with their unit. One that a target names is never left out."""
    named = frozenset(Item.wildcard(item.attribute or item.value) for item in map(_named_item, targets))
    cases = log.read_case_columns(Binning(names=named)) if log.read_case_columns else None
    if cases is None:
        return ()
    cases.reading.require_answers()
    if cases.sampling_weights is not None:
        raise OptionError("The cases of a log cannot have sampling weights.")
    others = (column for column in cases.typed_columns if not cases.units or column.name != cases.units.name)
    return (*others, *filter(None, [cases.units]))


def _question_about_the_landmark(log: SequenceData, outcome_steps: Counts | None) -> InputError:
    """Offer the commonest activities, a time that most cases outlast, and the end, where they will do."""
    commonest = np.argsort(-log.baskets.item_counts, kind="stable")[:_MOST_OFFERED]
    landmarks = [item.label for item in log.vocabulary.items(commonest.tolist())]
    if log.times is not None:
        lengths = log.times[log.starts[1:] - 1] - log.times[log.starts[:-1]]
        if (early := float(np.quantile(lengths, 0.25))) > 0:
            landmarks.append(str(Duration.about(early, log.has_clock)))
    choices = []
    for landmark in landmarks:
        _, is_used = _landmark_steps(log, landmark, outcome_steps)
        if is_used.any() and (outcome_steps is None or _has_both_outcomes(log, outcome_steps[is_used])):
            meaning = f"what had happened by then, in {counted(is_used.sum(), 'case')}"
            choices.append(Choice(meaning, {"until": landmark}))
    if outcome_steps is None:
        choices.append(Choice("the outcome is settled only after the last event", {"until": END}))
    finding = "Later events must not predict the outcome. How far does a case's history go?"
    return AmbiguityError(finding, choices) if choices else InputError(f"{finding} Say it with --until.")


def _has_both_outcomes(log: SequenceData, outcome_steps: Counts) -> bool:
    """Whether some of these cases have the outcome, and some do not."""
    return 0 < int(np.count_nonzero(outcome_steps < log.steps.size)) < len(outcome_steps)


def _first_steps(log: SequenceData, items: Sequence[int]) -> Counts:
    """For each case, its first step with any of `items`, or a number past the end of the log."""
    firsts, _ = first_and_last_steps(log, np.array(items, np.int32), slice(0, log.size))
    return firsts.min(axis=1)


def _landmark_steps(log: SequenceData, until: str, outcome_steps: Counts | None) -> tuple[Counts, Flags]:
    """For each case, the step just past its history, and whether it gets that far without the outcome."""
    case_ends = log.starts[1:]
    duration = None
    with suppress(ValueError):
        duration = Duration.parse(until)
    if until.strip().lower() == END:
        if outcome_steps is not None:
            raise OptionError(
                "With --until end, the consequences of an activity would predict it. "
                "Name an earlier activity, or a time."
            )
        return case_ends, case_ends > log.starts[:-1]
    if duration is not None and (duration.unit or log.vocabulary.find(Item("", until.strip())) is None):
        ends = log.reaches(GapLimit(time=duration))[np.minimum(log.starts[:-1], log.steps.size - 1)]
        reaches_it = (ends < case_ends) & (case_ends > log.starts[:-1])
    else:
        item = _named_item(until)
        if (landmark := log.vocabulary.find(item)) is None:
            hint = did_you_mean(item.label, log.vocabulary.values)
            raise OptionError(
                f"--until takes an activity, a time such as 2d, or end, and not {until!r}.{hint}"
            )
        ends = _first_steps(log, [landmark]) + 1
        reaches_it = ends <= case_ends
    return ends, reaches_it if outcome_steps is None else reaches_it & (outcome_steps >= ends)


def _own_columns(
    log: SequenceData, own: Sequence[TypedColumn], history_ends: Counts, targets: Sequence[str]
) -> tuple[dict[str, pa.Array], dict[str, str], list[str]]:
    """The columns of the cases with their roles, and the names of those that would tell the future.

    A cell that the log fills in only after the landmark is blank, unless its column is the outcome.
    """
    outcomes = {fold(item.attribute or item.value) for item in map(_named_item, targets)}
    columns: dict[str, pa.Array] = {}
    roles: dict[str, str] = {}
    left_out = []
    for column in own:
        is_hidden = column.is_blank
        if fold(column.name) not in outcomes and column.role != "unit" and log.first_steps_with:
            is_hidden = is_hidden | (log.first_steps_with(column.name) >= history_ends)
            if is_hidden.all() or _PATH_COLUMN.fullmatch(fold(column.name)):
                left_out.append(column.name)
                continue
        if isinstance(column, CategoryColumn):
            codes = pa.array(column.codes, mask=is_hidden)
            columns[column.name] = pa.array(column.labels, pa.string()).take(codes)
        elif isinstance(column, NumberColumn):
            values = pa.array(column.values, mask=is_hidden | np.isnan(column.values))
            columns[column.name] = values if column.role == "number" else _as_timestamps(values)
        else:
            cells = [", ".join(column.labels[code] for code in row) for row in column.codes.rows()]
            columns[column.name] = pa.array(cells, pa.string(), mask=is_hidden)
        roles[column.name] = column.role
    return columns, roles, left_out


def _as_timestamps(seconds: pa.Array) -> pa.Array:
    return seconds.cast(pa.int64(), safe=False).cast(pa.timestamp("s"))


def _described(history: SequenceData, is_used: Flags) -> Iterator[tuple[str, pa.Array]]:
    """Columns for how often each activity occurs, which of two came first, and the time between them."""
    events = Ragged(history.steps.offsets[history.starts], history.steps.values)
    if np.ptp(events.lengths[is_used]):
        yield LENGTH_COLUMN, pa.array(events.lengths)
    case_counts = history.baskets.item_counts
    commonest = np.argsort(-case_counts, kind="stable")[: min(_MOST_COUNTED, np.count_nonzero(case_counts))]
    for item in commonest.tolist():
        times = np.bincount(history.owners[history.step_rows.tidlists[item]], minlength=history.size)
        name = history.vocabulary[item].label
        if times[is_used].min() < times[is_used].max():
            yield (name, _yes_or_no(times > 0)) if times.max() == 1 else (f"{name} count", pa.array(times))
    yield from _described_in_pairs(history, commonest[:_MOST_PAIRED].astype(np.int32))


def _described_in_pairs(history: SequenceData, items: Ids) -> Iterator[tuple[str, pa.Array]]:
    """Order and time are those of each activity's first occurrence, and blank unless a case has both."""
    firsts, lasts = first_and_last_steps(history, items, slice(0, history.size))
    names = [item.label for item in history.vocabulary.items(items.tolist())]
    for one, other in combinations(range(len(items)), 2):
        has_both = (lasts[:, one] >= 0) & (lasts[:, other] >= 0)
        steps = firsts[has_both][:, [one, other]]
        # A wait reads best with its activities in their usual order.
        is_usually_reversed = np.sign(steps[:, 0] - steps[:, 1]).sum() > 0
        first, second = (other, one) if is_usually_reversed else (one, other)
        pair = f"{names[first]} and {names[second]}"
        orders = np.full(history.size, -1, np.int8)
        orders[has_both] = 1 + np.sign(steps[:, 0] - steps[:, 1])
        if len(np.unique(orders[has_both])) > 1:
            labels = [
                f"{names[one]} before {names[other]}",
                "together",
                f"{names[other]} before {names[one]}",
            ]
            yield f"order of {pair}", pa.array(labels).take(pa.array(orders, mask=~has_both))
        if history.times is not None:
            waits = np.full(history.size, np.nan)
            waits[has_both] = np.abs(history.times[steps[:, 1]] - history.times[steps[:, 0]])
            if len(np.unique(waits[has_both])) >= _FEWEST_DISTINCT_WAITS:
                unit, amounts = _in_a_fitting_unit(waits, history.has_clock)
                yield f"{unit} between {pair}", pa.array(amounts, mask=~has_both)


def _in_a_fitting_unit(waits: Ratios, has_clock: bool) -> tuple[str, Ratios]:
    """The name of the unit that suits the median of some times, and the times in it."""
    unit = Duration.about(float(np.nanmedian(waits[waits > 0])), has_clock).unit
    return _UNIT_NAMES[unit], np.round(waits / SECONDS_IN.get(unit, 1), 3)


def _yes_or_no(flags: Flags) -> pa.Array:
    return pa.array(["no", "yes"]).take(flags.astype(np.int8))
