"""`kbr.retest`: what became of rules, findings or knowledge in new data."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for, warn
from kbr.api.cases import OrderRetest, retest_order
from kbr.api.keywords import takes_options
from kbr.api.new_data import (
    counted_in,
    features_in,
    landmark_for,
    measurable_in,
    on_rows_of_rules,
    on_rows_of_statements,
    refuse_landmark,
    with_mined_negations,
    with_saved_definitions,
)
from kbr.api.records import RecordTable
from kbr.api.rules import Rules
from kbr.api.saved import knowledge_behind, saved_rules
from kbr.api.sequence_pruning import SequencePruneResult, sequence_run
from kbr.applying.findings import are_findings, items_needed, measure_findings
from kbr.applying.missing import with_defining_items, without_lost_definitions
from kbr.applying.plain_rules import measure_rules
from kbr.applying.retested import MeasuredRules, Retested
from kbr.applying.retesting import Baseline, retest_rules, saved_baseline
from kbr.applying.retesting_statements import retest_statements
from kbr.applying.tendencies import clearest_cases
from kbr.applying.verdicts import RetestVerdict
from kbr.core.recounting import require_columns, require_common_items
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.discovery.outcome.result import with_landmark
from kbr.io.columns import rule_frame
from kbr.io.output import write_rules
from kbr.io.tables.batches import Batches
from kbr.knowledge.statements import Knowledge, Law, Statement, TemporalStatement, Tendency
from kbr.log_run import LogRun
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import InputError, OptionError
from kbr.options.applying import RetestOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.options.sequences import GapOptions, SavedLandmarkOptions
from kbr.render.changes import change_columns, change_lines
from kbr.run import Run
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


@takes_options(RetestOptions, GapOptions, SavedLandmarkOptions, ReadOptions)
def retest(
    rules: object,
    data: object,
    *,
    knowledge: KnowledgeLike | None = None,
    old: object = None,
    **options: Any,
) -> "Retest | OrderRetest":
    """Measure rules, findings or knowledge in new data, and say what changed.

    Args:
        rules: What to retest: a result of `mine`, `prune` or `discover`, a file of saved rules, or knowledge.
            Sequential patterns and rules, and laws about order, are retested in a log.
        data: The new data, as a path, a table or a list of baskets.
        knowledge: Knowledge that defines items of the rules. Parquet files and results keep their own.
        old: The earlier data. They give the old figures, in place of any that were saved.

    Returns:
        The old and new figures of each rule, with its verdict.

    Example:
        >>> import kbr
        >>> rules = kbr.mine([["tea", "jam"]] * 40 + [["egg"]] * 60, target="jam")
        >>> kbr.retest(rules, [["tea", "jam"]] * 39 + [["tea"]] + [["egg"]] * 60).changes
        ['held']
        >>> kbr.retest(rules, [["tea", "jam"], ["tea"], ["egg", "jam"], ["egg"]] * 25).changes
        ['gone']
    """
    parsed = RunOptions.parse(options, ReadOptions, RetestOptions, GapOptions, SavedLandmarkOptions)
    result = retest_in(run_for(data, knowledge_behind(rules, knowledge), parsed), rules, old)
    warn(result.warnings)
    return result


class Retest(RecordTable):
    """Each rule's old and new figures, and its `change`. It prints with what changed most at the top."""

    def __init__(self, retested: Retested, notes: Sequence[str], warnings: Sequence[Diagnostic] = ()) -> None:
        self._retested, self.notes, self.warnings = retested, tuple(notes), tuple(warnings)

    def __len__(self) -> int:
        return len(self._retested)

    @property
    def changes(self) -> list[str]:
        """The verdict on each rule, in their order.

        It is `held`, `stronger`, `weaker`, `gone`, `unclear`, `unseen` or `unmeasured`.
        """
        return [str(RetestVerdict(verdict)) for verdict in self._retested.verdicts.tolist()]

    @property
    def rules(self) -> Rules:
        """The rules with their new figures."""
        if not isinstance(self._retested.results, RuleTable):
            raise OptionError("Statements were retested, and those are not rules. Use .to_frame().")
        return Rules(self._retested.results)

    @property
    def summary(self) -> str:
        return "\n".join(change_lines(self._retested)) if len(self) else "There are no rules to retest."

    def columns(self, most: int) -> dict[str, list[Any]]:
        return change_columns(self._retested, most)

    def to_arrow(self, most: int | None = None) -> pa.Table:
        results = self._retested.results
        if isinstance(results, RuleTable):
            return pa.table(Batches.of_rules(results).columns(slice(most)))
        return results[:most]

    def to_frame(self) -> "pd.DataFrame":
        results = self._retested.results
        return rule_frame(results) if isinstance(results, RuleTable) else super().to_frame()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Save rules in any format of rules, and statements in any format of tables."""
        if isinstance(self._retested.results, RuleTable):
            write_rules(self._retested.results, destination, format)
        else:
            super().write(destination, format)


def retest_in(run: Run, tested: object, old: object) -> Retest | OrderRetest:
    """Retest rules or knowledge in the data of `run`. `old` has the earlier data, or is None."""
    if isinstance(tested, str | os.PathLike) and Path(tested).suffix.lower() == ".kbr":
        tested = as_knowledge(tested, run.options.reading.encoding)
    if isinstance(tested, Knowledge):
        if tested.of_type(TemporalStatement):
            refuse_landmark(run)
        if landmark_for(run) is None and LogRun.if_about_order(run.knowing(tested)):
            return retest_order(LogRun.of(run), tested, old)
        return _retest_knowledge(run, tested, old)
    if isinstance(tested, SequencePruneResult):
        tested = tested.kept
    if (saved := sequence_run(tested, None, RunOptions(), None).saved) is not None:
        refuse_landmark(run)
        return retest_order(LogRun.of(run), saved, old)
    return _retest_rules(run, saved_rules(tested, run), old)


def _retest_rules(run: Run, saved: RuleTable, old: object) -> Retest:
    run = with_saved_definitions(run, saved)
    run = with_mined_negations(run, saved.vocabulary.items(saved.sets.items_in(saved.consequent)))
    items = items_needed(saved) if are_findings(saved) else saved.vocabulary.items(saved.item_ids)
    later = on_rows_of_rules(run, saved, items)
    new = _measured(saved, later)
    if old is None:
        baseline = saved_baseline(saved, new)
    else:
        earlier = on_rows_of_rules(Run(old, run.knowledge, run.options), saved, items)
        baseline = Baseline(_measured(saved, earlier).measurement)
    retested = retest_rules(baseline, new, run.options.mining.least_confidence)
    if isinstance(retested.results, RuleTable):  # The results can be retested in turn.
        retested = replace(retested, results=with_landmark(retested.results, later.landmark))
    about_the_rules = saved.reading.lines() if saved.reading and saved.reading.layout == "rules" else []
    return Retest(retested, [*about_the_rules, *new.data.reading.lines()])


def _measured(saved: RuleTable, run: Run) -> MeasuredRules:
    """Measure saved rules or findings in the data of `run`."""
    if are_findings(saved):
        table = features_in(run, saved, items_needed(saved))
        table.data.reading.require_answers()
        return measure_findings(saved, table)
    counted = counted_in(run, saved)
    assert counted.data is not None
    named = with_defining_items(counted.vocabulary.items(counted.item_ids), run.knowledge)
    require_columns(counted.data, without_lost_definitions(named, saved))
    require_common_items(counted)
    counted.data.reading.require_answers()
    return measure_rules(counted)


def _retest_knowledge(run: Run, tested: Knowledge, old: object) -> Retest:
    run = replace(run, knowledge=tested + run.knowledge)
    claims = _selected_claims(tested, run)
    earlier = None if old is None else on_rows_of_statements(Run(old, run.knowledge, run.options), claims)
    run = on_rows_of_statements(run, claims)
    # The old data, if there are any, choose the values on which a tendency between columns is measured.
    first = measurable_in(earlier or run, claims)
    cases = clearest_cases(first.statements, run.knowledge, first.data)
    new = measurable_in(run, [case.statement for case in cases])
    cases = [case for case in cases if case.statement in new.statements]
    if not cases:
        raise InputError("The knowledge has no `->` or `~` statement that the data can measure.")
    new.data.reading.require_answers()
    old_data = measurable_in(earlier, new.statements).data if earlier else None
    claimed = run.options.mining.least_confidence
    retested = retest_statements(cases, run.knowledge, new.data, old_data, claimed)
    return Retest(retested, new.notes if earlier else first.notes, new.warnings)


def _selected_claims(knowledge: Knowledge, run: Run) -> list[Statement]:
    """The `->` and `~` statements that pass `--only` and `--exclude`, each as a rule between its items."""
    claims: list[Statement] = [each for each in knowledge if isinstance(each, Law | Tendency)]
    if not run.options.selection.given():
        return claims
    rules = list(map(_as_rule, claims))
    vocabulary = Vocabulary.of(item for rule in rules for item in rule.antecedent + rule.consequent)
    selected = list(compress(claims, run.select_among(rules, vocabulary)))
    if not selected:
        raise InputError("No `->` or `~` statement passes --only and --exclude.")
    return selected


def _as_rule(statement: Statement) -> Rule:
    antecedent = tuple(item for term in statement.left for item in term.items)
    consequent = tuple(item for term in statement.right for item in term.items)
    return Rule(antecedent, consequent, statement.negated)
