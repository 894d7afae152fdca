"""The warning for a statement that pruning will not use."""

from kbr.knowledge.remedies import remedies
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import counted
from kbr.pruning.effects import Effect

_MOST_OTHER_PARTS = 4


def set_aside_warning(effect: Effect, threshold: float) -> Diagnostic:
    weakest, *others = (part for part in effect.parts if part.set_aside)
    subject = "this" if len(effect.parts) == 1 else str(weakest)
    message = f"{subject} holds for {weakest.figure}, below confidence {threshold:g}, so it is set aside"
    advice = [f"against it: {'; '.join(map(str, weakest.counter_examples()))}"]
    advice += [f"{part} is set aside too, at {part.figure}" for part in others[:_MOST_OTHER_PARTS]]
    if unshown := others[_MOST_OTHER_PARTS:]:
        advice.append(f"and {counted(len(unshown), 'more part')}")
    cures = list(remedies(effect.set_aside, weakest.theory, weakest.data))
    advice += (cure.advice for cure in cures)
    fix = next((cure.fix for cure in cures if cure.fix), None)
    return Diagnostic("set-aside", "warning", message, effect.statement.span, tuple(advice), fix)
