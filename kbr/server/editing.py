"""What the page's editor shows of a draft of the knowledge: its mistakes, its effects, and completions."""

from contextlib import suppress

from kbr.authoring.drafts import Draft, in_brief
from kbr.knowledge.lines import split_lines
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import LimitError
from kbr.messages.text import percent
from kbr.pruning.effects import StatementEffect
from kbr.render.report.packing import Json
from kbr.server.wording import naming_controls


def remarks_on(draft: Draft, with_removals: bool) -> Json:
    """The diagnostics of a draft, and the effect of each statement. Removals need the mined rules."""
    effects = [effect for effect in draft.review.effects if effect.statement.span.file == draft.name]
    if with_removals:
        with suppress(LimitError):  # The view says that there are too many rules.
            effects = draft.effects
    return {
        "diagnostics": list(map(_packed_diagnostic, draft.diagnostics())),
        "effects": list(map(_packed_effect, effects)),
    }


def offers_at(draft: Draft, text: str, line: int, column: int) -> list[Json]:
    """The completions for a cursor in the draft's text, each with the stretch that it replaces."""
    source = "".join(split_lines(text)[line - 1 : line])
    completions = draft.completions(Span("", line, column, column, source))
    return [
        {"name": offer.name, "text": offer.text, **_stretch(completions.span)} for offer in completions.offers
    ]


def _packed_diagnostic(diagnostic: Diagnostic) -> Json:
    fix = diagnostic.fix
    return {
        "severity": diagnostic.severity,
        "message": naming_controls(diagnostic.message),
        "help": list(map(naming_controls, diagnostic.help)),
        "fix": fix and {"title": fix.title, "text": fix.text, **_stretch(fix.span)},
        **_stretch(diagnostic.span),
    }


def _packed_effect(effect: StatementEffect) -> Json:
    """The margin has the rules that a statement removes or, failing that, its lowest confidence."""
    margin = percent(effect.parts[0].share.confidence, 0) if effect.parts else ""
    if effect.removes:
        margin = f"−{effect.removes:,}"
    lines = [in_brief(effect) or str(effect.statement)]
    lines += (f"{part} holds for {part.figure}" for part in effect.weakest)
    return {"line": effect.statement.span.line, "margin": margin, "lines": lines}


def _stretch(span: Span) -> Json:
    return {"line": span.line, "column": span.column, "end_column": span.end_column}
