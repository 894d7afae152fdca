"""What there is to say about one rule. Its siblings find these facts out, and put them in words."""

from dataclasses import dataclass
from typing import NamedTuple

from kbr.core.items import Item
from kbr.core.rules import Rule
from kbr.explain.why.near_misses import NearMiss
from kbr.explain.why.thresholds import Miss
from kbr.knowledge.statements import Statement
from kbr.options.mining import MineOptions
from kbr.options.pruning import Criterion
from kbr.proofs import Proof
from kbr.pruning.arguments import Argument
from kbr.pruning.reductions.significance import ConditionTest
from kbr.pruning.view import Verdict


class ConditionMet(NamedTuple):
    """A condition of Definition 4, and the statements of one way in which it holds."""

    number: int
    statements: tuple[Statement, ...]


class Logic(NamedTuple):
    """What the statements in use say of the rule."""

    reasons: tuple[Argument, ...]  # one for each redundant item, the one that decides first
    conditions: tuple[ConditionMet, ...]
    closure: tuple[Item, ...]  # of the antecedent
    surprise: Proof | None  # of what the knowledge expects instead
    nearest: NearMiss | None = None  # for a rule that is not redundant
    redundant_under: Criterion | None = None  # likewise: a wider criterion that would remove it
    fewest: tuple[Statement, ...] | None = None  # from clingo
    minimal_sets: tuple[tuple[Statement, ...], ...] | None = None  # on request


class Standing(NamedTuple):
    """What `kbr prune` does with a rule, or would do if it were among the rules."""

    verdict: Verdict
    misses: tuple[Miss, ...] = ()  # why it is not among them
    witnesses: tuple[Rule, ...] = ()  # the rules for which a reduction removed it
    instead: Rule | None = None  # the rule that is spared for its core, which is not among them
    failed_test: ConditionTest | None = None  # if `--reduce significant` removed it


class Measured(NamedTuple):
    """One direction, alternative and right-hand item of a statement, as the data bear it out."""

    statement: Statement
    claim: Rule  # its items may be wildcards
    confidence: float | None  # None: it cannot be measured
    set_aside: bool


@dataclass(frozen=True)
class Facts:
    criterion: Criterion
    logic: Logic
    standing: Standing
    core_standing: Standing | None  # if the core is another rule
    measured: tuple[Measured, ...]  # the statements that bear on the rule
    restored: Argument | None  # why it would be redundant, but for what was set aside
    has_input: bool  # data or saved rules
    mining: MineOptions
    rows: int  # of the data, or 0
    threshold: float  # the confidence that a statement or a step must reach

    @property
    def redundant(self) -> bool:
        return bool(self.logic.reasons)

    @property
    def rule(self) -> Rule:
        return self.standing.verdict.rule

    @property
    def core(self) -> Rule | None:
        return self.standing.verdict.core

    @property
    def because(self) -> tuple[Statement, ...]:
        """The statements that the proofs use."""
        used = (statement for reason in self.logic.reasons for statement in reason.proof.statements)
        return tuple({id(statement): statement for statement in used}.values())
