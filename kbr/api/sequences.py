"""Mining sequential patterns and rules."""

from typing import Any

from kbr.api.arguments import KnowledgeLike, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.sequence_pruning import SequencePruneResult
from kbr.api.sequence_results import SequencePatterns, SequenceRules, results_of
from kbr.log_run import LogRun
from kbr.options.run import SEQUENCING, RunOptions


@takes_options(*SEQUENCING)
def mine_sequences(
    data: object, *, knowledge: KnowledgeLike | None = None, **options: Any
) -> SequencePatterns | SequenceRules:
    """Mine closed sequential patterns, as `kbr sequences` does.

    With `confidence`, `target`, `only` or `exclude`, it mines sequential rules instead.

    Args:
        data: The path of an event log, XES, SPMF or FASTA file, a DataFrame of events, or a list of
            sequences. In a list, a step is an item or a list of items.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths. With it, only what
            `prune_sequences` would keep is returned.

    Example:
        >>> clicks = [["home", "price", "buy"], ["home", "price"], ["home", "price", "buy"]]
        >>> [str(rule) for rule in kbr.mine_sequences(clicks, confidence=1, max_gap=0)]
        ['[home] -> next [price]']
    """
    run = LogRun.of(run_for(data, knowledge, RunOptions.parse(options, *SEQUENCING)))
    if knowledge is None:
        return results_of(run.sequences)
    result = SequencePruneResult(run)
    warn(result.warnings)
    return result.kept
