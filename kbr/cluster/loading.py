"""From an input to rows of items on the workers, with one vocabulary and one set of bins for all."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import dask.dataframe as dd
import numpy as np

from kbr.cluster.arranging import arranged_parts
from kbr.cluster.connection import Cluster
from kbr.cluster.dataset import ClusterData
from kbr.cluster.outlines import outline_of
from kbr.cluster.parts import Part, Parts, Reader, Shape
from kbr.cluster.records import ClusterRecords
from kbr.cluster.sources import comes_in_parts, file_parts, frame_parts
from kbr.core.dataset import Dataset
from kbr.core.encoding import Binning
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.io.data.datasets import no_items_in, plan_for, reading_of
from kbr.io.data.layouts import settle
from kbr.io.data.plans import Plan, with_multi_valued
from kbr.io.data.saved import read_as_saved
from kbr.io.formats import source_of
from kbr.io.inputs import read_input
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts


def load_on(
    cluster: Cluster, source: object, options: ReadOptions, binning: Binning
) -> ClusterData | RuleTable:
    """Rules, and data that do not come in parts, are read in this process."""

    def in_parts(reader: Reader, name: str, path: str | None = None) -> ClusterData:
        def load(options: ReadOptions) -> ClusterData:
            return _load(partial(Parts.read, cluster, reader, options), name, options, binning, path)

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


class _Totals(NamedTuple):
    item_counts: Counts
    multi_valued: frozenset[str]


def _load(
    read: Callable[[], Parts], name: str, options: ReadOptions, binning: Binning, path: str | None
) -> ClusterData:
    """The steps of `dataset_of`, with those that touch rows run on the workers."""
    if not (parts := read()).shapes:
        raise InputError(" ".join([f"{name} has no rows.", *spelled(parts.notes)]))
    cluster, cells = parts.cluster, outline_of(parts, options)
    encoding, notes = settle(cells, parts.headed, name, options, binning)
    cells = cells.noting(*notes)
    records = ClusterRecords(read, encoding, options)
    if encoding.places("item name", "item list", "weight"):
        parts = arranged_parts(parts._replace(notes=cells.notes), encoding, options)
        if not parts.shapes:
            raise no_items_in(name, encoding, parts.notes)
        cells = outline_of(parts, options)
    plan = plan_for(cells, encoding, options, binning)
    shared = cluster.share(plan)
    rows = cluster.map(_rows_of, parts.remotes, shared)
    totals = cluster.merged(cluster.map(_totals_of, rows, shared), _summed, "Naming items")
    if not totals.item_counts.any():
        raise no_items_in(name, encoding, cells.notes)
    vocabulary = replace(plan.vocabulary, multi_valued=totals.multi_valued)
    reading = reading_of(name, encoding, plan, cells.rows.size, cells.notes, path)
    sizes = [(shape.rows, shape.entries) for shape in parts.shapes]
    return ClusterData.of(cluster, rows, sizes, vocabulary, reading, totals.item_counts, records)


def _rows_of(part: Part, plan: Plan) -> Ragged:
    if Shape.of(part).is_blank:
        return Ragged(np.zeros(part.cells.rows.size + 1, np.int64), np.zeros(0, np.int32))
    return plan.apply(part.cells)[0]


def _totals_of(rows: Ragged, plan: Plan) -> _Totals:
    counts = rows.value_counts(len(plan.vocabulary))
    return _Totals(counts, with_multi_valued(plan.vocabulary, rows, counts).multi_valued)


def _summed(parts: Sequence[_Totals]) -> _Totals:
    counts, attributes = zip(*parts, strict=True)
    return _Totals(np.sum(counts, axis=0), frozenset().union(*attributes))
