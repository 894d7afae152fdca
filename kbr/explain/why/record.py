"""An explanation as plain lists and dictionaries, for `kbr why --format json`."""

from collections.abc import Iterable
from typing import Any

from kbr.engines.proving import Argument
from kbr.explain.why.facts import Facts
from kbr.explain.why.near_misses import NearMiss
from kbr.explain.why.standing import Standing
from kbr.explain.why.wording import headline, miss_clauses, safeguard_paragraph
from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.proofs.record import rule_to_json, spellings
from kbr.pruning.reductions.significance import FisherTest
from kbr.pruning.view import Deviation


def record_of(facts: Facts) -> dict[str, Any]:
    """The whole explanation. A part that does not apply to the rule is None or empty."""
    return {
        **_standing_record(facts.standing, facts),
        "grounds": safeguard_paragraph(facts).replace("\n", " ") or None,
        "criterion": facts.criterion,
        "redundant": bool(facts.reasons),
        "sentence": headline(facts),
        "because": _labels(facts.because),
        "redundant_items": spellings(reason.item for reason in facts.reasons),
        "proofs": list(map(_argument_record, facts.reasons)),
        "conditions": [
            {"condition": number, "because": _labels(used)} for number, used in facts.conditions.items()
        ],
        "core": _core_record(facts),
        "closure": spellings(facts.closure),
        "nearest": facts.nearest and _near_miss_record(facts.nearest),
        "redundant_under": facts.redundant_under,
        "surprise": facts.surprise is not None,
        "expected": facts.surprise and facts.surprise.to_json(),
        "proof_with_trust": facts.restored and _argument_record(facts.restored),
        "statements": list(map(_claim_record, facts.measured)),
        "fewest_statements": facts.fewest and _labels(facts.fewest),
        "minimal_sets": facts.minimal_sets and list(map(_labels, facts.minimal_sets)),
    }


def _near_miss_record(miss: NearMiss) -> dict[str, Any]:
    return {
        "statement": miss.statement.label,
        "text": str(miss.statement),
        "toward": str(miss.toward),
        "lacked": spellings(miss.lacked),
    }


def _claim_record(claim: Claim) -> dict[str, Any]:
    return {
        "statement": claim.statement.label,
        "claim": str(claim),
        "confidence": claim.confidence,
        "set_aside": claim.set_aside,
    }


def _standing_record(standing: Standing, facts: Facts) -> dict[str, Any]:
    """A rule, its measures, and what pruning does with it. `mined` is None if there is no input."""
    return {
        **rule_to_json(standing.rule),
        "status": standing.outcome.status,
        "mined": not (standing.misses or standing.added) if facts.run.source is not None else None,
        "missed": miss_clauses(standing, facts),
        "added": standing.added,
        "safeguard": standing.safeguard,
        "exception": standing.exception and _exception_record(standing.exception),
        "spared_instead": standing.instead and rule_to_json(standing.instead),
        "reduced_by": standing.reduced_by,
        "witnesses": list(map(rule_to_json, standing.witnesses)),
        "failed_test": standing.failed_test and _test_record(standing.failed_test),
    }


def _test_record(test: FisherTest) -> dict[str, Any]:
    item, share, without, p_value, level = test
    return {
        "item": str(item),
        "with": list(share),
        "without": list(without),
        "p_value": p_value,
        "level": level,
    }


def _exception_record(exception: Deviation) -> dict[str, Any]:
    return {
        "stand_in": rule_to_json(exception.stand_in),
        "level": exception.level,
        "conditions": [
            {"item": str(item), "with": list(exception.share), "without": list(without), "p_value": p_value}
            for item, without, p_value in exception.conditions
        ],
    }


def _core_record(facts: Facts) -> dict[str, Any] | None:
    """The core of a redundant rule and its kind, with its own standing if it has two sides."""
    core = facts.core
    if core is None:
        return None
    if core.antecedent and core.consequent:
        return {"kind": "rule", **_standing_record(facts.core_standing or facts.standing, facts)}
    return {"kind": "base rate" if core.consequent else "known", **rule_to_json(core)}


def _argument_record(reason: Argument) -> dict[str, Any]:
    return {
        "item": str(reason.item),
        "steps": reason.proof.to_json(),
        "holds": reason.share and list(reason.share),
    }


def _labels(statements: Iterable[Statement]) -> list[str]:
    return [statement.label for statement in statements]
