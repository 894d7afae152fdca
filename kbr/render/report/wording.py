"""The words that the report's scripts put on the page. The rest of its words stand in the templates.

A script fills the slots of a phrase. `{name}` takes a text, a number or an element, and `{count:rule}` gives
"1 rule" or "1,200 rules".
"""

from typing import NamedTuple

from kbr.pruning.verdicts import Outcome

PHRASES = {
    "rule.anyRow": "any row",
    "rule.not": "not",
    "rule.notAll": "not all of",
    "measure.count": "Rows",
    "measure.support": "Support",
    "measure.confidence": "Confidence",
    "measure.lift": "Lift",
    "trait.disputed": "disputed",
    "trait.surprise": "surprise",
    "trait.exception": "exception",
    "trait.unbacked": "unbacked",
    "trait.stranded": "stranded",
    "trait.setAside": "statement set aside",
    "trait.added": "added core",
    "cause.criterionFile": "the criterion file",
    "cause.more": "{count} more",
    "cause.findings": "{count:finding}",
    "pager.range": "{first}–{last} of {total}",
    "pager.none": "No rules",
    "pager.matching": " matching, out of {all}",
    "pager.listed": " listed",
    # Under a search box.
    "search.matching": "{count} of {all:finding} shown.",
    "search.inNoRule": "“{name}” is in the data, but in nothing that is listed here.",
    "search.noSuchName": "Nothing here is called “{name}”. It may be mistyped, too rare, or left out.",
    "search.listedAs": "This rule is {status} {link} ",
    "search.notListed": "This very rule is not listed. {link} ",
    "search.seeWhy": "See why.",
    "search.alsoKept": "The search also finds {count:kept rule}.",
    "search.alsoPruned": "The search also finds {count:pruned rule}.",
    "search.alsoFindings": "The search also finds {count:finding}.",
    "search.alsoExplained": "The search also finds {count:known or explained rule}.",
    # The answer for a rule that is not listed as it was asked.
    "answer.turned": "This is listed turned round, which is the same link: {title}.",
    "answer.opposite": "The data show the opposite: {title}.",
    "answer.rearranged": "The same items are listed with another conclusion: {title}.",
    "answer.unlisted": "This rule is not in the report",
    "answer.turnedIsListed": "Turned round, it is listed",
    # A mined rule as a sentence.
    "words.and": " and ",
    "words.rows": "rows",
    "words.rowsWith": "rows with {left}",
    "words.have": "also have {right}",
    "words.lack": "do not have {right}",
    "words.lackSome": "do not have all of {right}",
    "words.counted": "Of the {coverage} {rows}, {count} ({share}) {outcome}.",
    "words.share": "Of the {rows}, {share} {outcome}.",
    "words.unmeasured": "As a rule, {rows} {outcome}.",
    "words.base": " Of all rows, {share} do.",
    "words.baseLack": " Of all rows, {share} do not.",
    # The rest of the dialog.
    "verdict.disputed": "The engines disagree on this rule, so its verdict cannot be trusted.",
    "verdict.added": "It is the core of a redundant rule, and was added because the rules lacked it.",
    "verdict.baseRate": "A rule with no condition is a base rate, which pruning lets pass.",
    "verdict.setAside": "It would be redundant, but for {link}.",
    "verdict.setAsideLink": "knowledge that the data do not bear out",
    "verdict.reducedBy": "Removed by {option}",
    "verdict.witnesses": "In favour of",
    "shift.rise": "{item} lifts the confidence from {before} to {after}.",
    "shift.fall": "{item} lowers the confidence from {before} to {after}.",
    "shift.share": "{share} ({hits} of {rows})",
    "shift.noRow": "no row",
    "proof.known": "What the knowledge already says",
    "proof.redundant": "By logic alone it is redundant",
    "proof.several": "{title}: {count:item}, each with its proof",
    "proof.surprise": "Why it is a surprise",
    "proof.diagram": "The proof as a diagram",
    "proof.tooLong": "A chain of {count:statement} is too long to draw.",
    "core.heading": "Its core: what is left without the known parts",
    "core.withheld": "A rule that this report was asked to leave out.",
    "core.nothing": "Nothing: the rule is wholly known.",
    "core.baseRate": "Only how common this is in all rows: {core}",
    "core.itself": "The rule itself.",
    "core.absent": "Not among the rules of this run.",
    "finding.allowsFor": "The comparison allows for",
    "finding.followsFrom": "It follows from",
    "finding.against": "It goes against",
    "finding.variants": "Its variants: other values of the same columns",
    # The charts.
    "plot.all": "{count} plotted. Click a dot to open its rule.",
    "plot.lacking": "{count} plotted; {lacking} without support or confidence.",
    "plot.bestOf": "Best of {size} here: ",
    "plot.curve": "{ratio} with {size} of {total:statement}",
    "plot.statements": "Statements",
    "plot.pruned": "Pruned",
    "map.hint": "Point at a name or a link.",
    "map.lacking": "Point at a name or a link. There is no room for {lacking:weaker finding}.",
    # Marks.
    "mark.button": "I already know this",
    "mark.adds": "adds {lines}",
    "mark.remove": "Remove",
    "mark.copied": "Copied.",
    "mark.selected": "The lines are selected. Press Ctrl+C or ⌘C to copy them.",
    "mark.forgetful": "This browser will not remember your marks. Download them before you leave.",
}


class OutcomeWords(NamedTuple):
    """What the dialog says of all the rules that share an outcome."""

    title: str
    verdict: str = ""


_WHY_PRUNED = "Why this rule was pruned"
PRUNING_OUTCOMES = {
    Outcome.KEPT: OutcomeWords("A kept rule", "The knowledge does not make this rule redundant."),
    Outcome.EXCEPTION: OutcomeWords(
        "Spared as an exception", "The knowledge says that this adds nothing, but in the data it matters:"
    ),
    Outcome.UNBACKED: OutcomeWords(
        "Spared as unbacked",
        "The knowledge leads to this rule, but only by a step that the data do not bear out.",
    ),
    Outcome.STRANDED: OutcomeWords(
        "Spared as stranded", "Its core is not among the rules, so nothing else would say it."
    ),
    Outcome.PRUNED: OutcomeWords(_WHY_PRUNED),
    Outcome.REDUCED: OutcomeWords(_WHY_PRUNED),
    Outcome.UNPROVED: OutcomeWords(_WHY_PRUNED, "The criterion file of this run removed it, with no proof."),
}

FINDING_OUTCOMES = {
    "finding": OutcomeWords(
        "A finding", "The difference is no chance, and nothing that you know or were shown accounts for it."
    ),
    "variant": OutcomeWords(
        "A variant of a finding", "It is about the same columns as a stronger rule, which stands for it."
    ),
    "explained": OutcomeWords(
        "No finding, since it is explained", "What is left over is chance, or too weak to count."
    ),
    "known": OutcomeWords("No finding, since it is known", "The knowledge already links these."),
}

REDUCTION_REASONS = {
    "minmax": "Another rule concludes as much from no more conditions, with the same support and confidence.",
    "reliable": "Another rule concludes as much from no more conditions, with at least this confidence.",
    "representative": "Another rule concludes as much from no more conditions.",
    "improvement": (
        "A rule with fewer conditions reaches this conclusion, and the extra ones gain too little confidence."
    ),
    "significant": (
        "One of its conditions raises the confidence by no more than chance could, "
        "given how many rules were possible."
    ),
    "metarules": "Another rule has this conclusion, and applies to every row that this one applies to.",
    "lift": "Another rule has the same items, support and confidence, and a higher lift.",
    "swapped": "The same rule read backwards has at least this confidence.",
    "synonyms": "Another rule says the same with items that, by the knowledge, mean the same.",
    "split-antecedent": "Each of its conditions reaches this conclusion by itself.",
    "split-consequent": "Each of its conclusions has a rule of its own.",
    "transitive": (
        "Two other rules lead from its conditions to its conclusion, with the same support and confidence."
    ),
    "coherent": "In the data, the inference support of its conditions is below that of its conclusion.",
    "absence": "In the data, one of its sides occurs alone at least as often as both occur together.",
}

AXIOM_MEANINGS = {
    "reflexivity": "a row has the items that it has",
    "augmentation": "the same items may be added to both sides",
    "contraposition": "what leads to something that is ruled out is itself ruled out",
    "transitivity": "one step leads on to the other",
}
