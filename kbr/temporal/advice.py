"""What kbr can do with an event log, for a user who has given one to a command for tables."""

import shlex
from collections.abc import Iterable

import numpy as np

from kbr.core.columns import CategoryColumn, TypedColumn
from kbr.core.sequences import SequenceData
from kbr.messages.errors import OptionError
from kbr.messages.text import aligned, counted, listed
from kbr.temporal.cases import case_columns, tells_the_whole_path

_MOST_OUTCOMES = 6  # of each kind


def commands_for_a_log(path: str | None) -> list[tuple[str, str]]:
    """Each command that takes a log as its cases, and what it gives."""
    log = shlex.quote(path) if path else "LOG"
    return [
        (f"kbr discover {log} --target OUTCOME", "what in a case's history goes with an outcome"),
        (f"kbr suggest {log}", "the laws of its process"),
        (f"kbr sequences {log}", "its common patterns; with -k, those that the laws do not explain"),
    ]


def command_lines(commands: Iterable[tuple[str, str]]) -> list[str]:
    """Commands as indented lines, each with its meaning in a comment."""
    return aligned(("", command, f"# {meaning}") for command, meaning in commands)


def request_for_a_target(log: SequenceData, least_cases: int) -> OptionError:
    """The answer to `discover` without a target. A finding needs `least_cases`, and as many without it."""
    opening = f"{log.reading.source} is an event log of {counted(log.size, 'case')}"
    if log.size < 2 * least_cases:
        opening += ", which are too few to prove anything"
    lines = [f"{opening}. For a log, discover needs a --target. You can run:"]
    lines += command_lines(commands_for_a_log(log.reading.path))

    case_counts = log.baskets.item_counts
    commonest = np.argsort(-case_counts, kind="stable").tolist()
    outcomes = {
        "an activity": [log.vocabulary[each].label for each in commonest if 0 < case_counts[each] < log.size],
        "a column of the case": [column.name for column in case_columns(log) if _may_be_an_outcome(column)],
    }
    kinds = [f"{kind} ({listed(names, _MOST_OUTCOMES)})" for kind, names in outcomes.items() if names]
    lines.append(
        f"The outcome may be {', or '.join(kinds)}."
        if kinds
        else "It has no outcome to study: its cases differ in no activity and in no column of their own."
    )
    lines.append("To take each event as a row instead, say --layout table.")
    return OptionError("\n".join(lines))


def _may_be_an_outcome(column: TypedColumn) -> bool:
    is_constant = isinstance(column, CategoryColumn) and len(np.unique(column.codes)) < 2
    return not (is_constant or column.role == "unit" or tells_the_whole_path(column))
