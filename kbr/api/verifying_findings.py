"""`kbr verify` for saved findings: counting them again, and searching again under the knowledge."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from kbr.api.discovering import DiscoverResult, FindingExplanation
from kbr.api.new_data import features_in, landmark_for, on_rows_of_rules, with_saved_definitions
from kbr.api.rules import Rules
from kbr.api.saved import saved_rules
from kbr.applying.findings import are_findings, items_needed
from kbr.applying.scoring import has_model, models_of
from kbr.core.items import Item
from kbr.core.rules import Rule, RuleTable
from kbr.explain.saved_findings import COUNTED_COLUMNS, SavedFinding, cell_differences, miscounts
from kbr.io.formats import format_of, source_of
from kbr.io.rules import holds_rules
from kbr.io.tables.parquet import parquet_file
from kbr.knowledge.reading import AMONG_LIKE_ROWS
from kbr.log_run import run_to_discover
from kbr.messages.errors import InputError, KbrError, OptionError
from kbr.messages.text import counted, listed, printable
from kbr.options.reading import ReadOptions
from kbr.options.sequences import LandmarkOptions
from kbr.run import Run

_MOST_FAULTS_SHOWN = 20
_COLUMN_OF_FINDINGS = "adjusted_for"
_LINE_OF_A_FINDING = re.compile(rf"\]  # finding({AMONG_LIKE_ROWS})?\s*$", re.MULTILINE)


@dataclass
class FindingsVerification:
    """What came of checking saved findings. It is true if they hold, and prints as `kbr verify` does."""

    source: str
    disagreements: list[str] = field(default_factory=list)  # each way in which they do not hold
    remarks: list[str] = field(default_factory=list)  # what was checked, and what was not

    @property
    def agrees(self) -> bool:
        return not self.disagreements

    @property
    def summary(self) -> str:
        """The verdict in one sentence."""
        if self.agrees:
            return f"The findings in {self.source} hold."
        return f"The findings in {self.source} do NOT hold: {counted(len(self.disagreements), 'fault')}."

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        lines = [self.summary, *self.disagreements[:_MOST_FAULTS_SHOWN]]
        if len(self.disagreements) > _MOST_FAULTS_SHOWN:
            lines.append(f"... and {len(self.disagreements) - _MOST_FAULTS_SHOWN:,} more.")
        return printable("\n  ".join([*lines, *self.remarks]))


class _FreshSearch(NamedTuple):
    """A run of `discover`, with the rules that it lists of the statuses that the saved file has."""

    run: Run
    listed: dict[Rule, SavedFinding]
    description: str


def holds_findings(source: object) -> bool:
    """Whether a file, a frame or a result has findings of `discover`. Of a file it reads only the start."""
    if isinstance(source, DiscoverResult):
        return True
    if isinstance(source, Rules):
        return are_findings(source.table)
    if not isinstance(source, str | PathLike):
        return _COLUMN_OF_FINDINGS in getattr(source, "columns", ()) and holds_rules(source)
    if not Path(source).is_file():  # A pipe can be read only once.
        return False
    file = source_of(source, ReadOptions().encoding, None)
    if format_of(file) == "parquet":
        with parquet_file(file.parts[0]) as parquet:
            return _COLUMN_OF_FINDINGS in parquet.schema_arrow.names
    if _is_in_the_language(source):
        return bool(_LINE_OF_A_FINDING.search(file.glance()))
    start = file.text if format_of(file) == "xlsx" else file.glance()
    return _COLUMN_OF_FINDINGS in start and holds_rules(file)


def verify_findings(source: object, run: Run) -> FindingsVerification:
    """Check the findings in `source` against the data, the knowledge and the options of `run`."""
    if _is_in_the_language(source):
        raise InputError(
            f"{source} has findings without their figures, so there is nothing to verify. "
            "Save them as Parquet or CSV. `kbr retest` measures this file in some data."
        )
    if run.source is None:
        raise OptionError("Findings are checked against the data that they were found in. Give --data.")
    saved = saved_rules(source, run)
    findings = SavedFinding.each_in(saved)
    is_file = isinstance(source, str | PathLike)
    result = FindingsVerification(str(source) if is_file else "memory")
    run = with_saved_definitions(run.for_discovery(), saved)
    columns = list(findings[0].cells) if findings else []
    is_earlier_format = bool(findings) and "effect" not in columns

    needed = items_needed(saved)
    table = features_in(on_rows_of_rules(run, saved, needed), saved, needed)
    for finding in findings:
        result.disagreements += miscounts(finding, table, may_count_blanks=is_earlier_format)
    if not result.agrees:
        return result
    counted_columns = [name for name in COUNTED_COLUMNS if name in columns] or ["count"]
    result.remarks.append(
        f"Checked {counted(len(findings), 'rule')} against the rows of {table.data.reading.source}: "
        f"{', '.join(counted_columns)}."
    )

    run = run.using(LandmarkOptions(until=landmark_for(run, saved)))
    search = _closest_search(findings, _runs_to_try(saved, run))
    other_columns = [name for name in columns if name not in COUNTED_COLUMNS]
    differences = list(_differences_from(search, findings))
    if differences and is_earlier_format:
        _check_only_that_none_is_known(result, search, findings, other_columns)
    elif differences:
        result.disagreements += differences
        result.remarks.append(
            f"kbr searched again {search.description}. Give the same -k and options as to `kbr discover`."
        )
    else:
        result.remarks += _remarks_on_agreement(search, findings, other_columns)
    return result


def _is_in_the_language(source: object) -> bool:
    return isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".kbr"


def _runs_to_try(saved: RuleTable, run: Run) -> list[Run]:
    """The runs that may have found the `saved` findings, which do not all record their `--target`."""
    if run.options.mining.target:
        return [run]

    def asking_about(outcomes: Iterable[Item]) -> Run:
        return run.using(replace(run.options.mining, target=list(map(str, outcomes))))

    if has_model(saved):
        return [asking_about(model.outcome for model in models_of(saved))]
    concluded = saved.vocabulary.items(saved.sets.items_in(saved.consequent))
    if len({item.attribute or item for item in concluded}) != 1:
        return [run]
    return [asking_about(concluded), run, asking_about(item.absence for item in concluded)]


def _closest_search(findings: list[SavedFinding], runs: list[Run]) -> _FreshSearch:
    """The first of the `runs` that confirms every finding, or else the one that differs in fewest."""
    has_only_findings = all(finding.cells.get("status", "finding") == "finding" for finding in findings)
    searches: list[tuple[int, _FreshSearch]] = []
    refusals: list[KbrError] = []
    for run in runs:
        try:
            searching = run_to_discover(run)
            fresh = SavedFinding.each_in(
                searching.discovery.table("findings" if has_only_findings else "all")
            )
        except KbrError as error:  # This may be only a guess at the options, which the data do not allow.
            refusals.append(error)
            continue
        search = _FreshSearch(searching, {finding.rule: finding for finding in fresh}, _describe(run))
        searches.append((sum(not _is_confirmed(finding, search) for finding in findings), search))
        if searches[-1][0] == 0:
            break
    if not searches:
        raise refusals[0]
    return min(searches, key=lambda pair: pair[0])[1]


def _describe(run: Run) -> str:
    """What a search was given, such as `with 3 statements and --target [left].[yes]`."""
    targets = "".join(f" and --target {target}" for target in run.options.mining.target)
    if (until := landmark_for(run)) is not None:
        targets += f" --until {until}"
    return f"with {counted(len(run.knowledge), 'statement')}{targets or ' and no --target'}"


def _is_confirmed(finding: SavedFinding, search: _FreshSearch) -> bool:
    fresh = search.listed.get(finding.rule)
    return fresh is not None and not any(cell_differences(finding, fresh.cells, ""))


def _differences_from(search: _FreshSearch, findings: list[SavedFinding]) -> Iterator[str]:
    """A sentence for each saved finding that the search does not list, or lists with other figures."""
    for finding in findings:
        if fresh := search.listed.get(finding.rule):
            yield from cell_differences(finding, fresh.cells, "when the search is made again")
        elif explanation := _explain(finding.rule, search.run):
            yield f"{finding.rule} is not found again: {_format_verdict(explanation)}."
        else:
            yield f"{finding.rule} is not found again."


def _check_only_that_none_is_known(
    result: FindingsVerification, search: _FreshSearch, findings: list[SavedFinding], columns: list[str]
) -> None:
    """Check findings of an earlier kbr, whose search and regressions cannot be made again."""
    news = [finding.rule for finding in findings if finding.cells.get("status", "finding") == "finding"]
    explanations = {rule: _explain(rule, search.run) for rule in news}
    doubts = []
    for rule, explanation in explanations.items():
        if explanation is None:
            doubts.append(
                f"NOT checked against the knowledge, since the search cannot be asked of it: {rule}."
            )
        elif explanation.status == "known":
            result.disagreements.append(f"{rule} is no finding: {_format_verdict(explanation)}.")
        elif explanation.status not in ("finding", "variant"):
            doubts.append(f"Today's search does not list {rule}: {_format_verdict(explanation)}.")
    if result.agrees:
        result.remarks.append(f"Checked that no statement says any of them, {search.description}.")
        result.remarks.append(f"NOT checked {', '.join(columns)}: an earlier kbr estimated them otherwise.")
        result.remarks += doubts[:_MOST_FAULTS_SHOWN]


def _remarks_on_agreement(
    search: _FreshSearch, findings: list[SavedFinding], columns: list[str]
) -> list[str]:
    """What a search that confirmed every saved finding has checked, and what it found besides."""
    fresh_columns = {name for fresh in search.listed.values() for name in fresh.cells}
    checked = [name for name in columns if name in fresh_columns]
    remark = f"Checked that searching again, {search.description}, lists each of them"
    remarks = [f"{remark} with the same {', '.join(checked)}." if checked else f"{remark}."]
    if unchecked := [name for name in columns if name not in fresh_columns]:
        remarks.append(
            f"NOT checked, since `kbr discover` does not write them: {listed(unchecked, most=20)}."
        )
    in_file = {finding.rule for finding in findings}
    fresh_findings = (rule for rule, fresh in search.listed.items() if fresh.cells["status"] == "finding")
    missing = [rule for rule in fresh_findings if rule not in in_file]
    if missing:
        remarks.append(f"The file LEAVES OUT {counted(len(missing), 'finding')}, such as {missing[0]}.")
    else:
        remarks.append("Checked that no finding is left out.")
    return remarks


def _explain(rule: Rule, run: Run) -> FindingExplanation | None:
    """What `kbr why --discover` says of a rule, or None if it refuses the question."""
    try:
        return FindingExplanation(rule, run)
    except KbrError:
        return None


def _format_verdict(explanation: FindingExplanation) -> str:
    """The status that a search gives a rule, with the first few of its reasons."""
    reasons = listed(list(map(str, explanation.because)), most=3)
    return f"its status is {explanation.status}" + (f", because of {reasons}" if reasons else "")
