"""From cells to a dataset: settle the layout, plan the items, and say how the input was read."""

from itertools import compress

from kbr.core.dataset import Dataset, Reading
from kbr.io.data.cells import Cells
from kbr.io.data.headers import columns_in_use
from kbr.io.data.layouts import layout_of
from kbr.io.data.long import grouped_cells, long_columns
from kbr.io.data.plans import Plan, plan_baskets, with_multi_valued
from kbr.io.data.tables import plan_onehot, plan_table
from kbr.messages.errors import InputError, OptionError
from kbr.messages.notes import spelled
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions

_MOST_BINNED_SHOWN = 8


def dataset_of(
    cells: Cells, headed: bool, name: str, options: ReadOptions, path: str | None = None
) -> Dataset:
    """The dataset in `cells`, which have named columns if `headed` and are baskets if not."""
    if not cells.rows.size:
        raise InputError(" ".join([f"{name} has no rows.", *spelled(cells.notes)]))
    layout, used = "baskets", [True]
    if headed:
        cells, used = columns_in_use(cells, options)
        layout = settled_layout(cells, used, name, options)
    refuse_idle_options(layout, name, options)
    if layout == "long":
        cells, used = grouped_cells(cells, *long_columns(cells, used, options), options.absent), [True]
    plan = plan_for(layout, cells, used, options)
    rows, counts = plan.apply(cells)
    if not len(rows.values):
        raise InputError(f"{name}, read as {layout}, has no items: every cell is empty, missing or zero.")
    vocabulary = plan.vocabulary if layout == "table" else with_multi_valued(plan.vocabulary, rows, counts)
    reading = Reading(
        name, layout, summarize(layout, rows.size, plan), (*spelled(cells.notes), *plan.notes), path
    )
    dataset = Dataset(vocabulary, rows, reading)
    vars(dataset)["item_counts"] = counts  # where the cached property looks
    return dataset


def plan_for(layout: str, cells: Cells, used: list[bool], options: ReadOptions) -> Plan:
    """It reads only the columns of `cells`, which may therefore be merged from many partitions."""
    if layout == "table":
        return plan_table(cells.columns, used, options, cells.convention)
    if layout == "onehot":
        return plan_onehot(cells.columns, used, options)
    return plan_baskets(cells.columns, used, options.absent, options.case)


def summarize(layout: str, rows: int, plan: Plan) -> str:
    shape = {
        "table": f"a table of {counted(rows, 'row')}",
        "onehot": f"a one-hot table of {counted(rows, 'row')}",
        "baskets": counted(rows, "basket"),
        "long": f"a long table of {counted(rows, 'basket')}",
    }[layout]
    binned = f"; binned: {listed(plan.binned, _MOST_BINNED_SHOWN)}" if plan.binned else ""
    return f"{shape}, {counted(len(plan.vocabulary), 'item')}{binned}"


def settled_layout(cells: Cells, used: list[bool], name: str, options: ReadOptions) -> str:
    if not any(used):
        raise InputError(f"{name} has no columns left to read.")
    if options.layout:
        return options.layout
    if options.id_column or options.item_column:
        return "long"
    if options.cut or options.no_cut:
        return "table"
    return layout_of(cells, list(compress(cells.columns, used)), options.absent, name)


def refuse_idle_options(layout: str, name: str, options: ReadOptions) -> None:
    if layout != "table" and (options.cut or options.no_cut):
        raise OptionError(f"--cut and --no-cut apply to a table, and {name} is read as {layout}.")
    if layout in ("table", "onehot") and (options.id_column or options.item_column):
        raise OptionError(f"--id-column and --item-column apply to --layout long, not to --layout {layout}.")
