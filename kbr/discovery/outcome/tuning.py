"""Moving the cuts of a group to their best places."""

import numpy as np

from kbr.discovery.features import BLANK, NumberFeature, Selector, rows_of
from kbr.discovery.glm import sums_by
from kbr.discovery.outcome.beam import Beam
from kbr.discovery.outcome.subgroups import Subgroup


def tuned(subgroup: Subgroup, beam: Beam, anywhere: bool) -> Subgroup:
    """Each cut in turn is moved to where the group scores best, given the others (coordinate ascent).

    A cut stays among the candidate cuts of its feature, unless it may go `anywhere` between two values.
    """
    selectors = list(subgroup.selectors)
    movable = [place for place, selector in enumerate(selectors) if _has_a_cut(selector)]
    # The first cut is placed again, now that the others have moved.
    for place in movable + movable[:1] if len(movable) > 1 else movable:
        others = selectors[:place] + selectors[place + 1 :]
        selectors[place] = _best_cut(selectors[place], others, subgroup.sign, beam, anywhere)
    return Subgroup(tuple(selectors), subgroup.sign)


def _has_a_cut(selector: Selector) -> bool:
    return isinstance(selector.feature, NumberFeature) and selector.low != BLANK and selector.feature.top > 2


def _best_cut(selector: Selector, others: list[Selector], sign: int, beam: Beam, anywhere: bool) -> Selector:
    feature, figures = selector.feature, beam.residuals.figures
    assert isinstance(feature, NumberFeature)
    levels = feature.levels
    if others:
        rows = np.flatnonzero(rows_of(others, len(levels)))
        levels, figures = levels.take(rows), figures.take(rows, axis=1)
    levels = levels.astype(np.intp)
    by_level = np.array([sums_by(levels, figure, feature.level_count) for figure in figures])
    running_sums = np.cumsum(by_level[:, 1 : feature.top + 1], axis=1)
    cuts = np.arange(1, feature.top) if anywhere else feature.cuts
    is_upper_end = selector.low == 1
    below = running_sums[:, cuts - 1]
    sums = below if is_upper_end else running_sums[:, -1:] - below
    scores = sign * beam.residuals.scores(sums, beam.least_rows, beam.least_effect)
    if scores.max() <= 0:
        return selector
    # Where the other conditions leave a gap in the values, several cuts select the same rows.
    tied = cuts[scores >= scores.max() * (1 - 1e-9)]
    cut = int(tied[len(tied) // 2])
    return Selector(feature, 1, cut) if is_upper_end else Selector(feature, cut + 1, feature.top)
