"""Scores of new rows, in words."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kbr.applying.scoring import TOP_SHARE, OutcomeScores, ScoredRows
from kbr.core.items import format_items
from kbr.messages.text import counted, percent
from kbr.render.figures import amount

_MOST_MISSING_ITEMS = 3


def score_columns(scored: ScoredRows, most: int) -> dict[str, list[Any]]:
    """The `most` rows with the highest scores for the first outcome. A finding is shown by its conditions."""
    records, findings = scored.data.records, scored.findings
    assert records is not None
    rows = scored.rows[np.argsort(-scored.outcomes[0].scores[scored.rows], kind="stable")[:most]]
    columns: dict[str, list[Any]] = {"row": list(map(str, records.names(rows).to_pylist()))}
    for name, each in zip(scored.score_names(), scored.outcomes, strict=True):
        columns[name] = list(map(_format_of(each), each.scores[rows].tolist()))

    conditions = findings.vocabulary.each_of(findings.sets.take(findings.antecedent))
    marks = np.where(scored.lowers, " (lower)", "")
    texts = [format_items(items) + mark for items, mark in zip(conditions, marks, strict=True)]
    columns["findings"] = [
        "; ".join(texts[place] for place in held) for held in scored.held.take(rows).rows()
    ]
    return columns


def score_lines(scored: ScoredRows) -> Iterator[str]:
    """For each outcome the mean score and, if the outcome is known, how good the scores are."""
    for each in scored.outcomes:
        figure = _format_of(each)
        outcome = each.outcome.attribute if each.outcome.is_wildcard else each.outcome
        base = "mean" if each.outcome.is_wildcard else "base rate"
        rows, mean = counted(len(scored.rows), "row"), figure(float(each.scores.mean()))
        yield f"Scored {rows} for {outcome}: {mean} on average, where the old {base} was {figure(each.base)}."
        yield from _quality_lines(each)
    for conditions in scored.giveaways:
        yield f"The scores leave out {format_items(conditions)}, which all but gives the outcome away."
    for missing in scored.missing[:_MOST_MISSING_ITEMS]:
        yield f"The scores may be wrong. {missing}"


def _quality_lines(scores: OutcomeScores) -> Iterator[str]:
    quality, figure = scores.quality, _format_of(scores)
    if quality is None:
        return
    top, overall = figure(quality.observed_at_the_top), figure(quality.observed)
    best = f"the {TOP_SHARE:.0%} with the highest scores"
    known = f"The outcome is known in {counted(quality.rows, 'row')}."
    if scores.outcome.is_wildcard:
        yield f"{known} Its mean is {top} in {best}, against {overall} in all."
        error, base_error = figure(quality.error), figure(quality.base_error)
        yield f"A score is typically off by {error}, where the old mean would be off by {base_error}."
        return
    yield f"{known} Of {best}, {top} have it, against {overall} of all."
    if quality.auc is not None:
        yield f"A row with it outscores one without in {quality.auc:.0%} of pairs (the AUC). Chance gets 50%."


def _format_of(scores: OutcomeScores) -> Callable[[float], str]:
    """How to write a figure of this outcome: as an amount for a number, and otherwise as a percentage."""
    return amount if scores.outcome.is_wildcard else percent
