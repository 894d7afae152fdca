"""Why one rule is redundant, or is not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, overload

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.results import Answer
from kbr.api.sequence_pruning import SequenceExplanation
from kbr.core.items import Item
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.explain.why.facts import Facts
from kbr.explain.why.graph import graph_of
from kbr.explain.why.naming import likely_typos, on_bins, require_absent_items, rule_in, table_of
from kbr.explain.why.record import record_of
from kbr.explain.why.wording import headline, text_of
from kbr.knowledge.grounding import ground
from kbr.knowledge.statements import Knowledge, Statement
from kbr.log_run import LogRun, run_to_discover
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import OptionError
from kbr.messages.text import printable
from kbr.options.base import flag_of
from kbr.options.discovery import FindingOptions
from kbr.options.run import DISCOVERING, PRUNING, RunOptions
from kbr.options.sequences import GapOptions, LandmarkOptions
from kbr.proofs import Proof
from kbr.pruning.premises import Premises
from kbr.run import Run

if TYPE_CHECKING:
    from kbr.api.discovering import FindingExplanation


@overload
def why(
    rule: str | Rule,
    knowledge: KnowledgeLike | None = None,
    data: object = None,
    *,
    rules: object = None,
    minimal_sets: bool = False,
    discover: Literal[False] = False,
    **options: Any,
) -> "Explanation | SequenceExplanation": ...


@overload
def why(
    rule: str | Rule,
    knowledge: KnowledgeLike | None = None,
    data: object = None,
    *,
    discover: Literal[True],
    **options: Any,
) -> "FindingExplanation": ...


@takes_options(*PRUNING, FindingOptions, GapOptions, LandmarkOptions)
def why(
    rule: str | Rule,
    knowledge: KnowledgeLike | None = None,
    data: object = None,
    *,
    rules: object = None,
    minimal_sets: bool = False,
    discover: bool = False,
    **options: Any,
) -> "Explanation | SequenceExplanation | FindingExplanation":
    """Say whether one rule is redundant, and prove it, as `kbr why` does.

    Args:
        rule: A rule in the language, or a `Rule`. It may also be a sequential pattern, rule or law.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.
        data: Data to mine, or the data behind `rules`. With `data` or `rules`, the answer also says what
            `prune` does with the rule under the same options.
        rules: The saved rules that were pruned, if they were not mined from `data`.
        minimal_sets: Also list every minimal set of statements that makes the rule redundant.
        discover: Say instead why `kbr.discover` shows the rule, or does not.

    Example:
        >>> answer = kbr.why("[sex].[female], [unemployed].[no] -> [loan].[yes]", "examples/loans.kbr")
        >>> answer.redundant, [statement.label for statement in answer.because]
        (True, ['examples/loans.kbr:3', 'examples/loans.kbr:2'])
    """
    parsed = RunOptions.parse(options, *(DISCOVERING if discover else (*PRUNING, GapOptions)))
    run = run_to_explain(as_knowledge(knowledge, parsed.reading.encoding), data, rules, parsed)
    explanation = answer_why(rule, run, discover, minimal_sets)
    warn(explanation.warnings)
    return explanation


def answer_why(
    asked: str | Rule, run: Run, discover: bool, minimal_sets: bool
) -> "Explanation | SequenceExplanation | FindingExplanation":
    """The answer about a finding, about something in a sequence, or else about an association rule."""
    if discover:
        return explain_finding(asked, run_to_discover(run), minimal_sets)
    if (on_log := LogRun.if_asked_about_order(run, str(asked))) is None:
        return explain(asked, run, minimal_sets)
    if minimal_sets:
        raise OptionError("--minimal-sets is for association rules. Leave it out.")
    return SequenceExplanation(asked, on_log)


class Explanation(Answer):
    """The verdict on one rule. It prints as `kbr why` does."""

    def __init__(self, facts: Facts, notes: Sequence[str], warnings: Sequence[Diagnostic | str]) -> None:
        self.facts = facts
        self.notes = tuple(notes)  # how the input was read
        self.warnings = tuple(warnings)

    @property
    def rule(self) -> Rule:
        """The rule that was asked about, with its measures where they are known."""
        return self.facts.rule

    @property
    def redundant(self) -> bool:
        return bool(self.facts.reasons)

    @property
    def status(self) -> str:
        """`kept`, `spared` or `pruned`. For a rule that was never mined, what it would have been."""
        return self.facts.standing.outcome.status

    @property
    def proofs(self) -> dict[Item, Proof]:
        """The proof for each redundant item of the rule."""
        return {reason.item: reason.proof for reason in self.facts.reasons}

    @property
    def conditions(self) -> list[int]:
        """The numbers of the conditions of the KBR paper's Definition 4 that the rule meets."""
        return list(self.facts.conditions)

    @property
    def because(self) -> tuple[Statement, ...]:
        """The statements that the proofs cite."""
        return self.facts.because

    @property
    def core(self) -> Rule | None:
        """A redundant rule without its redundant items. It concludes nothing if the rule is wholly known."""
        return self.facts.core

    def to_dict(self) -> dict[str, Any]:
        return record_of(self.facts)

    def to_dot(self) -> str:
        """The proofs as a Graphviz graph."""
        return graph_of(self.facts)

    def __str__(self) -> str:
        return text_of(self.facts)

    def __repr__(self) -> str:
        return printable(f"<Explanation: {headline(self.facts)}>")


def run_to_explain(knowledge: Knowledge, data: object, rules: object, options: RunOptions) -> Run:
    """The run whose verdict is asked for: on the saved `rules` if there are any, or else on `data`."""
    if options.mining.scheduler is not None:
        raise OptionError("`why` does not run on a cluster. Leave out --scheduler.")
    source, behind = (data, None) if rules is None else (rules, data)
    return run_for(source, None, options, behind).knowing(knowledge)


def explain(rule: str | Rule, run: Run, minimal_sets: bool = False) -> Explanation:
    """Explain the verdict of `run` on one rule. Showing the answer's warnings is left to the caller."""
    if not isinstance(rule, str | Rule | Statement):
        raise OptionError(f"The rule must be text or a kbr.Rule, not {type(rule).__name__}.")
    asked = rule_in(str(rule))
    if run.source is None:
        return _by_logic_alone(asked, run, minimal_sets)
    if note := _why_not_measured(asked, run):
        answer = _by_logic_alone(
            asked, Run(None, run.knowledge, RunOptions.of(run.options.pruning)), minimal_sets
        )
        return Explanation(answer.facts, [note], answer.warnings)
    asked, run = measurable(asked, run)
    table = table_of(asked, run.vocabulary, _source_of(run))
    notes = [line for reading in run.readings for line in reading.lines()]
    return Explanation(Facts(table, run, run.premises, minimal_sets), notes, run.premises.warnings)


def _why_not_measured(rule: Rule, run: Run) -> str | None:
    """The note for a rule that the run's input cannot measure."""
    if any(item.is_wildcard for item in rule.antecedent + rule.consequent):
        return "A rule with `*` is judged by logic alone. `kbr check` measures such statements in data."
    if any(item.absent for item in rule.antecedent) and isinstance(run.input, RuleTable):
        return "No saved rule has a condition with `not`, so this is judged by logic alone."
    return None


def measurable(rule: Rule, run: Run) -> tuple[Rule, Run]:
    """Adapt a run so that each range and absence in `rule` is an item, and restate the rule in those items.

    A user may ask about `[age].[30..40]` though the run has cut ages elsewhere.
    """
    absences = tuple(item for item in rule.antecedent if item.absent)
    run = replace(run, asked=frozenset(item.absent or item for item in rule.antecedent + rule.consequent))
    rule = on_bins(rule, run.vocabulary)
    items = (item for item in rule.antecedent + rule.consequent if not item.absent)
    if unmeasured := frozenset(item for item in items if run.vocabulary.find(item) is None):
        run = replace(run, measured=unmeasured)
    require_absent_items(absences, run.vocabulary, _source_of(run))
    return rule, replace(run, absences=absences) if absences else run


def _source_of(run: Run) -> str:
    return run.readings[0].source if run.readings else "the rules"


def explain_finding(rule: str | Rule, run: Run, minimal_sets: bool = False) -> "FindingExplanation":
    """Explain why the findings of `run` hold one rule, or do not."""
    from kbr.api.discovering import FindingExplanation

    if minimal_sets:
        raise OptionError("--minimal-sets is about pruning. Leave it out, or --discover.")
    return FindingExplanation(rule, run)  # A search measures any range on the raw numbers.


def _by_logic_alone(rule: Rule, run: Run, minimal_sets: bool) -> Explanation:
    """Explain a rule from the statements alone, with no data and therefore no safeguards."""
    vocabulary = Vocabulary.of(rule.antecedent + rule.consequent)
    theory = ground(run.knowledge, vocabulary)
    premises = Premises(theory, theory, [], 0.0, [])
    facts = Facts(table_of(rule, vocabulary, "the rule"), run, premises, minimal_sets)
    options = run.options
    unused = [*options.mining.given(), *options.reading.given()]
    unused += [name for name in ("rewrite", "reduce") if getattr(options.pruning, name)]
    warnings: list[Diagnostic | str] = [f"{flag_of(name)} has no effect without --data." for name in unused]
    if not facts.reasons:
        warnings += likely_typos(theory)
    return Explanation(facts, (), warnings)
