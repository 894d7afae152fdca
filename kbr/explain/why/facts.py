"""What there is to say about one rule. Its siblings find these facts out, and put them in words."""

from dataclasses import dataclass
from typing import NamedTuple

from kbr.core.items import Item
from kbr.core.rules import Rule
from kbr.engines.proving import Reason
from kbr.explain.why.near_misses import NearMiss
from kbr.knowledge.statements import Statement
from kbr.options.pruning import Criterion
from kbr.proofs import Proof


class ConditionMet(NamedTuple):
    """A condition of Definition 4, and the statements of one way in which it holds."""

    number: int
    statements: tuple[Statement, ...]


class Logic(NamedTuple):
    """What the statements in use say of the rule."""

    reasons: tuple[Reason, ...]  # one for each redundant item, the conclusions first
    conditions: tuple[ConditionMet, ...]
    closure: tuple[Item, ...]  # of the antecedent
    surprise: Proof | None  # of what the knowledge expects instead
    nearest: NearMiss | None = None  # for a rule that is not redundant
    redundant_under: Criterion | None = None  # likewise: a wider criterion that would remove it
    fewest: tuple[Statement, ...] | None = None  # from clingo
    minimal_sets: tuple[tuple[Statement, ...], ...] | None = None  # on request


class Fate(NamedTuple):
    """What `kbr prune` does with a rule, or would do if it were among the rules."""

    rule: Rule  # with its measures, where they are known
    status: str
    absences: tuple[str, ...] = ()  # why it is not among the rules: each threshold that it missed
    safeguard: str | None = None  # what spared it
    grounds: str = ""  # the figures behind the safeguard, as a sentence
    reduction: str | None = None
    witnesses: tuple[Rule, ...] = ()  # the rules for which the reduction removed it
    added: bool = False  # by --rewrite


class Measured(NamedTuple):
    """One direction, alternative and right-hand item of a statement, as the data bear it out."""

    statement: Statement
    claim: str
    confidence: float | None  # None: it cannot be measured
    set_aside: bool


@dataclass(frozen=True)
class Facts:
    criterion: Criterion
    logic: Logic
    fate: Fate
    core: Rule | None  # of a redundant rule; a side may be empty
    core_fate: Fate | None  # if the core is another rule
    measured: tuple[Measured, ...]  # the statements that bear on the rule
    restored: Reason | None  # why it would be redundant, but for what was set aside
    has_input: bool  # data or saved rules

    @property
    def redundant(self) -> bool:
        return bool(self.logic.reasons)

    @property
    def rule(self) -> Rule:
        return self.fate.rule

    @property
    def because(self) -> tuple[Statement, ...]:
        """The statements that the proofs use."""
        used = (statement for reason in self.logic.reasons for statement in reason.proof.statements)
        return tuple({id(statement): statement for statement in used}.values())
