"""The groups that groups files name, and what each stands for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from kbr.core.items import Item, fold
from kbr.core.vocabulary import Vocabulary

Key = tuple[str, str]  # as `Item.key`


class Group(NamedTuple):
    """The rows of a groups file that share a value in one column."""

    item: Item  # `[category].[fruit]`
    attribute: str  # the header of the first column
    values: tuple[str, ...]  # and its cells

    @property
    def members(self) -> tuple[Item, ...]:
        """Each cell as a basket item, and as a value of the column that the header names."""
        names = dict.fromkeys(("", self.attribute))
        return tuple(Item(name, value) for value in self.values for name in names)


class Groups(Mapping[Key, Item]):
    """Each group's item, by its key. Several files may each add members to one group."""

    def __init__(self, groups: tuple[Group, ...]) -> None:
        self._groups = groups
        self._items: dict[Key, Item] = {}
        self._members: dict[Key, list[Item]] = defaultdict(list)
        self._holders: dict[Key, set[Key]] = defaultdict(set)
        for group in groups:
            self._items.setdefault(key := group.item.key, group.item)
            self._members[key] += group.members
        distinct_members = {item for items in self._members.values() for item in items}
        keys = {item: item.key for item in distinct_members}
        for key, items in self._members.items():
            for item in items:
                self._holders[keys[item]].add(key)
        # A group that lies wholly inside a group of another column is a member of that one too.
        around = {
            key: set.intersection(*(self._holders[keys[item]] for item in items))
            for key, items in self._members.items()
        }
        for inner, outers in around.items():
            inner_column = inner[0]
            for outer in (key for key in outers if key[0] != inner_column):
                self._members[outer].append(self._items[inner])
                self._holders[inner].add(outer)
        self.found_in = lru_cache(maxsize=3)(self._found_in)

    def __reduce__(self) -> tuple[object, ...]:
        """A cache cannot be sent to a cluster's workers, so they index the groups themselves."""
        return indexed, (self._groups,)

    def __getitem__(self, key: Key) -> Item:
        return self._items[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def members(self, group: Item) -> list[Item]:
        """The items of a group, and the groups of other columns that lie wholly inside it."""
        return self._members.get(group.key, [])

    def inside(self, group: Item) -> list[Item]:
        """The groups of other columns that lie wholly inside a group."""
        return [member for member in self.members(group) if member.attribute and member.key in self._items]

    def holding(self, member: Item) -> set[Key]:
        """The keys of the groups that have this member."""
        return self._holders.get(member.key, set())

    def in_column(self, column: str) -> list[Item]:
        """The groups that one column of a groups file names."""
        name = fold(column)
        return [item for (attribute, _), item in self._items.items() if attribute == name]

    def _found_in(self, vocabulary: Vocabulary) -> dict[Key, list[int]]:
        """For each group, the ids of those of its members that the vocabulary has."""
        distinct_members = {item for items in self._members.values() for item in items}
        ids = {item: vocabulary.find(item) for item in distinct_members}
        return {
            key: [found for found in dict.fromkeys(map(ids.get, items)) if found is not None]
            for key, items in self._members.items()
        }


@lru_cache(maxsize=2)
def indexed(groups: tuple[Group, ...]) -> Groups:
    """The index of some groups.

    It is cached, since a catalogue may list tens of thousands of items and outlasts many edits.
    """
    return Groups(groups)
