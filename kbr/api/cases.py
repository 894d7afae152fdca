"""`kbr.rows` and `kbr.retest` for event logs, whose rows are cases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.api.records import RecordTable
from kbr.applying.verdicts import RetestVerdict
from kbr.core.arrow import arrow_array, arrow_counts, arrow_ratios, arrow_strings
from kbr.core.gaps import Duration
from kbr.core.items import format_items
from kbr.core.sequences import SequenceData
from kbr.io.sequences.saved import SavedSequences
from kbr.knowledge.sequence_text import WrittenSequence, parse_about_order
from kbr.knowledge.statements import Knowledge, Statement
from kbr.log_run import LogRun
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import aligned, counted, percent
from kbr.options.applying import CheckOptions, RetestOptions
from kbr.runtime.arrays import Indices
from kbr.temporal.breaches import CaseBreaches, case_names
from kbr.temporal.conformance import LogChecker, is_checkable
from kbr.temporal.retesting import RetestedOrder, retest_laws, retest_saved


class CaseList(RecordTable):
    """The cases that hold a pattern, a rule or a law, or that break a rule, each with its steps."""

    def __init__(self, run: LogRun, cases: Indices, summary: str) -> None:
        self._log, self._cases, self._summary = run.log, cases, summary
        self.notes, self.warnings = tuple(run.log.reading.lines()), run.log_warnings

    def __len__(self) -> int:
        return len(self._cases)

    @property
    def summary(self) -> str:
        return self._summary

    def to_arrow(self, most: int | None = None) -> pa.Table:
        log, cases = self._log, self._cases[:most]
        texts = [_events_of(log, case) for case in cases.tolist()]
        return pa.table({"case": case_names(log, cases), "events": arrow_strings(texts)})


def _events_of(log: SequenceData, case: int) -> str:
    steps = log.steps.view(slice(log.starts[case], log.starts[case + 1]))
    return "; ".join(format_items(log.vocabulary.spell(step)) for step in steps.rows())


class LogCheck(RecordTable):
    """The cases that break a statement, with a record for each case and each statement that it breaks."""

    def __init__(self, run: LogRun, statements: Sequence[Statement]) -> None:
        if not statements:
            raise OptionError("Name a rule, or a knowledge file with -k that has a law about a log.")
        self._log, self._options = run.log, run.options.group(CheckOptions)
        checker = LogChecker(run.log, run.knowledge)
        self._checked = [(statement, checker.check(statement)) for statement in statements]
        self._breaches = CaseBreaches(run.log, self._checked)
        self.notes, self.warnings = tuple(run.log.reading.lines()), run.log_warnings

    def __len__(self) -> int:
        return len(self._breaches)

    @property
    def passed(self) -> bool:
        """False if `fail_above` is given and more cases break a statement, or if a name matches nothing."""
        allowed = self._options.allowed_rows(self._log.size)
        return allowed is None or (self._breaches.case_count <= allowed and not self.warnings)

    @property
    def summary(self) -> str:
        rows = [
            (
                f"{checked.share.rows - checked.share.hits:,}",
                f"of {checked.share.rows:,}",
                each.label,
                str(each),
            )
            for each, checked in self._checked
        ]
        lines = [f"{self._breaches.case_count:,} of {counted(self._log.size, 'case')} break a statement"]
        lines += (f"  {line}" for line in aligned(rows, right=[0]))
        if not self.passed:
            cause = (
                "a name matches nothing in the log" if self.warnings else "too many cases break a statement"
            )
            lines.append(f"The check fails: {cause}.")
        return "\n".join(lines)

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._breaches.to_arrow(most)

    def columns(self, most: int) -> dict[str, list[Any]]:
        """For a terminal, seconds are rounded to a fitting unit."""
        columns = super().columns(most)
        del columns["nearest_at"]
        if (waits := columns.pop("passed_seconds", None)) is not None:
            columns["passed"] = [None if wait is None else str(Duration.about(wait, True)) for wait in waits]
        return columns


def cases_in(run: LogRun, asked: object, broken: bool) -> CaseList | LogCheck:
    """The cases of one pattern, rule or law in the run's log or, with None, the check of all its laws."""
    if asked is None:
        return LogCheck(run, list(filter(is_checkable, run.knowledge)))
    parsed = parse_about_order(str(asked))
    if isinstance(parsed, WrittenSequence):
        return _cases_of_sequence(replace(run, asked=frozenset(parsed.items)), parsed, broken)
    if not is_checkable(parsed):
        raise OptionError(f"No case holds or breaks {parsed}. Name a pattern, a rule or a law.")
    run = replace(run, knowledge=run.knowledge + Knowledge((parsed,)))
    if broken:
        return LogCheck(run, [parsed])
    checked = LogChecker(run.log, run.knowledge).check(parsed)
    cases = np.setdiff1d(checked.cases, checked.cases[checked.is_broken])
    return CaseList(run, cases, f"{len(cases):,} of {counted(checked.share.rows, 'case')} keep the law")


def _cases_of_sequence(run: LogRun, asked: WrittenSequence, broken: bool) -> CaseList:
    log, limit = run.log, asked.limit if asked.limit.is_set else run.gap_limit
    pattern, checker = asked.ids(log.vocabulary), LogChecker(log, run.knowledge)
    if absent := [item for step in pattern for item in step if not log.baskets.item_counts[item]]:
        raise InputError(log.absence_of(log.vocabulary[absent[0]]))
    if asked.is_rule:
        checked = checker.check_rule(pattern, limit)
        cases = checked.cases[checked.is_broken == broken]
    elif broken:
        raise OptionError("A pattern claims nothing, so no case breaks it. Write a rule, with `-> later`.")
    else:
        cases = np.flatnonzero(checker.cases_holding(pattern, limit))
    what = f"{'break' if broken else 'hold'} the {'rule' if asked.is_rule else 'pattern'}"
    return CaseList(run, cases, f"{len(cases):,} of {counted(log.size, 'case')} {what}")


class OrderRetest(RecordTable):
    """The old and the new share of cases for each law, rule or pattern, with its `change`."""

    def __init__(self, retested: RetestedOrder, run: LogRun) -> None:
        self._retested = retested
        self.notes, self.warnings = tuple(run.log.reading.lines()), run.log_warnings

    def __len__(self) -> int:
        return len(self._retested.texts)

    @property
    def changes(self) -> list[str]:
        """Each verdict, in order: `held`, `stronger`, `weaker`, `unclear`, `unseen` or `unmeasured`."""
        return [str(RetestVerdict(verdict)) for verdict in self._retested.verdicts.tolist()]

    @property
    def summary(self) -> str:
        totals = np.bincount(self._retested.verdicts, minlength=len(RetestVerdict))
        tally = ", ".join(f"{totals[verdict]:,} {verdict}" for verdict in RetestVerdict if totals[verdict])
        causes = dict.fromkeys(cause for cause in self._retested.causes if cause)
        return "\n".join([f"{len(self):,} retested: {tally or 'none'}", *(f"  {cause}" for cause in causes)])

    def to_arrow(self, most: int | None = None) -> pa.Table:
        old, new = self._retested.old, self._retested.new
        columns = {"rule": arrow_strings(self._retested.texts), "change": arrow_strings(self.changes)}
        for prefix, shares in (("old_", old), ("", new)):
            if shares is not None:
                columns[f"{prefix}count"] = arrow_counts(shares.hits)
                columns[f"{prefix}cases"] = arrow_counts(shares.rows)
                columns[f"{prefix}share"] = arrow_ratios(shares.share)
        columns["cause"] = pa.array(self._retested.causes, pa.string())
        return pa.table(columns)[:most]

    def columns(self, most: int) -> dict[str, list[Any]]:
        """What changed comes first."""
        order = np.argsort(self._retested.verdicts, kind="stable")[:most]
        table = self.to_arrow().take(arrow_array(order)).to_pydict()
        columns = {"change": table["change"]}
        for heading, name in (("before", "old_share"), ("now", "share")):
            if name in table:
                columns[heading] = [None if share is None else percent(share) for share in table[name]]
        return columns | {"cases": table["cases"], "rule": table["rule"]}


def retest_order(run: LogRun, tested: SavedSequences | Knowledge, old: object) -> OrderRetest:
    """Retest saved patterns or rules, or knowledge, in the run's log. `old` is the earlier log, or None."""
    if run.options.selection.given():
        raise OptionError("--only and --exclude do not apply to a retest in a log. Leave them out.")
    if isinstance(tested, Knowledge):
        run = replace(run, knowledge=tested + run.knowledge)
    old_log = None if old is None else LogRun(old, run.knowledge, run.options).log
    if isinstance(tested, SavedSequences):
        if not tested.limit.is_set:
            tested = replace(tested, limit=run.gap_limit)
        return OrderRetest(retest_saved(tested, run.log, old_log), run)
    if not (statements := list(filter(is_checkable, tested))):
        raise InputError("The knowledge has no law that a log can keep or break.")
    claimed = run.options.group(RetestOptions).confidence
    return OrderRetest(retest_laws(statements, run.knowledge, run.log, old_log, claimed), run)
