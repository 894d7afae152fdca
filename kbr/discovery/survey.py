"""All that `discover` takes from the data before it looks at the knowledge."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import compress

import numpy as np

from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.vocabulary import Vocabulary
from kbr.discovery.baskets import LEAST_ITEMS, Baskets, companions_among, sizes_vary
from kbr.discovery.candidates import Candidate, Candidates, find_candidates, frequent_pairs, g_statistic
from kbr.discovery.cells import Counter, RowCounter
from kbr.discovery.models import Estimate, Models, marginal_estimate
from kbr.discovery.screening import merely_additive
from kbr.discovery.terms import Term
from kbr.discovery.variables import Variables
from kbr.knowledge.statements import Knowledge
from kbr.measures.significance import passes_fisher
from kbr.mining.counted_sets import CountedSets
from kbr.mining.eclat import frequent_sets
from kbr.mining.miner import Finder
from kbr.mining.search import Search
from kbr.options.discovery import DiscoverOptions
from kbr.runtime.arrays import Flags, Ids

_KEPT_ESTIMATES = 1 << 18


@dataclass(frozen=True, eq=False)
class Survey:
    """It outlives an edit of the knowledge, and with it the candidates, the counts and the fits."""

    data: Dataset
    options: DiscoverOptions = field(default_factory=DiscoverOptions)
    targets: tuple[int, ...] = ()
    derived: frozenset[int] = frozenset()  # the items that the knowledge added to the data

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.data.vocabulary)

    @cached_property
    def candidates(self) -> Candidates:
        rules, levels = find_candidates(
            self.data, self._frequent_sets, self.targets, self.options, self._may_exceed_size
        )
        if (
            self._with_blanks
        ):  # shared blanks lend evidence, and would put the ends of a chain before its links
            pairs = [rule for rule in rules if rule.length == 2]
            rules[: len(pairs)] = sorted(pairs, key=lambda pair: -round(self._evidence_where_filled(pair), 6))
        return Candidates(rules, levels)

    def _evidence_where_filled(self, pair: Candidate) -> float:
        items = [*pair.conditions, pair.conclusion]
        columns = [self.variables.of_item[item] for item in items]
        sides, size = self.data.item_counts[items], self.data.size
        if self.are_blank_together(*columns):
            codes, counts = self.models.cells(tuple(self.variables.values[column] for column in columns))
            counts = counts * codes.all(axis=0)
            sides, size = (np.subtract(items, columns) + 1 == codes.T).T @ counts, int(counts.sum())
        return float(g_statistic(*np.array([pair.hits, *sides, size])))

    @cached_property
    def candidate_pairs(self) -> set[frozenset[int]]:
        return {rule.items for rule in self.candidates.rules if rule.length == 2}

    @cached_property
    def least_detectable(self) -> float:
        """The confidence that a rule needs if each side is in half of the rows; infinite if none will do."""
        size, half = self.data.size, self.data.size // 2
        counts = np.unique(np.linspace(half // 2, half, 501).round())
        passes = passes_fisher(counts, half, half, size, self.candidates.levels.log_p(2))
        return float(counts[passes].min(initial=np.inf)) / max(1, half)

    @cached_property
    def models(self) -> Models:
        return Models(self._counter, self.variables, self._baskets)

    @cached_property
    def screened_out(self) -> set[Candidate]:
        """Rules that fail when just their parts are allowed for, or in baskets the size. A short cut."""
        rules, levels = self.candidates
        if self._baskets.items:
            pairs = [rule for rule in rules if rule.length == 2]
            items = np.array([(*rule.conditions, rule.conclusion) for rule in pairs], np.int32).reshape(-1, 2)
            failed = compress(pairs, ~self._may_exceed_size(items[:, :1], items[:, 1], levels.evidence(2)))
            return set(failed)
        triples = (rule for rule in rules if rule.length == 3)
        return set(merely_additive(triples, self.models, levels.evidence(3)))

    @cached_property
    def estimate(self) -> Callable[[Candidate, tuple[Term, ...]], Estimate | None]:
        """How far a rule goes beyond some terms. None if it plainly falls short of its level."""
        needed = cache(self.candidates.levels.evidence)

        def estimate(rule: Candidate, terms: tuple[Term, ...]) -> Estimate | None:
            if not terms:
                return marginal_estimate(rule, int(self.data.item_counts[rule.conclusion]), self.data.size)
            model = self.models.of(rule.conditions, rule.conclusion, terms)
            return model.estimate_if_near(needed(rule.length))

        return lru_cache(_KEPT_ESTIMATES)(estimate)

    @cached_property
    def finished_estimate(self) -> Callable[[Candidate, tuple[Term, ...]], Estimate]:
        """How far a rule goes beyond some terms, even if it falls short of its level."""
        return lru_cache(_KEPT_ESTIMATES)(
            lambda rule, terms: self.models.of(rule.conditions, rule.conclusion, terms).estimate()
        )

    @cached_property
    def are_blank_together(self) -> Callable[[int, int], bool]:
        """Whether two columns tend to be blank in the same rows, which makes all their values go together."""
        return cache(self._are_blank_together)

    def _are_blank_together(self, first: int, second: int) -> bool:
        if first not in self._with_blanks or second not in self._with_blanks:
            return False
        cells = self.models.cells(tuple(self.variables.values[column] for column in sorted((first, second))))
        is_blank = cells.codes == 0
        both, (x, y) = cells.counts @ is_blank.all(axis=0), is_blank @ cells.counts
        return bool(passes_fisher(both, x, y, self.data.size, np.log(self.options.alpha)))

    @cached_property
    def _with_blanks(self) -> frozenset[int]:
        filled = np.bincount(self.variables.of_item, self.data.item_counts)
        return frozenset(
            variable
            for variable in self.variables.values
            if self.variables.is_column(variable) and filled[variable] < self.data.size
        )

    @cached_property
    def _counter(self) -> Counter:
        if isinstance(self.data, LocalDataset):
            return RowCounter(self.data.rows, len(self.data.vocabulary))
        counter: Counter = self.data.counter()  # type: ignore[attr-defined]  # a cluster's data has its own
        return counter

    def _frequent_sets(self, search: Search) -> CountedSets:
        find: Finder = getattr(type(self.data), "frequent_sets", frequent_sets)
        return find(self.data, search)

    @cached_property
    def _baskets(self) -> Baskets:
        """No items unless most are not values of columns, and their number varies."""
        is_column, shares = self.variables.is_column, self.data.item_counts / self.data.size
        read = [item for item in shares.nonzero()[0].tolist() if item not in self.derived]
        items = frozenset(item for item in read if not is_column(self.variables.of_item[item]))
        if len(items) < LEAST_ITEMS or 2 * len(items) <= len(read):
            return Baskets()
        (sizes,), rows = self._counter.cells((items,))
        if not sizes_vary(sizes, rows, shares[sorted(items)]):
            return Baskets()
        pairs, both = frequent_pairs(self.data, self._frequent_sets, self.options)
        inside = np.isin(pairs, list(items)).all(axis=1)
        companions = companions_among(pairs[inside], both[inside] / self.data.size, shares)
        return Baskets(items, int(sizes[-1]), companions)

    def _may_exceed_size(self, conditions: Ids, conclusions: Ids, needed: float) -> Flags:
        return self._baskets.may_exceed_size(conditions, conclusions, self._counter, needed)


def derived_items(knowledge: Knowledge, vocabulary: Vocabulary) -> frozenset[int]:
    """The items that definitions add, and the groups that are mined beside their members."""
    defined = [statement.left[0].items[0] for statement in knowledge.definitions.values()]
    beside = [knowledge.groups[key] for key, ids in knowledge.groups.found_in(vocabulary).items() if ids]
    return frozenset(item for item in map(vocabulary.find, defined + beside) if item is not None)
