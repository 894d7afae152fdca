"""The lines of an audit as tables, to be compared with other rules and with the data."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import gather
from kbr.measures.interest import USUAL_MEASURES
from kbr.proofs.header import Record
from kbr.proofs.record import item_spelled
from kbr.pruning.verdicts import Outcome
from kbr.runtime.arrays import Counts, Flags, Ratios

_SPARED = {outcome.safeguard: outcome for outcome in Outcome if outcome.safeguard}


class Figures(NamedTuple):
    """Rules, and a row of recorded numbers for each."""

    rules: RuleTable
    values: Ratios


@dataclass(frozen=True)
class Listing:
    rules: RuleTable
    outcomes: Counts
    added: Flags
    reduced_by: dict[str, list[int]]  # the places of the rules that each reduction removed
    shares: Figures  # hits and rows: of what proofs conclude, and of exceptions with and without a condition
    measures: Figures  # the usual ones: of the rules that a reduction removed, and of their witnesses

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Listing":
        """The records must have been replayed, which checks their shape."""
        rules, shares, measures = _Table(), _Table(), _Table()
        reduced_by, places = defaultdict(list), count()
        for record in records:
            if "steps" in record and "holds" in record:
                last = record["steps"][-1]
                shares.add(last["left"], last["right"], last.get("negated"), record["holds"])
            elif "status" in record:
                x, y, negated = record["antecedent"], record["consequent"], record.get("negated")
                place, outcome = next(places), _outcome(record)
                rules.add(x, y, negated, (outcome, bool(record.get("added"))))
                if outcome == Outcome.REDUCED:
                    reduced_by[record["reduced_by"]].append(place)
                if exception := record.get("exception"):
                    shares.add(x, y, negated, exception["with"])
                    for shift in exception.get("conditions", [exception]):
                        shares.add([z for z in x if z != shift["item"]], y, negated, shift["without"])
                for rule in [record, *(record["witnesses"] or ())] if "reduced_by" in record else ():
                    values = [rule[name] for name in USUAL_MEASURES]
                    measures.add(rule["antecedent"], rule["consequent"], rule.get("negated"), values)
        table, verdicts = rules.figures(2)
        outcomes, added = verdicts.T.astype(np.int64)
        figures = shares.figures(2), measures.figures(len(USUAL_MEASURES))
        return cls(table, outcomes, added > 0, reduced_by, *figures)

    @property
    def removed(self) -> RuleTable:
        return self.rules.take(self.outcomes >= Outcome.PRUNED)


def _outcome(record: Record) -> Outcome:
    if "reduced_by" in record and record["status"] == "pruned":
        return Outcome.REDUCED
    if record["status"] == "pruned":
        return Outcome.PRUNED if "proof" in record else Outcome.UNPROVED
    return _SPARED[record["safeguard"]] if record["status"] == "spared" else Outcome.KEPT


class _Table:
    def __init__(self) -> None:
        self._sides: dict[tuple[str, ...], int] = {}
        self._rows: list[float | None] = []

    def add(self, x: list[str], y: list[str], negated: object, values: Iterable[float | None]) -> None:
        sides = (self._sides.setdefault(tuple(side), len(self._sides)) for side in (x, y))
        self._rows += (*sides, bool(negated), *values)

    def figures(self, width: int) -> Figures:
        names = {name: item_spelled(name) for side in self._sides for name in side}
        attributes, values = [z.attribute for z in names.values()], [z.value for z in names.values()]
        vocabulary, ids, _ = gather(attributes, values, "keep")
        id_of = dict(zip(names, ids.tolist(), strict=True))
        sides = Ragged.of(map(id_of.__getitem__, side) for side in self._sides).as_sets()
        rows = np.array(self._rows, np.float64).reshape(-1, 3 + width)
        x, y, negated = rows[:, :3].T.astype(np.int64)
        table = RuleTable.from_sides(vocabulary, sides.take(x), sides.take(y), negated=negated > 0)
        return Figures(table, rows[:, 3:])


def lacking(these: RuleTable, those: RuleTable) -> RuleTable:
    """`these` less `those`. A rule that is repeated counts each time."""
    keys, order = these.sort_keys(), these.sort_order()
    starts = np.searchsorted(keys[order], keys[order])
    places = these.places_of(those)
    matched = np.bincount(places[places >= 0], minlength=len(these))  # at the first of equal rules
    return these.take(np.sort(order[np.arange(len(these)) - starts >= matched[order[starts]]]))
