"""Dependencies that hold only because one value is in nearly every row."""

from collections.abc import Iterable, Iterator

from kbr.knowledge.remedies import base_rate
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import percent
from kbr.pruning.effects import Effect, Part

_LEAST_SHARE_OF_ERRORS_SAVED = 0.1  # against always guessing the commonest value


def weak_dependencies(effects: Iterable[Effect]) -> Iterator[Diagnostic]:
    for effect in effects:
        if part := next(filter(_is_weak, effect.parts), None):
            subject = "this" if len(effect.parts) == 1 else str(part)
            base = percent(base_rate(part.claim, part.theory, part.data))
            message = f"{subject} holds for {part.figure}, but the commonest value alone is right for {base}"
            advice = (
                "its left side hardly helps: state that value with no left side, or write `~` for the arrow"
            )
            yield Diagnostic("weak-dependency", "warning", message, effect.statement.span, (advice,))


def _is_weak(part: Part) -> bool:
    left, right, *_ = part.claim.implication
    if part.set_aside or not left or not part.theory.item(right[0]).is_wildcard:
        return False
    errors, errors_without = 1 - part.confidence, 1 - base_rate(part.claim, part.theory, part.data)
    return errors >= (1 - _LEAST_SHARE_OF_ERRORS_SAVED) * errors_without
