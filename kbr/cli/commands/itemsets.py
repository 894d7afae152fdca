"""`kbr itemsets`."""

from kbr.cli import console
from kbr.cli.options import DataInput
from kbr.cli.output import OutputOptions
from kbr.messages.text import counted
from kbr.options.mining import ItemsetOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Mine and prune"


def command(
    source: DataInput, *, mining: ItemsetOptions, reading: ReadOptions, output: OutputOptions
) -> None:
    """Mine frequent, closed or maximal item sets, or their generators."""
    from kbr.api.itemsets import Itemsets
    from kbr.mining.kinds import find_itemsets
    from kbr.run import Run

    output.check(source)
    itemsets = Itemsets(find_itemsets(Run(source, options=RunOptions.of(reading)).dataset, mining))
    console.tell(str(itemsets.table.data.reading), *itemsets.notes)

    def show(most: int) -> None:
        """Only the rows shown are spelled and scored. The long texts come last."""
        columns = itemsets.best(most).to_arrow(labels=True).to_pydict()
        order = sorted(columns, key=lambda name: name in ("items", "generators"))
        console.show_table({name.partition("_")[0]: columns[name] for name in order})

    output.emit(len(itemsets), "item set", show, itemsets.write)
    least = counted(mining.least_rows(itemsets.table.data.size), "row")
    console.tell(f"{counted(len(itemsets), mining.noun)} in at least {least}")
