"""The reduction `synonyms`: of rules that differ only in items that imply each other, the first stays."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OptionError
from kbr.options.mining import DEFAULT_CONFIDENCE
from kbr.pruning.reductions.lookup import best_with_same_key
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.runtime.arrays import Ids

# A wildcard says that an item fixes the value of an attribute, but not which value that is. A function of
# this type takes the item and the attribute, and gives the value if there is one.
ValueFinder = Callable[[int, str], int | None]


def synonyms(rules: RuleTable, context: ReductionContext) -> Removed:
    """Spell each rule with the first synonym of each item, and remove all but the first of equal rules."""
    if context.theory is None or not context.theory.knowledge:
        raise OptionError("--reduce synonyms needs knowledge of which items imply each other. Give -k FILE.")
    sides = rules.sets.members.mapped(_first_synonyms(rules, context.theory))
    # Synonyms replace each other one for one, so a side that holds two of them keeps both.
    in_order = Ragged(sides.offsets, sides.values[np.lexsort((sides.values, sides.owners))])
    sets, (ids,) = ItemSets.intern(in_order)
    return Removed.unless_best(best_with_same_key(len(sets), ids[rules.antecedent], ids[rules.consequent]))


def _first_synonyms(rules: RuleTable, theory: Theory) -> Ids:
    """For each item, the first item of the rules that it implies and that implies it, which may be itself."""
    engine = NativeEngine(theory)
    find_value = _values_from_rules(rules) if rules.data is None else _values_from_data(rules, rules.data)
    items = np.array(rules.item_ids, np.int32)
    concluded = [atom for implication in theory.implications for atom in implication.right]
    can_follow = np.isin(items, concluded) | np.isin(theory.wildcard_of[items], concluded)
    implied = {item: _implied_by(item, engine, find_value) for item in items[can_follow].tolist()}
    first = np.arange(len(rules.vocabulary), dtype=np.int32)
    for item, consequences in implied.items():
        equivalents = [other for other in consequences if item in implied.get(other, ())]
        first[item] = min([item, *equivalents])
    return first


def _implied_by(item: int, engine: NativeEngine, find_value: ValueFinder) -> set[int]:
    """The atoms that follow from one item, where each attribute that it determines has its usual value."""
    theory = engine.theory
    under_test = {item}
    while True:
        atoms = {addition.atom for addition in engine.closure([item], sorted(under_test))}
        determined = [atom for atom in theory.items(atoms) if atom.is_wildcard]
        found = (find_value(item, wildcard.attribute) for wildcard in determined)
        values = {value for value in found if value is not None}
        if values <= under_test:
            return atoms
        under_test |= values


def _values_from_data(rules: RuleTable, data: Dataset) -> ValueFinder:
    """Finds the value that is in over half of an item's rows, and in as many as the run's confidence asks."""
    least_share = DEFAULT_CONFIDENCE if rules.min_confidence is None else rules.min_confidence

    @cache
    def usual_values(attributes: tuple[str, ...], within: tuple[int, ...]) -> dict[int, int]:
        """The usual value of the last attribute: for the one item `within`, or else for each of the first."""
        combinations, counts = data.tally(attributes, within)
        items = np.full(len(counts), within[0]) if within else combinations[:, 0]
        values = combinations[:, -1]
        share = counts / np.maximum(data.item_counts[items], 1)
        is_usual = (items >= 0) & (values >= 0) & (share > 0.5) & (share >= least_share)
        return dict(zip(items[is_usual].tolist(), values[is_usual].tolist(), strict=True))

    def find_value(item: int, attribute: str) -> int | None:
        if data.vocabulary.single_valued_attribute[item] >= 0:  # One pass serves every value of its column.
            return usual_values((data.vocabulary[item].attribute, attribute), ()).get(item)
        return usual_values((attribute,), (item,)).get(item)

    return find_value


def _values_from_rules(rules: RuleTable) -> ValueFinder:
    """Finds the value that stands beside an item in some rule, even a pruned one, if no other value does."""
    sets = rules.sets.members
    if rules.negated is not None:  # The two sides of X → not Y need not share a row.
        sets = rules.sets.take(rules.sets.used_by(rules.antecedent, rules.union[~rules.negated]))
    sets_of_item = sets.transposed(len(rules.vocabulary))

    def find_value(item: int, attribute: str) -> int | None:
        companions = sets.take(np.array(sets_of_item.row(item), int)).values
        ids = rules.vocabulary.values_of(attribute)
        values = np.unique(companions[(companions >= ids.start) & (companions < ids.stop)])
        return int(values[0]) if len(values) == 1 else None

    return find_value
