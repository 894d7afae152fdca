"""The one file that the workbench writes. Every change starts from what is on disk at that moment."""

import codecs
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from kbr.io.knowledge import decoded
from kbr.knowledge.lines import split_lines
from kbr.messages.errors import InputError, KbrError
from kbr.runtime.files import replacing

_LINE_END = re.compile(r"\r\n|\r|\n")


class ConflictError(KbrError):
    """The file is no longer what a change was meant for."""


class Contents(NamedTuple):
    """A file as lines, and what it takes to write the same bytes again."""

    lines: list[str]
    ends: list[str]  # one fewer than the lines
    has_bom: bool

    @property
    def text(self) -> str:
        """As a browser's text area holds it."""
        return "\n".join(self.lines)

    @property
    def revision(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def encoded(self, lines: Sequence[str]) -> bytes:
        """Other lines in this file's manner. One that it already has keeps its own line end."""
        own, usual = dict(zip(self.lines, self.ends, strict=False)), next(iter(self.ends), "\n")
        text = "".join(line + own.get(line, usual) for line in lines[:-1]) + lines[-1]
        try:
            return text.encode("utf-8-sig" if self.has_bom else "utf-8")
        except UnicodeEncodeError as error:
            raise InputError("The text holds half of a character, which UTF-8 cannot store.") from error


class KnowledgeFile:
    def __init__(self, path: str) -> None:
        self.path = str(Path(path).expanduser())
        self._writing = Lock()

    def read(self) -> Contents:
        """A file that does not exist yet is empty."""
        try:
            content = Path(self.path).read_bytes()
        except FileNotFoundError:
            content = b""
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
        text = decoded(content, self.path)
        return Contents(split_lines(text), _LINE_END.findall(text), content.startswith(codecs.BOM_UTF8))

    def save(self, text: str, revision: str) -> Contents:
        """`revision` is that of the text that was edited."""
        with self._writing:
            if (now := self.read()).revision != revision:
                raise ConflictError(
                    f"{self.path} has changed since you began this edit, so it was not saved."
                )
            self._write(now, lines := split_lines(text))
            return now._replace(lines=lines)

    def append(self, lines: Sequence[str]) -> list[str]:
        """Returns the lines that the file did not have yet."""
        with self._writing:
            now = self.read()
            if added := [line for line in lines if line not in now.lines]:
                self._write(now, [*now.lines, *added] if now.lines[-1] else [*now.lines[:-1], *added, ""])
            return added

    def remove(self, lines: Sequence[str]) -> None:
        """Take back an `append`, and leave every edit made since."""
        with self._writing:
            now = self.read()
            if not set(lines) <= set(now.lines):
                raise ConflictError(f"That line of {self.path} has been edited since, so it was left alone.")
            last_place = {line: place for place, line in enumerate(now.lines)}
            gone = {last_place[line] for line in lines}
            self._write(now, [line for place, line in enumerate(now.lines) if place not in gone] or [""])

    def close(self) -> None:
        """Let a write that is under way finish, and allow no other, since the process is about to end."""
        self._writing.acquire()

    def _write(self, now: Contents, lines: Sequence[str]) -> None:
        content = now.encoded(lines)
        with replacing(self.path) as stream:
            stream.write(content)
