"""What the data say of tendencies: how strong each is, and whether the data reverse it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from kbr.applying.cells import ItemCells
from kbr.applying.clauses import Clause, StatedClause, clauses_of
from kbr.applying.tendencies import clearest_cases, needs_its_controls
from kbr.core.dataset import Dataset, LocalDataset, count_each
from kbr.core.items import format_items
from kbr.core.ragged import Ragged
from kbr.knowledge.atoms import Atoms
from kbr.knowledge.links import associations, links_of
from kbr.knowledge.statements import Statement, Tendency, Together
from kbr.knowledge.theory import Theory
from kbr.knowledge.virtual import with_virtual_atoms
from kbr.measures.share import Share
from kbr.measures.significance import log_fisher_p
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError
from kbr.messages.text import percent
from kbr.runtime.arrays import Counts

_ALPHA = 0.05
_MOST_MEMBERS = 300  # of a group, the commonest first; a rare one cannot be clearly too rare beside another
_MOST_SHOWN = 4


class MeasuredTendency(NamedTuple):
    """How often the right side of a tendency holds beside its left side, and in the other rows."""

    statement: Statement
    case: str  # what was measured, as a `~` statement with one term on its right
    inside: Share
    elsewhere: Share

    @property
    def support(self) -> float:
        return self.inside.hits / (self.inside.rows + self.elsewhere.rows)

    @property
    def figure(self) -> str:
        """The two rates, as in `62.0% against 31.5% elsewhere`."""
        return f"{percent(self.inside.confidence)} against {percent(self.elsewhere.confidence)} elsewhere"


class _ItemCase(NamedTuple):
    """One item for each term on the left of a tendency, and one for a term on its right."""

    left: tuple[int, ...]
    right: int


class _CaseCounts(NamedTuple):
    """For each case of a statement, the rows that hold its left side, its right side, and both."""

    left: Counts
    right: Counts
    both: Counts


def measure_tendencies(theory: Theory, data: Dataset) -> list[MeasuredTendency]:
    """The strength of each `~` and `together` statement that has rows both inside and elsewhere.

    A `~` is measured for each term on its right. If it is between whole columns, it is measured on the values
    that the data tie most clearly. `together` is measured on its two commonest members.
    """
    measured = [*_measure_by_terms(theory, data), *_measure_commonest_members(theory, data)]
    return [each for each in measured if each.inside.rows and each.elsewhere.rows]


def _measure_by_terms(theory: Theory, data: Dataset) -> Iterator[MeasuredTendency]:
    """Measure each `~` statement on the rows that meet its terms."""
    knowledge = theory.knowledge
    tendencies = knowledge.of_type(Tendency)
    if not tendencies:
        return
    atoms = Atoms(data.vocabulary, knowledge)
    clauses: list[tuple[Tendency, StatedClause]] = []
    for tendency in tendencies:
        try:
            (case,) = clearest_cases([tendency], knowledge, data)
        except KnowledgeError:  # its columns have too many pairs of values to try, which is no mistake
            continue
        clauses += ((tendency, stated) for stated in clauses_of(case.statement, atoms, data))
    parts = data.each_part(partial(_count_clauses, [stated.clause for _, stated in clauses]))
    for (tendency, stated), (left, right, both) in zip(clauses, np.sum(parts, axis=0).tolist(), strict=True):
        operator = "~ not" if stated.clause.negated else "~"
        text = f"{format_items(stated.left)} {operator} {format_items(stated.right)}"
        yield MeasuredTendency(tendency, text, Share(both, left), Share(right - both, data.size - left))


def _count_clauses(clauses: Sequence[Clause], part: LocalDataset) -> list[list[int]]:
    """For each clause, the rows that hold its left side, that bear out its right side, and that do both."""
    cells = ItemCells(part)
    counts = []
    for clause in clauses:
        covers, concludes = clause.covers(cells), clause.concludes(cells)
        counts.append([int(rows.sum()) for rows in (covers, concludes, covers & concludes)])
    return counts


def _measure_commonest_members(theory: Theory, data: Dataset) -> Iterator[MeasuredTendency]:
    """Measure each `together` statement on the first of its cases, which pairs its commonest members."""
    firsts = {index: cases[:1] for index, cases in _cases_of_together(theory, data).items() if cases}
    for (index, (case,)), counts in zip(firsts.items(), _count_cases(firsts, data), strict=True):
        left, right, both = (int(rows[0]) for rows in counts)
        text = f"{format_items(theory.items(case.left))} ~ {theory.item(case.right)}"
        statement = theory.knowledge[index]
        yield MeasuredTendency(statement, text, Share(both, left), Share(right - both, data.size - left))


def surprises(theory: Theory, data: Dataset) -> Iterator[Diagnostic]:
    """A diagnostic for each `~` and `together` statement that the data reverse.

    It is a warning if some case is reversed by Fisher's one-sided test, with a Bonferroni correction for the
    statement's cases. It is a note if all its cases are reversed, but that could be chance.
    """
    stated = _cases_of_tendencies(theory) | _cases_of_together(theory, data)
    # A saved finding that shows only among like rows may well look reversed in a plain count.
    stated = {
        index: cases
        for index, cases in stated.items()
        if cases and not needs_its_controls(theory.knowledge[index])
    }
    data = with_virtual_atoms(data, theory)
    for (index, cases), counts in zip(stated.items(), _count_cases(stated, data), strict=True):
        statement = theory.knowledge[index]
        # The rows that bear a tendency out hold its right side or, after `not`, lack it.
        hits, base = counts.both, counts.right
        if statement.negated:
            hits, base = counts.left - hits, data.size - base
        log_p = log_fisher_p(counts.left - hits, counts.left, data.size - base, data.size)
        clearly_reversed = int(np.count_nonzero(log_p < log(_ALPHA / len(cases))))
        all_reversed = (hits * data.size < counts.left * base).all()
        if not (clearly_reversed or all_reversed):
            continue
        worst = np.argsort(log_p, kind="stable")[: np.clip(clearly_reversed, 1, _MOST_SHOWN)].tolist()
        first, *others = (
            f"{theory.item(cases[place].right)} is in {percent(counts.right[place] / data.size)} of all "
            f"rows, and in {percent(counts.both[place] / counts.left[place])} of the {counts.left[place]:,} "
            f"with {format_items(theory.items(cases[place].left))}"
            for place in worst
        )
        if clearly_reversed > len(worst):
            others.append(f"and {clearly_reversed - len(worst):,} more")
        message = f"the data say the opposite: {first}"
        if clearly_reversed:
            yield Diagnostic("surprise", "warning", message, statement.span, tuple(others))
        else:
            yield Diagnostic("surprise", "note", message, statement.span, ("that could be chance",))


def _count_cases(stated: dict[int, list[_ItemCase]], data: Dataset) -> Iterator[_CaseCounts]:
    """The counts of each statement's cases. Many statements share a pass over the rows."""

    def lefts_and_wholes(cases: list[_ItemCase]) -> Ragged:
        wholes = ((*left, right) for left, right in cases)
        return Ragged.of([*(case.left for case in cases), *wholes]).as_sets()

    counted = count_each(data, map(lefts_and_wholes, stated.values()))
    for cases, counts in zip(stated.values(), counted, strict=True):
        left, both = counts.reshape(2, -1)
        yield _CaseCounts(left, data.item_counts[[case.right for case in cases]], both)


def _cases_of_tendencies(theory: Theory) -> dict[int, list[_ItemCase]]:
    """The cases of each `~` statement, by its index. A whole column has no direction, so it gives none."""
    found = defaultdict(list)
    for index, (*left, right) in associations(theory):
        items = tuple(part for part in left if isinstance(part, int))
        if isinstance(right, int) and len(items) == len(left):
            found[index].append(_ItemCase(items, right))
    return found


def _cases_of_together(theory: Theory, data: Dataset) -> dict[int, list[_ItemCase]]:
    """The pairs of members of each `together` statement, by its index, the commonest first.

    Two values of one column are no case, since they never share a row.
    """
    found: dict[int, list[_ItemCase]] = defaultdict(list)
    if not theory.knowledge.of_type(Together):
        return found
    column = theory.vocabulary.single_valued_attribute.tolist()
    for members, index in links_of(theory.keeping([])).together:
        commonest = sorted(members, key=lambda item: -data.item_counts[item])[:_MOST_MEMBERS]
        for commoner, rarer in combinations(commonest, 2):
            if column[commoner] < 0 or column[commoner] != column[rarer]:
                found[index].append(_ItemCase((rarer,), commoner))
    return found
