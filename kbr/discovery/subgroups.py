"""The rows in which a finding matters, and the profile that several findings add up to."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kbr.discovery.candidates import Candidate
from kbr.discovery.records import Among
from kbr.discovery.survey import Survey
from kbr.measures.significance import passes_fisher
from kbr.runtime.arrays import Counts, Flags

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


def _held(survey: Survey, items: Sequence[int]) -> tuple[Flags, Counts]:
    """For each item, whether each cell holds it; and the rows of the cells."""
    codes, counts = survey.models.cells(tuple(frozenset([item]) for item in items))
    return codes > 0, counts
