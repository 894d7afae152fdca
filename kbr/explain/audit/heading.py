"""Making the header of an audit. It names no item beyond the listed rules, the statements and the options."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.engines.proving import cased_items
from kbr.explain.audit.groups import NeededGroups
from kbr.knowledge.claims import Claim
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import GroupsFile, Statement
from kbr.proofs import Proof
from kbr.proofs.header import FORMAT_KEY, FORMAT_VERSION, Input, Role, Withheld
from kbr.proofs.record import spellings
from kbr.pruning.premises import Premises
from kbr.pruning.verdicts import Outcome
from kbr.run import Run
from kbr.runtime.arrays import Counts
from kbr.runtime.files import Stamp, stamp_of
from kbr.version import __version__


def header_of(run: Run, listed: Counts, proofs: Sequence[Proof]) -> dict[str, Any]:
    """The header for an audit that lists the rules at the indices `listed`, and holds `proofs`."""
    selection = {
        name: [text.strip() for text in texts] for name, texts in run.options.selection.given().items()
    }
    options = {**run.record, **asdict(run.pruning.options), **selection}
    was_mined_beforehand = isinstance(run.source, RuleTable) and run.source.origin == "mined"
    groups = NeededGroups(run.knowledge, proofs)
    return {
        FORMAT_KEY: FORMAT_VERSION,
        "version": __version__,
        "options": _without_address(options),
        "mined_with": _without_address(run.earlier.given()) if was_mined_beforehand else None,
        "inputs": [each._asdict() for each in _inputs_of(run)],
        "statements": [
            _statement_to_json(number, statement, groups) for number, statement in enumerate(run.knowledge, 1)
        ],
        **outcome_fields(run, listed),
    }


def outcome_fields(run: Run, listed: Counts) -> dict[str, Any]:
    """The fields of the header that the run's results decide: the totals, and the claims set aside."""
    pruning, premises = run.pruning, run.premises
    named = _named_atoms(run, listed)
    claims = [claim for claim in premises.set_aside if named.issuperset(claim.implication.left)]
    cased = set(cased_items(run.vocabulary)).intersection(premises.theory.items(named))
    return {
        "rules": pruning.given,
        "kept": int(np.count_nonzero(pruning.kept)),
        "withheld": _withheld(run)._asdict(),
        "set_aside": claims_to_json(premises, claims),
        "unnamed_set_aside": len(premises.set_aside) - len(claims),
        "cased": spellings(sorted(cased)),
    }


def claims_to_json(premises: Premises, claims: Sequence[Claim]) -> list[dict[str, Any]]:
    """The entries of `set_aside` for these claims."""
    return [
        {
            "statement": claim.implication.statement + 1,
            "claim": str(claim),
            "confidence": claim.confidence,
            "threshold": premises.threshold,
        }
        for claim in claims
    ]


def hash_of(path: str | None, stamp: Stamp) -> str | None:
    """The SHA-256 of a file, or None if it is no file, or has changed since it had this `stamp`."""
    if path is None or stamp is None or stamp != stamp_of(path) or not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _withheld(run: Run) -> Withheld:
    """The numbers of rules of each status that `--only` and `--exclude` hide."""
    is_hidden = ~run.selected
    outcomes = run.pruning.outcomes[is_hidden]
    removed = int(np.count_nonzero(outcomes >= Outcome.PRUNED))
    kept = int(np.count_nonzero(outcomes == Outcome.KEPT))
    added = int(np.count_nonzero(is_hidden[run.pruning.given :]))
    return Withheld(removed, len(outcomes) - removed - kept, kept, added)


def _named_atoms(run: Run, listed: Counts) -> set[int]:
    """The atoms that the listed rules hold, or that a statement spells out."""
    rules, atoms = run.pruning.rules, Atoms(run.vocabulary, run.knowledge)
    written: list[Item] = [item for each in run.knowledge for term in each.terms for item in term.items]
    in_statements = {atom for atom in map(atoms.find, written) if atom is not None}
    return in_statements.union(rules.sets.items_in(rules.union[listed]))


def _statement_to_json(number: int, statement: Statement, groups: NeededGroups) -> dict[str, Any]:
    span = statement.span
    record: dict[str, Any] = {
        "statement": number,
        "name": statement.name,
        "file": span.file,
        "line": span.line,
    }
    record["text"] = str(statement)
    if isinstance(statement, GroupsFile):
        record["groups"] = groups.to_json(statement)
    return record


def _without_address(options: dict[str, Any]) -> dict[str, Any]:
    """The options less the address of a cluster, which changes no result and is nobody else's business."""
    return {name: value for name, value in options.items() if name != "scheduler"}


def _inputs_of(run: Run) -> Iterator[Input]:
    for reading in run.readings:
        role: Role = "rules" if reading.layout == "rules" else "data"
        yield Input(role, reading.source, hash_of(reading.path, reading.stamp))
    for file in run.knowledge.files:
        yield Input("knowledge", file, hash_of(file, run.knowledge.stamps.get(file)))
    if criterion_file := run.options.pruning.criterion_file:
        yield Input("criterion", criterion_file, hash_of(criterion_file, stamp_of(criterion_file)))
