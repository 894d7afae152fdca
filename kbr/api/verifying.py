"""Running both engines, and comparing them."""

import warnings
from collections.abc import Iterable
from typing import Unpack

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for
from kbr.api.keywords import MineKeywords
from kbr.core.items import Item, spell_items
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.emitting import emit_program
from kbr.engines.closures import Closure
from kbr.engines.verification import Verification
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_items
from kbr.messages.errors import KbrWarning, OptionError
from kbr.options.mining import MineOptions
from kbr.options.pruning import Criterion, JudgeOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.runtime.files import PathLike


def verify(
    rules: object,
    knowledge: KnowledgeLike,
    *,
    criterion: Criterion = "closure",
    emit: PathLike | None = None,
    **options: Unpack[MineKeywords],
) -> Verification:
    """Have both engines judge every rule, by logic alone and with every statement.

    `rules` is what `mine` returned, rules from another tool, or data to mine under the other keywords.
    `emit` is a folder for the facts and encodings. The result has `.agrees` and `.disagreements`.
    """
    parsed = RunOptions.parse(options, ReadOptions, MineOptions)
    run = run_for(rules, knowledge, parsed.using(JudgeOptions(criterion=criterion, trust=True)))
    for diagnostic in run.premises.warnings:
        warnings.warn(str(diagnostic), KbrWarning, stacklevel=2)
    return verify_run(run, emit)


def verify_run(run: Run, emit: PathLike | None) -> Verification:
    theory, criterion = run.premises.theory, run.options.pruning.criterion
    if emit is not None:
        emit_program(theory, run.rules, criterion, emit)
    return run.backend.compare(theory, run.rules, criterion)


def closure(items: str | Iterable[Item | str], knowledge: KnowledgeLike) -> Closure:
    """All that follows from `items`, such as "[sex].[female], [unemployed].[no]", by both engines.

    The result has `.items`, `.agrees`, each engine's `.derivations`, and `.proof(item)`.
    """
    if not isinstance(items, Iterable):
        raise OptionError(f"Items are text or a list, not {type(items).__name__}.")
    text = items if isinstance(items, str) else spell_items([items] if isinstance(items, Item) else items)
    start = parse_items(text) if text.strip() else ()
    return Closure(ground(as_knowledge(knowledge), Vocabulary.of(start)))
