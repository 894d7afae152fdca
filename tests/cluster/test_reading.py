"""Every option of reading gives, on a cluster, the rows and the records that it gives on one machine."""

from itertools import chain
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.cluster.connection import Cluster
from kbr.cluster.loading import load_on
from kbr.core.encoding import Binning
from kbr.core.items import Item
from kbr.io.inputs import read_input
from kbr.options.reading import ReadOptions

SIZE = 500
choose = np.random.default_rng(5).choice
GOODS = ["tea", "jam", "rye", "egg", "whole milk", "whole  milk"]
LINES = pd.DataFrame(
    {
        "member": (members := choose(40, SIZE)),
        "day": choose(["mon", "tue", "wed"], SIZE),
        "item": choose(GOODS, SIZE),
        "extra": choose(["bag", "box", ""], SIZE),
        "pieces": choose([-1, 0, 1, 2, 3], SIZE),
        "visits": members % 3,
        "age": np.sort(choose(70, SIZE)),
    }
)
ONES = pd.DataFrame(choose(2, (SIZE, 4)), columns=GOODS[:4]).assign(times=choose(4, SIZE))
LONG = {"id_column": "member", "item_column": "item"}
YOUNG = frozenset([Item("age", "..24")])
CASES = {
    "two id columns": (LINES, LONG | {"id_column": ["member", "day"]}, Binning()),
    "two item columns": (LINES, LONG | {"item_column": ["item", "extra"]}, Binning()),
    "returns": (LINES, {**LONG, "id_column": ["member", "day"], "quantity_column": "pieces"}, Binning()),
    "weighted baskets": (LINES, LONG | {"weight_column": "visits"}, Binning()),
    "item slots": (LINES, {"layout": "baskets", "item_column": ["item", "extra"]}, Binning()),
    "a weighted table": (LINES, {"layout": "table", "weight_column": "visits"}, Binning()),
    "weighted ones": (ONES, {"weight_column": "times"}, Binning()),
    "ones": (ONES.drop(columns="times"), {}, Binning()),
    "described baskets": (LINES, LONG | {"columns": {"visits": "number"}, "unit": "visits"}, Binning()),
    "a unit and sampling weights": (
        LINES,
        {"layout": "table", "unit": "member", "columns": {"visits": "sampling-weight"}},
        Binning(),
    ),
    "ranges as edges": (LINES, {"layout": "table"}, Binning(ranges=YOUNG)),
    "exact ranges": (LINES, {"layout": "table", "cut": "age=40"}, Binning(exact=YOUNG)),
    "ranges as items": (LINES, {"layout": "table"}, Binning(items=YOUNG | {Item("age", "20..30")})),
}


def described(data):
    """Each row's name, items, lines and cells, in the order of its first record."""
    everything = np.arange(data.size)[::-1]
    rows = [sorted(row) for part in data.each_part(attrgetter("rows")) for row in part.rows()][::-1]
    members = data.records.of_rows(everything)
    cells = pd.DataFrame({name: c.to_pylist() for name, c in data.records.columns(members.values).items()})
    cells = cells.assign(line=data.records.lines(members.values)).to_numpy().tolist()
    own = [cells[start:stop] for start, stop in zip(members.offsets, members.offsets[1:], strict=False)]
    return sorted(zip(members.rows(), data.records.names(everything).to_pylist(), rows, own, strict=True))


def raw_rows(data):
    """Each row's items with its unbinned numbers, its unit and its sampling weight."""
    columns = [map(sorted, data.rows.rows()), *(column.values.tolist() for column in data.raw.numbers)]
    if data.units is not None:
        columns.append([data.units.labels[code] for code in data.units.codes])
    if data.sampling_weights is not None:
        columns.append(data.sampling_weights.tolist())
    return list(zip(*columns, strict=True))


def assert_read_alike(scheduler, source, options, binning):
    options = ReadOptions(**options)
    ours, theirs = (
        load_on(Cluster.at(scheduler), source, options, binning),
        read_input(source, options, binning),
    )
    assert len(ours.partitions) > 1
    assert ours.reading == theirs.reading
    assert list(ours.vocabulary) == list(theirs.vocabulary)
    assert ours.vocabulary.multi_valued == theirs.vocabulary.multi_valued
    assert ours.item_counts.tolist() == theirs.item_counts.tolist()
    assert described(ours) == described(theirs)
    assert sorted(chain(*ours.each_part(raw_rows))) == sorted(raw_rows(theirs))


@pytest.mark.parametrize(
    ("case", "suffix"),
    [
        *((case, "csv") for case in CASES),
        *((case, "parquet") for case in ("returns", "ones", "weighted ones")),
    ],
)
def test_options(scheduler, tmp_path, case, suffix):
    frame, options, binning = CASES[case]
    path = tmp_path / f"input.{suffix}"
    frame.to_csv(path, index=False) if suffix == "csv" else frame.to_parquet(path, row_group_size=200)
    assert_read_alike(scheduler, path, options, binning)


@pytest.mark.parametrize(
    ("options", "encoding"),
    [({}, "utf-16"), ({"id_column": "column 1", "item_column": "column 3"}, "utf-8-sig")],
)
def test_parts_with_no_header(scheduler, tmp_path, options, encoding):
    for number, part in enumerate([LINES[:3], LINES[3:]]):
        part.to_csv(tmp_path / f"{number}.csv", index=False, header=False, encoding=encoding)
    assert_read_alike(
        scheduler,
        tmp_path,
        {"no_header": True, "layout": "long" if options else "table", **options},
        Binning(),
    )


def test_folders_that_are_named_for_a_column(scheduler, tmp_path):
    LINES.to_parquet(tmp_path, partition_cols=["day"])
    assert_read_alike(scheduler, tmp_path, {"layout": "table"}, Binning())


def test_baskets_with_an_ignored_item(scheduler, tmp_path):
    (path := tmp_path / "baskets.txt").write_text("post,tea,jam\npost,bun\n\ntea,jam\n" * 300)
    assert_read_alike(scheduler, path, {"ignore": "post"}, Binning())


def test_the_ranges_of_the_knowledge_become_edges(scheduler, tmp_path):
    LINES[["age", "day"]].assign(young=LINES.age <= 24).to_csv(path := tmp_path / "ages.csv", index=False)
    knowledge = kbr.parse_knowledge("[age].[..24] -> [young].[True]")
    result = kbr.prune(path, knowledge, scheduler=scheduler, support=0.02)
    assert str(result) == str(kbr.prune(path, knowledge, support=0.02))
    assert any(item.value.startswith("25..") for item in result.rules.table.vocabulary)
