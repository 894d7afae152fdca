"""Knowledge inside the search, for when only the kept rules are wanted."""

from collections.abc import Iterator

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.theory import Implication, Theory
from kbr.options.pruning import PruneOptions
from kbr.pruning.grounds import Grounds
from kbr.pruning.premises import Premises

Step = tuple[tuple[int, ...], int]


def constraint_under(
    premises: Premises, options: PruneOptions, data: Dataset, min_count: int
) -> KnowledgeConstraint | None:
    """What the miner may skip. It rests on the backed steps that the statements themselves suggest."""
    theory = premises.theory
    if options.rewrite or options.criterion_file or not theory.implications:  # these need every rule
        return None
    engine, one_step = NativeEngine(theory), options.criterion == "definition4"
    tried = list(dict.fromkeys(_suggested_steps(engine, data, min_count, one_step)))
    sides = Ragged.of(left for left, _ in tried), Ragged.of([item] for _, item in tried)
    suggested = RuleTable.from_sides(theory.vocabulary, *sides, data=data)
    grounds = Grounds.of(suggested, engine, 0.0 if options.trust else premises.threshold)
    steps = grounds.steps.take(slice(grounds.backed_count))
    if one_step:
        steps = steps.take(suggested.places_of(steps) >= 0)
    if not options.trust:
        steps = steps.take(~_is_named_and_determined(theory)[steps.sets.take(steps.consequent).values])
    left, right = steps.sets.take(steps.antecedent), steps.sets.take(steps.consequent)
    return KnowledgeConstraint(left, right.values, len(theory.vocabulary), sparing=not options.trust)


def _suggested_steps(engine: NativeEngine, data: Dataset, min_count: int, one_step: bool) -> Iterator[Step]:
    """Each statement with frequent values for its wildcards, and what its left side leads to.

    Definition 4 follows no chains, and takes no left side that is partly in X and partly in Y.
    """
    theory = engine.theory
    is_frequent = np.append(data.item_counts >= min_count, np.zeros(len(theory.extras), np.bool_))
    for implication in theory.implications:
        if implication.negated or (one_step and len(implication.left) > 1):
            continue
        for atom in implication.right:
            for *left, item in _instances(theory, implication._replace(right=(atom,)), data, min_count):
                if is_frequent[left].all():
                    given = [item] if one_step else [item, *(z for z, _ in engine.closure(left, left))]
                    yield from (
                        (tuple(sorted({*left})), z) for z in given if is_frequent[z] and z not in left
                    )


def _instances(theory: Theory, claim: Implication, data: Dataset, min_count: int) -> list[list[int]]:
    """The atoms of a claim, with each frequent combination of values in place of its wildcards."""
    atoms = np.array([*claim.left, *claim.right])
    is_wildcard = theory.wildcard_of[atoms] == atoms
    if not is_wildcard.any():
        return [atoms.tolist()]
    attributes = [item.attribute for item in theory.items(atoms[is_wildcard].tolist())]
    if not all(map(theory.vocabulary.values_of, attributes)):
        return []
    values, counts = data.tally(attributes)
    values = values[(counts >= min_count) & (values >= 0).all(axis=1)]
    instances = np.tile(atoms, (len(values), 1))
    instances[:, is_wildcard] = values
    return instances.tolist()


def _is_named_and_determined(theory: Theory) -> np.ndarray:
    """A value that a wildcard gives only while it is under test, and that a statement needs.

    It can be part of minimal grounds although the rest of them give it, so it may not count as struck.
    """
    needed, given = np.zeros((2, theory.atom_count + 1), np.bool_)
    for implication in theory.implications:
        needed[list(implication.left)] = given[list(implication.right)] = True
    return needed[:-1] & given[theory.wildcard_of]
