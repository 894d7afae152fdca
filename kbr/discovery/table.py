"""A data set as features, with the units and weights that say how its rows count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kbr.core.columns import CategoryColumn, NumberColumn, RawColumns, TypedColumn
from kbr.core.dataset import Dataset, LocalDataset, Reading
from kbr.core.items import Item, fold
from kbr.core.ragged import Ragged
from kbr.core.virtual_items import BLANK_VALUE, holding_virtual, is_virtual
from kbr.core.vocabulary import Vocabulary
from kbr.discovery.features import (
    CategoryFeature,
    DateFeature,
    Feature,
    ItemFeature,
    NumberFeature,
    calendar_features,
)
from kbr.discovery.glm import Response
from kbr.io.data.cuts import parse_cut
from kbr.knowledge.statements import Knowledge
from kbr.runtime.arrays import Counts, Flags, Indices, Ratios


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """The features of a data set. Any item, a range with new cuts included, can be looked up in it."""

    data: LocalDataset
    derived: frozenset[Item] = (
        frozenset()
    )  # The items that knowledge added. They do not make a basket bigger.
    fixed_edges: Mapping[str, Sequence[float]] = field(
        default_factory=dict
    )  # By folded column, from `--cut`.

    @classmethod
    def of(
        cls, data: Dataset, derived: frozenset[Item] = frozenset(), cuts: Sequence[str] = ()
    ) -> "FeatureTable":
        """The features of any data. `cuts` are the values of `--cut`.

        The parts of a data set on a cluster are fetched, as items and numbers, and joined in their order.
        """
        columns = data.reading.encoding.columns if data.reading.encoding else ()
        parsed = (parse_cut(columns, text) for text in cuts)
        return cls(
            LocalDataset.gathered(data),
            derived,
            {fold(columns[cut.place]): cut.edges for cut in parsed if cut.edges},
        )

    @classmethod
    def of_columns(
        cls, columns: Sequence[NumberColumn | CategoryColumn], units: CategoryColumn | None = None
    ) -> "FeatureTable":
        """The features of columns that were computed, and not read from a file."""
        numbers = tuple(column for column in columns if isinstance(column, NumberColumn))
        categories = tuple(column for column in columns if isinstance(column, CategoryColumn))
        no_items = Ragged(np.zeros(len(columns[0].is_blank) + 1, np.int64), np.zeros(0, np.int32))
        reading = Reading("columns", "table", "a table", unit=units.name if units else None)
        raw = RawColumns(numbers, categories, units)
        return cls(LocalDataset(Vocabulary([], []), no_items, reading, raw=raw))

    @property
    def size(self) -> int:
        return self.data.size

    def take(self, rows: Flags) -> "FeatureTable":
        """The table of some of the rows."""
        return self if rows.all() else replace(self, data=self.data.take(rows))

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """The basket items, and then the features of each column."""
        of_columns = (feature for column in self.data.typed_columns for feature in self._features_of(column))
        return (*self._basket_items(), *of_columns)

    def named(self, attribute: str) -> list[Feature]:
        """The features whose items have this attribute: one, or one for each item of a list."""
        return self._by_name.get(fold(attribute), [])

    def feature_of(self, item: Item) -> Feature | None:
        """The feature to which an item or a wildcard belongs."""
        if (found := self.data.vocabulary.find(item)) is not None:
            item = self.data.vocabulary[found]
        if item in self._by_item:
            return self._by_item[item]
        return next(
            (each for each in self.named(item.attribute)[:1] if not isinstance(each, ItemFeature)), None
        )

    def holding(self, item: Item) -> Flags | None:
        """The rows that hold an item, a range or a blank. None if the data have no such thing."""
        vocabulary, feature = self.data.vocabulary, self.feature_of(item)
        found = vocabulary.find(item)
        if (
            feature
            and (rows := feature.holding(item.value if found is None else vocabulary.values[found]))
            is not None
        ):
            return rows
        if found is not None:  # Stray text among numbers, such as `>100`.
            return self.data.holding([found])
        return holding_virtual(item, self.data) if is_virtual(item, self.data) else None

    def holding_all(self, items: Iterable[Item]) -> Flags:
        """The rows that hold every one of the items. No row holds an item that the data lack."""
        rows = np.ones(self.size, np.bool_)
        for item in items:
            holders = self.holding(item)
            rows &= False if holders is None else holders
        return rows

    def outcome_values(self, outcome: Item) -> Ratios | None:
        """Each row's number for `[column].[*]`, or else 1 or 0 for whether it holds the item.

        The value is NaN where the outcome is blank. In a column of ticks, a blank means no. The
        outcome may also be the `absence` of an item.
        """
        if outcome.absent:
            values = self.outcome_values(outcome.absent)
            return None if values is None else 1 - values
        feature = self.feature_of(outcome)
        if outcome.is_wildcard:
            if not isinstance(feature, NumberFeature):
                return None
            return np.where(np.isfinite(feature.values), feature.values, np.nan)
        if (holders := self.holding(outcome)) is None:
            return None
        is_about_blanks = outcome.value == BLANK_VALUE
        return np.where(~holders & (False if is_about_blanks else self.unanswered(feature)), np.nan, holders)

    def unanswered(self, feature: Feature | None) -> Flags:
        """The rows in which a feature is blank, unless a blank plainly means no."""
        if isinstance(feature, NumberFeature):
            return np.isnan(feature.values)
        if isinstance(feature, CategoryFeature) and len(feature.labels) > 1:
            return feature.codes < 0
        return np.zeros(self.size, np.bool_)

    def response(self, values: Ratios, is_binary: bool) -> Response:
        """An outcome of these rows, with their units and sampling weights."""
        weights = self.data.sampling_weights
        return Response(values, is_binary, None if weights is None else weights / weights.mean(), self.units)

    @cached_property
    def units(self) -> Indices | None:
        """Each row's unit, numbered from 0. A row that names none is a unit by itself."""
        if self.data.units is None:
            return None
        codes = self.data.units.codes
        return np.unique(np.where(codes < 0, -1 - np.arange(self.size), codes), return_inverse=True)[1]

    @cached_property
    def basket_features(self) -> list[Feature]:
        """The items and columns of ticks that make up the size of a basket."""
        return [each for each in self.features if _is_tick(each) and each.item_for(1, 1) not in self.derived]

    def holders_of(self, feature: Feature) -> Indices:
        """The numbers of the rows that hold an item or a tick."""
        return feature.holders if isinstance(feature, ItemFeature) else np.flatnonzero(feature.levels)

    def count_of(self, features: Iterable[Feature]) -> Counts:
        """How many of some items or ticks each row holds."""
        holders = map(self.holders_of, features)
        return np.bincount(np.concatenate([np.zeros(0, np.int64), *holders]), minlength=self.size)

    def _basket_items(self) -> Iterator[Feature]:
        vocabulary = self.data.vocabulary
        if ids := vocabulary.values_of(""):
            yield from self._item_features("", vocabulary.values[ids.start : ids.stop], self.data.rows)

    def _item_features(self, name: str, labels: Sequence[str], codes: Ragged) -> Iterator[Feature]:
        offsets, rows = codes.where(codes.values < len(labels)).transposed(len(labels))
        for code, label in enumerate(labels):
            yield ItemFeature(name, name, label, rows[offsets[code] : offsets[code + 1]], self.size)

    def _features_of(self, column: TypedColumn) -> Iterator[Feature]:
        name = column.name
        if isinstance(column, CategoryColumn):
            yield CategoryFeature(name, name, column.codes, column.labels)
        elif isinstance(column, NumberColumn):
            edges = np.array(self.fixed_edges[fold(name)]) if fold(name) in self.fixed_edges else None
            if column.role == "date":
                yield (date := DateFeature(name, name, column.values, column.is_blank, edges))
                yield from calendar_features(date)
            else:
                yield NumberFeature(name, name, column.values, column.is_blank, edges)
        else:
            yield from self._item_features(name, column.labels, column.codes)

    @cached_property
    def _by_name(self) -> dict[str, list[Feature]]:
        features = defaultdict(list)
        for feature in self.features:
            features[fold(feature.name)].append(feature)
        return dict(features)

    @cached_property
    def _by_item(self) -> dict[Item, Feature]:
        return {feature.pattern: feature for feature in self.features if isinstance(feature, ItemFeature)}


def derived_items(knowledge: Knowledge, vocabulary: Vocabulary) -> frozenset[Item]:
    """The items that definitions add, and the groups that are mined beside their members."""
    defined = [definition.defined for definition in knowledge.definitions.values()]
    beside = [knowledge.groups[key] for key, ids in knowledge.groups.found_in(vocabulary).items() if ids]
    found = map(vocabulary.find, defined + beside)
    return frozenset(vocabulary[item] for item in found if item is not None)


def _is_tick(feature: Feature) -> bool:
    return isinstance(feature, ItemFeature) or (
        isinstance(feature, CategoryFeature) and len(feature.labels) == 1
    )
