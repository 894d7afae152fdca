"""The point at which each case of a log is described.

A case that ends early has fewer events, which would seem to predict its end. The remedy is *landmarking*
(Anderson, Cain and Gelber, 1983): take only the cases that reach a landmark without the outcome, and describe
each by what had happened by then. Whether a case counts must never depend on its own later events.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kbr.core.gaps import Duration, GapLimit
from kbr.core.items import Item
from kbr.core.sequences import SequenceData
from kbr.knowledge.targets import named_by
from kbr.messages.errors import InputError, OptionError, did_you_mean
from kbr.messages.questions import AmbiguityError, Choice
from kbr.messages.text import counted
from kbr.runtime.arrays import Counts, Flags

END = "end"

_MOST_OFFERED = 5
# An activity ends its case if it comes last this often, and in this share of its occurrences.
_FEWEST_ENDINGS, _LEAST_SHARE_LAST = 10, 0.95


class Onsets(NamedTuple):
    """When each case's outcome became known."""

    steps: Counts  # A number past the end of the log if it never did, or the log does not say when.
    is_activity: bool  # Otherwise it is a column of the case.

    @classmethod
    def of_activity(cls, log: SequenceData, activity: int) -> "Onsets":
        return cls(first_steps(log, activity), is_activity=True)

    @classmethod
    def of_columns(cls, log: SequenceData, names: Iterable[str]) -> "Onsets":
        """A column that most cases have from their first step was added afterwards, so it has no time."""
        steps = np.full(log.size, log.steps.size)
        for filled in map(log.first_steps_with, names) if log.first_steps_with else ():
            has_value = filled < log.starts[1:]
            if 2 * np.count_nonzero(has_value & (filled > log.starts[:-1])) > np.count_nonzero(has_value):
                np.minimum(steps, filled, out=steps, where=has_value)
        return cls(steps, is_activity=False)

    def are_all_alike(self, log: SequenceData, is_used: Flags) -> bool:
        """Whether the outcome is an activity that all of some cases have, or none."""
        return self.is_activity and len(np.unique(self.steps[is_used] < log.steps.size)) < 2


class HistoryEnds(NamedTuple):
    """Where a landmark cuts each case."""

    steps: Counts  # The step just past its history.
    is_reached: Flags  # Whether it gets that far without the outcome.
    are_whole_cases: bool = False
    may_have_ended: bool = False  # Whether some of those cases may be over, with no event that says so.
    notes: tuple[str, ...] = ()


def first_steps(log: SequenceData, activity: int) -> Counts:
    """For each case, its first step with an activity, or a number past the end of the log."""
    steps, firsts = log.step_rows.tidlists[activity], np.full(log.size, log.steps.size)
    np.minimum.at(firsts, log.owners[steps], steps)
    return firsts


def history_ends(log: SequenceData, until: str, onsets: Onsets | None) -> HistoryEnds:
    """Cut the cases at `until`. `onsets` is None if the log does not have the outcome."""
    case_ends = log.starts[1:]
    if until.strip().lower() == END:
        if onsets is not None and onsets.is_activity:
            raise OptionError(
                "With --until end, the consequences of an activity would predict it. "
                "Name an earlier activity, or a time."
            )
        return HistoryEnds(case_ends, case_ends > log.starts[:-1], are_whole_cases=True)
    if duration := _duration_in(log, until):
        return _cut_at_time(log, duration, onsets)
    ends = first_steps(log, _activity_in(log, until)) + 1
    return HistoryEnds(ends, (ends <= case_ends) & _is_undecided(ends, onsets))


def question_about_the_landmark(log: SequenceData, onsets: Onsets | None) -> InputError:
    """Offer the commonest activities, a time that most cases outlast, and the end, where they will do."""
    commonest = np.argsort(-log.baskets.item_counts, kind="stable")[:_MOST_OFFERED]
    landmarks = [item.label for item in log.vocabulary.items(commonest.tolist())]
    if log.times is not None:
        lengths = log.times[log.starts[1:] - 1] - log.times[log.starts[:-1]]
        if (early := float(np.quantile(lengths, 0.25))) > 0:
            landmarks.append(str(Duration.about(early, log.has_clock)))
    choices = []
    for landmark in landmarks:
        is_used = history_ends(log, landmark, onsets).is_reached
        if is_used.any() and not (onsets and onsets.are_all_alike(log, is_used)):
            meaning = f"what had happened by then, in {counted(is_used.sum(), 'case')}"
            choices.append(Choice(meaning, {"until": landmark}))
    if not (onsets and onsets.is_activity):
        choices.append(Choice("the outcome is settled only after the last event", {"until": END}))
    finding = "Later events must not predict the outcome. How far does a case's history go?"
    return AmbiguityError(finding, choices) if choices else InputError(f"{finding} Say it with --until.")


def _is_undecided(ends: Counts, onsets: Onsets | None) -> Flags:
    """Whether each case's history is without the outcome."""
    return np.ones(len(ends), bool) if onsets is None else onsets.steps >= ends


def _cut_at_time(log: SequenceData, duration: Duration, onsets: Onsets | None) -> HistoryEnds:
    """Take the cases that are at risk a time after their first event, whether or not they are seen again."""
    if (times := log.times) is None:
        log.reading.require_answers()  # The times may only wait for an answer about the order of dates.
        raise InputError(
            f"{log.reading.source} gives only the order of its events and no times, so --until {duration} "
            "cannot be measured. Give its --time-column, or name an activity."
        )
    firsts, case_ends = np.minimum(log.starts[:-1], log.steps.size - 1), log.starts[1:]
    ends = log.reaches(GapLimit(time=duration))[firsts]
    is_at_risk = (case_ends > log.starts[:-1]) & _is_undecided(ends, onsets)

    notes = []
    is_too_recent = is_at_risk & (log.deadlines(firsts, duration) > times.max())
    if is_too_recent.any():
        cases = counted(is_too_recent.sum(), "case")
        notes.append(f"Left out {cases} that began less than {duration} before the log ends.")
    is_at_risk &= ~is_too_recent

    final_activities = [] if onsets is None else _final_activities(log, onsets)
    for activity in final_activities:
        has_ended = is_at_risk & (first_steps(log, activity) < ends)
        if has_ended.any():
            cases = counted(has_ended.sum(), "case")
            notes.append(f"Left out {cases} that had ended by then, with {log.vocabulary[activity]}.")
        is_at_risk &= ~has_ended
    may_have_ended = bool((ends == case_ends)[is_at_risk].any())
    return HistoryEnds(ends, is_at_risk, may_have_ended=may_have_ended, notes=tuple(notes))


def _final_activities(log: SequenceData, onsets: Onsets) -> list[int]:
    """The activities that plainly end a case: they nearly always come last, and never before the outcome."""
    activities, steps = log.steps.values, log.steps.owners
    cases = log.owners[steps]

    def count(is_counted: Flags) -> Counts:
        return np.bincount(activities[is_counted], minlength=len(log.vocabulary))

    is_last = steps == log.starts[1:][cases] - 1
    last, earlier = count(is_last), count(~is_last)
    before_outcome = count((steps < onsets.steps[cases]) & (onsets.steps[cases] < log.steps.size))
    comes_last = (last >= _FEWEST_ENDINGS) & (last >= _LEAST_SHARE_LAST * (last + earlier))
    return list(map(int, np.flatnonzero(comes_last & (before_outcome == 0))))


def _duration_in(log: SequenceData, until: str) -> Duration | None:
    """The time that a landmark gives. A plain number is an activity if the log has one of that name."""
    with suppress(ValueError):
        duration = Duration.parse(until)
        if duration.unit or log.vocabulary.find(Item("", until.strip())) is None:
            return duration
    return None


def _activity_in(log: SequenceData, until: str) -> int:
    item = named_by([until.strip()])[0]
    if (activity := log.vocabulary.find(item)) is None:
        hint = did_you_mean(item.label, log.vocabulary.values)
        raise OptionError(
            f"The landmark (--until) is an activity, a time such as 2d, or end, and no case of "
            f"{log.reading.source} has {item}.{hint}"
        )
    return activity
