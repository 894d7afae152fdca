"""Statements that together give a column two values, or give what another denies.

Each left side is closed under the knowledge. If the closure is contradictory, no row can hold that left
side, which its author hardly meant. The message names a smallest set of the statements that clash.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kbr.authoring.checking.reasoner import Reasoner, by_statement, cited
from kbr.core.items import format_items
from kbr.knowledge.statements import Definition
from kbr.knowledge.theory import NO_STATEMENT, Theory
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed
from kbr.runtime.arrays import Flags, Ids

if TYPE_CHECKING:  # clingo is loaded only once there is a contradiction
    from kbr.engines.asp.fewest import FewestStatements

# Past these, a message names the statements of the first derivation found, which need not be the fewest.
_MOST_CLASHES_MINIMISED = 50
_MOST_IMPLICATIONS_SEARCHED = 5_000

_MOST_STATEMENTS_NAMED = 20


class _Clash(NamedTuple):
    """A contradiction in a closure."""

    atoms: tuple[int, ...]  # two rival values, or else the atoms that are both held and denied
    last: int  # the implication that completes it
    needs: tuple[int, ...]  # all the atoms that it takes
    is_rivalry: bool = False


def contradictions(theory: Theory) -> Iterator[Diagnostic]:
    """A warning for each left side that cannot hold, and for each that leads to something impossible."""
    finder = _ClashFinder(replace(theory, assumes_one_value=True))
    yield from finder.impossible_left_sides()
    yield from finder.clashes()


class _ClashFinder:
    """Looks for contradictions in one theory."""

    def __init__(self, theory: Theory) -> None:
        self._written, self._reasoner = theory, Reasoner(theory)
        self._theory = self._reasoner.theory
        self._is_contested = _contested_atoms(self._theory)
        self._clashes_minimised = 0

    def impossible_left_sides(self) -> Iterator[Diagnostic]:
        """Statements that never apply, since each of their cases needs two items that exclude each other."""
        theory = self._written
        for statement, indices in by_statement(theory).items():
            lefts = [theory.implications[index].left for index in indices]
            if all(map(self._excluding_pair, lefts)):
                first, second = theory.items(self._excluding_pair(lefts[0]))
                message = f"this never applies, since no row has both {first} and {second}"
                advice = () if second.absent else ("for either value, write `[attribute].[one | other]`",)
                yield Diagnostic(
                    "never-applies", "warning", message, theory.knowledge[statement].span, advice
                )

    def clashes(self) -> Iterator[Diagnostic]:
        """The contradictions in the closures of the left sides, each reported once.

        A left side that lies inside a consistent closure is consistent too. So the heads of chains go first,
        and most other left sides then need no closure of their own.
        """
        theory, reasoner = self._theory, self._reasoner
        if not any(
            each.negated or self._is_contested[list(each.right)].any() for each in theory.implications
        ):
            return
        concluded = {atom for implication in theory.implications for atom in implication.right}
        starts = sorted(self._left_sides, key=lambda left: (bool(left), concluded.issuperset(left)))
        consistent_in = np.zeros(theory.atom_count, np.int64)  # the number of such a closure for each atom
        for number, start in enumerate(starts, 1):
            closures = {consistent_in[atom] for atom in start}
            if (len(closures) == 1 and 0 not in closures) or self._excluding_pair(start):
                continue
            reasoner.close(start)
            while clashes := {clash.last: clash for clash in self._clashes_in_closure()}:
                yield from (self._described(clash, start) for clash in clashes.values())
                reasoner.mute(clashes)  # or every left side that leads here would say it again
                reasoner.close(start)
            consistent_in[reasoner.atoms] = number

    @cached_property
    def _left_sides(self) -> Collection[tuple[int, ...]]:
        """The distinct left sides, but for those of a definition whose item is ruled out.

        `-> not [late]` is meant to deny what the definition of `[late]` describes, so that is no mistake.
        """
        theory = self._written
        denied = {theory.item(each.right[0]).key for each in theory.implications if each.negated}
        forbidden = {
            index for index, each in theory.knowledge.numbered(Definition) if each.defined.key in denied
        }
        return dict.fromkeys(each.left for each in theory.implications if each.statement not in forbidden)

    def _excluding_pair(self, atoms: Sequence[int]) -> tuple[int, ...]:
        """Two of the atoms that no row holds together, or an empty tuple."""
        for atom in atoms:
            if (absence := self._theory.absences.get(atom)) is not None and absence in atoms:
                return atom, absence
        return next(self._rival_pairs(np.array(atoms, np.int32)), ()) if len(atoms) > 1 else ()

    def _rival_pairs(self, atoms: Ids) -> Iterator[tuple[int, int]]:
        """Each atom that has a rival before it, after the first such rival."""
        return self._theory.rivalry.pairs_among(atoms[self._is_contested[atoms]].tolist(), first_only=True)

    def _clashes_in_closure(self) -> Iterator[_Clash]:
        """The contradictions in the reasoner's latest closure."""
        reasoner = self._reasoner
        for pair in self._rival_pairs(reasoner.atoms):
            yield _Clash(pair, reasoner.cause(pair[1]), pair, is_rivalry=True)
        for denial in reasoner.denials:
            left, right, statement, _ = self._theory.implications[denial]
            if not all(map(reasoner.holds, right)):
                continue
            if statement != NO_STATEMENT:
                yield _Clash(right, denial, left + right)
            elif self._is_given_or_defined(left[0]):  # any other absence has a denial or a rival behind it
                yield _Clash(right, max(map(reasoner.cause, left + right)), left + right)

    def _is_given_or_defined(self, absence: int) -> bool:
        cause = self._reasoner.cause(absence)
        return cause < 0 or isinstance(self._theory.statement(cause), Definition)

    def _described(self, clash: _Clash, start: Sequence[int]) -> Diagnostic:
        """The warning for a clash in the closure of `start`, at one of the statements that it rests on."""
        theory = self._theory
        place = theory.implications[clash.last].statement
        if fewest := self._fewest_statements(clash, start):
            start, statements = fewest
            labels = listed([theory.knowledge[index].label for index in statements], _MOST_STATEMENTS_NAMED)
            advice = [f"by {labels}"]
            if len(statements) > 1:
                advice.append(
                    f"no fewer than these {len(statements):,} statements clash so; change one of them"
                )
            if place not in statements:
                place = statements[-1]
        else:
            advice = [f"by {cited(theory, [self._reasoner.behind(clash.needs), [clash.last]])}"]
        items = theory.items(clash.atoms)
        outcome = (
            " and ".join(map(str, items)) if clash.is_rivalry else f"{format_items(items)} and its absence"
        )
        message = f"the knowledge gives both {outcome}"
        if start:
            message = f"from {format_items(theory.items(start))}, {message}"
        return Diagnostic("contradiction", "warning", message, theory.knowledge[place].span, tuple(advice))

    def _fewest_statements(self, clash: _Clash, start: Sequence[int]) -> "FewestStatements | None":
        """A smallest set of statements that gives the clash, from `start` or from a left side on the way.

        It is None if that is too hard to find.
        """
        from kbr.engines.asp.fewest import fewest_statements_for

        self._clashes_minimised += 1
        if self._clashes_minimised > _MOST_CLASHES_MINIMISED:
            return None
        useful = [self._theory.implications[index] for index in self._reasoner.all_that_lead_to(clash.needs)]
        if len(useful) > _MOST_IMPLICATIONS_SEARCHED:
            return None
        last = self._theory.implications[clash.last]
        on_the_way = (each.left for each in (*useful, last) if each.left in self._left_sides)
        starts = [left for left in dict.fromkeys([start, *on_the_way]) if not self._excluding_pair(left)]
        required = [last.statement] if last.negated else []
        return fewest_statements_for(self._theory.keeping(useful), starts, clash.needs, required)


def _contested_atoms(theory: Theory) -> Flags:
    """Whether each atom is a value of a one-valued column of which the implications use several values."""
    used = np.unique([atom for each in theory.implications for atom in each.left + each.right]).astype(
        np.int32
    )
    column = theory.rivalry.column
    columns, values_used = np.unique(column[used], return_counts=True)
    return np.isin(column, columns[(values_used > 1) & (columns >= 0)])
