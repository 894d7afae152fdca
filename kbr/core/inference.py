"""Inference analysis: judging a pattern by the absence of its items as well as by their presence."""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts


class Inference(NamedTuple):
    """The scores of some patterns, in rows. `_asdict()` gives them under the names of their columns."""

    positive_score: Counts  # rows that hold the pattern, or none of its items
    negative_score: Counts  # all other rows
    inference_support: Counts  # the first less the second


def inference_of(data: LocalDataset, sets: Ragged, counts: Counts | None = None) -> Inference:
    """The scores of the patterns that have the items `sets` and are held by `counts` rows.

    Without `counts` the patterns are the item sets themselves. Quickest when neighbours share a prefix.
    """
    holding = data.count(sets) if counts is None else counts
    lacking = count_sets(data.rows, sets, len(data.vocabulary), absent=True)
    positive = np.where(sets.lengths > 0, holding + lacking, data.size)  # a row does both for the empty set
    negative = data.size - positive
    return Inference(positive, negative, positive - negative)
