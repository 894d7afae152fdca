"""What kbr says about sequences: the summary of a pruning, and the answer to `why`."""

from collections.abc import Iterator
from typing import Any

from kbr.core.items import format_rule
from kbr.explain.sequence_why import SequenceFacts
from kbr.knowledge.sequence_text import WrittenSequence, format_law, format_sequence
from kbr.knowledge.temporal_theory import GroundLaw, OrderLaw, StepLaw, TemporalTheory
from kbr.measures.share import Share
from kbr.messages.text import aligned, counted, percent
from kbr.proofs.temporal import ProofStrike
from kbr.temporal.premises import TemporalPremises, WeakLaw
from kbr.temporal.pruning import SequencePruning
from kbr.temporal.safeguards import Fate

_MOST_LAWS_LISTED = 20

_WHY_SPARED = {
    Fate.UNBACKED: "the log does not bear out the reasoning",
    Fate.EXCEPTION: "it clearly differs from what would stand for it",
    Fate.STRANDED: "its core is not among the rules",
}
_STRIKES = {
    "item": "{item} follows from the rest of its step, by",
    "last": "The last step, {item}, follows from the one before, by",
    "first": "The first step, {item}, follows from the one after, by",
    "known": "The conclusion, {item}, follows from the last condition, by",
    "stated": "A statement says this very rule:",
}


def sequence_headline(pruning: SequencePruning) -> str:
    noun = "rule" if pruning.are_rules else "pattern"
    origin = "read" if pruning.was_read else "mined"
    redundant, kept = int(pruning.cores.is_redundant.sum()), int(pruning.kept.sum())
    line = f"{counted(pruning.judged, noun)} {origin}, {redundant:,} redundant, {kept:,} kept"
    if added := pruning.count(Fate.CORE):
        line += f", including {counted(added, 'core')} that {'was' if added == 1 else 'were'} not mined"
    return line


def sequence_pruning_lines(pruning: SequencePruning) -> Iterator[str]:
    yield sequence_headline(pruning)
    for fate, reason in _WHY_SPARED.items():
        if count := pruning.count(fate):
            yield f"  {count:,} spared as {fate.safeguard}: {reason}"
    yield from set_aside_lines(pruning.premises)
    if not (pruning.patterns.data.has_events or pruning.premises.trust):
        yield "Without the log, the laws were not measured. --data turns the safeguards on."


def set_aside_lines(premises: TemporalPremises) -> Iterator[str]:
    if not premises.set_aside:
        return
    yield f"Set aside, as under {percent(premises.threshold, 0)} of the cases keep them (--trust uses them):"
    yield from _weak_law_lines(premises.set_aside[:_MOST_LAWS_LISTED], premises.theory)
    if rest := premises.set_aside[_MOST_LAWS_LISTED:]:
        yield f"  and {len(rest):,} more, which `kbr check` lists"


def _weak_law_lines(laws: list[WeakLaw], theory: TemporalTheory) -> Iterator[str]:
    rows = [
        (theory.knowledge[law.statement].label, format_ground_law(law, theory), f"holds for {share}")
        for law, share in laws
    ]
    return (f"  {line}" for line in aligned(rows))


def format_ground_law(law: GroundLaw, theory: TemporalTheory) -> str:
    """One part of a statement, as the language would write it by itself."""
    vocabulary = theory.vocabulary
    if isinstance(law, StepLaw):
        return format_rule(vocabulary.items(law.left), [vocabulary[law.right]])
    if isinstance(law, OrderLaw):
        return format_law(vocabulary[law.left], vocabulary[law.right], law.looks_back, law.limit)
    return format_sequence(list(map(vocabulary.items, law.steps)), True, law.limit)


def sequence_verdict(facts: SequenceFacts) -> str:
    """The first line of the answer to `why`."""
    asked = facts.asked
    if not isinstance(asked, WrittenSequence):
        return f"{asked} {'follows' if facts.proof else 'does not follow'} from the knowledge."
    if facts.fate is Fate.CORE:
        return f"{asked} is listed because it is the core of patterns that were pruned."
    if not facts.proof:
        return f"{asked} is not redundant."
    if facts.fate in _WHY_SPARED:
        return f"{asked} is redundant, but is spared as {facts.fate.safeguard}: {_WHY_SPARED[facts.fate]}."
    return f"{asked} is redundant{', and is pruned' if facts.fate else ''}."


def sequence_why_lines(facts: SequenceFacts, theory: TemporalTheory) -> Iterator[str]:
    yield sequence_verdict(facts)
    if facts.share:
        yield f"It holds for {_cases(facts.share)}."
        if facts.fate is None and isinstance(facts.asked, WrittenSequence):
            yield "The run does not list it, since it misses a threshold or is not closed."
    if facts.core:
        figures = f", which holds for {_cases(facts.core_share)}" if facts.core_share else ""
        yield f"Its core is {facts.core}{figures}."
    for number, strike in enumerate(facts.proof.strikes if facts.proof else (), 1):
        yield f"  {number}. {_STRIKES[strike.kind].format(item=strike.item)}"
        yield from (f"       {line}" for line in aligned(_cited(strike, theory)))
    if facts.set_aside:
        yield "It would be redundant, had these not been set aside:"
        yield from _weak_law_lines(list(facts.set_aside), theory)


def sequence_why_record(facts: SequenceFacts, theory: TemporalTheory) -> dict[str, Any]:
    """The answer to `why` as plain lists and dictionaries."""
    return {
        "asked": str(facts.asked),
        "redundant": facts.proof is not None,
        "status": facts.fate.status if facts.fate is not None else None,
        "safeguard": facts.fate.safeguard if facts.fate is not None else None,
        "count": facts.share and facts.share.hits,
        "cases": facts.share and facts.share.rows,
        "core": facts.core and str(facts.core),
        "strikes": [
            {
                "kind": strike.kind,
                "item": strike.item,
                "by": [{"law": law, "statement": label} for law, label in _cited(strike, theory)],
            }
            for strike in (facts.proof.strikes if facts.proof else ())
        ],
    }


def _cited(strike: ProofStrike, theory: TemporalTheory) -> list[tuple[str, str]]:
    """The text of each law that a strike cites, and the label of its statement."""
    laws = [theory.laws[index] for index in strike.premises]
    return [(format_ground_law(law, theory), theory.knowledge[law.statement].label) for law in laws]


def _cases(share: Share) -> str:
    return f"{share} of the cases" if share.rows else "no case, since none has its conditions"
