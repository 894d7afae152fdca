"""Every way to shrink one set of rules, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kbr.messages.errors import KbrError
from kbr.pruning.reductions.chain import REDUCTIONS, reduce_rules
from kbr.pruning.verdicts import Pruning
from kbr.runtime import progress
from kbr.runtime.arrays import Flags

NO_METHOD = "none"


class MethodTrial(NamedTuple):
    """How many rules one method leaves, after the first so many statements have pruned them."""

    method: str
    statements: int
    left: int
    ratio: float  # the share of the rules given that were removed


@dataclass(frozen=True, eq=False)
class Trials:
    """The result of `kbr compare`."""

    trials: list[MethodTrial]
    skipped: dict[str, str]  # the methods that these rules do not allow, each with the reason


def compare_methods(pruning: Pruning, chain: Sequence[str]) -> Trials:
    """Try each reduction, and those of `chain` together, without the knowledge and after `pruning` by it."""
    methods: dict[str, Sequence[str]] = {NO_METHOD: (), **{name: [name] for name in REDUCTIONS}}
    if chain:
        methods[" + ".join(chain)] = chain
    # These are the rules to start from, by the number of statements. With none, there is one start.
    starts = {0: np.arange(len(pruning.rules)) < pruning.given, len(pruning.knowledge): pruning.kept}
    trials, skipped = [], {}
    with progress.task("Comparing", len(methods)) as advance:
        for method, reductions in methods.items():
            for statements, start in starts.items():
                if "synonyms" in reductions and not statements:
                    continue
                try:
                    trials.append(
                        MethodTrial(method, statements, *_left_and_ratio(reductions, start, pruning))
                    )
                except KbrError as refusal:
                    skipped[method] = str(refusal)
            advance(1)
    without_anything, *others = trials
    return Trials([without_anything, *_with_first_statements(pruning), *others], skipped)


def _left_and_ratio(reductions: Sequence[str], start: Flags, pruning: Pruning) -> tuple[int, float]:
    """How many of the rules `start` the reductions leave, and the share of the rules given that are gone."""
    removals = reduce_rules(
        pruning.rules,
        reductions,
        start,
        min_improvement=pruning.options.min_improvement,
        theory=pruning.theory,
    )
    stays = start & (removals.by < 0)
    gone = int(np.count_nonzero(~stays[: pruning.given]))
    return int(np.count_nonzero(stays)), gone / max(1, pruning.given)


def _with_first_statements(pruning: Pruning) -> list[MethodTrial]:
    """Trials of the knowledge alone, for numbers of statements between none and all."""
    return [
        MethodTrial(NO_METHOD, statements, pruning.given - pruned, pruned / max(1, pruning.given))
        for statements, pruned in pruning.curve()[1:-1]
    ]
