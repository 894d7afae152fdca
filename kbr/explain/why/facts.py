"""All that there is to say about one rule. Its siblings put these facts in words, a record or a graph."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from kbr.core.intervals import as_range
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine, Sides
from kbr.engines.proving import Argument, Prover, sides_of
from kbr.explain.why.near_misses import nearest_miss
from kbr.explain.why.standing import ONLY_RULE, pruned_alone, standing_of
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
_WIDER: dict[Criterion, tuple[Criterion, ...]] = {
    "definition4": ("closure", "algorithm1"),
    "closure": ("algorithm1",),
    "algorithm1": (),
}


class Facts:
    """`table` has one rule. Without an input, `premises` are bound to its own items."""

    def __init__(self, table: RuleTable, run: Run, premises: Premises, minimal_sets: bool = False) -> None:
        self.run, self.premises, self.criterion = run, premises, run.options.pruning.built_in_criterion
        name, (sides,) = run.options.pruning.engine, sides_of(table)
        alone, engine = pruned_alone(table, run, premises), engine_named(name, premises.theory)

        # What the statements in use say of the rule
        self.reasons = _arguments(alone, engine)  # one for each redundant item, the one that decides first
        self.conditions = _conditions(sides, engine)
        added = (addition.atom for addition in engine.closure(sides.x, sides.x))
        self.closure = premises.theory.items([*sides.x, *added])  # of the antecedent
        expected = int(alone.native.expected(table)[0])
        self.surprise = Prover(engine, self.criterion).prove_surprise(sides, expected)
        self.fewest: Statements | None = None  # that make it redundant
        self.minimal_sets: list[Statements] | None = None
        if self.reasons and (minimal_sets or name == "clingo"):
            self._ask_clingo(sides, minimal_sets)

        # What `prune` does with it, and with its core if that is another rule
        self.standing, cores = standing_of(alone, run), VerdictView(alone, ONLY_RULE).cores
        self.rule, self.core, self.core_standing = self.standing.rule, self.standing.core, None
        if cores.is_rule.any() and self.core != self.rule:
            self.core_standing = standing_of(pruned_alone(cores.rules, run, premises), run)

        # Why it is not redundant: for want of what was set aside, of a condition, or of a wider criterion
        self.restored = self.nearest = None
        if self.standing.safeguard and not self.reasons:
            trusting = pruned_alone(table, run, replace(premises, theory=premises.written, claims=[]))
            self.restored = next(iter(_arguments(trusting, engine_named(name, premises.written))), None)
        elif not self.reasons:
            self.nearest = nearest_miss(engine, sides, self.criterion)
        wider = () if self.reasons else _WIDER[self.criterion]
        self.redundant_under = next((other for other in wider if engine.redundant(table, other)[0]), None)

        self.measured = list(self._cited_claims([*sides.x, *sides.y])) if premises.claims else []

    @property
    def because(self) -> Statements:
        """The statements that the proofs use."""
        used = (statement for reason in self.reasons for statement in reason.proof.statements)
        return tuple({id(statement): statement for statement in used}.values())

    def _ask_clingo(self, rule: Sides, for_every_set: bool) -> None:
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
        """Those of the statements that are cited, but for alternatives that have no part in this rule."""
        written = self.premises.written
        proofs = [*(reason.proof for reason in (*self.reasons, self.restored) if reason), self.surprise]
        cited = {id(statement) for proof in proofs if proof for statement in proof.statements}
        held = set(written.items([*items, *(z for z, _ in NativeEngine(written).closure(items, items))]))
        if self.nearest:
            cited.add(id(self.nearest.statement))
            held.update(self.nearest.lacked)
        measured = {id(claim.statement) for claim in self.premises.claims if claim.coverage}
        for claim in self.premises.claims:
            left = written.items(claim.implication.left)
            is_abbreviation = any(written.knowledge.groups.members(z) or as_range(z.value) for z in left)
            if not claim.coverage and is_abbreviation and id(claim.statement) in measured:
                continue  # a group is measured in its members, and a range in its bins
            if id(claim.statement) in cited and all(z in held or z.is_wildcard for z in left):
                yield claim


def _arguments(alone: Pruning, engine: Engine) -> list[Argument]:
    arguments = Arguments(alone, engine)
    return [arguments.found[place] for place in arguments.every(ONLY_RULE).row(0)]


def _conditions(rule: Sides, engine: Engine) -> dict[int, Statements]:
    """Those of Definition 4 that hold, each with the statements of one way. A negative rule has only 3."""
    ways = [way for way in engine.conditions(rule.x, rule.y) if way.number == 3 or not rule.negated]
    return {
        number: engine.theory.statements(next(alike).implications)
        for number, alike in groupby(ways, key=lambda way: way.number)
    }
