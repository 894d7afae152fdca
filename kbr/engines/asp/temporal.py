"""The verdicts of clingo on sequential patterns and rules, from `encodings/temporal.lp`."""

from collections.abc import Iterator
from fractions import Fraction
from math import gcd, lcm

import numpy as np

from kbr.core.gaps import Duration, GapLimit
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.sequences import steps_of
from kbr.engines.asp.facts import facts
from kbr.engines.asp.solver import Solver, answer_in_child, program
from kbr.knowledge.temporal_theory import OrderLaw, StatedRule, StepLaw, TemporalTheory
from kbr.messages.errors import LimitError
from kbr.runtime.arrays import Flags
from kbr.runtime.threads import batches, run_tasks

_LARGEST_NUMBER = 2**30  # clingo's integers have 32 bits, and the encoding adds two of them.
_PATTERNS_A_PROGRAM = 50_000


def redundant_by_clingo(theory: TemporalTheory, edges: Ragged, are_rules: bool) -> Flags:
    """Whether each row of edges is redundant. Many rows are shared among child processes."""
    parts = batches(edges.size, _PATTERNS_A_PROGRAM)

    def judge(part: slice) -> Flags:
        text = program(["temporal"], _facts(theory, edges.view(part), are_rules), "redundant/1")
        answer = answer_in_child(text) if len(parts) > 1 else Solver(text).answer()
        return np.isin(np.arange(part.stop - part.start), answer.column("redundant"))

    return np.concatenate(run_tasks(judge, parts, "Verifying"))


def _facts(theory: TemporalTheory, edges: Ragged, are_rules: bool) -> str:
    """The facts of the laws, and of the patterns or rules that are the rows of `edges`."""
    stated = [(number, law) for number, law in enumerate(theory.laws) if isinstance(law, StatedRule)]
    all_steps, starts = steps_of(edges)
    stated_steps = Ragged.of(step for _, law in stated for step in law.steps)
    steps, (ids, stated_ids) = ItemSets.intern(all_steps, stated_steps)
    patterns, numbers = Ragged(starts, ids), np.arange(edges.size)
    positions = np.arange(len(ids)) - starts[patterns.owners] + 1  # of each step in its pattern, from 1
    stated_laws = [number for number, law in stated for _ in law.steps]
    stated_positions = [position for _, law in stated for position in range(1, len(law.steps) + 1)]
    parts = [
        *_law_facts(theory),
        facts("stated_step", stated_laws, stated_positions, stated_ids),
        facts("member", steps.members.owners, steps.members.values),
        facts("step", patterns.owners, positions, ids),
        facts("length", numbers, patterns.lengths),
        facts("rule", numbers) if are_rules else "",
    ]
    return "\n".join(parts)


def _law_facts(theory: TemporalTheory) -> Iterator[str]:
    """The facts of the run's limit on gaps, and of each law with its own limit."""
    scale = _TimeScale(theory)
    yield from (f"limit({measure},{amount})." for measure, amount in scale.amounts(theory.limit))
    for number, law in enumerate(theory.laws):
        if isinstance(law, StepLaw):
            yield f"holds_within({number},{law.right})."
            yield from (f"needs({number},{item})." for item in law.left)
            continue
        if isinstance(law, OrderLaw):
            yield f"order({number},{'earlier' if law.looks_back else 'later'},{law.left},{law.right})."
        else:
            yield f"stated({number},{len(law.steps)})."
        yield from (f"bound({number},{measure},{amount})." for measure, amount in scale.amounts(law.limit))


class _TimeScale:
    """Writes times as whole multiples of their greatest common divisor, since clingo has only integers."""

    def __init__(self, theory: TemporalTheory) -> None:
        self._limit = theory.limit.time
        times = [law.limit.time for law in theory.laws if not isinstance(law, StepLaw)]
        lengths = [Fraction(time.length) for time in (self._limit, *times) if time and self._is_usable(time)]
        self._tick = Fraction(
            gcd(*(length.numerator for length in lengths)), lcm(*(length.denominator for length in lengths))
        )
        if self._limit and Fraction(self._limit.length) / self._tick >= _LARGEST_NUMBER:
            raise LimitError(
                f"Beside a limit of {self._limit}, the times of the laws are too fine for clingo. Round them."
            )

    def _is_usable(self, time: Duration) -> bool:
        """Whether a time is in the same kind of unit as the run's limit, and no longer."""
        limit = self._limit
        return limit is not None and bool(time.unit) == bool(limit.unit) and time.length <= limit.length

    def amounts(self, limit: GapLimit) -> Iterator[tuple[str, int]]:
        """The bound that a limit sets on "steps" and on "time", where it sets one, as clingo's integers.

        A time that cannot meet the run's limit gets a number that is larger than that limit.
        """
        if limit.steps is not None:
            yield "steps", min(limit.steps, _LARGEST_NUMBER)
        if limit.time is not None:
            is_usable = self._is_usable(limit.time)
            yield "time", int(Fraction(limit.time.length) / self._tick) if is_usable else _LARGEST_NUMBER
