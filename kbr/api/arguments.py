"""From the arguments of a public function to knowledge and a run."""

import os
import re
import warnings
from collections.abc import Iterable

from kbr.api.rules import Rules
from kbr.io.knowledge import read_knowledge
from kbr.knowledge.statements import Knowledge, Statement
from kbr.messages.errors import KbrWarning, OptionError
from kbr.messages.text import printable
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.runtime.files import PathLike

KnowledgeLike = Knowledge | PathLike | Iterable[PathLike] | Iterable[Statement]


def as_knowledge(knowledge: KnowledgeLike | None) -> Knowledge:
    """From knowledge, the path of a file, several paths, or some statements."""
    if knowledge is None:
        return Knowledge()
    if isinstance(knowledge, Knowledge):
        return knowledge
    if (
        isinstance(knowledge, str)
        and "]" in knowledge
        and re.search(r"->|→|:=|\]\s*~|^\s*(given|together)\s*\[", knowledge)
    ):
        raise OptionError("A string is taken as a path. For statements, pass kbr.parse_knowledge(text).")
    parts = (
        list(knowledge) if isinstance(knowledge, Iterable) and not isinstance(knowledge, str) else [knowledge]
    )
    if statements := tuple(part for part in parts if isinstance(part, Statement)):
        if len(statements) == len(parts):
            return Knowledge(statements)
    elif len(paths := [part for part in parts if isinstance(part, str | os.PathLike)]) == len(parts):
        return read_knowledge(*paths)
    raise OptionError(f"Knowledge is a Knowledge, paths or statements, not {type(knowledge).__name__}.")


def run_for(source: object, knowledge: KnowledgeLike | None, options: RunOptions, data: object = None) -> Run:
    if isinstance(source, Rules):
        return Run(source.table, as_knowledge(knowledge), options, data, earlier=source.options)
    return Run(source, as_knowledge(knowledge), options, data)


def warn(doubts: Iterable[object]) -> None:
    """Raise a `KbrWarning` for each, at the line that called the public function."""
    for doubt in doubts:
        warnings.warn(printable(str(doubt)), KbrWarning, stacklevel=3)
