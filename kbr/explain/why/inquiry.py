"""Gathering the facts about one rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbr.core.rules import Rule, RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine
from kbr.engines.proving import sides_of
from kbr.explain.why.facts import Facts, Logic, Measured
from kbr.explain.why.logic import logic_of, with_statement_sets
from kbr.explain.why.standing import ONLY, pruned_alone, standing_of
from kbr.pruning.arguments import Argument, Arguments
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.verdicts import Pruning
from kbr.pruning.view import VerdictView
from kbr.run import Run


def inquire(rule: RuleTable, run: Run, premises: Premises, minimal_sets: bool = False) -> Facts:
    """`rule` is a table of one. Without an input, `premises` are bound to its own items."""
    options, theory = run.options.pruning, premises.theory
    criterion, name = options.built_in_criterion, options.engine
    alone, engine = pruned_alone(rule, run, premises), engine_named(name, theory)
    logic = logic_of(rule, engine, theory, criterion, _arguments(alone, engine))
    if logic.reasons and (minimal_sets or name == "clingo"):
        logic = with_statement_sets(logic, next(sides_of(rule)), theory, criterion, minimal_sets)

    standing, cores, core_standing = standing_of(alone, run), VerdictView(alone, ONLY).cores, None
    if cores.is_rule.any() and standing.verdict.core != standing.verdict.rule:
        core_standing = standing_of(pruned_alone(cores.rules, run, premises), run)
    restored: Sequence[Argument] = ()
    if standing.verdict.safeguard and not logic.reasons:
        trusting = pruned_alone(rule, run, replace(premises, theory=premises.written, set_aside=[]))
        restored, logic = (
            _arguments(trusting, engine_named(name, premises.written))[:1],
            logic._replace(nearest=None),
        )
    return Facts(
        criterion,
        logic,
        standing,
        core_standing,
        tuple(_measured(rule, premises, logic, restored)) if premises.claims else (),
        next(iter(restored), None),
        run.source is not None,
        run.options.mining,
        run.data.size if run.data else 0,
        premises.threshold,
    )


def _arguments(alone: Pruning, engine: Engine) -> tuple[Argument, ...]:
    arguments = Arguments(alone, engine)
    places = arguments.every(ONLY).row(0)
    return tuple(arguments.found[place] for place in places)


def _measured(
    rule: RuleTable, premises: Premises, logic: Logic, restored: Sequence[Argument]
) -> Iterator[Measured]:
    """The claims of the statements that are cited, but for alternatives that have no part in this rule."""
    written, items = premises.written, rule.sets[rule.union[0]]
    proofs = [reason.proof for reason in (*logic.reasons, *restored)] + [logic.surprise] * bool(
        logic.surprise
    )
    cited = {id(statement) for proof in proofs if proof for statement in proof.statements}
    held = set(written.items([*items, *(atom for atom, _ in NativeEngine(written).closure(items, items))]))
    if logic.nearest:
        cited.add(id(logic.nearest.statement))
        held.update(logic.nearest.lacked)
    set_aside = set(premises.set_aside)
    for claim in premises.claims:
        part = claim.implication
        statement = written.knowledge[part.statement]
        if not claim.coverage and any(map(written.knowledge.groups.members, written.items(part.left))):
            continue  # a group is measured in its members
        if id(statement) in cited and all(z in held or z.is_wildcard for z in written.items(part.left)):
            spelled = Rule(written.items(part.left), written.items(part.right), part.negated)
            yield Measured(statement, spelled, claim.confidence, claim in set_aside)
