"""Writing an audit: every removal with its proof, as JSON lines. `docs/verifying.md` describes the file."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbr.core.rules import RuleTable
from kbr.engines.proving import cased_items
from kbr.io.source import Source
from kbr.knowledge.claims import Claim
from kbr.knowledge.grounding import Atoms
from kbr.messages.errors import OutputError
from kbr.proofs.header import FORMAT_KEY, FORMAT_VERSION, Input, Role, Withheld, statement_to_json
from kbr.proofs.record import measures_to_json, rule_to_json, spellings
from kbr.pruning.arguments import Arguments
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import SAFEGUARDS, Deviation, VerdictView
from kbr.run import Run
from kbr.runtime import progress
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.files import PathLike, Stamp, replacing, stamp_of
from kbr.runtime.threads import batches
from kbr.version import __version__

Texts = NDArray[Any]  # of strings

_RULES_AT_ONCE = 1 << 17

_json = partial(json.dumps, ensure_ascii=False, default=str)


def write_audit(run: Run, path: PathLike) -> None:
    if Source.of(path).compression:
        raise OutputError(
            f"An audit is written as plain text. Name it FILE.jsonl, not {path}, and pack it later."
        )
    pruning = run.pruning
    remarkable = (pruning.outcomes != Outcome.KEPT) | pruning.surprises | pruning.saved_by_setting_aside
    remarkable[pruning.given :] = True
    if pruning.reduced and pruning.rules.origin == "read":  # so that a rule's own copy is seen to be there
        keys, witnesses = pruning.rules.sort_keys(), pruning.reduced.witnesses
        remarkable[witnesses.values[keys[witnesses.values] == keys[witnesses.owners]]] = True
    listed, records, digest = np.flatnonzero(remarkable & run.selected), _Records(run), hashlib.sha256()
    with replacing(path) as stream, progress.task("Writing the audit", len(listed)) as advance:

        def write(text: str) -> None:
            data = text.encode(errors="backslashreplace")  # a file's name need not be Unicode
            digest.update(data)
            stream.write(data)

        write(_json(_header(run, listed)) + "\n")
        for part in batches(len(listed), _RULES_AT_ONCE):
            write("".join(records.lines(listed[part])))
            advance(len(listed[part]))
        write(_json({"end": True, "listed": len(listed), "sha256": digest.hexdigest()}) + "\n")


def _header(run: Run, listed: Counts) -> dict[str, Any]:
    """The patterns of `--only` and `--exclude` are left out, since they name what is to be hidden."""
    pruning, premises = run.pruning, run.premises
    named = _named_atoms(run, listed)
    claims = [claim for claim in premises.set_aside if named.issuperset(claim.implication.left)]
    hidden = Counter(Outcome(code).status for code in pruning.outcomes[~run.selected].tolist())
    added = int(np.count_nonzero(~run.selected[pruning.given :]))
    was_mined = isinstance(run.source, RuleTable) and run.source.origin == "mined"
    return {
        FORMAT_KEY: FORMAT_VERSION,
        "version": __version__,
        "options": _without_address({**run.record, **asdict(pruning.options)}),
        "mined_with": _without_address(run.earlier.given()) if was_mined else None,
        "inputs": [each._asdict() for each in _inputs_of(run)],
        "rules": pruning.given,
        "kept": int(np.count_nonzero(pruning.kept)),
        "withheld": Withheld(hidden["pruned"], hidden["spared"], hidden["kept"], added)._asdict(),
        "statements": list(starmap(statement_to_json, enumerate(pruning.knowledge, 1))),
        "set_aside": claims_to_json(premises, claims),
        "unnamed_set_aside": len(premises.set_aside) - len(claims),
        "cased": spellings(
            sorted(set(cased_items(run.vocabulary)).intersection(premises.theory.items(named)))
        ),
    }


def _named_atoms(run: Run, listed: Counts) -> set[int]:
    """Those of the rules listed and of the statements. An audit names no other."""
    rules, atoms = run.pruning.rules, Atoms(run.vocabulary, run.knowledge)
    in_rules = rules.sets.take(rules.sets.used_by(rules.union[listed])).values
    written = [item for each in run.knowledge for term in each.left + each.right for item in term.items]
    written += [item for group in run.knowledge.listed_groups for item in (group.item, *group.members)]
    return {atom for atom in map(atoms.find, written) if atom is not None}.union(np.unique(in_rules).tolist())


def _without_address(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name != "scheduler"}


def claims_to_json(premises: Premises, claims: Sequence[Claim]) -> list[dict[str, Any]]:
    return [
        {
            "statement": claim.implication.statement + 1,
            "claim": str(claim),
            "confidence": claim.confidence,
            "threshold": premises.threshold,
        }
        for claim in claims
    ]


def _inputs_of(run: Run) -> Iterator[Input]:
    for reading in run.readings:
        role: Role = "rules" if reading.layout == "rules" else "data"
        yield Input(role, reading.source, hash_of(reading.path, reading.stamp))
    for file in run.knowledge.files:
        yield Input("knowledge", file, hash_of(file, run.knowledge.stamps.get(file)))
    if own := run.options.pruning.criterion_file:
        yield Input("criterion", own, hash_of(own, stamp_of(own)))


def hash_of(path: str | None, stamp: Stamp) -> str | None:
    """None for what is no file, or is no longer the file that was read."""
    if path is None or stamp is None or stamp != stamp_of(path) or not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Records:
    """The lines for the rules. Text is made once for each item set, proof and core, and then only joined."""

    def __init__(self, run: Run) -> None:
        pruning = self._pruning = run.pruning
        self._selected = run.selected
        name, theory = pruning.options.engine, pruning.theory
        engine = pruning.native if name == "native" else engine_named(name, theory)
        self._arguments = Arguments(pruning, engine)
        self._citations: dict[int, str] = {}  # of the reasons whose proofs are written
        self._items = list(map(_json, pruning.rules.vocabulary.spellings))

    def lines(self, indices: Counts) -> Iterator[str]:
        view = VerdictView(self._pruning, indices)
        rules = view.rules
        sides = self._sides(rules, rules.antecedent), self._sides(rules, rules.consequent)
        columns = (*sides, self._verdicts(view), self._arguments.places(indices), self._cores(view))
        for x, y, verdict, place, core in zip(*(column.tolist() for column in columns), strict=True):
            if place >= 0 and place not in self._citations:
                yield self._proof(place)
            yield f'{{"antecedent": {x}, "consequent": {y}{verdict}{self._citations.get(place, "")}{core}}}\n'

    def _proof(self, place: int) -> str:
        (item, proof, share), number = self._arguments.found[place], len(self._citations) + 1
        self._citations[place] = _fields(item=str(item), proof=number)
        return _json({"proof": number, "steps": proof.to_json()} | ({"holds": share} if share else {})) + "\n"

    def _sides(self, rules: RuleTable, sets: Ids) -> Texts:
        distinct, which = np.unique(sets, return_inverse=True)
        lists = [
            f"[{', '.join(map(self._items.__getitem__, row))}]" for row in rules.sets.take(distinct).rows()
        ]
        return np.array(lists, object)[which]

    def _cores(self, view: VerdictView) -> Texts:
        cores = view.cores.rules
        left, right = (self._sides(cores, ids) for ids in (cores.antecedent, cores.consequent))
        return np.append(', "core": {"antecedent": ' + left + ', "consequent": ' + right + "}", "")[
            view.core_of
        ]

    def _verdicts(self, view: VerdictView) -> Texts:
        texts = np.array([_fields(status=outcome.status) for outcome in Outcome], object)[view.outcomes]
        negated = np.flatnonzero(view.rules.is_negated)
        texts[negated] = _fields(negated=True) + texts[negated]
        texts[view.surprises] += _fields(surprise=True)
        texts[view.outcomes == Outcome.UNPROVED] += _fields(unproved=True)
        texts[view.added] += _fields(added=True)
        texts += np.array([*(_fields(safeguard=name) for name in SAFEGUARDS), ""], object)[view.safeguards]
        for place, deviation in view.exceptions.items():
            texts[place] += _fields(exception=_figures(deviation))
        if view.reductions:
            texts[list(view.reductions)] += np.array(list(self._reductions(view)), object)
        return texts

    def _reductions(self, view: VerdictView) -> Iterator[str]:
        distinct = np.array([*{index for each in view.reductions.values() for index in each.witnesses}], int)
        witnesses = map(rule_to_json, self._pruning.rules.take(distinct).rules())
        texts = dict(zip(distinct.tolist(), map(_json, witnesses), strict=True))
        rules = view.rules.take(view.outcomes == Outcome.REDUCED).rules()
        for rule, (name, others) in zip(rules, view.reductions.values(), strict=True):
            listed = (
                f"[{', '.join(map(texts.__getitem__, others))}]" if self._selected[others].all() else "null"
            )
            yield f'{_fields(**measures_to_json(rule), reduced_by=name)}, "witnesses": {listed}'


def _figures(exception: Deviation) -> dict[str, object]:
    shifts = [{"item": str(item), "without": without, "p": p} for item, without, p in exception.conditions]
    first = {"item": shifts[0]["item"], "with": exception.share, "without": shifts[0]["without"]}
    return first | {"conditions": shifts, "level": exception.level}


def _fields(**values: object) -> str:
    """More members for a JSON object."""
    return ", " + _json(values)[1:-1]
