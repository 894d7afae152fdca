"""Mining rules."""

from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge
from kbr.api.clusters import judge_for
from kbr.api.inputs import load_rules, load_to_mine, rules_of
from kbr.api.pruning import PruneResult
from kbr.api.rules import Rules
from kbr.core.rules import RuleTable
from kbr.knowledge.statements import Knowledge
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.pruning.premises import Premises, constraint_under
from kbr.pruning.verdicts import Pruning, prune_rules


def mine(data: object, *, knowledge: KnowledgeLike | None = None, **options: Any) -> Rules:
    """The association rules of a path, a table in memory or a list of baskets.

    With `knowledge`, only what `prune` would keep, without generating the rest. The other keywords are
    the options of `kbr mine`, such as `support=0.15`, `target="[loan].[yes]"` or `reduce="minmax"`.
    """
    reject_unknown(options, ReadOptions, MineOptions, PruneOptions)
    pruning = PruneOptions.taken_from(options)
    if knowledge is None and not pruning.reduce:
        return Rules(load_rules(data, **options), options)
    result = PruneResult(mine_and_prune(data, as_knowledge(knowledge), pruning, **options))
    result.warn()
    return result.kept


def mine_and_prune(data: object, knowledge: Knowledge, pruning: PruneOptions, **options: Any) -> Pruning:
    """A pruning whose kept rules are exact, but which lacks most of the pruned ones."""
    mining = MineOptions.taken_from(options)
    loaded = load_to_mine(data, ReadOptions.taken_from(options), mining)
    if isinstance(loaded, RuleTable):
        return prune_rules(rules_of(loaded, mining), knowledge, pruning, judge_for(loaded, mining.scheduler))
    premises = Premises.of(knowledge, loaded.vocabulary, loaded, mining.least_confidence, pruning.trust)
    rules = rules_of(loaded, mining, constraint_under(premises, pruning))
    return prune_rules(rules, premises, pruning, judge_for(rules, mining.scheduler))
