"""Every check of some knowledge, in one run."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from kbr.authoring.checking.contradictions import contradictions
from kbr.authoring.checking.effects import Effect, effects_of, set_aside_warning
from kbr.authoring.checking.implied import implied_statements
from kbr.authoring.checking.wording import duplicates, open_ranges, repeated_items
from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.statements import Knowledge
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError, LimitError
from kbr.messages.text import counted
from kbr.options.pruning import PruneOptions
from kbr.pruning.premises import Premises
from kbr.run import Run

_MOST_ATTEMPTS = 4


class Subject(NamedTuple):
    """What knowledge is checked against: data, rules, both or neither."""

    run: Run = Run(None)
    rules: RuleTable | None = None
    notes: tuple[str, ...] = ()  # how it was read

    @classmethod
    def of(cls, run: Run) -> "Subject":
        """Data that are too rich to mine still measure statements."""
        run = run.using(
            replace(run.options.pruning, rewrite=False, reduce=())
        )  # they act after the statements
        if run.source is None:
            return cls(run)
        has_data = not isinstance(run.input, RuleTable) and run.dataset
        try:
            rules = run.rules
        except LimitError as error:
            if not has_data:
                raise
            unmined = f"The rules were not mined, so what is removed is unknown. {error}"
            return cls(run, None, (str(run.dataset.reading), unmined))
        return cls(run, rules, tuple(line for reading in rules.readings for line in reading.lines()))

    @property
    def data(self) -> Dataset | None:
        return self.run.data if isinstance(self.run.data, Dataset) else None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.run.vocabulary


@dataclass(frozen=True, eq=False)
class Review:
    """What `kbr check` finds. It prints as its diagnostics and a summary."""

    knowledge: Knowledge  # the statements that have no error
    diagnostics: tuple[Diagnostic, ...]  # in the order of their files and lines
    effects: tuple[Effect, ...] = ()  # with data or rules, one for each statement
    run: Run | None = None  # on those statements
    premises: Premises | None = None

    @property
    def ok(self) -> bool:
        """Whether there is no error, so that `kbr prune` would take the knowledge."""
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)

    @property
    def summary(self) -> str:
        totals = Counter(diagnostic.severity for diagnostic in self.diagnostics)
        found = [counted(totals[kind], kind) for kind in ("error", "warning", "note") if totals[kind]]
        return f"{counted(len(self.knowledge), 'statement')}: {', '.join(found) or 'no problems'}"

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.diagnostics), self.summary])

    def __repr__(self) -> str:
        return f"<Review: {self.summary}>"


@contextmanager
def collector_paused() -> Iterator[None]:
    """Checking keeps many small objects, and searching them for cycles makes long files cost more a line."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def review(knowledge: Knowledge, errors: Sequence[Diagnostic], subject: Subject) -> Review:
    """`errors` are those of the lines that could not be read."""
    return with_removals(review_statements(knowledge, errors, subject), subject)


@collector_paused()
def review_statements(knowledge: Knowledge, errors: Sequence[Diagnostic], subject: Subject) -> Review:
    """All that needs no pruning, so that its time does not grow with the rules."""
    found, vocabulary = list(errors), subject.vocabulary
    found += (problem for statement in knowledge for problem in repeated_items(statement, vocabulary))
    has_subject = subject.data is not None or subject.rules is not None
    if not has_subject:
        found += (error for statement in knowledge for error in open_ranges(statement))
    effects: list[Effect] = []
    run, premises = _usable_run(knowledge, subject, found)
    if run and premises:
        knowledge = replace(knowledge, statements=run.knowledge.statements)
        effects = effects_of(premises, subject.data) if has_subject else []
        found += premises.warnings
        found += (set_aside_warning(effect, premises.threshold) for effect in effects if effect.set_aside)
        found += _needless(premises, run.options.pruning)
        found += contradictions(premises.written)
    return Review(knowledge, _in_order(found, knowledge), tuple(effects), run, premises)


def with_removals(first: Review, subject: Subject) -> Review:
    """With the rules that each statement removes, and a note where there are none."""
    if subject.rules is None or first.run is None:
        return first
    removed = first.run.pruning.removed_by.tolist()
    effects = tuple(replace(each, removes=count) for each, count in zip(first.effects, removed, strict=True))
    found = [*first.diagnostics, *(_idle(effects, first.diagnostics) if subject.rules else ())]
    return replace(first, diagnostics=_in_order(found, first.knowledge), effects=effects)


def _in_order(found: list[Diagnostic], knowledge: Knowledge) -> tuple[Diagnostic, ...]:
    files = {name: place for place, name in enumerate(knowledge.files)}
    found.sort(key=lambda each: (files.get(each.span.file, -1), each.span.line, each.span.column))
    return tuple(found)


def _usable_run(
    knowledge: Knowledge, subject: Subject, found: list[Diagnostic]
) -> tuple[Run | None, Premises | None]:
    """On the statements that can be used. The errors of the others join `found`."""
    for _ in range(_MOST_ATTEMPTS):
        try:
            run = subject.run.knowing(knowledge)
            return run, run.premises
        except KnowledgeError as error:
            found += error.diagnostics
            faulty = _lines(error.diagnostics)
            usable = (each for each in knowledge if (each.span.file, each.span.line) not in faulty)
            knowledge = Knowledge(tuple(usable), knowledge.files)
    return None, None


def _needless(premises: Premises, options: PruneOptions) -> list[Diagnostic]:
    """Definition 4 follows no chains, so under it a statement that others imply is still of use."""
    implied = {} if options.criterion == "definition4" else implied_statements(premises.theory)
    for claim in premises.set_aside:
        implied.pop(claim.implication.statement, None)
    return list((implied | duplicates(premises.written.knowledge, premises.written.vocabulary)).values())


def _idle(effects: Sequence[Effect], found: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """Statements that remove nothing, where no other message says why."""
    explained = _lines(found)
    for effect in effects:
        span = effect.statement.span
        if effect.removes == 0 and (span.file, span.line) not in explained:
            yield Diagnostic("removes-nothing", "note", "no rule is removed by this statement", span)


def _lines(diagnostics: Sequence[Diagnostic]) -> set[tuple[str, int]]:
    return {(diagnostic.span.file, diagnostic.span.line) for diagnostic in diagnostics}
