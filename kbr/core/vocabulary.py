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
        """The items of each of `sets`. An item that is in several is one object, which saves memory."""
        item = cache(self.__getitem__)
        return (tuple(map(item, ids)) for ids in sets.rows())

    @cached_property
    def spellings(self) -> list[str]:
        """Each item as the language spells it."""
        return self.spell(range(len(self)))

    def spell(self, ids: Iterable[int]) -> list[str]:
        """These items as the language spells them."""
        return [format_item(self.attributes[item], self.values[item]) for item in ids]

    def find(self, item: Item) -> int | None:
        """The id of `item`. `[a].[v]` and the label `[a=v]` name each other where only one exists."""
        for name in (item, Item("", item.label) if item.attribute else Item.from_label(item.value)):
            matches = self._by_key.get(name.key, [])
            if len(matches) > 1:  # Under `--case keep`, the exact spelling decides.
                matches = [match for match in matches if _exact(self.values[match]) == _exact(name.value)]
            if matches:
                return matches[0]
        return None

    def tells_cases_apart(self, item: Item) -> bool:
        """Whether several items have that name, in one case or another."""
        return len(self._by_key.get(item.key, ())) > 1

    def values_of(self, attribute: str) -> range:
        """The ids of an attribute's items. The empty attribute has the basket items."""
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
        """For each item, the first id of its attribute if a row has only one value of that, or else -1."""
        numbers = np.full(len(self), -1, np.int32)
        for attribute, ids in self.by_attribute.items():
            if attribute and attribute not in self.multi_valued:
                numbers[ids.start : ids.stop] = ids.start
        return numbers

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], list[int]]:
        """The ids of the items with each folded attribute and value."""
        ids = defaultdict(list)
        for item, key in enumerate(zip(fold_all(self.attributes), fold_all(self.values), strict=True)):
            ids[key].append(item)
        return dict(ids)


class Gathered(NamedTuple):
    """A vocabulary, with the id of each name that it was made from and notes on the spellings merged."""

    vocabulary: Vocabulary
    ids: Ids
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

    Values that differ only in case are one item, unless `case` is "keep". So are values that differ only in
    their blanks, unless `blanks_matter`. The item takes the spelling that has the most `uses`. Attributes
    always match in any case.
    """
    names, attribute_numbers = _numbered_attributes(attributes)
    values = list(map(str.strip, values))
    keys: Sequence[Any] = fold_all(values)
    if case == "keep":
        keys = list(zip(keys, map(_exact, values), strict=True))
    if blanks_matter:
        keys = list(zip(keys, (tuple(re.findall(r"\s+", value)) for value in values), strict=True))
    ids, chosen = _number_in_order(attribute_numbers, keys)

    merged = []
    for item, indices in _repeated_names(ids, values, uses).items():
        chosen[item] = indices[0]
        variants = list(dict.fromkeys(_exact(values[index]) for index in indices))
        if len(variants) > 1:
            attribute = names[attribute_numbers[indices[0]]]
            merged.append([Item(attribute, variant) for variant in variants])
    chosen_attributes = _objects(names)[attribute_numbers[chosen]].tolist()
    vocabulary = Vocabulary(chosen_attributes, _objects(values)[chosen].tolist())
    return Gathered(vocabulary, ids, _merge_notes(merged, case))


def _number_in_order(attribute_numbers: Ids, keys: Sequence[Any]) -> tuple[Ids, Counts]:
    """Number the distinct pairs of an attribute and a key, in sort order.

    Returns the number of each pair given, and for each number the index of the first pair that has it.
    """
    order = np.fromiter(sorted(range(len(keys)), key=keys.__getitem__), np.int64, len(keys))
    order = order[stable_order(attribute_numbers[order])]
    sorted_keys = _objects(keys)[order]
    is_new = np.diff(attribute_numbers[order], prepend=-1) > 0
    is_new[1:] |= sorted_keys[1:] != sorted_keys[:-1]
    ids = np.empty(len(keys), np.int32)
    ids[order] = np.cumsum(is_new) - 1
    return ids, order[is_new]


def _numbered_attributes(attributes: Sequence[str]) -> tuple[list[str], Ids]:
    """The distinct attributes in sort order, as each was first spelled, and the index of each one given."""
    spellings, codes = coded(attributes)
    first = {fold(name): name.strip() for name in reversed(spellings)}
    places = {folded: place for place, folded in enumerate(sorted(first))}
    place_of = np.array([places[fold(name)] for name in spellings], np.int32)
    return [first[folded] for folded in places], place_of[codes]


def _objects(values: Sequence[object]) -> np.ndarray:
    """A flat array of objects, even if they are tuples, which `np.array` would unpack."""
    return np.fromiter(values, object, len(values))


def fold_all(names: Sequence[str]) -> Sequence[str]:
    """`fold` of each name, without a call for each where all are plain ASCII."""
    joined = "|".join(names)
    if not (joined.isascii() and joined.isprintable()) or "  " in joined:
        return list(map(fold, names))
    stripped = list(map(str.strip, names))
    return stripped if joined == joined.lower() else list(map(str.lower, stripped))


def _exact(name: str) -> str:
    """The form in which names match when case matters. Blanks and Unicode composition still do not."""
    return normalize("NFC", " ".join(name.split()))


def _repeated_names(ids: Ids, values: Sequence[str], uses: Counts | None) -> dict[int, list[int]]:
    """For each item that several of `values` name, their indices, with the most used spelling first."""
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
    """A note on the merged spellings. Without a `case`, merging codes such as `a` and `A` is refused."""
    for spellings in merged:
        if case is None and sum(map(str.isalpha, spellings[0].value)) <= _MOST_LETTERS_OF_A_CODE:
            raise InputError(
                f"{' and '.join(map(str, spellings))} differ only in case, and may be different codes. "
                "Say --case fold to merge them, or --case keep to tell them apart."
            )
    groups = [" = ".join(map(str, spellings)) for spellings in merged]
    return (f"Merged spellings that differ only in case: {listed(groups)}.",) if groups else ()
