"""What the page can ask for. Each method of `ACTIONS` takes and gives plain JSON values."""

import os
from dataclasses import replace
from pathlib import PurePath
from threading import Lock
from typing import get_args

from kbr.api.discovering import FindingExplanation
from kbr.api.explaining import explain
from kbr.api.rows import RowList
from kbr.api.suggesting import Session
from kbr.authoring.drafts import Draft
from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.explain.why.naming import rule_in, table_of
from kbr.io.knowledge import KnowledgeLoader
from kbr.knowledge.lines import raise_any, split_lines
from kbr.messages.diagnostics import Span
from kbr.messages.errors import InputError, KbrError
from kbr.options.suggesting import SuggestOptions
from kbr.render.report.findings import findings_view
from kbr.render.report.packing import Json
from kbr.render.report.page import View, report_of
from kbr.render.report.pruning import confirmed_view, live_view, one_rule
from kbr.run import Run
from kbr.runtime.files import stamp_of
from kbr.server import editing, settings
from kbr.server.knowledge_file import KnowledgeFile
from kbr.server.merging import merged
from kbr.server.settings import Kind

ACTIONS = ["state", "append", "remove", "save", "merge", "view", "configure", "targets"]
ACTIONS += ["why", "rows", "report", "review", "complete", "suggest"]

_ROWS_SHOWN = 50
_MOST_TARGETS = 2_000


class Workbench:
    """`path` is the knowledge file that it writes. It only reads the `others`."""

    def __init__(self, run: Run, path: str, others: list[str]) -> None:
        self.file, self._others = KnowledgeFile(path), others
        self.title, self.has_data = PurePath(run.readings[0].source).name, run.data is not None
        self._is_mined = not isinstance(run.input, RuleTable)
        self._runs = dict.fromkeys(get_args(Kind), run)  # the last good one for each view
        self._watched = set(others)
        self._changes_of_settings = 0
        self._seen: str | None = None  # the version of the files that the runs, or else `_problem`, are for
        self._problem: str | None = None
        self._working = {kind: Lock() for kind in self._runs}  # a slow view must not hold up the other
        self._changing = Lock()

    def state(self) -> Json:
        """Quick, since every tab keeps asking. The version changes whenever a view may have."""
        return {
            "version": f"{self._version_of_files()} {self._changes_of_settings}",
            "file": self._file(),
            "settings": {
                k: settings.form_of(run.options, k, self._is_mined) for k, run in self._runs.items()
            },
            "hasData": self.has_data,
        }

    def append(self, lines: list[str]) -> list[str]:
        return self.file.append(lines)

    def remove(self, lines: list[str]) -> None:
        self.file.remove(lines)

    def save(self, text: str, revision: str) -> Json:
        saved = self.file.save(text, revision)
        return {"text": saved.text, "revision": saved.revision}

    def merge(self, base: str, mine: str, theirs: str) -> str:
        return "\n".join(merged(*map(split_lines, (base, mine, theirs))))

    def view(self, kind: Kind) -> Json:
        with self._working[kind]:
            view = _live(self._run(kind), kind)
            return {"html": view.html, "data": view.data, "problem": self._problem}

    def configure(self, kind: Kind, values: dict[str, str]) -> None:
        """The views share their target. Settings that give no result are refused, and the old ones stay."""
        run, target = self._run(kind), values.get("target", "")
        options = settings.with_target(settings.with_thresholds(run.options, kind, values), target)
        with self._working[kind]:
            _live(tried := replace(run, options=options), kind)
        with self._changing:
            for each, now in self._runs.items():
                chosen = options if each == kind else settings.with_target(now.options, target)
                self._runs[each] = tried if now is run and each == kind else replace(now, options=chosen)
            self._changes_of_settings += 1

    def targets(self) -> list[str]:
        with self._working["rules"]:
            items = list(self._run("rules").vocabulary)[:_MOST_TARGETS]
        columns = dict.fromkeys(Item.wildcard(item.attribute) for item in items if item.attribute)
        return list(map(str, [*columns, *items]))

    def why(self, kind: Kind, rule: str) -> Json:
        """A rule of the pruning comes as a list of its own, and any other in the words of `kbr why`."""
        with self._working[kind]:
            run = self._run(kind)
            if kind == "findings":
                return {"words": str(FindingExplanation(rule, run))}
            (index,) = run.pruning.rules.places_of(self._table_of(rule, run)).tolist()
            return {"data": one_rule(run, index)} if index >= 0 else {"words": str(explain(rule, run))}

    def rows(self, rule: str, broken: bool) -> Json:
        with self._working["rules"]:
            found = RowList(self._run("rules"), rule, broken)
            columns = found.columns(_ROWS_SHOWN)
        cells = [
            ["" if cell is None else str(cell) for cell in row] for row in zip(*columns.values(), strict=True)
        ]
        return {"total": len(found), "header": list(columns), "rows": cells}

    def report(self, kind: Kind) -> Json:
        with self._working[kind]:
            run = self._run(kind)
            view = findings_view(run) if kind == "findings" else confirmed_view(run)[0]
        return {"name": f"{PurePath(self.title).stem}-{kind}.html", "html": report_of(view)}

    def review(self, kind: Kind, text: str) -> Json:
        """Only the view of rules has mined them, so only there are a statement's removals counted."""
        with self._working["rules"]:
            return editing.remarks_on(self._draft(text), with_removals=kind == "rules")

    def complete(self, text: str, line: int, column: int) -> list[Json]:
        source = "".join(split_lines(text)[line - 1 : line])
        with self._working["rules"]:
            return editing.offers_at(self._draft(text), Span("", line, column, column, source))

    def suggest(self) -> Json:
        with self._working["rules"]:
            found = Session(self._run("rules"), SuggestOptions()).accept_all()
        return {"heading": found.heading, "proposals": list(map(editing.proposal_of, found))}

    def _run(self, kind: Kind) -> Run:
        """Under the knowledge that is on disk or, if that is broken, the last that was not."""
        with self._changing:
            if (version := self._version_of_files()) != self._seen:
                try:
                    self._runs, self._problem = self._runs_on_disk(), None
                except KbrError as error:
                    self._problem = f"The knowledge has a mistake, so this is the last good result.\n{error}"
                self._seen = version
            return self._runs[kind]

    def _runs_on_disk(self) -> dict[Kind, Run]:
        loader = KnowledgeLoader({os.path.realpath(self.file.path): self.file.read().text})
        for path in (*self._others, self.file.path):
            loader.add_file(path)
        self._watched = {*self._others, *loader.knowledge.files} - {self.file.path}
        raise_any(loader.errors)
        runs = {kind: run.knowing(loader.knowledge) for kind, run in self._runs.items()}
        assert runs["rules"].premises  # some mistakes show only in the data
        return runs

    def _version_of_files(self) -> str:
        try:
            revision = self.file.read().revision
        except InputError as error:  # reading the knowledge will say so
            revision = str(error)
        return f"{revision} {list(map(stamp_of, sorted(self._watched)))}"

    def _file(self) -> Json:
        contents = self.file.read()
        return {"text": contents.text, "revision": contents.revision}

    def _draft(self, text: str) -> Draft:
        path = self.file.path
        return Draft(path, {os.path.realpath(path): text}, self._runs["rules"], [*self._others, path])

    def _table_of(self, rule: str, run: Run) -> RuleTable:
        return table_of(rule_in(rule), run.vocabulary, self.title)


def _live(run: Run, kind: Kind) -> View:
    return findings_view(run, live=True) if kind == "findings" else live_view(run)
