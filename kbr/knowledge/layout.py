"""The canonical layout of a knowledge file."""

import os
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from kbr.knowledge.limits import LONGEST_LINE
from kbr.knowledge.lines import Include, raise_any, read_knowledge_line, split_lines, whole_line
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError


def laid_out(text: str, name: str) -> str:
    """`text` in canonical layout, with the same statements and comments. Its includes are not read.

    A run of blank lines becomes one, and the line endings stay as they are.
    """
    lines: list[str] = []
    errors: list[Diagnostic] = []
    for number, source in enumerate(split_lines(text), 1):
        try:
            line = format_line(*read_knowledge_line(whole_line(source, name, number)))
        except KnowledgeError as error:
            errors += error.diagnostics
        else:
            lines.append(line if len(line) <= LONGEST_LINE else source)
    raise_any(errors)
    newline = "\r\n" if "\r\n" in text else "\n"
    paragraphs = (run for filled, run in groupby(lines, bool) if filled)
    return newline.join("".join(line + newline for line in run) for run in paragraphs)


def format_line(content: Statement | Include | None, comment: str) -> str:
    """A line in canonical form: any name, the statement, and the comment with its `#`."""
    code = "" if content is None else str(content)
    if isinstance(content, Statement) and content.name:
        code = f"{content.name}: {code}"
    return f"{code}  {comment}".strip()


def spell_knowledge(knowledge: Knowledge, name: str) -> str:
    """Each statement with its name and its own comment, for a file that stands beside the file `name`."""
    moved = (_seen_from(Path(name).parent, statement) for statement in knowledge)
    return "".join(format_line(each, each.comment and f"# {each.comment}") + "\n" for each in moved)


def _seen_from(folder: Path, statement: Statement) -> Statement:
    """The statement as a file in `folder` must write it. Only the path of a groups file can differ."""
    if not isinstance(statement, GroupsFile):
        return statement
    path, home = statement.path, Path(statement.span.file).parent
    if home == folder or path.startswith("~") or Path(path).is_absolute():
        return statement
    return replace(statement, path=Path(os.path.relpath(home / path, folder)).as_posix())
