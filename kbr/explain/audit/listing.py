"""The lines of an audit as tables of rules, to be compared with other rules and with the data."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import gather
from kbr.measures.interest import USUAL_MEASURES
from kbr.proofs.header import Record
from kbr.proofs.record import item_spelled
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import SAFEGUARDS
from kbr.runtime.arrays import Counts, Flags, Ratios

_OUTCOME_OF_SAFEGUARD = {outcome.safeguard: outcome for outcome in Outcome if outcome.safeguard}


class RecordedFigures(NamedTuple):
    """Rules, with a row of numbers that the audit records for each."""

    rules: RuleTable
    values: Ratios


@dataclass(frozen=True)
class ListedRules:
    """The rules that an audit lists, with their verdicts and every figure that it records."""

    rules: RuleTable
    outcomes: Counts
    safeguards: Counts  # each rule's place in `SAFEGUARDS`, or -1
    added: Flags
    reduced_by: dict[str, list[int]]  # the places of the rules that each reduction removed
    shares: RecordedFigures  # hits and rows, of what proofs conclude and of the exceptions
    measures: RecordedFigures  # the usual measures, of the reduced rules and of their witnesses

    @classmethod
    def of(cls, records: Iterable[Record], measures_every_proof: bool) -> "ListedRules":
        """Read the records of an audit that has been replayed, which checks much of their shape.

        With `measures_every_proof`, a proof without counts is taken to say that it cannot be measured.
        """
        verdicts, shares, measures = _FigureRows(3), _FigureRows(2), _FigureRows(len(USUAL_MEASURES))
        reduced_by = defaultdict(list)
        for record in records:
            if "steps" in record and ("holds" in record or measures_every_proof):
                last = record["steps"][-1]
                counts = record.get("holds", (math.nan, math.nan))
                shares.add(last["left"], last["right"], last.get("negated"), counts)
            if "status" not in record:
                continue
            outcome, safeguard = _outcome_of(record), record.get("safeguard")
            if outcome == Outcome.REDUCED:
                reduced_by[record["reduced_by"]].append(len(verdicts))
                for rule in [record, *(record["witnesses"] or ())]:
                    measures.add_rule(rule, [rule[name] for name in USUAL_MEASURES])
            code = SAFEGUARDS.index(safeguard) if safeguard else -1
            verdicts.add_rule(record, (outcome, code, bool(record.get("added"))))
            if record.get("exception"):
                _add_exception(shares, record)
        rules, values = verdicts.as_figures()
        outcomes, safeguards, added = values.T.astype(np.int64)
        return cls(
            rules, outcomes, safeguards, added > 0, reduced_by, shares.as_figures(), measures.as_figures()
        )

    @property
    def removed(self) -> RuleTable:
        return self.rules.take(self.outcomes >= Outcome.PRUNED)


def _outcome_of(record: Record) -> Outcome:
    match record["status"]:
        case "pruned" if "reduced_by" in record:
            return Outcome.REDUCED
        case "pruned":
            return Outcome.PRUNED if "proof" in record else Outcome.UNPROVED
        case "spared":
            return _OUTCOME_OF_SAFEGUARD[record["safeguard"]]
    return Outcome.KEPT


def _add_exception(shares: "_FigureRows", record: Record) -> None:
    """Add the counts of an exception: those of the rule itself, and those without each of its conditions."""
    exception = record["exception"]
    shares.add_rule(record, exception["with"])
    # Format 1 has one condition, whose fields stand in the exception itself.
    for condition in exception.get("conditions", [exception]):
        others = [item for item in record["antecedent"] if item != condition["item"]]
        shares.add(others, record["consequent"], record.get("negated"), condition["without"])


class _FigureRows:
    """Collects rules that are spelled out, each with `width` numbers, and then makes a table of them."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._number_of_side: dict[tuple[str, ...], int] = {}
        # One flat list takes far less memory than an object for each of millions of rules.
        self._cells: list[float | None] = []

    def __len__(self) -> int:
        return len(self._cells) // (3 + self._width)

    def add_rule(self, record: Record, values: Sequence[float | None]) -> None:
        self.add(record["antecedent"], record["consequent"], record.get("negated"), values)

    def add(self, x: list[str], y: list[str], negated: object, values: Sequence[float | None]) -> None:
        if len(values) != self._width:
            raise ValueError(values)
        numbers = self._number_of_side
        self._cells += (numbers.setdefault(tuple(side), len(numbers)) for side in (x, y))
        self._cells += (bool(negated), *values)

    def as_figures(self) -> RecordedFigures:
        items = {spelling: item_spelled(spelling) for side in self._number_of_side for spelling in side}
        attributes, values = [z.attribute for z in items.values()], [z.value for z in items.values()]
        vocabulary, ids, _ = gather(attributes, values, "keep")
        id_of = dict(zip(items, ids.tolist(), strict=True))
        sides = Ragged.of([id_of[spelling] for spelling in side] for side in self._number_of_side).as_sets()
        rows = np.array(self._cells, np.float64).reshape(-1, 3 + self._width)
        x, y, negated = rows[:, :3].T.astype(np.int64)
        rules = RuleTable.from_sides(vocabulary, sides.take(x), sides.take(y), negated=negated > 0)
        return RecordedFigures(rules, rows[:, 3:])


def lacking(these: RuleTable, those: RuleTable) -> RuleTable:
    """The rules of `these` that `those` lack. A rule that is repeated must be there as many times."""
    order = these.sort_order()
    sorted_keys = these.sort_keys()[order]
    first_equal = np.searchsorted(sorted_keys, sorted_keys)
    earlier_copies = np.arange(len(these)) - first_equal
    # `places_of` answers with the first of equal rules, so that one is credited with every match.
    places = these.places_of(those)
    matches = np.bincount(places[places >= 0], minlength=len(these))[order[first_equal]]
    return these.take(np.sort(order[earlier_copies >= matches]))


def first_of(rules: RuleTable) -> str | None:
    """The first rule of a table in words, as an example for a message, or None if there is none."""
    return str(rules.take(slice(1)).rules()[0]) if len(rules) else None
