"""Running both engines, and comparing them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.new_data import refuse_landmark
from kbr.api.pruning import warnings_about
from kbr.api.sequence_pruning import SequenceVerification, log_to_verify, verify_sequences
from kbr.api.verifying_findings import FindingsVerification, holds_findings, verify_findings
from kbr.core.items import Item, format_items
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.emitting import emit_program
from kbr.engines.asp.engine import ClingoEngine, ReferenceEngine
from kbr.engines.closures import Closure
from kbr.engines.verification import Disagreements, Verification, compare_engines, reference_sample
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_items
from kbr.messages.errors import OptionError
from kbr.options.discovery import FindingOptions
from kbr.options.run import JUDGING, RunOptions
from kbr.options.sequences import GapOptions, SavedLandmarkOptions
from kbr.run import Run
from kbr.runtime.files import PathLike


@takes_options(*JUDGING, FindingOptions, GapOptions, SavedLandmarkOptions)
def verify(
    rules: object,
    knowledge: KnowledgeLike | None,
    *,
    data: object = None,
    reference: bool = False,
    emit: PathLike | None = None,
    **options: Any,
) -> Verification | FindingsVerification | SequenceVerification:
    """Have both engines judge every rule, with the statements that `prune` would use, as `kbr verify` does.

    Findings of `discover` are instead counted again in `data`, and searched for again under the knowledge.

    Args:
        rules: What `mine` returned, rules from another tool, data or an event log to mine, or findings.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.
        data: The data behind findings, or behind rules from elsewhere.
        reference: Have clingo run the plain reference encodings, on a sample if there are many rules.
        emit: A folder in which to write the facts and encodings, so that clingo can be run by hand.

    Returns:
        A verification with `agrees`, `disagreements` and a `summary`.

    Example:
        >>> kbr.verify("examples/loans.csv", "examples/loans.kbr").agrees
        True
    """
    parsed = RunOptions.parse(options, *JUDGING, FindingOptions, GapOptions, SavedLandmarkOptions)
    if holds_findings(rules):
        if emit is not None or reference:
            raise OptionError("`emit` and `reference` are about pruning, and these rules are findings.")
        return verify_findings(rules, run_for(data, knowledge, parsed))
    run = run_for(rules, knowledge, parsed, data)
    refuse_landmark(run)
    if on_log := log_to_verify(run, reference, emit):
        warn(on_log.log_warnings)
        return verify_sequences(on_log)
    warn(warnings_about(run.premises))
    return verify_run(run, reference, emit)


def verify_run(run: Run, reference: bool, emit: PathLike | None) -> Verification:
    """Compare the verdicts of the two engines on the rules of a run. The arguments are those of `verify`."""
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


def closure(
    items: str | Iterable[Item | str], knowledge: KnowledgeLike, *, encoding: str = "utf-8"
) -> Closure:
    """Derive all that follows from some items, with both engines, as `kbr closure` does.

    Args:
        items: Items in the language with commas between them, or a list of items.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.
        encoding: The encoding of any groups file that is not in UTF-8.

    Returns:
        A closure with `items`, `ruled_out`, `agrees`, `contradictions`, each engine's `derivations`,
        and `proof(item)`.

    Example:
        >>> list(map(str, kbr.closure("[income].[high]", "examples/loans.kbr").items))
        ['[income].[high]', '[loan].[yes]']
    """
    if not isinstance(items, Iterable):
        raise OptionError(f"Items are text or a list, not {type(items).__name__}.")
    text = items if isinstance(items, str) else format_items([items] if isinstance(items, Item) else items)
    start = parse_items(text, wildcards=True)
    return Closure(ground(as_knowledge(knowledge, encoding), Vocabulary.of(start)))
