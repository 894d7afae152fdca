"""Every check of some knowledge, in one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kbr.analysis.checking.contradictions import contradictions
from kbr.analysis.checking.effects import Effect, effects_of, set_aside_warning
from kbr.analysis.checking.implied import implied_statements
from kbr.analysis.checking.wording import duplicates, open_ranges, repeated_items
from kbr.analysis.premises import Premises
from kbr.analysis.pruning import prune_rules
from kbr.model.dataset import Dataset
from kbr.model.diagnostics import Diagnostic
from kbr.model.errors import KnowledgeError
from kbr.model.knowledge import Knowledge
from kbr.model.options import DEFAULT_CONFIDENCE, PruneOptions
from kbr.model.rules import RuleTable
from kbr.model.text import counted
from kbr.model.vocabulary import Vocabulary

_MOST_ATTEMPTS = 4


class Subject(NamedTuple):
    """What knowledge is checked against: data, rules, both or neither."""

    data: Dataset | None = None
    rules: RuleTable | None = None
    threshold: float = DEFAULT_CONFIDENCE
    options: PruneOptions = PruneOptions()
    notes: tuple[str, ...] = ()  # how it was read

    @property
    def vocabulary(self) -> Vocabulary:
        source = self.data if self.rules is None else self.rules
        return Vocabulary([], []) if source is None else source.vocabulary


@dataclass(frozen=True, eq=False)
class Review:
    """What `kbr check` finds. It prints as its diagnostics and a summary."""

    knowledge: Knowledge  # the statements that have no error
    diagnostics: tuple[Diagnostic, ...]  # in the order of their files and lines
    effects: tuple[Effect, ...] = ()  # with data or rules, one for each statement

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


def review(knowledge: Knowledge, errors: Sequence[Diagnostic], subject: Subject) -> Review:
    """`errors` are those of the lines that could not be read."""
    found, vocabulary = list(errors), subject.vocabulary
    found += (problem for statement in knowledge for problem in repeated_items(statement, vocabulary))
    has_subject = subject.data is not None or subject.rules is not None
    if not has_subject:
        found += (error for statement in knowledge for error in open_ranges(statement))
    effects: list[Effect] = []
    if premises := _premises(knowledge, subject, found):
        knowledge = premises.written.knowledge
        effects = effects_of(premises, subject.data, _removed(premises, subject)) if has_subject else []
        found += premises.warnings
        found += (set_aside_warning(effect, premises.threshold) for effect in effects if effect.set_aside)
        found += _needless(premises, subject.options)
        found += contradictions(premises.written)
        found += list(_idle(effects, found)) if subject.rules else []
    files = {name: place for place, name in enumerate(knowledge.files)}
    found.sort(key=lambda each: (files.get(each.span.file, -1), each.span.line, each.span.column))
    return Review(knowledge, tuple(found), tuple(effects))


def _premises(knowledge: Knowledge, subject: Subject, found: list[Diagnostic]) -> Premises | None:
    """Those of the statements that can be used. The errors of the others join `found`."""
    vocabulary, trust = subject.vocabulary, subject.options.trust
    for _ in range(_MOST_ATTEMPTS):
        try:
            return Premises.of(knowledge, vocabulary, subject.data, subject.threshold, trust)
        except KnowledgeError as error:
            found += error.diagnostics
            faulty = _lines(error.diagnostics)
            usable = (each for each in knowledge if (each.span.file, each.span.line) not in faulty)
            knowledge = Knowledge(tuple(usable), knowledge.files)
    return None


def _removed(premises: Premises, subject: Subject) -> list[int] | None:
    if subject.rules is None:
        return None
    return prune_rules(subject.rules, premises, subject.options).removed_by.tolist()


def _needless(premises: Premises, options: PruneOptions) -> list[Diagnostic]:
    """Definition 4 follows no chains, so under it a statement that others imply is still of use."""
    implied = {} if options.criterion == "definition4" else implied_statements(premises.theory)
    for claim in premises.set_aside:
        implied.pop(claim.implication.statement, None)
    return list((implied | duplicates(premises.written.knowledge, premises.written.vocabulary)).values())


def _idle(effects: list[Effect], found: list[Diagnostic]) -> Iterator[Diagnostic]:
    """Statements that remove nothing, where no other message says why."""
    explained = _lines(found)
    for effect in effects:
        span = effect.statement.span
        if effect.removes == 0 and (span.file, span.line) not in explained:
            yield Diagnostic("removes-nothing", "note", "no rule is removed by this statement", span)


def _lines(diagnostics: Sequence[Diagnostic]) -> set[tuple[str, int]]:
    return {(diagnostic.span.file, diagnostic.span.line) for diagnostic in diagnostics}
