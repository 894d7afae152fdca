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


class Trial(NamedTuple):
    """What a method leaves after the first so many statements have pruned."""

    method: str
    statements: int
    left: int
    ratio: float  # the share of the rules given that went


@dataclass(frozen=True, eq=False)
class Trials:
    trials: list[Trial]
    skipped: dict[str, str]  # the methods that these rules do not allow, and why


def compare_methods(pruning: Pruning, chain: Sequence[str]) -> Trials:
    """Each reduction, and those of `chain` in turn, without the knowledge and after `pruning` by it."""
    chains: dict[str, Sequence[str]] = {NO_METHOD: (), **{name: [name] for name in REDUCTIONS}}
    if chain:
        chains[" + ".join(chain)] = chain
    # With no statements there is one start, as the second key is the first.
    starts = {0: np.arange(len(pruning.rules)) < pruning.given, len(pruning.knowledge): pruning.kept}
    trials, skipped = [], {}
    with progress.task("Comparing", len(chains)) as advance:
        for method, names in chains.items():
            for statements, start in starts.items():
                try:
                    if statements or "synonyms" not in names:
                        trials.append(Trial(method, statements, *_left_by(names, start, pruning)))
                except KbrError as refusal:
                    skipped[method] = str(refusal)
            advance(1)
    return Trials(trials[:1] + _steps(pruning) + trials[1:], skipped)


def _left_by(names: Sequence[str], start: Flags, pruning: Pruning) -> tuple[int, float]:
    gain = pruning.options.min_improvement
    stays = start & (
        reduce_rules(pruning.rules, names, start, min_improvement=gain, theory=pruning.theory).by < 0
    )
    return int(stays.sum()), int((~stays[: pruning.given]).sum()) / max(1, pruning.given)


def _steps(pruning: Pruning) -> list[Trial]:
    """The knowledge alone, between none of its statements and all."""
    return [
        Trial(NO_METHOD, statements, pruning.given - pruned, pruned / max(1, pruning.given))
        for statements, pruned in pruning.curve()[1:-1]
    ]
