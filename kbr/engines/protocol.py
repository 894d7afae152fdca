"""What an engine is asked, and what it answers. `docs/redundancy.md` defines the answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Flags


class Sides(NamedTuple):
    """One rule X → Y, or X → not Y, in item ids."""

    x: Sequence[int]
    y: Sequence[int]
    negated: bool = False


class Verdicts(NamedTuple):
    """For each rule, whether it is redundant and which of its items are."""

    redundant: Flags
    items: Ragged  # each rule's redundant items, ascending


class Addition(NamedTuple):
    """An atom joins a closure: an item, or a wildcard for an attribute that is now determined."""

    atom: int
    implication: int


class Condition(NamedTuple):
    """One way in which a condition of Definition 4 holds."""

    number: int
    implications: tuple[int, ...]  # two for condition 2, else one
    item: int  # the item that it makes redundant


class Engine(Protocol):
    """Decides what follows from one theory.

    `under_test` is the item set from which a wildcard on the right takes its value.
    """

    theory: Theory  # as this engine wrote it out: implications are numbered by their places in it

    def __init__(self, theory: Theory) -> None: ...

    def redundant(self, rules: RuleTable, criterion: Criterion) -> Flags:
        """Whether each rule is redundant, for any number of rules."""

    def verdicts(self, rules: RuleTable, criterion: Criterion) -> Verdicts:
        """Whether each rule is redundant, and which of its items are. A large table comes in slices."""

    def closure(self, start: Sequence[int], under_test: Sequence[int]) -> list[Addition]:
        """What cl(start) adds to `start`, each atom after those that it rests on."""

    def derive(
        self, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int]
    ) -> list[int] | None:
        """The implications that lead from `start` to all `goals`, in the order they fire, or None.

        A goal that is a wildcard is met as on a left side: by a value, or by being determined.
        """

    def conditions(self, antecedent: Sequence[int], consequent: Sequence[int]) -> list[Condition]:
        """Every way in which Definition 4 holds of a positive rule, sorted."""
