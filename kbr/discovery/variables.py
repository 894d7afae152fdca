"""The variables of a data set: each column of a table, and each item of baskets."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Variables:
    """A variable is numbered by its first item. No row holds two items of one variable."""

    vocabulary: Vocabulary

    @cached_property
    def of_item(self) -> list[int]:
        columns = self.vocabulary.single_valued_attribute.tolist()
        return [item if column < 0 else column for item, column in enumerate(columns)]

    @cached_property
    def values(self) -> dict[int, range]:
        ends = {variable: item + 1 for item, variable in enumerate(self.of_item)}
        return {variable: range(variable, end) for variable, end in ends.items()}

    def of(self, items: Iterable[int]) -> frozenset[int]:
        return frozenset(map(self.of_item.__getitem__, items))

    def is_column(self, variable: int) -> bool:
        """A column with one value, such as a tick, is no more than an item."""
        return len(self.values[variable]) > 1

    def pattern(self, variable: int) -> Item:
        """What stands for the variable in the language."""
        item = self.vocabulary[variable]
        return Item.wildcard(item.attribute) if self.is_column(variable) else item

    def name(self, variable: int) -> str:
        item = self.vocabulary[variable]
        return item.attribute if self.is_column(variable) else item.label
