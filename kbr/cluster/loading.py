"""From an input to rows of items on the workers, with one vocabulary and one set of bins for all."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd

from kbr.cluster.connection import Cluster, Remote
from kbr.cluster.dataset import ClusterData
from kbr.cluster.parts import Part, Profile, Shape, common_columns
from kbr.cluster.sources import comes_in_parts, file_parts, frame_parts, partitions_of
from kbr.core.dataset import Dataset, Reading
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.io.data.cells import Cells
from kbr.io.data.datasets import plan_for, refuse_idle_options, settled_layout, summarize
from kbr.io.data.frames import frame_cells
from kbr.io.data.headers import columns_in_use, find_column
from kbr.io.data.joined import split_items
from kbr.io.data.lists import list_cells
from kbr.io.data.long import grouped_cells, long_columns
from kbr.io.data.plans import Plan, with_multi_valued
from kbr.io.formats import source_of
from kbr.io.inputs import read_input
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts

_PAIRS = ReadOptions(layout="long")
_MARKS = ";|,"  # between the items in a cell; the first wins a tie


def load_on(cluster: Cluster, source: object, options: ReadOptions) -> ClusterData | RuleTable:
    """Rules, and data that do not come in parts, are read in this process."""
    if isinstance(source, dd.DataFrame | dd.Series):
        frame = source.to_frame() if isinstance(source, dd.Series) else source
        return _load(
            _Parts.read(cluster, partial(frame_parts, cluster, frame), options), "the DataFrame", options
        )
    if isinstance(source, str | os.PathLike):
        source = file = source_of(source, options.encoding, options.sheet)
        if comes_in_parts(file, options):
            parts = _Parts.read(cluster, partial(file_parts, cluster, file), options)
            return _load(parts, file.name, options, file.path)
    loaded = read_input(source, options)
    return ClusterData.spread(cluster, loaded) if isinstance(loaded, Dataset) else loaded


class _Parts(NamedTuple):
    """The parts that have rows."""

    cluster: Cluster
    remotes: "list[Remote[Part]]"
    shapes: list[Shape]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, cluster: Cluster, remotes: "list[Remote[Part]]") -> "_Parts":
        shapes = list(cluster.results(cluster.map(Shape.of, remotes), "Reading"))
        notes = spelled(note for shape in shapes for note in shape.notes)
        filled = [remote for remote, shape in zip(remotes, shapes, strict=True) if shape.rows]
        return cls(cluster, filled, [shape for shape in shapes if shape.rows], notes)

    @classmethod
    def read(
        cls, cluster: Cluster, read: "Callable[[ReadOptions], list[Remote[Part]]]", options: ReadOptions
    ) -> "_Parts":
        if options.layout == "baskets" and options.item_column:
            # A part by itself may take another mark for the one that parts the items in a cell.
            tables = read(replace(options, layout="table"))
            counts = cluster.map(partial(_marks_in, column=options.item_column[0]), tables)
            mark = _MARKS[np.argmax(sum(cluster.results(counts, "Reading")))]
            return cls.of(
                cluster, cluster.map(partial(_split, column=options.item_column[0], mark=mark), tables)
            )
        parts = cls.of(cluster, read(options))
        if options.allows_onehot and len({shape.only_ones for shape in parts.shapes}) > 1:
            # Some parts took themselves for a 0/1 table and left out their zeros, which may be items.
            return cls.read(cluster, read, replace(options, layout="table"))
        return parts

    def outline(self, options: ReadOptions) -> Cells:
        headed = common_columns(self.shapes) is not None
        remotes = [
            r for r, shape in zip(self.remotes, self.shapes, strict=True) if headed or not shape.columns
        ]
        profiles = self.cluster.map(partial(Profile.of, options=options), remotes)
        profile = self.cluster.merged(profiles, Profile.merged, "Gathering values")
        return profile.outline(sum(shape.rows for shape in self.shapes)).noting(*self.notes)

    def regrouped(self, ids: int, items: int, absent: set[str]) -> "_Parts":
        """Baskets from a long table, after a shuffle that brings the rows of each id together."""
        header = common_columns(self.shapes)
        assert header is not None
        pairs = self.cluster.map(partial(_pairs_of, places=(ids, items)), self.remotes)
        with self.cluster.client.as_current():
            frame = dd.from_delayed(pairs, meta={"id": "string", "item": "string"}, verify_meta=False)
            buckets = partitions_of(self.cluster, frame.shuffle("id", shuffle_method="tasks"))
        group = partial(_baskets_of, names=(header[ids], header[items]), absent=absent)
        return _Parts.of(self.cluster, self.cluster.map(group, buckets))


class _Totals(NamedTuple):
    item_counts: Counts
    multi_valued: frozenset[str]


def _load(parts: _Parts, name: str, options: ReadOptions, path: str | None = None) -> ClusterData:
    """The steps of `dataset_of`, with those that touch rows run on the workers."""
    if not parts.shapes:
        raise InputError(" ".join([f"{name} has no rows.", *parts.notes]))
    cluster, cells, layout, used = parts.cluster, parts.outline(options), "baskets", [True]
    if common_columns(parts.shapes) is not None:
        cells, used = columns_in_use(cells, options)
        layout = settled_layout(cells, used, name, options)
    refuse_idle_options(layout, name, options)
    no_items = InputError(f"{name}, read as {layout}, has no items: every cell is empty, missing or zero.")
    if layout == "long":
        parts = parts.regrouped(*long_columns(cells, used, options), options.absent)
        if not parts.shapes:
            raise no_items
        cells, used = parts._replace(notes=spelled(cells.notes) + parts.notes).outline(options), [True]
    plan = plan_for(layout, cells, used, options)
    shared = cluster.share(plan)
    rows = cluster.map(_rows_of, parts.remotes, shared)
    totals = cluster.merged(cluster.map(_totals_of, rows, shared), _summed, "Naming items")
    if not totals.item_counts.any():
        raise no_items
    vocabulary = replace(plan.vocabulary, multi_valued=totals.multi_valued)
    summary = summarize(layout, cells.rows.size, plan)
    reading = Reading(name, layout, summary, (*spelled(cells.notes), *plan.notes), path)
    sizes = [(shape.rows, shape.entries) for shape in parts.shapes]
    return ClusterData.of(cluster, rows, sizes, vocabulary, reading, totals.item_counts)


def _rows_of(part: Part, plan: Plan) -> Ragged:
    if Shape.of(part).is_blank:
        return Ragged(np.zeros(part.cells.rows.size + 1, np.int64), np.zeros(0, np.int32))
    return plan.apply(part.cells)[0]


def _totals_of(rows: Ragged, plan: Plan) -> _Totals:
    counts = np.bincount(rows.values, minlength=len(plan.vocabulary))
    return _Totals(counts, with_multi_valued(plan.vocabulary, rows, counts).multi_valued)


def _summed(parts: Any) -> _Totals:
    counts, attributes = zip(*parts, strict=True)
    return _Totals(np.sum(counts, axis=0), frozenset().union(*attributes))


def _texts_in(part: Part, place: int) -> Any:
    """Each row's cell in one column."""
    values = part.cells.columns[place].values
    indices = part.cells.of_each_row(place, np.arange(len(values), dtype=np.int32))
    return pd.array([*values, ""], "string").take(indices)


def _place_of(column: str, part: Part) -> int:
    return find_column([each.name for each in part.cells.columns], column, "--item-column")


def _marks_in(part: Part, column: str) -> Counts:
    texts = part.cells.columns[_place_of(column, part)].values if part.headed else []
    return np.array([sum(mark in text for text in texts) for mark in _MARKS])


def _split(part: Part, column: str, mark: str) -> Part:
    if not part.headed:
        return part
    baskets = [split_items(text, mark) if text else [] for text in _texts_in(part, _place_of(column, part))]
    return replace(part, cells=list_cells(baskets).noting(*part.cells.notes), headed=False)


def _pairs_of(part: Part, places: tuple[int, int]) -> pd.DataFrame:
    return pd.DataFrame({"id": _texts_in(part, places[0]), "item": _texts_in(part, places[1])})


def _baskets_of(pairs: pd.DataFrame, names: tuple[str, str], absent: set[str]) -> Part:
    cells, _ = frame_cells(pairs.set_axis(names, axis=1), _PAIRS)
    return Part("the baskets", grouped_cells(cells, 0, 1, absent), False)
