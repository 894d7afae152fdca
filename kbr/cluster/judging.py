"""Verdicts, and the comparison of the two engines, with the rules shared out among the workers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from kbr.cluster.connection import Cluster
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import renumbered
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.verification import Verification, compare_slice, slices_of, verification_of
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion, PruneOptions
from kbr.pruning.premises import engine_named
from kbr.runtime.arrays import Flags, Ids

T = TypeVar("T")

_LEAST_RULES_A_SHARD = 2_000


def judge_on(cluster: Cluster, theory: Theory, rules: RuleTable, options: PruneOptions) -> Flags:
    redundant = np.zeros(len(rules), np.bool_)
    for numbers, verdicts in _sharded(cluster, partial(_judge, options=options), theory, rules, "Judging"):
        redundant[numbers] = verdicts
    return redundant


def compare_on(cluster: Cluster, theory: Theory, rules: RuleTable, criterion: Criterion) -> Verification:
    comparisons = _sharded(cluster, partial(compare_slice, criterion=criterion), theory, rules, "Comparing")
    return verification_of(theory, rules, criterion, comparisons)


def _judge(theory: Theory, rules: RuleTable, options: PruneOptions) -> Flags:
    return engine_named(options.engine, theory).redundant(rules, options.built_in_criterion)


def _sharded(
    cluster: Cluster, work: Callable[[Theory, RuleTable], T], theory: Theory, rules: RuleTable, label: str
) -> Iterator[tuple[Ids, T]]:
    slices = slices_of(rules, at_least=min(2 * cluster.threads, len(rules) // _LEAST_RULES_A_SHARD))
    shared = cluster.share(theory)
    remotes = [cluster.submit(partial(_run, work, _packed(rules.take(part))), shared) for part in slices]
    return zip(slices, cluster.results(remotes, label), strict=True)


def _packed(rules: RuleTable) -> RuleTable:
    """Only what a verdict needs, and only the item sets in use. The vocabulary comes with the theory."""
    used, ids = renumbered(np.r_[EMPTY, rules.antecedent, rules.consequent, rules.union], len(rules.sets))
    x, y, xy = np.split(ids[1:], 3)
    return RuleTable(Vocabulary([], []), ItemSets(rules.sets.take(used)), x, y, xy, rules.negated)


def _run(work: Callable[[Theory, RuleTable], T], rules: RuleTable, theory: Theory) -> T:
    return work(theory, replace(rules, vocabulary=theory.vocabulary))
