"""Comparing the verdicts of an audit with those of its run, made again."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from kbr.explain.audit.heading import claims_to_json, outcome_fields
from kbr.explain.audit.lines import AuditLines, listed_rules, to_json
from kbr.explain.audit.listing import ListedRules, first_of, lacking
from kbr.messages.text import counted
from kbr.proofs.header import Header, Record
from kbr.pruning.safeguards.exception import LEAST_POINTS, ConditionCounts
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import VerdictView
from kbr.run import Run
from kbr.runtime.arrays import Counts
from kbr.runtime.threads import batches

_RULES_AT_ONCE = 1 << 17
_MOST_CONDITIONS_IN_FORMAT_2 = 2


def set_aside_differences(header: Header, run: Run) -> Iterator[str]:
    """How the claims that the audit sets aside differ from those that the data do."""
    claims = claims_to_json(run.premises, run.premises.set_aside)
    for claim in header.set_aside:
        if claim not in claims:
            yield f"The audit sets aside {claim['claim']} with figures that the data do not give."
    if len(claims) != len(header.set_aside) + header.unnamed_set_aside:
        example = next((claim["claim"] for claim in claims if claim not in header.set_aside), "")
        yield f"The data set aside {counted(len(claims), 'claim')}, and the audit does not. {example}".strip()


def outcome_differences(header: Header, listed: ListedRules, run: Run) -> Iterator[str]:
    """A rule of each outcome that the audit gives otherwise than the run, and any that it leaves out."""
    pruning = run.pruning
    for outcome in Outcome:
        claimed = listed.rules.take(listed.outcomes == outcome)
        wrong = lacking(claimed, pruning.rules.take(pruning.outcomes == outcome)).take(slice(1))
        if rule := first_of(wrong):
            (place,) = pruning.rules.places_of(wrong)
            again = _describe(Outcome(pruning.outcomes[place])) if place >= 0 else "no rule of it"
            yield f"{rule} is {_describe(outcome)} in the audit, but {again} when the run is made again."

    for name, places in listed.reduced_by.items():
        steps = [step for step, asked in enumerate(header.pruning.reduce) if asked == name]
        removed = pruning.rules.take(np.isin(pruning.reduced.by, steps) if pruning.reduced else slice(0))
        if rule := first_of(lacking(listed.rules.take(np.array(places)), removed)):
            yield f"{rule} is not removed by --reduce {name} when the run is made again."

    for status, withheld in ("pruned", header.withheld.removed), ("spared", header.withheld.spared):
        outcomes = [outcome for outcome in Outcome if outcome.status == status]
        due = pruning.rules.take(np.isin(pruning.outcomes, outcomes) & run.selected)
        unlisted = lacking(due, listed.rules.take(np.isin(listed.outcomes, outcomes)))
        left_out = f"The audit leaves out {counted(len(unlisted), f'{status} rule')}"
        # An older format does not say which rules were selected, so only their number can be compared.
        if not header.is_current and withheld and len(unlisted) != withheld:
            yield f"{left_out}, and its header says {withheld:,}."
        elif len(unlisted) and (header.is_current or not withheld):
            yield f"{left_out}, such as {first_of(unlisted)}."


def could_differ_in_format_2(listed: ListedRules, pruning: Pruning) -> bool:
    """Whether the safeguards of format 2 could have given other verdicts than those of `pruning`.

    They knew no ratio, looked at most two conditions beyond a stand-in, and took only minimal premises. Nor
    did the engines know that one value of a column rules out the others.
    """
    if pruning.native.denied_by_rivals(pruning.rules).any():
        return True
    if pruning.backing is None:
        return False
    exceptions, most = pruning.exceptions, _MOST_CONDITIONS_IN_FORMAT_2
    conditions = exceptions.conditions
    shifts = ConditionCounts.of(pruning.rules.take(exceptions.rules[conditions.owners]), conditions.values)
    has_new_exception = (conditions.lengths > most).any() or (np.abs(shifts.points) < LEAST_POINTS).any()

    stranded = VerdictView(pruning, np.flatnonzero(pruning.outcomes == Outcome.STRANDED))
    core_sizes = stranded.cores.rules.sets.lengths[stranded.cores.rules.antecedent][stranded.core_of]
    has_new_stranded = (pruning.rules.sets.lengths[stranded.rules.antecedent] - core_sizes > most).any()

    # A stand-in that was too far away to count may now stand for what was an exception.
    was_long = listed.rules.sets.lengths[listed.rules.antecedent] > most
    long_exceptions = listed.rules.take(was_long & (listed.outcomes == Outcome.EXCEPTION))
    has_lost_exception = len(lacking(long_exceptions, pruning.rules.take(exceptions.rules))) > 0
    return bool(
        pruning.backing.implied.derivations or has_new_exception or has_new_stranded or has_lost_exception
    )


def line_differences(lines: Iterable[tuple[int, bytes]], run: Run) -> Iterator[str]:
    """The first field of the numbered `lines` that differs from the audit that `run` would write.

    Proofs are left out. They have passed the checker, and another engine may find other ones.
    """
    numbered = iter(lines)
    _, header = next(numbered)
    listed = listed_rules(run)
    expected_header = json.loads(to_json(outcome_fields(run, listed)))
    recorded_header = {name: value for name, value in json.loads(header).items() if name in expected_header}
    if difference := _first_difference(recorded_header, expected_header):
        yield f"In its header, {difference}"
        return
    recorded_lines = ((number, line) for number, line in numbered if _is_rule_line(line))
    for recorded, expected in zip_longest(recorded_lines, _expected_rule_lines(run, listed)):
        if recorded is None or expected is None:
            yield f"It does not list the {counted(len(listed), 'rule')} that its run, made again, would."
            return
        number, line = recorded
        if line != expected and (difference := _first_difference(_fields_of(line), _fields_of(expected))):
            yield f"Line {number}: {difference}"
            return


def _describe(outcome: Outcome) -> str:
    return f"spared ({outcome.safeguard})" if outcome.safeguard else outcome.name.lower()


def _expected_rule_lines(run: Run, listed: Counts) -> Iterator[bytes]:
    """The line that an audit of `run` has for each of the `listed` rules."""
    lines = AuditLines(run.pruning, run.selected, "native")
    for part in batches(len(listed), _RULES_AT_ONCE):
        for text in lines.of(listed[part], lines.arguments.places(listed[part])):
            if _is_rule_line(line := text.rstrip().encode(errors="backslashreplace")):
                yield line


def _is_rule_line(line: bytes) -> bool:
    """Whether a line that has been replayed is about a rule. One as kbr writes it need not be parsed."""
    return line.startswith(b'{"antecedent"') or "status" in json.loads(line)


def _fields_of(line: bytes) -> dict[str, Any]:
    """The fields of a rule's line. Of its proof, only the fact that it has one is kept."""
    record: dict[str, Any] = json.loads(line)
    return record | {"proof": "proof" in record}


def _first_difference(recorded: Record, expected: Record) -> str | None:
    """A sentence on the first field in which two records differ, or None if they agree."""
    for name in {**expected, **recorded}:
        if not _is_same(recorded.get(name), expected.get(name)):
            theirs, ours = (
                to_json(each[name]) if name in each else "absent" for each in (recorded, expected)
            )
            return f"`{name}` is {theirs}, but {ours} when the run is made again."
    return None


def _is_same(recorded: object, expected: object) -> bool:
    """Whether two JSON values are equal, but for the last digits of a float, which vary between machines."""
    if isinstance(expected, dict) and isinstance(recorded, dict):
        return _first_difference(recorded, expected) is None
    if isinstance(expected, list) and isinstance(recorded, list):
        return len(recorded) == len(expected) and all(map(_is_same, recorded, expected))
    if isinstance(expected, float) and isinstance(recorded, int | float):
        return math.isclose(recorded, expected, rel_tol=1e-6)
    return recorded == expected
