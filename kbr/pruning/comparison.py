"""Every way to shrink one set of rules, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kbr.core.rules import RuleTable
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import KbrError
from kbr.options.pruning import PruneOptions
from kbr.pruning.reductions.chain import REDUCTIONS, check_names, reduce_rules
from kbr.pruning.verdicts import Pruning, prune_rules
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
    pruning: Pruning  # by the knowledge alone
    trials: list[Trial]
    skipped: dict[str, str]  # the methods that these rules do not allow, and why


def compare_methods(rules: RuleTable, knowledge: Knowledge, options: PruneOptions) -> Trials:
    """Each reduction, and the chain of `options.reduce`, without the knowledge and after it."""
    check_names(options.reduce)
    pruning = prune_rules(rules, knowledge, replace(options, reduce=()))
    chains: dict[str, Sequence[str]] = {NO_METHOD: (), **{name: [name] for name in REDUCTIONS}}
    if options.reduce:
        chains[" + ".join(options.reduce)] = options.reduce
    # With no statements there is one start, as the second key is the first.
    starts = {0: np.arange(len(pruning.rules)) < pruning.given, len(knowledge): pruning.kept}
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
    return Trials(pruning, trials[:1] + _steps(pruning) + trials[1:], skipped)


def _left_by(names: Sequence[str], start: Flags, pruning: Pruning) -> tuple[int, float]:
    rules, gain, stays = pruning.rules.take(start), pruning.options.min_improvement, start.copy()
    stays[start] = reduce_rules(rules, names, min_improvement=gain, theory=pruning.theory).by < 0
    return int(stays.sum()), int((~stays[: pruning.given]).sum()) / max(1, pruning.given)


def _steps(pruning: Pruning) -> list[Trial]:
    """The knowledge alone, between none of its statements and all."""
    return [
        Trial(NO_METHOD, statements, pruning.given - pruned, pruned / max(1, pruning.given))
        for statements, pruned in pruning.curve()[1:-1]
    ]
