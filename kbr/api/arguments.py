"""From the arguments of a public function to knowledge and a run."""

import inspect
import os
import re
import traceback
import warnings
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from kbr.api.rules import Rules
from kbr.io.knowledge import read_knowledge
from kbr.knowledge.statements import Knowledge, Statement
from kbr.messages.errors import KbrWarning, OptionError
from kbr.messages.text import printable
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.runtime.files import PathLike

KnowledgeLike = Knowledge | PathLike | Iterable[PathLike] | Iterable[Statement]

# Marks that a statement has and a path hardly would.
_SIGN_OF_A_STATEMENT = re.compile(r"->|→|:=|\]\s*~|^\s*(given|together)\s*\[")


def as_knowledge(knowledge: KnowledgeLike | None, encoding: str = "utf-8") -> Knowledge:
    """Turn a `knowledge` argument into `Knowledge`. It may also be a path, paths, statements or None."""
    if knowledge is None:
        return Knowledge()
    if isinstance(knowledge, Knowledge):
        return knowledge
    if isinstance(knowledge, str) and "]" in knowledge and _SIGN_OF_A_STATEMENT.search(knowledge):
        raise OptionError("A string is taken as a path. For statements, pass kbr.parse_knowledge(text).")
    parts = as_list(knowledge)
    if are_paths(parts):
        return read_knowledge(*parts, encoding=encoding)
    if all(isinstance(part, Statement) for part in parts):
        return Knowledge(tuple(parts))
    raise OptionError(f"Knowledge is a Knowledge, paths or statements, not {type(knowledge).__name__}.")


def as_list(argument: object) -> list[Any]:
    """The members of an argument that may be one value or several. A string is one value."""
    if isinstance(argument, Iterable) and not isinstance(argument, str):
        return list(argument)
    return [argument]


def are_paths(values: Iterable[object]) -> bool:
    return all(isinstance(value, str | os.PathLike) for value in values)


def run_for(source: object, knowledge: KnowledgeLike | None, options: RunOptions, data: object = None) -> Run:
    """The run on `source`, which is data or rules. `data` is the data behind rules that were saved."""
    known = as_knowledge(knowledge, options.reading.encoding)
    if isinstance(source, Rules):
        return Run(source.table, known, options, data, earlier=source.options)
    return Run(source, known, options, data)


def warn(messages: Iterable[object]) -> None:
    """Issue a `KbrWarning` for each message, at the line that called the public function."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    own_frames = takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith("kbr."), frames)
    callers_level = 1 + len(list(own_frames))
    for message in messages:
        warnings.warn(printable(str(message)), KbrWarning, stacklevel=callers_level)
