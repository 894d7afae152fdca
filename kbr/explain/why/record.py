"""An explanation as plain lists and dictionaries."""

from collections.abc import Iterable
from typing import Any

from kbr.engines.proving import Reason
from kbr.explain.why.facts import Facts, Fate
from kbr.explain.why.wording import headline
from kbr.knowledge.statements import Statement
from kbr.proofs.record import rule_to_json, spellings


def record_of(facts: Facts) -> dict[str, Any]:
    logic, nearest = facts.logic, facts.logic.nearest
    return {
        **_fate(facts.fate, facts.has_input),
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
        "statements": [part._asdict() | {"statement": part.statement.label} for part in facts.measured],
        "fewest_statements": logic.fewest and _labels(logic.fewest),
        "minimal_sets": logic.minimal_sets and list(map(_labels, logic.minimal_sets)),
    }


def _fate(fate: Fate, has_input: bool) -> dict[str, Any]:
    return {
        **rule_to_json(fate.rule),
        "status": fate.status,
        "mined": not (fate.absences or fate.added) if has_input else None,
        "missed": list(fate.absences),
        "added": fate.added,
        "safeguard": fate.safeguard,
        "grounds": fate.grounds.replace("\n", " ") or None,
        "reduced_by": fate.reduction,
        "witnesses": list(map(rule_to_json, fate.witnesses)),
    }


def _core(facts: Facts) -> dict[str, Any] | None:
    core = facts.core
    if core is None:
        return None
    if core.antecedent and core.consequent:
        return {"kind": "rule", **_fate(facts.core_fate or facts.fate, facts.has_input)}
    return {"kind": "base rate" if core.consequent else "known", **rule_to_json(core)}


def _reason(reason: Reason) -> dict[str, Any]:
    return {"item": str(reason.item), "steps": reason.proof.to_json()}


def _labels(statements: Iterable[Statement]) -> list[str]:
    return [statement.label for statement in statements]
