"""A beam search for groups of rows that lie above a fit or below it (as in Clark and Niblett's CN2, 1989).

Each round adds one condition to each group in the beam, and keeps the best few of the longer groups.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import BLANK, Feature, NumberFeature, Selector
from kbr.discovery.outcome.grid import Choices, Grid
from kbr.discovery.outcome.residuals import Residuals
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.runtime.arrays import Ratios

MOST_CONDITIONS_BELOW = 2

_MOST_WINDOWS = 2  # In one group.
_WIDEST_RANGE = 0.85  # As a share of all rows.
_CHILDREN_OF_A_GROUP = 3
# A further condition must add this much to the score, and this share of it, or the beam fills with padding.
_LEAST_GAIN = 7.0
_LEAST_RELATIVE_GAIN = 0.05


class Scored(NamedTuple):
    score: float
    subgroup: Subgroup
    gain: float = math.inf  # What the selector that was added last adds to the score.


class Beam(NamedTuple):
    """The search of one fit's residuals."""

    grid: Grid
    residuals: Residuals
    most_conditions: int
    least_rows: int
    least_effect: float = 0.0  # Groups that seem weaker are passed over.

    def singles(self) -> list[Scored]:
        """The best condition of each family in each direction, windows included. The best come first."""
        all_rows = np.ones(self.residuals.response.size, np.bool_)
        running_sums = self.grid.running_sums([all_rows], self.residuals.figures)[:, 0]
        found = []
        for choices in (self.grid.plain, self.grid.windows):
            scores = self._scores(choices, running_sums)
            for sign in (1, -1):
                best = self._best_of_families(choices, sign * scores, above=1.0)
                found += [Scored(score, Subgroup(_open_ended(selector), sign)) for score, selector in best]
        found = [each for each in found if not _is_nearly_all_numbers(each.subgroup)]
        return sorted(found, key=lambda each: -each.score)

    def longer(self, starts: Sequence[Scored], width: int, also: Sequence[Selector] = ()) -> list[Scored]:
        """The groups that grow from the best of `starts`, and from `also` in both directions."""
        beam, found = self._best(starts, 2 * width), []
        beam += [Scored(0.0, Subgroup(_open_ended(selector), sign)) for selector in also for sign in (1, -1)]
        seen = {each.subgroup.key for each in starts}
        while beam:
            children = [child for child in self._children(beam) if child.subgroup.key not in seen]
            seen.update(child.subgroup.key for child in children)
            beam = self._best(children, width)
            found += beam
        return found

    def _best(self, groups: Sequence[Scored], width: int) -> list[Scored]:
        """The best groups above the fit, and half as many below. They differ in more than their cuts."""
        best: dict[object, Scored] = {}
        room = Counter({1: width, -1: width // 2})
        for each in sorted(groups, key=lambda each: -each.score):
            shape = frozenset(map(_family_of, each.subgroup.selectors)), each.subgroup.sign
            if shape not in best and room[each.subgroup.sign]:
                best[shape] = each
                room[each.subgroup.sign] -= 1
        return list(best.values())

    def _children(self, beam: Sequence[Scored]) -> Iterator[Scored]:
        """For each group, the few with one more selector that score best."""
        parents = [each for each in beam if self._can_grow(each.subgroup)]
        if not parents:
            return
        # A group that is in the beam in both directions is summed once.
        distinct = {each.subgroup.selectors: each.subgroup for each in parents}
        running_sums = self.grid.running_sums(
            [each.rows() for each in distinct.values()], self.residuals.figures
        )
        scores = dict(zip(distinct, self._scores(self.grid.plain, running_sums), strict=True))
        for parent_score, parent, _ in parents:
            own = scores[parent.selectors]
            least_score = parent_score + max(_LEAST_GAIN, _LEAST_RELATIVE_GAIN * parent_score)
            room = _CHILDREN_OF_A_GROUP
            for score, selector in self._best_of_families(self.grid.plain, parent.sign * own, least_score):
                child = parent.narrowed(selector)
                if self._is_allowed(child):
                    yield Scored(score, child, score - parent_score)
                    room -= 1
                if not room:
                    break

    def _best_of_families(
        self, choices: Choices, scores: Ratios, above: float
    ) -> Iterator[tuple[float, Selector]]:
        """The best condition of each family, if it scores more than `above`. The best come first."""
        if not len(scores):
            return
        starts, ends = choices.family_starts, np.append(choices.family_starts[1:], len(scores))
        best = np.maximum.reduceat(scores, starts)
        passing = np.flatnonzero(best > above)
        for family in passing[np.argsort(-best[passing], kind="stable")].tolist():
            condition = starts[family] + scores[starts[family] : ends[family]].argmax()
            yield float(best[family]), self.grid.selector(choices, condition)

    def _scores(self, choices: Choices, running_sums: Ratios) -> Ratios:
        return self.residuals.scores(choices.sums(running_sums), self.least_rows, self.least_effect)

    def _most_conditions(self, subgroup: Subgroup) -> int:
        return self.most_conditions if subgroup.sign > 0 else min(self.most_conditions, MOST_CONDITIONS_BELOW)

    def _can_grow(self, subgroup: Subgroup) -> bool:
        """A group with all the conditions that it may have can still turn one into a window."""
        has_numbers = any(isinstance(feature, NumberFeature) for feature in subgroup.features)
        return has_numbers or len(subgroup.conditions) < self._most_conditions(subgroup)

    def _is_allowed(self, subgroup: Subgroup) -> bool:
        conditions = len(subgroup.conditions)
        return (
            conditions <= self._most_conditions(subgroup)
            and len(subgroup.selectors) - conditions <= _MOST_WINDOWS
        )


def main_parts(feature: Feature) -> list[Selector]:
    """The three commonest values of a feature, or its numbers below the middle cut and above it."""
    if isinstance(feature, NumberFeature) and feature.top > 1:
        cut = int(feature.cuts[len(feature.cuts) // 2])
        return [Selector(feature, 1, cut), Selector(feature, cut + 1, feature.top)]
    commonest = np.argsort(-feature.level_rows, kind="stable")[:3].tolist()
    occurring = (level for level in commonest if feature.level_rows[level] and feature.can_select(level))
    return [Selector(feature, level, level) for level in occurring]


def _is_nearly_all_numbers(single: Subgroup) -> bool:
    """Whether a range takes in so many rows that what it leaves out, a tail or a blank, is the finding."""
    ((feature, low, high),) = single.conditions
    rows = feature.level_rows
    return (
        isinstance(feature, NumberFeature)
        and low != BLANK
        and rows[low : high + 1].sum() > _WIDEST_RANGE * rows.sum()
    )


def _open_ended(selector: Selector) -> tuple[Selector, ...]:
    """A window as its two selectors, and any other condition as it is."""
    feature, low, high = selector
    if isinstance(feature, NumberFeature) and low > 1 and high < feature.top:
        return Selector(feature, low, feature.top), Selector(feature, 1, high)
    return (selector,)


def _family_of(selector: Selector) -> object:
    """What stays the same when the cut of a selector is moved."""
    feature, low, _ = selector
    return feature, min(low, 2) if isinstance(feature, NumberFeature) else low
