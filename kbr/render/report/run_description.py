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


class RunDescription:
    """What a page says of a run's inputs and of some of its options, the `settings`."""

    def __init__(self, run: Run, settings: Mapping[str, object]) -> None:
        self._run = run
        readings, knowledge = run.readings, run.knowledge
        knowledge_files = list(dict.fromkeys([*knowledge.files, *(each.span.file for each in knowledge)]))
        paths = [*(reading.source for reading in readings), *knowledge_files]
        if run.options.pruning.criterion_file:
            paths.append(run.options.pruning.criterion)
        self._short_names = short_names(paths)

        self.title = self._short_names[readings[0].source] if readings else "Rules"
        self.readings = [self.without_folders(str(reading)) for reading in readings]
        # A note may quote any cell, so only the workbench shows the notes.
        self.notes = [note for reading in readings for note in reading.notes]
        self.knowledge = Knowledge(
            tuple(map(self._with_short_names, knowledge)),
            tuple(self._short_names[file] for file in knowledge_files),
        )
        # The help for a name that matches nothing lists other cells of the data, so it is left out.
        self.warnings = [self.without_folders(str(replace(each, help=()))) for each in run.premises.warnings]
        self.options = [
            self.without_folders(option)
            for name, value in settings.items()
            if name != "scheduler"  # It is an address on the author's network, and changes no result.
            for option in _as_flags(name, value)
        ]

    @classmethod
    def of_pruning(cls, run: Run) -> "RunDescription":
        """The description of a pruning, which shows its thresholds and criterion even at their defaults."""
        settings = dict(run.record)
        if not isinstance(run.input, RuleTable) and "min_count" not in settings:
            settings = {"support": DEFAULT_SUPPORT} | settings
        if run.rules.min_confidence is not None:
            settings["confidence"] = run.rules.min_confidence
        settings["criterion"] = run.options.pruning.criterion
        return cls(run, settings)

    @property
    def command(self) -> str | None:
        """The `kbr prune` command that repeats the run, if its input was files and its options are known."""
        run = self._run
        # A selection of mined rules comes without the options that mined them.
        is_mined_table = isinstance(run.source, RuleTable) and run.source.origin == "mined"
        lacks_options = is_mined_table and not run.earlier.given()
        is_from_files = bool(run.readings) and all(reading.path for reading in run.readings)
        if lacks_options or not is_from_files:
            return None
        source, *data_files = (self._short_names[reading.source] for reading in run.readings)
        words = ["kbr prune", shlex.quote(source)]
        words += (f"--data {shlex.quote(file)}" for file in data_files)
        words += (f"-k {shlex.quote(file)}" for file in dict.fromkeys(s.span.file for s in self.knowledge))
        return " ".join([*words, *self.options])

    def without_folders(self, message: str) -> str:
        """A message with the short name in place of each path of the run."""
        if not self._short_names:
            return message
        longest_first = sorted(self._short_names, key=len, reverse=True)
        any_path = "|".join(map(re.escape, longest_first))
        return re.sub(any_path, lambda match: self._short_names[match[0]], message)

    def _with_short_names(self, statement: Statement) -> Statement:
        """A statement that names no folder: neither that of its own file, nor that of a groups file."""
        span = replace(statement.span, file=self._short_names[statement.span.file])
        if isinstance(statement, GroupsFile):
            return replace(statement, span=replace(span, source=""), path=PurePath(statement.path).name)
        return replace(statement, span=span)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """The name of each file, with only as many folders as tell it from the others."""
    parts_of = {path: PurePath(path).parts for path in paths}
    endings = Counter(parts[start:] for parts in set(parts_of.values()) for start in range(len(parts)))

    def shortest_unique_ending(parts: tuple[str, ...]) -> tuple[str, ...]:
        for start in reversed(range(len(parts))):
            if endings[parts[start:]] == 1:
                return parts[start:]
        return parts

    return {path: str(PurePath(*shortest_unique_ending(parts))) for path, parts in parts_of.items()}


def _as_flags(name: str, value: object) -> list[str]:
    """An option as it is typed in a shell. A list repeats the flag, and an option that is off gives none."""
    if value is None or value is False:
        return []
    if value is True:
        return [flag_of(name)]
    values = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    return [f"{flag_of(name)} {shlex.quote(str(each))}" for each in values]
