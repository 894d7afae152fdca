"""The checks of knowledge about order: which laws follow from others, and how well a log keeps each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kbr.authoring.checking.review import Review, review
from kbr.engines.native.temporal import TemporalEngine
from kbr.knowledge.statements import Knowledge, Statement, TemporalLaw
from kbr.knowledge.temporal_theory import OrderLaw, ground_temporal
from kbr.log_run import LogRun
from kbr.measures.share import Share
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed, percent
from kbr.run import Run
from kbr.temporal.breaches import case_names
from kbr.temporal.conformance import LogChecker, is_checkable
from kbr.temporal.premises import TemporalPremises

_CASES_NAMED = 3


class MeasuredLaw(NamedTuple):
    statement: Statement
    share: Share  # of the cases to which it applies, those that keep it
    cases_against: list[object]  # the first few that break it, by their ids

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.statement.label,
            "statement": str(self.statement),
            "cases": self.share.rows,
            "broken": self.share.rows - self.share.hits,
            "cases_against": self.cases_against,
        }


@dataclass(frozen=True, eq=False, repr=False)
class LogReview(Review):
    """What `kbr check` finds with a log as its data."""

    laws: tuple[MeasuredLaw, ...] = ()


def review_with_order(run: Run, knowledge: Knowledge, errors: Sequence[Diagnostic]) -> Review:
    """`review`, with the checks of temporal statements. A log as the input measures each law."""
    on_log = LogRun.if_about_order(run.knowing(knowledge))
    first = review(replace(run, source=None) if on_log else run, knowledge, errors)
    if on_log is None:
        found = [*first.diagnostics, *_implied_laws(LogRun(None, first.knowledge or Knowledge()))]
        return replace(first, diagnostics=_by_line(found, knowledge))
    on_log = on_log.knowing(first.knowledge)
    checker, premises = LogChecker(on_log.log, on_log.knowledge), on_log.temporal_premises
    laws = tuple(_measured(each, checker) for each in first.knowledge if is_checkable(each))
    found = [each for each in first.diagnostics if each.code != "implied"]
    found += _implied_by_sound_laws(replace(run, source=None), premises)
    found += [*on_log.log_warnings, *_weak_laws(laws, premises.threshold)]
    notes = tuple(on_log.log.reading.lines())
    return LogReview(first.knowledge, _by_line(found, knowledge), run=on_log, notes=notes, laws=laws)


def _implied_by_sound_laws(run: Run, premises: TemporalPremises) -> list[Diagnostic]:
    """The warnings on laws that follow from others. One that the log sets aside takes no part in that."""
    knowledge, weak = premises.theory.knowledge, {each.law.statement for each in premises.set_aside}
    sound = Knowledge(tuple(each for index, each in enumerate(knowledge) if index not in weak))
    plain = (each for each in review(run, sound, ()).diagnostics if each.code == "implied")
    return [*plain, *_implied_laws(LogRun(None, sound))]


def _measured(statement: Statement, checker: LogChecker) -> MeasuredLaw:
    checked = checker.check(statement)
    against = checked.broken_cases[:_CASES_NAMED]
    return MeasuredLaw(statement, checked.share, case_names(checked.log, against).to_pylist())


def _weak_laws(laws: Sequence[MeasuredLaw], threshold: float) -> Iterator[Diagnostic]:
    for statement, share, against in laws:
        if share.rows and share.confidence < threshold:
            message = f"this holds for {share} of the cases, which is under {percent(threshold, 0)}"
            advice = f"cases against it: {listed(list(map(str, against)))}; `kbr rows -k` lists all"
            yield Diagnostic("weak-statement", "warning", message, statement.span, (advice,))


def _implied_laws(run: LogRun) -> Iterator[Diagnostic]:
    """A warning on each temporal law that the others give. Of two that give each other, the later gets it."""
    knowledge = run.knowledge
    if not knowledge.of_type(TemporalLaw):
        return
    theory = ground_temporal(knowledge, run.log.vocabulary, run.gap_limit)
    for index, statement in reversed(knowledge.numbered(TemporalLaw)):
        parts = [law for law in theory.laws if law.statement == index and isinstance(law, OrderLaw)]
        others = replace(theory, laws=tuple(law for law in theory.laws if law.statement != index))
        if not parts or statement.left[0].is_wildcard:
            continue
        engine = TemporalEngine(replace(others, limit=statement.limit))
        chains = [engine.neighbours((law.left,), law.looks_back).get(law.right, ()) for law in parts]
        if all(chains):
            cited = dict.fromkeys(
                knowledge[others.laws[at].statement].label for chain in chains for at in chain
            )
            yield Diagnostic("implied", "warning", f"this follows from {listed(list(cited))}", statement.span)
            theory = others


def _by_line(found: list[Diagnostic], knowledge: Knowledge) -> tuple[Diagnostic, ...]:
    files = {name: place for place, name in enumerate(knowledge.files)}
    return tuple(sorted(found, key=lambda each: (files.get(each.span.file, -1), each.span.line)))
