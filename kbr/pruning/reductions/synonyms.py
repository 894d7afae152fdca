"""Rules that are the same but for items that imply each other under the knowledge."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OptionError
from kbr.options.mining import DEFAULT_CONFIDENCE
from kbr.pruning.reductions.lookup import best_alike
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Ids

# A wildcard says that an item fixes the value of an attribute, but not which value. A pairing does.
Pairing = Callable[[int, str], list[int]]


def synonyms(rules: RuleTable, context: Context) -> Removed:
    if context.theory is None or not context.theory.knowledge:
        raise OptionError("--reduce synonyms needs knowledge of which items imply each other. Give -k FILE.")
    sides = rules.sets.members.mapped(_first_synonyms(rules, context.theory))
    # Synonyms replace each other one for one, so a side that holds two of them keeps both.
    in_order = Ragged(sides.offsets, sides.values[np.lexsort((sides.values, sides.owners))])
    sets, (ids,) = ItemSets.intern(in_order)
    return Removed.outdone(best_alike(len(sets), ids[rules.antecedent], ids[rules.consequent]))


def _first_synonyms(rules: RuleTable, theory: Theory) -> Ids:
    """For each item, the first of those in the rules that it implies and that imply it."""
    from kbr.engines.native.engine import NativeEngine

    engine = NativeEngine(theory)
    pairing = _paired_in_rules(rules) if rules.data is None else _paired_in_data(rules, rules.data)

    def implied_by(item: int) -> set[int]:
        under_test = {item}
        while True:
            atoms = {addition.atom for addition in engine.closure([item], sorted(under_test))}
            determined = [theory.item(atom).attribute for atom in atoms if theory.wildcard_of[atom] == atom]
            values = {value for attribute in determined for value in pairing(item, attribute)}
            if values <= under_test:
                return atoms
            under_test |= values

    used = np.array(rules.item_ids, np.int32)
    given = [atom for implication in theory.implications for atom in implication.right]
    can_follow = np.isin(used, given) | np.isin(theory.wildcard_of[used], given)
    implied = {item: implied_by(item) for item in used[can_follow].tolist()}
    first = np.arange(len(rules.vocabulary), dtype=np.int32)
    for item, others in implied.items():
        first[item] = min([item, *(other for other in others if item in implied.get(other, ()))])
    return first


def _paired_in_data(rules: RuleTable, data: Dataset) -> Pairing:
    """The value that goes with an item in most of its rows, and as often as the run asks of a statement."""
    least = DEFAULT_CONFIDENCE if rules.min_confidence is None else rules.min_confidence

    @cache
    def usual_values(attributes: tuple[str, ...], within: tuple[int, ...]) -> dict[int, int]:
        combinations, counts = data.tally(attributes, within)
        items = np.full(len(counts), within[0]) if within else combinations[:, 0]
        share = counts / np.maximum(data.item_counts[items], 1)
        usual = (items >= 0) & (combinations[:, -1] >= 0) & (share > 0.5) & (share >= least)
        return dict(zip(items[usual].tolist(), combinations[usual, -1].tolist(), strict=True))

    def pairing(item: int, attribute: str) -> list[int]:
        if data.vocabulary.single_valued_attribute[item] >= 0:  # one pass serves every value
            values = usual_values((data.vocabulary[item].attribute, attribute), ())
        else:
            values = usual_values((attribute,), (item,))
        return [values[item]] if item in values else []

    return pairing


def _paired_in_rules(rules: RuleTable) -> Pairing:
    """The only value that stands beside an item in some rule, be it one that was pruned."""
    sets = rules.sets.members
    if rules.negated is not None:  # the items of X → not Y need not share a row
        sets = rules.sets.take(rules.sets.used_by(rules.antecedent, rules.union[~rules.negated]))
    holders = sets.transposed(len(rules.vocabulary))

    def pairing(item: int, attribute: str) -> list[int]:
        beside, ids = (
            sets.take(np.array(holders.row(item), int)).values,
            rules.vocabulary.values_of(attribute),
        )
        values = np.unique(beside[(beside >= ids.start) & (beside < ids.stop)]).tolist()
        return values if len(values) == 1 else []

    return pairing
