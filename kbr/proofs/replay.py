"""Checking an audit with nothing else at hand. `docs/verifying.md` describes the file."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from kbr.core.items import Item, format_rule
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Statement, Term
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.errors import InputError, KbrError
from kbr.messages.text import counted
from kbr.proofs.audit_result import AuditReplay
from kbr.proofs.checker import Checker, Items, Lemma, ProofError
from kbr.proofs.header import FORMAT_KEY, FORMAT_VERSION, Header, Record
from kbr.proofs.record import Line, Proof, item_spelled
from kbr.proofs.relations import NEEDING_DATA, RecordedRule, justifies

# The errors that reading a field raises when the JSON has another shape than kbr gave it.
MALFORMED = (KbrError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class _RuleKey(NamedTuple):
    """What tells one rule of an audit from another."""

    x: Items
    y: Items
    negated: bool


def numbered_lines(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, each after its number and without its line ending."""
    stripped = (line.removeprefix(_BYTE_ORDER_MARK).strip() for line in lines)
    return ((number, line) for number, line in enumerate(stripped, 1) if line)


def replay(lines: Iterable[bytes], source: str, has_rules: bool = False) -> AuditReplay:
    """Check each line of the audit called `source`. Raises InputError if its header cannot be read.

    `has_rules` says that the caller will look for the result's `unlisted_copies` among the saved rules.
    """
    numbered = numbered_lines(lines)
    _, first = next(numbered, (1, b""))
    auditor = _auditor_for(first, source, has_rules)
    digest = hashlib.sha256(first + b"\n")
    for number, line in numbered:
        try:
            record = json.loads(line)
            if record.get("end") is True:
                auditor.close(record, digest.hexdigest(), has_more_lines=any(numbered))
                return auditor.result
            auditor.read(record)
        except ProofError as error:
            auditor.result.fault(f"Line {number}: {error}.")
        except MALFORMED:
            auditor.result.fault(f"Line {number} is not a record of an audit.")
        digest.update(line + b"\n")
    auditor.result.fault("The closing line is missing: the file was cut short.")
    return auditor.result


def _auditor_for(first_line: bytes, source: str, has_rules: bool) -> "_Auditor":
    """An auditor that has read the header, or an InputError that says why it cannot be read."""
    try:
        header = json.loads(first_line)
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
    """Reads the records of one audit in order, and keeps the score in `result`."""

    def __init__(self, header: Header, source: str, has_rules: bool) -> None:
        self.result = AuditReplay(source, header)
        self._header, self._options = header, header.pruning
        self._checker = Checker(header.knowledge, header.cased, header.inner_groups)
        self._lemmas: dict[int, Lemma] = {}  # what each sound proof shows, by its number
        self._witnesses: dict[_RuleKey, list[_RuleKey]] = {}  # of each listed rule, under `--reduce`
        self._removed_for_a_copy: dict[_RuleKey, Record] = {}
        self._can_look_up_copies = header.format == 1 and has_rules
        self._listed_rules = 0
        withheld = header.withheld
        self._removals_to_come = header.rules + withheld.added - header.kept - withheld.removed
        self._set_aside: dict[int, list[Statement]] = defaultdict(list)  # by their statement's number
        for entry in header.set_aside:
            self._set_aside[entry["statement"]].append(parse_statement(entry["claim"]))

    def read(self, record: Record) -> None:
        """Check a proof or a rule. Raises ProofError if it is false, or one of `MALFORMED`."""
        if "steps" in record:
            self._check_proof(record)
        else:
            self._count_rule(record)
            self._check_verdict(record)

    def _count_rule(self, record: Record) -> None:
        """Enter a rule in the totals that `close` checks."""
        self._listed_rules += 1
        if record.get("added"):
            self._removals_to_come += 1
        if record["status"] == "pruned":
            self._removals_to_come -= 1
        elif self._options.reduce:
            self._witnesses.setdefault(_key_of(record), [])

    def _check_verdict(self, record: Record) -> None:
        """Check what a rule's status claims."""
        match record["status"]:
            case "pruned" if "reduced_by" in record:
                self._check_reduction(record)
                if "proof" in record:  # A safeguard had spared it.
                    self._check_redundancy(record)
            case "pruned" if self._options.criterion_file:
                self.result.unproved += 1
            case "pruned":
                self._check_redundancy(record)
                self.result.proved += 1
            case "spared":
                self._check_redundancy(record)
                self.result.spared += 1
            case "kept":  # It is a surprise, an added core or a copy, so there is no removal to check.
                pass
            case unknown:
                raise ValueError(unknown)

    def close(self, footer: Record, digest: str, has_more_lines: bool) -> None:
        """Check the closing line against the `digest` of the earlier ones, and the audit's totals."""
        fault, header = self.result.fault, self._header
        if footer["listed"] != self._listed_rules:
            fault(f"It lists {counted(self._listed_rules, 'rule')}, but was written with {footer['listed']}.")
        elif footer["sha256"] != digest:
            fault("The checksum differs: the file was changed after it was written.")
        elif self._removals_to_come:
            fault(f"By its header's counts, it is off by {counted(abs(self._removals_to_come), 'removal')}.")
        if has_more_lines:
            fault("More lines follow the closing line.")
        if header.is_current and any(header.withheld) and not header.selection.given():
            fault("Its header says that rules were withheld, but its options have no --only or --exclude.")
        self._check_copies()
        self._check_witnesses_form_no_circle()

    def _check_copies(self) -> None:
        """A rule that was removed in favour of its own copy must be listed again, as one that stays."""
        is_format_1 = self._header.format == 1
        for rule, record in self._removed_for_a_copy.items():
            if rule in self._witnesses:
                continue
            # Format 1 did not list the copy that stayed. A rule without a count was read, and may have one.
            if self._can_look_up_copies or (is_format_1 and record.get("count", 0) is None):
                self.result.unlisted_copies.append({**record, "status": "kept"})
            else:
                remedy = " If it was saved twice, give --rules." if is_format_1 else ""
                self.result.fault(
                    f"{_format_record(record)} is its own witness, and the audit shows no copy of it.{remedy}"
                )

    def _check_witnesses_form_no_circle(self) -> None:
        try:
            TopologicalSorter(self._witnesses).prepare()
        except CycleError as error:
            x, y, negated = error.args[1][0]
            rule = format_rule(sorted(x), sorted(y), negated)
            self.result.fault(f"{rule} is removed for rules that are removed for it.")

    def _check_proof(self, record: Record) -> None:
        """Check that a proof is sound and uses no claim that was set aside, and remember what it shows."""
        number, proof = record["proof"], Proof.from_json(record["steps"], self._header.knowledge)
        for line in proof.lines:
            if line.by != "statement" or not (claims := self._set_aside.get(line.cites[0])):
                continue
            statement = self._header.knowledge[line.cites[0] - 1]
            for reading in line.readings:
                if (claim := _claim_needed(reading, statement, claims)) is not None:
                    raise ProofError(f"proof {number} uses {claim}, which was set aside")
        try:
            self._lemmas[number] = self._checker.check(proof)
        except ProofError as error:
            raise ProofError(f"proof {number} is unsound: {error}") from None
        self.result.proofs += 1
        self.result.one_valued_columns.update(proof.one_valued_columns)
        for recorded, expected in zip(record["steps"], proof.to_json(), strict=True):
            if any(recorded.get(name) != expected.get(name) for name in ("step", "source")):
                raise ProofError(f"step {expected['step']} of proof {number} has a wrong number or source")

    def _check_redundancy(self, record: Record) -> None:
        """Check that the proof which a rule cites makes the item that it names redundant."""
        number, item = record["proof"], item_spelled(record["item"])
        lemma = self._lemmas.get(number)
        if lemma is None:
            raise ProofError(f"{_format_record(record)} cites proof {number}, which is missing or unsound")
        if not lemma.strikes(item, *_key_of(record), self._options.built_in_criterion):
            raise ProofError(f"proof {number} does not make {item} redundant in {_format_record(record)}")

    def _check_reduction(self, record: Record) -> None:
        """Check that a rule's witnesses remove it, or count it as unchecked if that takes the data."""
        name, rule, spelled = record["reduced_by"], _key_of(record), _format_record(record)
        if name not in self._options.reduce:
            raise ProofError(f"{spelled} was removed by --reduce {name}, which was not asked for")
        are_withheld = record["witnesses"] is None and any(self._header.withheld)
        witnesses = [] if are_withheld else list(map(_with_measures, record["witnesses"]))
        witness_keys = [_RuleKey(witness.x, witness.y, witness.negated) for witness in witnesses]
        is_copy = rule in witness_keys
        if is_copy and not (self._header.may_repeat_rules or self._can_look_up_copies):
            raise ProofError(f"{spelled} is its own witness under {name}")

        if are_withheld or is_copy or name in NEEDING_DATA:
            self.result.unchecked[name] += 1
        elif justifies(name, _with_measures(record), witnesses, self._options.min_improvement):
            self.result.reduced += 1
        else:
            raise ProofError(f"the rules that it names do not remove {spelled} under {name}")
        if is_copy:
            self._removed_for_a_copy[rule] = record
        else:
            self._witnesses[rule] = witness_keys


def _claim_needed(line: Line, statement: Statement, set_aside: list[Statement]) -> Statement | None:
    """A claim of `statement` that was set aside, and without which a line of a proof does not follow.

    `[c] -> [a].[*], [a].[1]` gives `[a].[1]` by either of its claims, so a line needs neither by itself.
    """

    def is_met(term: Term, items: Iterable[Item]) -> bool:
        return any(term.literals[0] in (item, Item.wildcard(item.attribute)) for item in items)

    alike = [
        claim
        for claim in set_aside
        if len(line.left) == len(claim.left) and all(is_met(term, line.left) for term in claim.left)
    ]
    concluded = set(line.right)
    if not line.negated:
        lost = {term.literals[0] for claim in alike for term in claim.right}
        standing = [term for term in statement.right if term.literals[0] not in lost]
        concluded -= {item for item in concluded if any(is_met(term, [item]) for term in standing)}
        concluded -= set(line.left)
    return next((claim for claim in alike if all(is_met(term, concluded) for term in claim.right)), None)


@lru_cache(maxsize=1 << 17)
def _parse_side(spellings: tuple[str, ...]) -> Items:
    """The items of one side of a rule. Raises ValueError at a wildcard, which no mined rule has."""
    items = list(map(item_spelled, spellings))
    if any(item.is_wildcard for item in items):
        raise ValueError(spellings)
    return frozenset(items)


def _key_of(record: Record) -> _RuleKey:
    """The sides of a recorded rule. Raises ValueError if it concludes nothing, or its sides overlap."""
    x, y = _parse_side(tuple(record["antecedent"])), _parse_side(tuple(record["consequent"]))
    if not y or not x.isdisjoint(y):
        raise ValueError(record)
    return _RuleKey(x, y, bool(record.get("negated")))


def _with_measures(record: Record) -> RecordedRule:
    measures = [math.nan if record[name] is None else float(record[name]) for name in USUAL_MEASURES]
    return RecordedRule(*_key_of(record), *measures)


def _format_record(record: Record) -> str:
    return format_rule(record["antecedent"], record["consequent"], bool(record.get("negated")))
