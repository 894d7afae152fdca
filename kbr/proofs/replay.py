"""Replaying an audit with nothing else at hand. `docs/verifying.md` describes the file."""

import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from kbr.core.items import Item, format_rule
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Statement, Term
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.errors import InputError, KbrError
from kbr.messages.text import counted, printable
from kbr.proofs.checker import Checker, Items, Lemma, ProofError
from kbr.proofs.header import FORMAT_KEY, FORMAT_VERSION, Header, Record
from kbr.proofs.record import Line, Proof, item_spelled
from kbr.proofs.relations import NEEDING_DATA, Recorded, justifies

Check = Literal["knowledge", "hashes", "rules", "figures", "outcomes", "kept", "partition"]
RuleKey = tuple[Items, Items, bool]

# What each check against the inputs shows, and the options that it takes.
_CHECKS: dict[Check, tuple[str, str]] = {
    "knowledge": ("that the statements are those of the knowledge files", "-k"),
    "hashes": ("that the data are those of the run", "--data"),
    "rules": ("that mining again gives these rules", "--data"),
    "figures": ("that the recorded counts and measures are right", "--data"),
    "outcomes": ("that each safeguard and reduction acted as it should", "--data"),
    "kept": ("that the kept rules fit the audit", "--kept"),
    "partition": ("that the kept and the removed rules make up exactly the mined ones", "--data and --kept"),
}
_MOST_FAULTS_KEPT = 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# What reading a field raises when the JSON has another shape than kbr gave it.
MALFORMED = (KbrError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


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
    checked: list[Check] = field(default_factory=list)  # against the inputs
    unhashed: list[str] = field(default_factory=list)  # the inputs given whose hashes could not be compared
    unlisted_copies: list[Record] = field(default_factory=list, repr=False)  # witnesses in format 1
    faults: list[str] = field(default_factory=list)  # the first few
    fault_count: int = 0

    @property
    def agrees(self) -> bool:
        return not self.fault_count

    @property
    def inputs(self) -> dict[str, str | None]:
        """The SHA-256 of each."""
        return {each.name: each.sha256 for each in self.header.inputs}

    @property
    def not_checked(self) -> list[Check]:
        return [check for check in _CHECKS if check not in self.checked]

    def fault(self, message: str) -> None:
        self.fault_count += 1
        if len(self.faults) < _MOST_FAULTS_KEPT:
            self.faults.append(message)

    def settle(self, check: Check, differences: Iterable[str]) -> None:
        """After one check has failed, no later one is tried."""
        for difference in differences if self.agrees else ():
            self.fault(difference)
        if self.agrees and not (check == "hashes" and self.unhashed):
            self.checked.append(check)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        verdict = "holds" if self.agrees else f"does NOT hold: {counted(self.fault_count, 'fault')}"
        unlisted = self.fault_count - len(self.faults)
        lines = [f"The audit {self.source} {verdict}.", *self.faults]
        lines += [f"... and {unlisted:,} more."] if unlisted else []
        return printable("\n  ".join([*lines, *self._findings(), *(self._checks() if self.agrees else ())]))

    def _findings(self) -> Iterator[str]:
        header, is_rerun = self.header, "outcomes" in self.checked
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
        how = "confirmed by making the run again" if is_rerun else "NOT checked: that takes the data"
        for name, count in self.unchecked.items():
            yield f"{counted(count, 'removal')} by --reduce {name} {how}."
        if header.withheld.removed:
            yield f"{counted(header.withheld.removed, 'removal')} left out by --only or --exclude, {how}."
        if hidden := header.withheld.spared + header.withheld.kept:
            yield f"{counted(hidden, 'kept rule')} left out by --only or --exclude, and only counted."
        if "rules" in self.checked:
            yield f"Options: {_listed(header.options)}"
            if header.mined_with and header.format > 1:
                yield f"Mined beforehand with: {_listed(header.mined_with)}"
        for name, digest in self.inputs.items():
            no_hash = "no hash: it was no file, or changed after it was read"
            yield f"Input {name}: {f'sha256 {digest}' if digest else no_hash}"

    def _checks(self) -> Iterator[str]:
        yield from (f"Checked {_CHECKS[check][0]}." for check in self.checked)
        for check in self.not_checked:
            claim, options = _CHECKS[check]
            if check == "outcomes" and self.header.format == 1:
                cause = "the safeguards have changed since format 1"
            elif check == "hashes" and self.unhashed:
                cause = "only a file has a hash"
            else:
                own = " and --criterion" * bool(check == "outcomes" and self.header.pruning.criterion_file)
                cause = f"give {options}{own}"
            yield f"NOT checked {claim}: {cause}."


def _listed(options: Record) -> str:
    return ", ".join(f"{name} {value}" for name, value in options.items() if value)


def records_in(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    stripped = (line.removeprefix(_BYTE_ORDER_MARK).strip() for line in lines)
    return ((number, line) for number, line in enumerate(stripped, 1) if line)


def replay(lines: Iterable[bytes], source: str, has_rules: bool = False) -> AuditReplay:
    """Check each line of an audit. Raises InputError if it is no audit, or its header cannot be read.

    `has_rules` says that the caller will look for the `unlisted_copies` among the saved rules.
    """
    numbered = records_in(lines)
    _, first = next(numbered, (1, b""))
    auditor, digest = _auditor_for(first, source, has_rules), hashlib.sha256(first + b"\n")
    for number, line in numbered:
        try:
            record = json.loads(line)
            if "end" in record:
                auditor.close(record, digest.hexdigest(), more=any(numbered))
                return auditor.result
            auditor.read(record)
        except ProofError as error:
            auditor.result.fault(f"Line {number}: {error}.")
        except MALFORMED:
            auditor.result.fault(f"Line {number} is not a record of an audit.")
        digest.update(line + b"\n")
    auditor.result.fault("The closing line is missing: the file was cut short.")
    return auditor.result


def _auditor_for(line: bytes, source: str, has_rules: bool) -> "_Auditor":
    try:
        header = json.loads(line)
        version = header[FORMAT_KEY]
    except MALFORMED:
        raise InputError(
            f"{source} is not an audit: it does not start with an audit's header, as UTF-8 JSON on one line. "
            "`kbr prune --audit FILE.jsonl` writes one."
        ) from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{source} is an audit in format {version}, and this kbr reads formats up to "
            f"{FORMAT_VERSION}. Replay it with the kbr that wrote it, or a later one."
        )
    try:
        return _Auditor(Header.of(header), source, has_rules)
    except MALFORMED as error:
        cause = (
            "a statement does not parse" if isinstance(error, InputError) else "a field is missing or wrong"
        )
        raise InputError(f"The header of the audit {source} is damaged: {cause}. Write it again.") from error


class _Auditor:
    def __init__(self, header: Header, source: str, has_rules: bool) -> None:
        self._header, self._pruning, self.result = header, header.pruning, AuditReplay(source, header)
        self._checker = Checker(header.knowledge, header.cased)
        self._lemmas: dict[int, Lemma] = {}
        self._witnesses: dict[RuleKey, list[RuleKey]] = {}
        self._copies: dict[RuleKey, Record] = {}  # the rules that were removed for their own like
        self._can_look_up_copies = header.format == 1 and has_rules
        self._rules = 0
        self._unaccounted = header.rules - header.kept - header.withheld.removed + header.withheld.added
        self._set_aside: dict[int, list[Statement]] = defaultdict(list)  # by the statement's number
        for entry in header.set_aside:
            self._set_aside[entry["statement"]].append(parse_statement(entry["claim"]))

    def read(self, record: Record) -> None:
        if "steps" in record:
            self._admit(record["proof"], Proof.from_json(record["steps"], self._header.knowledge))
            return
        self._rules += 1
        self._unaccounted += bool(record.get("added")) - (record["status"] == "pruned")
        if self._pruning.reduce and record["status"] != "pruned":
            self._witnesses.setdefault(_sides(record), [])
        match record["status"]:
            case "pruned" if "reduced_by" in record:
                self._check_reduction(record)
            case "pruned" if self._pruning.criterion_file:
                self.result.unproved += 1
            case "pruned":
                self._check_redundancy(record)
                self.result.proved += 1
            case "spared":
                self._check_redundancy(record)
                self.result.spared += 1
            case "kept":  # a surprise, a core that was added, or a copy: nothing was removed
                pass
            case other:
                raise ValueError(other)

    def close(self, footer: Record, digest: str, more: bool) -> None:
        fault = self.result.fault
        if footer["listed"] != self._rules:
            fault(f"It lists {counted(self._rules, 'rule')}, but was written with {footer['listed']}.")
        elif footer["sha256"] != digest:
            fault("The checksum differs: the file was changed after it was written.")
        elif self._unaccounted:
            fault(f"By its header's counts, it is off by {counted(abs(self._unaccounted), 'removal')}.")
        if more:
            fault("More lines follow the closing line.")
        for record in (record for rule, record in self._copies.items() if rule not in self._witnesses):
            # Format 1 did not list the copy that stayed. Only a rule that was read can lack a count.
            if self._can_look_up_copies or (self._header.format == 1 and record.get("count", 0) is None):
                self.result.unlisted_copies.append({**record, "status": "kept"})
            else:
                cure = " If it was saved twice, give --rules." * (self._header.format == 1)
                fault(f"{_spelled(record)} is its own witness, and the audit shows no copy of it.{cure}")
        try:
            TopologicalSorter(self._witnesses).prepare()
        except CycleError as error:
            x, y, negated = error.args[1][0]
            rule = format_rule(sorted(x), sorted(y), negated)
            fault(f"{rule} is removed for rules that are removed for it.")

    def _admit(self, number: int, proof: Proof) -> None:
        for line in proof.lines:
            for claim in self._set_aside.get(line.cites[0], ()) if line.by == "statement" else ():
                if any(_rests_on(reading, claim) for reading in line.readings):
                    raise ProofError(f"proof {number} uses {claim}, which was set aside")
        try:
            self._lemmas[number] = self._checker.check(proof)
        except ProofError as error:
            raise ProofError(f"proof {number} is unsound: {error}") from None
        self.result.proofs += 1

    def _check_redundancy(self, record: Record) -> None:
        lemma, item = self._lemmas.get(record["proof"]), item_spelled(record["item"])
        if lemma is None:
            raise ProofError(f"{_spelled(record)} cites proof {record['proof']}, which is missing or unsound")
        if not lemma.strikes(item, *_sides(record), self._pruning.built_in_criterion):
            raise ProofError(f"proof {record['proof']} does not make {item} redundant in {_spelled(record)}")

    def _check_reduction(self, record: Record) -> None:
        name, rule = record["reduced_by"], _sides(record)
        if name not in self._pruning.reduce:
            raise ProofError(f"{_spelled(record)} was removed by --reduce {name}, which was not asked for")
        is_withheld = record["witnesses"] is None and any(self._header.withheld)
        witnesses = [] if is_withheld else list(map(_recorded, record["witnesses"]))
        is_copy = any(witness[:3] == rule for witness in witnesses)
        if is_copy and not (self._header.may_repeat_rules or self._can_look_up_copies):
            raise ProofError(f"{_spelled(record)} is its own witness under {name}")
        if is_withheld or is_copy or name in NEEDING_DATA:
            self.result.unchecked[name] += 1
        elif justifies(name, _recorded(record), witnesses, self._pruning.min_improvement):
            self.result.reduced += 1
        else:
            raise ProofError(f"the rules that it names do not remove {_spelled(record)} under {name}")
        if is_copy:
            self._copies[rule] = record
        else:
            self._witnesses[rule] = [witness[:3] for witness in witnesses]


def _rests_on(line: Line, claim: Statement) -> bool:
    """Whether a step has the left side of `claim`, and concludes its right side."""

    def is_met(term: Term, items: Iterable[Item]) -> bool:
        return any(term.literals[0] in (item, Item.wildcard(item.attribute)) for item in items)

    concluded = set(line.right) if line.negated else set(line.right) - set(line.left)
    same_left = len(line.left) == len(claim.left) and all(is_met(term, line.left) for term in claim.left)
    return same_left and all(is_met(term, concluded) for term in claim.right)


@lru_cache(maxsize=1 << 17)
def _side(spellings: tuple[str, ...]) -> Items:
    items = list(map(item_spelled, spellings))
    if any(item.is_wildcard for item in items):
        raise ValueError(spellings)
    return frozenset(items)


def _sides(record: Record) -> RuleKey:
    x, y = _side(tuple(record["antecedent"])), _side(tuple(record["consequent"]))
    if not y or not x.isdisjoint(y):
        raise ValueError(record)
    return x, y, bool(record.get("negated"))


def _recorded(record: Record) -> Recorded:
    measures = (record[name] for name in USUAL_MEASURES)
    return Recorded(*_sides(record), *(math.nan if value is None else float(value) for value in measures))


def _spelled(record: Record) -> str:
    return format_rule(record["antecedent"], record["consequent"], bool(record.get("negated")))
