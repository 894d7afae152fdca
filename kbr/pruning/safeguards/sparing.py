"""The safeguards, applied in turn to the rules that logic calls redundant."""

from typing import NamedTuple

import numpy as np

from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.options.pruning import Criterion
from kbr.pruning.backing import Backing
from kbr.pruning.cores import cores_of
from kbr.pruning.safeguards.exception import (
    Exceptions,
    FisherLevels,
    find_exceptions,
    has_one_conclusion,
)
from kbr.pruning.safeguards.screening import worth_testing
from kbr.pruning.safeguards.stated import find_stated
from kbr.pruning.safeguards.stranded import find_stranded, missing_cores
from kbr.pruning.safeguards.unbacked import find_unbacked
from kbr.runtime.arrays import Counts, Flags


class Spared(NamedTuple):
    """The indices of the rules that each safeguard spares."""

    unbacked: Counts
    exceptions: Exceptions
    stranded: Counts
    stated: dict[int, int]  # the rules that one would have spared, each with the statement that says it


def spare(
    rules: RuleTable,
    redundant: Flags,
    engine: NativeEngine,
    backing: Backing | None,
    criterion: Criterion,
    threshold: float,
) -> Spared:
    """Find the `redundant` rules that must not be pruned. Without `backing`, only the stranded ones are."""
    to_prune = redundant.copy()
    if engine.theory.pairings:
        # A link such as `~` claims no confidence, so the data cannot go against it.
        to_prune &= engine.linked(rules) < 0
    unbacked = np.zeros(0, np.int64)
    if backing and not backing.all_backed:
        unbacked = np.flatnonzero(find_unbacked(rules, to_prune, backing, criterion))
        to_prune[unbacked] = False
    exceptions, stranded = _exceptions_and_stranded(rules, to_prune, engine, backing, threshold)

    stated = find_stated(rules, np.concatenate([unbacked, exceptions.rules, stranded]), engine.theory)
    stated_indices = list(stated)
    return Spared(
        unbacked[~np.isin(unbacked, stated_indices)],
        exceptions.take(~np.isin(exceptions.rules, stated_indices)),
        stranded[~np.isin(stranded, stated_indices)],
        stated,
    )


def _exceptions_and_stranded(
    rules: RuleTable, to_prune: Flags, engine: NativeEngine, backing: Backing | None, threshold: float
) -> tuple[Exceptions, Counts]:
    """Compare the rules `to_prune` with their cores. A core with an exception needs no stranded rule."""
    if rules.complete:
        # Beside X → y, z a full search has found X → y and X → z, which stand for it.
        is_single = has_one_conclusion(rules)
        possible_cores, indices = rules.take(is_single), np.flatnonzero(to_prune & is_single)
        if backing:
            indices = indices[worth_testing(rules.take(indices), possible_cores, backing)]
    else:
        possible_cores, indices = rules, np.flatnonzero(to_prune)

    pruned = rules.take(indices)
    cores, core_of_rule = cores_of(pruned, engine, backing)
    needs_rule = missing_cores(cores, possible_cores, threshold)
    exceptions = Exceptions.none()
    if backing:
        exceptions = find_exceptions(pruned, cores, core_of_rule, backing, FisherLevels.of(rules))
        needs_rule[core_of_rule[exceptions.rules]] = False
    stranded = find_stranded(pruned, core_of_rule, needs_rule)
    return exceptions._replace(rules=indices[exceptions.rules]), indices[stranded]
