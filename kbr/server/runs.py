"""The run behind each view of the workbench, kept in step with the files on disk and with the settings."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from threading import Lock
from typing import Literal, get_args

from kbr.io.knowledge import KnowledgeLoader
from kbr.knowledge.lines import raise_any
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import InputError, KbrError, KnowledgeError, OptionError
from kbr.messages.questions import AmbiguityError
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.runtime.files import Stamp, stamp_of
from kbr.server.knowledge_file import KnowledgeFile

ViewKind = Literal["findings", "rules"]
VIEW_KINDS: tuple[ViewKind, ...] = get_args(ViewKind)

OptionsByView = Mapping[ViewKind, RunOptions]


class LiveRuns:
    """Runs on the input of `run`, under the knowledge in `file` and in the `other_files`.

    While the knowledge on disk has a mistake, the runs keep the last that had none, and `problem` says so.
    """

    def __init__(self, run: Run, file: KnowledgeFile, other_files: list[str]) -> None:
        self.problem: str | None = None
        self.knowledge_paths = [*other_files, file.path]
        self._file = file
        self._watched_files = set(other_files)
        self._base, self._base_stamps = run, _input_stamps(run)
        self._good_knowledge = Knowledge()
        # Every setting so far, so that a change can be taken back. The last is in force.
        self._history: list[OptionsByView] = [dict.fromkeys(VIEW_KINDS, run.options)]
        self._runs: dict[ViewKind, Run] = {}
        self._version_of_runs: str | None = None
        self._reloading = Lock()

    @property
    def options(self) -> OptionsByView:
        return self._history[-1]

    def change_options(self, options: OptionsByView) -> int:
        """Put other options in force. Returns the number with which `restore_options` takes that back."""
        self._history.append(options)
        return len(self._history) - 2

    def restore_options(self, number: int) -> None:
        if not 0 <= number < len(self._history):
            raise OptionError("There were no such settings.")
        self._history.append(self._history[number])

    @property
    def version(self) -> str:
        """A text that changes whenever the knowledge, the data or the settings do. It is quick to get."""
        try:
            revision = self._file.read().revision
        except InputError as error:  # Loading the knowledge will report it.
            revision = str(error)
        stamps = [*map(stamp_of, sorted(self._watched_files)), *_input_stamps(self._base)]
        return f"{revision} {stamps} {len(self._history)}"

    def current(self, kind: ViewKind) -> Run:
        """The run for a view, with its input read. It repeats only the steps that a change affects."""
        with self._reloading:
            version = self.version
            if version != self._version_of_runs:
                self._reload()
                self._version_of_runs = version
            return self._runs[kind]

    def _reload(self) -> None:
        stamps = _input_stamps(self._base)
        if stamps != self._base_stamps:  # A new run has no cached steps, so it reads the data again.
            self._base, self._base_stamps = Run(self._base.source, data_source=self._base.data_source), stamps
        try:
            knowledge = self._load_knowledge()
            self._runs = self._runs_knowing(knowledge)
            self._good_knowledge, self.problem = knowledge, None
        except AmbiguityError:
            raise
        except KbrError as error:
            self._runs = self._runs_knowing(self._good_knowledge)  # If the data are at fault, this fails too.
            self.problem = _describe_mistake(error)

    def _load_knowledge(self) -> Knowledge:
        # The edited file is passed as text, since it may not exist yet.
        texts = {os.path.realpath(self._file.path): self._file.read().text}
        loader = KnowledgeLoader(texts, self.options[VIEW_KINDS[0]].reading.encoding)
        for path in self.knowledge_paths:
            loader.add_file(path)
        self._watched_files = {*self.knowledge_paths, *loader.knowledge.files} - {self._file.path}
        raise_any(loader.errors)
        return loader.knowledge

    def _runs_knowing(self, knowledge: Knowledge) -> dict[ViewKind, Run]:
        run = self._base.knowing(knowledge)
        runs = {kind: replace(run, options=options) for kind, options in self.options.items()}
        runs["findings"] = runs["findings"].for_discovery()
        _ = runs["rules"].premises  # Some mistakes show only when the knowledge meets the data.
        return runs


def _input_stamps(run: Run) -> list[Stamp]:
    """The size and the time of each file of data or rules that a run reads."""
    sources = [run.source, run.data_source]
    return [stamp_of(os.fspath(source)) for source in sources if isinstance(source, str | os.PathLike)]


def _describe_mistake(error: KbrError) -> str:
    cause = str(error)
    if isinstance(error, KnowledgeError):
        first = error.diagnostics[0]
        cause = f"{PurePath(first.span.file).name}, line {first.span.line}: {first.message}"
    return f"The knowledge has a mistake, so these results are from before it. {cause}"
