"""An explanation in words: one plain sentence, and then a paragraph for each thing that bears on it."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from kbr.core.items import spell_items
from kbr.core.rules import Rule
from kbr.explain.why.facts import Facts, Fate, Measured
from kbr.explain.why.near_misses import NearMiss
from kbr.knowledge.statements import Statement
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import counted, printable
from kbr.proofs import Proof
from kbr.proofs.record import citation

_CONDITIONS = {
    1: "part of the conclusion is known",
    2: "the conclusion follows in two steps",
    3: "one condition follows from the others",
    4: "one part of the conclusion follows from another",
}


def text_of(facts: Facts) -> str:
    parts = (_summary, _removal, _proofs, _definition4, _statement_sets, _why_not, _surprise, _measurements)
    paragraphs = [headline(facts), *(paragraph for part in parts for paragraph in part(facts))]
    return printable("\n\n".join(paragraphs))


def headline(facts: Facts) -> str:
    logic, fate = facts.logic, facts.fate
    if logic.reasons:
        verdict = "Redundant, but spared" if fate.status == "spared" else "Redundant"
        sentence = logic.reasons[0].sentence(facts.rule)
        return f"{verdict}: {sentence[0].lower()}{sentence[1:]}"
    if fate.reduction:
        return f"Not redundant under the knowledge, but removed by --reduce {fate.reduction}."
    if facts.restored:
        return "Not redundant: the data do not bear out the knowledge that would explain it."
    if logic.surprise:
        return f"Not redundant, and a surprise: {_expectation(logic.surprise)}."
    if logic.redundant_under == "closure":
        return "Not redundant: it meets none of the four conditions of Definition 4."
    return "Not redundant: the knowledge explains no part of this rule."


def near_miss_sentence(miss: NearMiss) -> str:
    return f"{citation(miss.statement)} bears on {miss.toward}, but lacks {spell_items(miss.lacked)}."


def _summary(facts: Facts) -> Iterator[str]:
    rows = [
        ("Rule", str(facts.rule)),
        ("Measures", _measures(facts.rule)),
        ("Criterion", facts.criterion),
        ("Redundant items", spell_items(reason.item for reason in facts.logic.reasons)),
        ("Never mined", "; ".join(facts.fate.absences)),
        ("Status", _status(facts.fate) + _proviso(facts)),
        ("Core", _core(facts)),
    ]
    width = max(len(name) for name, text in rows if text) + 1
    yield "\n".join(f"{name + ':':<{width}} {text}" for name, text in rows if text)


def _measures(rule: Rule) -> str:
    figures = [(name, getattr(rule, name)) for name in USUAL_MEASURES]
    return ", ".join(f"{name} {_figure(value)}" for name, value in figures if value is not None)


def _figure(value: float) -> str:
    """What falls short of 1 is never rounded up to it."""
    return f"{value:,}" if isinstance(value, int) else f"{min(value, 0.9999) if value < 1 else value:.4g}"


def _status(fate: Fate) -> str:
    status = "added by --rewrite and " + fate.status if fate.added else fate.status
    if fate.reduction:
        return f"{status} by --reduce {fate.reduction}"
    return f"{status} (safeguard: {fate.safeguard})" if fate.safeguard else status


def _proviso(facts: Facts) -> str:
    if facts.fate.absences:
        return ", had it been among the rules"
    return " by logic alone" if facts.fate.status == "pruned" and not facts.has_input else ""


def _core(facts: Facts) -> str:
    core = facts.core
    if core is None:
        return ""
    if not core.consequent:
        return "none: the rule is wholly known"
    if not core.antecedent:
        return f"none: all that is left is the base rate of {spell_items(core.consequent)}"
    if facts.core_fate is None:
        return "the rule itself"
    absences = "; ".join(facts.core_fate.absences)
    return f"{core}   " + (f"never mined: {absences}" if absences else _status(facts.core_fate))


def _removal(facts: Facts) -> Iterator[str]:
    fate = facts.fate
    if fate.grounds:
        yield fate.grounds
    if fate.witnesses:
        rules = (f"{rule}   {_measures(rule)}".rstrip() for rule in fate.witnesses)
        yield _section(f"--reduce {fate.reduction} removed it in favour of:", rules)


def _proofs(facts: Facts) -> Iterator[str]:
    for reason in facts.logic.reasons:
        assumption = ", with the rule under test assumed" if reason.assumes(facts.rule) else ""
        yield _section(f"Proof that {reason.item} is redundant{assumption}:", [str(reason.proof)])
    if facts.restored:
        title = f"With --trust, {facts.restored.item} would be redundant:"
        yield _section(title, [str(facts.restored.proof)])


def _definition4(facts: Facts) -> Iterator[str]:
    if facts.logic.conditions:
        yield _section(
            "Definition 4:",
            (
                f"condition {number}: {_CONDITIONS[number]}, by {_cited(statements)}"
                for number, statements in facts.logic.conditions
            ),
        )
    elif facts.redundant and not facts.rule.negated:
        yield "No condition of Definition 4 holds: --criterion definition4 would keep the rule."


def _statement_sets(facts: Facts) -> Iterator[str]:
    if fewest := facts.logic.fewest:
        yield _section(f"Fewest statements that suffice ({len(fewest):,}):", map(_quoted, fewest))
    if sets := facts.logic.minimal_sets:
        title = f"{counted(len(sets), 'minimal set')}. To get the rule back, retract a statement of each:"
        yield _section(title, map(_cited, sets))


def _why_not(facts: Facts) -> Iterator[str]:
    logic = facts.logic
    if facts.redundant:
        return
    added = logic.closure[len(facts.rule.antecedent) :]
    yield _section(
        "Closure of the conditions:",
        [f"{spell_items(logic.closure)}   {'' if added else '(nothing added)'}".strip()],
    )
    if logic.nearest:
        yield _section(
            "Nearest statement:", [str(logic.nearest.statement), near_miss_sentence(logic.nearest)]
        )
    elif not (logic.redundant_under or facts.restored):
        yield "No statement comes near: none leads to an item of this rule from other items."
    if logic.redundant_under:
        how = "follows longer chains" if logic.redundant_under == "closure" else "assumes the rule under test"
        yield f"It is redundant under --criterion {logic.redundant_under}, which {how}."


def _surprise(facts: Facts) -> Iterator[str]:
    if proof := facts.logic.surprise:
        yield _section("The rule is a surprise, since the knowledge proves otherwise:", [str(proof)])


def _expectation(proof: Proof) -> str:
    shown = proof.conclusion
    return f"the knowledge {'rules out' if shown.negated else 'expects'} {spell_items(shown.right)}"


def _measurements(facts: Facts) -> Iterator[str]:
    if facts.measured:
        yield _section("The statements in the data:", map(_measurement, facts.measured))


def _measurement(part: Measured) -> str:
    if part.confidence is None:
        figure = "cannot be measured, so it is used as written"
    else:
        figure = f"confidence {_figure(part.confidence)}" + ", so it is set aside" * part.set_aside
    return f"{citation(part.statement)}   {part.claim}   {figure}"


def _section(title: str, lines: Iterable[str]) -> str:
    return title + "\n" + indent("\n".join(lines), "  ")


def _cited(statements: Iterable[Statement]) -> str:
    return ", ".join(map(citation, statements))


def _quoted(statement: Statement) -> str:
    return f"{citation(statement)}   {statement}"
