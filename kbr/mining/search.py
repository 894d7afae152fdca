"""What a search for item sets is asked, and how it is kept inside its memory."""

from math import comb
from typing import NamedTuple

from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.messages.errors import LimitError
from kbr.runtime.memory import spell_size

# What a result costs at its peak, with the tables that sort it, link it and judge it.
BYTES_A_SET = 100
BYTES_AN_ENTRY = 24
BYTES_A_RULE = 40

_MOST_IDS = 2**31 - 1


class Search(NamedTuple):
    min_count: int
    max_length: int
    budget: int  # bytes
    target: int = -1  # an item that is in no set found, but in every row counted
    constraint: KnowledgeConstraint | None = None

    @property
    def set_budget(self) -> int:
        return min(self.budget, _MOST_IDS * BYTES_AN_ENTRY)

    @property
    def most_rules(self) -> int:
        return min(self.budget // BYTES_A_RULE, _MOST_IDS)

    @property
    def fatal_length(self) -> int:
        """The length of a frequent set whose subsets alone would not fit."""
        length = 1
        while length <= self.max_length and _subset_bytes(length) <= self.set_budget:
            length += 1
        return length

    def refusal(self, reached: str, of_rules: bool = False) -> LimitError:
        limits = "--max-length or --max-consequent" if of_rules else "--max-length"
        knowledge = (
            "More statements would cut the search further, and `kbr suggest -k` proposes them."
            if self.constraint
            else "If some items are in nearly every row, `kbr suggest` finds statements that say so, and "
            "`kbr mine -k` (without --rewrite or --negative) then skips what they make redundant."
        )
        return LimitError(
            f"This would not fit in {spell_size(self.budget)} of memory: {reached}. Raise --support, set "
            f"{limits}, or ask for less: a --basis, or closed item sets. {knowledge} "
            "--max-memory raises the limit."
        )


def _subset_bytes(length: int) -> int:
    return sum(comb(length, size) * (BYTES_A_SET + size * BYTES_AN_ENTRY) for size in range(length + 1))
