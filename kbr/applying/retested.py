"""The result of a retest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.measurements import Measurement
from kbr.applying.missing import MissingItem, diagnose
from kbr.applying.verdicts import RetestVerdict, Verdicts
from kbr.core.arrow import arrow_array, arrow_counts, arrow_ratios, arrow_strings
from kbr.core.dataset import Dataset
from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.io.columns import rule_texts
from kbr.runtime.arrays import Counts, Indices


class MovedBaseRate(NamedTuple):
    """A conclusion whose share of all rows, or a number whose mean, changed by more than chance."""

    conclusion: str  # in the language, or the name of the number's column
    old: float
    new: float
    is_mean: bool = False

    @classmethod
    def of(cls, conclusion: str, is_negated: bool, old: float, new: float) -> "MovedBaseRate":
        """From the base rates of a rule. Those of X → not Y become the rates of Y itself."""
        return cls(conclusion, 1 - old, 1 - new) if is_negated else cls(conclusion, old, new)


class Causes(NamedTuple):
    """Why some rules could not be measured."""

    missing: list[MissingItem]
    of_rule: Counts  # each rule's index into `missing`, or -1 if it was measured

    @classmethod
    def of(cls, lacked: Sequence[Item | None], data: Dataset, named: Collection[Item]) -> "Causes":
        """From the item that each rule lacks, if any. `named` has all the items of the rules."""
        places = {item: place for place, item in enumerate(dict.fromkeys(filter(None, lacked)))}
        of_rule = np.array([-1 if item is None else places[item] for item in lacked], np.int64)
        return cls(diagnose(places, data, named), of_rule)


class MeasuredRules(NamedTuple):
    """Rules or findings, and what one data set shows of them."""

    rules: RuleTable
    data: Dataset
    measurement: Measurement  # without the rows in which the conclusion is blank
    with_blanks: Measurement | None  # with those rows, if there are any
    causes: Causes
    blank_rows: dict[str, int]  # left out, by the column that is blank
    columns: dict[str, pa.Array]  # the figures that do not follow from the counts in `rules`
    moved_means: Sequence[MovedBaseRate] = ()  # of numeric outcomes, against the saved model


@dataclass(frozen=True, eq=False)
class Retested:
    """What became of some rules, or of the claims that some statements make."""

    results: RuleTable | pa.Table  # the new figures, and the columns of `verdict_columns`
    verdicts: Verdicts
    old: Measurement
    new: Measurement
    causes: Causes
    base_rates: list[MovedBaseRate]  # the clearest move first
    blank_rows: Mapping[str, int] = field(default_factory=dict)  # left out, by the column that is blank
    unit: str | None = None  # the column in whose values the evidence was counted
    is_size_assumed: bool = False  # the old counts were not saved, so as many rows as now were assumed
    claimed: float | None = None  # the confidence that stood in for old figures, if some rule had none

    def __len__(self) -> int:
        return len(self.verdicts)

    def most_changed(self) -> Counts:
        """The indices of all rules: first the significant changes, the largest first, then the rest."""
        old, new = self.old.observed, self.new.observed
        # A mean is compared with its own size, so that its change is a share too.
        scale = np.where(np.isnan(self.new.mean), 1, np.fmax(np.abs(old), np.abs(new)))
        size = np.nan_to_num(np.abs(new - old) / np.where(scale > 0, scale, 1))
        group = np.maximum(self.verdicts, RetestVerdict.STRONGER)
        return np.lexsort((self.verdicts, -size, group))

    def texts(self, places: Indices) -> list[str]:
        """Some of the rules, as the language writes them."""
        if isinstance(self.results, RuleTable):
            return rule_texts(self.results.take(places)).to_pylist()
        return self.results["rule"].take(arrow_array(places)).to_pylist()


def verdict_columns(old: Measurement, verdicts: Verdicts, causes: Causes) -> dict[str, pa.Array]:
    """The columns that a retest adds to the new figures of each rule."""
    names = arrow_strings(list(map(str, RetestVerdict)))
    sentences = arrow_strings(["", *map(str, causes.missing)])
    old_mean = {} if np.isnan(old.mean).all() else {"old_mean": arrow_ratios(old.mean)}
    return {
        "old_count": arrow_counts(old.inside.hits),
        "old_confidence": arrow_ratios(old.confidence),
        **old_mean,
        "change": pa.DictionaryArray.from_arrays(arrow_array(verdicts), names),
        "cause": pa.DictionaryArray.from_arrays(arrow_array(causes.of_rule + 1), sentences),
    }
