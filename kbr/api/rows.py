"""`kbr.rows`: the rows that hold a rule or break it, and knowledge as a check of the data."""

import os
from collections.abc import Sized
from typing import Any, BinaryIO

import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for, warn
from kbr.api.cases import CaseList, LogCheck, cases_in
from kbr.api.keywords import takes_options
from kbr.api.new_data import (
    landmark_for,
    measurable_in,
    on_rows_of_statements,
    refuse_landmark,
    with_mined_negations,
)
from kbr.api.records import RecordTable
from kbr.applying.acceptance import Acceptance
from kbr.applying.breaches import as_sentences
from kbr.applying.checking import check_rows
from kbr.applying.measurable import Measurable, empty_columns
from kbr.applying.rows import FoundRows, find_rows
from kbr.core.dataset import Dataset
from kbr.core.items import format_items
from kbr.core.rules import Rule
from kbr.io.output import format_of, write_records
from kbr.knowledge.reading import parse_printed_finding, parse_statement
from kbr.knowledge.sequence_text import is_about_order
from kbr.knowledge.statements import Law, Statement, Tendency
from kbr.log_run import LogRun
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import counted, listed
from kbr.options.applying import CheckOptions, RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.options.sequences import GapOptions, SavedLandmarkOptions
from kbr.render.breaches import breach_columns, check_lines
from kbr.run import Run
from kbr.runtime.arrays import Flags
from kbr.runtime.files import PathLike

_FORMATS_WITH_RECORDS = ("jsonl", "parquet")


@takes_options(CheckOptions, RowOptions, GapOptions, SavedLandmarkOptions, ReadOptions)
def rows(
    rule: str | Rule | Statement | None,
    data: object,
    *,
    broken: bool = False,
    knowledge: KnowledgeLike | None = None,
    reference: object = None,
    **options: Any,
) -> "RowList | DataCheck | CaseList | LogCheck":
    """List the rows that hold a rule or break it, or check the data against knowledge.

    Args:
        rule: A rule or a finding, as an object or in the language. With None, every row is listed that breaks
            a `->` statement of `knowledge`.
        data: A path, a table or a list of baskets. For a sequential pattern, rule or law it is a log, and
            the rows are its cases. So it is for a finding about a log, with the `until` that found it.
        broken: List the rows that hold the rule's left side and not its right.
        knowledge: The statements to check, or the definitions of items that the rule uses.
        reference: For a check, trusted rows from which each `*` law takes its values.

    Returns:
        The rows with their own columns. A check also gives the `breaches` of each, and says if it `passed`.

    Example:
        >>> import kbr, pandas as pd
        >>> towns = pd.DataFrame({"zip": ["N1"] * 3, "town": ["London", "London", "Lodnon"]})
        >>> kbr.rows("[zip].[N1] -> [town].[London]", towns).mask.tolist()
        [True, True, False]
        >>> law = kbr.parse_knowledge("towns: [zip].[*] -> [town].[*]")
        >>> check = kbr.rows(None, towns, knowledge=law, fail_above="1%")
        >>> check.passed, check.to_frame().breaches[0][0]["expected"]
        (False, 'London')
    """
    groups = ReadOptions, RowOptions, CheckOptions, GapOptions, SavedLandmarkOptions
    run = run_for(data, knowledge, RunOptions.parse(options, *groups))
    result = rows_in(run, rule, broken, reference)
    warn(result.warnings)
    return result


class ListedRows(RecordTable):
    """Rows of the user's data, with her own columns. `row` names each by its id, or else by its line."""

    def __init__(self, found: FoundRows, source: object, measured: Measurable) -> None:
        self._found, self._source = found, source
        self.notes, self.warnings = measured.notes, measured.warnings

    def __len__(self) -> int:
        return len(self._found)

    @property
    def mask(self) -> Flags:
        """Whether each row of the DataFrame or list given is among these: `frame[rows.mask]`."""
        if isinstance(self._source, str | os.PathLike) or not isinstance(self._source, Sized):
            raise OptionError("A mask needs a table or a list in memory. For a file, use .to_frame().")
        return self._found.mask(len(self._source))


class RowList(ListedRows):
    """The rows of the run's data that hold one rule or, if `broken`, that break it."""

    def __init__(self, run: Run, rule: str | Rule | Statement, broken: bool = False) -> None:
        finding = _finding_about_a_number(rule, run) if isinstance(rule, str) and not broken else None
        statement = finding or parse_statement(_text_of(rule), "<rule>")
        if not isinstance(statement, Law | Tendency):
            raise OptionError(f"Only a rule has rows, and {rule} is none. Write it with `->`.")
        run = with_mined_negations(run, [item for term in statement.right for item in term.items])
        measured = measurable_in(run, [statement])
        super().__init__(find_rows(measured.data, statement, run.knowledge, broken), run.source, measured)
        self._broken = broken

    @property
    def summary(self) -> str:
        verb = "break" if self._broken else "hold"
        return f"{self._found.weights.sum():,} of {counted(self._found.data.size, 'row')} {verb} the rule"

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._found.to_arrow(most)


class DataCheck(ListedRows):
    """The rows that break a statement. `breaks` names the statements, and `breaches` the cells at fault.

    A breach is a record of its `statement`, the `column`, what was `found` and what was `expected`, and
    whether the value is `unseen` in the reference.
    """

    def __init__(self, run: Run, reference: object = None) -> None:
        """Check the run's data against its laws."""
        laws = run.knowledge.of_type(Law)
        if not laws:
            raise OptionError("Name a rule, or a knowledge file with -k that has a `->` statement.")
        measured = measurable_in(run, laws)
        data, laws_measured = measured.data, measured.statements
        if not laws_measured:
            raise InputError(f"{data.reading.source} lacks a column or an item of every `->` statement.")
        trusted = None
        if reference is not None:
            trusted = _trusted_rows(Run(reference, run.knowledge, run.options), laws_measured)
            measured = measured._replace(notes=(*measured.notes, *trusted.reading.lines()))

        self._checked = check_rows(data, laws_measured, run.knowledge, trusted)
        empty = empty_columns(laws_measured, run.knowledge, data)
        self._acceptance = Acceptance.of(
            self._checked, run.options.group(CheckOptions), empty, measured.skipped
        )
        super().__init__(self._checked.found, run.source, measured)

    @property
    def passed(self) -> bool:
        """False if more rows break a statement than `fail_above` allows, or if a column is empty."""
        return self._acceptance.passed

    @property
    def summary(self) -> str:
        return "\n".join(check_lines(self._checked, self._acceptance))

    def columns(self, most: int) -> dict[str, list[Any]]:
        return breach_columns(self.to_arrow(most))

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._found.to_arrow(most, self._checked.breaches)

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Save the rows. A breach is a record in JSON Lines and Parquet, and elsewhere a sentence."""
        table = self.to_arrow()
        if format is None and isinstance(destination, str | os.PathLike):
            format = format_of(destination)
        if format not in _FORMATS_WITH_RECORDS:
            sentences = as_sentences(table.columns[-1].combine_chunks())
            table = table.set_column(table.num_columns - 1, table.column_names[-1], sentences)
        write_records(table, destination, format)


def rows_in(
    run: Run, rule: str | Rule | Statement | None, broken: bool, reference: object
) -> RowList | DataCheck | CaseList | LogCheck:
    """The rows of one rule in the run's data or, with None for the rule, the check of those data."""
    if rule is None or is_about_order(str(rule)):
        refuse_landmark(run)
    elif landmark_for(run) is not None:
        text = _text_of(rule)
        run = on_rows_of_statements(run, [parse_printed_finding(text) or parse_statement(text, "<rule>")])
    on_log = LogRun.if_about_order(run) if rule is None else LogRun.if_asked_about_order(run, str(rule))
    if on_log:
        if reference is not None:
            raise OptionError("--reference is for tables. To compare two logs, use `kbr retest --old`.")
        return cases_in(on_log, rule, broken)
    if rule is None:
        return DataCheck(run, reference)
    if reference is not None or run.options.group(CheckOptions).given():
        raise OptionError("--reference and --fail-above are for a check of the data. Give -k, and no rule.")
    return RowList(run, rule, broken)


def _finding_about_a_number(text: str, run: Run) -> Tendency | None:
    """The finding that a text such as `[a] -> [cost].[*]` is, if its column holds numbers.

    Read as a dependency, it would hold only in the few rows that have the commonest cost.
    """
    if (finding := parse_printed_finding(text.strip())) is None:
        return None
    encoding = measurable_in(run, [finding]).data.reading.encoding
    return finding if encoding and encoding.role_of(finding.right[0].attribute) == "number" else None


def _text_of(rule: str | Rule | Statement) -> str:
    """A rule in the language. A finding about a number takes `~`, as `-> [x].[*]` is a dependency."""
    if isinstance(rule, Rule) and any(item.is_wildcard for item in rule.consequent):
        return f"{format_items(rule.antecedent)} ~ {format_items(rule.consequent)}"
    return str(rule).strip()


def _trusted_rows(run: Run, laws: list[Statement]) -> Dataset:
    """Read the reference, which needs values only in the columns of the `*` laws."""
    dependencies = [law for law in laws if any(term.is_wildcard for term in law.right)]
    if not dependencies:
        raise OptionError("--reference gives a `*` law its values, and the knowledge has no such law.")
    trusted = measurable_in(run, dependencies).data
    if empty := empty_columns(dependencies, run.knowledge, trusted):
        raise InputError(f"The reference {trusted.reading.source} has no value in {listed(empty)}.")
    return trusted
