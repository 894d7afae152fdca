"""Choosing the values on which a `~` statement between whole columns is measured.

`[age].[*] ~ [plan].[*]` does not say which age goes with which plan. A *case* of it takes one value for each
of its terms, and the statement is measured on the case that the data show most clearly.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset, count_each
from kbr.core.ragged import Ragged
from kbr.knowledge.grounding import Atoms, check_size
from kbr.knowledge.reading import AMONG_LIKE_ROWS
from kbr.knowledge.statements import Knowledge, Statement, Tendency, Term
from kbr.measures.significance import log_fisher_p
from kbr.runtime.arrays import Counts, Ids, Indices


class ClearestCase(NamedTuple):
    """A statement without `*` in its tendency, and the number of cases from which it was chosen."""

    statement: Statement
    candidates: int = 1


def clearest_cases(
    statements: Sequence[Statement], knowledge: Knowledge, data: Dataset
) -> list[ClearestCase]:
    """Narrow each tendency between whole columns to its clearest case. Other statements stay as they are."""
    atoms = Atoms(data.vocabulary, knowledge)
    statements = [_with_high_values(statement, atoms) for statement in statements]
    choices = {
        place: _choices(statement, atoms)
        for place, statement in enumerate(statements)
        if isinstance(statement, Tendency) and any(term.is_wildcard for term in _positive(statement.terms))
    }
    sets_to_count = (_sets_of_cases(statements[place], own) for place, own in choices.items())
    cases = [ClearestCase(statement) for statement in statements]
    for (place, own), counts in zip(choices.items(), count_each(data, sets_to_count), strict=True):
        if len(counts):
            cases[place] = _clearest_case(statements[place], own, counts, data)
    return cases


def is_saved_finding(statement: Statement) -> bool:
    """Whether `discover` wrote the statement. It then claims a tendency, even if it has a `->`."""
    return statement.comment.lstrip("# ").removesuffix(AMONG_LIKE_ROWS) in ("finding", "variant")


def needs_its_controls(statement: Statement) -> bool:
    """Whether the statement is a saved finding that a plain comparison did not show when it was found."""
    return is_saved_finding(statement) and statement.comment.endswith(AMONG_LIKE_ROWS)


def _with_high_values(statement: Statement, atoms: Atoms) -> Statement:
    """Narrow a saved finding about a number to the upper half of that number's bins.

    It claims that the number is higher or, after `not`, lower. The clearest of all bins could be either.
    """
    outcome = statement.right[0]
    if not is_saved_finding(statement) or not outcome.is_wildcard:
        return statement
    bins = [interval for interval, _ in atoms.scale(outcome.attribute)]
    if len(bins) < 2:
        return statement
    upper_half = replace(outcome, values=(f"{bins[len(bins) // 2].low:f}..",))
    return replace(statement, right=(upper_half,))


def _choices(statement: Statement, atoms: Atoms) -> list[Ids]:
    """The items that each positive term of the statement stands for."""
    choices = [np.array(atoms.matching(term), np.int32) for term in _positive(statement.terms)]
    check_size(statement, prod(map(len, choices)))
    return choices


def _cases(choices: list[Ids], numbers: Indices) -> Ids:
    """A line of items for each of the numbered cases.

    This does the work of `numpy.unravel_index`, which cannot take as many terms as a statement may have.
    """
    columns = []
    for items in reversed(choices):
        numbers, places = np.divmod(numbers, len(items))
        columns.append(items[places])
    return np.column_stack(columns[::-1])


def _sets_of_cases(statement: Statement, choices: list[Ids]) -> Ragged:
    """The item sets whose counts measure all cases: first each whole case, then each left and right side."""
    cases = _cases(choices, np.arange(prod(map(len, choices))))
    left, right = np.hsplit(cases, [len(_positive(statement.left))])
    return Ragged.stacked([Ragged.of_matrix(part) for part in (cases, left, right)]).as_sets()


def _clearest_case(statement: Statement, choices: list[Ids], counts: Counts, data: Dataset) -> ClearestCase:
    """The case with the least p-value in Fisher's test. `counts` are those of `_sets_of_cases`."""
    xy, x, y = counts.reshape(3, -1)
    if statement.negated:
        xy, y = x - xy, data.size - y
    (best,) = _cases(choices, np.argmin(log_fisher_p(xy, x, y, data.size), keepdims=True))
    item_of = dict(zip(_positive(statement.terms), data.vocabulary.items(best.tolist()), strict=True))

    def narrowed(term: Term) -> Term:
        if term.negated or not term.is_wildcard:
            return term
        return replace(term, attribute=item_of[term].attribute, values=(item_of[term].value,))

    left, right = tuple(map(narrowed, statement.left)), tuple(map(narrowed, statement.right))
    return ClearestCase(replace(statement, left=left, right=right), candidates=len(xy))


def _positive(terms: Sequence[Term]) -> list[Term]:
    """The terms without `not`. A negated condition has no value to choose."""
    return [term for term in terms if not term.negated]
