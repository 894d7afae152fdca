"""How many rows meet each two splits. Both screens, of pairs and of longer rules, start from these counts."""

from collections.abc import Iterator, Sequence
from math import sqrt

import numpy as np

from kbr.core.ragged import offsets_of
from kbr.discovery.features import Feature
from kbr.discovery.untargeted.crosstabs import Crosstabs
from kbr.discovery.untargeted.mantel_haenszel import Margins
from kbr.discovery.untargeted.variables import Variables
from kbr.runtime.arrays import Counts, Indices, Ratios
from kbr.runtime.threads import batches, run_tasks

ALL_ROWS = -1  # The last line of a Gram matrix.

# Two splits that chance would bring together in fewer rows cannot be shown to avoid each other.
_LEAST_EXPECTED_TO_AVOID = 5
_MOST_DENSE_PRODUCTS = 2e10  # Beyond it, sparse data repay the import of SciPy.
_MOST_SPARSE_DENSITY = 0.04
_PAIRS_AT_ONCE = 1 << 18
_RARE_LINES_AT_ONCE = 1024


class GramLayout:
    """The lines of a Gram matrix for some features: their splits, and where each is filled if it has blanks.

    Splits are numbered from 0, feature by feature. The arrays have an entry for each split.
    """

    def __init__(self, variables: Variables, features: Sequence[Feature]) -> None:
        self.features = features
        self.splits = [split for feature in features for split in variables.splits[feature]]
        factors = [variables.split_factor(feature) for feature in features]
        has_blanks = np.array([factor.is_blank is not None for factor in factors], np.bool_)
        self.masks = [(each, each.masks[:-1] if each.is_blank is None else each.masks) for each in factors]
        split_counts = np.array([len(factor.selectors) for factor in factors], np.int64)
        self.first_split = offsets_of(split_counts)  # Of each feature.
        self.owner = np.repeat(np.arange(len(features)), split_counts)
        first_line = offsets_of(split_counts + has_blanks)
        self.line = np.arange(len(self.splits)) + (first_line - self.first_split)[self.owner]
        self.filled_line = np.where(has_blanks, first_line[1:] - 1, ALL_ROWS)[self.owner]
        self.line_count = int(first_line[-1]) + 1

    def margins(self, gram: "Ratios | SparseGram", first: Indices, second: Indices) -> Margins:
        """The two-by-two table of each pair of splits, over the rows in which both features are filled."""
        x, y, x_filled, y_filled = self.line[first], self.line[second], *self.filled_line[[first, second]]
        return Margins(gram[x, y], gram[y_filled, x], gram[x_filled, y], gram[x_filled, y_filled])


class SparseGram:
    """The Gram matrix of many rare items. It is looked up like an array.

    The lines of common splits are kept whole. Two rare splits can only be shown to go together, which takes
    `min_count` rows, so lower counts between them are dropped and read as 0.
    """

    def __init__(self, layout: GramLayout, crosstabs: Crosstabs, min_count: int) -> None:
        """Count the rows that each two conditions share, as the product M Mᵀ of a sparse matrix.

        M has a line for each condition of `layout`, and a column for each row of the data. Where the row
        meets the condition, it holds the square root of the row's weight. The counts of a common condition
        are stored densely. Those of two rare ones are stored by sorted keys, if they reach `min_count`.
        """
        from scipy.sparse import csr_array  # SciPy is slow to import, and tables do not need it.

        rows_of_lines = [*_holders_of_lines(layout, crosstabs), np.arange(crosstabs.size)]
        line_count = len(rows_of_lines)
        lengths = np.array(list(map(len, rows_of_lines)))
        rows = np.concatenate(rows_of_lines).astype(np.int32)
        roots = np.ones(len(rows)) if crosstabs.weights is None else np.sqrt(crosstabs.weights)[rows]
        matrix = csr_array((roots, rows, offsets_of(lengths)), (line_count, crosstabs.size))
        self.is_common = lengths >= sqrt(_LEAST_EXPECTED_TO_AVOID * crosstabs.size)
        self.is_common[[*layout.filled_line, ALL_ROWS]] = True
        self._rank = np.cumsum(self.is_common) - 1
        self._common_lines = (matrix[self.is_common] @ matrix.T.tocsr()).toarray()

        rare = np.flatnonzero(~self.is_common)
        rare_columns = matrix[rare].T.tocsr()

        def count_block(span: slice) -> tuple[Counts, Ratios]:
            block = (matrix[rare[span]] @ rare_columns).tocoo()
            is_kept = (block.data >= min_count) & (block.row + span.start < block.col)
            return rare[span][block.row[is_kept]] * line_count + rare[block.col[is_kept]], block.data[is_kept]

        blocks = run_tasks(count_block, batches(len(rare), _RARE_LINES_AT_ONCE), "Counting pairs")
        keys, counts = map(np.concatenate, zip(*blocks, strict=True))
        order = np.argsort(keys)
        # A last key, greater than any other, ends every search.
        self._keys = np.append(keys[order], line_count**2)
        self._counts = np.append(counts[order], 0)

    def __getitem__(self, lines: tuple[Indices, Indices]) -> Ratios:
        """The number of rows that each pair of conditions shares, given their lines in the matrix."""
        first, second = lines
        # The matrix is symmetric, and a pair is stored once: a common line first, or else the lower one.
        is_swapped = ~self.is_common[first] & (self.is_common[second] | (first > second))
        first, second = np.where(is_swapped, second, first), np.where(is_swapped, first, second)
        counts = self._common_lines[self._rank[first], second]
        # Pairs of two rare lines are looked up by their keys instead. One that was not stored counts as 0.
        is_rare = ~self.is_common[first]
        keys = first[is_rare] * len(self.is_common) + second[is_rare]
        places = self._keys.searchsorted(keys)
        counts[is_rare] = self._counts[places] * (self._keys[places] == keys)
        return counts

    def counted_pairs(self) -> tuple[Counts, Counts]:
        """The pairs of lines whose counts are kept, each with the lower line first."""
        common, other = np.nonzero(np.ones_like(self._common_lines, np.bool_))
        common = np.flatnonzero(self.is_common)[common]
        is_first_mention = ~self.is_common[other] | (common < other)
        first, second = np.divmod(self._keys[:-1], len(self.is_common))
        lower, upper = (
            np.minimum(common, other)[is_first_mention],
            np.maximum(common, other)[is_first_mention],
        )
        return np.concatenate([first, lower]), np.concatenate([second, upper])


class PairCounts:
    """The two-by-two tables of all pairs of splits of different features."""

    def __init__(self, variables: Variables, crosstabs: Crosstabs, min_count: int) -> None:
        self.layout = layout = GramLayout(variables, list(variables.splits))
        cells = crosstabs.size * layout.line_count
        is_large = cells * layout.line_count > _MOST_DENSE_PRODUCTS
        self.gram: Ratios | SparseGram
        if is_large and len(variables.table.data.rows.values) < _MOST_SPARSE_DENSITY * cells:
            self.gram = SparseGram(layout, crosstabs, min_count)
        else:
            self.gram = crosstabs.pair_counts(layout.masks)

    @property
    def test_count(self) -> int:
        """The number of pairs of splits that belong to different features."""
        split_counts = np.diff(self.layout.first_split)
        return int(split_counts.sum() ** 2 - split_counts @ split_counts) // 2

    def batches(self) -> Iterator[tuple[Counts, Counts, Margins]]:
        """The pairs that could be more than chance, some at a time, as their two splits and their tables."""
        layout = self.layout
        if isinstance(self.gram, SparseGram):
            split_of_line = np.full(layout.line_count, -1)
            split_of_line[layout.line] = np.arange(len(layout.splits))
            first, second = (split_of_line[lines] for lines in self.gram.counted_pairs())
        else:
            first, second = np.triu_indices(len(layout.splits), 1)
        for span in batches(len(first), _PAIRS_AT_ONCE):
            x, y = first[span], second[span]
            is_pair = (x >= 0) & (y >= 0) & (layout.owner[x] != layout.owner[y])
            yield x[is_pair], y[is_pair], layout.margins(self.gram, x[is_pair], y[is_pair])


def _holders_of_lines(layout: GramLayout, crosstabs: Crosstabs) -> Iterator[Indices]:
    for factor, masks in layout.masks:
        if factor.holders is not None:
            yield factor.holders
        else:
            yield from (np.flatnonzero(mask.take(crosstabs.levels(factor))) for mask in masks > 0)
