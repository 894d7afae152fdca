"""Choosing, among the approximate dependencies of a table, the few that are worth writing down as laws.

A dependency is proposed only if it says more than that one value is common, if chance cannot explain it, and
if its exceptions look like mistakes. Those that follow from others are left out.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kbr.authoring.dependencies import ColumnDependency, DependencySearch, RowGroups
from kbr.core.columns import CategoryColumn, NumberColumn
from kbr.core.dataset import LocalDataset
from kbr.core.items import Item, fold, format_items
from kbr.knowledge.statements import Knowledge, Law
from kbr.runtime.arrays import Flags, Ids, Ratios

# By default a dependency may have this error. A mistake on either side is an exception, so two columns with
# five wrong cells in a hundred give an error of a tenth.
_MOST_ERROR = 0.15

# A left side with few values may merely go with the right, and is held to a smaller error.
_FEW_GROUPS, _MOST_ERROR_WITH_FEW_GROUPS = 10, 0.05

# A column with one very common value is easy to guess. Beyond the least error here, a dependency may make
# only this share of the mistakes that the guess would make. Otherwise it is a good prediction, and no law.
_ERROR_ALWAYS_ALLOWED, _MOST_SHARE_OF_GUESSING_ERROR = 0.04, 0.17

# Against always guessing the commonest value, a dependency must save this share of the mistakes (Goodman and
# Kruskal's lambda). It must also hold in the groups that have another value, with at most the second error.
_LEAST_LAMBDA, _MOST_ERROR_OF_RARER_VALUES = 0.3, 0.25

_LEVEL = 0.01  # For all candidates together.
_LEAST_SYSTEMATIC_SHARE = 0.1
_MOST_PAIRS_FOR_A_COLUMN = 2


class ColumnLaw(NamedTuple):
    """A dependency to propose. It prints as a statement."""

    left: tuple[str, ...]
    right: str
    both_ways: bool
    rows: int
    exceptions: int

    def __str__(self) -> str:
        arrow = "<->" if self.both_ways else "->"
        return f"{format_items(map(Item.wildcard, self.left))} {arrow} {Item.wildcard(self.right)}"


class _Supported(NamedTuple):
    dependency: ColumnDependency
    evidence: float  # The log of the likelihood ratio against independent columns.


class ColumnLawFinder:
    """It searches one table for approximate functional dependencies, and offers them as laws.

    `most_error` replaces the default limits on the share of rows that may break a dependency.
    """

    def __init__(self, data: LocalDataset, most_error: float | None = None) -> None:
        coded = dict(_coded_columns(data))
        self._names, self._columns = list(coded), list(coded.values())
        self._most_error = most_error
        self._guessing_errors = [
            1 - np.bincount(codes[codes >= 0]).max() / len(codes) for codes in self._columns
        ]
        self._dependencies = self._find_dependencies() if len(coded) > 1 else []

    def laws(self, known: Knowledge) -> list[ColumnLaw]:
        """The laws that follow neither from each other nor from `known`, those with most evidence first."""
        remaining = _without_implied(self._dependencies, list(self._stated_in(known)))
        by_columns = {(each.left, each.right): each for each, _ in remaining}
        laws = []
        for (left, right, rows, _, exceptions), _ in sorted(remaining, key=lambda each: -each.evidence):
            converse = by_columns.get(((right,), left[0])) if len(left) == 1 else None
            if converse is None or left[0] < right:
                names = tuple(self._names[place] for place in left)
                exceptions = max(exceptions, converse.exceptions if converse else 0)
                laws.append(ColumnLaw(names, self._names[right], converse is not None, rows, exceptions))
        return laws

    def overrules(self, column: str, is_covered: Flags, is_exception: Flags) -> bool:
        """Whether a dependency determines `column`, and a statement's exceptions there are no mistakes."""
        determined = {fold(self._names[each.right]): each.right for each, _ in self._dependencies}
        if fold(column) not in determined:
            return False
        rows = np.flatnonzero(is_covered)
        others = [each[rows] for place, each in enumerate(self._columns) if place != determined[fold(column)]]
        return _are_systematic(is_exception[rows], others)

    def _find_dependencies(self) -> list[_Supported]:
        """Try each column on the left, and then pairs for the columns that no single one determines."""
        search = DependencySearch(
            self._columns, _MOST_ERROR if self._most_error is None else self._most_error
        )
        places = range(len(self._columns))
        found = list(self._supported(each for left in places for each in search.with_left((left,), places)))
        single = {(each.left[0], each.right) for each, _ in found}
        undetermined = sorted(set(places) - {right for _, right in single})
        pairs = (pair for pair in combinations(places, 2) if single.isdisjoint([pair, pair[::-1]]))
        candidates = [each for pair in pairs for each in search.with_left(pair, undetermined)]
        for right in undetermined:
            own = sorted((each for each in candidates if each.right == right), key=_simplest_first)
            found += [
                each for each, _ in zip(self._supported(own), range(_MOST_PAIRS_FOR_A_COLUMN), strict=False)
            ]
        return found

    def _supported(self, candidates: Iterable[ColumnDependency]) -> Iterator[_Supported]:
        """Those of the candidates that pass the tests of this module."""
        for candidate in candidates:
            if self._most_error is None and candidate.error > self._usual_limit(candidate):
                continue
            groups = RowGroups.of([self._columns[place] for place in candidate.left])
            evidence = _evidence(candidate, groups, self._columns[candidate.right])
            candidate_count = len(self._columns) ** (len(candidate.left) + 1)
            if evidence > math.log(candidate_count / _LEVEL) and not self._is_loose(candidate, groups):
                yield _Supported(candidate, evidence)

    def _usual_limit(self, candidate: ColumnDependency) -> float:
        """The greatest error that a candidate may have by default."""
        guessing_error = self._guessing_errors[candidate.right]
        limit = max(_ERROR_ALWAYS_ALLOWED, _MOST_SHARE_OF_GUESSING_ERROR * guessing_error)
        has_few_groups = candidate.rows - candidate.repeats < _FEW_GROUPS
        return min(limit, _MOST_ERROR_WITH_FEW_GROUPS) if has_few_groups else limit

    def _is_loose(self, candidate: ColumnDependency, groups: RowGroups) -> bool:
        """Whether the exceptions have a cause in the data, as when a city has a second hospital."""
        values = self._columns[candidate.right]
        usual, _ = groups.commonest(values)
        is_exception = values[groups.rows] != usual[groups.group_of]
        others = (each[groups.rows] for place, each in enumerate(self._columns) if place != candidate.right)
        return _are_systematic(is_exception, others)

    def _stated_in(self, known: Knowledge) -> Iterator[tuple[set[int], int]]:
        """The dependencies between these columns that the knowledge states."""
        place_of = {fold(name): place for place, name in enumerate(self._names)}
        for law in known.of_type(Law):
            for left, right in [] if law.negated else law.directions(known):
                if all(term.is_wildcard and fold(term.attribute) in place_of for term in left + right):
                    places = {place_of[fold(term.attribute)] for term in left}
                    yield from ((places, place_of[fold(term.attribute)]) for term in right)


def _coded_columns(data: LocalDataset) -> Iterator[tuple[str, Ids]]:
    """The table's own columns that have several values, in its order, with a code for each value."""
    encoding = data.reading.encoding
    for name in encoding.columns if encoding and encoding.layout == "table" else ():
        column = data.units if name == data.reading.unit else data.typed_column(name)
        if isinstance(column, CategoryColumn):
            codes = column.codes
        elif isinstance(column, NumberColumn):
            numbers, ranks = np.unique(column.values, return_inverse=True)
            # Stray text among the numbers, such as a mistyped code, is an item of the column.
            codes = np.where(np.isnan(column.values), len(numbers) + data.column(name), ranks)
            codes[column.is_blank] = -1
        else:
            continue
        if codes.max() > codes.min(initial=codes.max(), where=codes >= 0):
            yield name, codes.astype(np.int32)


def _simplest_first(dependency: ColumnDependency) -> tuple[float, float]:
    """An order in which, of dependencies with much the same error, that with fewest groups comes first."""
    return round(dependency.error, 2), -dependency.repeats


def _evidence(dependency: ColumnDependency, groups: RowGroups, column: Ids) -> float:
    """How much likelier the repeats are under the dependency than by chance, as a log. 0 if it is trivial.

    Under the dependency a repeat has its group's usual value with probability 1 − error. By chance it has
    that value as often as any row does.
    """
    usual, agreeing = groups.commonest(column)
    values = column[groups.rows]
    shares = np.bincount(values[values >= 0], minlength=usual.max() + 1) / len(values)
    repeats, exceptions = groups.sizes - 1, groups.sizes - agreeing
    is_rarer = usual != shares.argmax()
    if dependency.error >= min(1, (1 - _LEAST_LAMBDA) * (1 - shares.max())):
        return 0.0
    if exceptions[is_rarer].sum() >= _MOST_ERROR_OF_RARER_VALUES * repeats[is_rarer].sum():
        return 0.0
    has_usual = agreeing > 0
    chance = shares[usual[has_usual]]
    evidence = (agreeing[has_usual] - 1) @ np.log((1 - dependency.error) / chance)
    if dependency.exceptions:
        evidence += exceptions[has_usual] @ np.log(dependency.error / (1 - chance))
    return float(evidence)


def _are_systematic(is_exception: Flags, columns: Iterable[Ids]) -> bool:
    """Whether many exceptions gather in rows that share a value of some column. Mistakes would be scattered.

    A value counts if most of its rows are exceptions, and if Chernoff's bound on the binomial tail,
    exp(−rows × KL(their rate ‖ the overall rate)), says that this is no chance.
    """
    total = int(np.count_nonzero(is_exception))
    if not 0 < total < len(is_exception):
        return False
    for column in columns:
        rows = np.bincount(column + 1)
        exceptions = np.bincount(column[is_exception] + 1, minlength=len(rows))
        suspect = np.flatnonzero(2 * exceptions > rows)
        surprise = rows[suspect] * _divergence(exceptions[suspect] / rows[suspect], total / len(is_exception))
        gathered = exceptions[suspect[surprise > math.log(len(rows) / _LEVEL**2)]].sum()
        if gathered >= _LEAST_SYSTEMATIC_SHARE * total:
            return True
    return False


def _divergence(rates: Ratios, overall: float) -> Ratios:
    """The Kullback-Leibler divergence of each positive rate from the overall one."""
    rest = np.maximum(1 - rates, 1e-12)
    return rates * np.log(rates / overall) + rest * np.log(rest / (1 - overall))


def _without_implied(found: Sequence[_Supported], known: list[tuple[set[int], int]]) -> list[_Supported]:
    """A minimal cover: drop, one at a time, each dependency that the others imply by Armstrong's axioms.

    Dependencies of later columns are dropped first. Of columns that determine each other, the first is then
    the one that the remaining laws name.
    """
    remaining = list(found)
    for each in sorted(found, key=lambda each: _dropped_first(each.dependency)):
        others = [
            (set(other.dependency.left), other.dependency.right) for other in remaining if other is not each
        ]
        if each.dependency.right in _closure(set(each.dependency.left), [*known, *others]):
            remaining.remove(each)
    return remaining


def _dropped_first(dependency: ColumnDependency) -> tuple[int, ...]:
    return -len(dependency.left), -min(*dependency.left, dependency.right), -max(dependency.left)


def _closure(columns: set[int], dependencies: Sequence[tuple[set[int], int]]) -> set[int]:
    """All the columns that `columns` determine."""
    while gained := {right for left, right in dependencies if left <= columns} - columns:
        columns = columns | gained
    return columns
