"""Small logs with times, and what it means to hold a pattern or a law, straight from the definitions.

A case is a list of steps, and a step is a time with a set of letters. A pattern is a tuple of sorted tuples.
"""

from collections import Counter
from decimal import Decimal
from itertools import accumulate, combinations

import numpy as np
from hypothesis import strategies as st

from kbr.core.dataset import Reading
from kbr.core.gaps import NO_GAP_LIMIT, Duration, GapLimit
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.sequences import SequenceData, patterns_in
from kbr.core.vocabulary import Vocabulary

LETTERS = "abcd"

_steps = st.tuples(st.integers(1, 3), st.frozensets(st.sampled_from(LETTERS), min_size=1, max_size=2))
cases = st.lists(_steps, min_size=1, max_size=5).map(
    lambda steps: list(zip(accumulate(wait for wait, _ in steps), (items for _, items in steps), strict=True))
)
logs = st.lists(cases, min_size=1, max_size=5)
steps = st.frozensets(st.sampled_from(LETTERS), min_size=1, max_size=2).map(sorted).map(tuple)
patterns = st.lists(steps | st.sampled_from(LETTERS).map(tuple), min_size=1, max_size=4).map(tuple)
durations = st.integers(1, 5).map(lambda length: Duration(Decimal(length), ""))
gap_limits = st.builds(GapLimit, st.none() | st.integers(1, 3), st.none() | durations)


def data_of(log):
    steps = [step for case in log for step in case]
    return SequenceData(
        Vocabulary([""] * len(LETTERS), list(LETTERS)),
        Ragged.of(sorted(map(LETTERS.index, items)) for _, items in steps),
        offsets_of(np.array(list(map(len, log)), int)),
        Reading("the log", "events", "a log"),
        times=np.array([time for time, _ in steps], np.float64),
    )


def edges_of(patterns):
    return Ragged.of(
        [2 * LETTERS.index(item) + (place > 0) for step in pattern for place, item in enumerate(step)]
        for pattern in patterns
    )


def patterns_of(edges):
    return [tuple(tuple(LETTERS[item] for item in step) for step in each) for each in patterns_in(edges)]


def is_near(case, first, second, limit):
    """Whether the step at `second` may follow the one at `first`."""
    return (
        first < second
        and (limit.steps is None or second - first <= limit.steps)
        and (limit.time is None or case[second][0] - case[first][0] <= limit.time.length)
    )


def ends(case, pattern, limit=NO_GAP_LIMIT):
    found = [at for at, (_, items) in enumerate(case) if set(pattern[-1]) <= items]
    if len(pattern) == 1:
        return found
    before = ends(case, pattern[:-1], limit)
    return [at for at in found if any(is_near(case, end, at, limit) for end in before)]


def count(log, pattern, limit=NO_GAP_LIMIT):
    return sum(bool(ends(case, pattern, limit)) for case in log)


def frequent(log, min_count, limit):
    counts = Counter()
    for case in log:
        ending_at = []
        for at, (_, items) in enumerate(case):
            parts = [part for size in range(len(items)) for part in combinations(sorted(items), size + 1)]
            prefixes = {()}.union(*(ending_at[end] for end in range(at) if is_near(case, end, at, limit)))
            ending_at.append({(*prefix, part) for prefix in prefixes for part in parts})
        counts.update(set().union(*ending_at))
    return {pattern: number for pattern, number in counts.items() if number >= min_count}


def breaches(case, law):
    """The steps of a case at which a `TemporalLaw` is broken."""
    left, right = (set(side[0].values) for side in (law.left, law.right))

    def is_answered(at):
        return any(
            is_near(case, *((other, at) if law.looks_back else (at, other)), law.limit)
            for other, (_, items) in enumerate(case)
            if items & right
        )

    return [at for at, (_, items) in enumerate(case) if items & left and is_answered(at) == law.negated]
