"""Inference analysis: judging a pattern by the absence of its items as well as by their presence."""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts


class Inference(NamedTuple):
    """The scores of some patterns, as numbers of rows. The fields are named as their columns are."""

    positive_score: Counts  # rows that hold the pattern, or none of its items
    negative_score: Counts  # all other rows
    inference_support: Counts  # the first less the second


def inference_of(data: LocalDataset, sets: Ragged, counts: Counts | None = None) -> Inference:
    """The scores of some patterns, given the items of each in `sets` and its count in `counts`.

    Without `counts` the patterns are the item sets themselves. Sort order makes this quickest.
    """
    holding = data.count(sets) if counts is None else counts
    lacking = count_sets(data.rows, sets, len(data.vocabulary), absent=True)
    # Every row both holds the empty set and lacks all its items, and must count only once.
    positive = np.where(sets.lengths > 0, holding + lacking, data.size)
    negative = data.size - positive
    return Inference(positive, negative, positive - negative)
