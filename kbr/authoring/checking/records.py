"""A review as plain lists and dictionaries, for `kbr check --format json`."""

from typing import Any

from kbr.authoring.checking.review import Review
from kbr.authoring.counter_examples import counter_examples
from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.pruning.effects import StatementEffect

_VERSION = 1


def review_record(review: Review) -> dict[str, Any]:
    return {
        "version": _VERSION,
        "ok": review.ok,
        "diagnostics": list(map(_diagnostic, review.diagnostics)),
        "statements": [_effect(effect) | _tendencies(review, effect.statement) for effect in review.effects],
    }


def _diagnostic(diagnostic: Diagnostic) -> dict[str, Any]:
    fix = diagnostic.fix
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        **_place(diagnostic.span),
        "help": list(diagnostic.help),
        "fix": fix and {"title": fix.title, **_place(fix.span), "text": fix.text},
    }


def _effect(effect: StatementEffect) -> dict[str, Any]:
    statement = effect.statement
    return {
        "label": statement.label,
        "statement": str(statement),
        **_place(statement.span),
        "removes": effect.removes,
        "parts": [_part(part, part in effect.weakest) for part in effect.parts],
    }


def _tendencies(review: Review, statement: Statement) -> dict[str, Any]:
    """The field `tendencies` of a statement, if it has any that were measured."""
    records = [
        {
            "case": each.case,
            "count": each.inside.hits,
            "support": each.support,
            "confidence": each.inside.confidence,
            "elsewhere": each.elsewhere.confidence,
        }
        for each in review.tendencies_of(statement)
    ]
    return {"tendencies": records} if records else {}


def _part(part: Claim, with_examples: bool) -> dict[str, Any]:
    """The record of one measured claim. The rows against it are looked up only `with_examples`."""
    examples = counter_examples(part) if with_examples else None
    return {
        "claim": str(part),
        "count": part.hits,
        "support": part.support,
        "confidence": part.confidence,
        "set_aside": part.set_aside,
        "counter_examples": examples and [example.row for example in examples],
        "rows_against": examples and [example.name for example in examples],
    }


def _place(span: Span) -> dict[str, Any]:
    return {"file": span.file, "line": span.line, "column": span.column, "end_column": span.end_column}
