"""The screen of longer rules: where two splits go together more within a third than outside it.

Three splits make a table of eight cells. A cell is a candidate if each two of its items go together among the
rows that hold the third, and if it has more rows than their pairs predict (Woolf's test of interaction). For
rules of four items and more, the third split is the conditions of a shorter finding.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import log, prod
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import Feature, Selector, rows_of
from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE, Candidate
from kbr.discovery.untargeted.crosstabs import Crosstabs
from kbr.discovery.untargeted.factors import rows_holding
from kbr.discovery.untargeted.mantel_haenszel import Margins, plain_evidence
from kbr.discovery.untargeted.pair_counts import GramLayout, PairCounts
from kbr.discovery.untargeted.variables import Variables, complement_of
from kbr.options.discovery import DiscoverOptions
from kbr.runtime import progress
from kbr.runtime.arrays import Counts, Indices, Ratios

MOST_SPLITS_ALL_TRIED = 300  # With more, a feature is only tried with its closest partners.
MOST_PARTNERS = 20

# Woolf's statistic is far too low where a cell is empty, so the screen asks for only this share of the
# evidence needed. A regression has the last word.
_WOOLF_SLACK = 1 / 3

Context = tuple[Selector, ...]  # The conditions within which two other splits are compared.
Cell = tuple[int, ...]  # For each of the three axes of a table: 1 to meet its split, or 0 not to.

# The rules that a table of eight cells offers: a cell, and the axis that is the conclusion.
_CHOICES = list(product(product((1, 0), repeat=3), range(3)))


class _Cubes(NamedTuple):
    """Tables of eight cells. In `cells`, the index 1 stands for the rows that meet a split."""

    context: Counts  # The number of the context, which is the first axis of the table.
    second: Counts  # The numbers of the other two splits.
    third: Counts
    cells: Ratios
    interaction: Ratios  # Woolf's statistic, with the sign of the log ratio of the two odds ratios.


class TripleScreen:
    """It finds the candidates with more than one condition. There is at most one for each set of features."""

    def __init__(
        self, variables: Variables, crosstabs: Crosstabs, counts: PairCounts, options: DiscoverOptions
    ) -> None:
        self._variables, self._crosstabs, self._counts, self._options = variables, crosstabs, counts, options
        self._layout = counts.layout
        self._number = {feature: number for number, feature in enumerate(self._layout.features)}
        self._complements = [complement_of(split) for split in self._layout.splits]
        self._has_complement = np.array([each is not None for each in self._complements], np.bool_)
        self.tries_all = len(self._layout.splits) <= MOST_SPLITS_ALL_TRIED

    def of_three(self, partners: Mapping[Feature, Sequence[Feature]], needed: float) -> list[Candidate]:
        """The rules of three items, the best first. `partners` has each feature's, closest first."""
        features = self._layout.features
        searches: list[tuple[list[Context], Iterable[Feature]]] = []
        for number, feature in enumerate(features):
            others = features[number + 1 :] if self.tries_all else partners.get(feature, ())[:MOST_PARTNERS]
            searches.append(([(split,) for split in self._variables.splits[feature]], others))
        return self._candidates(searches, needed)

    def extending(
        self, findings: Iterable[Candidate], partners: Mapping[Feature, Sequence[Feature]], needed: float
    ) -> list[Candidate]:
        """The rules that have the conditions of one of the findings and two more items, the best first."""
        searches = []
        for context in dict.fromkeys(finding.conditions for finding in findings):
            own = {selector.feature for selector in context}
            near = {partner for feature in own for partner in partners.get(feature, ())[:MOST_PARTNERS]}
            others = set(self._layout.features if self.tries_all else near) - own
            searches.append(([context], others))
        return self._candidates(searches, needed)

    def _candidates(
        self, searches: Sequence[tuple[list[Context], Iterable[Feature]]], needed: float
    ) -> list[Candidate]:
        """Each search has some contexts on the same features, and the other features to try within them."""
        contexts: list[Context] = []
        parts: list[_Cubes] = []
        with progress.task("Screening longer rules", len(searches)) as advance:
            for own, others in searches:
                if len(features := self._variables.ordered(others)) >= 2:
                    parts += self._interactions(own, len(contexts), features, needed)
                    contexts += own
                advance(1)
        if not parts:
            return []
        cubes = _Cubes(*map(np.concatenate, zip(*parts, strict=True)))
        best: dict[frozenset[Feature], Candidate] = {}
        for candidate in self._best_cells(cubes, contexts, needed):
            best.setdefault(candidate.features, candidate)
        return list(best.values())

    def _interactions(
        self, contexts: Sequence[Context], first_number: int, features: Sequence[Feature], needed: float
    ) -> Iterator[_Cubes]:
        """The tables of each context with two splits of the features, where they show an interaction."""
        layout, crosstabs = GramLayout(self._variables, features), self._crosstabs
        starts = self._layout.first_split[[self._number[feature] for feature in features]]
        # The number of each of these splits in the layout of all features.
        numbers = np.arange(len(layout.splits)) + (starts - layout.first_split[:-1])[layout.owner]
        # Every two splits of different features.
        second, third = np.nonzero(layout.owner[:, None] < layout.owner)
        grams = [crosstabs.pair_counts(layout.masks, self._rows_in(context)) for context in contexts]
        if len(contexts) == 1 and not self._is_two_sided(contexts[0]):
            # Of three items, only the cell that holds them all can be a rule, and most such cells are empty.
            is_possible = grams[0][layout.line[second], layout.line[third]] >= self._options.min_count
            is_possible |= self._has_complement[numbers[second]] | self._has_complement[numbers[third]]
            second, third = second[is_possible], third[is_possible]

        overall = self._layout.margins(self._counts.gram, numbers[second], numbers[third]).cells
        if len(blank_rows := self._blank_rows(contexts[0])):  # They are neither inside nor outside a context.
            among_blanks = crosstabs.pair_counts(layout.masks, blank_rows)
            overall -= layout.margins(among_blanks, second, third).cells
        for number, gram in enumerate(grams, first_number):
            inside = layout.margins(gram, second, third).cells
            outside = np.maximum(overall - inside, 0)
            log_ratio, variance = _woolf(inside, outside)
            interaction = log_ratio * np.abs(log_ratio) / variance
            is_kept = np.abs(interaction) >= _WOOLF_SLACK * needed
            is_kept &= np.abs(log_ratio) >= log(self._options.min_odds)
            cells = np.stack([outside[is_kept], inside[is_kept]], axis=1)[..., ::-1].reshape(-1, 2, 2, 2)
            splits = numbers[second[is_kept]], numbers[third[is_kept]]
            yield _Cubes(np.full(len(cells), number), *splits, cells, interaction[is_kept])

    def _best_cells(self, cubes: _Cubes, contexts: Sequence[Context], needed: float) -> Iterator[Candidate]:
        """The best rule of each table, if it has one. Those whose weakest test is strongest come first."""
        scores = self._scores(cubes, contexts, needed)
        best_choices = scores.round(6).argmax(axis=0)
        best_scores = np.minimum(scores.max(axis=0), np.abs(cubes.interaction) / _WOOLF_SLACK).round(6)
        best_first = np.argsort(-best_scores, kind="stable")[: np.count_nonzero(best_scores)]
        for cube in best_first.tolist():
            second, third = self._layout.splits[cubes.second[cube]], self._layout.splits[cubes.third[cube]]
            axes = [contexts[cubes.context[cube]], (second,), (third,)]
            yield self._rule_of_cell(axes, *_CHOICES[best_choices[cube]])

    def _scores(self, cubes: _Cubes, contexts: Sequence[Context], needed: float) -> Ratios:
        """For each choice and each table: the evidence of its weaker condition, or 0 if it fails."""
        is_two_sided = np.array([self._is_two_sided(context) for context in contexts])[cubes.context]
        is_one_item = np.array([len(context) == 1 for context in contexts])[cubes.context]
        has_complement = [is_two_sided, self._has_complement[cubes.second], self._has_complement[cubes.third]]
        # For each axis and each of its sides, the evidence that the other two splits go together there.
        within = [[_evidence_within(cubes.cells, axis, side) for side in (0, 1)] for axis in range(3)]
        scores = np.zeros((len(_CHOICES), len(cubes.cells)))
        for choice, (cell, concluded) in enumerate(_CHOICES):
            # Taking the complement of a split changes the sign of each association in which it takes part.
            signs = [1 if side else -1 for side in cell]
            sign_of_all = prod(signs)
            evidence = [within[axis][side] * sign_of_all * signs[axis] for axis, side in enumerate(cell)]
            between_conditions = evidence.pop(concluded)
            weaker_condition = np.minimum(*evidence)

            is_rule = (weaker_condition >= needed) & (between_conditions >= CONFIRMING_EVIDENCE)
            is_rule &= sign_of_all * cubes.interaction > 0
            is_rule &= cubes.cells[:, cell[0], cell[1], cell[2]] >= self._options.min_count
            for axis, side in enumerate(cell):
                if not side:  # The language must have an item for the rows outside the split.
                    is_rule &= has_complement[axis]
            if concluded == 0:
                is_rule &= is_one_item
            scores[choice] = weaker_condition * is_rule
        return scores

    def _rule_of_cell(self, axes: Sequence[Context], cell: Cell, concluded: int) -> Candidate:
        """The rule that holds in one cell of a table, with one of the axes as its conclusion."""
        sides = [
            own if is_met else (complement_of(own[0]) or own[0],)
            for own, is_met in zip(axes, cell, strict=True)
        ]
        (conclusion,) = sides.pop(concluded)
        conditions = sorted(sides[0] + sides[1], key=lambda selector: self._number[selector.feature])
        return Candidate(tuple(conditions), conclusion)

    def _blank_rows(self, context: Context) -> Indices:
        """The rows in which any feature of a context is blank."""
        blanks = [self._variables.blanks.get(selector.feature) for selector in context]
        return np.flatnonzero(np.any([each for each in blanks if each is not None], axis=0))

    def _rows_in(self, context: Context) -> Indices:
        if len(context) == 1:
            return rows_holding(context[0])
        return np.flatnonzero(rows_of(context, self._crosstabs.size))

    @staticmethod
    def _is_two_sided(context: Context) -> bool:
        """Whether the rows outside a context can be named by an item too."""
        return len(context) == 1 and complement_of(context[0]) is not None


def _woolf(inside: Ratios, outside: Ratios) -> tuple[Ratios, Ratios]:
    """The log ratio of the odds ratios of two tables, and its variance (Woolf, 1955)."""
    (a, b, c, d), (e, f, g, h) = inside.T + 0.5, outside.T + 0.5
    variance = 1 / a + 1 / b + 1 / c + 1 / d + 1 / e + 1 / f + 1 / g + 1 / h
    return np.log(a * d * f * g / (b * c * e * h)), variance


def _evidence_within(cells: Ratios, axis: int, side: int) -> Ratios:
    """The signed evidence between two splits of each table, among the rows on one side of the third."""
    table = np.moveaxis(cells, axis + 1, 0)[side]
    return plain_evidence(
        Margins(table[:, 1, 1], table[:, 1].sum(1), table[:, :, 1].sum(1), table.sum((1, 2)))
    )
