"""From cells to a dataset: settle the roles, arrange the rows, plan the items, and say how all was read."""

from collections.abc import Iterable
from dataclasses import replace

from kbr.core.dataset import Dataset, Reading
from kbr.core.encoding import Binning, Encoding, Role
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.headers import ignored_items
from kbr.io.data.layouts import settle
from kbr.io.data.plans import Plan, plan_baskets, with_multi_valued
from kbr.io.data.records import CellRecords
from kbr.io.data.tables import plan_onehot, plan_table
from kbr.messages.errors import InputError
from kbr.messages.notes import Note, spelled
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions

_MOST_COLUMNS_SHOWN = 8
_SHOWN_ROLES: dict[str, tuple[Role, ...]] = {
    "basket": ("basket id",),
    "item": ("item name", "item list"),
    "quantity": ("quantity",),
    "weight": ("weight",),
    "identifier": ("identifier",),
}


def dataset_of(
    cells: Cells, headed: bool, name: str, options: ReadOptions, binning: Binning, path: str | None = None
) -> Dataset:
    """The dataset in `cells`, which have named columns if `headed` and are baskets if not."""
    if not cells.rows.size:
        raise InputError(" ".join([f"{name} has no rows.", *spelled(cells.notes)]))
    encoding, notes = settle(cells, headed, name, options, binning)
    rows, groups, repeats = arranged(cells.noting(*notes), encoding, options)
    plan = plan_for(rows, encoding, options, binning)
    items, counts = plan.apply(rows)
    if not len(items.values):
        raise no_items_in(name, encoding, rows.notes)
    is_single_valued = encoding.layout == "table" and plan.sets is None
    vocabulary = plan.vocabulary if is_single_valued else with_multi_valued(plan.vocabulary, items, counts)
    if not headed:  # the items say it all
        cells = replace(cells, columns=[], codes=[], rows=items)
    reading = reading_of(name, encoding, plan, items.size, rows.notes, path)
    dataset = Dataset(vocabulary, items, reading, CellRecords(cells, encoding, options, groups, repeats))
    vars(dataset)["item_counts"] = counts  # where the cached property looks
    return dataset


def rebinned(data: Dataset, binning: Binning) -> Dataset:
    """The same data in other bins. The input is not read again."""
    records, reading = data.records, data.reading
    if not isinstance(records, CellRecords) or reading.layout != "table":
        return data
    data = dataset_of(records.cells, True, reading.source, records.options, binning, reading.path)
    return replace(data, reading=replace(data.reading, stamp=reading.stamp))


def plan_for(cells: Cells, encoding: Encoding, options: ReadOptions, binning: Binning) -> Plan:
    """It reads only the columns of arranged `cells`, which may therefore be merged from many partitions."""
    if encoding.layout == "table":
        return plan_table(cells.columns, encoding, options, cells.convention, binning)
    if encoding.layout == "onehot":
        return plan_onehot(cells.columns, encoding, options)
    ignored = ignored_items(encoding.columns or cells.beside, options)
    return plan_baskets(cells.columns[0], options.absent, ignored, options.case)


def reading_of(
    name: str, encoding: Encoding, plan: Plan, rows: int, notes: Iterable[Note], path: str | None
) -> Reading:
    shape = {
        "table": f"a table of {counted(rows, 'row')}",
        "onehot": f"a one-hot table of {counted(rows, 'row')}",
        "baskets": counted(rows, "basket"),
        "long": f"a long table of {counted(rows, 'basket')}",
    }[encoding.layout]
    cast = {word: encoding.names(*roles) for word, roles in _SHOWN_ROLES.items()} | {"binned": [*plan.edges]}
    parts = [f"{word}: {listed(names, _MOST_COLUMNS_SHOWN)}" for word, names in cast.items() if names]
    summary = "; ".join([f"{shape}, {counted(len(plan.vocabulary), 'item')}", *parts])
    remarks, encoding = (*spelled(notes), *plan.notes), replace(encoding, edges=plan.edges)
    return Reading(name, encoding.layout, summary, remarks, path, encoding=encoding, overlays=plan.overlays)


def no_items_in(name: str, encoding: Encoding, notes: Iterable[Note]) -> InputError:
    finding = f"{name}, read as {encoding.layout}, has no items: every cell is empty, missing or zero."
    return InputError(" ".join([finding, *spelled(notes)]))
