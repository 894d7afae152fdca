"""Statements that together give an attribute two values, or give what another denies."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from kbr.authoring.checking.reasoner import Reasoner, by_statement, cited
from kbr.core.intervals import extent
from kbr.core.items import fold, format_items
from kbr.knowledge.theory import Theory
from kbr.messages.diagnostics import Diagnostic
from kbr.runtime.arrays import Ids


def contradictions(theory: Theory) -> Iterator[Diagnostic]:
    """Left sides that cannot hold, and those from which something impossible follows."""
    reasoner = Reasoner(theory)
    exclusions = _Exclusions(reasoner.theory)
    for statement, indices in by_statement(theory).items():
        lefts = [theory.implications[index].left for index in indices]
        if all(map(exclusions.pairs, lefts)):
            first, second = theory.items(exclusions.pairs(lefts[0])[0])
            message = f"this never applies, since no row has both {first} and {second}"
            advice = "for either value, write `[attribute].[one | other]`"
            yield Diagnostic("never-applies", "warning", message, theory.knowledge[statement].span, (advice,))
    if any(each.negated or exclusions.concern(each.right) for each in reasoner.theory.implications):
        starts = dict.fromkeys(implication.left for implication in theory.implications)
        yield from _clashes(reasoner, exclusions, list(starts))


def _clashes(
    reasoner: Reasoner, exclusions: "_Exclusions", starts: list[tuple[int, ...]]
) -> Iterator[Diagnostic]:
    """A start inside a sound closure needs none of its own, so the heads of chains go first."""
    theory = reasoner.theory
    concluded = {atom for implication in theory.implications for atom in implication.right}
    sound_in = np.zeros(theory.atom_count, np.int64)  # the number of a sound closure that holds each atom
    for number, start in enumerate(sorted(starts, key=lambda left: (bool(left), concluded >= {*left})), 1):
        closures = {sound_in[atom] for atom in start}
        if (len(closures) == 1 and 0 not in closures) or exclusions.pairs(start):
            continue
        reasoner.close(start)
        while clashes := dict(_found(reasoner, exclusions)):
            yield from (_described(reasoner, start, *clash) for clash in clashes.items())
            reasoner.mute(clashes)  # or every start that leads here would say it again
            reasoner.close(start)
        sound_in[reasoner.atoms] = number


def _found(reasoner: Reasoner, exclusions: "_Exclusions") -> Iterator[tuple[int, Sequence[int]]]:
    """Each implication that completes a clash, with the two values, or with the atoms that it denies."""
    for pair in exclusions.pairs(reasoner.atoms):
        yield reasoner.cause(pair[1]), pair
    for denial in reasoner.denials:
        denied = reasoner.theory.implications[denial].right
        if all(map(reasoner.holds, denied)):
            yield denial, denied


def _described(reasoner: Reasoner, start: Sequence[int], culprit: int, atoms: Sequence[int]) -> Diagnostic:
    theory, last = reasoner.theory, reasoner.theory.implications[culprit]
    needs = last.left if last.negated else ()
    traces = [reasoner.behind([*atoms, *needs]), [culprit]]
    given = format_items(theory.items(start))
    items = theory.items(atoms)
    outcome = f"{format_items(items)} and its absence" if last.negated else " and ".join(map(str, items))
    message = f"{f'from {given}, ' if given else ''}the knowledge gives both {outcome}"
    span = theory.statement(culprit).span
    return Diagnostic("contradiction", "warning", message, span, (f"by {cited(theory, traces)}",))


class _Exclusions:
    """Which atoms exclude each other. An attribute has one value a row, unless the data say otherwise."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        used = {atom for left, right, _, _ in theory.implications for atom in left + right}
        attributes = {atom: fold(item.attribute) for atom in used if (item := theory.item(atom)).value}
        values = Counter(attributes.values())
        contested = {name for name, count in values.items() if name and count > 1}
        made = {attribute for attribute, _ in (*theory.knowledge.definitions, *theory.knowledge.groups)}
        contested -= theory.vocabulary.multi_valued | made
        numbers = {name: number for number, name in enumerate(contested)}
        self._attribute_of = np.full(theory.atom_count, -1, np.int32)
        self._attribute_of[list(attributes)] = [numbers.get(name, -1) for name in attributes.values()]
        self._first = np.zeros(len(numbers), np.int32)

    def concern(self, atoms: Sequence[int]) -> bool:
        """Whether anything excludes one of them."""
        return any(self._attribute_of[atom] >= 0 for atom in atoms)

    def pairs(self, atoms: Sequence[int] | Ids) -> list[tuple[int, int]]:
        """Each atom that an earlier one excludes, after that one."""
        if len(atoms) < 2:
            return []
        values = np.asarray(atoms, np.int32)
        values = values[self._attribute_of[values] >= 0]
        attributes = self._attribute_of[values]
        self._first[attributes[::-1]] = values[::-1]  # of several assignments, the last stays
        firsts = self._first[attributes]
        later = firsts != values
        pairs = zip(firsts[later].tolist(), values[later].tolist(), strict=True)
        return [pair for pair in pairs if not self._overlap(*pair)]

    def _overlap(self, first: int, second: int) -> bool:
        one, other = (extent(item.value) for item in self._theory.items((first, second)))
        is_range = max(first, second) >= len(self._theory.vocabulary)  # the data's own bins are disjoint
        return is_range and one is not None and other is not None and one.meets(other)
