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
from kbr.proofs.record import citation
from kbr.pruning.reductions.significance import FisherTest
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import Deviation

_CONDITIONS_OF_DEFINITION_4 = {
    1: "part of the conclusion is known",
    2: "the conclusion follows in two steps",
    3: "one condition follows from the others",
    4: "one part of the conclusion follows from another",
}


def text_of(facts: Facts) -> str:
    """The whole explanation, as `kbr why` prints it."""
    paragraphs = [
        headline(facts),
        _summary_table(facts),
        *_safeguard_and_reduction_paragraphs(facts),
        *_proof_paragraphs(facts),
        *_definition4_paragraphs(facts),
        *_statement_set_paragraphs(facts),
    ]
    if not facts.reasons:
        paragraphs += _why_not_paragraphs(facts)
    if facts.surprise:
        title = "The rule is a surprise, since the knowledge proves otherwise:"
        paragraphs.append(_section(title, [str(facts.surprise)]))
    if facts.measured:
        paragraphs.append(_section("The statements in the data:", map(_format_claim, facts.measured)))
    return printable("\n\n".join(paragraphs))


def headline(facts: Facts) -> str:
    """The verdict and its chief reason, in one sentence."""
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
        proved = facts.surprise.conclusion
        verb = "rules out" if proved.negated else "expects"
        return f"Not redundant, and a surprise: the knowledge {verb} {format_items(proved.right)}."
    if facts.redundant_under == "closure":
        return "Not redundant: it meets none of the four conditions of Definition 4."
    return "Not redundant: the knowledge explains no part of this rule."


def near_miss_sentence(miss: NearMiss) -> str:
    return f"{citation(miss.statement)} bears on {miss.toward}, but lacks {format_items(miss.lacked)}."


def miss_clauses(standing: Standing, facts: Facts) -> list[str]:
    """A clause for each reason why a rule is not among the rules of the run."""
    return [_miss_clause(miss, facts) for miss in standing.misses]


def safeguard_paragraph(facts: Facts) -> str:
    """Why the rule is spared, or passes as a base rate. It is empty for any other rule."""
    standing = facts.standing
    if standing.exception:
        return _exception_paragraph(standing.exception)
    if standing.outcome == Outcome.UNBACKED:
        return (
            "It is unbacked: what the knowledge concludes about it holds in the data\n"
            f"below confidence {facts.premises.threshold:g}, so the rule is news."
        )
    if standing.outcome == Outcome.STRANDED:
        remedy = " --rewrite adds the core." if facts.core_standing else ""
        return f"Its core is not among the rules, so nothing else would say it.{remedy}"
    if standing.outcome == Outcome.KEPT and not facts.rule.antecedent:
        return "A rule with no condition is a base rate, which pruning lets pass."
    return ""


def _exception_paragraph(exception: Deviation) -> str:
    """The rule that an exception differs from, and what each further condition does to the confidence."""
    opening = (
        f"It is an exception to the {'known rule' if exception.is_known else 'core'} {exception.stand_in}"
    )
    if exception.stand_in_share:
        opening += f", which holds for {exception.stand_in_share}"
    lines = [f"{opening}:"]
    for item, without, p_value in exception.conditions:
        verb = "lifts" if exception.share.confidence > without.confidence else "lowers"
        p = f"p = {p_value:.2g}" if p_value else "p < 1e-300"
        lines.append(f"  {item} {verb} the confidence from {without} to {exception.share}, with {p}")
    lines.append(f"By Fisher's one-sided test, p must be below {exception.level:.2g} to rule out chance.")
    return "\n".join(lines)


def _miss_clause(miss: Miss, facts: Facts) -> str:
    """One reason why a rule was not mined, naming the option that decides it."""
    mining, value, count = facts.run.options.mining, miss.value, int(miss.value)
    rows = facts.run.data.size if facts.run.data else 0
    support = DEFAULT_SUPPORT if mining.support is None else mining.support
    flag = "--min-count" if mining.min_count else f"--support {support:g}"
    rows_needed = f"{flag} asks for {mining.least_rows(rows):,}"
    clauses = {
        "min_count": f"it holds in {count:,} of {counted(rows, 'row')}, and {rows_needed}",
        "confidence": f"its confidence, {_below(value, mining.least_confidence, '--confidence')}",
        "min_lift": f"its lift, {_below(value, mining.min_lift or 0, '--min-lift')}",
        "min_length": f"it has {count} items, under --min-length {mining.min_length}",
        "max_length": f"it has {count} items, over --max-length {mining.max_length}",
        "max_consequent": f"it concludes {count} items, over --max-consequent {mining.max_consequent}",
        "target": f"its conclusion is not the --target, {' or '.join(mining.target)}",
        "min_inference": f"its inference support is below --min-inference {mining.min_inference}",
        "basis": f"it is not in --basis {mining.basis}",
        "negative": "negative rules are mined only with --negative",
        "denied_count": f"what it denies holds in {counted(count, 'row')}, and {rows_needed}",
        "shared_attribute": "its sides share an attribute that has one value in a row",
        "chance": "its sides occur together no less often than by chance",
        "condition": "it has no condition",
        "absence": "it has a condition with `not`, which is mined only as a defined item",
        "saved": "it is not among the rules read",
    }
    return clauses[miss.cause]


def _below(value: float, threshold: float, flag: str) -> str:
    """`0.79, is below --confidence 0.8`, with enough digits to see that it is."""
    rounded = f"{value:.4g}"
    shown = rounded if float(rounded) < threshold else str(value)
    return f"{shown}, is below {flag} {threshold:g}"


def _summary_table(facts: Facts) -> str:
    """The rule, its measures, its status and its core, in two aligned columns."""
    rows = [
        ("Rule", str(facts.rule)),
        ("Measures", _format_measures(facts.rule)),
        ("Criterion", facts.criterion),
        ("Redundant items", format_items(reason.item for reason in facts.reasons)),
        ("Never mined", "; ".join(miss_clauses(facts.standing, facts))),
        ("Status", _format_status(facts.standing) + _proviso(facts)),
        ("Core", _format_core(facts)),
    ]
    return "\n".join(aligned(((f"{name}:", text) for name, text in rows if text), gap=" "))


def _format_measures(rule: Rule) -> str:
    figures = [(name, getattr(rule, name)) for name in USUAL_MEASURES]
    return ", ".join(f"{name} {_format_figure(value)}" for name, value in figures if value is not None)


def _format_figure(value: float) -> str:
    """A count in full, or another figure to four digits. What falls short of 1 is never rounded up to it."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{min(value, 0.9999) if value < 1 else value:.4g}"


def _format_status(standing: Standing) -> str:
    """`kept`, `spared` or `pruned`, with the option or the safeguard that decided it."""
    status = standing.outcome.status
    if standing.added:
        status = f"added by --rewrite and {status}"
    if standing.reduced_by:
        return f"{status} by --reduce {standing.reduced_by}"
    return f"{status} (safeguard: {standing.safeguard})" if standing.safeguard else status


def _proviso(facts: Facts) -> str:
    """A remark on the status if no real run gave it, since the rule is not mined or there is no input."""
    if facts.standing.misses:
        return ", had it been among the rules"
    if facts.standing.outcome >= Outcome.PRUNED and facts.run.source is None:
        return " by logic alone"
    return ""


def _format_core(facts: Facts) -> str:
    """The core of a redundant rule and what became of it. It is empty for any other rule."""
    core = facts.core
    if core is None:
        return ""
    if not core.consequent:
        return "none: the rule is wholly known"
    if not core.antecedent:
        return f"none: all that is left is the base rate of {format_items(core.consequent)}"
    if facts.core_standing is None:
        return "the rule itself"
    if misses := miss_clauses(facts.core_standing, facts):
        return f"{core}   never mined: {'; '.join(misses)}"
    return f"{core}   {_format_status(facts.core_standing)}"


def _safeguard_and_reduction_paragraphs(facts: Facts) -> Iterator[str]:
    """What a safeguard or a reduction did with the rule, and which rules stand for it."""
    standing = facts.standing
    if paragraph := safeguard_paragraph(facts):
        yield paragraph
    if standing.instead:
        yield _section("In place of that core, this rule is spared:", [_with_measures(standing.instead)])
    if standing.failed_test:
        yield _failed_test_paragraph(standing.failed_test)
    if standing.witnesses:
        title = f"--reduce {standing.reduced_by} removed it in favour of:"
        yield _section(title, map(_with_measures, standing.witnesses))


def _failed_test_paragraph(test: FisherTest) -> str:
    """Why `--reduce significant` removed the rule."""
    if not test.share.rows:
        return "No row holds its conditions."
    return (
        f"The condition {test.item} may not matter: the confidence is {test.share} with it, "
        f"and {test.without} without.\nBy Fisher's one-sided test, p = {test.p_value:.2g}, "
        f"and it must be below {test.level:.2g} to rule out chance."
    )


def _with_measures(rule: Rule) -> str:
    return f"{rule}   {_format_measures(rule)}".rstrip()


def _proof_paragraphs(facts: Facts) -> Iterator[str]:
    """A proof for each redundant item, or the one that a statement which was set aside would give."""
    for argument in facts.reasons:
        assumption = ", with the rule under test assumed" if argument.assumes(facts.rule) else ""
        yield _section(f"Proof that {argument.item} is redundant{assumption}:", _proof_lines(argument, facts))
    if restored := facts.restored:
        yield _section(f"With --trust, {restored.item} would be redundant:", _proof_lines(restored, facts))


def _proof_lines(argument: Argument, facts: Facts) -> Iterator[str]:
    """A proof, and then how far the data bear out its last line."""
    yield str(argument.proof)
    if share := argument.share:
        threshold = facts.premises.threshold
        # A link claims no confidence, so it cannot fall short.
        is_weak = share.confidence < threshold and argument.proof.conclusion.by != "link"
        shortfall = f", which is below confidence {threshold:g}" if is_weak else ""
        yield f"In the data, line {len(argument.proof.lines)} holds for {share}{shortfall}."


def _definition4_paragraphs(facts: Facts) -> Iterator[str]:
    """The conditions of Definition 4 that the rule meets, or that it is redundant without meeting any."""
    # A link removes its rule under every criterion.
    is_linked = any(reason.proof.conclusion.by == "link" for reason in facts.reasons)
    if facts.conditions:
        lines = (
            f"condition {number}: {_CONDITIONS_OF_DEFINITION_4[number]}, by {_citations(statements)}"
            for number, statements in facts.conditions.items()
        )
        yield _section("Definition 4:", lines)
    elif facts.reasons and not facts.rule.negated and not is_linked:
        yield "No condition of Definition 4 holds: --criterion definition4 would keep the rule."


def _statement_set_paragraphs(facts: Facts) -> Iterator[str]:
    """The smallest set of statements that makes the rule redundant, and every minimal one, if asked for."""
    if fewest := facts.fewest:
        lines = (f"{citation(statement)}   {statement}" for statement in fewest)
        yield _section(f"Fewest statements that suffice ({len(fewest):,}):", lines)
    if sets := facts.minimal_sets:
        title = f"{counted(len(sets), 'minimal set')}. To get the rule back, retract a statement of each:"
        yield _section(title, map(_citations, sets))


def _why_not_paragraphs(facts: Facts) -> Iterator[str]:
    """For a rule that is not redundant: what its conditions lead to, and what would have made it so."""
    closure = format_items(facts.closure)
    if len(facts.closure) <= len(facts.rule.antecedent):
        closure = f"{closure}   (nothing added)".strip()
    yield _section("Closure of the conditions:", [closure])
    if nearest := facts.nearest:
        yield _section("Nearest statement:", [str(nearest.statement), near_miss_sentence(nearest)])
    elif not (facts.redundant_under or facts.restored):
        yield "No statement comes near: none leads to an item of this rule from other items."
    if facts.redundant_under:
        how = "follows longer chains" if facts.redundant_under == "closure" else "assumes the rule under test"
        yield f"It is redundant under --criterion {facts.redundant_under}, which {how}."


def _format_claim(claim: Claim) -> str:
    """One part of a statement, after its citation, with its confidence in the data."""
    if claim.confidence is None:
        figure = "cannot be measured, so it is used as written"
    else:
        figure = f"confidence {_format_figure(claim.confidence)}"
        if claim.set_aside:
            figure += ", so it is set aside"
    return f"{citation(claim.statement)}   {claim}   {figure}"


def _section(title: str, lines: Iterable[str]) -> str:
    """A title, and the lines indented under it."""
    return title + "\n" + indent("\n".join(lines), "  ")


def _citations(statements: Iterable[Statement]) -> str:
    return ", ".join(map(citation, statements))
