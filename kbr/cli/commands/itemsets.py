"""`kbr itemsets`."""

from typing import TYPE_CHECKING

from kbr.cli import console
from kbr.cli.options import DataInput
from kbr.cli.output import OutputOptions, tell_rest, write_table
from kbr.messages.text import counted
from kbr.options.itemsets import ItemsetOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

if TYPE_CHECKING:
    from kbr.api.itemsets import Itemsets

PANEL = "Mine and prune"


def command(
    source: DataInput, *, mining: ItemsetOptions, reading: ReadOptions, output: OutputOptions
) -> None:
    """Mine frequent, closed or maximal item sets, or their generators."""
    from kbr.api.itemsets import Itemsets
    from kbr.mining.kinds import find_itemsets
    from kbr.run import Run

    output.check(source)
    itemsets = Itemsets(find_itemsets(Run(source, options=RunOptions(reading)).dataset, mining))
    console.tell(str(itemsets.table.data.reading), *itemsets.notes)
    if output.is_table:
        _show(itemsets, output.rows_shown(len(itemsets)))
    else:
        write_table(itemsets.to_arrow(), "item set", output)
    least = counted(mining.least_rows(itemsets.table.data.size), "row")
    console.tell(f"{counted(len(itemsets), mining.noun)} in at least {least}")


def _show(itemsets: "Itemsets", rows: int) -> None:
    """Only the rows shown are spelled and scored."""
    columns = itemsets.best(rows).to_arrow(labels=True).to_pydict()
    order = (
        "count",
        "support",
        "positive_score",
        "negative_score",
        "inference_support",
        "items",
        "generators",
    )
    console.show_table({name.partition("_")[0]: columns[name] for name in order if name in columns})
    tell_rest(len(itemsets) - rows, "item set")
