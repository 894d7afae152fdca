"""Items as integers. The integers follow the items' sort order, so comparing ids compares items."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise, starmap
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

import numpy as np

from kbr.core.coding import coded
from kbr.core.items import Item, fold, format_item
from kbr.core.ragged import Ragged, stable_order
from kbr.messages.errors import InputError
from kbr.messages.text import listed
from kbr.runtime.arrays import Counts, Ids

Case = Literal["fold", "keep"]

_MOST_LETTERS_OF_A_CODE = 2


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct items in sort order, as two parallel lists. Build one with `gather`."""

    attributes: Sequence[str]
    values: Sequence[str]
    multi_valued: frozenset[str] = frozenset()  # folded attributes that hold several values in one row

    @classmethod
    def of(cls, items: Iterable[Item]) -> "Vocabulary":
        """The vocabulary of items that a person wrote."""
        items = list(items)
        return gather([item.attribute for item in items], [item.value for item in items], "fold").vocabulary

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, item: int) -> Item:
        return Item(self.attributes[item], self.values[item])

    def __iter__(self) -> Iterator[Item]:
        return map(Item, self.attributes, self.values)

    def items(self, ids: Iterable[int]) -> tuple[Item, ...]:
        return tuple(self[item] for item in ids)

    def each_of(self, sets: Ragged) -> Iterator[tuple[Item, ...]]:
        """`items` of each set. They share one object for each item."""
        item = cache(self.__getitem__)
        return (tuple(map(item, ids)) for ids in sets.rows())

    @cached_property
    def spellings(self) -> list[str]:
        """Each item as the language spells it."""
        return self.spell(range(len(self)))

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [format_item(self.attributes[item], self.values[item]) for item in ids]

    def find(self, item: Item) -> int | None:
        """The id of `item`. `[a].[v]` and the label `[a=v]` name each other where only one exists."""
        for name in (item, Item("", item.label) if item.attribute else Item.from_label(item.value)):
            matches = self._by_key.get(name.key, [])
            if len(matches) > 1:  # `--case keep`, so the spelling decides
                matches = [match for match in matches if _exact(self.values[match]) == _exact(name.value)]
            if matches:
                return matches[0]
        return None

    def tells_cases_apart(self, item: Item) -> bool:
        """Whether several items have that name, in one case or another."""
        return len(self._by_key.get(item.key, ())) > 1

    def values_of(self, attribute: str) -> range:
        """The ids of an attribute's items; of the basket items for the empty attribute."""
        return self.by_attribute.get(fold(attribute), range(0))

    def has_one_value(self, attribute: str) -> bool:
        """Whether no row can hold two items of a column, as it can of a list or of overlapping ranges."""
        return bool(attribute) and fold(attribute) not in self.multi_valued

    @cached_property
    def by_attribute(self) -> dict[str, range]:
        """The ids of each folded attribute's items."""
        sizes = Counter(self.attributes)
        spans = starmap(range, pairwise([0, *accumulate(sizes.values())]))
        return dict(zip(map(fold, sizes), spans, strict=True))

    @cached_property
    def single_valued_attribute(self) -> Ids:
        """For each item a number that the other values of its attribute share, or -1 if they can join it."""
        numbers = np.full(len(self), -1, np.int32)
        for attribute, ids in self.by_attribute.items():
            if attribute and attribute not in self.multi_valued:
                numbers[ids.start : ids.stop] = ids.start
        return numbers

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], list[int]]:
        ids = defaultdict(list)
        for item, key in enumerate(zip(fold_all(self.attributes), fold_all(self.values), strict=True)):
            ids[key].append(item)
        return dict(ids)


class Gathered(NamedTuple):
    vocabulary: Vocabulary
    ids: Ids  # of each name given
    notes: tuple[str, ...]


def gather(
    attributes: Sequence[str],
    values: Sequence[str],
    case: Case | None,
    uses: Counts | None = None,
    *,
    blanks_matter: bool = False,
) -> Gathered:
    """Number the items named by two parallel lists, in which no value is blank.

    Spellings of one item merge into the one with the most `uses`. Attributes always match by folding.
    """
    names, owners = _numbered_attributes(attributes)
    values = list(map(str.strip, values))
    keys: Sequence[Any] = fold_all(values)
    if case == "keep":
        keys = list(zip(keys, map(_exact, values), strict=True))
    if blanks_matter:
        keys = list(zip(keys, (tuple(re.findall(r"\s+", value)) for value in values), strict=True))

    order = np.fromiter(sorted(range(len(keys)), key=keys.__getitem__), np.int64, len(keys))
    order = order[stable_order(owners[order])]
    in_order, is_new = _objects(keys)[order], np.diff(owners[order], prepend=-1) > 0
    is_new[1:] |= in_order[1:] != in_order[:-1]
    ids, picks = np.empty(len(keys), np.int32), order[is_new]
    ids[order] = np.cumsum(is_new) - 1

    merged = []
    for item, spellings in _repeated_names(ids, values, uses).items():
        picks[item] = spellings[0]
        if len(variants := list(dict.fromkeys(_exact(values[index]) for index in spellings))) > 1:
            merged.append([Item(names[owners[spellings[0]]], variant) for variant in variants])
    vocabulary = Vocabulary(_objects(names)[owners[picks]].tolist(), _objects(values)[picks].tolist())
    return Gathered(vocabulary, ids, _merge_notes(merged, case))


def _numbered_attributes(attributes: Sequence[str]) -> tuple[list[str], Ids]:
    """The distinct ones in sort order, each as it was first spelled, and the place of each given."""
    spellings, codes = coded(attributes)
    first = {fold(name): name.strip() for name in reversed(spellings)}
    places = {folded: place for place, folded in enumerate(sorted(first))}
    place_of = np.array([places[fold(name)] for name in spellings], np.int32)
    return [first[folded] for folded in places], place_of[codes]


def _objects(values: Sequence[object]) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def fold_all(names: Sequence[str]) -> Sequence[str]:
    """`fold` of each name, without a call for each where all are plain ASCII."""
    joined = "|".join(names)
    if not (joined.isascii() and joined.isprintable()) or "  " in joined:
        return list(map(fold, names))
    stripped = list(map(str.strip, names))
    return stripped if joined == joined.lower() else list(map(str.lower, stripped))


def _exact(name: str) -> str:
    return normalize("NFC", " ".join(name.split()))


def _repeated_names(ids: Ids, values: Sequence[str], uses: Counts | None) -> dict[int, list[int]]:
    """For each item that was named more than once, where; the commonest spelling first."""
    places = defaultdict(list)
    for index in np.flatnonzero(np.bincount(ids)[ids] > 1).tolist():
        places[int(ids[index])].append(index)
    for indices in places.values():
        totals: dict[str, int] = defaultdict(int)
        for index in indices:
            totals[values[index]] += 1 if uses is None else int(uses[index])
        ranks = {name: (-total, name) for name, total in totals.items()}
        indices[:] = [index for _, index in sorted((ranks[values[i]], i) for i in indices)]
    return places


def _merge_notes(merged: list[list[Item]], case: Case | None) -> tuple[str, ...]:
    for spellings in merged:
        if case is None and sum(map(str.isalpha, spellings[0].value)) <= _MOST_LETTERS_OF_A_CODE:
            raise InputError(
                f"{' and '.join(map(str, spellings))} differ only in case, and may be different codes. "
                "Say --case fold to merge them, or --case keep to tell them apart."
            )
    groups = [" = ".join(map(str, spellings)) for spellings in merged]
    return (f"Merged spellings that differ only in case: {listed(groups)}.",) if groups else ()
