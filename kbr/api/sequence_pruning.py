"""Pruning sequential patterns and rules, and explaining and verifying the verdicts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kbr.api.arguments import KnowledgeLike, as_knowledge, warn
from kbr.api.keywords import takes_options
from kbr.api.results import Answer, Printed
from kbr.api.sequence_results import SequencePatterns, SequenceRules, results_of, saved_form_of
from kbr.core.sequences import patterns_in
from kbr.engines.native.temporal import TemporalEngine
from kbr.explain.sequence_why import sequence_facts
from kbr.io.overwriting import AUDIT, check_document_path
from kbr.knowledge.sequence_text import format_sequence
from kbr.log_run import LogRun
from kbr.messages.errors import OptionError
from kbr.messages.text import counted, printable
from kbr.options.run import SEQUENCING, RunOptions
from kbr.render.sequences import (
    format_ground_law,
    sequence_headline,
    sequence_pruning_lines,
    sequence_verdict,
    sequence_why_lines,
    sequence_why_record,
)
from kbr.run import Run
from kbr.runtime.arrays import Flags
from kbr.runtime.files import PathLike
from kbr.temporal.pruning import with_verdicts
from kbr.temporal.safeguards import Fate

if TYPE_CHECKING:
    import pandas as pd

_MOST_DISAGREEMENTS = 20


@takes_options(*SEQUENCING)
def prune_sequences(
    source: object, knowledge: KnowledgeLike, *, data: object = None, **options: Any
) -> "SequencePruneResult":
    """Remove the sequential patterns or rules that knowledge makes redundant, as `kbr sequences -k` does.

    Args:
        source: A log to mine, what `mine_sequences` returned, or a file that it was saved to.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.
        data: The log behind results that were saved. It turns on the safeguards.

    Example:
        >>> visits = [["enter", "pay", "leave"], ["enter", "leave"], ["enter", "pay", "leave"]]
        >>> law = kbr.parse_knowledge("each [enter] -> later [leave]\\neach [pay] -> earlier [enter]")
        >>> [(str(each), each.count) for each in kbr.prune_sequences(visits, law).kept]
        [('[enter]', 3), ('[pay]; [leave]', 2)]
    """
    parsed = RunOptions.parse(options, *SEQUENCING)
    result = SequencePruneResult(
        sequence_run(source, as_knowledge(knowledge, parsed.reading.encoding), parsed, data)
    )
    warn(result.warnings)
    return result


def sequence_run(
    source: object, knowledge: KnowledgeLike | None, options: RunOptions, data: object
) -> LogRun:
    """The run on a log or on saved results. Results in memory bring the log that they were mined from."""
    if isinstance(source, SequencePatterns | SequenceRules):
        log = source.log if data is None and source.log.has_events else data
        return LogRun(saved_form_of(source), as_knowledge(knowledge, options.reading.encoding), options, log)
    return LogRun(source, as_knowledge(knowledge, options.reading.encoding), options, data)


class SequencePruneResult(Printed):
    """What became of each pattern or rule. It prints as the summary of `kbr sequences -k`."""

    def __init__(self, run: LogRun) -> None:
        self.run, self.pruning = run, run.sequence_pruning

    def _listed(self, chosen: Flags) -> SequencePatterns | SequenceRules:
        return results_of(with_verdicts(self.pruning, np.flatnonzero(chosen)))

    @cached_property
    def kept(self) -> SequencePatterns | SequenceRules:
        """What is not redundant, what a safeguard spared, and the cores that stand for pruned patterns."""
        return self._listed(self.pruning.kept)

    @cached_property
    def pruned(self) -> SequencePatterns | SequenceRules:
        return self._listed(~self.pruning.kept)

    @property
    def spared(self) -> SequencePatterns | SequenceRules:
        """What is redundant by logic, and was kept by a safeguard."""
        return self._listed(np.isin(self.pruning.fates, [fate for fate in Fate if fate.safeguard]))

    @cached_property
    def all(self) -> SequencePatterns | SequenceRules:
        """Everything, with its verdict."""
        return self._listed(np.ones(len(self.pruning.fates), np.bool_))

    @property
    def set_aside(self) -> list[str]:
        """The parts of statements that the log does not bear out, each with its figures."""
        premises = self.pruning.premises
        return [
            f"{format_ground_law(law, premises.theory)} holds for {share}"
            for law, share in premises.set_aside
        ]

    @property
    def warnings(self) -> list[object]:
        """The names in the knowledge that match nothing, and the laws that are set aside."""
        return [*self.run.log_warnings, *(f"{law}, and is set aside." for law in self.set_aside)]

    def to_frame(self) -> "pd.DataFrame":
        return self.all.to_frame()

    def write_audit(self, path: PathLike) -> None:
        """Write each removal with its proof, for `kbr verify` to replay."""
        from kbr.explain.sequence_audit import write_sequence_audit

        check_document_path(path, AUDIT)
        write_sequence_audit(self.run, path)

    def to_html(self, path: PathLike) -> None:
        """Write the report, which draws the laws as a graph of activities."""
        from kbr.render.report.process import write_process_report

        write_process_report(self.run, path)

    def __str__(self) -> str:
        return printable("\n".join(sequence_pruning_lines(self.pruning)))

    def __repr__(self) -> str:
        return f"<SequencePruneResult: {sequence_headline(self.pruning)}>"


class SequenceExplanation(Answer):
    """The verdict on one sequential pattern, rule or law. It prints as `kbr why` does."""

    def __init__(self, asked: object, run: LogRun) -> None:
        self.facts, run = sequence_facts(str(asked), run)
        self._theory = run.temporal_premises.theory
        self.notes = tuple(run.log.reading.lines()) if run.log.has_events else ()
        self.warnings = tuple(run.log_warnings)

    @property
    def redundant(self) -> bool:
        """Whether logic makes it redundant. For a law, that is whether it follows from the knowledge."""
        return self.facts.proof is not None

    @property
    def status(self) -> str:
        """`kept`, `spared` or `pruned`. For what the run did not mine, it is the verdict of logic."""
        if self.facts.fate is not None:
            return self.facts.fate.status
        return "pruned" if self.redundant else "kept"

    def to_dict(self) -> dict[str, Any]:
        return sequence_why_record(self.facts, self._theory)

    def __str__(self) -> str:
        return printable("\n".join(sequence_why_lines(self.facts, self._theory)))

    def __repr__(self) -> str:
        return printable(f"<SequenceExplanation: {sequence_verdict(self.facts)}>")


@dataclass(frozen=True)
class SequenceVerification:
    """The verdicts of the two engines on the patterns or rules of a run."""

    summary: str
    disagreements: list[str]  # the first few

    @property
    def agrees(self) -> bool:
        return not self.disagreements

    def __str__(self) -> str:
        return printable("\n".join([self.summary, *self.disagreements]))


def log_to_verify(run: Run, reference: bool, emit: PathLike | None) -> LogRun | None:
    """The run as one on sequences, if its input is saved ones, or its laws or options are about order."""
    on_log = LogRun.of(run)
    if on_log.saved is None and not LogRun.if_about_order(run):
        return None
    if reference or emit is not None or run.options.pruning.given().keys() - {"trust"}:
        raise OptionError("Sequences have one criterion and one encoding. Leave out the options for others.")
    return on_log


def verify_sequences(run: LogRun) -> SequenceVerification:
    """Have both engines judge all that the run mines, under the laws that its pruning would use."""
    from kbr.engines.asp.temporal import redundant_by_clingo

    theory, are_rules = run.temporal_premises.theory, run.asks_for_sequence_rules
    edges = run.sequence_patterns.edges
    native = TemporalEngine(theory).cores(edges, are_rules).is_redundant
    disputed = np.flatnonzero(native != redundant_by_clingo(theory, edges, are_rules))
    judged = counted(edges.size, "sequential rule" if are_rules else "sequential pattern")
    if not len(disputed):
        return SequenceVerification(f"native and clingo agree on {judged}: {native.sum():,} redundant.", [])
    shown = disputed[:_MOST_DISAGREEMENTS]
    texts = [
        format_sequence(list(map(theory.vocabulary.items, steps)), are_rules, theory.limit)
        for steps in patterns_in(edges.take(shown))
    ]
    lines = [
        f"{text} is redundant only for {'native' if is_native else 'clingo'}"
        for text, is_native in zip(texts, native[shown].tolist(), strict=True)
    ]
    return SequenceVerification(f"native and clingo disagree on {len(disputed):,} of {judged}.", lines)
