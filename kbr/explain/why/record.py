"""An explanation as plain lists and dictionaries."""

from collections.abc import Iterable
from typing import Any

from kbr.explain.why.facts import Facts, Standing
from kbr.explain.why.wording import headline, miss_clauses, safeguard_paragraph
from kbr.knowledge.statements import Statement
from kbr.proofs.record import rule_to_json, spellings
from kbr.pruning.arguments import Argument
from kbr.pruning.reductions.significance import ConditionTest
from kbr.pruning.view import Deviation


def record_of(facts: Facts) -> dict[str, Any]:
    logic, nearest = facts.logic, facts.logic.nearest
    return {
        **_standing(facts.standing, facts),
        "grounds": safeguard_paragraph(facts).replace("\n", " ") or None,
        "criterion": facts.criterion,
        "redundant": facts.redundant,
        "sentence": headline(facts),
        "because": _labels(facts.because),
        "redundant_items": spellings(reason.item for reason in logic.reasons),
        "proofs": list(map(_reason, logic.reasons)),
        "conditions": [{"condition": number, "because": _labels(used)} for number, used in logic.conditions],
        "core": _core(facts),
        "closure": spellings(logic.closure),
        "nearest": nearest
        and {
            "statement": nearest.statement.label,
            "text": str(nearest.statement),
            "toward": str(nearest.toward),
            "lacked": spellings(nearest.lacked),
        },
        "redundant_under": logic.redundant_under,
        "surprise": logic.surprise is not None,
        "expected": logic.surprise and logic.surprise.to_json(),
        "proof_with_trust": facts.restored and _reason(facts.restored),
        "statements": [
            part._asdict() | {"statement": part.statement.label, "claim": str(part.claim)}
            for part in facts.measured
        ],
        "fewest_statements": logic.fewest and _labels(logic.fewest),
        "minimal_sets": logic.minimal_sets and list(map(_labels, logic.minimal_sets)),
    }


def _standing(standing: Standing, facts: Facts) -> dict[str, Any]:
    verdict = standing.verdict
    return {
        **rule_to_json(verdict.rule),
        "status": verdict.outcome.status,
        "mined": not (standing.misses or verdict.added) if facts.has_input else None,
        "missed": miss_clauses(standing, facts),
        "added": verdict.added,
        "safeguard": verdict.safeguard,
        "exception": verdict.exception and _exception(verdict.exception),
        "spared_instead": standing.instead and rule_to_json(standing.instead),
        "reduced_by": verdict.reduction and verdict.reduction.name,
        "witnesses": list(map(rule_to_json, standing.witnesses)),
        "failed_test": standing.failed_test and _failed_test(standing.failed_test),
    }


def _failed_test(test: ConditionTest) -> dict[str, Any]:
    item, share, without, p_value, level = test
    return {
        "item": str(item),
        "with": list(share),
        "without": list(without),
        "p_value": p_value,
        "level": level,
    }


def _exception(exception: Deviation) -> dict[str, Any]:
    return {
        "stand_in": rule_to_json(exception.stand_in),
        "level": exception.level,
        "conditions": [
            {"item": str(item), "with": list(exception.share), "without": list(without), "p_value": p_value}
            for item, without, p_value in exception.conditions
        ],
    }


def _core(facts: Facts) -> dict[str, Any] | None:
    core = facts.core
    if core is None:
        return None
    if core.antecedent and core.consequent:
        return {"kind": "rule", **_standing(facts.core_standing or facts.standing, facts)}
    return {"kind": "base rate" if core.consequent else "known", **rule_to_json(core)}


def _reason(reason: Argument) -> dict[str, Any]:
    return {
        "item": str(reason.item),
        "steps": reason.proof.to_json(),
        "holds": reason.share and list(reason.share),
    }


def _labels(statements: Iterable[Statement]) -> list[str]:
    return [statement.label for statement in statements]
