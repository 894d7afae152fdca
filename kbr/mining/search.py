"""What a search for item sets is asked to find, and how it refuses what would not fit in memory."""

from bisect import bisect_right
from typing import NamedTuple

from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.messages.errors import LimitError
from kbr.options.mining import ItemsetOptions, MineOptions, SearchOptions
from kbr.runtime.memory import format_size

# The memory that a result takes at its peak, with the tables that sort it, link it and judge it.
# An entry is one item of one set.
BYTES_A_SET = 100
BYTES_AN_ENTRY = 24
BYTES_A_RULE = 40

_MOST_IDS = 2**31 - 1
# For each length, the memory that all the subsets of one set of that length take.
_SUBSET_BYTES = [2**length * (BYTES_A_SET + length * BYTES_AN_ENTRY / 2) for length in range(32)]


class Search(NamedTuple):
    """The thresholds and limits of one search for item sets."""

    min_count: int
    max_length: int
    budget: int  # in bytes
    target: int = -1  # If set, only the rows that hold this item are counted, and no set includes it.
    constraint: KnowledgeConstraint | None = None  # rules out the sets whose rules would all be redundant
    options: SearchOptions = SearchOptions()  # what the user gave, so that advice names only what is left

    @property
    def set_budget(self) -> int:
        """The bytes that item sets may take, which 32-bit ids limit too."""
        return min(self.budget, _MOST_IDS * BYTES_AN_ENTRY)

    @property
    def most_rules(self) -> int:
        """The number of rules that fit in the budget and can have ids."""
        return min(self.budget // BYTES_A_RULE, _MOST_IDS)

    @property
    def fatal_length(self) -> int:
        """The length of a frequent set whose subsets alone would not fit."""
        return min(self.max_length + 1, bisect_right(_SUBSET_BYTES, self.set_budget))

    def too_many_sets(self, count: int, longest: int) -> LimitError:
        """The refusal of a search that found `count` frequent sets, of up to `longest` items."""
        if longest >= self.fatal_length:
            return self.refusal(
                f"a set of {longest} items or more is frequent, and so are its {2**longest - 1:,} subsets"
            )
        return self.refusal(f"there are over {count:,} frequent item sets, of up to {longest} items")

    def refusal(self, reached: str, of_rules: bool = False) -> LimitError:
        """The error that says what the search `reached`, and which options would make it smaller.

        `of_rules` means that the item sets did fit, and their rules do not.
        """
        options, remedies = self.options, search_remedies(self.options)
        about_knowledge = ""
        if isinstance(options, ItemsetOptions) and options.kind in _SMALLER_KINDS:
            remedies.append(f"ask for --kind {_SMALLER_KINDS[options.kind]}")
        if isinstance(options, MineOptions):
            if of_rules:
                remedies += rule_remedies(options)
            if not options.basis and not options.negative:
                remedies.append("ask for a --basis")
                about_knowledge = _MORE_KNOWLEDGE if self.constraint else _SOME_KNOWLEDGE
        return memory_refusal(self.budget, reached, options, remedies, about_knowledge)


_SMALLER_KINDS = {"frequent": "closed or maximal", "generators": "closed or maximal", "closed": "maximal"}
_MORE_KNOWLEDGE = "More statements would cut the search further, and `kbr suggest -k` proposes them. "
_SOME_KNOWLEDGE = (
    "If some items are in nearly every row, `kbr suggest` finds statements that say so, and "
    "`kbr mine -k` (without --rewrite or --negative) then skips what they make redundant. "
)


def search_remedies(options: SearchOptions) -> list[str]:
    """The changes of options that would make a search find fewer item sets."""
    support = "raise --min-count" if options.min_count else "raise --support"
    return [support, *tightening("--max-length", options.max_length, 2)]


def rule_remedies(options: MineOptions) -> list[str]:
    """The changes of options that would make fewer rules from the same item sets."""
    remedies = []
    if options.least_confidence < 1:
        remedies.append("raise --confidence")
    if not options.target:
        remedies.append("set --target")
        if options.max_length != 2:
            remedies += tightening("--max-consequent", options.max_consequent, 1)
    return remedies


def tightening(flag: str, value: int | None, least: int) -> list[str]:
    """The advice to set or to lower an upper limit, or none if its `value` is the `least` possible."""
    if value is None:
        return [f"set {flag}"]
    return [f"lower {flag}"] if value > least else []


def format_remedies(remedies: list[str]) -> str:
    """The remedies as one sentence: `Raise --support, or set --max-length.`"""
    *others, last = remedies
    text = f"{', '.join(others)}, or {last}" if others else last
    return f"{text[0].upper()}{text[1:]}."


def format_estimate(number: float) -> str:
    """A large number to two significant digits, such as `1,200,000`."""
    return f"{float(f'{number:.1e}'):,.0f}"


def memory_refusal(
    budget: int, reached: str, options: SearchOptions, remedies: list[str], more: str = ""
) -> LimitError:
    """The error for results that would not fit in `budget`. `more` is further advice, in whole sentences."""
    limit = "A higher --max-memory" if options.max_memory else "--max-memory"
    return LimitError(
        f"This would not fit in {format_size(budget)} of memory: {reached}. {format_remedies(remedies)} "
        f"{more}{limit} raises the limit."
    )
