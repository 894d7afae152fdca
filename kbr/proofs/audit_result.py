"""What came of checking an audit, and the words in which `kbr verify` says so."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kbr.messages.text import counted, listed, printable
from kbr.proofs.header import Header, Record

Check = Literal["knowledge", "hashes", "rules", "figures", "outcomes", "kept", "partition"]

_MOST_FAULTS_KEPT = 20


class _CheckWording(NamedTuple):
    claim: str  # what the check shows
    fields: str  # the fields of the audit, or columns of the kept rules, that nothing else vouches for
    remedy: str  # what the auditor must give to have it made


# The checks of an audit against its inputs, in the order in which they are made.
_CHECKS: dict[Check, _CheckWording] = {
    "knowledge": _CheckWording(
        "that the statements are those of the knowledge files", "statements, their inputs", "give -k"
    ),
    "hashes": _CheckWording("that the data are those of the run", "inputs", "give --data"),
    "rules": _CheckWording(
        "that mining again gives these rules", "rules, antecedent, consequent, negated", "give --data"
    ),
    "figures": _CheckWording(
        "that the recorded counts and measures are right",
        "holds, count, support, confidence, lift, witnesses",
        "give --data",
    ),
    "outcomes": _CheckWording(
        "that each safeguard and reduction acted as it should",
        "status, safeguard, exception, item, core, surprise, added, unproved, reduced_by, kept, withheld, "
        "set_aside, unnamed_set_aside, cased",
        "give --data",
    ),
    "kept": _CheckWording("that the kept rules fit the audit", "their status and safeguard", "give --kept"),
    "partition": _CheckWording(
        "that the kept and the removed rules make up exactly the mined ones",
        "the kept rules' antecedent, consequent, measures, because, core and other columns",
        "give --data and --kept",
    ),
}
_TAKEN_AS_RECORDED = (
    "Taken as recorded, and not checked: version, options and mined_with, and the name of each file."
)


@dataclass
class AuditReplay:
    """What came of replaying an audit. It is true if the audit holds, and prints as `kbr verify` does."""

    source: str
    header: Header = field(repr=False)
    proofs: int = 0
    proved: int = 0  # removals by the knowledge
    unproved: int = 0  # removals by the user's own criterion
    reduced: int = 0  # removals by a reduction whose relation was confirmed
    unchecked: Counter[str] = field(default_factory=Counter)  # removals by a reduction that needs the data
    spared: int = 0
    one_valued_columns: set[str] = field(default_factory=set)  # which proofs take to have one value a row
    checked: list[Check] = field(default_factory=list)  # the checks against the inputs that were passed
    obstacles: dict[Check, str] = field(default_factory=dict)  # why a check could not be made
    gaps: list[str] = field(default_factory=list)  # what a check that passed had to leave out, and why
    unlisted_copies: list[Record] = field(default_factory=list, repr=False)  # witnesses in format 1
    faults: list[str] = field(default_factory=list)  # the first few
    fault_count: int = 0

    @property
    def agrees(self) -> bool:
        """Whether the audit holds, as far as it was checked."""
        return not self.fault_count

    @property
    def inputs(self) -> dict[str, str | None]:
        """The SHA-256 that the audit records for each input, by its name."""
        return {each.name: each.sha256 for each in self.header.inputs}

    @property
    def not_checked(self) -> list[Check]:
        """The checks against the inputs that were not made."""
        return [check for check in _CHECKS if check not in self.checked]

    def fault(self, message: str) -> None:
        """Record a way in which the audit does not hold."""
        self.fault_count += 1
        if len(self.faults) < _MOST_FAULTS_KEPT:
            self.faults.append(message)

    def settle(self, check: Check, differences: Iterable[str]) -> None:
        """Record each of the `differences` as a fault, or else the check as passed if it met no obstacle.

        Once the audit has failed, `differences` is not read, since later checks rest on earlier ones.
        """
        if not self.agrees:
            return
        for difference in differences:
            self.fault(difference)
        if self.agrees and check not in self.obstacles:
            self.checked.append(check)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        verdict = "holds" if self.agrees else f"does NOT hold: {counted(self.fault_count, 'fault')}"
        lines = [f"The audit {self.source} {verdict}.", *self.faults]
        if self.fault_count > len(self.faults):
            lines.append(f"... and {self.fault_count - len(self.faults):,} more.")
        lines += [*self._removal_lines(), *self._run_lines()]
        if self.agrees:
            lines += self._check_lines()
        return printable("\n  ".join(lines))

    def _removal_lines(self) -> Iterator[str]:
        """How many rules were removed, spared or left out, and how far each number was confirmed."""
        header, withheld = self.header, self.header.withheld
        if header.pruning.criterion_file:
            yield f"{counted(self.unproved, 'removal')} by {header.pruning.criterion}, with NO PROOF."
        else:
            yield (
                f"{counted(self.proved, 'removal')} proved under {header.pruning.criterion}, "
                f"by {counted(self.proofs, 'proof')} from {counted(len(header.knowledge), 'statement')}."
            )
        if self.spared:
            yield f"{counted(self.spared, 'rule')} proved redundant, but spared by a safeguard."
        if self.reduced:
            yield f"{counted(self.reduced, 'removal')} by --reduce confirmed from the recorded measures."
        was_rerun = "outcomes" in self.checked
        how = "confirmed by making the run again" if was_rerun else "NOT checked: that takes the data"
        for name, count in self.unchecked.items():
            yield f"{counted(count, 'removal')} by --reduce {name} {how}."
        if not header.is_current:
            how = f"NOT checked which ones (withheld): format {header.format} does not record the patterns"
        for count, noun in (withheld.removed, "removal"), (withheld.spared + withheld.kept, "kept rule"):
            if count:
                yield f"{counted(count, noun)} left out by --only or --exclude, {how}."

    def _run_lines(self) -> Iterator[str]:
        """The options and the inputs that the audit records."""
        header = self.header
        yield f"Options: {_format_options(header.options)}"
        if header.mined_with and header.format > 1:
            yield f"Mined beforehand with: {_format_options(header.mined_with)}"
        for name, digest in self.inputs.items():
            if digest:
                yield f"Input {name}: sha256 {digest}"
            else:
                yield f"Input {name}: no hash: it was no file, or changed after it was read"

    def _check_lines(self) -> Iterator[str]:
        """What was checked against the inputs, and what was not."""
        for check in self.checked:
            yield f"Checked {_CHECKS[check].claim}."
        for check in self.not_checked:
            claim, fields, remedy = _CHECKS[check]
            yield f"NOT checked {claim} ({fields}): {self.obstacles.get(check, remedy)}."
        if self.one_valued_columns and "rules" not in self.checked:
            columns = listed(sorted(self.one_valued_columns))
            yield f"NOT checked that a row has one value of {columns}, as proofs assume: give --data."
        for gap in self.gaps:
            yield f"NOT checked {gap}."
        yield _TAKEN_AS_RECORDED


def _format_options(options: Record) -> str:
    """The options as `name value`, without those that are switched off or empty."""
    shown = []
    for name, value in options.items():
        # A threshold of 0 is a choice, unless it is the default.
        is_off = value is None or value is False or value == [] or (name, value) == ("min_improvement", 0)
        if not is_off:
            shown.append(f"{name} {value}")
    return ", ".join(shown)
