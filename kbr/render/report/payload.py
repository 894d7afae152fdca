"""The data that the page's script shows. Rules are columns of numbers, and share all else.

A rule is known by its place among those listed, and -1 stands for none. `assets/data.js` reads this.
"""

import json
import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np

from kbr.core.items import Item, spell_items
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.engines.proving import Prover, sides_of
from kbr.knowledge.statements import Knowledge
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import printable
from kbr.proofs import Proof
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import VerdictView
from kbr.render.report.listing import witnesses_of
from kbr.runtime.arrays import Counts, Flags, Ratios

Json = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)


def payload_of(pruning: Pruning, listed: Counts, disputed: Flags, knowledge: Knowledge) -> Json:
    """`knowledge` is that of the run, under the file names that the page shows."""
    return _Packer(pruning, listed, disputed, knowledge).payload()


class _Numbering(dict[Key, int], Generic[Key]):
    """Gives each key the next number when it is first asked for."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


class _Packer:
    def __init__(self, pruning: Pruning, listed: Counts, disputed: Flags, knowledge: Knowledge) -> None:
        self._pruning, self._listed, self._disputed, self._knowledge = pruning, listed, disputed, knowledge
        self._rules, self._outcomes = pruning.rules.take(listed), pruning.outcomes[listed]
        self._places = np.full(len(pruning.rules) + 1, -1, np.int32)  # the last is for -1
        self._places[listed] = np.arange(len(listed))
        self._prover = Prover(pruning.native, pruning.theory, pruning.options.criterion)
        self._items = _Numbering[Item]()
        self._proofs = _Numbering[Proof]()
        self._arguments = _Numbering[tuple[str, int]]()  # a sentence and its proof

    def payload(self) -> Json:
        pruning, rules, listed = self._pruning, self._rules, self._listed
        redundant = pruning.redundant[listed]
        view = VerdictView(pruning, listed)
        cores = view.cores
        sides = (t.sets.take(ids) for t in (rules, cores.rules) for ids in (t.antecedent, t.consequent))
        sets, (x, y, core_x, core_y) = ItemSets.intern(*sides)
        statement_sets, (because,) = ItemSets.intern(pruning.because(listed).as_sets())
        columns = {
            "x": x,
            "y": y,
            "outcome": self._outcomes,
            "because": because,
            "core": view.core_of,
            "reason": self._reasons(redundant & ~self._disputed),
            "surprise": self._surprises(pruning.surprises[listed]),
        }
        flags = {
            "negated": rules.is_negated,
            "added": listed >= pruning.given,
            "saved": pruning.saved_by_setting_aside[listed],
            "disputed": self._disputed,
        }
        core_places = self._places[pruning.rules.places_of(cores.rules)]
        # In this order: each of the last three lists what those before it have numbered.
        return {
            "rules": {name: np.asarray(column, int).tolist() for name, column in (columns | flags).items()},
            "measures": {name: _by_value(rules.measure(name)) for name in USUAL_MEASURES},
            "outcomes": [outcome.name.lower() for outcome in Outcome],
            "sets": self._renumbered(sets.members),
            "statementSets": list(statement_sets.members.rows()),
            "statements": [printable(statement.label) for statement in self._knowledge],
            "cores": np.stack([core_x, core_y, core_places], axis=1).tolist(),
            "exceptions": self._exceptions(),
            "reductions": self._reductions(),
            "curve": [(size, removed / max(pruning.given, 1)) for size, removed in pruning.curve()],
            "arguments": list(self._arguments),
            "proofs": list(map(self._steps, self._proofs)),
            "items": [(printable(item.attribute), printable(item.value), str(item)) for item in self._items],
        }

    def _reasons(self, chosen: Flags) -> Counts:
        """Why each rule is redundant. The wording depends only on the reason and on Y."""
        rules = self._rules.take(chosen)
        places = self._prover.prove_all(rules)
        keys = places.astype(np.int64) * len(rules.sets) + rules.consequent
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        reasons = [reason._replace(proof=self._renamed(reason.proof)) for reason in self._prover.reasons]
        arguments = [
            self._argument(reasons[place].sentence(rule), reasons[place].proof)
            for place, rule in zip(places[first].tolist(), rules.take(first).rules(), strict=True)
        ]
        return _spread(np.array(arguments, int)[group], chosen)

    def _surprises(self, chosen: Flags) -> Counts:
        """What the knowledge says against each rule."""
        rules, engine, arguments = self._rules.take(chosen), self._pruning.native, []
        for proof in map(self._prover.prove_surprise, sides_of(rules), engine.expected(rules).tolist()):
            assert proof
            shown = proof.conclusion
            verb = "rules out" if shown.negated else "expects"
            sentence = f"The knowledge {verb} {spell_items(shown.right)} here."
            arguments.append(self._argument(sentence, self._renamed(proof)))
        return _spread(np.array(arguments, int), chosen)

    def _exceptions(self) -> dict[int, Json]:
        return {
            place: {"item": self._items[shift.item], "with": found.share, "without": shift.without}
            for place, found in VerdictView(self._pruning, self._listed).exceptions.items()
            for shift in found.conditions[:1]
        }

    def _reductions(self) -> dict[int, Json]:
        pruning, places = self._pruning, np.flatnonzero(self._outcomes == Outcome.REDUCED)
        steps = pruning.reduced.by[np.searchsorted(pruning.reduced.rules, self._listed[places])]
        witnesses = witnesses_of(pruning, self._listed[places]).mapped(self._places)
        return {
            place: {"name": pruning.options.reduce[step], "witnesses": others}
            for place, step, others in zip(places.tolist(), steps.tolist(), witnesses.rows(), strict=True)
        }

    def _steps(self, proof: Proof) -> list[Json]:
        return [
            {
                "left": self._numbers(line.left),
                "right": self._numbers(line.right),
                "negated": line.negated,
                "statement": line.cites[0] - 1 if line.by == "statement" else -1,
                "reason": printable(step.reason),
            }
            for line, step in zip(proof.lines, proof.steps(), strict=True)
        ]

    def _argument(self, sentence: str, proof: Proof) -> int:
        return self._arguments[printable(sentence), self._proofs[proof]]

    def _renamed(self, proof: Proof) -> Proof:
        return replace(proof, knowledge=self._knowledge)

    def _numbers(self, items: Iterable[Item]) -> list[int]:
        return [self._items[item] for item in items]

    def _renumbered(self, sets: Ragged) -> list[list[int]]:
        """Only the items in use go into the page."""
        used, which = np.unique(sets.values, return_inverse=True)
        numbers = np.array(self._numbers(self._rules.vocabulary.items(used.tolist())), np.int32)
        return list(Ragged(sets.offsets, numbers[which]).rows())


def _spread(values: Counts, chosen: Flags) -> Counts:
    column = np.full(len(chosen), -1)
    column[chosen] = values
    return column


def _by_value(measure: Ratios) -> Json:
    """Each value once and in full, so that a filter compares exactly. Infinity and NaN go as text."""
    distinct, which = np.unique(measure, return_inverse=True)
    values = [value if math.isfinite(value) else json.dumps(value) for value in distinct.tolist()]
    return {"values": values, "which": which.tolist()}
