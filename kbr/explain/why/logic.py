"""Asking an engine all that it can say about one rule."""

from itertools import groupby, islice

from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine
from kbr.engines.proving import Prover, Sides, sides_of
from kbr.explain.why.facts import ConditionMet, Logic
from kbr.explain.why.near_misses import nearest_miss
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import Theory
from kbr.messages.errors import LimitError
from kbr.options.pruning import Criterion
from kbr.pruning.arguments import Argument

MOST_MINIMAL_SETS = 10_000

_WIDER: dict[Criterion, tuple[Criterion, ...]] = {
    "definition4": ("closure", "algorithm1"),
    "closure": ("algorithm1",),
    "algorithm1": (),
}


def logic_of(
    rule: RuleTable, engine: Engine, theory: Theory, criterion: Criterion, reasons: tuple[Argument, ...]
) -> Logic:
    """`rule` is a table of one."""
    (sides,) = sides_of(rule)
    closure = [*sides.x, *(addition.atom for addition in engine.closure(sides.x, sides.x))]
    logic = Logic(
        reasons,
        _conditions(sides, engine),
        theory.items(closure),
        Prover(engine, criterion).prove_surprise(sides, int(NativeEngine(theory).expected(rule)[0])),
    )
    if logic.reasons:
        return logic
    wider = next((other for other in _WIDER[criterion] if engine.redundant(rule, other)[0]), None)
    return logic._replace(nearest=nearest_miss(engine, sides, criterion), redundant_under=wider)


def with_statement_sets(
    logic: Logic, rule: Sides, theory: Theory, criterion: Criterion, every: bool
) -> Logic:
    """Add the fewest statements that make the rule redundant, and if asked `every` minimal set."""
    from kbr.engines.asp.engine import ClingoEngine

    def statements(indices: tuple[int, ...]) -> tuple[Statement, ...]:
        return tuple(theory.knowledge[index] for index in sorted(indices))

    engine, question = ClingoEngine(theory), (rule.x, rule.y, criterion, rule.negated)
    fewest = engine.fewest_statements(*question)
    logic = logic._replace(fewest=None if fewest is None else statements(fewest))
    if not every:
        return logic
    found = list(islice(engine.minimal_statement_sets(*question), MOST_MINIMAL_SETS + 1))
    if len(found) > MOST_MINIMAL_SETS:
        raise LimitError(
            f"Over {MOST_MINIMAL_SETS:,} minimal sets of statements make this rule redundant. "
            "Use --engine clingo without --minimal-sets to see the smallest."
        )
    found.sort(key=lambda indices: (len(indices), sorted(indices)))
    return logic._replace(minimal_sets=tuple(map(statements, found)))


def _conditions(rule: Sides, engine: Engine) -> tuple[ConditionMet, ...]:
    """Only the third can hold of a negative rule."""
    ways = [way for way in engine.conditions(rule.x, rule.y) if way.number == 3 or not rule.negated]
    return tuple(
        ConditionMet(number, tuple(map(engine.theory.statement, next(alike).implications)))
        for number, alike in groupby(ways, key=lambda way: way.number)
    )
