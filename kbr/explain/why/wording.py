"""An explanation in words: one plain sentence, and then a paragraph for each thing that bears on it."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from kbr.core.items import format_items
from kbr.core.rules import Rule
from kbr.engines.proving import Argument
from kbr.explain.why.facts import Facts
from kbr.explain.why.near_misses import NearMiss
from kbr.explain.why.standing import Standing
from kbr.explain.why.thresholds import Miss
from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import aligned, counted, printable
from kbr.options.mining import DEFAULT_SUPPORT
from kbr.proofs import Proof
from kbr.proofs.record import citation
from kbr.pruning.reductions.significance import ConditionTest
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import Deviation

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
    standing = facts.standing
    if facts.reasons:
        opening = "Redundant, but spared" if standing.outcome.safeguard else "Redundant"
        sentence = facts.reasons[0].sentence(facts.rule)
        return f"{opening}: {sentence[0].lower()}{sentence[1:]}"
    if standing.reduced_by:
        return f"Not redundant under the knowledge, but removed by --reduce {standing.reduced_by}."
    if facts.restored:
        return "Not redundant: the data do not bear out the knowledge that would explain it."
    if facts.surprise:
        return f"Not redundant, and a surprise: {_expectation(facts.surprise)}."
    if facts.redundant_under == "closure":
        return "Not redundant: it meets none of the four conditions of Definition 4."
    return "Not redundant: the knowledge explains no part of this rule."


def near_miss_sentence(miss: NearMiss) -> str:
    return f"{citation(miss.statement)} bears on {miss.toward}, but lacks {format_items(miss.lacked)}."


def miss_clauses(standing: Standing, facts: Facts) -> list[str]:
    """Why a rule is not among the rules."""
    return [_miss(miss, facts) for miss in standing.misses]


def safeguard_paragraph(facts: Facts) -> str:
    """Why the rule is spared, or passes; empty for any other rule."""
    standing = facts.standing
    if standing.exception:
        return _exception(standing.exception)
    if standing.outcome == Outcome.UNBACKED:
        return (
            "It is unbacked: what the knowledge concludes about it holds in the data\n"
            f"below confidence {facts.premises.threshold:g}, so the rule is news."
        )
    if standing.outcome == Outcome.STRANDED:
        cure = " --rewrite adds the core." if facts.core_standing else ""
        return f"Its core is not among the rules, so nothing else would say it.{cure}"
    is_base_rate = standing.outcome == Outcome.KEPT and not facts.rule.antecedent
    return "A rule with no condition is a base rate, which pruning lets pass." if is_base_rate else ""


def _exception(exception: Deviation) -> str:
    kind, share = "known rule" if exception.is_known else "core", exception.stand_in_share
    lines = (
        f"{item} {'lifts' if exception.share.confidence > without.confidence else 'lowers'} the confidence "
        f"from {without} to {exception.share}, with p {f'= {p_value:.2g}' if p_value else '< 1e-300'}"
        for item, without, p_value in exception.conditions
    )
    return "\n".join(
        [
            f"It is an exception to the {kind} {exception.stand_in}"
            + (f", which holds for {share}:" if share else ":"),
            *(f"  {line}" for line in lines),
            f"By Fisher's one-sided test, p must be below {exception.level:.2g} to rule out chance.",
        ]
    )


def _miss(miss: Miss, facts: Facts) -> str:
    mining, value, count = facts.run.options.mining, miss.value, int(miss.value)
    rows = facts.run.data.size if facts.run.data else 0
    share = DEFAULT_SUPPORT if mining.support is None else mining.support
    flag = "--min-count" if mining.min_count else f"--support {share:g}"
    support = f"{flag} asks for {mining.least_rows(rows):,}"
    return {
        "min_count": f"it holds in {count:,} of {counted(rows, 'row')}, and {support}",
        "confidence": f"its confidence, {_below(value, mining.least_confidence, '--confidence')}",
        "min_lift": f"its lift, {_below(value, mining.min_lift or 0, '--min-lift')}",
        "min_length": f"it has {count} items, under --min-length {mining.min_length}",
        "max_length": f"it has {count} items, over --max-length {mining.max_length}",
        "max_consequent": f"it concludes {count} items, over --max-consequent {mining.max_consequent}",
        "target": f"its conclusion is not the --target, {' or '.join(mining.target)}",
        "min_inference": f"its inference support is below --min-inference {mining.min_inference}",
        "basis": f"it is not in --basis {mining.basis}",
        "negative": "negative rules are mined only with --negative",
        "denied_count": f"what it denies holds in {counted(count, 'row')}, and {support}",
        "shared_attribute": "its sides share an attribute that has one value in a row",
        "chance": "its sides occur together no less often than by chance",
        "condition": "it has no condition",
        "saved": "it is not among the rules read",
    }[miss.cause]


def _below(value: float, least: float, flag: str) -> str:
    """With enough digits to see that it is."""
    shown = f"{value:.4g}" if float(f"{value:.4g}") < least else str(value)
    return f"{shown}, is below {flag} {least:g}"


def _summary(facts: Facts) -> Iterator[str]:
    rows = [
        ("Rule", str(facts.rule)),
        ("Measures", _measures(facts.rule)),
        ("Criterion", facts.criterion),
        ("Redundant items", format_items(reason.item for reason in facts.reasons)),
        ("Never mined", "; ".join(miss_clauses(facts.standing, facts))),
        ("Status", _status(facts.standing) + _proviso(facts)),
        ("Core", _core(facts)),
    ]
    yield "\n".join(aligned(((name + ":", text) for name, text in rows if text), gap=" "))


def _measures(rule: Rule) -> str:
    figures = [(name, getattr(rule, name)) for name in USUAL_MEASURES]
    return ", ".join(f"{name} {_figure(value)}" for name, value in figures if value is not None)


def _figure(value: float) -> str:
    """What falls short of 1 is never rounded up to it."""
    return f"{value:,}" if isinstance(value, int) else f"{min(value, 0.9999) if value < 1 else value:.4g}"


def _status(standing: Standing) -> str:
    status = "added by --rewrite and " * standing.added + standing.outcome.status
    if standing.reduced_by:
        return f"{status} by --reduce {standing.reduced_by}"
    return f"{status} (safeguard: {standing.safeguard})" if standing.safeguard else status


def _proviso(facts: Facts) -> str:
    if facts.standing.misses:
        return ", had it been among the rules"
    return " by logic alone" if facts.standing.outcome >= Outcome.PRUNED and facts.run.source is None else ""


def _core(facts: Facts) -> str:
    core = facts.core
    if core is None:
        return ""
    if not core.consequent:
        return "none: the rule is wholly known"
    if not core.antecedent:
        return f"none: all that is left is the base rate of {format_items(core.consequent)}"
    if facts.core_standing is None:
        return "the rule itself"
    misses = "; ".join(miss_clauses(facts.core_standing, facts))
    return f"{core}   " + (f"never mined: {misses}" if misses else _status(facts.core_standing))


def _removal(facts: Facts) -> Iterator[str]:
    standing = facts.standing
    if paragraph := safeguard_paragraph(facts):
        yield paragraph
    if standing.instead:
        yield _section("In place of that core, this rule is spared:", [_measured(standing.instead)])
    if test := standing.failed_test:
        yield _failed_test(test)
    if witnesses := standing.witnesses:
        yield _section(f"--reduce {standing.reduced_by} removed it in favour of:", map(_measured, witnesses))


def _failed_test(test: ConditionTest) -> str:
    if not test.share.rows:
        return "No row holds its conditions."
    return (
        f"The condition {test.item} may not matter: the confidence is {test.share} with it, "
        f"and {test.without} without.\nBy Fisher's one-sided test, p = {test.p_value:.2g}, "
        f"and it must be below {test.level:.2g} to rule out chance."
    )


def _measured(rule: Rule) -> str:
    return f"{rule}   {_measures(rule)}".rstrip()


def _proofs(facts: Facts) -> Iterator[str]:
    for argument in facts.reasons:
        assumption = ", with the rule under test assumed" if argument.assumes(facts.rule) else ""
        yield _section(f"Proof that {argument.item} is redundant{assumption}:", _proof(argument, facts))
    if restored := facts.restored:
        yield _section(f"With --trust, {restored.item} would be redundant:", _proof(restored, facts))


def _proof(argument: Argument, facts: Facts) -> Iterator[str]:
    yield str(argument.proof)
    if share := argument.share:
        is_weak = share.confidence < facts.premises.threshold and argument.proof.conclusion.by != "link"
        shortfall = f", which is below confidence {facts.premises.threshold:g}" if is_weak else ""
        yield f"In the data, line {len(argument.proof.lines)} holds for {share}{shortfall}."


def _definition4(facts: Facts) -> Iterator[str]:
    is_linked = any(reason.proof.conclusion.by == "link" for reason in facts.reasons)  # under any criterion
    if facts.conditions:
        yield _section(
            "Definition 4:",
            (
                f"condition {number}: {_CONDITIONS[number]}, by {_cited(statements)}"
                for number, statements in facts.conditions.items()
            ),
        )
    elif not facts.rule.negated and facts.reasons and not is_linked:
        yield "No condition of Definition 4 holds: --criterion definition4 would keep the rule."


def _statement_sets(facts: Facts) -> Iterator[str]:
    if fewest := facts.fewest:
        yield _section(f"Fewest statements that suffice ({len(fewest):,}):", map(_quoted, fewest))
    if sets := facts.minimal_sets:
        title = f"{counted(len(sets), 'minimal set')}. To get the rule back, retract a statement of each:"
        yield _section(title, map(_cited, sets))


def _why_not(facts: Facts) -> Iterator[str]:
    if facts.reasons:
        return
    added = facts.closure[len(facts.rule.antecedent) :]
    yield _section(
        "Closure of the conditions:",
        [f"{format_items(facts.closure)}   {'' if added else '(nothing added)'}".strip()],
    )
    if facts.nearest:
        yield _section(
            "Nearest statement:", [str(facts.nearest.statement), near_miss_sentence(facts.nearest)]
        )
    elif not (facts.redundant_under or facts.restored):
        yield "No statement comes near: none leads to an item of this rule from other items."
    if facts.redundant_under:
        how = "follows longer chains" if facts.redundant_under == "closure" else "assumes the rule under test"
        yield f"It is redundant under --criterion {facts.redundant_under}, which {how}."


def _surprise(facts: Facts) -> Iterator[str]:
    if proof := facts.surprise:
        yield _section("The rule is a surprise, since the knowledge proves otherwise:", [str(proof)])


def _expectation(proof: Proof) -> str:
    shown = proof.conclusion
    return f"the knowledge {'rules out' if shown.negated else 'expects'} {format_items(shown.right)}"


def _measurements(facts: Facts) -> Iterator[str]:
    if facts.measured:
        yield _section("The statements in the data:", map(_measurement, facts.measured))


def _measurement(part: Claim) -> str:
    if part.confidence is None:
        figure = "cannot be measured, so it is used as written"
    else:
        figure = f"confidence {_figure(part.confidence)}" + ", so it is set aside" * part.set_aside
    return f"{citation(part.statement)}   {part}   {figure}"


def _section(title: str, lines: Iterable[str]) -> str:
    return title + "\n" + indent("\n".join(lines), "  ")


def _cited(statements: Iterable[Statement]) -> str:
    return ", ".join(map(citation, statements))


def _quoted(statement: Statement) -> str:
    return f"{citation(statement)}   {statement}"
