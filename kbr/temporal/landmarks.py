"""The point at which each case of a log is described.

A case that ends early has fewer events, which would seem to predict its end. The remedy is *landmarking*
(Anderson, Cain and Gelber, 1983): take only the cases that reach a landmark without the outcome, and describe
each by what had happened by then.
"""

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


class HistoryEnds(NamedTuple):
    """Where a landmark cuts each case."""

    steps: Counts  # The step just past its history.
    is_reached: Flags  # Whether it gets that far without the outcome.


def first_steps(log: SequenceData, activity: int) -> Counts:
    """For each case, its first step with an activity, or a number past the end of the log."""
    steps, firsts = log.step_rows.tidlists[activity], np.full(log.size, log.steps.size)
    np.minimum.at(firsts, log.owners[steps], steps)
    return firsts


def history_ends(log: SequenceData, until: str, outcome_steps: Counts | None) -> HistoryEnds:
    """Cut the cases at `until`. If the outcome is an activity, `outcome_steps` has its `first_steps`."""
    case_ends = log.starts[1:]
    has_events = case_ends > log.starts[:-1]
    if until.strip().lower() == END:
        if outcome_steps is not None:
            raise OptionError(
                "With --until end, the consequences of an activity would predict it. "
                "Name an earlier activity, or a time."
            )
        return HistoryEnds(case_ends, has_events)
    if duration := _duration_in(log, until):
        ends = log.reaches(GapLimit(time=duration))[np.minimum(log.starts[:-1], log.steps.size - 1)]
        is_reached = (ends < case_ends) & has_events
    else:
        ends = first_steps(log, _activity_in(log, until)) + 1
        is_reached = ends <= case_ends
    return HistoryEnds(ends, is_reached if outcome_steps is None else is_reached & (outcome_steps >= ends))


def has_both_outcomes(log: SequenceData, outcome_steps: Counts) -> bool:
    """Whether some of these cases have the outcome, and some do not."""
    return 0 < int(np.count_nonzero(outcome_steps < log.steps.size)) < len(outcome_steps)


def question_about_the_landmark(log: SequenceData, outcome_steps: Counts | None) -> InputError:
    """Offer the commonest activities, a time that most cases outlast, and the end, where they will do."""
    commonest = np.argsort(-log.baskets.item_counts, kind="stable")[:_MOST_OFFERED]
    landmarks = [item.label for item in log.vocabulary.items(commonest.tolist())]
    if log.times is not None:
        lengths = log.times[log.starts[1:] - 1] - log.times[log.starts[:-1]]
        if (early := float(np.quantile(lengths, 0.25))) > 0:
            landmarks.append(str(Duration.about(early, log.has_clock)))
    choices = []
    for landmark in landmarks:
        is_used = history_ends(log, landmark, outcome_steps).is_reached
        if is_used.any() and (outcome_steps is None or has_both_outcomes(log, outcome_steps[is_used])):
            meaning = f"what had happened by then, in {counted(is_used.sum(), 'case')}"
            choices.append(Choice(meaning, {"until": landmark}))
    if outcome_steps is None:
        choices.append(Choice("the outcome is settled only after the last event", {"until": END}))
    finding = "Later events must not predict the outcome. How far does a case's history go?"
    return AmbiguityError(finding, choices) if choices else InputError(f"{finding} Say it with --until.")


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
