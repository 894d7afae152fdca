"""The cases that break statements, as records with the events and the time that passed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_ratios, arrow_strings
from kbr.core.sequences import SequenceData
from kbr.io.labels import set_labels
from kbr.knowledge.statements import Statement
from kbr.runtime.arrays import Counts, Indices
from kbr.temporal.conformance import NO_STEP, Conformance


class CaseBreaches:
    """The first breach of each statement in each case, in the order of the cases."""

    def __init__(self, log: SequenceData, checked: Sequence[tuple[Statement, Conformance]]) -> None:
        self._log, self._labels = log, [statement.label for statement, _ in checked]
        found = np.concatenate(
            [_first_breaches(number, each) for number, (_, each) in enumerate(checked)], axis=1
        )
        in_order = found[:, np.argsort(found[0], kind="stable")]
        self.cases, self._statements, self._steps, self._partners, self._times_broken = in_order

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def case_count(self) -> int:
        """The cases that break anything."""
        return int(np.count_nonzero(np.diff(self.cases, prepend=-1)))

    def to_arrow(self, most: int | None = None) -> pa.Table:
        """A record for each breach.

        `event` is the step at which the statement applied. `nearest` is the nearest step with its right side,
        if the case has one in that direction, and `passed` is the time between the two.
        """
        log, first = self._log, slice(most)
        steps, partners = self._steps[first], self._partners[first]
        columns = {
            "case": case_names(log, self.cases[first]),
            "breaks": arrow_strings(self._labels).take(arrow_array(self._statements[first])),
            "times": arrow_array(self._times_broken[first]),
            "event": self._events(steps),
            "at": self._moments(steps),
            "nearest": self._events(partners),
            "nearest_at": self._moments(partners),
        }
        if log.times is not None:
            passed = np.where(partners == NO_STEP, np.nan, np.abs(log.times[partners] - log.times[steps]))
            columns["passed_seconds" if log.has_clock else "passed"] = arrow_ratios(passed)
        return pa.table(columns)

    def _events(self, steps: Counts) -> pa.Array:
        labels = set_labels(self._log.vocabulary, self._log.steps.take(np.maximum(steps, 0)))
        return labels.take(arrow_array(np.arange(len(steps)), missing=steps == NO_STEP))

    def _moments(self, steps: Counts) -> pa.Array:
        """When some steps took place: by the clock, in the log's own numbers, or as places in a case."""
        log, is_missing = self._log, steps == NO_STEP
        if log.times is None:
            return arrow_array(steps - log.starts[log.owners[steps]] + 1, missing=is_missing)
        if not log.has_clock:
            return arrow_array(log.times[steps], missing=is_missing)
        texts = np.datetime_as_string(log.times[steps].astype("datetime64[s]")).tolist()
        return arrow_strings(texts).take(arrow_array(np.arange(len(steps)), missing=is_missing))


def _first_breaches(statement: int, checked: Conformance) -> Counts:
    """Five rows with a column for each breaking case: case, statement, step, partner, and how often."""
    broken = np.flatnonzero(checked.is_broken)
    is_first = np.diff(checked.cases[broken], prepend=-1) > 0
    firsts, times = broken[is_first], np.diff(np.flatnonzero(is_first), append=len(broken))
    statements = np.full(len(firsts), statement)
    return np.array(
        [checked.cases[firsts], statements, checked.steps[firsts], checked.partners[firsts], times]
    )


def case_names(log: SequenceData, cases: Indices) -> pa.Array:
    """How the user finds each of some cases: by its id, or else by its number from 1."""
    return arrow_array(cases + 1) if log.case_ids is None else log.case_ids.take(arrow_array(cases))
