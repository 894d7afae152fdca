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
from kbr.api.results import Listing
from kbr.api.rules import Rules
from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.items import Item, format_items
from kbr.core.rules import RuleTable
from kbr.io.labels import item_lists, label_columns, set_labels
from kbr.io.output import write_records
from kbr.messages.errors import InputError
from kbr.mining.expansion import expanded
from kbr.mining.kinds import ItemsetTable, find_itemsets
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


class Itemsets(Listing[Itemset, ItemsetTable]):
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
        """A row for each item set. Sets are lists of items as the language spells them, or else `labels`."""
        table, vocabulary = self.table, self.table.data.vocabulary
        spell = set_labels if labels else item_lists
        items = (
            label_columns(vocabulary, table.found, table.places)[0]
            if labels
            else item_lists(vocabulary, table.sets)
        )
        figures = {"count": table.counts, "support": table.counts / table.data.size}
        figures |= table.inference()._asdict() if inference else {}
        columns = {"items": items} | {name: arrow_array(v) for name, v in figures.items()}
        if table.generators and table.links:
            linked = spell(vocabulary, table.generators.take(table.links.values))
            lists = pa.LargeListArray.from_arrays(arrow_array(table.links.offsets), linked)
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
    """The frequent item sets of a path, a table in memory or a list of baskets.

    The keywords are the options of `kbr itemsets`, such as `support=0.2`, `kind="closed"` (or `"maximal"`,
    or `"generators"`) and `with_generators=True`.
    """
    run = run_for(data, None, RunOptions.parse(options, ItemsetOptions, ReadOptions))
    return Itemsets(find_itemsets(run.dataset, ItemsetOptions.taken_from(options)))


def expand(basis: object, *, max_memory: str | None = None) -> Rules:
    """All the rules that a `minmax` basis stands for, worked out from its own counts.

    `basis` is what `kbr.mine(..., basis="minmax")` gave, or a file that it was saved to.
    """
    rules = run_for(basis, None, RunOptions.of(ReadOptions(layout="rules"))).input
    if not isinstance(rules, RuleTable):
        raise InputError('kbr.expand takes rules, such as those of kbr.mine(data, basis="minmax").')
    return Rules(expanded(rules, memory_budget(max_memory)))
