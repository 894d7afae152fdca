"""A run whose input is an event log, or sequential patterns and rules that were saved."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from kbr.core.dataset import Reading
from kbr.core.encoding import Encoding
from kbr.core.gaps import GapLimit
from kbr.core.items import Item
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.data.readers import DerivedTable
from kbr.io.knowledge import parse_knowledge
from kbr.io.sequences.readers import is_log, read_sequences
from kbr.io.sequences.saved import SavedSequences, saved_sequences
from kbr.knowledge.names import unmatched
from kbr.knowledge.sequence_text import is_about_order, is_pattern
from kbr.knowledge.statements import Knowledge, Law, TemporalStatement
from kbr.knowledge.temporal_theory import items_about_order
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import OptionError
from kbr.mining.sequential.matching import match_patterns
from kbr.mining.sequential.pepp import find_patterns
from kbr.mining.sequential.rules import find_sequence_rules, measure_rules
from kbr.options.reading import LOG_LAYOUTS, ReadOptions
from kbr.options.sequences import (
    GapOptions,
    LandmarkOptions,
    SequenceOptions,
    SequencePruneOptions,
    SequenceRuleOptions,
)
from kbr.run import Run
from kbr.temporal.premises import TemporalPremises
from kbr.temporal.pruning import SequencePruning, prune_sequences

if TYPE_CHECKING:
    from kbr.temporal.cases import CaseTable


class LogRun(Run):
    """A `Run` with the steps for sequences: read the log, mine it, measure the laws, and prune."""

    @classmethod
    def of(cls, run: Run) -> "LogRun":
        return cls(**{each.name: getattr(run, each.name) for each in fields(run)})

    @classmethod
    def if_about_order(cls, run: Run) -> "LogRun | None":
        """The run as one on a log, if its options or its knowledge are about order.

        A file of events is also a table, and stays one for a question that is not about order.
        """
        reading, knowledge = run.options.reading, run.knowledge
        if run.source is None:
            return None
        if reading.layout in LOG_LAYOUTS or reading.time_column or run.options.group(GapOptions).given():
            return cls.of(run)
        if reading.layout or not knowledge.of_type(TemporalStatement):
            return None
        speaks_of_columns = any(term.attribute for law in knowledge.of_type(Law) for term in law.terms)
        return cls.if_on_log(run) if speaks_of_columns else cls.of(run)

    @classmethod
    def if_asked_about_order(cls, run: Run, asked: str) -> "LogRun | None":
        """The run as one on a log, if its options are about order, or the pattern or rule `asked` is."""
        if is_about_order(asked):
            return cls.of(run)
        if not is_pattern(asked):
            return cls.of(run) if cls.if_about_order(run.knowing(Knowledge())) else None
        if run.knowledge.of_type(TemporalStatement):
            return cls.of(run)
        return cls.if_about_order(run) or cls.if_on_log(run)

    @classmethod
    def if_on_log(cls, run: Run) -> "LogRun | None":
        """The run as one on a log, if its input plainly is one, or its options say so."""
        is_asked = run.options.group(LandmarkOptions).until is not None
        return cls.of(run) if is_asked or is_log(run.source, run.options.reading) else None

    @cached_property
    def saved(self) -> SavedSequences | None:
        """The input, if it is patterns or rules from an earlier run."""
        return saved_sequences(self.source, self.options.reading)

    @cached_property
    def _log_as_read(self) -> SequenceData:
        """The log, or a stand-in without events if the run has none."""
        source = self.source if self.saved is None else self.data_source
        if source is not None:
            return self._steps.get("read log", partial(read_sequences, source), self.options.reading)
        if self.saved is None:
            return SequenceData.without_events(
                Vocabulary([], []), 0, Reading("the knowledge", "rules", "no log")
            )
        return SequenceData.without_events(
            Vocabulary.of(self.saved.items), self.saved.case_count, self.saved.reading
        )

    @cached_property
    def log(self) -> SequenceData:
        """The log, over a vocabulary with every item of the knowledge, the question and what was saved."""
        saved = self.saved.items if self.saved is not None else ()
        return self._log_as_read.with_items([*items_about_order(self.knowledge), *self.asked, *saved])

    @cached_property
    def log_warnings(self) -> list[Diagnostic]:
        """The names in laws that match no activity. Other statements may name columns of the cases."""
        laws = tuple(
            each for each in self.knowledge if each.shapes_data or isinstance(each, Law | TemporalStatement)
        )
        log = self._log_as_read
        return unmatched(Knowledge(laws), log.vocabulary, from_data=log.has_events)

    @property
    def gap_limit(self) -> GapLimit:
        """The limit that results were saved with, or else that of the options."""
        if self.saved is not None and self.saved.limit.is_set:
            return self.saved.limit
        return self.options.group(GapOptions).gap_limit

    @property
    def asks_for_sequence_rules(self) -> bool:
        return (
            self.saved.are_rules
            if self.saved is not None
            else bool(self.options.group(SequenceRuleOptions).given())
        )

    @cached_property
    def sequences(self) -> PatternTable | SequenceRuleTable:
        """The patterns or rules mined from the log, or the saved ones, counted in it if it is there."""
        log, saved = self.log, self.saved
        if saved is None:
            search = self.options.group(SequenceOptions)
            if self.asks_for_sequence_rules:
                return find_sequence_rules(log, search, self.options.group(SequenceRuleOptions))
            return find_patterns(log, search)
        if log.has_events:
            edges = saved.edges(log.vocabulary)
            if saved.are_rules:
                return measure_rules(log, edges, self.gap_limit)
            return PatternTable(
                log, edges, match_patterns(log, edges, self.gap_limit).counts, limit=self.gap_limit
            )
        if not saved.are_rules:
            raise OptionError(
                "A pruned pattern is replaced by its core, which must be counted. Give the log with --data."
            )
        return saved.with_old_figures(log)

    @property
    def sequence_patterns(self) -> PatternTable:
        """The `sequences` as patterns, whether or not they are rules."""
        return self.sequences.patterns if isinstance(self.sequences, SequenceRuleTable) else self.sequences

    @cached_property
    def temporal_premises(self) -> TemporalPremises:
        """The laws, measured in the log. This needs no mining."""
        threshold = self.options.group(SequenceRuleOptions).least_confidence
        trust = self.options.group(SequencePruneOptions).trust
        return TemporalPremises.of(self.knowledge, self.log, self.gap_limit, threshold, trust)

    @cached_property
    def sequence_pruning(self) -> SequencePruning:
        """What becomes of every pattern or rule."""
        return replace(
            prune_sequences(self.sequences, self.temporal_premises), was_read=self.saved is not None
        )

    @cached_property
    def on_cases(self) -> Run:
        """The run on a table of the log's cases, for a search for an outcome. It allows for their length."""
        from kbr.temporal.advice import request_for_a_target
        from kbr.temporal.cases import cases_to_search

        log, discovering = self._log_as_read, self.options.discovering
        if not discovering.target:
            raise request_for_a_target(log, discovering.min_count)
        cases, targets = cases_to_search(log, discovering.target, self.options.group(LandmarkOptions).until)
        run = self.using(replace(discovering, target=targets))._on_table(cases)
        controls = "\n".join(f"given {Item.wildcard(name)}" for name in cases.lengths)
        return run.knowing(run.knowledge + parse_knowledge(controls, "<the length of a case>"))

    def on_cases_for(
        self, named: Sequence[Item], outcomes: Sequence[Item], until: str, saved: Encoding | None
    ) -> Run:
        """The run on the table in which findings can be measured. The arguments are `cases_to_measure`'s."""
        from kbr.temporal.cases import cases_to_measure

        return self._on_table(cases_to_measure(self._log_as_read, named, outcomes, until, saved))

    def _on_table(self, cases: "CaseTable") -> Run:
        log = self._log_as_read
        statements = tuple(each for each in self.knowledge if not isinstance(each, TemporalStatement))
        roles = [f"{name}={role}" for name, role in cases.roles.items()]
        reading = ReadOptions(
            layout="table", columns=roles, unit=cases.unit or "none", cut=self.options.reading.cut
        )
        notes = (f"The log has {log.reading.summary}.", *log.reading.notes, *cases.notes)
        table = DerivedTable(cases.table, cases.case_names, f"the cases of {log.reading.source}", notes)
        options = self.options.using(reading, LandmarkOptions())
        return Run(table, Knowledge(statements), options, landmark=cases.landmark, mines=False)


def run_to_discover(run: Run) -> Run:
    """The run for a search of its input or, if that is an event log, of the table of its cases."""
    run = run.for_discovery()
    on_log = LogRun.if_on_log(run)
    return on_log.on_cases if on_log else run
