"""From the records of an input to its rows, on the workers. The long layout takes a shuffle."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import dask.dataframe as dd
import numpy as np
import pandas as pd

from kbr.cluster.connection import Remote
from kbr.cluster.parts import Part, Parts
from kbr.cluster.sources import partitions_of
from kbr.core.encoding import Encoding
from kbr.core.numbers import Convention
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.frames import frame_cells
from kbr.options.reading import ReadOptions

T = TypeVar("T")

_RECORD = "record"  # beside columns that are named by their places


def arranged_parts(parts: Parts, encoding: Encoding, options: ReadOptions) -> Parts:
    rows = on_whole_baskets(partial(_arranged, options=options), parts, encoding)
    return Parts.of(parts.cluster, rows, options)


def on_whole_baskets(
    work: Callable[[Cells, Encoding], T], parts: Parts, encoding: Encoding
) -> "list[Remote[T]]":
    """`work` on cells that have all records of their baskets, in order. `lines` numbers the records."""
    cluster, remotes = parts.cluster, parts.with_starts(_numbered)
    if encoding.layout == "long":
        key = [encoding.columns.index(name) for name in encoding.basket_key]
        places = sorted({*key, *encoding.places("item", "quantity"), *encoding.row_places})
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
    return replace(part.cells, notes=(), lines=start + np.arange(part.cells.rows.size))


def _frame_of(places: list[int], cells: Cells) -> pd.DataFrame:
    def texts(place: int) -> Any:
        return pd.array([*cells.columns[place].values, ""], "string").take(cells.of_each_row(place))

    return pd.DataFrame({**{str(place): texts(place) for place in places}, _RECORD: cells.lines})


def _cells_of(convention: Convention, bucket: pd.DataFrame) -> Cells:
    bucket = bucket.sort_values(_RECORD)
    cells = frame_cells(bucket.drop(columns=_RECORD), ReadOptions(layout="long"))
    return replace(cells, convention=convention, lines=bucket[_RECORD].to_numpy())


def _arranged(cells: Cells, encoding: Encoding, options: ReadOptions) -> Part:
    return Part("the rows", arranged(cells, encoding, options).cells)
