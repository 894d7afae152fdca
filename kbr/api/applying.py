"""Using rules and knowledge on new data."""

import os
from collections.abc import Sequence, Sized
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import numpy as np
import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for, warn
from kbr.api.discovering import DiscoverResult
from kbr.api.keywords import takes_options
from kbr.api.pruning import PruneResult
from kbr.api.records import RecordTable
from kbr.api.rules import Rules
from kbr.applying.changes import Change
from kbr.applying.clauses import Measurable, measurable
from kbr.applying.recommending import Proposals, proposals_for
from kbr.applying.retesting import Retested, retest_rules, retest_statements, strongest_cases
from kbr.applying.rows import distinct_records, find_rows
from kbr.core.arrow import arrow_array, arrow_ratios, arrow_strings
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.items import Item
from kbr.core.recounting import require_columns, require_common_items
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.columns import rule_frame, rule_texts
from kbr.io.output import write_rules
from kbr.io.tables.batches import Batches
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Knowledge, Law, Statement, Tendency, Term
from kbr.loading import as_data
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import InputError, OptionError
from kbr.messages.questions import AmbiguityError
from kbr.messages.text import aligned, counted
from kbr.options.applying import RecommendOptions, RetestOptions, RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.render.changes import change_columns, change_lines
from kbr.render.summary import reading_lines
from kbr.run import Run
from kbr.runtime.arrays import Flags
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

_CLAIMS = (Law, Tendency)  # the kinds of statement that rows can bear out
_MOST_STATEMENTS_LISTED = 20


@takes_options(RetestOptions, ReadOptions)
def retest(
    rules: object,
    data: object,
    *,
    knowledge: KnowledgeLike | None = None,
    old: object = None,
    **options: Any,
) -> "Retest":
    """What became of rules, findings or knowledge in new `data`.

    `old` is the earlier data, for what was saved without figures. `knowledge` defines items that rules use.
    """
    run = run_for(data, _or_own(knowledge, rules), RunOptions.parse(options, ReadOptions, RetestOptions))
    result = retest_in(run, rules, old)
    warn(result.warnings)
    return result


@takes_options(RowOptions, ReadOptions)
def rows(
    rule: str | Rule | Statement | None,
    data: object,
    *,
    broken: bool = False,
    knowledge: KnowledgeLike | None = None,
    **options: Any,
) -> "Rows":
    """The rows of `data` that hold a rule or, if `broken`, that hold its left side and not its right.

    With None for the rule, every row that breaks a statement of `knowledge`.
    """
    result = Rows(run_for(data, knowledge, RunOptions.parse(options, ReadOptions, RowOptions)), rule, broken)
    warn(result.warnings)
    return result


@takes_options(RecommendOptions, ReadOptions)
def recommend(
    rules: object,
    data: object,
    *,
    knowledge: KnowledgeLike | None = None,
    **options: Any,
) -> "Recommendations":
    """For each row of `data`, up to `n` items that it lacks, with the best of the `rules` behind each."""
    run = run_for(data, _or_own(knowledge, rules), RunOptions.parse(options, ReadOptions, RecommendOptions))
    return Recommendations(rules, run, RecommendOptions.taken_from(options).n)


class Retest(RecordTable):
    """Each rule's old and new figures, and its `change`. It prints with what changed most at the top."""

    def __init__(self, retested: Retested, notes: Sequence[str], warnings: Sequence[Diagnostic] = ()) -> None:
        self._retested, self.notes, self.warnings = retested, tuple(notes), tuple(warnings)

    def __len__(self) -> int:
        return len(self._retested)

    @property
    def changes(self) -> list[str]:
        """For each rule in its order: `held`, `stronger`, `weaker`, `gone` or `unseen`."""
        return [str(Change(change)) for change in self._retested.changes.tolist()]

    @property
    def rules(self) -> Rules:
        """With their new figures."""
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
        """Rules go to any format of rules, and statements to any format of tables."""
        if isinstance(self._retested.results, RuleTable):
            write_rules(self._retested.results, destination, format)
        else:
            super().write(destination, format)


def retest_in(run: Run, tested: object, old: object) -> Retest:
    """`run` reads the new data."""
    is_path = isinstance(tested, str | os.PathLike)
    if isinstance(tested, Knowledge) or (is_path and Path(str(tested)).suffix.lower() == ".kbr"):
        return _retest_knowledge(run, as_knowledge(tested), old)  # type: ignore[arg-type]
    saved = _saved_rules(tested, run)

    def measured(rules: RuleTable, data: object) -> Retested:
        now = _counted_in(data, rules, run)
        assert now.data is not None
        require_columns(now.data, now.vocabulary.items(now.item_ids))
        require_common_items(now)
        return retest_rules(rules, now, run.options.mining.least_confidence, run.knowledge)

    if old is not None:  # its figures, and what it leads one to expect, replace the saved ones
        saved = replace(cast(RuleTable, measured(saved, old).results), reading=saved.reading)
    retested = measured(saved, run.source)
    return Retest(retested, list(reading_lines(cast(RuleTable, retested.results))))


def _retest_knowledge(run: Run, knowledge: Knowledge, old: object) -> Retest:
    new = replace(run, knowledge=knowledge + run.knowledge)
    earlier = None if old is None else Run(old, new.knowledge, new.options)
    claims: list[Statement] = [each for each in knowledge if isinstance(each, _CLAIMS)]
    if run.options.selection.given():  # each is taken as a rule between the items that it spells
        spelled = [Rule(_items_in(each.left), _items_in(each.right), each.negated) for each in claims]
        vocabulary = Vocabulary.of(item for rule in spelled for item in rule.antecedent + rule.consequent)
        if not (claims := list(compress(claims, new.select_among(spelled, vocabulary)))):
            raise InputError("No `->` or `~` statement passes --only and --exclude.")
    baseline = _measurable(earlier or new, claims).data
    data, claims, notes, doubts = _measurable(new, strongest_cases(claims, new.knowledge, baseline))
    if not claims:
        raise InputError("The knowledge has no `->` or `~` statement that the data can measure.")
    old_data = _measurable(earlier, claims).data if earlier else None
    claimed = run.options.mining.least_confidence
    return Retest(retest_statements(claims, new.knowledge, data, old_data, claimed), notes, doubts)


class Rows(RecordTable):
    """Rows of the user's data, with her own columns. `row` names each by its id, or else by its line."""

    def __init__(self, run: Run, rule: str | Rule | Statement | None, broken: bool = False) -> None:
        self._source, self._is_check, self._broken = run.source, rule is None, broken or rule is None
        if rule is None:
            statements: list[Statement] = [*run.knowledge.of_type(Law)]
            if not statements:
                raise OptionError("Name a rule, or a knowledge file with -k that has a `->` statement.")
        elif not isinstance((statements := [parse_statement(str(rule).strip(), "<rule>")])[0], _CLAIMS):
            raise OptionError(f"Only a rule has rows, and {rule} is none. Write it with `->`.")
        data, statements, self.notes, self.warnings = _measurable(run, statements)
        self._found = find_rows(data, statements, run.knowledge, self._broken)

    def __len__(self) -> int:
        return len(self._found)

    @property
    def mask(self) -> Flags:
        """Whether each row of the DataFrame or list given is among these: `frame[rows.mask]`."""
        if isinstance(self._source, str | os.PathLike) or not isinstance(self._source, Sized):
            raise OptionError("A mask needs a table or a list in memory. For a file, use .to_frame().")
        records, mask = self._found.data.records, np.zeros(len(self._source), np.bool_)
        assert records is not None
        mask[records.lines(records.of_rows(self._found.rows).values) - 1] = True
        return mask

    @property
    def summary(self) -> str:
        found = self._found
        verb = (
            "break a statement" if self._is_check else "break the rule" if self._broken else "hold the rule"
        )
        totals = found.totals
        worst = np.argsort(-totals, kind="stable")[: _MOST_STATEMENTS_LISTED * self._is_check]
        table = [
            (f"{totals[s]:,}", found.statements[s].label, str(found.statements[s]))
            for s in worst
            if totals[s]
        ]
        lines = (f"  {line}" for line in aligned(table, right=[0]))
        return "\n".join([f"{found.weights.sum():,} of {counted(found.data.size, 'row')} {verb}", *lines])

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._found.to_arrow(most, labelled=self._is_check)


class Recommendations(RecordTable):
    """For each row, the items that it lacks, best first: `row`, `item`, `confidence`, `lift` and `rule`."""

    def __init__(self, source: object, run: Run, most: int) -> None:
        """`run` has the baskets as its source."""
        saved = _saved_rules(source, run)
        rules = _counted_in(run.source, saved, run)
        if not isinstance(data := rules.data, LocalDataset):
            raise OptionError("Recommending runs on one machine. Pass the frame's .compute().")
        require_columns(data, rules.vocabulary.items(rules.sets.items_in(rules.antecedent)))
        self._measures = saved.measures(["confidence", "lift"])
        if np.isnan(self._measures["confidence"]).all():  # as in a .kbr file
            self._measures = rules.measures(["confidence", "lift"])
        self._found = proposals_for(rules, self._measures["confidence"], self._measures["lift"], data, most)
        self._rules, self._data, self._size = rules, data, data.size
        if data.reading.encoding and data.reading.encoding.places("weight"):  # one answer for each record
            firsts, _ = distinct_records(data, np.arange(data.size))
            rows, items, reasons = self._found
            is_first, self._size = np.isin(rows, firsts), len(firsts)
            self._found = Proposals(rows[is_first], items[is_first], reasons[is_first])
        self.notes = tuple(reading_lines(rules))

    def __len__(self) -> int:
        return len(self._found.rows)

    @property
    def summary(self) -> str:
        served = np.count_nonzero(np.diff(self._found.rows, prepend=-1))
        total = f"{counted(len(self), 'recommendation')} for {served:,} of {counted(self._size, 'row')}"
        if served or self._data.reading.layout != "table":
            return total
        return f"{total}. A row gets a value only for a column that it lacks, or in which it is blank."

    def to_arrow(self, most: int | None = None) -> pa.Table:
        rows, items, rules = self._found.rows[:most], self._found.items[:most], self._found.rules[:most]
        assert self._data.records is not None
        used_items, item_places = np.unique(items, return_inverse=True)
        used, places = np.unique(rules, return_inverse=True)
        names = arrow_strings(list(map(str, self._rules.vocabulary.items(used_items.tolist()))))
        columns = {
            "row": self._data.records.names(rows),
            "item": names.take(arrow_array(item_places)),
            **{name: arrow_ratios(each[rules]) for name, each in self._measures.items()},
            "rule": rule_texts(self._rules.take(used)).take(arrow_array(places)),
        }
        return pa.table(columns)


def _counted_in(data: object, saved: RuleTable, run: Run) -> RuleTable:
    """The same rules in the same order, over the items of `data`, which are read as `run` says."""
    applied = Run(saved, run.knowledge, run.options, data)
    try:
        return cast(RuleTable, applied.input)
    except AmbiguityError as question:
        is_file = isinstance(data, str | os.PathLike) and Path(data).is_file()  # so it can be read again
        if not is_file or {"layout": "baskets"} not in (choice.options for choice in question.choices):
            raise
        # A few lines of equal length may be a table, but not if most of their cells are the rules' items.
        rules = cast(RuleTable, applied.using(replace(run.options.reading, layout="baskets")).input)
        counts = cast(Dataset, rules.data).item_counts
        if 2 * counts[np.unique(rules.sets.members.values)].sum() <= counts.sum():
            raise
        return rules


def _saved_rules(source: object, run: Run) -> RuleTable:
    """Rules or findings, in memory or in a file, less those that the run does not select."""
    reading = ReadOptions(
        layout="rules", encoding=run.options.reading.encoding, case=run.options.reading.case
    )
    rules = run_for(_rules_of(source), None, RunOptions.of(reading)).input
    if not isinstance(rules, RuleTable):
        raise InputError(f"Rules are needed here, and {rules.reading.source} is data.")
    return rules.take(run.select(rules)) if run.options.selection.given() else rules


def _rules_of(source: object) -> object:
    if isinstance(source, PruneResult):
        return source.kept
    return source.rules() if isinstance(source, DiscoverResult) else source


def _or_own(knowledge: KnowledgeLike | None, source: object) -> KnowledgeLike | None:
    """Rules in memory remember the knowledge that defines their items."""
    rules = _rules_of(source)
    return rules.knowledge if knowledge is None and isinstance(rules, Rules) else knowledge


def _items_in(terms: Sequence[Term]) -> tuple[Item, ...]:
    return tuple(item for term in terms for item in term.items)


def _measurable(run: Run, statements: Sequence[Statement]) -> Measurable:
    """In data that are binned so that each range of the statements holds just its rows."""
    ranges = frozenset(item for each in statements for item in _items_in(each.left + each.right))
    return measurable(statements, run.knowledge, as_data(replace(run, exact=ranges).input))
