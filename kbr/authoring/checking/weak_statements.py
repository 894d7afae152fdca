"""Statements that the data hardly bear out."""

from collections.abc import Iterator

from kbr.authoring.counter_examples import counter_examples
from kbr.knowledge.claims import Claim
from kbr.knowledge.remedies import remedies
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import counted, percent
from kbr.pruning.effects import StatementEffect

_MOST_OTHER_PARTS = 4
_LEAST_SHARE_OF_ERRORS_SAVED = 0.1  # against always guessing the commonest value


def weaknesses(effect: StatementEffect, min_confidence: float) -> Iterator[Diagnostic]:
    """Warn if parts of a statement fall short of `min_confidence`, or if its `*` law hardly helps."""
    if effect.set_aside:
        yield _set_aside(effect, min_confidence)
    if part := next(filter(_is_weak_dependency, effect.parts), None):
        message = (
            f"{_holds(part, effect)}, but the commonest value alone is right for {percent(part.base_rate)}"
        )
        advice = "its left side hardly helps: state that value with no left side, or write `~` for the arrow"
        yield Diagnostic("weak-dependency", "warning", message, effect.statement.span, (advice,))


def _set_aside(effect: StatementEffect, min_confidence: float) -> Diagnostic:
    """The warning for a statement with parts below `min_confidence`, with rows and remedies."""
    weakest, *others = effect.set_aside
    message = f"{_holds(weakest, effect)}, below confidence {min_confidence:g}, so it is set aside"
    advice = [f"against it: {'; '.join(map(str, counter_examples(weakest)))} (`kbr rows --broken` lists all)"]
    advice += [f"{part} is set aside too, at {part.figure}" for part in others[:_MOST_OTHER_PARTS]]
    if unshown := others[_MOST_OTHER_PARTS:]:
        advice.append(f"and {counted(len(unshown), 'more part')}")
    offered = list(remedies(effect.set_aside))
    advice += (remedy.advice for remedy in offered)
    fix = next((remedy.fix for remedy in offered if remedy.fix), None)
    return Diagnostic("set-aside", "warning", message, effect.statement.span, tuple(advice), fix)


def _is_weak_dependency(part: Claim) -> bool:
    """Whether a `*` law makes nearly as many errors as always guessing the commonest value would."""
    left, right, *_ = part.implication
    if part.set_aside or not left or not part.theory.item(right[0]).is_wildcard:
        return False
    return 1 - part.share.confidence >= (1 - _LEAST_SHARE_OF_ERRORS_SAVED) * (1 - part.base_rate)


def _holds(part: Claim, effect: StatementEffect) -> str:
    """The start of a message: which part of the statement is meant, and how well it holds."""
    return f"{'this' if len(effect.parts) == 1 else part} holds for {part.figure}"
