"""Mining the frequent, closed or maximal item sets, or the generators, as `kbr itemsets` does."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.inference import Inference, inference_of
from kbr.core.itemsets import ItemSets
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged
from kbr.mining.advice import length_notes, rounded_down
from kbr.mining.classes import classes_of, generator_sets
from kbr.mining.eclat import frequent_sets
from kbr.mining.lcm import CLOSED, MAXIMAL, sets_of_kind
from kbr.mining.miner import search_for
from kbr.mining.search import Search
from kbr.options.mining import ItemsetOptions
from kbr.runtime.arrays import Counts, Ids, Selection

_LCM_KINDS = {"closed": CLOSED, "maximal": MAXIMAL}


@dataclass(frozen=True, eq=False)
class ItemsetTable:
    """Non-empty item sets and their counts. Sorting or filtering it changes `places`, and copies no set."""

    data: LocalDataset
    found: Ragged  # the sets as the search found them
    places: Ids  # for each set of the table, its row in `found`
    counts: Counts
    generators: ItemSets | None = None
    links: Ragged | None = None  # for each set, the ids of its generators
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def sets(self) -> Ragged:
        return self.found.take(self.places)

    def take(self, rows: Selection) -> "ItemsetTable":
        links = self.links and self.links.take(rows)
        return replace(self, places=self.places[rows], counts=self.counts[rows], links=links)

    def inference(self) -> Inference:
        return inference_of(self.data, self.sets, self.counts)


def find_itemsets(data: LocalDataset, options: ItemsetOptions) -> ItemsetTable:
    """The item sets that `options` ask for, in sort order."""
    search = search_for(data, options)
    if options.kind in _LCM_KINDS:
        sets, counts = sets_of_kind(data, search, _LCM_KINDS[options.kind])
        places = lexicographic_order(sets)
    else:
        find = frequent_sets if options.kind == "frequent" else generator_sets
        sets, counts = find(data, search).listed()
        places = np.arange(sets.size, dtype=np.int32)
    table = ItemsetTable(data, sets, places, counts.take(places))
    if options.max_length and options.kind == "frequent":
        notes = length_notes(data, sets, counts, search.min_count, options.max_length)
        table = replace(table, notes=tuple(notes))
    if options.min_inference is not None:
        table = table.take(table.inference().inference_support >= options.min_inference)
    if options.with_generators:
        table = _with_generators(table, search)
    return table if len(table) else replace(table, notes=(_why_none(data, options, sets.size),))


def _with_generators(table: ItemsetTable, search: Search) -> ItemsetTable:
    """A table of closed sets, with the generators of each."""
    classes = classes_of(table.data, search)
    is_listed = classes.counts < table.data.size  # The generator of what is in every row is the empty set.
    of_closed = Ragged.singles(classes.closure).where(is_listed).transposed(len(classes.closed))
    links = of_closed.take(classes.closed.sets.find(table.sets))
    return replace(table, generators=classes.generators, links=links)


def _why_none(data: LocalDataset, options: ItemsetOptions, found: int) -> str:
    """The note for an empty result. `found` is the number of sets before `--min-inference` was applied."""
    best, asked = int(np.max(data.item_counts, initial=0)), options.least_rows(data.size)
    if found:
        cause = "none reaches the inference support asked for. Try a lower --min-inference"
    elif not best:
        cause = "no row holds an item"
    elif best < asked:
        support = rounded_down(best / data.size)
        cause = (
            f"the best support is {best}/{data.size} ({support}), and {asked:,} rows are asked for. "
            f"Try --support {support}"
        )
    elif options.kind == "generators":
        cause = "each frequent item is in every row, so the empty set is the only one"
    else:
        cause = f"each is longer than --max-length {options.max_length}"
    return f"No {options.noun}s: {cause}."
