"""All that there is to say about one rule. Other modules turn it into words, JSON or a graph."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from kbr.core.intervals import as_range
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine, Sides
from kbr.engines.proving import Argument, Prover, sides_of
from kbr.explain.why.near_misses import NearMiss, nearest_miss
from kbr.explain.why.standing import ONLY_RULE, Standing, pruned_alone, standing_of
from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.messages.errors import LimitError
from kbr.options.pruning import Criterion
from kbr.pruning.arguments import Arguments
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.verdicts import Pruning
from kbr.pruning.view import VerdictView
from kbr.run import Run

Statements = tuple[Statement, ...]

_MOST_MINIMAL_SETS = 10_000
_WIDER_CRITERIA: dict[Criterion, tuple[Criterion, ...]] = {
    "definition4": ("closure", "algorithm1"),
    "closure": ("algorithm1",),
    "algorithm1": (),
}


class Facts:
    """What a run's knowledge, data and options say of the one rule in `table`.

    Without an input, `premises` are bound to the rule's own items. With `minimal_sets`, clingo is asked for
    every minimal set of statements that makes the rule redundant.
    """

    def __init__(self, table: RuleTable, run: Run, premises: Premises, minimal_sets: bool = False) -> None:
        self.run, self.premises = run, premises
        self.criterion = run.options.pruning.built_in_criterion
        engine_name, (sides,) = run.options.pruning.engine, sides_of(table)
        engine = engine_named(engine_name, premises.theory)
        alone = pruned_alone(table, run, premises)

        # This is what the statements in use say of the rule.
        self.reasons = _arguments(alone, engine)  # one for each redundant item, the one that decides first
        self.conditions = _conditions_of_definition4(sides, engine)
        added = (addition.atom for addition in engine.closure(sides.x, sides.x))
        self.closure = premises.theory.items([*sides.x, *added])  # of the antecedent
        expected = int(alone.native.expected(table)[0])
        self.surprise = Prover(engine, self.criterion).prove_surprise(sides, expected)
        self.fewest: Statements | None = None  # the fewest statements that make the rule redundant
        self.minimal_sets: list[Statements] | None = None
        if self.reasons and (minimal_sets or engine_name == "clingo"):
            self._find_statement_sets(sides, minimal_sets)

        # This is what `prune` does with the rule, and with its core if that is another rule.
        self.standing = standing_of(alone, run)
        self.rule, self.core = self.standing.rule, self.standing.core
        self.core_standing: Standing | None = None
        cores = VerdictView(alone, ONLY_RULE).cores
        if cores.is_rule.any() and self.core != self.rule:
            self.core_standing = standing_of(pruned_alone(cores.rules, run, premises), run)

        self.restored: Argument | None = None  # the argument that a statement which was set aside would give
        self.nearest: NearMiss | None = None
        self.redundant_under: Criterion | None = None  # the first wider criterion that would remove the rule
        if not self.reasons:
            self._find_why_not_redundant(table, sides, engine)

        self.measured = list(self._cited_claims([*sides.x, *sides.y])) if premises.claims else []

    @property
    def because(self) -> Statements:
        """The statements that the proofs use."""
        used = (statement for reason in self.reasons for statement in reason.proof.statements)
        return tuple({id(statement): statement for statement in used}.values())

    def _find_why_not_redundant(self, table: RuleTable, rule: Sides, engine: Engine) -> None:
        """Find what the rule lacks: a statement that was set aside, a condition, or a wider criterion."""
        premises = self.premises
        if self.standing.safeguard:
            trusting = pruned_alone(table, self.run, replace(premises, theory=premises.written, claims=[]))
            trusting_engine = engine_named(self.run.options.pruning.engine, premises.written)
            self.restored = next(iter(_arguments(trusting, trusting_engine)), None)
        else:
            self.nearest = nearest_miss(engine, rule, self.criterion)
        wider = _WIDER_CRITERIA[self.criterion]
        self.redundant_under = next((other for other in wider if engine.redundant(table, other)[0]), None)

    def _find_statement_sets(self, rule: Sides, for_every_set: bool) -> None:
        """Ask clingo for the fewest statements that make `rule` redundant, or for every minimal set too."""
        from kbr.engines.asp.engine import ClingoEngine

        def statements(indices: Iterable[int]) -> Statements:
            return tuple(engine.theory.knowledge[index] for index in sorted(indices))

        engine = ClingoEngine(self.premises.theory)
        if (fewest := engine.fewest_statements(rule, self.criterion)) is not None:
            self.fewest = statements(fewest)
        if not for_every_set:
            return
        found = list(islice(engine.minimal_statement_sets(rule, self.criterion), _MOST_MINIMAL_SETS + 1))
        if len(found) > _MOST_MINIMAL_SETS:
            raise LimitError(
                f"Over {_MOST_MINIMAL_SETS:,} minimal sets of statements make this rule redundant. "
                "Use --engine clingo without --minimal-sets to see the smallest."
            )
        found.sort(key=lambda indices: (len(indices), sorted(indices)))
        self.minimal_sets = list(map(statements, found))

    def _cited_claims(self, items: list[int]) -> Iterator[Claim]:
        """The claims of the statements that the explanation cites, where they bear on a rule's `items`."""
        written, claims = self.premises.written, self.premises.claims
        proofs = [argument.proof for argument in (*self.reasons, self.restored) if argument]
        if self.surprise:
            proofs.append(self.surprise)
        # Two statements can be equal and yet stand on different lines, so they are told apart by identity.
        cited = {id(statement) for proof in proofs for statement in proof.statements}
        derived = [addition.atom for addition in NativeEngine(written).closure(items, items)]
        at_hand = set(written.items([*items, *derived]))
        if self.nearest:
            cited.add(id(self.nearest.statement))
            at_hand.update(self.nearest.lacked)

        measured = {id(claim.statement) for claim in claims if claim.coverage}
        for claim in (claim for claim in claims if id(claim.statement) in cited):
            left = written.items(claim.implication.left)
            # A group is measured in its members and a range in its bins, so their own claims say nothing.
            is_abbreviation = any(written.knowledge.groups.members(z) or as_range(z.value) for z in left)
            is_measured_in_parts = is_abbreviation and not claim.coverage and id(claim.statement) in measured
            if not is_measured_in_parts and all(item in at_hand or item.is_wildcard for item in left):
                yield claim


def _arguments(alone: Pruning, engine: Engine) -> list[Argument]:
    """An argument for each redundant item of the one rule in `alone`, the one that decides first."""
    arguments = Arguments(alone, engine)
    return [arguments.found[place] for place in arguments.every(ONLY_RULE).row(0)]


def _conditions_of_definition4(rule: Sides, engine: Engine) -> dict[int, Statements]:
    """The conditions that hold, by number, with the statements of one way. A negative rule has only 3."""
    ways = [way for way in engine.conditions(rule.x, rule.y) if way.number == 3 or not rule.negated]
    return {
        number: engine.theory.statements(next(alike).implications)
        for number, alike in groupby(ways, key=lambda way: way.number)
    }
