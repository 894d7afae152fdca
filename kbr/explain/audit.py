"""Writing an audit: every removal with its proof, as JSON lines. `docs/auditing.md` describes the file."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbr.core.rules import RuleTable
from kbr.engines.proving import cased_items
from kbr.io.source import Source
from kbr.messages.errors import OutputError
from kbr.proofs.record import measures_to_json, rule_to_json, spellings
from kbr.proofs.replay import FORMAT_KEY, FORMAT_VERSION
from kbr.pruning.arguments import Arguments
from kbr.pruning.premises import engine_named
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import SAFEGUARDS, Deviation, VerdictView
from kbr.runtime import progress
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.files import PathLike, Stamp, replacing, stamp_of
from kbr.runtime.threads import batches
from kbr.version import __version__

Texts = NDArray[Any]  # of strings

_RULES_AT_ONCE = 1 << 17

_json = partial(json.dumps, ensure_ascii=False, default=str)


def write_audit(pruning: Pruning, path: PathLike, options: Mapping[str, object]) -> None:
    """`options` are those of the run, for the record."""
    if Source.of(path).compression:
        raise OutputError(
            f"An audit is written as plain text. Name it FILE.jsonl, not {path}, and pack it later."
        )
    remarkable = (pruning.outcomes != Outcome.KEPT) | pruning.surprises | pruning.saved_by_setting_aside
    remarkable[pruning.given :] = True
    listed, records, digest = np.flatnonzero(remarkable), _Records(pruning), hashlib.sha256()
    with replacing(path) as stream, progress.task("Writing the audit", len(listed)) as advance:

        def write(text: str) -> None:
            data = text.encode(errors="backslashreplace")  # a file's name need not be Unicode
            digest.update(data)
            stream.write(data)

        write(_json(_header(pruning, options)) + "\n")
        for part in batches(len(listed), _RULES_AT_ONCE):
            write("".join(records.lines(listed[part])))
            advance(len(listed[part]))
        write(_json({"end": True, "listed": len(listed), "sha256": digest.hexdigest()}) + "\n")


def _header(pruning: Pruning, options: Mapping[str, object]) -> dict[str, Any]:
    premises = pruning.premises
    return {
        FORMAT_KEY: FORMAT_VERSION,
        "version": __version__,
        "options": {**options, **asdict(pruning.options)},
        "inputs": list(_inputs(pruning)),
        "rules": pruning.given,
        "kept": int(np.count_nonzero(pruning.kept)),
        "statements": [
            {"statement": number, "name": s.name, "file": s.span.file, "line": s.span.line, "text": str(s)}
            for number, s in enumerate(pruning.knowledge, 1)
        ],
        "set_aside": [
            {
                "statement": claim.implication.statement + 1,
                "claim": premises.written.spell(claim.implication),
                "confidence": claim.confidence,
                "threshold": premises.threshold,
            }
            for claim in premises.set_aside
        ],
        "cased": spellings(cased_items(pruning.rules.vocabulary)),
    }


def _inputs(pruning: Pruning) -> Iterator[dict[str, str | None]]:
    for reading in pruning.rules.readings:
        yield {"name": reading.source, "sha256": _hash_of(reading.path, reading.stamp)}
    for file in pruning.knowledge.files:
        yield {"name": file, "sha256": _hash_of(file, pruning.knowledge.stamps.get(file))}


def _hash_of(path: str | None, stamp: Stamp) -> str | None:
    """None for what is no file, or is no longer the file that was read."""
    if path is None or stamp is None or stamp != stamp_of(path):
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Records:
    """The lines for the rules. Text is made once for each item set, proof and core, and then only joined."""

    def __init__(self, pruning: Pruning) -> None:
        self._pruning = pruning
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
        (item, proof, _), number = self._arguments.found[place], len(self._citations) + 1
        self._citations[place] = _fields(item=str(item), proof=number)
        return _json({"proof": number, "steps": proof.to_json()}) + "\n"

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
        texts[view.added] += _fields(added=True)
        texts += np.array([*(_fields(safeguard=name) for name in SAFEGUARDS), ""], object)[view.safeguards]
        for place, deviation in view.exceptions.items():
            texts[place] += _fields(exception=_figures(deviation))
        if view.reductions:
            texts[list(view.reductions)] += np.array(list(self._reductions(view)), object)
        return texts

    def _reductions(self, view: VerdictView) -> Iterator[str]:
        distinct = np.unique(view.reduced_by[1].values)
        witnesses = map(rule_to_json, self._pruning.rules.take(distinct).rules())
        texts = dict(zip(distinct.tolist(), map(_json, witnesses), strict=True))
        rules = view.rules.take(view.outcomes == Outcome.REDUCED).rules()
        for rule, (name, others) in zip(rules, view.reductions.values(), strict=True):
            listed = ", ".join(map(texts.__getitem__, others))
            yield f'{_fields(**measures_to_json(rule), reduced_by=name)}, "witnesses": [{listed}]'


def _figures(exception: Deviation) -> dict[str, object]:
    first = exception.conditions[0]
    return {"item": str(first.item), "with": exception.share, "without": first.without}


def _fields(**values: object) -> str:
    """More members for a JSON object."""
    return ", " + _json(values)[1:-1]
