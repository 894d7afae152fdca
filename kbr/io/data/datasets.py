"""From cells to a data set: settle the roles, arrange the rows, encode the items, and report on it."""

from dataclasses import replace
from typing import TypeVar

from kbr.core.dataset import Dataset, LocalDataset, Reading
from kbr.core.encoding import Binning, Encoding
from kbr.core.items import fold
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.encoders import plan_for
from kbr.io.data.plans import Plan
from kbr.io.data.records import CellRecords
from kbr.io.data.settling import Settled, settle
from kbr.io.data.units import checked_against
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions

AnyDataset = TypeVar("AnyDataset", bound=Dataset)

_LONGEST_LIST_OF_NAMES = 50  # In characters. Past that, the summary counts the columns.


def dataset_of(
    cells: Cells, source: str, options: ReadOptions, binning: Binning, path: str | None = None
) -> LocalDataset:
    """The data set that `cells` hold. `source` names them in messages."""
    settled = settle(cells, source, options, binning)
    rows, groups, repeats = arranged(cells, settled.encoding, options)
    settled = checked_against(settled, rows, options)
    plan = plan_for(rows, settled.encoding, options, binning)
    items = plan.apply(rows)
    if not cells.headed:  # The items say all that the cells would.
        cells = replace(cells, columns=[], indices=[], baskets=items)
    records = CellRecords(cells, settled.encoding, options, groups, repeats)
    reading = reading_of(source, settled, plan, rows, path)
    return completed(LocalDataset(plan.vocabulary, items, reading, records, plan.raw_columns(rows)), plan)


def completed(data: AnyDataset, plan: Plan) -> AnyDataset:
    """The data set, checked to have an item, and with the attributes that have several values in a row."""
    reading, vocabulary = data.reading, data.vocabulary
    if not plan.cell_counts.any():
        finding = "has no items: every cell is empty, missing or zero."
        raise InputError(" ".join([f"{reading.source}, read as {reading.layout}, {finding}", *reading.notes]))
    has_one_item_a_cell = reading.layout == "table" and plan.sets is None
    if has_one_item_a_cell or _has_an_entry_for_each_cell(data, plan):
        object.__setattr__(data, "item_counts", plan.cell_counts)  # This saves a pass over all rows.
    if has_one_item_a_cell or not vocabulary.attributes[-1]:  # Basket items sort first.
        return data
    lists = map(fold, reading.encoding.names("list") if reading.encoding else ())
    multi_valued = frozenset(lists).union(*data.each_part(_multi_valued_in))
    return replace(data, vocabulary=replace(vocabulary, multi_valued=multi_valued))  # type: ignore[type-var]


def _has_an_entry_for_each_cell(data: Dataset, plan: Plan) -> bool:
    """Whether each cell with an item gave one entry of the rows, as it does unless a basket repeats it."""
    if plan.sets is not None or not isinstance(data, LocalDataset):
        return False
    return bool(plan.cell_counts.sum() == len(data.rows.values))


def _multi_valued_in(data: LocalDataset) -> set[str]:
    """The attributes of which some row holds two values: their items are held more often than they are."""
    vocabulary, counts = data.vocabulary, data.item_counts
    holders = data.rows.renamed(vocabulary.single_valued_attribute).value_counts(len(vocabulary))
    spans = vocabulary.by_attribute.items()
    return {name for name, ids in spans if name and counts[ids.start : ids.stop].sum() > holders[ids.start]}


def encoded_again(data: LocalDataset, binning: Binning) -> LocalDataset:
    """The same cells under what another run asks of their columns. The input is not read again."""
    records, reading = data.records, data.reading
    if not isinstance(records, CellRecords) or not records.cells.headed:
        return data
    data = dataset_of(records.cells, reading.source, records.options, binning, reading.path)
    return replace(data, reading=replace(data.reading, stamp=reading.stamp))


def reading_of(source: str, settled: Settled, plan: Plan, rows: Cells, path: str | None) -> Reading:
    """The record of how arranged `rows` were read."""
    encoding = replace(settled.encoding, edges=plan.edges)
    return Reading(
        source,
        encoding.layout,
        _summary(encoding, rows.size, len(plan.vocabulary)),
        (*spelled(rows.noting(*settled.notes).notes), *plan.notes),
        path,
        encoding=encoding,
        overlays=frozenset(item for column in plan.columns for item in column.overlays),
        unit=encoding.unit,
        open_questions=settled.open_questions,
        reasons=settled.reasons,
    )


def _summary(encoding: Encoding, rows: int, items: int) -> str:
    """`a table of 12 rows, 11 items; binned: age`. It stays short, and leaves the rest to `kbr columns`."""
    shape = {
        "table": f"a table of {counted(rows, 'row')}",
        "onehot": f"a one-hot table of {counted(rows, 'row')}",
        "baskets": counted(rows, "basket"),
        "long": f"a long table of {counted(rows, 'basket')}",
    }[encoding.layout]
    columns = {
        "basket": encoding.basket_key,
        "item": encoding.names("item") if encoding.has_baskets else [],
        "quantity": encoding.names("quantity"),
        "weight": encoding.names("weight", "sampling-weight"),
        "unit": [encoding.unit] if encoding.unit else [],
        "identifier": [] if encoding.layout == "long" else encoding.names("id"),
        "binned": list(encoding.edges),
    }
    parts, is_cut_short = [f"{shape}, {counted(items, 'item')}"], False
    for word, names in columns.items():
        if len(listing := listed(names, len(names))) > _LONGEST_LIST_OF_NAMES:
            listing, is_cut_short = counted(len(names), "column"), True
        if names:
            parts.append(f"{word}: {listing}")
    return "; ".join(parts) + (" (see `kbr columns`)" if is_cut_short else "")
