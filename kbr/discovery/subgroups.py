"""The rows in which a finding matters, and the profile that several findings add up to."""

from collections.abc import Iterable, Iterator, Sequence
from math import log

import numpy as np

from kbr.discovery.candidates import Candidate
from kbr.discovery.records import Among
from kbr.discovery.survey import Survey
from kbr.measures.significance import passes_fisher
from kbr.runtime.arrays import Counts, Flags

_MOST_PROFILE_ITEMS = 14
_LEAST_SHARE_OF_HITS = 0.95  # that a subgroup holds, where a rule is said to matter only there
_MOST_SHARE_OF_ROWS = 0.5


def among_own(rule: Candidate, survey: Survey) -> Among | None:
    """The rows of the other conditions, if one condition does nothing by itself."""
    counts, y = survey.data.item_counts, rule.conclusion
    idle = [x for x in rule.conditions if frozenset((x, y)) not in survey.candidate_pairs]
    if not idle:
        return None
    condition = max(idle, key=counts.__getitem__)
    others = tuple(x for x in rule.conditions if x != condition)
    held, rows = _held(survey, (y, condition, *others))
    lacking = held[2:].all(axis=0) & ~held[1]
    without = rows @ (lacking & held[0]) / (rows @ lacking)
    return Among(survey.data.vocabulary.items(others), rule.hits, rule.hits / rule.coverage, float(without))


def among_linked(rule: Candidate, variables: Iterable[int], survey: Survey) -> Among | None:
    """A value of one of `variables` whose few rows hold nearly every case of a pair, and show it clearly."""
    found = [among for variable in variables for among in _subgroups(rule, variable, survey)]
    return max(found, key=lambda among: among.confidence, default=None)


def _subgroups(rule: Candidate, variable: int, survey: Survey) -> Iterator[Among]:
    (x,), y = rule.conditions, rule.conclusion
    cells = survey.models.cells((survey.variables.values[variable], frozenset([x]), frozenset([y])))
    table = np.zeros((cells.codes[0].max() + 1, 2, 2), np.int64)
    table[tuple(cells.codes)] = cells.counts
    code = int(table[:, 1, 1].argmax())
    (neither, only_y), (only_x, both) = table[code].tolist()
    covered, others = both + only_x, neither + only_y
    is_narrow = both >= _LEAST_SHARE_OF_HITS * rule.hits and covered <= _MOST_SHARE_OF_ROWS * rule.coverage
    level = survey.candidates.levels.log_p(2)
    if code and is_narrow and passes_fisher(both, covered, both + only_y, covered + others, level):
        yield Among(
            survey.data.vocabulary.items([variable + code - 1]), both, both / covered, only_y / others
        )


def combined_rule(target: int, items: Sequence[int], survey: Survey) -> Candidate | None:
    """The most confident rule of two or more of the first `items` in which every condition counts."""
    items = sorted(items[:_MOST_PROFILE_ITEMS])
    held, counts = _held(survey, (target, *items))
    bits, sets = 1 << np.arange(len(items)), np.arange(1 << len(items))
    hits, rows = (np.bincount(bits @ held[1:], weights, len(sets)) for weights in (counts * held[0], counts))
    for bit in bits:  # from the rows with just these items to those with at least these
        lacking = sets[sets & bit == 0]
        hits[lacking] += hits[lacking | bit]
        rows[lacking] += rows[lacking | bit]
    sets = sets[(hits >= survey.options.min_count) & (sets & (sets - 1) > 0)]
    level = log(survey.options.alpha / max(1, len(sets)))
    for bit in bits:
        rest = sets & ~bit
        sets = sets[(rest == sets) | passes_fisher(hits[sets], rows[sets], hits[rest], rows[rest], level)]
    if not len(sets):
        return None
    best = sets[np.lexsort((-hits[sets], -hits[sets] / rows[sets]))[0]]
    conditions = tuple(item for item, bit in zip(items, bits, strict=True) if best & bit)
    return Candidate(conditions, target, int(hits[best]), int(rows[best]))


def _held(survey: Survey, items: Sequence[int]) -> tuple[Flags, Counts]:
    """For each item, whether each cell holds it; and the rows of the cells."""
    codes, counts = survey.models.cells(tuple(frozenset([item]) for item in items))
    return codes > 0, counts
