"""Replaying an audit with nothing else at hand. `docs/auditing.md` describes the file."""

import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, get_args

from kbr.core.items import Item, spell_rule
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.errors import InputError, KbrError
from kbr.messages.text import counted, printable
from kbr.options.pruning import Criterion
from kbr.proofs.checker import Checker, Items, Lemma, ProofError
from kbr.proofs.record import Line, Proof, item_spelled
from kbr.proofs.relations import NEEDING_DATA, Recorded, justifies

FORMAT_KEY = "kbr_audit"
FORMAT_VERSION = 1

Record = Mapping[str, Any]

_MOST_FAULTS_KEPT = 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# What reading a field raises when the JSON has another shape than kbr gave it.
_MALFORMED = (KbrError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


@dataclass
class AuditReplay:
    """What came of replaying an audit. It prints as `kbr verify` does."""

    source: str
    criterion: Criterion
    statements: int
    inputs: dict[str, str | None]  # the SHA-256 of each input
    proofs: int = 0
    proved: int = 0  # removals by the knowledge
    reduced: int = 0  # removals by a reduction whose relation was confirmed
    unchecked: Counter[str] = field(default_factory=Counter)  # removals by a reduction that needs the data
    spared: int = 0
    faults: list[str] = field(default_factory=list)  # the first few
    fault_count: int = 0

    @property
    def agrees(self) -> bool:
        return not self.fault_count

    def __str__(self) -> str:
        verdict = "holds" if self.agrees else f"does NOT hold: {counted(self.fault_count, 'fault')}"
        unlisted = self.fault_count - len(self.faults)
        lines = [f"The audit {self.source} {verdict}.", *self.faults]
        lines += [f"... and {unlisted:,} more."] if unlisted else []
        return printable("\n  ".join([*lines, *self._findings()]))

    def _findings(self) -> Iterator[str]:
        yield (
            f"{counted(self.proved, 'removal')} proved under {self.criterion}, "
            f"by {counted(self.proofs, 'proof')} from {counted(self.statements, 'statement')}."
        )
        if self.spared:
            yield f"{counted(self.spared, 'rule')} proved redundant, but spared by a safeguard."
        if self.reduced:
            yield f"{counted(self.reduced, 'removal')} by --reduce confirmed from the recorded measures."
        for name, count in self.unchecked.items():
            yield f"{counted(count, 'removal')} by --reduce {name} NOT checked: that takes the data."
        for name, digest in self.inputs.items():
            yield f"Input {name}: " + (
                f"sha256 {digest}" if digest else "no hash: it was no file, or changed after it was read"
            )


def header_of(line: bytes) -> Record | None:
    """The header, if `line` is the first of an audit."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and FORMAT_KEY in record else None


def replay(lines: Iterable[bytes], source: str) -> AuditReplay:
    """Check each line of an audit. Raises InputError if it is no audit, or its header cannot be read."""
    stripped = (line.removeprefix(_BYTE_ORDER_MARK).strip() for line in lines)
    numbered = ((number, line) for number, line in enumerate(stripped, 1) if line)
    _, first = next(numbered, (1, b""))
    auditor, digest = _auditor_for(header_of(first), source), hashlib.sha256(first + b"\n")
    for number, line in numbered:
        try:
            record = json.loads(line)
            if "end" in record:
                auditor.close(record, digest.hexdigest(), more=any(numbered))
                return auditor.result
            auditor.read(record)
        except ProofError as error:
            auditor.fault(f"Line {number}: {error}.")
        except _MALFORMED:
            auditor.fault(f"Line {number} is not a record of an audit.")
        digest.update(line + b"\n")
    auditor.fault("The closing line is missing: the file was cut short.")
    return auditor.result


def _auditor_for(header: Record | None, source: str) -> "_Auditor":
    if header is None:
        raise InputError(
            f"{source} is not an audit: it does not start with an audit's header, as UTF-8 JSON on one line. "
            "`kbr prune --audit FILE.jsonl` writes one."
        )
    if isinstance(header[FORMAT_KEY], int) and header[FORMAT_KEY] != FORMAT_VERSION:
        raise InputError(
            f"{source} is an audit in format {header[FORMAT_KEY]}, and this kbr reads format "
            f"{FORMAT_VERSION}. Replay it with the kbr that wrote it, or a later one."
        )
    try:
        return _Auditor(header, source)
    except _MALFORMED as error:
        cause = "a statement does not parse" if isinstance(error, KbrError) else "a field is missing or wrong"
        raise InputError(f"The header of the audit {source} is damaged: {cause}. Write it again.") from error


class _Auditor:
    def __init__(self, header: Record, source: str) -> None:
        knowledge = self._knowledge = _knowledge_of(header["statements"])
        criterion = header["options"]["criterion"]
        if header[FORMAT_KEY] != FORMAT_VERSION or criterion not in get_args(Criterion):
            raise ValueError(header)
        inputs = {entry["name"]: entry["sha256"] for entry in header["inputs"]}
        self.result = AuditReplay(source, criterion, len(knowledge), inputs)
        self._reductions = header["options"]["reduce"]
        self._min_improvement = float(header["options"]["min_improvement"])
        self._checker = Checker(knowledge, list(map(item_spelled, header["cased"])))
        self._lemmas: dict[int, Lemma] = {}
        self._rules = 0
        self._unaccounted = int(header["rules"]) - int(header["kept"])
        self._set_aside: dict[int, list[Statement]] = defaultdict(list)  # by the statement's number
        claims = _knowledge_of([{"text": entry["claim"]} for entry in header["set_aside"]])
        for entry, claim in zip(header["set_aside"], claims, strict=True):
            self._set_aside[entry["statement"]].append(claim)

    def fault(self, message: str) -> None:
        self.result.fault_count += 1
        if len(self.result.faults) < _MOST_FAULTS_KEPT:
            self.result.faults.append(message)

    def read(self, record: Record) -> None:
        if "steps" in record:
            self._admit(record["proof"], Proof.from_json(record["steps"], self._knowledge))
            return
        self._rules += 1
        self._unaccounted += bool(record.get("added")) - (record["status"] == "pruned")
        match record["status"]:
            case "pruned" if "reduced_by" in record:
                self._check_reduction(record)
            case "pruned":
                self._check_redundancy(record)
                self.result.proved += 1
            case "spared":
                self._check_redundancy(record)
                self.result.spared += 1
            case "kept":  # a surprise, or a core that was added: nothing was removed
                pass
            case other:
                raise ValueError(other)

    def close(self, footer: Record, digest: str, more: bool) -> None:
        if footer["listed"] != self._rules:
            self.fault(f"It lists {counted(self._rules, 'rule')}, but was written with {footer['listed']}.")
        elif footer["sha256"] != digest:
            self.fault("The checksum differs: the file was changed after it was written.")
        elif self._unaccounted:
            self.fault(f"By its header's counts, it is off by {counted(abs(self._unaccounted), 'removal')}.")
        if more:
            self.fault("More lines follow the closing line.")

    def _admit(self, number: int, proof: Proof) -> None:
        for line in proof.lines:
            for claim in self._set_aside.get(line.cites[0], ()) if line.by == "statement" else ():
                if _rests_on(line, claim):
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
        if not lemma.strikes(item, *_sides(record), self.result.criterion):
            raise ProofError(f"proof {record['proof']} does not make {item} redundant in {_spelled(record)}")

    def _check_reduction(self, record: Record) -> None:
        name = record["reduced_by"]
        if name not in self._reductions:
            raise ProofError(f"{_spelled(record)} was removed by --reduce {name}, which was not asked for")
        if name in NEEDING_DATA:
            self.result.unchecked[name] += 1
        elif justifies(
            name, _recorded(record), list(map(_recorded, record["witnesses"])), self._min_improvement
        ):
            self.result.reduced += 1
        else:
            raise ProofError(f"the rules that it names do not remove {_spelled(record)} under {name}")


def _rests_on(line: Line, claim: Statement) -> bool:
    """Whether a step has the left side of `claim`, and concludes its right side."""

    def is_met(term: Term, items: Iterable[Item]) -> bool:
        return any(term.items[0] in (item, Item.wildcard(item.attribute)) for item in items)

    concluded = set(line.right) if line.negated else set(line.right) - set(line.left)
    same_left = len(line.left) == len(claim.left) and all(is_met(term, line.left) for term in claim.left)
    return same_left and all(is_met(term, concluded) for term in claim.right)


def _knowledge_of(statements: Sequence[Record]) -> Knowledge:
    return Knowledge(tuple(parse_statement(entry["text"]) for entry in statements))


@lru_cache(maxsize=1 << 17)
def _side(spellings: tuple[str, ...]) -> Items:
    items = list(map(item_spelled, spellings))
    if any(item.is_wildcard for item in items):
        raise ValueError(spellings)
    return frozenset(items)


def _sides(record: Record) -> tuple[Items, Items, bool]:
    x, y = _side(tuple(record["antecedent"])), _side(tuple(record["consequent"]))
    if not y or not x.isdisjoint(y):
        raise ValueError(record)
    return x, y, bool(record.get("negated"))


def _recorded(record: Record) -> Recorded:
    measures = (record[name] for name in USUAL_MEASURES)
    return Recorded(*_sides(record), *(math.nan if value is None else float(value) for value in measures))


def _spelled(record: Record) -> str:
    return spell_rule(record["antecedent"], record["consequent"], bool(record.get("negated")))
