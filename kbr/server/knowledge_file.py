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


class FileContents(NamedTuple):
    """A file as lines, and what it takes to write the same bytes again."""

    lines: list[str]
    ends: list[str]  # What ends each line but the last.
    has_bom: bool

    @property
    def text(self) -> str:
        """The text with line feeds only, as a browser's text area holds it."""
        return "\n".join(self.lines)

    @property
    def revision(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def encoded(self, lines: Sequence[str]) -> bytes:
        """A new version of the file as bytes. Its lines keep their ends, and new ones end as its first."""
        own_ends = dict(zip(self.lines, self.ends, strict=False))
        usual_end = self.ends[0] if self.ends else "\n"
        text = "".join(line + own_ends.get(line, usual_end) for line in lines[:-1]) + lines[-1]
        try:
            return text.encode("utf-8-sig" if self.has_bom else "utf-8")
        except UnicodeEncodeError as error:
            raise InputError("The text holds half of a character, which UTF-8 cannot store.") from error


class KnowledgeFile:
    """A knowledge file that other tabs and editors may change at any time."""

    def __init__(self, path: str) -> None:
        self.path = str(Path(path).expanduser())
        self._writing = Lock()

    def read(self) -> FileContents:
        """What the file holds now. One that does not exist yet is empty."""
        try:
            content = Path(self.path).read_bytes()
        except FileNotFoundError:
            content = b""
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
        text = decoded(content, self.path)
        return FileContents(split_lines(text), _LINE_END.findall(text), content.startswith(codecs.BOM_UTF8))

    def save(self, text: str, revision: str) -> FileContents:
        """Replace the file's text, unless it is no longer the `revision` that the edit began from."""
        with self._writing:
            if (now := self.read()).revision != revision:
                raise ConflictError(
                    f"{self.path} has changed since you began this edit, so it was not saved."
                )
            lines = split_lines(text)
            self._write(now, lines)
            return now._replace(lines=lines)

    def append(self, lines: Sequence[str]) -> list[str]:
        """Add the lines that the file does not have yet, and return those."""
        with self._writing:
            now = self.read()
            added = [line for line in lines if line not in now.lines]
            if not added:
                return []
            # The file goes on ending as it did, so that `remove` gives back the same bytes.
            has_final_line_end = now.lines[-1] == ""
            self._write(now, [*now.lines[:-1], *added, ""] if has_final_line_end else [*now.lines, *added])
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

    def _write(self, now: FileContents, lines: Sequence[str]) -> None:
        content = now.encoded(lines)
        with replacing(self.path) as stream:
            stream.write(content)
