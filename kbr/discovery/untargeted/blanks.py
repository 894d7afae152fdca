"""Which cells are blank, and which questions are skipped together.

A blank is not a no, so a test leaves out the rows in which either of its columns is blank. In a column of
ticks a blank does mean no, except in the rows that skipped the whole block of questions to which it belongs.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.discovery.features import CategoryFeature, Feature, ItemFeature
from kbr.discovery.records import SkippedQuestions
from kbr.discovery.table import FeatureTable
from kbr.runtime.arrays import Flags, Ratios

_CORRELATION_IN_A_BLOCK = 0.7  # Of the blanks of two columns.
_CORRELATION_WITH_A_GATE = 0.7
_LEAST_MISSED_TICKS = 5  # So many ticks would have fallen in the skipped rows by chance.
_MOST_STRAY_TICKS = 0.05  # As a share of those.
_SHARE_OF_A_GATE = 0.9  # A tick that nearly all other rows have is the question that leads to the block.


class _Block(NamedTuple):
    features: list[Feature]
    is_skipped: Flags


def blanks_of(
    table: FeatureTable, features: Sequence[Feature], min_count: int
) -> tuple[dict[Feature, Flags], list[SkippedQuestions]]:
    """The blank rows of each feature that has any, and the blocks of questions that are skipped together."""
    columns = (feature for feature in features if not isinstance(feature, ItemFeature))
    blanks = {feature: rows for feature in columns if (rows := table.unanswered(feature)).any()}
    often_blank = {feature: rows for feature, rows in blanks.items() if min_count <= rows.sum() < table.size}
    ticks = [feature for feature in table.basket_features if feature.name]
    skipped = []
    for block in _blocks(often_blank):
        own_ticks = [tick for tick in ticks if _is_skipped_with(tick, block.is_skipped)]
        for tick in own_ticks:
            blanks[tick] = blanks.get(tick, False) | (block.is_skipped & (tick.levels == 0))
        names = tuple(dict.fromkeys(feature.name for feature in [*block.features, *own_ticks]))
        if len(names) > 1:
            others = [feature for feature in features if feature.name not in names]
            skipped.append(SkippedQuestions(names, int(block.is_skipped.sum()), _gate(block, others)))
    return blanks, skipped


def _blocks(blanks: dict[Feature, Flags]) -> Iterator[_Block]:
    """Each column, with the later ones whose blanks closely follow its own. A skipped row lacks them all."""
    features = list(blanks)
    if not features:
        return
    correlations = np.atleast_2d(np.corrcoef(np.array(list(blanks.values())), dtype=np.float32))
    is_free = np.ones(len(features), np.bool_)
    for first in range(len(features)):
        if is_free[first]:
            places = np.flatnonzero(is_free & (correlations[first] >= _CORRELATION_IN_A_BLOCK))
            is_free[places] = False
            members = [features[place] for place in places]
            yield _Block(members, np.logical_and.reduce([blanks[member] for member in members]))


def _is_skipped_with(tick: Feature, is_skipped: Flags) -> bool:
    """Whether a box is all but never ticked in the skipped rows, where chance would have put ticks."""
    is_ticked = tick.levels > 0
    share_elsewhere = is_ticked[~is_skipped].mean()
    missed = share_elsewhere * is_skipped.sum()
    is_absent = is_ticked[is_skipped].sum() <= _MOST_STRAY_TICKS * missed
    return bool(is_absent and missed >= _LEAST_MISSED_TICKS and share_elsewhere < _SHARE_OF_A_GATE)


def _gate(block: _Block, others: Sequence[Feature]) -> Item | None:
    """The answer that goes closely with skipping the block, such as `[has_pet].[no]`, if there is one."""
    best, gate = _CORRELATION_WITH_A_GATE, None
    for feature in others:
        if isinstance(feature, CategoryFeature) and feature.labels:
            correlations = _correlations_with_values(block.is_skipped, feature)
            if correlations.max() > best:
                best, gate = (
                    correlations.max(),
                    Item(feature.name, feature.labels[int(correlations.argmax())]),
                )
    return gate


def _correlations_with_values(flags: Flags, feature: CategoryFeature) -> Ratios:
    """The phi coefficient of some flags with each value of a column."""
    size, share = len(flags), flags.mean()
    both = np.bincount(feature.levels[flags], minlength=feature.level_count)[1:] / size
    shares = feature.level_rows[1:] / size
    return (both - share * shares) / np.sqrt(share * (1 - share) * shares * (1 - shares) + 1e-12)
