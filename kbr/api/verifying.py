"""Running both engines, and comparing them."""

import warnings
from collections.abc import Iterable
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge
from kbr.api.clusters import cluster_for
from kbr.api.inputs import load_rules
from kbr.core.items import Item, spell_items
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.emitting import emit_program
from kbr.engines.closures import Closure
from kbr.engines.verification import Verification, compare_engines
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_items
from kbr.knowledge.theory import Theory
from kbr.messages.errors import KbrWarning, OptionError
from kbr.options.pruning import Criterion, JudgeOptions
from kbr.pruning.premises import Premises
from kbr.runtime.files import PathLike


def verify(
    rules: object,
    knowledge: KnowledgeLike,
    *,
    criterion: Criterion = "closure",
    emit: PathLike | None = None,
    **options: Any,
) -> Verification:
    """Have both engines judge every rule, by logic alone and with every statement.

    `rules` is what `mine` returned, rules from another tool, or data to mine under the other keywords.
    `emit` is a folder for the facts and encodings. The result has `.agrees` and `.disagreements`.
    """
    criterion, known = JudgeOptions(criterion=criterion).criterion, as_knowledge(knowledge)
    table = load_rules(rules, **options)
    premises = Premises.for_rules(known, table, trust=True)
    for diagnostic in premises.warnings:
        warnings.warn(str(diagnostic), KbrWarning, stacklevel=2)
    return verify_rules(premises.written, table, criterion, emit, options.get("scheduler"))


def verify_rules(
    theory: Theory,
    rules: RuleTable,
    criterion: Criterion,
    emit: PathLike | None,
    scheduler: str | None = None,
) -> Verification:
    if emit is not None:
        emit_program(theory, rules, criterion, emit)
    if cluster := cluster_for(rules, scheduler):
        from kbr.cluster.judging import compare_on

        return compare_on(cluster, theory, rules, criterion)
    return compare_engines(theory, rules, criterion)


def closure(items: str | Iterable[Item | str], knowledge: KnowledgeLike) -> Closure:
    """All that follows from `items`, such as "[sex].[female], [unemployed].[no]", by both engines.

    The result has `.items`, `.agrees`, each engine's `.derivations`, and `.proof(item)`.
    """
    if not isinstance(items, Iterable):
        raise OptionError(f"Items are text or a list, not {type(items).__name__}.")
    text = items if isinstance(items, str) else spell_items([items] if isinstance(items, Item) else items)
    start = parse_items(text) if text.strip() else ()
    return Closure(ground(as_knowledge(knowledge), Vocabulary.of(start)))
