"""Where a run came from: its inputs, options and command, without the folders of its author's machine."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath

from kbr.core.rules import RuleTable
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement
from kbr.options.base import flag_of
from kbr.options.mining import DEFAULT_SUPPORT
from kbr.run import Run


class Provenance:
    def __init__(self, run: Run, settings: Mapping[str, object]) -> None:
        self._run, readings, knowledge = run, run.readings, run.knowledge
        knowledge_files = list(dict.fromkeys([*knowledge.files, *(s.span.file for s in knowledge)]))
        criteria = [run.options.pruning.criterion] if run.options.pruning.criterion_file else []
        self._names = short_names([*(reading.source for reading in readings), *knowledge_files, *criteria])
        self.title = self._names[readings[0].source] if readings else "Rules"
        self.reading = [self.without_folders(str(reading)) for reading in readings]
        self.notes = [note for reading in readings for note in reading.notes]  # these may quote any cell
        self.knowledge = Knowledge(
            tuple(map(self._renamed, knowledge)),
            tuple(self._names[file] for file in knowledge_files),
        )
        # The help for a name that matches nothing lists other cells of the data.
        self.warnings = [
            self.without_folders(str(replace(found, help=()))) for found in run.premises.warnings
        ]
        # A scheduler is an address on the author's network, which changes no result.
        settings = {**settings, "scheduler": None}
        self.options = [
            self.without_folders(option)
            for name, value in settings.items()
            for option in _spelled(name, value)
        ]

    @classmethod
    def of_pruning(cls, run: Run) -> "Provenance":
        """With the defaults that decide most."""
        settings, confidence = run.record, run.rules.min_confidence
        if not isinstance(run.input, RuleTable) and "min_count" not in settings:
            settings = {"support": DEFAULT_SUPPORT} | settings
        settings |= {} if confidence is None else {"confidence": confidence}
        return cls(run, settings | {"criterion": run.options.pruning.criterion})

    @property
    def command(self) -> str | None:
        """The pruning as a command, if its input was files and its options are known."""
        run = self._run
        # A selection of mined rules comes without the options that mined them.
        is_selection = (
            isinstance(run.source, RuleTable) and run.source.origin == "mined" and not run.earlier.given()
        )
        if is_selection or not (run.readings and all(reading.path for reading in run.readings)):
            return None
        source, *data = (shlex.quote(self._names[reading.source]) for reading in run.readings)
        files = dict.fromkeys(statement.span.file for statement in self.knowledge)
        inputs = [
            source,
            *(f"--data {file}" for file in data),
            *(f"-k {shlex.quote(file)}" for file in files),
        ]
        return " ".join(["kbr prune", *inputs, *self.options])

    def _renamed(self, statement: Statement) -> Statement:
        span = replace(statement.span, file=self._names[statement.span.file])
        if not isinstance(statement, GroupsFile):
            return replace(statement, span=span)
        return replace(statement, span=replace(span, source=""), path=PurePath(statement.path).name)

    def without_folders(self, message: str) -> str:
        paths = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return re.sub(paths, lambda match: self._names[match[0]], message) if paths else message


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """The name of each file, with only as many folders as tell it from the others."""
    parts = {path: PurePath(path).parts for path in paths}
    endings = Counter(whole[start:] for whole in set(parts.values()) for start in range(len(whole)))

    def shortest(whole: tuple[str, ...]) -> str:
        unique = (whole[start:] for start in reversed(range(len(whole))) if endings[whole[start:]] == 1)
        return str(PurePath(*next(unique, whole)))

    return {path: shortest(whole) for path, whole in parts.items()}


def _spelled(name: str, value: object) -> list[str]:
    if value is None or isinstance(value, bool):
        return [flag_of(name)] if value else []
    values = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    return [f"{flag_of(name)} {shlex.quote(str(each))}" for each in values]
