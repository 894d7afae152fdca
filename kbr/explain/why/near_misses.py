"""Why a rule is not redundant: the statement that came nearest, and what it lacked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbr.core.items import Item
from kbr.engines.derivations import Derivation
from kbr.engines.protocol import Engine, Sides
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import NO_STATEMENT, Implication, Theory
from kbr.options.pruning import Criterion


class NearMiss(NamedTuple):
    """A statement that would have helped to make a rule redundant, had the items `lacked` been there."""

    statement: Statement
    lacked: tuple[Item, ...]
    toward: Item  # the item of the rule that the statement leads to


def nearest_miss(engine: Engine, rule: Sides, criterion: Criterion) -> NearMiss | None:
    """Of the statements that lead to an item of the rule, the one that lacks least and has most.

    None if there is no such statement, or each of them needs the very item that it leads to.
    """
    theory = engine.theory
    stated = [each for each in theory.implications if each.statement != NO_STATEMENT]
    givers: dict[int, list[Implication]] = defaultdict(list)
    for implication in stated:
        for atom in () if implication.negated else implication.right:
            givers[atom].append(implication)

    misses = []
    for item, under_test, last_steps in _items_to_test(theory.keeping(stated), rule, criterion, givers):
        start = [other for other in under_test if other != item]
        fired = dict.fromkeys(addition.implication for addition in engine.closure(start, under_test))
        reached = Derivation(theory, start, under_test).fire(fired)
        for distance, implication, lacked in _blocked_implications(theory, last_steps, givers, reached, item):
            # Of equal misses, a conclusion comes before a condition, and then the shorter chain.
            met = len(implication.left) - len(lacked)
            rank = len(lacked), -met, item in rule.x, distance
            statement = theory.knowledge[implication.statement]
            misses.append((rank, NearMiss(statement, theory.items(lacked), theory.item(item))))
    return min(misses, key=lambda miss: miss[0])[1] if misses else None


def _items_to_test(
    theory: Theory, rule: Sides, criterion: Criterion, givers: dict[int, list[Implication]]
) -> Iterator[tuple[int, Sequence[int], list[Implication]]]:
    """Each item of a rule, the set that it must follow from, and the implications that could end a proof."""
    x, y, negated = rule
    both = x if negated else sorted([*x, *y])
    for item in both:
        under_test = x if item in x and criterion != "algorithm1" else both
        yield item, under_test, _implications_giving(theory, [item], givers)
    if negated:
        denials = [denial for denial in theory.implications if denial.negated and {*denial.right} <= {*y}]
        for item in y:
            yield item, x, [denial for denial in denials if item in denial.right]


def _blocked_implications(
    theory: Theory,
    frontier: list[Implication],
    givers: dict[int, list[Implication]],
    reached: Derivation,
    goal: int,
) -> Iterator[tuple[int, Implication, list[int]]]:
    """Walk back from the implications of `frontier`, breadth first, through the atoms that each one lacks.

    It yields each implication that lacks atoms, after its distance from `goal` and before those atoms.
    """
    seen, distance = {goal}, 0
    while frontier:
        wanted = []
        for implication in frontier:
            lacked = [atom for atom in implication.left if not reached.holds(atom)]
            if lacked and goal not in lacked:
                yield distance, implication, lacked
                wanted += [atom for atom in lacked if atom not in seen]
                seen.update(lacked)
        frontier, distance = _implications_giving(theory, wanted, givers), distance + 1


def _implications_giving(
    theory: Theory, atoms: Iterable[int], givers: dict[int, list[Implication]]
) -> list[Implication]:
    """The implications that conclude one of `atoms`, or the wildcard of its attribute."""
    names = dict.fromkeys(name for atom in atoms for name in (atom, int(theory.wildcard_of[atom])))
    return [implication for name in names for implication in givers.get(name, ())]
