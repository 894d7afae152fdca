"""Gathering the statements of files and of what they include, past any mistakes."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kbr.io.groups import read_groups
from kbr.knowledge.definitions import definitions_of
from kbr.knowledge.limits import DEEPEST_INCLUDE, MOST_ERRORS
from kbr.knowledge.lines import Include, raise_any, read_knowledge_line, split_lines, whole_line
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import InputError, KnowledgeError, OptionError
from kbr.runtime.decoding import decode
from kbr.runtime.files import PathLike, stamp_of


def parse_knowledge(text: str, name: str = "<knowledge>", *, encoding: str = "utf-8") -> Knowledge:
    """Parse statements from a text.

    Args:
        text: The statements, one on each line, as in a knowledge file.
        name: The text's file name in messages. Files that it includes are found relative to this name.
        encoding: The encoding of any groups file that is not in UTF-8.

    Example:
        >>> [str(statement) for statement in kbr.parse_knowledge("[tea]->[jam]  # at breakfast")]
        ['[tea] -> [jam]']
    """
    if not isinstance(text, str):
        raise OptionError(f"parse_knowledge takes text, not {type(text).__name__}. Try read_knowledge.")
    loader = KnowledgeLoader(encoding=encoding)
    loader.add_text(text, name)
    return loader.finished()


def read_knowledge(*paths: PathLike, encoding: str = "utf-8") -> Knowledge:
    """Read the statements of some knowledge files, and of those that they include. Each file is read once.

    Args:
        *paths: The knowledge files.
        encoding: The encoding of any groups file that is not in UTF-8.

    Example:
        >>> for statement in kbr.read_knowledge("examples/loans.kbr"):
        ...     print(statement)
        [income].[high] -> [loan].[yes]
        [sex].[female], [unemployed].[no] -> [income].[high]
    """
    loader = KnowledgeLoader(encoding=encoding)
    for path in paths:
        loader.add_file(path)
    return loader.finished()


def read_text(path: PathLike) -> str:
    """The text of a knowledge file, with its line endings as they are."""
    try:
        return decoded(Path(path).read_bytes(), path)
    except OSError as error:
        hint = " For statements, use kbr.parse_knowledge(text)." if "->" in str(path) else ""
        raise InputError(f"Cannot read {path}: {error.strerror}.{hint}") from error


def decoded(content: bytes, name: PathLike) -> str:
    """The text of a file's bytes. `name` is for the message if they are not UTF-8."""
    try:
        return decode(content)
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {name}: it is not UTF-8 text. Save it as UTF-8.") from error


class KnowledgeLoader:
    """Gathers the statements of several files, each read once, and notes their errors in `errors`.

    `unsaved` holds texts, by real path, that stand in for files which an editor has not saved.
    """

    def __init__(self, unsaved: Mapping[str, str] | None = None, encoding: str = "utf-8") -> None:
        self._encoding = encoding  # That of any groups file which is not in UTF-8.
        self.errors: list[Diagnostic] = []
        self._unsaved = unsaved or {}
        self._statements: list[Statement] = []
        self._named: dict[str, Statement] = {}
        self._files: dict[str, str] = {}  # the name of each file read, by real path
        self._open: list[str] = []  # the real paths of the chain of includes being read

    @property
    def knowledge(self) -> Knowledge:
        """The statements that have no error."""
        files = tuple(self._files.values())
        return Knowledge(tuple(self._statements), files, {file: stamp_of(file) for file in files})

    def finished(self) -> Knowledge:
        """All that was read. Raises KnowledgeError if there was any mistake."""
        knowledge = self.knowledge
        raise_any([*self.errors, *definitions_of(knowledge).errors])
        return knowledge

    def add_file(self, path: PathLike) -> None:
        """Read a file and what it includes, unless it has been read already."""
        path = os.path.expanduser(path)  # noqa: PTH111 - a Path would respell the name that labels show
        real = os.path.realpath(path)
        if real not in self._files:
            text = self._unsaved[real] if real in self._unsaved else read_text(path)
            self._files[real] = path
            self.add_text(text, path)

    def add_text(self, text: str, name: str) -> None:
        """Read the lines of a text, as the file `name`."""
        self._open.append(os.path.realpath(name))
        comments: list[str] = []
        for number, source in enumerate(split_lines(text), 1):
            line = whole_line(source, name, number)
            if len(self.errors) >= MOST_ERRORS:
                self._error("too-many-errors", f"reading stopped after {MOST_ERRORS:,} errors", line)
                break
            self._add_line(line, comments)
            if source.lstrip().startswith("#"):
                comments.append(source.strip().strip("#").strip())
            else:
                comments.clear()
        self._open.pop()

    def _add_line(self, line: Span, comments: list[str]) -> None:
        """Read one line. `comments` are the comment lines right above it, which become its preface."""
        try:
            content = read_knowledge_line(line).content
        except KnowledgeError as error:
            self.errors += error.diagnostics
            return
        if isinstance(content, Include):
            self._include(content)
        elif content:
            self._add_statement(replace(content, preface=" ".join(comments).strip()) if comments else content)

    def _add_statement(self, statement: Statement) -> None:
        """Keep a statement, unless its name is taken. A `groups` line is completed from its file."""
        first = self._named.setdefault(statement.name, statement) if statement.name else statement
        if first is not statement:
            self.errors.append(statement.name_taken_by(first))
        elif isinstance(statement, GroupsFile):
            self._add_groups(statement, _beside(statement.span, statement.path))
        else:
            self._statements.append(statement)

    def _add_groups(self, statement: GroupsFile, path: Path) -> None:
        """Keep a `groups` line with the groups that the file at `path` lists."""
        self._files.setdefault(os.path.realpath(path), str(path))  # watched even while it is unreadable
        try:
            if not os.path.isfile(path):  # noqa: PTH113 - as for an include
                raise InputError(f"there is no file {path}")
            self._statements.append(replace(statement, groups=read_groups(path, self._encoding)))
        except InputError as error:
            self._error("unreadable-groups", str(error), statement.span)

    def _include(self, include: Include) -> None:
        """Read an included file, unless it is missing, is being read already, or is nested too deep."""
        path = _beside(include.span, include.path)
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            self._error("unreadable-include", f"there is no file {path}", include.span)
        elif (real := os.path.realpath(path)) in self._open:
            chain = [self._files.get(file, file) for file in [*self._open[self._open.index(real) :], real]]
            self._error("include-cycle", f"the includes form a cycle: {' -> '.join(chain)}", include.span)
        elif len(self._open) > DEEPEST_INCLUDE:
            self._error("include-too-deep", f"includes nest more than {DEEPEST_INCLUDE} deep", include.span)
        else:
            try:
                self.add_file(path)
            except InputError as error:
                self._error("unreadable-include", str(error), include.span)

    def _error(self, code: str, message: str, span: Span) -> None:
        self.errors.append(Diagnostic(code, "error", message, span))


def _beside(line: Span, path: str) -> Path:
    """A path as written on a line, made relative to the folder of that line's file."""
    return Path(line.file).parent / os.path.expanduser(path)  # noqa: PTH111 - never raises
