"""Every check of some knowledge, in one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kbr.authoring.checking.contradictions import contradictions
from kbr.authoring.checking.implied import implied_statements
from kbr.authoring.checking.tendencies import MeasuredTendency, measure_tendencies, surprises
from kbr.authoring.checking.weak_chains import weak_chains
from kbr.authoring.checking.weak_statements import weaknesses
from kbr.authoring.checking.wording import (
    duplicates,
    negations_in_brackets,
    open_ranges,
    repeated_items,
    tendency_to_itself,
)
from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.knowledge.definitions import definitions_of
from kbr.knowledge.names import ungrouped
from kbr.knowledge.statements import Knowledge, Law, Statement
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError, LimitError, OptionError
from kbr.messages.text import counted
from kbr.options.pruning import PruneOptions
from kbr.pruning.effects import StatementEffect, effects_of
from kbr.pruning.premises import Premises
from kbr.run import Run
from kbr.runtime.garbage import collector_paused

_MOST_ATTEMPTS = 4


@dataclass(frozen=True, eq=False)
class Review:
    """What `kbr check` finds. It prints as its diagnostics and a summary."""

    knowledge: Knowledge  # the statements that have no error
    diagnostics: tuple[Diagnostic, ...]  # in the order of their files and lines
    effects: tuple[StatementEffect, ...] = ()  # with data or rules, one for each statement
    run: Run | None = None  # on those statements
    notes: tuple[str, ...] = ()  # how the input was read
    rule_count: int | None = None  # of the rules that `effects` were counted on

    @property
    def ok(self) -> bool:
        """Whether there is no error, so that `kbr prune` would take the knowledge."""
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)

    @cached_property
    def tendencies(self) -> tuple[MeasuredTendency, ...]:
        """How strong each `~` and `together` statement is in the data. There are none without data."""
        if self.run is None or (data := self.run.data) is None:
            return ()
        return tuple(measure_tendencies(self.run.premises.written, data))

    def tendencies_of(self, statement: Statement) -> list[MeasuredTendency]:
        """Those of `tendencies` that measure one statement."""
        return [each for each in self.tendencies if each.statement.span == statement.span]

    @property
    def summary(self) -> str:
        """The number of statements and of each kind of problem, as in `2 statements: 1 warning`."""
        totals = Counter(diagnostic.severity for diagnostic in self.diagnostics)
        found = [counted(totals[kind], kind) for kind in ("error", "warning", "note") if totals[kind]]
        return f"{counted(len(self.knowledge), 'statement')}: {', '.join(found) or 'no problems'}"

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.diagnostics), self.summary])

    def __repr__(self) -> str:
        return f"<Review: {self.summary}>"


def review(run: Run, knowledge: Knowledge, errors: Sequence[Diagnostic]) -> Review:
    """Check `knowledge` against the input of `run`. `errors` are those of lines that could not be read."""
    return with_removals(review_statements(run, knowledge, errors))


@collector_paused()
def review_statements(run: Run, knowledge: Knowledge, errors: Sequence[Diagnostic]) -> Review:
    """Run every check that needs no mining, so that its time does not grow with the number of rules."""
    found = [*errors, *definitions_of(knowledge).errors]
    by_statements_alone = replace(run.options.pruning, rewrite=False, reduce=())
    usable = _usable_run(run.using(by_statements_alone), knowledge, found)
    if usable is None:
        return Review(knowledge, _in_order(found, knowledge))
    premises = usable.premises
    found += (problem for statement in knowledge for problem in repeated_items(statement, usable.vocabulary))
    found += (problem for statement in knowledge for problem in tendency_to_itself(statement, knowledge))
    found += premises.warnings
    found += _needless(premises, usable.options.pruning)
    found += contradictions(premises.written)
    effects: list[StatementEffect] = []
    if usable.source is None:
        found += (error for statement in knowledge for error in open_ranges(statement))
        found += (note for statement in knowledge for note in negations_in_brackets(statement))
    else:
        data = usable.data if isinstance(usable.input, RuleTable) else usable.dataset
        effects = effects_of(premises)
        found += _against_data(effects, premises, data) if data else ()
    knowledge = replace(knowledge, statements=usable.knowledge.statements)
    return Review(knowledge, _in_order(found, knowledge), tuple(effects), usable)


def with_removals(first: Review) -> Review:
    """The review with a count of the rules that each statement removes, and a note where that is 0."""
    if (run := first.run) is None or run.source is None:
        return first
    try:
        rules = run.rules
    except LimitError as error:  # data that are too rich to mine have still measured the statements
        unmined = f"The rules were not mined, so what is removed is unknown. {error}"
        return replace(first, notes=(str(run.dataset.reading), unmined))
    effects = tuple(effects_of(run.premises, run.pruning.removed_by))
    found = _in_order(
        [*first.diagnostics, *(_idle(effects, first.diagnostics) if rules else ())], first.knowledge
    )
    notes = tuple(line for reading in rules.readings for line in reading.lines())
    return replace(first, diagnostics=found, effects=effects, notes=notes, rule_count=len(rules))


def _against_data(
    effects: Sequence[StatementEffect], premises: Premises, data: Dataset
) -> Iterator[Diagnostic]:
    """The problems that only data can show."""
    yield from ungrouped(premises.written.knowledge, data.vocabulary)
    yield from (found for effect in effects for found in weaknesses(effect, premises.threshold))
    yield from weak_chains(premises, data)
    yield from surprises(premises.written, data)


def _in_order(found: list[Diagnostic], knowledge: Knowledge) -> tuple[Diagnostic, ...]:
    """The diagnostics by file, in the order in which the files were read, and then by line and column."""
    files = {name: place for place, name in enumerate(knowledge.files)}
    found.sort(key=lambda each: (files.get(each.span.file, -1), each.span.line, each.span.column))
    return tuple(found)


def _usable_run(run: Run, knowledge: Knowledge, found: list[Diagnostic]) -> Run | None:
    """The run on those statements that have no error, or None if it cannot be made.

    Binding the statements to the data can show more errors. They join `found` before the next try.
    """
    for _ in range(_MOST_ATTEMPTS):
        faulty = _lines(found)
        usable = tuple(each for each in knowledge if (each.span.file, each.span.line) not in faulty)
        attempt = run.knowing(replace(knowledge, statements=usable))
        try:
            return attempt if attempt.premises else None
        except KnowledgeError as error:
            found += error.diagnostics
        except OptionError:
            if not found:  # or else `--level` may only miss a line that has an error
                raise
            break
    return None


def _needless(premises: Premises, options: PruneOptions) -> list[Diagnostic]:
    """A warning for each statement that repeats another, or follows from others.

    Definition 4 follows no chains, so under it a statement that others imply is still of use.
    """
    implied = {} if options.built_in_criterion == "definition4" else implied_statements(premises.theory)
    return list((implied | duplicates(premises.written.knowledge, premises.written.vocabulary)).values())


def _idle(effects: Sequence[StatementEffect], found: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """A note for each law that removes nothing, unless another message says why. Other kinds need not."""
    explained = _lines(found)
    for effect in effects:
        span = effect.statement.span
        if (
            effect.removes == 0
            and isinstance(effect.statement, Law)
            and (span.file, span.line) not in explained
        ):
            yield Diagnostic("removes-nothing", "note", "no rule is removed by this statement", span)


def _lines(diagnostics: Sequence[Diagnostic]) -> set[tuple[str, int]]:
    """The file and line of each diagnostic."""
    return {(diagnostic.span.file, diagnostic.span.line) for diagnostic in diagnostics}
