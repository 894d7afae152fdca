"""Running both engines, and comparing them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.pruning import doubts_of
from kbr.core.items import Item, format_items
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.emitting import emit_program
from kbr.engines.asp.engine import ClingoEngine, ReferenceEngine
from kbr.engines.closures import Closure
from kbr.engines.verification import Disagreements, Verification, compare_engines, reference_sample
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_items
from kbr.messages.errors import OptionError
from kbr.options.run import JUDGING, RunOptions
from kbr.run import Run
from kbr.runtime.files import PathLike


@takes_options(*JUDGING)
def verify(
    rules: object,
    knowledge: KnowledgeLike,
    *,
    data: object = None,
    reference: bool = False,
    emit: PathLike | None = None,
    **options: Any,
) -> Verification:
    """Have both engines judge every rule, with the statements that `prune` would use.

    `rules` is what `mine` returned, rules from another tool with the `data` behind them, or data to mine.
    `reference` has clingo run the plain encodings, on a sample if there are many rules. `emit` is a folder
    for the facts and encodings. The result has `.agrees` and `.disagreements`.
    """
    run = run_for(rules, knowledge, RunOptions.parse(options, *JUDGING), data)
    warn(doubts_of(run.premises))
    return verify_run(run, reference, emit)


def verify_run(run: Run, reference: bool, emit: PathLike | None) -> Verification:
    criterion, theory = run.options.pruning.built_in_criterion, run.premises.theory
    rules = reference_sample(theory, run.rules) if reference else run.rules
    if emit is not None:
        emit_program(theory, rules, criterion, emit, ReferenceEngine if reference else ClingoEngine)
    compare = partial(compare_engines, reference=True) if reference else run.backend.compare
    redundant, disputed = compare(theory, rules, criterion)
    disagreements = Disagreements(theory, rules.take(disputed), criterion, reference)
    return Verification(
        criterion, len(rules), int(redundant.sum()), disagreements, len(run.rules) - len(rules)
    )


def closure(items: str | Iterable[Item | str], knowledge: KnowledgeLike) -> Closure:
    """All that follows from `items`, such as "[sex].[female], [unemployed].[no]", by both engines.

    The result has `.items`, `.agrees`, `.contradictions`, each engine's `.derivations`, and `.proof(item)`.
    """
    if not isinstance(items, Iterable):
        raise OptionError(f"Items are text or a list, not {type(items).__name__}.")
    text = items if isinstance(items, str) else format_items([items] if isinstance(items, Item) else items)
    start = parse_items(text, wildcards=True)
    return Closure(ground(as_knowledge(knowledge), Vocabulary.of(start)))
