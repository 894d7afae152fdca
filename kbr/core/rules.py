"""A set of rules as arrays. No Python object exists for a rule until one is asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from kbr.core.dataset import Dataset, Reading
from kbr.core.items import Item, format_rule
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.measures.interest import MEASURES, USUAL_MEASURES, Contingency
from kbr.messages.errors import OptionError, did_you_mean
from kbr.runtime.arrays import Counts, Flags, Ids, Indices, Ratios, Selection
from kbr.runtime.threads import batches, run_tasks

if TYPE_CHECKING:
    import pyarrow as pa

_RULES_IN_CACHE = 1 << 15


@dataclass(frozen=True)
class Rule:
    """One rule. It prints as a line of the language. A measure that is not known is None."""

    antecedent: tuple[Item, ...]
    consequent: tuple[Item, ...]
    negated: bool = False
    count: int | None = field(default=None, compare=False)
    support: float | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)
    lift: float | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return format_rule(self.antecedent, self.consequent, self.negated)


class Imported(NamedTuple):
    """The columns that came with rules which were read from a file or a frame."""

    columns: "pa.Table"  # measures under kbr's names, then any other columns
    rows: Ids  # each rule's row in `columns` and in `frame`, or -1 for a rule that kbr added
    frame: Any = None  # the user's own DataFrame


class Annotations(NamedTuple):
    """Columns that are made only when rules are shown or written, such as the verdicts."""

    make: Callable[[Ids], dict[str, "pa.Array"]]
    rows: Ids  # what to ask `make` for, for each rule
    come_last: Flags | None = None  # for each of those rows, whether its rule goes last in a ranking


@dataclass(frozen=True, eq=False)
class RuleTable:
    """Rules X → Y as the ids of X, Y and X ∪ Y in `sets`. Sort order is the order of (X, Y) ids."""

    vocabulary: Vocabulary
    sets: ItemSets
    antecedent: Ids
    consequent: Ids
    union: Ids
    negated: Flags | None = None  # whether each rule is X → not Y, or None if none is
    set_counts: Counts | None = None  # the count of each set, or -1. The empty set's is all the rows.
    imported: Imported | None = None
    annotations: Annotations | None = None
    reading: Reading | None = None
    data: Dataset | None = None  # in the same vocabulary
    min_confidence: float | None = None  # what the rules were mined at
    min_count: int | None = None
    targeted: bool = False  # whether their conclusions were chosen beforehand
    complete: bool = False  # whether they were mined in full, so that a missing rule failed a threshold
    model: Mapping[str, Any] | None = None  # for findings about an outcome, the fitted regression as JSON

    @classmethod
    def from_sides(cls, vocabulary: Vocabulary, left: Ragged, right: Ragged, **rest: Any) -> "RuleTable":
        """Rules from their sides, which must be disjoint sets."""
        sets, (antecedent, consequent, union) = ItemSets.intern(left, right, left.union(right))
        return cls(vocabulary, sets, antecedent, consequent, union, **rest)

    def __len__(self) -> int:
        return len(self.antecedent)

    @property
    def is_negated(self) -> Flags:
        return np.zeros(len(self), np.bool_) if self.negated is None else self.negated

    @property
    def concludes_a_number(self) -> bool:
        """Whether some rule is a finding about a numeric outcome, whose conclusion is `[column].[*]`."""
        return "" in self.vocabulary.values and any(
            self.vocabulary[item].is_wildcard for item in self.item_ids
        )

    @property
    def origin(self) -> Literal["read", "mined"]:
        """Whether the rules were read from a file or a frame, or mined from data."""
        return "read" if self.data is None or (self.reading and self.reading.layout == "rules") else "mined"

    @property
    def readings(self) -> list[Reading]:
        """How the input was read and, for saved rules, how the data that they are counted in were."""
        behind = self.data.reading if self.data and self.origin == "read" else None
        return list(filter(None, [self.reading, behind]))

    @property
    def item_ids(self) -> list[int]:
        """The ids of the items that the rules name, ascending. The vocabulary may have many others."""
        return self.sets.items_in(self.union)

    def take(self, rules: Selection) -> "RuleTable":
        """Some of the rules. They share `sets` with the whole."""
        imported, notes = self.imported, self.annotations
        return replace(
            self,
            antecedent=self.antecedent[rules],
            consequent=self.consequent[rules],
            union=self.union[rules],
            negated=None if self.negated is None else self.negated[rules],
            imported=imported and imported._replace(rows=imported.rows[rules]),
            annotations=notes and notes._replace(rows=notes.rows[rules]),
        )

    def counted_in(self, data: Dataset) -> "RuleTable":
        """The same rules with the counts of `data`, which must share their vocabulary."""
        return replace(self, data=data, set_counts=_count_in(data, self.sets.members))

    def with_sets(self, *more: Ragged) -> tuple["RuleTable", list[Ids]]:
        """The same rules with `more` sets in `sets`, counted if there are data, and the ids of those sets."""
        sets, (old, *ids) = ItemSets.intern(self.sets.members, *more)
        counts = None
        if self.set_counts is not None:
            counts = np.full(len(sets), -1, np.int64)
            counts[old] = self.set_counts
            if self.data:
                counts[counts < 0] = _count_in(self.data, sets.take(counts < 0))
        x, y, xy = old[self.antecedent], old[self.consequent], old[self.union]
        return replace(self, sets=sets, antecedent=x, consequent=y, union=xy, set_counts=counts), ids

    def with_rules(self, more: "RuleTable") -> "RuleTable":
        """These rules, followed by `more`. The added rules have no imported figures."""
        table, (ids,) = self.with_sets(more.sets.members)
        x, y, xy = ids[more.antecedent], ids[more.consequent], ids[more.union]
        imported, positive = self.imported, self.negated is None and more.negated is None
        return replace(
            table,
            antecedent=np.append(table.antecedent, x),
            consequent=np.append(table.consequent, y),
            union=np.append(table.union, xy),
            negated=None if positive else np.append(self.is_negated, more.is_negated),
            imported=imported and imported._replace(rows=np.append(imported.rows, np.full_like(x, -1))),
            annotations=None,
        )

    def find(self, left: Ragged, right: Ragged, negated: Flags) -> Counts:
        """The index of each rule `left` → `right`, or `left` → not `right` where `negated`; or -1."""
        x, y = self.sets.find(left), self.sets.find(right)
        order, keys = self._sorted_keys
        wanted = self._keys(x, y, negated)
        places = np.searchsorted(keys[:-1], wanted)
        return np.where((keys[places] == wanted) & (x >= 0) & (y >= 0), order[places], -1)

    def places_of(self, others: "RuleTable") -> Counts:
        """For each rule of another table, which may have another vocabulary, its index here, or -1."""
        left, right = others.sets.take(others.antecedent), others.sets.take(others.consequent)
        if others.vocabulary is not self.vocabulary:
            found = map(self.vocabulary.find, others.vocabulary)
            ids = np.array([len(self.vocabulary) if item is None else item for item in found], np.int32)
            left, right = left.mapped(ids).as_sets(), right.mapped(ids).as_sets()
        return self.find(left, right, others.is_negated)

    @cached_property
    def _sorted_keys(self) -> tuple[Counts, Counts]:
        """The sort order and the keys in that order. Both end in -1, for a search that runs off the end."""
        order = self.sort_order()
        return np.append(order, -1), np.append(self.sort_keys()[order], -1)

    def _keys(self, x: Ids, y: Ids, negated: Flags) -> Counts:
        """The `sort_keys` of rules with these sides."""
        return (x.astype(np.int64) * len(self.sets) + y) * 2 + negated

    def sort_keys(self) -> Counts:
        """A number for each rule that rises in sort order, and is equal only for equal rules."""
        return self._keys(self.antecedent, self.consequent, self.is_negated)

    def sort_order(self) -> Indices:
        return np.argsort(self.sort_keys(), kind="stable")

    def sides(self, rule: int) -> tuple[list[int], list[int]]:
        """The items of one rule's antecedent, and those of its consequent."""
        return self.sets[self.antecedent[rule]], self.sets[self.consequent[rule]]

    def rules(self) -> list[Rule]:
        """Every rule as an object. That is slow for many rules, so `take` those that are needed first."""
        counts, supports, confidences, lifts = (
            [None if isnan(value) else value for value in column.tolist()]
            for column in self.measures(USUAL_MEASURES).values()
        )
        whole_counts = [None if count is None else round(count) for count in counts]
        # Rules that share a side share one tuple of its items.
        used, places = np.unique([self.antecedent, self.consequent], return_inverse=True)
        sides = list(self.vocabulary.each_of(self.sets.take(used)))
        left, right = ([sides[place] for place in of_side] for of_side in places.reshape(2, -1).tolist())
        return list(
            map(Rule, left, right, self.is_negated.tolist(), whole_counts, supports, confidences, lifts)
        )

    def measure(self, name: str) -> Ratios:
        """A measure of each rule: as it was imported, or else from the counts, or else NaN."""
        return self.measures([name])[name]

    def measures(self, names: Sequence[str]) -> dict[str, Ratios]:
        """`measure` for each of `names`."""
        imported = self.imported.columns.column_names if self.imported else []
        counted = self._counted_measures([name for name in names if name not in imported])
        columns = {name: counted[name] if name in counted else self._imported_measure(name) for name in names}
        if {"support", "confidence", "lift"} <= set(imported):  # A file may give these, and no counts.
            for name in counted.keys() - {"count"}:
                np.copyto(columns[name], self._measure_of_shares(name), where=np.isnan(columns[name]))
        return columns

    def contingency(self, rules: Selection = slice(None)) -> Contingency:
        """The contingency table of each of `rules`. That of X → not Y counts the rows without Y as its Y."""
        xy, x, y = (self._counts_of(ids[rules]) for ids in (self.union, self.antecedent, self.consequent))
        n = float(self._counts_of(np.zeros(1, np.int32))[0])
        if self.negated is not None:
            xy, y = np.where(self.negated[rules], x - xy, xy), np.where(self.negated[rules], n - y, y)
        return Contingency(xy, x, y, n)

    def _counts_of(self, sets: Ids) -> Ratios:
        """The count of each of `sets`, or NaN where it is not known."""
        if self.set_counts is None:
            return np.full(len(sets), np.nan)
        counts = self.set_counts.take(sets).astype(np.float64)
        return np.where(counts < 0, np.nan, counts) if counts.min(initial=0) < 0 else counts

    def _counted_measures(self, names: Sequence[str]) -> dict[str, Ratios]:
        """Compute measures from the counts, on every core."""
        if unknown := sorted(set(names) - set(MEASURES)):
            raise OptionError(f"There is no measure {unknown[0]!r}.{did_you_mean(unknown[0], MEASURES)}")
        # One large block gets large pages of memory, which are far quicker to touch first.
        columns = dict(zip(names, np.empty((len(names), len(self))), strict=True))

        @np.errstate(divide="ignore", invalid="ignore")
        def fill(rules: slice) -> None:
            counts = self.contingency(rules)
            for name, column in columns.items():
                column[rules] = MEASURES[name](counts)

        if names:
            run_tasks(fill, batches(len(self), _RULES_IN_CACHE), "Measuring rules")
        return columns

    @np.errstate(divide="ignore", invalid="ignore")
    def _measure_of_shares(self, name: str) -> Ratios:
        """Compute a measure from the imported support, confidence and lift."""
        support, confidence, lift = map(self._imported_measure, ("support", "confidence", "lift"))
        return MEASURES[name](Contingency.of_shares(support, confidence, lift))

    def _imported_measure(self, name: str) -> Ratios:
        """An imported column as floats. For a rule that kbr added, the measure comes from the counts."""
        assert self.imported
        imported = np.append(self.imported.columns[name].to_numpy().astype(np.float64), np.nan)
        values: Ratios = imported[self.imported.rows]
        if name in MEASURES and (added := self.imported.rows < 0).any():
            values[added] = self.take(added)._counted_measures([name])[name]
        return values


def _count_in(data: Dataset, sets: Ragged) -> Counts:
    """The count of each set, or -1 if it has an item that no row holds, since the data cannot measure it."""
    return np.where(sets.any(data.item_counts[sets.values] == 0), -1, data.count(sets))
