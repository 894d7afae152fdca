"""Gathering the facts about one rule."""

from collections.abc import Iterator, Sequence

from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.proving import Reason, sides_of
from kbr.explain.why.facts import Facts, Logic, Measured
from kbr.explain.why.logic import logic_of, reasons_of, with_statement_sets
from kbr.explain.why.outcome import Hearing
from kbr.pruning.cores import Cores
from kbr.pruning.premises import Premises, engine_named


def inquire(rule: RuleTable, run: Hearing, minimal_sets: bool = False) -> Facts:
    """`rule` is a table of one, in the vocabulary of the run."""
    premises, criterion, name = run.premises, run.options.criterion, run.options.engine
    theory = premises.theory
    logic = logic_of(rule, engine_named(name, theory), theory, criterion)
    if logic.reasons and (minimal_sets or name == "clingo"):
        logic = with_statement_sets(logic, next(sides_of(rule)), theory, criterion, minimal_sets)

    fate, core, core_fate = run.fate_of(rule), None, None
    restored: Sequence[Reason] = ()
    if logic.reasons:
        cores = Cores.of(rule, NativeEngine(theory))
        (core,) = cores.rules.rules()
        if cores.is_rule[0] and core != fate.rule:
            core_fate = run.fate_of(cores.rules)
    elif premises.set_aside:
        restored = reasons_of(rule, engine_named(name, premises.written), premises.written, criterion)[:1]
        if restored:
            fate, logic = fate._replace(safeguard="set aside"), logic._replace(nearest=None)
    measured = tuple(_measured(rule, premises, logic, restored)) if premises.claims else ()
    has_input = run.source is not None
    return Facts(criterion, logic, fate, core, core_fate, measured, next(iter(restored), None), has_input)


def _measured(
    rule: RuleTable, premises: Premises, logic: Logic, restored: Sequence[Reason]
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
        if id(statement) in cited and all(z in held or z.is_wildcard for z in written.items(part.left)):
            yield Measured(statement, written.spell(part), claim.confidence, claim in set_aside)
