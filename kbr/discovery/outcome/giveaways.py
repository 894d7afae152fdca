"""Columns that all but give the outcome away, such as an exit survey that only leavers fill in.

Such a column would explain every other finding, so it is listed first and then kept out of the search.
"""

import numpy as np

from kbr.discovery.glm import regress
from kbr.discovery.outcome.selection import Selection
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.discovery.outcome.tuning import tuned

# The share of the deviance that a column must account for by itself. For a number this is R².
_LEAST_SHARE_OF_DEVIANCE = 0.85
_LEAST_SHARE_OF_VARIANCE = 0.95
_LEAST_SHARE_IN_BINS = 0.5  # Of the variance. Only a column whose bins account for so much is fitted.


def find_giveaways(selection: Selection) -> list[Subgroup]:
    """The best group of each feature that accounts for nearly all of the outcome. The best come first."""
    response, criteria, expectation = selection.criteria.response, selection.criteria, selection.expectation
    if not selection.grid.features or not response.standard_deviation:
        return []
    plain = regress(response)
    beam = selection.beam(plain)
    suspects = set()
    for feature, (rows, excess, *_) in selection.grid.bin_sums(beam.residuals.figures):
        between_bins = np.sum(excess**2 / np.maximum(rows, 1)) + excess.sum() ** 2 / max(
            response.size - rows.sum(), 1
        )
        if between_bins > _LEAST_SHARE_IN_BINS * response.size * plain.variances[0] / plain.dispersion:
            suspects.add(feature)
    least_share = _LEAST_SHARE_OF_DEVIANCE if response.is_binary else _LEAST_SHARE_OF_VARIANCE
    giveaways = []
    for _, on_grid, _ in beam.singles() if suspects else ():
        if (feature := on_grid.features[0]) in suspects:
            suspects.remove(feature)
            subgroup = tuned(on_grid, beam, anywhere=True).oriented(response)
            whole = regress(response, [expectation.regressor(term).predictor for term in (subgroup, feature)])
            is_nearly_all = whole.solution.deviance <= (1 - least_share) * plain.solution.deviance
            if is_nearly_all and criteria.passes(
                expectation.effect(on_grid, plain), on_grid.sign, criteria.needed(on_grid)
            ):
                giveaways.append(subgroup)
    return giveaways
