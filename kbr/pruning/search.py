"""Mining with knowledge: what a search may skip when only the rules that stay are wanted."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.claims import parts_of
from kbr.knowledge.theory import Implication, Theory
from kbr.messages.errors import LimitError
from kbr.mining.rules import rules_of
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.pruning.backing import Backing
from kbr.pruning.premises import Premises
from kbr.pruning.verdicts import Pruning
from kbr.runtime.arrays import Flags
from kbr.runtime.memory import memory_budget

# A search whose results fit in so many bytes, about five million rules, is not worth a risk of missing one.
FULL_SEARCH_BYTES = 200_000_000


def mine_and_prune(
    data: Dataset,
    premises: Premises,
    mining: MineOptions,
    options: PruneOptions,
    prune: Callable[[RuleTable], Pruning],
) -> Pruning:
    """Mine `data` and `prune` the rules, skipping where it can the item sets that give only pruned rules.

    The search that skips them allows for spared rules with up to two conditions beyond their stand-in. That
    finds all of them if the knowledge has no counter-examples in the data. Otherwise a full search is tried
    first, and if that is too large, the result says that it may lack some.
    """
    if options.rewrite or options.criterion_file or not premises.theory.implications:
        return prune(rules_of(data, mining))
    certain = _rules_sure_to_prune(premises, options, data, mining.least_rows(data.size))
    may_skip_spared_rules = not options.trust and bool((certain.measure("confidence") < 1).any())
    if may_skip_spared_rules and (every_rule := _every_rule_if_few(data, mining)) is not None:
        return prune(every_rule)
    constraint = KnowledgeConstraint(
        certain.sets.take(certain.antecedent),
        certain.sets.take(certain.consequent).values,
        len(data.vocabulary),
        sparing=not options.trust,
    )
    return replace(prune(rules_of(data, mining, constraint)), may_lack_spared_rules=may_skip_spared_rules)


def _every_rule_if_few(data: Dataset, mining: MineOptions) -> RuleTable | None:
    """The rules of a full search, or None if they do not fit in `FULL_SEARCH_BYTES`."""
    budget = min(FULL_SEARCH_BYTES, memory_budget(mining.max_memory))
    try:
        return rules_of(data, replace(mining, max_memory=str(budget)))
    except LimitError:
        return None


def _rules_sure_to_prune(
    premises: Premises, options: PruneOptions, data: Dataset, min_count: int
) -> RuleTable:
    """Backed rules P → z that the statements imply, so that z is struck from any set that holds P and z."""
    theory = premises.theory
    engine = NativeEngine(theory)
    follows_chains = options.criterion != "definition4"
    candidates = list(dict.fromkeys(_candidate_rules(engine, data, min_count, follows_chains)))
    left = Ragged.of(antecedent for antecedent, _ in candidates)
    right = Ragged.of([conclusion] for _, conclusion in candidates)
    table = RuleTable.from_sides(theory.vocabulary, left, right, data=data)

    implied = Backing.of(table, engine, 0.0 if options.trust else premises.threshold).implied
    rules = implied.rules.take(slice(implied.backed_count))
    if not follows_chains:
        rules = rules.take(table.places_of(rules) >= 0)
    if not options.trust:
        rules = rules.take(~_is_needed_and_determined(theory)[rules.sets.take(rules.consequent).values])
    return rules


def _candidate_rules(
    engine: NativeEngine, data: Dataset, min_count: int, follows_chains: bool
) -> Iterator[tuple[tuple[int, ...], int]]:
    """Pairs of a statement's left side, in frequent items, and a frequent item that it leads to."""
    theory = engine.theory
    is_frequent = np.append(data.item_counts >= min_count, np.zeros(len(theory.extras), np.bool_))
    usable = [each for each in theory.implications if not each.negated]
    if not follows_chains:
        # Nor does Definition 4 take a left side that lies partly in X and partly in Y.
        usable = [each for each in usable if len(each.left) <= 1]
    for part in (part for implication in usable for part in parts_of(implication)):
        for *left, conclusion in _frequent_instances(theory, part, data, min_count):
            if not is_frequent[left].all():
                continue
            conclusions = [conclusion]
            if follows_chains:
                conclusions += [addition.atom for addition in engine.closure(left, left)]
            for item in conclusions:
                if is_frequent[item] and item not in left:
                    yield tuple(sorted(set(left))), item


def _frequent_instances(theory: Theory, part: Implication, data: Dataset, min_count: int) -> list[list[int]]:
    """The atoms of an implication, left side first, once for each frequent choice for its wildcards."""
    atoms = np.array([*part.left, *part.right])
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


def _is_needed_and_determined(theory: Theory) -> Flags:
    """Whether each atom is a value that one statement needs, while another gives it only through a wildcard.

    A wildcard gives a value only within a set that holds it. So the value can be among the minimal premises
    of an item although the other premises give it, and the search must not count on its being struck.
    """
    # The place after the last atom stays False, for the -1 of an atom that has no wildcard.
    is_needed, is_given = np.zeros((2, theory.atom_count + 1), np.bool_)
    for implication in theory.implications:
        is_needed[list(implication.left)] = True
        is_given[list(implication.right)] = True
    return is_needed[:-1] & is_given[theory.wildcard_of]
