"""The audit of a pruning of sequences: writing it, and replaying it.

The file is JSON Lines. A header has the options, the statements and their premises. A line follows for each
redundant pattern or rule, with its proof and its fate, and a last line has the checksum of all before it.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import zip_longest
from typing import Any

import numpy as np

from kbr.core.vocabulary import Vocabulary
from kbr.engines.native.temporal import TemporalEngine
from kbr.engines.temporal_proofs import SequenceProver, bounds_of
from kbr.io.output_size import check_output_size
from kbr.io.sequences.saved import SavedSequences, of_records, saved_sequences
from kbr.io.sequences.writing import sequence_records
from kbr.io.source import Source
from kbr.knowledge.reading import parse_items, parse_statement
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.temporal_theory import ground_temporal, items_about_order
from kbr.log_run import LogRun
from kbr.messages.errors import InputError, KbrError
from kbr.messages.text import counted, printable
from kbr.options.reading import ReadOptions
from kbr.options.run import SEQUENCING, RunOptions
from kbr.options.sequences import GapOptions
from kbr.proofs import ProofError
from kbr.proofs.header import ABOUT_SEQUENCES, FORMAT_KEY, FORMAT_VERSION
from kbr.proofs.temporal import Bounds, ProofStrike, SequenceProof, TemporalPremise, check_sequence_proof
from kbr.runtime.arrays import Indices
from kbr.runtime.files import PathLike, replacing
from kbr.runtime.threads import batches
from kbr.temporal.pruning import SequencePruning, with_verdicts
from kbr.temporal.safeguards import Fate

Record = dict[str, Any]

_LINES_AT_ONCE = 1 << 12
_MOST_FAULTS = 10
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, KbrError)


def write_sequence_audit(run: LogRun, path: PathLike) -> None:
    pruning = run.sequence_pruning
    redundant = np.flatnonzero(pruning.cores.is_redundant)

    def bytes_for(sample: Indices) -> int:
        return sum(len(_line(record)) for record in _records_of(pruning, redundant[sample]))

    check_output_size(len(redundant), "proof", bytes_for, "Raise --support, or set --max-length.")
    digest = hashlib.sha256()
    with replacing(path) as stream:
        for line in map(_line, _all_records(run)):
            digest.update(line)
            stream.write(line)
        stream.write(_line({"end": True, "sha256": digest.hexdigest()}))


def _line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _all_records(run: LogRun) -> Iterator[Record]:
    pruning = run.sequence_pruning
    options = RunOptions.of(*map(run.options.group, SEQUENCING)).using(GapOptions.of(run.gap_limit)).values
    yield {
        FORMAT_KEY: FORMAT_VERSION,
        "about": ABOUT_SEQUENCES,
        "options": options,
        "are_rules": pruning.are_rules,
        "judged": pruning.judged,
        "fates": {fate.name.lower(): pruning.count(fate) for fate in Fate},
        "statements": [{"label": statement.label, "text": str(statement)} for statement in run.knowledge],
        "premises": [
            {"kind": kind, "steps": steps, "bounds": _bounds_to_json(bounds), "label": label}
            for kind, steps, bounds, label in pruning.prover.premises
        ],
    }
    redundant = np.flatnonzero(pruning.cores.is_redundant)
    for part in batches(len(redundant), _LINES_AT_ONCE):
        yield from _records_of(pruning, redundant[part])


def _records_of(pruning: SequencePruning, rows: Indices) -> Iterator[Record]:
    for row, proof in zip(rows.tolist(), pruning.proofs(rows), strict=True):
        assert proof is not None
        yield {
            "steps": proof.steps,
            "count": int(pruning.patterns.counts[row]),
            "fate": Fate(pruning.fates[row]).name.lower(),
            "strikes": [strike._asdict() for strike in proof.strikes],
            "core": proof.core,
        }


def _bounds_to_json(bounds: Bounds) -> Record:
    return bounds._replace(time=None)._asdict() | {"time": None if bounds.time is None else str(bounds.time)}


@dataclass
class SequenceReplay:
    """What `kbr verify` found in an audit of sequences. It prints as that command does."""

    name: str
    faults: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    options: Record = field(default_factory=dict)

    @property
    def agrees(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        lines = [f"{self.name} {'holds' if self.agrees else 'does not hold'}."]
        lines += (f"  {fault}" for fault in self.faults[:_MOST_FAULTS])
        lines.append(f"Its options: {json.dumps(self.options)}")
        lines += (f"Checked: {each}" for each in self.checked if self.agrees)
        lines += (f"Not checked: {each}" for each in self.not_checked)
        return printable("\n".join(lines))


def encoding_recorded_in(audit: Source) -> str:
    """The text encoding of the audit's run, which its groups files may have too."""
    with suppress(*_MALFORMED):  # The replay reports such a header.
        options = json.loads(audit.data.partition(b"\n")[0])["options"]
        return RunOptions.parse(options, *SEQUENCING).reading.encoding
    return ReadOptions().encoding


def replay_sequence_audit(
    source: Source, data: object, knowledge: Knowledge | None, kept: object, saved: object
) -> SequenceReplay:
    """Check each proof in an audit. Given the log or the `saved` rules, also repeat the run and compare."""
    result = SequenceReplay(source.name)
    try:
        *lines, last = source.data.splitlines(keepends=True)
        if json.loads(last) != {"end": True, "sha256": hashlib.sha256(b"".join(lines)).hexdigest()}:
            result.faults.append("It is cut short, or was changed after it was written.")
        header, *records = map(json.loads, lines)
        if header[FORMAT_KEY] != FORMAT_VERSION:
            raise ValueError(f"its format is {header[FORMAT_KEY]}, and this kbr reads {FORMAT_VERSION}")
        result.options = header["options"]
        options = RunOptions.parse(header["options"], *SEQUENCING)
        stated = _knowledge_of(header, knowledge, result)
        _check_proofs(header, records, stated, options, result)
    except _MALFORMED as error:
        result.faults.append(f"It is malformed: {error!s}")
    if not result.agrees:
        return result
    if data is None and saved is None:
        result.not_checked.append(
            "the counts, the safeguards, the options, and that no line is missing. Give --data."
        )
        if kept is not None:
            result.not_checked.append("the kept file, which needs --data too.")
        return result
    run = LogRun(data, stated, options) if saved is None else LogRun(saved, stated, options, data_source=data)
    _compare_with_run([header, *records], run, kept, result)
    return result


def _knowledge_of(header: Record, given: Knowledge | None, result: SequenceReplay) -> Knowledge:
    """The statements of the audit, each named by its label. Knowledge that is given must say the same."""
    labels = [each["label"] for each in header["statements"]]
    texts = [each["text"] for each in header["statements"]]
    statements = list(map(parse_statement, texts))
    if given is None:
        result.not_checked.append(
            "that its statements and their labels are those of your knowledge. Give -k."
        )
    elif list(map(str, given)) != texts:
        result.faults.append("Its statements are not those of the knowledge.")
    else:
        statements = list(given)
        result.checked.append("its statements are those of the knowledge.")
        if [statement.label for statement in given] != labels:
            result.not_checked.append(
                "the labels of its statements, which differ from those of the knowledge."
            )
    return Knowledge(tuple(replace(each, name=label) for each, label in zip(statements, labels, strict=True)))


def _check_proofs(
    header: Record, records: list[Record], knowledge: Knowledge, options: RunOptions, result: SequenceReplay
) -> None:
    """Check all that needs no log: each premise is in a statement, the proofs pass, and the totals agree."""
    limit = options.group(GapOptions).gap_limit
    premises = list(map(_premise_of, header["premises"]))
    named = [parse_items(item)[0] for premise in premises for step in premise.steps for item in step]
    vocabulary = Vocabulary.of([*named, *items_about_order(knowledge)])
    parts = set(SequenceProver(TemporalEngine(ground_temporal(knowledge, vocabulary, limit))).premises)
    for premise in premises:
        if premise not in parts:
            result.faults.append(f"{premise.label} does not say the premise that is cited for it.")

    for number, record in enumerate(records, 2):
        strikes = tuple(ProofStrike(**strike) for strike in record["strikes"])
        proof = SequenceProof(record["steps"], header["are_rules"], strikes, record["core"])
        try:
            check_sequence_proof(proof, premises, bounds_of(limit))
        except ProofError as error:
            result.faults.append(f"The proof on line {number:,} fails: {error}.")
    totals = {
        fate: count for fate, count in header["fates"].items() if fate not in ("kept", "core") and count
    }
    if Counter(record["fate"] for record in records) != totals:
        result.faults.append("Its lines do not add up to the totals of its header.")
    result.checked.append(
        f"{counted(len(records), 'proof')}, and that each premise is a part of its statement."
    )


def _premise_of(record: Record) -> TemporalPremise:
    bounds = Bounds(**record["bounds"])
    bounds = bounds._replace(time=None if bounds.time is None else Decimal(bounds.time))
    return TemporalPremise(record["kind"], tuple(map(tuple, record["steps"])), bounds, record["label"])


def _compare_with_run(records: list[Record], run: LogRun, kept: object, result: SequenceReplay) -> None:
    """Repeat the run under the audit's options, which must give the same audit and the same kept results."""
    repeated = (json.loads(_line(record)) for record in _all_records(run))
    for number, (ours, theirs) in enumerate(zip_longest(repeated, records), 1):
        if ours != theirs:
            result.faults.append(f"Line {number:,} is not what the input gives under these options.")
            return
    result.checked.append("repeating the run gives every line, with its count and its fate.")
    if kept is None:
        result.not_checked.append("the file of kept results. Give --kept.")
        return
    pruning = run.sequence_pruning
    expected = of_records(sequence_records(with_verdicts(pruning, np.flatnonzero(pruning.kept))), "the run")
    if (found := saved_sequences(kept, ReadOptions())) is None:
        raise InputError("--kept names no saved sequential patterns or rules.")
    if _contents(found) == _contents(expected):
        result.checked.append(
            "the kept file has just the results that were kept, with their figures and statuses."
        )
        result.not_checked.append("the other columns of the kept file.")
    else:
        result.faults.append(
            "The kept file does not have just the results that were kept, with their figures."
        )


def _contents(saved: SavedSequences) -> Counter[tuple[object, ...]]:
    """The rows of saved results in any order, with figures rounded so that a workbook's digits will do."""
    figures = (np.round(values, 9).tolist() for values in saved.measures.values())
    texts = (str(saved[row]) for row in range(len(saved)))
    return Counter(zip(texts, saved.statuses or [None] * len(saved), *figures, strict=True))
