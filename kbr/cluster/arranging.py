"""Turning the records of an input into rows, on the workers.

In the long layout the records of one basket may be in different parts, so they are first shuffled together.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import dask.dataframe as dd
import numpy as np
import pandas as pd

from kbr.cluster.connection import Remote
from kbr.cluster.parts import InputParts, Part
from kbr.cluster.sources import partitions_of
from kbr.core.encoding import Encoding
from kbr.core.numbers import Convention
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.frames import frame_cells
from kbr.options.reading import ReadOptions

T = TypeVar("T")

_RECORD = "record"  # the column of record numbers. The other columns are named by their places.


def arranged_parts(parts: InputParts, encoding: Encoding, options: ReadOptions) -> InputParts:
    """The parts with a row for each basket, or for each repeat of a weighted record."""
    rows = on_whole_baskets(partial(_arranged, options=options), parts, encoding)
    return InputParts.of(parts.cluster, rows, options)


def on_whole_baskets(
    work: Callable[[Cells, Encoding], T], parts: InputParts, encoding: Encoding
) -> "list[Remote[T]]":
    """Start `work` on groups of records, each of which has all the records of its baskets, in order.

    The cells' `lines` are the numbers of those records in the whole input.
    """
    cluster, remotes = parts.cluster, parts.with_starts(_numbered)
    if encoding.layout == "long":
        key = [encoding.columns.index(name) for name in encoding.basket_key]
        places = sorted({*key, *encoding.places("item", "quantity"), *encoding.places_by_row})
        types = {**dict.fromkeys(map(str, places), "string"), _RECORD: "int64"}
        with cluster.client.as_current():
            frame = dd.from_delayed(
                cluster.map(partial(_frame_of, places), remotes), types, verify_meta=False
            )
            frame = frame.shuffle(list(map(str, key)), shuffle_method="tasks")
            buckets = partitions_of(cluster, frame)
        remotes = cluster.map(partial(_cells_of, parts.outline.convention), buckets)
        encoding = encoding.at(places)
    return cluster.map(work, remotes, cluster.share(encoding))


def _numbered(part: Part, start: int) -> Cells:
    """A part's cells, with its records numbered from `start` in their `lines`."""
    return replace(part.cells, notes=(), lines=start + np.arange(part.cells.size))


def _frame_of(places: list[int], cells: Cells) -> pd.DataFrame:
    """The columns at `places` and the record numbers, as a frame that Dask can shuffle."""

    def texts(place: int) -> Any:
        return pd.array([*cells.columns[place].values, ""], "string").take(cells.of_each_row(place))

    return pd.DataFrame({**{str(place): texts(place) for place in places}, _RECORD: cells.lines})


def _cells_of(convention: Convention, bucket: pd.DataFrame) -> Cells:
    """Turn one bucket of the shuffle back into cells, with the records in their first order."""
    bucket = bucket.sort_values(_RECORD)
    cells = frame_cells(bucket.drop(columns=_RECORD), ReadOptions(layout="long"))
    return replace(cells, convention=convention, lines=bucket[_RECORD].to_numpy())


def _arranged(cells: Cells, encoding: Encoding, options: ReadOptions) -> Part:
    return Part("the rows", arranged(cells, encoding, options).cells)
