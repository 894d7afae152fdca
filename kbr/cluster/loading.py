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
from kbr.core.dataset import Dataset
from kbr.core.encoding import Binning, Encoding
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.datasets import no_items_in, plan_for, reading_of
from kbr.io.data.frames import frame_cells
from kbr.io.data.layouts import settle
from kbr.io.data.numbers import Convention
from kbr.io.data.plans import Plan, with_multi_valued
from kbr.io.data.saved import read_as_saved
from kbr.io.formats import source_of
from kbr.io.inputs import read_input
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts

_LINES = ReadOptions(layout="long")


def load_on(
    cluster: Cluster, source: object, options: ReadOptions, binning: Binning
) -> ClusterData | RuleTable:
    """Rules, and data that do not come in parts, are read in this process."""

    def in_parts(read: Any, name: str, path: str | None = None) -> ClusterData:
        def load(options: ReadOptions) -> ClusterData:
            return _load(_Parts.read(cluster, read, options), name, options, binning, path)

        return read_as_saved(load, options, binning.encoding)

    if isinstance(source, dd.DataFrame | dd.Series):
        frame = source.to_frame() if isinstance(source, dd.Series) else source
        return in_parts(partial(frame_parts, cluster, frame), "the DataFrame")
    if isinstance(source, str | os.PathLike):
        source = file = source_of(source, options.encoding, options.sheet)
        if comes_in_parts(file, options):
            return in_parts(partial(file_parts, cluster, file), file.name, file.path)
    loaded = read_input(source, options, binning)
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

    def arranged(self, encoding: Encoding, options: ReadOptions, convention: Convention) -> "_Parts":
        """As rows. The long layout takes a shuffle that brings the lines of each basket together."""
        remotes = self.remotes
        if encoding.layout == "long":
            places = encoding.places("basket id", "item name", "quantity", "weight")
            lines = self.cluster.map(partial(_lines_of, places=places), remotes)
            with self.cluster.client.as_current():
                frame = dd.from_delayed(
                    lines, meta=dict.fromkeys(map(str, places), "string"), verify_meta=False
                )
                frame = frame.shuffle(list(map(str, encoding.places("basket id"))), shuffle_method="tasks")
                buckets = partitions_of(self.cluster, frame)
            remotes = self.cluster.map(partial(_part_of, convention=convention), buckets)
            encoding = encoding.at(places)
        work = partial(_arranged, encoding=encoding, options=options)
        parts = _Parts.of(self.cluster, self.cluster.map(work, remotes))
        return parts._replace(notes=self.notes + parts.notes)


class _Totals(NamedTuple):
    item_counts: Counts
    multi_valued: frozenset[str]


def _load(parts: _Parts, name: str, options: ReadOptions, binning: Binning, path: str | None) -> ClusterData:
    """The steps of `dataset_of`, with those that touch rows run on the workers."""
    if not parts.shapes:
        raise InputError(" ".join([f"{name} has no rows.", *parts.notes]))
    cluster, cells = parts.cluster, parts.outline(options)
    encoding, notes = settle(cells, common_columns(parts.shapes) is not None, name, options, binning)
    cells = cells.noting(*notes)
    if encoding.places("item name", "item list", "weight"):
        parts = parts._replace(notes=spelled(cells.notes)).arranged(encoding, options, cells.convention)
        if not parts.shapes:
            raise no_items_in(name, encoding, cells.notes)
        cells = parts.outline(options)
    plan = plan_for(cells, encoding, options, binning)
    shared = cluster.share(plan)
    rows = cluster.map(_rows_of, parts.remotes, shared)
    totals = cluster.merged(cluster.map(_totals_of, rows, shared), _summed, "Naming items")
    if not totals.item_counts.any():
        raise no_items_in(name, encoding, cells.notes)
    vocabulary = replace(plan.vocabulary, multi_valued=totals.multi_valued)
    reading = reading_of(name, encoding, plan, cells.rows.size, cells.notes, path)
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


def _lines_of(part: Part, places: list[int]) -> pd.DataFrame:
    return pd.DataFrame({str(place): _texts_in(part, place) for place in places})


def _part_of(lines: pd.DataFrame, convention: Convention) -> Part:
    return Part("the baskets", replace(frame_cells(lines, _LINES)[0], convention=convention), True)


def _arranged(part: Part, encoding: Encoding, options: ReadOptions) -> Part:
    cells = arranged(replace(part.cells, notes=()), encoding, options).cells
    return Part(part.name, cells, encoding.layout in ("table", "onehot"))
