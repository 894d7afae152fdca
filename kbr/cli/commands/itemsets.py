"""`kbr itemsets`."""

from typing import Annotated

from kbr.cli import console
from kbr.cli.options import DataInput
from kbr.cli.output import OutputOptions
from kbr.messages.text import counted
from kbr.options.mining import ItemsetOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Mine and prune"


def command(
    source: DataInput, *, options: Annotated[RunOptions, (ItemsetOptions, ReadOptions)], output: OutputOptions
) -> None:
    """Mine frequent, closed or maximal item sets, or their generators."""
    from kbr.api.itemsets import Itemsets

    run = output.checked_run(source, None, options)
    itemsets = Itemsets(run.itemsets)
    console.tell(str(run.dataset.reading), *itemsets.notes)

    def show(most: int) -> None:
        """Print the commonest sets, with the columns of long texts last and one word for each heading."""
        columns = itemsets.best(most).to_arrow(labels=True).to_pydict()
        order = sorted(columns, key=lambda name: name in ("items", "generators"))
        console.show_table({name.partition("_")[0]: columns[name] for name in order})

    output.emit(len(itemsets), "item set", show, itemsets.write)
    mining = options.group(ItemsetOptions)
    least = counted(mining.least_rows(run.dataset.size), "row")
    console.tell(f"{counted(len(itemsets), mining.noun)} in at least {least}")
