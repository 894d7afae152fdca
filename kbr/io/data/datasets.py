"""From cells to a dataset: settle the roles, arrange the rows, plan the items, and say how all was read."""

from dataclasses import replace
from typing import TypeVar

from kbr.core.dataset import Dataset, LocalDataset, Reading
from kbr.core.encoding import Binning, Encoding, Role
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.headers import ignored_items
from kbr.io.data.layouts import settle
from kbr.io.data.plans import Plan, multi_valued_in, plan_baskets
from kbr.io.data.records import CellRecords
from kbr.io.data.tables import plan_onehot, plan_table
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions

E = TypeVar("E", bound=Dataset)

_MOST_COLUMNS_SHOWN = 8
_SHOWN_ROLES: dict[str, tuple[Role, ...]] = {
    "basket": ("basket id",),
    "item": ("item name", "item list"),
    "quantity": ("quantity",),
    "weight": ("weight",),
    "identifier": ("identifier",),
}


def dataset_of(
    cells: Cells, name: str, options: ReadOptions, binning: Binning, path: str | None = None
) -> LocalDataset:
    encoding, noted = settle(cells, name, options, binning)
    rows, groups, repeats = arranged(noted, encoding, options)
    plan = plan_for(rows, encoding, options, binning)
    items = plan.apply(rows)
    if not cells.headed:  # the items say it all
        cells = replace(cells, columns=[], codes=[], rows=items)
    records = CellRecords(cells, encoding, options, groups, repeats)
    reading = reading_of(name, encoding, plan, rows, path)
    return completed(LocalDataset(plan.vocabulary, items, reading, records, plan.raw_columns(rows)), plan)


def completed(data: E, plan: Plan) -> E:
    """Knowing of which attributes some row holds two values. In a table only overlapping ranges do that."""
    reading, vocabulary = data.reading, data.vocabulary
    if not data.item_counts.any():
        finding = "has no items: every cell is empty, missing or zero."
        raise InputError(" ".join([f"{reading.source}, read as {reading.layout}, {finding}", *reading.notes]))
    if not vocabulary.attributes[0] or (reading.layout == "table" and plan.sets is None):
        return data
    vocabulary = replace(vocabulary, multi_valued=frozenset().union(*data.each_part(multi_valued_in)))
    return replace(data, vocabulary=vocabulary)  # type: ignore[type-var]


def rebinned(data: LocalDataset, binning: Binning) -> LocalDataset:
    """The same data in other bins. The input is not read again."""
    records, reading = data.records, data.reading
    if not isinstance(records, CellRecords) or reading.layout != "table":
        return data
    data = dataset_of(records.cells, reading.source, records.options, binning, reading.path)
    return replace(data, reading=replace(data.reading, stamp=reading.stamp))


def plan_for(cells: Cells, encoding: Encoding, options: ReadOptions, binning: Binning) -> Plan:
    """It reads only the columns of arranged `cells`, which may therefore be merged from many partitions."""
    if encoding.layout == "table":
        return plan_table(cells.columns, encoding, options, cells.convention, binning)
    if encoding.layout == "onehot":
        return plan_onehot(cells.columns, encoding, options)
    ignored = ignored_items(encoding.columns or cells.beside, options)
    return plan_baskets(cells.columns[0], options.absent, ignored, options.case)


def reading_of(name: str, encoding: Encoding, plan: Plan, cells: Cells, path: str | None) -> Reading:
    rows = cells.size
    shape = {
        "table": f"a table of {counted(rows, 'row')}",
        "onehot": f"a one-hot table of {counted(rows, 'row')}",
        "baskets": counted(rows, "basket"),
        "long": f"a long table of {counted(rows, 'basket')}",
    }[encoding.layout]
    cast = {word: encoding.names(*roles) for word, roles in _SHOWN_ROLES.items()} | {"binned": [*plan.edges]}
    parts = [f"{word}: {listed(names, _MOST_COLUMNS_SHOWN)}" for word, names in cast.items() if names]
    summary = "; ".join([f"{shape}, {counted(len(plan.vocabulary), 'item')}", *parts])
    remarks, encoding = (*spelled(cells.notes), *plan.notes), replace(encoding, edges=plan.edges)
    return Reading(name, encoding.layout, summary, remarks, path, encoding=encoding, overlays=plan.overlays)
