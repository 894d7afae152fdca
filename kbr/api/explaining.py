"""Why one rule is redundant, or is not."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge
from kbr.core.items import Item
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.explain.why.facts import Facts
from kbr.explain.why.graph import graph_of
from kbr.explain.why.inquiry import inquire
from kbr.explain.why.naming import likely_slips, rule_in, table_of
from kbr.explain.why.outcome import Run
from kbr.explain.why.record import record_of
from kbr.explain.why.wording import headline, text_of
from kbr.knowledge.grounding import ground
from kbr.knowledge.statements import Knowledge, Statement
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KbrWarning, OptionError
from kbr.messages.text import printable
from kbr.options.base import flag_of, reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.proofs import Proof
from kbr.pruning.premises import Premises
from kbr.pruning.reductions.chain import check_names


def why(
    rule: str | Rule,
    knowledge: KnowledgeLike | None = None,
    data: object = None,
    *,
    rules: object = None,
    minimal_sets: bool = False,
    **options: Any,
) -> "Explanation":
    """The verdict on one rule, with its proof.

    With `data` to mine, or saved `rules`, or both, it also says what `prune` does with the rule under
    the same `options`. `minimal_sets` asks for every minimal set of statements that makes it redundant.
    """
    explanation = explain(rule, as_knowledge(knowledge), data, rules, minimal_sets, options)
    for warning in explanation.warnings:
        warnings.warn(printable(str(warning)), KbrWarning, stacklevel=2)
    return explanation


class Explanation:
    """The verdict on one rule. It prints as `kbr why` does."""

    def __init__(self, facts: Facts, notes: Sequence[str], warnings: Sequence[Diagnostic | str]) -> None:
        self.facts = facts
        self.notes = tuple(notes)  # how the input was read
        self.warnings = tuple(warnings)

    @property
    def rule(self) -> Rule:
        """With its measures, where they are known."""
        return self.facts.rule

    @property
    def redundant(self) -> bool:
        return self.facts.redundant

    @property
    def status(self) -> str:
        """`kept`, `spared` or `pruned`. For a rule that was never mined, what it would have been."""
        return self.facts.fate.status

    @property
    def proofs(self) -> dict[Item, Proof]:
        """For each redundant item."""
        return dict(self.facts.logic.reasons)

    @property
    def conditions(self) -> list[int]:
        """Those of Definition 4 that hold."""
        return [condition.number for condition in self.facts.logic.conditions]

    @property
    def because(self) -> tuple[Statement, ...]:
        return self.facts.because

    @property
    def core(self) -> Rule | None:
        """Of a redundant rule. Its consequent is empty if the rule is wholly known."""
        return self.facts.core

    def to_dict(self) -> dict[str, Any]:
        return record_of(self.facts)

    def to_json(self) -> str:
        """One object on one line."""
        return json.dumps(self.to_dict())

    def to_dot(self) -> str:
        """The proofs as a Graphviz graph."""
        return graph_of(self.facts)

    def __str__(self) -> str:
        return text_of(self.facts)

    def __repr__(self) -> str:
        return printable(f"<Explanation: {headline(self.facts)}>")

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def explain(
    rule: str | Rule,
    knowledge: Knowledge,
    data: object,
    rules: object,
    minimal_sets: bool,
    options: dict[str, Any],
) -> Explanation:
    """As `why`, but it leaves the warnings to the caller."""
    reject_unknown(options, ReadOptions, MineOptions, PruneOptions)
    if not isinstance(rule, str | Rule | Statement):
        raise OptionError(f"The rule must be text or a kbr.Rule, not {type(rule).__name__}.")
    asked, pruning = rule_in(str(rule)), PruneOptions.taken_from(options)
    check_names(pruning.reduce)
    if data is None and rules is None:
        return _by_logic_alone(asked, knowledge, pruning, minimal_sets, unused=list(options))

    from kbr.render.summary import reading_lines

    run = _run_on(data, rules, knowledge, pruning, options)
    assert run.source is not None
    reading = run.source.reading
    table = table_of(asked, run.source.vocabulary, reading.source if reading else "the rules")
    read = run.source if isinstance(run.source, RuleTable) else replace(table, reading=reading)
    return Explanation(inquire(table, run, minimal_sets), list(reading_lines(read)), run.premises.warnings)


def _by_logic_alone(
    rule: Rule, knowledge: Knowledge, pruning: PruneOptions, minimal_sets: bool, unused: list[str]
) -> Explanation:
    vocabulary = Vocabulary.of(rule.antecedent + rule.consequent)
    theory = ground(knowledge, vocabulary)
    run = Run(None, Premises(theory, theory, [], [], 0.0, []), MineOptions(), pruning)
    facts = inquire(table_of(rule, vocabulary, "the rule"), run, minimal_sets)
    unused += [name for name in ("rewrite", "reduce") if getattr(pruning, name)]
    idle = [f"{flag_of(name)} has no effect without --data." for name in unused]
    return Explanation(facts, (), idle if facts.redundant else [*idle, *likely_slips(theory)])


def _run_on(
    data: object, rules: object, knowledge: Knowledge, pruning: PruneOptions, options: dict[str, Any]
) -> Run:
    from kbr.api.inputs import load_input, load_rules, rules_of

    given = dict(options)
    mining = MineOptions.taken_from(options)
    if mining.scheduler is not None:
        raise OptionError("`why` does not run on a cluster. Leave out --scheduler.")
    if rules is not None:
        saved = load_rules(rules, data=data, **given)
    elif isinstance(loaded := load_input(data, ReadOptions.taken_from(options)), RuleTable):
        saved = rules_of(loaded, mining)
    else:
        premises = Premises.of(knowledge, loaded.vocabulary, loaded, mining.least_confidence, pruning.trust)
        return Run(loaded, premises, mining, pruning)
    return Run(saved, Premises.for_rules(knowledge, saved, pruning.trust), mining, pruning)
