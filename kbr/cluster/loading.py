"""From an input to rows of items on the workers, with one vocabulary and one set of bins for all."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import dask.dataframe as dd
import numpy as np

from kbr.cluster.arranging import arranged_parts
from kbr.cluster.connection import Cluster
from kbr.cluster.dataset import ClusterDataset, spans_to_join
from kbr.cluster.parts import InputParts, Part, Reader
from kbr.cluster.records import ClusterRecords
from kbr.cluster.sources import comes_in_parts, file_parts, frame_parts
from kbr.core.columns import RawColumns
from kbr.core.dataset import LocalDataset
from kbr.core.encoding import Binning
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.io.data.datasets import completed, reading_of
from kbr.io.data.encoders import plan_for
from kbr.io.data.plans import Plan
from kbr.io.data.settling import settle
from kbr.io.data.units import checked_against
from kbr.io.formats import source_of
from kbr.io.inputs import read_as_saved, read_input
from kbr.options.reading import ReadOptions


def load_on(
    cluster: Cluster, source: object, options: ReadOptions, binning: Binning
) -> ClusterDataset | RuleTable:
    """Read an input into the cluster. Rules, and data that cannot be read in parts, are read here first."""

    def in_parts(reader: Reader, name: str, path: str | None = None) -> ClusterDataset:
        def load(options: ReadOptions) -> ClusterDataset:
            return _load(partial(InputParts.read, cluster, reader, options), name, options, binning, path)

        return read_as_saved(load, options, binning)

    if isinstance(source, dd.DataFrame | dd.Series):
        frame = source.to_frame() if isinstance(source, dd.Series) else source
        return in_parts(partial(frame_parts, cluster, frame), "the DataFrame")
    if isinstance(source, str | os.PathLike):
        source = file = source_of(source, options.encoding, options.sheet)
        if comes_in_parts(file, options):
            return in_parts(
                partial(file_parts, cluster, file, binning.possible_columns), file.name, file.path
            )
    loaded = read_input(source, options, binning)
    return ClusterDataset.spread(cluster, loaded) if isinstance(loaded, LocalDataset) else loaded


def _load(
    read: Callable[[], InputParts], name: str, options: ReadOptions, binning: Binning, path: str | None
) -> ClusterDataset:
    """Make a data set of the parts that `read` gives, by the same steps as `dataset_of` on one machine.

    The layout and the items are settled here, from the outline of all parts. The workers apply that plan.
    """
    parts = read()
    cells = parts.outline
    settled = settle(cells, name, options, binning)
    if (cells.headed and settled.encoding.has_baskets) or settled.encoding.places("weight"):
        parts = arranged_parts(parts, settled.encoding, options)
        cells = replace(parts.outline, notes=cells.notes + parts.outline.notes)
    settled = checked_against(settled, cells, options)
    encoding = settled.encoding
    cluster, plan = parts.cluster, plan_for(cells, encoding, options, binning)
    shared_plan = cluster.share(plan)
    rows = cluster.map(_rows_of, parts.remotes, shared_plan)
    raw = cluster.map(_raw_columns_of, parts.remotes, shared_plan)
    spans = spans_to_join([entries for _, entries in parts.outline.sizes])
    partitions = [cluster.submit(Ragged.stacked, rows[span]) for span in spans]
    raw_parts = [cluster.submit(RawColumns.stacked, raw[span]) for span in spans]
    reading, records = reading_of(name, settled, plan, cells, path), ClusterRecords(read, encoding, options)
    data = ClusterDataset(cluster, partitions, plan.vocabulary, reading, cells.size, records, raw_parts)
    return completed(data, plan)


def _raw_columns_of(part: Part, plan: Plan) -> RawColumns:
    return plan.raw_columns(part.cells)


def _rows_of(part: Part, plan: Plan) -> Ragged:
    """The rows of one part, as the ids of their items."""
    if part.cells.is_blank:
        return Ragged(np.zeros(part.cells.size + 1, np.int64), np.zeros(0, np.int32))
    return plan.apply(part.cells)
