"""The facts about one sequential pattern, rule or law, for `kbr why`."""

from dataclasses import dataclass, replace

import numpy as np

from kbr.core.gaps import GapLimit
from kbr.core.sequences import edges_of_patterns, patterns_in
from kbr.engines.native.temporal import TemporalEngine
from kbr.engines.temporal_proofs import SequenceProver
from kbr.knowledge.sequence_text import WrittenSequence, parse_about_order
from kbr.knowledge.statements import Knowledge, Statement, TemporalLaw
from kbr.knowledge.temporal_theory import Pattern, ground_temporal
from kbr.log_run import LogRun
from kbr.measures.share import Share
from kbr.messages.errors import OptionError
from kbr.mining.sequential.matching import match_patterns
from kbr.options.sequences import GapOptions, SequenceRuleOptions
from kbr.proofs.temporal import SequenceProof, TemporalPremise
from kbr.temporal.conformance import LogChecker
from kbr.temporal.premises import WeakLaw
from kbr.temporal.safeguards import Fate


@dataclass(frozen=True)
class SequenceFacts:
    asked: WrittenSequence | TemporalLaw
    proof: SequenceProof | None  # under the laws that are used
    premises: list[TemporalPremise]  # that the proof cites by number
    share: Share | None = None  # in the log, if there is one
    core: WrittenSequence | None = None
    core_share: Share | None = None
    fate: Fate | None = None  # None without a log, and for what the run did not mine
    set_aside: tuple[WeakLaw, ...] = ()  # the laws without which it is not redundant, though with them it is


def sequence_facts(text: str, run: LogRun) -> tuple[SequenceFacts, LogRun]:
    """Judge a pattern, a rule or a law. The run that is returned is the one whose verdict this is."""
    asked = parse_about_order(text)
    if isinstance(asked, Statement):
        return _facts_of_law(asked, run)
    limit = asked.limit if asked.limit.is_set else run.gap_limit
    asked, run = asked._replace(limit=limit), _asking(run, asked, limit)
    log, premises = run.log, run.temporal_premises
    pattern = asked.ids(log.vocabulary)
    prover = SequenceProver(TemporalEngine(premises.theory))
    facts = SequenceFacts(asked, prover.prove(pattern, asked.is_rule), prover.premises)
    if facts.proof and facts.proof.core:
        (core,) = patterns_in(prover.engine.cores(edges_of_patterns([pattern]), asked.is_rule).edges)
        facts = replace(facts, core=asked._replace(steps=tuple(map(log.vocabulary.items, core))))
    if not log.has_events:
        return facts, run
    return replace(
        facts,
        share=_share_of(asked, run),
        core_share=facts.core and _share_of(facts.core, run),
        fate=_fate_of(pattern, run),
        set_aside=() if facts.proof else _set_aside_behind(pattern, asked.is_rule, run),
    ), run


def _asking(run: LogRun, asked: WrittenSequence, limit: GapLimit) -> LogRun:
    """The run that mines what is asked about, be it a rule or a pattern, under its limit."""
    wanted = run.options.group(SequenceRuleOptions)
    wanted = replace(wanted, confidence=wanted.least_confidence) if asked.is_rule else SequenceRuleOptions()
    return replace(run.using(wanted, GapOptions.of(limit)), asked=frozenset(asked.items))


def _share_of(sequence: WrittenSequence, run: LogRun) -> Share:
    """The cases that hold a pattern, of all; or those that hold a rule, of those with its conditions."""
    pattern = sequence.ids(run.log.vocabulary)
    parts = [pattern, pattern[:-1]] if sequence.is_rule else [pattern]
    counts = match_patterns(run.log, edges_of_patterns(parts), sequence.limit).counts.tolist()
    return Share(counts[0], counts[1] if sequence.is_rule else run.log.size)


def _fate_of(pattern: Pattern, run: LogRun) -> Fate | None:
    pruning = run.sequence_pruning
    wanted = edges_of_patterns([pattern]).row(0)
    edges = pruning.patterns.edges
    for row in np.flatnonzero(edges.lengths == len(wanted)).tolist():
        if edges.row(row) == wanted:
            return Fate(pruning.fates[row])
    return None


def _set_aside_behind(pattern: Pattern, is_rule: bool, run: LogRun) -> tuple[WeakLaw, ...]:
    """The laws that were set aside, and that a proof from all the knowledge would cite."""
    written = ground_temporal(run.knowledge, run.log.vocabulary, run.gap_limit)
    strikes = TemporalEngine(written).strikes(pattern, is_rule)
    cited = {written.laws[index] for strike in strikes for index in strike.chain}
    return tuple(weak for weak in run.temporal_premises.set_aside if weak.law in cited)


def _facts_of_law(law: Statement, run: LogRun) -> tuple[SequenceFacts, LogRun]:
    """A law follows from the knowledge just if that strikes its right side from the pattern of its two."""
    if not isinstance(law, TemporalLaw):
        raise OptionError(
            f"{law} is not about order. Write `later`, `earlier` or `next`, or `;` between steps."
        )
    if law.negated or not all(map(Knowledge().is_plain, law.terms)):
        raise OptionError("Only a law between two plain items, without `not`, can follow from others.")
    left, right = (term.items for term in law.terms)
    pair = WrittenSequence((right, left) if law.looks_back else (left, right), False, law.limit)
    run = _asking(run, pair, law.limit)
    prover = SequenceProver(TemporalEngine(run.temporal_premises.theory))
    proof = prover.prove_law(pair.ids(run.log.vocabulary), law.looks_back)
    share = LogChecker(run.log, run.knowledge).check(law).share if run.log.has_events else None
    return SequenceFacts(law, proof, prover.premises, share), run
