"""Which existing files an output may replace.

One mistyped option, such as `-o` for `-k`, must not cost a file that somebody wrote by hand. Results
therefore never replace knowledge, settings or a logic program, and a report, an audit or a chart replaces
only an earlier one of its kind.
"""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from kbr.io.formats import SUFFIXES
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.syntax import may_be_statement
from kbr.messages.errors import KbrError, OutputError
from kbr.proofs.header import FORMAT_KEY
from kbr.runtime.files import PathLike, is_stream

_HAND_WRITTEN_SUFFIXES = (".kbr", ".toml", ".lp")
# A `.txt` may hold anything, so that name alone is no sign of a slip.
_RESERVED_SUFFIXES = {*SUFFIXES, *_HAND_WRITTEN_SUFFIXES, ".arff", ".xes", ".html", ".svg"} - {".txt"}

_BYTES_INSPECTED = 1 << 16
_LINES_INSPECTED = 200
_BYTES_A_READ = 1 << 20


class DocumentKind(NamedTuple):
    """An output that has one format of its own."""

    noun: str
    suffixes: tuple[str, ...]  # the usual one first
    marker: bytes  # stands near the start of every such file that kbr has written


REPORT = DocumentKind("report", (".html",), b'<meta name="generator" content="kbr ')
AUDIT = DocumentKind("audit", (".jsonl", ".ndjson"), f'{{"{FORMAT_KEY}"'.encode())
CHART = DocumentKind("chart", (".svg",), b"<title>Pruning ratios</title>")


def check_document_path(path: PathLike, kind: DocumentKind) -> None:
    """Refuse a path that is named like another kind of file, or that holds anything but such a document."""
    suffix = Path(path).suffix.lower()
    if suffix in _RESERVED_SUFFIXES and suffix not in kind.suffixes:
        raise OutputError(f"{path} is no name for the {kind.noun}. End the name in {kind.suffixes[0]}.")
    start = _start_of(Path(path).expanduser())
    if start and kind.marker not in start:
        raise OutputError(
            f"{path} exists, and is no earlier {kind.noun} from kbr. Choose another name, or delete it first."
        )


def check_results_path(path: PathLike) -> None:
    """Refuse a path that holds knowledge, settings or a logic program, unless kbr saved it just so."""
    file = Path(path).expanduser()
    start = _start_of(file)
    if not start:
        return
    may_be_hand_written = file.suffix.lower() in _HAND_WRITTEN_SUFFIXES or _has_a_statement(start)
    if may_be_hand_written and not _has_valid_signature(file):
        raise OutputError(
            f"{path} may have been written or edited by hand, so kbr will not replace it. "
            "To read it as knowledge, use -k. To save results, choose another name, or delete it first."
        )


@contextmanager
def signed(stream: BinaryIO) -> Iterator[BinaryIO]:
    """A stream for rules in the language, which ends them with a comment that holds their checksum.

    The comment lets a later run tell its own output from a file that has since been edited.
    """
    summing = _ChecksumStream(stream)
    yield cast(BinaryIO, summing)
    stream.write(_signature(summing.checksum))


class _ChecksumStream(io.RawIOBase):
    """Passes bytes on to another stream, and keeps their CRC-32."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.checksum = 0

    def write(self, data: Any) -> int:
        self.checksum = zlib.crc32(data, self.checksum)
        return self._stream.write(data)


def _signature(checksum: int) -> bytes:
    return f"# Saved by kbr, which replaces this file only if it is not edited ({checksum:08x}).\n".encode()


def _has_valid_signature(file: Path) -> bool:
    """Whether a file ends in the signature of all the bytes that come before it."""
    remaining = file.stat().st_size - len(_signature(0))
    checksum = 0
    with file.open("rb") as stream:
        while remaining > 0 and (block := stream.read(min(remaining, _BYTES_A_READ))):
            checksum = zlib.crc32(block, checksum)
            remaining -= len(block)
        return stream.read() == _signature(checksum)


def _start_of(file: Path) -> bytes:
    """The first bytes of a regular file. A new file, a pipe and a device have nothing to lose."""
    if not file.is_file() or is_stream(file):
        return b""
    try:
        with file.open("rb") as stream:
            return stream.read(_BYTES_INSPECTED)
    except OSError as error:
        raise OutputError(f"Cannot look into {file} before replacing it: {error.strerror}.") from error


def _has_a_statement(start: bytes) -> bool:
    """Whether any of the first lines of a file is a statement, as in knowledge that is named `notes.txt`."""
    if b"\0" in start:  # The file is not text.
        return False
    lines = start.decode("utf-8-sig", errors="replace").splitlines()[:_LINES_INSPECTED]
    for line in filter(may_be_statement, lines):
        try:
            parse_statement(line)
        except KbrError:
            continue
        return True
    return False
