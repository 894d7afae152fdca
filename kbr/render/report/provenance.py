"""Where a run came from: its inputs, options and command, without the folders of its author's machine."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath

from kbr.knowledge.statements import Knowledge
from kbr.options.base import flag_of
from kbr.pruning.verdicts import Pruning
from kbr.render.summary import reading_lines


class Provenance:
    def __init__(self, pruning: Pruning, options: Mapping[str, object]) -> None:
        rules, knowledge = pruning.rules, pruning.knowledge
        self._readings = rules.readings
        knowledge_files = list(dict.fromkeys([*knowledge.files, *(s.span.file for s in knowledge)]))
        self._names = short_names([*(reading.source for reading in self._readings), *knowledge_files])
        self.title = self._names[self._readings[0].source] if self._readings else "Rules"
        self.reading = list(map(self.without_folders, reading_lines(rules)))
        self.knowledge = Knowledge(
            tuple(replace(s, span=replace(s.span, file=self._names[s.span.file])) for s in knowledge),
            tuple(self._names[file] for file in knowledge_files),
        )
        self.warnings = [self.without_folders(str(warning)) for warning in pruning.premises.warnings]
        # A selection of mined rules comes without the options that mined them.
        self._is_on_record = rules.origin == "read" or not {"support", "min_count"}.isdisjoint(options)
        settings = {
            **options,
            **({} if rules.min_confidence is None else {"confidence": rules.min_confidence}),
            "criterion": pruning.options.criterion,
            **pruning.options.given(),
            "scheduler": None,  # an address on the author's network, which changes no result
        }
        self.options = [option for name, value in settings.items() for option in _spelled(name, value)]

    @property
    def command(self) -> str | None:
        """The run as a command, if its input was files and its options are known."""
        if not (self._is_on_record and self._readings and all(reading.path for reading in self._readings)):
            return None
        source, *data = (shlex.quote(self._names[reading.source]) for reading in self._readings)
        knowledge = (f"-k {shlex.quote(file)}" for file in self.knowledge.files)
        return " ".join(
            ["kbr prune", source, *(f"--data {file}" for file in data), *knowledge, *self.options]
        )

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
