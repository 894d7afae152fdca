"""Scoring new rows by the regression that findings about an outcome were saved with."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.missing import MissingItem, diagnose, is_in_empty_column, with_defining_items
from kbr.applying.rows import distinct_records, with_own_columns
from kbr.core.arrow import arrow_lists, arrow_ratios
from kbr.core.dataset import Dataset
from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.recounting import lacking_columns
from kbr.core.rules import RuleTable
from kbr.discovery.fitted import FittedModel, GroupTerm
from kbr.discovery.table import FeatureTable
from kbr.io.columns import rule_texts
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import InputError
from kbr.runtime.arrays import Flags, Indices, Ratios

TOP_SHARE = 0.1

# A model holds log odds, which are finite only for a rate between 0 and 1.
_LEAST_RATE = 0.001


class ScoreQuality(NamedTuple):
    """How well the scores of one outcome fit the rows in which it is known."""

    rows: int
    observed: float  # The rate or the mean of those rows.
    predicted: float  # Their mean score.
    observed_at_the_top: float  # In the `TOP_SHARE` of them with the highest scores.
    error: float  # The root of the mean squared error of the scores.
    base_error: float  # The same if every row got the old base rate or mean.
    auc: float | None  # The chance that a case outscores another row. None for a number, or without both.


class OutcomeScores(NamedTuple):
    """The scores of all rows for one outcome."""

    outcome: Item
    base: float  # The rate or the mean in the old data.
    scores: Ratios
    quality: ScoreQuality | None  # None if the new data do not have the outcome.


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Each record of some data, with its scores and the findings that it holds."""

    data: Dataset
    findings: RuleTable
    rows: Indices  # The first row of each record, in the order of the file.
    outcomes: list[OutcomeScores]
    held: Ragged  # For each row of the data, places in `findings`.
    missing: list[MissingItem]  # What the model needs, and the data seem to have lost.
    giveaways: list[
        tuple[Item, ...]
    ]  # The conditions that give an outcome away, and are left out of its scores.

    def score_names(self) -> list[str]:
        """The name of each outcome's column of scores. It is just `score` if there is one outcome."""
        if len(self.outcomes) == 1:
            return ["score"]
        outcomes = (each.outcome for each in self.outcomes)
        labels = (f"not {each.absent.label}" if each.absent else each.label for each in outcomes)
        return [f"score {label.removesuffix('=')}" for label in labels]

    @property
    def lowers(self) -> Flags:
        """Whether each finding lowers its outcome, which may be the absence of what it concludes."""
        findings, absent = self.findings, {each.outcome.absent for each in self.outcomes}
        concluded = findings.vocabulary.items(findings.sets.take(findings.consequent).values.tolist())
        return findings.is_negated ^ np.array([item in absent for item in concluded], np.bool_)

    def added_columns(self, rows: Indices) -> dict[str, pa.Array]:
        """The scores of some rows, and their `findings`."""
        scores = (arrow_ratios(each.scores[rows]) for each in self.outcomes)
        columns = dict(zip(self.score_names(), scores, strict=True))
        return columns | {"findings": arrow_lists(self.held.take(rows), rule_texts(self.findings))}

    def to_arrow(self, most: int | None = None) -> pa.Table:
        """The first records, or all. A row of a table keeps its own columns, and a basket has one line."""
        records, rows = self.data.records, self.rows[:most]
        assert records is not None
        has_one_line_a_row = self.data.reading.layout != "long"
        own = records.columns(records.of_rows(rows).values) if has_one_line_a_row else {}
        return with_own_columns(records.names(rows), own, self.added_columns(rows))


def has_model(findings: RuleTable) -> bool:
    """Whether the findings keep a fitted regression, as only those about an outcome do."""
    return bool(findings.model and findings.model.get("outcomes"))


def models_of(findings: RuleTable) -> list[FittedModel]:
    """The fitted regression of each outcome that the findings are about."""
    source = (
        findings.reading.source if findings.reading and findings.reading.layout == "rules" else "This result"
    )
    if findings.model is None or not has_model(findings):
        raise InputError(
            f"{source} has no fitted model to score by. Only findings about an outcome have one, and only "
            "Parquet keeps it: kbr discover DATA --target OUTCOME -o findings.parquet"
        )
    try:
        return list(map(FittedModel.from_json, findings.model["outcomes"]))
    except (ValueError, TypeError, LookupError):
        raise InputError(f"The model in {source} is damaged. Save the findings again.") from None


def gives_away(findings: RuleTable) -> Flags:
    """Whether each finding all but gives its outcome away. `discover` keeps those out of its model."""
    if findings.imported is None or "gives_away" not in findings.imported.columns.column_names:
        return np.zeros(len(findings), np.bool_)
    return findings.measure("gives_away") > 0


def scoring_models(findings: RuleTable) -> list[FittedModel]:
    """The model by which each outcome is scored.

    A column that gives the outcome away is often filled in only afterwards, and would then score every new
    row alike. So it is used only for an outcome that has no other finding.
    """
    is_giveaway, models = gives_away(findings), []
    outcomes = findings.vocabulary.items(findings.sets.take(findings.consequent).values.tolist())
    for model in models_of(findings):
        own = np.flatnonzero([outcome.key == _item_of(model).key for outcome in outcomes])
        has_only_giveaways = len(own) > 0 and is_giveaway[own].all()
        models.append(_model_of_giveaway(findings.take(own[:1]), model) if has_only_giveaways else model)
    return models


def _item_of(model: FittedModel) -> Item:
    """What the findings of a model conclude: its outcome, or the item of which that is the absence."""
    return model.outcome.absent or model.outcome


def _model_of_giveaway(finding: RuleTable, model: FittedModel) -> FittedModel:
    """A model that gives the rows of one finding their old rate or mean, and all others theirs."""
    is_numeric = model.outcome.is_wildcard
    figures = np.concatenate(
        [finding.measure("mean" if is_numeric else "confidence"), finding.measure("expected")]
    )
    if not is_numeric:
        lowers = finding.is_negated[0] != bool(model.outcome.absent)
        rates = np.clip(1 - figures if lowers else figures, _LEAST_RATE, 1 - _LEAST_RATE)
        figures = np.log(rates / (1 - rates))
    inside, outside = figures.tolist()
    term = GroupTerm(finding.vocabulary.items(finding.sides(0)[0]), inside - outside)
    return replace(model, intercept=outside, terms=(term,))


def score_rows(
    findings: RuleTable, models: list[FittedModel], table: FeatureTable, knowledge: Knowledge
) -> ScoredRows:
    """Score each row of `table` by each model, and note which findings it holds."""
    outcomes = []
    for model in models:
        scores = model.predict(table)
        # A defined outcome holds in no row where the columns behind it are missing, but is not known there.
        sources = with_defining_items([_item_of(model)], knowledge)
        is_known = not lacking_columns(table.data, sources) and not any(
            is_in_empty_column(item, table.data) for item in sources
        )
        quality = _quality(model, scores, table) if is_known else None
        outcomes.append(OutcomeScores(model.outcome, model.base, scores, quality))

    conditions = list(findings.vocabulary.each_of(findings.sets.take(findings.antecedent)))
    holders = [np.flatnonzero(table.holding_all(items)) for items in conditions]
    places = np.repeat(np.arange(len(holders)), list(map(len, holders)))
    held = Ragged.grouped(np.concatenate([np.zeros(0, np.int64), *holders]), places, table.size)

    modelled = {item for model in models for item in model.items}
    is_left_out = gives_away(findings) & np.array(
        [not modelled.issuperset(items) for items in conditions], np.bool_
    )
    giveaways = list(compress(conditions, is_left_out))
    named = [item for items in compress(conditions, ~is_left_out) for item in items]
    missing = _suspicious_absences(list(dict.fromkeys([*named, *sorted(modelled)])), table)
    first_rows, _ = distinct_records(table.data, np.arange(table.size))
    return ScoredRows(table.data, findings, first_rows, outcomes, held, missing, giveaways)


def _suspicious_absences(items: list[Item], table: FeatureTable) -> list[MissingItem]:
    """The columns that are empty, and the values that seem to be spelled anew."""
    empty = [item for item in items if is_in_empty_column(item, table.data)]
    absent = [item for item in items if not item.is_wildcard and table.holding(item) is None]
    diagnoses = dict.fromkeys(diagnose([*empty, *absent], table.data, set(items)))
    return [each for each in diagnoses if each.item.is_wildcard or each.likely_spelling is not None]


def _quality(model: FittedModel, scores: Ratios, table: FeatureTable) -> ScoreQuality | None:
    values = table.outcome_values(model.outcome)
    if values is None or np.isnan(values).all():
        return None
    is_known = ~np.isnan(values)
    values, scores = values[is_known], scores[is_known]
    weights = (
        np.ones(len(values)) if table.data.sampling_weights is None else table.data.sampling_weights[is_known]
    )

    # Rows with one score are taken together, so that no figure depends on how ties are ordered.
    _, level_of = np.unique(scores, return_inverse=True)
    rows = np.bincount(level_of, weights).astype(np.float64)
    totals = np.bincount(level_of, weights * values).astype(np.float64)
    rows_above = rows.sum() - np.cumsum(rows)
    rows_at_the_top = np.clip(TOP_SHARE * rows.sum() - rows_above, 0, rows)
    return ScoreQuality(
        rows=len(values),
        observed=float(np.average(values, weights=weights)),
        predicted=float(np.average(scores, weights=weights)),
        observed_at_the_top=float(np.average(totals / np.where(rows > 0, rows, 1), weights=rows_at_the_top)),
        error=float(np.sqrt(np.average((values - scores) ** 2, weights=weights))),
        base_error=float(np.sqrt(np.average((values - model.base) ** 2, weights=weights))),
        auc=None if model.outcome.is_wildcard else _area_under_roc(totals, rows - totals),
    )


def _area_under_roc(cases: Ratios, others: Ratios) -> float | None:
    """The Mann-Whitney statistic, from the cases and the other rows at each rising score. Ties count half."""
    pairs = cases.sum() * others.sum()
    others_below = np.cumsum(others) - others / 2
    return float(cases @ others_below / pairs) if pairs > 0 else None
