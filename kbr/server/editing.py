"""The answers of a `Draft`, and suggestions, in the terms of the page's editor."""

from contextlib import suppress

from kbr.authoring.drafts import Draft, in_brief
from kbr.authoring.suggestions import Suggestion
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import LimitError
from kbr.messages.text import counted, percent
from kbr.pruning.effects import Effect
from kbr.render.report.packing import Json


def remarks_on(draft: Draft, with_removals: bool) -> Json:
    effects = [effect for effect in draft.review.effects if effect.statement.span.file == draft.name]
    with suppress(LimitError):  # the view says that there are too many rules
        effects = draft.effects if with_removals else effects
    return {
        "diagnostics": list(map(_diagnostic, draft.diagnostics())),
        "effects": list(map(_effect, effects)),
    }


def offers_at(draft: Draft, cursor: Span) -> list[Json]:
    span, offers, _ = draft.completions(cursor)
    return [{"name": offer.name, "text": offer.text, **_place(span)} for offer in offers]


def proposal_of(suggestion: Suggestion) -> Json:
    confidence = percent(suggestion.confidence)
    return {
        "line": f"{suggestion.statement}  # confidence {confidence}",
        "statement": str(suggestion.statement),
        "effect": f"It holds for {confidence}, and removes {counted(suggestion.removes, 'rule')}.",
    }


def _diagnostic(found: Diagnostic) -> Json:
    fix = found.fix and {"title": found.fix.title, "text": found.fix.text, **_place(found.fix.span)}
    return {
        "severity": found.severity,
        "message": found.message,
        "help": found.help,
        "fix": fix,
        **_place(found.span),
    }


def _effect(effect: Effect) -> Json:
    weakest = percent(effect.parts[0].share.confidence, 0) if effect.parts else ""
    return {
        "line": effect.statement.span.line,
        "margin": f"−{effect.removes:,}" if effect.removes else weakest,
        "lines": [
            in_brief(effect) or str(effect.statement),
            *(f"{part} holds for {part.figure}" for part in effect.weakest),
        ],
    }


def _place(span: Span) -> Json:
    return {"line": span.line, "column": span.column, "end_column": span.end_column}
