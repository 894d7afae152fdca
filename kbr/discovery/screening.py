"""A short cut for tables: most rules of three items are just their two conditions added up.

Their first trial depends on no other verdict, so those of one shape are fitted all at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np

from kbr.discovery.candidates import Candidate
from kbr.discovery.models import Models
from kbr.discovery.newton import Likelihood
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.threads import batches

_MOST_CELLS = 150  # beyond it, a fit by itself wastes less
_MOST_STEPS = 8


def merely_additive(triples: Iterable[Candidate], models: Models, needed: float) -> Iterator[Candidate]:
    """Rules that surely fall short of the evidence `needed`, once their two variables are allowed for."""
    of_item, values = models.variables.of_item, models.variables.values

    @cache
    def counted(*variables: int) -> Counts:
        codes, counts = models.cells(tuple(values[variable] for variable in variables))
        table = np.zeros([len(values[variable]) + 1 for variable in variables], np.int64)
        table[tuple(codes)] = counts
        return table

    by_shape = defaultdict(list)
    for rule in triples:
        first, second = sorted(rule.conditions, key=lambda item: -len(values[of_item[item]]))
        variables = [of_item[item] for item in (first, second, rule.conclusion)]
        if np.prod([len(values[variable]) + 1 for variable in variables[:2]]) <= _MOST_CELLS:
            ordered = sorted(variables)
            table = counted(*ordered).transpose([ordered.index(variable) for variable in variables])
            cell = (first - variables[0] + 1) * table.shape[1] + second - variables[1] + 1
            hits = table[:, :, rule.conclusion - variables[2] + 1]
            by_shape[hits.shape].append((rule, hits, table.sum(axis=2), cell))
    for alike in by_shape.values():
        for span in batches(len(alike), 256):
            rules, hits, rows, cells = zip(*alike[span], strict=True)
            falls_short = _falls_short(np.array(hits), np.array(rows), np.array(cells), needed)
            yield from (rule for rule, fails in zip(rules, falls_short.tolist(), strict=True) if fails)


def _falls_short(hits: Counts, rows: Counts, cells: Counts, needed: float) -> Flags:
    """`hits` and `rows` have a grid for each rule, and `cells` the place of its conditions in the grid."""
    for axis in (1, 2):  # a value with only hits or none is fitted exactly, but Newton is slow to get there
        is_mixed = hits.sum(axis, keepdims=True) * (rows - hits).sum(axis, keepdims=True) > 0
        hits, rows = hits * is_mixed, rows * is_mixed
    count, height, width = hits.shape
    grid = np.arange(height * width)
    flat = (counts.reshape(count, -1).astype(float) for counts in (hits, rows))
    additive = partial(Likelihood, next(flat), next(flat), np.divmod(grid, width))
    before = additive([]).maximised(most_steps=_MOST_STEPS)
    after = additive([grid == cells[:, None]]).maximised(before, needed, _MOST_STEPS)
    return after.falls_short  # an unfinished first fit only overstates the evidence
