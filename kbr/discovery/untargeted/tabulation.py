"""All that a search takes from the data alone. It outlives an edit of the knowledge."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from kbr.discovery.copies import copied_rows
from kbr.discovery.features import Feature
from kbr.discovery.table import FeatureTable
from kbr.discovery.untargeted.candidates import Candidate, SignificanceLevels
from kbr.discovery.untargeted.crosstabs import Crosstabs
from kbr.discovery.untargeted.factors import Factor
from kbr.discovery.untargeted.interactions import Regressions
from kbr.discovery.untargeted.mantel_haenszel import Margins, plain_evidence
from kbr.discovery.untargeted.pair_counts import PairCounts
from kbr.discovery.untargeted.pairs import Pair, PairScreen
from kbr.discovery.untargeted.sizes import basket_sizes
from kbr.discovery.untargeted.strata import Stratifier
from kbr.discovery.untargeted.tester import Tester
from kbr.discovery.untargeted.triples import TripleScreen
from kbr.discovery.untargeted.tuning import CutTuner
from kbr.discovery.untargeted.variables import Variables
from kbr.options.discovery import DiscoverOptions


class Tabulation:
    """The variables of one data set, with every count, screen and test that has been asked for."""

    def __init__(self, table: FeatureTable, options: DiscoverOptions) -> None:
        table.data.reading.require_answers()
        self.table, self.options = table, options
        self.variables = Variables(table, options.min_count)
        weights = table.data.sampling_weights
        self.crosstabs = Crosstabs(table.size, None if weights is None else weights / weights.mean())
        self.stratifier, self.regressions = Stratifier(self.variables), Regressions(self.variables)
        with on_one_thread():
            self._counts = PairCounts(self.variables, self.crosstabs, options.min_count)
        self.sizes = basket_sizes(self.variables, self._counts)
        self.tester = self.row_counter = Tester(self.variables, self.crosstabs, self.sizes.counted)
        if weights is not None:  # A record counts rows, whatever their weights.
            self.row_counter = Tester(self.variables, Crosstabs(table.size), self.sizes.counted)
        self.levels = SignificanceLevels(options, len(self._counts.layout.splits), self._counts.test_count)
        self.triple_screen = TripleScreen(self.variables, self.crosstabs, self._counts, options)
        self.tuner = CutTuner(self.variables, self.tester, options.min_count, self.levels.evidence(2))
        self.pairs, self.triples = cache(self._pairs), cache(self._triples)

    @cached_property
    def least_detectable(self) -> float:
        """The confidence that a rule needs if each side is in half of the rows; infinite if none will do."""
        size, half = self.table.size, self.table.size // 2
        both = np.unique(np.linspace(half // 2, half, 501).round())
        evidence = plain_evidence(Margins(*np.broadcast_arrays(both, half, half, size)))
        return float(both[evidence >= self.levels.evidence(2)].min(initial=np.inf)) / max(1, half)

    @cached_property
    def copied_rows(self) -> int:
        """The rows that repeat others where chance could not have made them."""
        return copied_rows(self.table)

    def partners(self, given: Factor | None) -> Mapping[Feature, Sequence[Feature]]:
        """For each feature, those that depend on it, the closest first."""
        partners: dict[Feature, list[Feature]] = {}
        for pair in self.pairs(given):
            if pair.is_promising:
                partners.setdefault(pair.first, []).append(pair.second)
                partners.setdefault(pair.second, []).append(pair.first)
        return partners

    def _pairs(self, given: Factor | None) -> list[Pair]:
        screen = PairScreen(self.variables, self.crosstabs, self._counts, self.sizes, given, self.options)
        return screen.pairs(self.levels.evidence(2))

    def _triples(self, given: Factor | None) -> list[Candidate]:
        return self.triple_screen.of_three(self.partners(given), self.levels.evidence(3))


def on_one_thread() -> AbstractContextManager[object]:
    """Most matrices here are small, and on a busy machine BLAS's threads spin waiting for each other."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the libraries takes longer than a small search, so it is done once."""
    return ThreadpoolController()
