"""Compiling every kernel ahead of need, by running each feature on a few rows."""

import warnings
from collections.abc import Callable
from functools import partial

from kbr.api.authoring import check
from kbr.api.discovering import discover
from kbr.api.itemsets import mine_itemsets
from kbr.api.pruning import compare, mine, prune
from kbr.api.sequences import mine_sequences
from kbr.api.verifying import closure
from kbr.core.ragged import Ragged
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.io.knowledge import parse_knowledge
from kbr.messages.errors import KbrWarning
from kbr.runtime import progress
from kbr.runtime.kernels import compiling_all

_ROWS = [list(row) for row in ["abc", "abcd", "abd", "ace", "bd", "cde", "ab", "e"] * 8]
_KNOWLEDGE = "[a] -> [b]\n[b], [c] -> [d]\n[e] -> not [b]\n"


def warmup() -> None:
    """Compile all of kbr's inner loops, or load them, so that no later job waits for the compiler.

    Example:
        The first call is slow, so make it once after installing, such as when an image is built.

        >>> kbr.warmup()  # doctest: +SKIP
    """
    jobs = _jobs()
    with compiling_all(), warnings.catch_warnings(), progress.task("Compiling", len(jobs)) as advance:
        warnings.simplefilter("ignore", KbrWarning)
        for job in jobs:
            job()
            advance(1)


def _jobs() -> list[Callable[[], object]]:
    """Tiny calls that between them reach every kernel."""
    knowledge = parse_knowledge(_KNOWLEDGE)
    pruned = partial(prune, _ROWS, knowledge, confidence=0.4, trust=True)
    return [
        lambda: mine(_ROWS, knowledge=knowledge, confidence=0.4, trust=True),
        _test_candidates,
        lambda: mine(_ROWS, basis="minmax"),
        lambda: mine(_ROWS * 40),  # So many equal rows are merged.
        lambda: mine_itemsets(_ROWS, kind="closed").to_frame(),
        lambda: pruned(negative=True, rewrite=True).to_frame(),
        lambda: pruned(criterion="definition4").to_frame(),
        lambda: prune([list("abcd")] * 2, basis="minmax", reduce="representative"),
        lambda: compare(_ROWS, knowledge, confidence=0.4),
        lambda: discover(_ROWS + [list("abc"), ["f"]] * 60),
        lambda: check(knowledge),
        lambda: closure("[a]", knowledge),
        lambda: mine_sequences(_ROWS, kind="closed", max_gap=0),
    ]


def _test_candidates() -> None:
    """Test item sets against knowledge as Apriori does, which no job reaches while every kernel compiles."""
    sets = Ragged.of([[0]])
    KnowledgeConstraint(sets, sets.values, 1, sparing=False).are_promising(sets, target=-1)
