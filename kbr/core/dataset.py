"""Data as rows of items, and the questions that the rest of kbr asks of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import numpy as np

from kbr.core.columns import CategoryColumn, ListColumn, NumberColumn, RawColumns, TypedColumn
from kbr.core.counting import Tidlists, count_sets
from kbr.core.encoding import Encoding
from kbr.core.items import Item, fold
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.messages.questions import AmbiguityError, Choice
from kbr.runtime.arrays import Counts, Flags, Ids, Indices, Ratios, Selection
from kbr.runtime.files import Stamp, stamp_of
from kbr.runtime.threads import chunks

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")

MISSING, SEVERAL = -1, -2  # in place of a row's one value of an attribute

_SETS_A_PASS = 1 << 18


class OpenQuestion(NamedTuple):
    """A doubt about the data that does not matter to mining, but must be settled before a test."""

    finding: str
    choices: tuple[Choice, ...]


@dataclass(frozen=True)
class Reading:
    """How an input was read."""

    source: str  # a file's name, or what kind of object it was
    layout: str
    summary: str  # `a table of 12 rows, 11 items; binned: age`
    notes: tuple[str, ...] = ()  # whatever was skipped, merged or assumed
    path: str | None = None  # set for a file that can be read again
    stamp: Stamp = field(default=None, compare=False)  # of that file when it was read
    encoding: Encoding | None = None  # of data, or of the data that saved rules were mined from
    overlays: frozenset[Item] = frozenset()  # the exact ranges that had to be added beside the bins
    derived: frozenset[str] = frozenset()  # the attributes that definitions and groups added, folded
    # The line of knowledge that defines each defined item, by the item's key.
    definitions: Mapping[tuple[str, str], str] = field(default_factory=dict, hash=False)
    unit: str | None = None  # The column that says to which customer, patient or case a row belongs.
    open_questions: tuple[OpenQuestion, ...] = field(default=(), compare=False)
    reasons: tuple[str, ...] = field(default=(), compare=False)  # Why each column of data has its role.

    def __post_init__(self) -> None:
        object.__setattr__(self, "stamp", self.stamp or stamp_of(self.path))

    def __str__(self) -> str:
        return f"Read {self.source} as {self.summary}"

    def lines(self) -> list[str]:
        return [str(self), *(f"  {note}" for note in self.notes)]

    def require_answers(self) -> None:
        """Ask which column is the unit, or what a weight means. Call this before counting evidence."""
        if self.open_questions:
            raise AmbiguityError(*self.open_questions[0])


class Tally(NamedTuple):
    """Each combination of items that occurs, one a line, and the rows that have it."""

    combinations: Ids
    counts: Counts

    @classmethod
    def of(cls, columns: Sequence[Ids]) -> "Tally":
        """Count the combinations in some columns of items, in ascending order."""
        group = np.zeros(len(columns[0]), np.int64)
        for column in columns:
            # Counted from the column's first item, with SEVERAL and MISSING just before it.
            first_item = column.min(initial=np.iinfo(np.int32).max, where=column >= 0)
            codes = np.where(column < 0, column, column - first_item) - SEVERAL
            group = group * (int(codes.max(initial=0)) + 1) + codes
            if group.max(initial=0) > 4 * len(group):  # The numbers are too sparse to count by index.
                group = np.unique(group, return_inverse=True)[1]
        counts = np.bincount(group)
        example = np.zeros(len(counts), np.int64)
        example[group] = np.arange(len(group))
        return cls(np.stack([column[example[counts > 0]] for column in columns], axis=1), counts[counts > 0])

    @classmethod
    def merged(cls, parts: Sequence["Tally"]) -> "Tally":
        """The tally of all rows, from those of some runs of them."""
        combinations, counts = map(np.concatenate, zip(*parts, strict=True))
        distinct, places = np.unique(combinations, axis=0, return_inverse=True)
        return cls(distinct, np.bincount(places.ravel(), counts, len(distinct)).astype(np.int64))


class Records(Protocol):
    """The user's own records, numbered from 0. A basket has one for each of its lines in the long layout."""

    def of_rows(self, rows: Indices) -> Ragged:
        """The records that make up each of `rows`."""

    def names(self, rows: Indices) -> "pa.Array":
        """How the user finds each of `rows`: by its id in the long layout, or else by its line."""

    def lines(self, records: Indices) -> Counts:
        """The line of each record in its text or sheet, or else its position. Both count from 1."""

    def columns(self, records: Indices) -> dict[str, "pa.Array"]:
        """The cells of the records as text, by column. Lines that are baskets have no columns."""


class Dataset(Protocol):
    """Data that can be counted, in this process or on a cluster."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def reading(self) -> Reading: ...

    @property
    def size(self) -> int:
        """The number of rows."""

    @property
    def item_counts(self) -> Counts: ...

    @property
    def records(self) -> Records | None: ...

    def each_part(self, work: Callable[["LocalDataset"], T]) -> list[T]:
        """What `work` gives for each run of rows, in their order."""

    def count(self, sets: Ragged) -> Counts:
        """How many rows hold each set. It is quickest when neighbouring sets share a prefix."""

    def tally(self, attributes: Sequence[str], within: Sequence[int] = ()) -> Tally:
        """Count each combination of values of `attributes`, among the rows that hold the items `within`.

        A row with no value of an attribute has MISSING in its place, and one with more has SEVERAL.
        """

    def rewritten(
        self,
        vocabulary: Vocabulary,
        rewrite: Callable[["LocalDataset"], Ragged],
        reading: Reading | None = None,
    ) -> "Dataset":
        """The same rows with other items. `rewrite` may be given any part of the rows."""


@dataclass(frozen=True, eq=False)
class LocalDataset:
    """A data set in memory. No row holds an item twice; the order within a row is free."""

    vocabulary: Vocabulary
    rows: Ragged
    reading: Reading
    records: Records | None = field(default=None, repr=False)
    raw: RawColumns = field(default_factory=RawColumns, repr=False)

    @property
    def size(self) -> int:
        return self.rows.size

    @cached_property
    def item_counts(self) -> Counts:
        return self.rows.value_counts(len(self.vocabulary))

    @property
    def units(self) -> CategoryColumn | None:
        """The unit of each row, or None if rows are independent. A row with the code -1 stands alone."""
        return self.raw.units

    @property
    def sampling_weights(self) -> Ratios | None:
        """Each row's weight in a rate, if a column has the role `sampling-weight`."""
        return self.raw.sampling_weights

    @cached_property
    def typed_columns(self) -> tuple[TypedColumn, ...]:
        """Every column that says something about a row, sorted by name. Basket items belong to no column."""
        names = sorted({*self._raw_by_name, *self.vocabulary.by_attribute} - {""})
        return tuple(column for name in names if (column := self.typed_column(name)) is not None)

    def typed_column(self, name: str) -> TypedColumn | None:
        """The column of this name, in any case. None if there is none, or if it was left out."""
        if fold(name) in self._raw_by_name:
            return self._raw_by_name[fold(name)]
        ids = self.vocabulary.values_of(name)
        if not (name and ids):
            return None
        name, labels = self.vocabulary.attributes[ids.start], self.vocabulary.values[ids.start : ids.stop]
        if self.vocabulary.has_one_value(name):
            items = self.column(name)
            return CategoryColumn(name, "category", np.where(items < 0, -1, items - ids.start), labels)
        tidlists = self.tidlists.lists.take(slice(ids.start, ids.stop))
        return ListColumn(name, "list", tidlists.transposed(self.size), labels)

    @cached_property
    def _raw_by_name(self) -> dict[str, NumberColumn | CategoryColumn]:
        columns: list[NumberColumn | CategoryColumn] = [*self.raw.numbers, *self.raw.categories]
        return {fold(column.name): column for column in columns}

    @classmethod
    def gathered(cls, data: Dataset) -> "LocalDataset":
        """Any data set in this process. The parts on a cluster are fetched, and joined in their order."""
        if isinstance(data, LocalDataset):
            return data
        rows, raw = zip(*data.each_part(attrgetter("rows", "raw")), strict=True)
        return cls(data.vocabulary, Ragged.stacked(rows), data.reading, data.records, RawColumns.stacked(raw))

    def take(self, rows: Selection) -> "LocalDataset":
        """Some of the rows, with their typed columns. They no longer lead back to the user's records."""
        return LocalDataset(self.vocabulary, self.rows.take(rows), self.reading, raw=self.raw.take(rows))

    def count(self, sets: Ragged) -> Counts:
        return count_sets(self.rows, sets, len(self.vocabulary))

    def tally(self, attributes: Sequence[str], within: Sequence[int] = ()) -> Tally:
        chosen = self.holding(within) if within else slice(None)
        return Tally.of([self.column(attribute)[chosen] for attribute in attributes])

    def rewritten(
        self,
        vocabulary: Vocabulary,
        rewrite: Callable[["LocalDataset"], Ragged],
        reading: Reading | None = None,
    ) -> "LocalDataset":
        return replace(self, vocabulary=vocabulary, rows=rewrite(self), reading=reading or self.reading)

    def each_part(self, work: Callable[["LocalDataset"], T]) -> list[T]:
        return [work(self)]

    @cached_property
    def tidlists(self) -> Tidlists:
        """The rows of each item, which tell what rows meet a condition."""
        return Tidlists.of(self.rows, len(self.vocabulary))

    def holding_any(self, items: Sequence[int]) -> Flags:
        """Whether each row holds at least one of `items`."""
        return self.tidlists.holding_any(items)

    def holding(self, items: Sequence[int]) -> Flags:
        """Whether each row holds all of `items`."""
        return self.tidlists.holding_all(items)

    def column(self, attribute: str) -> Ids:
        """Each row's item of `attribute`, or MISSING, or SEVERAL."""
        ids = self.vocabulary.values_of(attribute)
        tidlists = self.tidlists.lists.take(slice(ids.start, ids.stop))
        column = np.full(self.size, MISSING, np.int32)
        column[tidlists.values] = tidlists.owners + ids.start
        if np.count_nonzero(column != MISSING) < len(tidlists.values):
            column[np.bincount(tidlists.values, minlength=self.size) > 1] = SEVERAL
        return column


def count_each(data: Dataset, groups: Iterable[Ragged]) -> Iterator[Counts]:
    """For each group of sets, how many rows hold each set. Many groups share one pass over the rows."""
    for chunk in chunks(groups, attrgetter("size"), _SETS_A_PASS):
        yield from np.split(
            data.count(Ragged.stacked(chunk)), np.cumsum([group.size for group in chunk[:-1]])
        )
