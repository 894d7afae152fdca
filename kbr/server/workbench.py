"""What the page can ask for. Each method of `ACTIONS` takes and gives plain JSON values."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from kbr.api.discovering import FindingExplanation
from kbr.api.explaining import explain
from kbr.authoring.drafts import Draft
from kbr.core.encoding import Role
from kbr.core.rules import RuleTable
from kbr.discovery.outcome.targets import outcomes_named
from kbr.explain.why.naming import rule_in, table_of
from kbr.io.sequences.readers import is_log
from kbr.knowledge.lines import split_lines
from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError
from kbr.render.report.findings import findings_view
from kbr.render.report.packing import Json
from kbr.render.report.page import report_of
from kbr.render.report.pruning import confirmed_view, live_view, payload_for_rule
from kbr.run import Run
from kbr.server import composing, editing, proposals, settings
from kbr.server.columns import columns_panel
from kbr.server.jobs import JobQueue
from kbr.server.knowledge_file import KnowledgeFile
from kbr.server.merging import merged
from kbr.server.names import DataNames, spell_question
from kbr.server.rows import RowChoice, as_csv, as_table, rows_behind
from kbr.server.runs import VIEW_KINDS, LiveRuns, OptionsByView, ViewKind
from kbr.server.wording import naming_controls
from kbr.temporal.advice import commands_for_a_log

ACTIONS = [
    *("state", "view", "cancel", "report"),
    *("append", "remove", "save", "merge"),
    *("configure", "answer", "columns", "set_role", "restore"),
    *("names", "spell_rule", "why", "rows", "rows_file"),
    *("review", "complete", "compose", "suggest"),
]

_UNSAVED_EDIT = (
    "When this report was saved, the knowledge had edits that were not. It does not allow for them."
)


class Workbench:
    """The workbench for the input of `run`. It edits the knowledge file `path`, and reads the `others`."""

    def __init__(self, run: Run, path: str, others: list[str]) -> None:
        self.file = KnowledgeFile(path)
        self.title = PurePath(str(run.source)).name
        self.runs = LiveRuns(run, self.file, others)
        # The page takes each event of a log as a row, so it points to the commands that take its cases.
        is_about_cases = is_log(run.source, run.options.reading)
        self.commands_for_cases = commands_for_a_log(str(run.source)) if is_about_cases else []
        # Each view has a queue of its own, so that a slow one does not hold up the other.
        self._jobs = {kind: JobQueue() for kind in VIEW_KINDS}
        self._question: AmbiguityError | None = None
        self._names: tuple[Run, DataNames] | None = None
        self._has_data = self._is_mined = True
        with suppress(AmbiguityError):  # The page will ask. Any other fault of the input ends the command.
            self._run("rules")

    # The results.

    def state(self) -> Json:
        """Where things stand. It is quick, since every tab keeps asking."""
        version, contents = self.runs.version, self.file.read()
        return {
            "version": version,
            "file": {"text": contents.text, "revision": contents.revision},
            "hasData": self._has_data,
            "settings": {
                kind: settings.form_of(options, kind, self._is_mined)
                for kind, options in self.runs.options.items()
            },
            "progress": {kind: jobs.progress() for kind, jobs in self._jobs.items()},
        }

    def view(self, kind: ViewKind) -> Json:
        """The findings or the rules, with the notes on reading the data, and why they are stale, if so."""
        with self._jobs[kind].turn(is_cancellable=True):
            try:
                run, problem = self._run(kind), self.runs.problem
                if kind == "findings":
                    view = findings_view(run, live=True, reword=naming_controls)
                else:
                    view = live_view(run)
            except AmbiguityError as question:
                self._question = question
                raise
        notes = [naming_controls(note) for reading in run.readings for note in reading.notes]
        return {
            "html": view.html,
            "data": view.data,
            "notes": notes,
            "problem": problem and naming_controls(problem),
        }

    def cancel(self, kind: ViewKind) -> None:
        self._jobs[kind].cancel()

    def report(self, kind: ViewKind, is_edited: bool) -> Json:
        """The view as a report. It says so if the knowledge has a mistake, or has unsaved edits."""
        with self._jobs[kind].turn():
            run, stale_notice = self._run(kind), self.runs.problem
            view = findings_view(run) if kind == "findings" else confirmed_view(run)[0]
        if is_edited and not stale_notice:
            stale_notice = _UNSAVED_EDIT
        return {"name": f"{PurePath(self.title).stem}-{kind}.html", "text": report_of(view, stale_notice)}

    # The knowledge file.

    def append(self, lines: list[str]) -> list[str]:
        """Add lines to the file, and return those that it did not have."""
        added = self.file.append(lines)
        if added:
            self._cancel_views()
        return added

    def remove(self, lines: list[str]) -> None:
        self.file.remove(lines)
        self._cancel_views()

    def save(self, text: str, revision: str) -> Json:
        saved = self.file.save(text, revision)
        if saved.revision != revision:
            self._cancel_views()
        return {"text": saved.text, "revision": saved.revision}

    def merge(self, base: str, mine: str, theirs: str) -> str:
        return "\n".join(merged(split_lines(base), split_lines(mine), split_lines(theirs)))

    # The settings. A change returns the number with which `restore` takes it back.

    def configure(self, kind: ViewKind, values: dict[str, str]) -> int:
        """Set a view's thresholds, and the target of both views, from the fields of the form."""
        before = self.runs.options
        options: OptionsByView = {**before, kind: settings.with_thresholds(before[kind], kind, values)}
        target = values.get("target", "").strip()
        if target != settings.target_text(before[kind]):
            targets = self._data_names().resolve_targets(target) if target else []
            options = settings.with_shared(options, {"target": tuple(targets)})
        return self._change_options(options)

    def answer(self, meaning: str) -> int:
        """Answer the question that the last view asked about the data, with one of its choices."""
        for choice in self._question.choices if self._question else ():
            if choice.meaning == meaning:
                return self._change_options(settings.with_shared(self.runs.options, choice.options))
        raise OptionError("That question is no longer open.")

    def columns(self) -> Json:
        return columns_panel(self._run("rules"))

    def set_role(self, name: str, role: Role) -> int:
        """Give a column a role in both views. The data are then read again."""
        roles = self.runs.options["rules"].reading.with_role(name, role)
        return self._change_options(settings.with_shared(self.runs.options, roles))

    def restore(self, number: int) -> None:
        self._cancel_views()
        self.runs.restore_options(number)

    # Questions about a rule.

    def names(self) -> list[str]:
        return self._data_names().offered()

    def spell_rule(self, first: str, second: str) -> str:
        """The rule between two typed names. If the run has one outcome, the second name may be left out."""
        run = self._run("findings")
        outcomes = (
            outcomes_named(run.mining.target, run.feature_table)
            if self._has_data and run.mining.target
            else []
        )
        return spell_question(first, second, self._data_names(), [each.absent or each for each in outcomes])

    def why(self, kind: ViewKind, rule: str) -> Json:
        """A mined rule as the data for its dialog, and any other in the words of `kbr why`."""
        with self._jobs[kind].turn():
            run = self._run(kind)
            if kind == "findings":
                words = _why_finding(rule, run)
            else:
                asked = table_of(rule_in(rule), run.vocabulary, self.title)
                index = int(run.pruning.rules.places_of(asked)[0])
                if index >= 0:
                    return {"data": payload_for_rule(run, index)}
                words = str(explain(rule, run))
        headline, _, evidence = naming_controls(words).partition("\n")
        return {"headline": headline, "evidence": evidence.strip("\n")}

    def rows(self, rule: str, which: RowChoice) -> Json:
        with self._jobs["rules"].turn():
            return as_table(rows_behind(self._run("rules"), rule, which))

    def rows_file(self, rule: str, which: RowChoice) -> Json:
        with self._jobs["rules"].turn():
            text = as_csv(rows_behind(self._run("rules"), rule, which))
        return {"name": f"{PurePath(self.title).stem}-rows.csv", "text": text}

    # Help with writing statements.

    def review(self, kind: ViewKind, text: str) -> Json:
        """The remarks on the editor's text. Only the view of rules has mined any, to count removals with."""
        with self._jobs["rules"].turn(is_cancellable=kind == "rules"):
            return editing.remarks_on(self._draft(text), with_removals=kind == "rules")

    def complete(self, text: str, line: int, column: int) -> list[Json]:
        with self._jobs["rules"].turn():
            return editing.offers_at(self._draft(text), text, line, column)

    def compose(self, relation: composing.Relation, names: list[str], called: str) -> Json:
        items = list(map(self._data_names().resolve, names))
        return composing.compose(relation, items, called)._asdict()

    def suggest(self, kind: ViewKind) -> Json:
        propose = proposals.proposals_for_findings if kind == "findings" else proposals.proposals_for_rules
        with self._jobs[kind].turn(is_cancellable=True):
            return propose(self._run(kind))

    def _run(self, kind: ViewKind) -> Run:
        """The current run of a view. What its input is gets noted, since `state` must not wait for a read."""
        run = self.runs.current(kind)
        self._has_data, self._is_mined = run.data is not None, not isinstance(run.input, RuleTable)
        return run

    def _change_options(self, options: OptionsByView) -> int:
        """Put options in force, unless they contradict each other."""
        for each in options.values():
            each.given()  # This checks every group of them.
        self._cancel_views()
        return self.runs.change_options(options)

    def _cancel_views(self) -> None:
        """Stop the work on results that a change has made out of date."""
        for jobs in self._jobs.values():
            jobs.cancel()

    def _data_names(self) -> DataNames:
        run = self._run("rules")
        if self._names is None or self._names[0] is not run:
            self._names = run, DataNames(run)
        return self._names[1]

    def _draft(self, text: str) -> Draft:
        """The editor's text in place of the file, together with the other knowledge."""
        path = self.file.path
        return Draft(path, {os.path.realpath(path): text}, self._run("rules"), self.runs.knowledge_paths)


def _why_finding(rule: str, run: Run) -> str:
    """Why a rule is a finding or is none. A pair that is not about the run's outcome is judged without it."""
    asked = rule_in(rule)
    outcomes = [summary.outcome.absent or summary.outcome for summary in run.discovery.outcomes]
    if len(asked.antecedent) == 1 and asked.antecedent[0] in outcomes and not asked.negated:
        asked = replace(asked, antecedent=asked.consequent, consequent=asked.antecedent)
    explanation = FindingExplanation(asked, run)
    if explanation.status != "off-target":
        return str(explanation)
    untargeted = run.using(replace(run.options.mining, target=()))
    return f"With no outcome picked, {FindingExplanation(rule, untargeted)}"
