"""Mining item sets, and expanding a basis of rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.api.arguments import run_for
from kbr.api.keywords import takes_options
from kbr.api.results import ResultSequence
from kbr.api.rules import Rules
from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.items import Item, format_items
from kbr.core.rules import RuleTable
from kbr.io.labels import item_lists, label_columns, set_labels
from kbr.io.output import write_records
from kbr.messages.errors import InputError
from kbr.mining.expansion import expanded
from kbr.mining.kinds import ItemsetTable
from kbr.options.mining import ItemsetOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.runtime.files import PathLike
from kbr.runtime.memory import memory_budget

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Itemset:
    """One item set. It prints as the language spells it."""

    items: tuple[Item, ...]
    count: int = field(compare=False)
    support: float = field(compare=False)
    generators: tuple[tuple[Item, ...], ...] | None = field(compare=False)  # None unless asked for

    def __str__(self) -> str:
        return format_items(self.items)


class Itemsets(ResultSequence[Itemset, ItemsetTable]):
    """Item sets in order. They iterate as `Itemset` objects, and slice into `Itemsets`."""

    NOUN = "item set"

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.table.data.reading.notes, *self.table.notes)

    def _objects(self) -> Iterator[Itemset]:
        table, each_of = self.table, self.table.data.vocabulary.each_of
        generators: Iterator[Any] = repeat(None)
        if table.generators and table.links:
            linked = tuple(each_of(table.generators.take(table.links.values)))
            generators = (linked[start:stop] for start, stop in pairwise(table.links.offsets.tolist()))
        counts, supports = table.counts.tolist(), (table.counts / table.data.size).tolist()
        return map(Itemset, each_of(table.sets), counts, supports, generators)

    def best(self, count: int = 30) -> "Itemsets":
        """The commonest item sets."""
        return self[np.argsort(-self.table.counts, kind="stable")[:count]]

    def to_arrow(self, inference: bool = True, labels: bool = False) -> pa.Table:
        """An Arrow table with a row for each item set, with the three `inference` scores if asked.

        A set is a list of items as the language writes them. With `labels` it is one text instead.
        """
        table, vocabulary = self.table, self.table.data.vocabulary
        if labels:
            items = label_columns(vocabulary, table.found, table.places)[0]
        else:
            items = item_lists(vocabulary, table.sets)
        figures = {"count": table.counts, "support": table.counts / table.data.size}
        if inference:
            figures |= table.inference()._asdict()
        columns = {"items": items} | {name: arrow_array(values) for name, values in figures.items()}
        if table.generators and table.links:
            format_sets = set_labels if labels else item_lists
            generators = format_sets(vocabulary, table.generators.take(table.links.values))
            lists = pa.LargeListArray.from_arrays(arrow_array(table.links.offsets), generators)
            columns["generators"] = pc.binary_join(lists, arrow_strings(["; "])[0]) if labels else lists
        return pa.table(columns)

    def to_frame(self, inference: bool = False) -> "pd.DataFrame":
        """A row for each item set, spelled as it prints. `inference` adds its three scores."""
        return self.to_arrow(inference, labels=True).to_pandas()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet or xlsx. A path says which by its extension."""
        write_records(self.to_arrow(), destination, format)


@takes_options(ItemsetOptions, ReadOptions)
def mine_itemsets(data: object, **options: Any) -> Itemsets:
    """Mine frequent, closed or maximal item sets, or their generators, as `kbr itemsets` does.

    Args:
        data: The path of a file, a table in memory, or a list of baskets.

    Example:
        >>> baskets = [["tea", "jam"], ["tea", "jam"], ["tea"], ["bun"]]
        >>> [(str(each), each.count) for each in kbr.mine_itemsets(baskets, support=0.5, kind="closed")]
        [('[jam], [tea]', 2), ('[tea]', 3)]
    """
    return Itemsets(run_for(data, None, RunOptions.parse(options, ItemsetOptions, ReadOptions)).itemsets)


def expand(basis: object, *, max_memory: str | None = None) -> Rules:
    """Work out all the rules that a `minmax` basis stands for, from its own counts and without data.

    Args:
        basis: What `kbr.mine(..., basis="minmax")` returned, or a file that it was saved to.
        max_memory: The memory that the rules may fill, such as `"8GB"`. Default: what is free.

    Example:
        >>> basis = kbr.mine("examples/loans.csv", support=0.15, confidence=0.75, basis="minmax")
        >>> len(basis), len(kbr.expand(basis))
        (47, 92)
    """
    rules = run_for(basis, None, RunOptions.of(ReadOptions(layout="rules"))).input
    if not isinstance(rules, RuleTable):
        raise InputError('kbr.expand takes rules, such as those of kbr.mine(data, basis="minmax").')
    return Rules(expanded(rules, memory_budget(max_memory)))
