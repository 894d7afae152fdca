"""What a search for item sets is asked, and how it is kept inside its memory."""

from bisect import bisect_right
from typing import NamedTuple

from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.messages.errors import LimitError
from kbr.options.mining import ItemsetOptions, MineOptions, SearchOptions
from kbr.runtime.memory import format_size

# What a result costs at its peak, with the tables that sort it, link it and judge it.
BYTES_A_SET = 100
BYTES_AN_ENTRY = 24
BYTES_A_RULE = 40

_MOST_IDS = 2**31 - 1
_SUBSET_BYTES = [2**length * (BYTES_A_SET + length * BYTES_AN_ENTRY / 2) for length in range(32)]


class Search(NamedTuple):
    min_count: int
    max_length: int
    budget: int  # bytes
    target: int = -1  # an item that is in no set found, but in every row counted
    constraint: KnowledgeConstraint | None = None
    options: SearchOptions = SearchOptions()  # what the user gave, so that advice names only what is left

    @property
    def set_budget(self) -> int:
        return min(self.budget, _MOST_IDS * BYTES_AN_ENTRY)

    @property
    def most_rules(self) -> int:
        return min(self.budget // BYTES_A_RULE, _MOST_IDS)

    @property
    def fatal_length(self) -> int:
        """The length of a frequent set whose subsets alone would not fit."""
        return min(self.max_length + 1, bisect_right(_SUBSET_BYTES, self.set_budget))

    def too_many_sets(self, count: int, longest: int) -> LimitError:
        if longest >= self.fatal_length:
            return self.refusal(
                f"a set of {longest} items or more is frequent, and so are its {2**longest - 1:,} subsets"
            )
        return self.refusal(f"there are over {count:,} frequent item sets, of up to {longest} items")

    def refusal(self, reached: str, of_rules: bool = False) -> LimitError:
        options, remedies = self.options, search_remedies(self.options)
        knowledge = ""
        if isinstance(options, ItemsetOptions):
            smaller = {
                "frequent": "closed or maximal",
                "generators": "closed or maximal",
                "closed": "maximal",
            }
            remedies += [f"ask for --kind {smaller[options.kind]}"] if options.kind in smaller else []
        if isinstance(options, MineOptions):
            remedies += rule_remedies(options) if of_rules else []
            if not options.basis and not options.negative:
                remedies.append("ask for a --basis")
                knowledge = _MORE_KNOWLEDGE if self.constraint else _SOME_KNOWLEDGE
        return memory_refusal(self.budget, reached, options, remedies, knowledge)


_MORE_KNOWLEDGE = "More statements would cut the search further, and `kbr suggest -k` proposes them. "
_SOME_KNOWLEDGE = (
    "If some items are in nearly every row, `kbr suggest` finds statements that say so, and "
    "`kbr mine -k` (without --rewrite or --negative) then skips what they make redundant. "
)


def search_remedies(options: SearchOptions) -> list[str]:
    """What is left to make a search smaller."""
    support = "raise --min-count" if options.min_count else "raise --support"
    return [support, *tightening("--max-length", options.max_length, 2)]


def rule_remedies(options: MineOptions) -> list[str]:
    """What is left to make fewer rules of the same item sets."""
    remedies = ["raise --confidence"] if options.least_confidence < 1 else []
    if not options.target:
        remedies.append("set --target")
        remedies += (
            tightening("--max-consequent", options.max_consequent, 1) if options.max_length != 2 else []
        )
    return remedies


def tightening(flag: str, value: int | None, least: int) -> list[str]:
    return [f"set {flag}"] if value is None else [f"lower {flag}"] if value > least else []


def format_remedies(remedies: list[str]) -> str:
    *others, last = remedies
    text = f"{', '.join(others)}, or {last}" if others else last
    return f"{text[0].upper()}{text[1:]}."


def memory_refusal(
    budget: int, reached: str, options: SearchOptions, remedies: list[str], more: str = ""
) -> LimitError:
    limit = "A higher --max-memory" if options.max_memory else "--max-memory"
    return LimitError(
        f"This would not fit in {format_size(budget)} of memory: {reached}. {format_remedies(remedies)} "
        f"{more}{limit} raises the limit."
    )
