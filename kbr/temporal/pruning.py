"""Pruning sequential patterns and rules by knowledge."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import Annotations
from kbr.core.sequences import PatternTable, SequenceRuleTable, edges_of_steps, patterns_in
from kbr.engines.native.temporal import SequenceCores, TemporalEngine
from kbr.engines.temporal_proofs import SequenceProver
from kbr.knowledge.sequence_text import format_sequence
from kbr.mining.sequential.matching import match_patterns
from kbr.proofs.temporal import SequenceProof
from kbr.runtime.arrays import Counts, Flags, Ids, Indices
from kbr.temporal.premises import TemporalPremises
from kbr.temporal.safeguards import Fate, Fates, fates_of_patterns, fates_of_rules


@dataclass(frozen=True, eq=False)
class SequencePruning:
    """What becomes of each pattern or rule.

    `table` has all that were judged, in their order, and after them the cores that were added.
    """

    table: PatternTable | SequenceRuleTable
    fates: Fates
    cores: SequenceCores  # of those that were judged
    premises: TemporalPremises
    engine: TemporalEngine
    was_read: bool = False  # from a file, and not mined

    @property
    def are_rules(self) -> bool:
        return isinstance(self.table, SequenceRuleTable)

    @property
    def patterns(self) -> PatternTable:
        return self.table.patterns if isinstance(self.table, SequenceRuleTable) else self.table

    @property
    def judged(self) -> int:
        return len(self.cores.is_redundant)

    @property
    def kept(self) -> Flags:
        return self.fates != Fate.PRUNED

    def count(self, fate: Fate) -> int:
        return int(np.count_nonzero(self.fates == fate))

    @cached_property
    def prover(self) -> SequenceProver:
        return SequenceProver(self.engine)

    def proofs(self, rows: Indices) -> list[SequenceProof | None]:
        """For each of some rows of `table`, the checked proof that it is redundant, or None if it is not."""
        return [
            self.prover.prove(each, self.are_rules) for each in patterns_in(self.patterns.edges.take(rows))
        ]


def prune_sequences(table: PatternTable | SequenceRuleTable, premises: TemporalPremises) -> SequencePruning:
    """Find the redundant patterns or rules, and spare those that a safeguard speaks for."""
    engine = TemporalEngine(premises.theory)
    if isinstance(table, PatternTable):
        return _prune_patterns(table, premises, engine)
    cores = engine.cores(table.patterns.edges, are_rules=True)
    fates = _by_logic(cores) if premises.trust else fates_of_rules(table, cores, premises.threshold)
    return SequencePruning(table, fates, cores, premises, engine)


def _prune_patterns(
    patterns: PatternTable, premises: TemporalPremises, engine: TemporalEngine
) -> SequencePruning:
    """Replace each pruned pattern by its core. A core that was not mined, not being closed, is added."""
    cores = engine.cores(patterns.edges, are_rules=False)
    distinct, (own_ids, core_ids) = ItemSets.intern(cores.original, cores.kept)
    counts = np.full(len(distinct), -1)
    counts[own_ids] = patterns.counts
    is_missing = (counts < 0) & distinct.used_by(core_ids)

    def edges_of(ids: Flags) -> Ragged:
        rows = distinct.take(ids)
        return edges_of_steps(cores.steps.take(rows.values), rows.offsets)

    counts[is_missing] = match_patterns(patterns.data, edges_of(is_missing), patterns.limit).counts
    if premises.trust:
        fates = _by_logic(cores)
    else:
        fates = fates_of_patterns(patterns, cores, counts[core_ids], premises.threshold)

    is_added = is_missing & distinct.used_by(core_ids[fates == Fate.PRUNED])
    added: Counts = counts[is_added]
    edges = Ragged.stacked([patterns.edges, edges_of(is_added)])
    table = replace(patterns, edges=edges, counts=np.concatenate([patterns.counts, added]))
    return SequencePruning(
        table, np.append(fates, np.full(len(added), Fate.CORE, np.int8)), cores, premises, engine
    )


def _by_logic(cores: SequenceCores) -> Fates:
    return np.where(cores.is_redundant, Fate.PRUNED, Fate.KEPT).astype(np.int8)


def with_verdicts(pruning: SequencePruning, rows: Indices) -> PatternTable | SequenceRuleTable:
    """Some rows of a pruning's table, with their verdicts as columns that are made when they are written."""
    annotations = Annotations(
        partial(_verdict_columns, pruning), np.arange(len(pruning.fates), dtype=np.int32)
    )
    patterns = replace(pruning.patterns, annotations=annotations)
    if isinstance(pruning.table, SequenceRuleTable):
        return replace(pruning.table, patterns=patterns).take(rows)
    return patterns.take(rows)


def _verdict_columns(pruning: SequencePruning, rows: Ids) -> dict[str, pa.Array]:
    """The status and the safeguard of each row and, if it is redundant, its core and the statements cited."""
    fates = arrow_array(pruning.fates[rows])
    is_redundant = (pruning.fates[rows] != Fate.KEPT) & (pruning.fates[rows] != Fate.CORE)
    cores, because = [], []
    for proof in filter(None, pruning.proofs(rows[is_redundant])):
        limit = pruning.patterns.limit
        cores.append(format_sequence(proof.core, pruning.are_rules, limit) if proof.core else "known")
        cited = (
            pruning.prover.premises[index].label for strike in proof.strikes for index in strike.premises
        )
        because.append("; ".join(dict.fromkeys(cited)))
    places = arrow_array(np.maximum(np.cumsum(is_redundant) - 1, 0), missing=~is_redundant)
    has_safeguard = np.array([fate.safeguard is not None for fate in Fate])[pruning.fates[rows]]
    return {
        "status": arrow_strings([fate.status for fate in Fate]).take(fates),
        "safeguard": arrow_strings([fate.safeguard or "" for fate in Fate]).take(
            arrow_array(pruning.fates[rows], missing=~has_safeguard)
        ),
        "core": arrow_strings(cores).take(places),
        "because": arrow_strings(because).take(places),
    }
