"""A file, a folder of parts or standard input: its name, its bytes under any compression, and its text."""

# pathlib raises for a name that is too long, and for the home of an unknown user.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH123, PTH202, PTH207

import bz2
import glob
import gzip
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePath
from typing import IO, Any, Self
from urllib.parse import unquote

from kbr.messages.errors import InputError, LimitError, OptionError, did_you_mean
from kbr.messages.text import counted, listed
from kbr.runtime.decoding import decode, decode_chunks
from kbr.runtime.memory import memory_budget
from kbr.runtime.threads import batches

STDIN = "-"

_CHUNK_BYTES = 1 << 20
_GLANCE_BYTES = 1 << 16
_SURELY_FITS = 1 << 22
_MEMORY_PER_BYTE = 4  # the bytes, their text, and what is parsed from it
_SPARKS_NULL = "__HIVE_DEFAULT_PARTITION__"


class UndecodableError(InputError):
    """A file is not text in the encoding that it was read in."""


def _open_zip(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    files = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(files) != 1:
        raise zipfile.BadZipFile(f"it holds {counted(len(files), 'file')}, and kbr reads an archive of one")
    return archive.open(files[0])


def _open_zstd(packed: IO[bytes]) -> IO[bytes]:
    import pyarrow as pa

    return pa.CompressedInputStream(packed, "zstd")


_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
    ".zip": _open_zip,
}
# A pipe has no suffix. A zip's signature is also a workbook's.
_SIGNATURES = {".gz": b"\x1f\x8b", ".bz2": b"BZh91AY&SY", ".xz": b"\xfd7zXZ\0", ".zst": b"\x28\xb5\x2f\xfd"}


@dataclass(frozen=True, eq=False)
class Source:
    """Something to read. Its `data` and its `text` are read on first need, and only once."""

    location: str  # a path, a glob, or "-"
    encoding: str = "utf-8"
    notes: tuple[str, ...] = ()
    folder_columns: tuple[tuple[str, str | None], ...] = ()  # of a part under folders such as `year=2024`

    @classmethod
    def of(cls, location: str | os.PathLike[str], encoding: str = "utf-8") -> Self:
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise OptionError(
                f"--encoding {encoding} is no text encoding. Try utf-8, cp1252, gbk, shift_jis or utf-16."
            ) from None
        return cls(os.fspath(location), encoding)

    @property
    def name(self) -> str:
        """What messages call it."""
        return "standard input" if self.location == STDIN else self.location

    @property
    def path(self) -> str | None:
        """The path of a single file, which can be read again. None for a pipe, a folder or a glob."""
        path = os.path.expanduser(self.location)
        return path if self.location != STDIN and os.path.isfile(path) else None

    @property
    def parts(self) -> list["Source"]:
        """The files of a folder or a glob in name order, less empty ones. Anything else is its own part."""
        return self._files or [self]

    @property
    def compression(self) -> str:
        """`.gz` for `sales.csv.gz`, and empty for `sales.csv`."""
        return suffixes_of(self.location)[1]

    @property
    def suffix(self) -> str:
        """`.csv` for `sales.CSV` and for `sales.csv.gz`."""
        return suffixes_of(self.parts[0].location)[0]

    def separator(self, given: str | None) -> str | None:
        """What parts its cells, if that is known."""
        return given

    def glance(self, size: int = _GLANCE_BYTES) -> str:
        """The first `size` bytes as text, even if they are no text, without reading the rest."""
        with self.parts[0]._opened() as file:
            return with_line_feeds(decode(file.read(size), self.encoding, "replace").replace("\0", ""))

    @cached_property
    def data(self) -> bytes:
        """The bytes of a single file, decompressed."""
        if self.parts[1:]:
            raise InputError(f"Only text, JSON and Parquet come in parts. Name one file of {self.name}.")
        with self.parts[0]._opened() as file:
            return b"".join(self._chunks(file, os.path.getsize(self.path) if self.path else 0))

    @cached_property
    def text(self) -> str:
        """The text without a byte-order mark, of all parts. Line ends are as they were saved."""
        if self._files:
            return "\n".join(part.text.rstrip("\r\n") for part in self._files)
        return "".join(self.blocks())

    def blocks(self) -> Iterator[str]:
        """The text of a single file, in runs of whole lines."""
        is_empty = True
        with self._opened() as file:
            try:
                for block in _whole_lines(decode_chunks(self._chunks(file), self.encoding)):
                    if "\0" in block:
                        raise UnicodeError
                    if is_empty:
                        block = block.removeprefix("\ufeff")
                        is_empty = not block or block.isspace()
                    yield block
            except UnicodeError:
                self.decoded(self.data)  # This refuses the file again, and can name the line.
                raise
        if is_empty:
            raise InputError(f"{self.name} is empty.")

    def decoded(self, content: bytes, first_line: int = 1) -> str:
        """`content` as text. A byte that is no text is refused with its line, counted from `first_line`."""
        try:
            text = decode(content, self.encoding).removeprefix("\ufeff")
            if "\0" not in text:
                return text
            position = content.find(0)
        except UnicodeError as error:
            content, position = getattr(error, "object", content), getattr(error, "start", 0)
        line = first_line + content.count(b"\n", 0, position)
        raise UndecodableError(
            f"{self.name} is not {self.encoding} text (line {line}, byte 0x{content[position]:02x}). "
            "Name its encoding with --encoding, such as cp1252, gbk, shift_jis or utf-16."
        )

    @cached_property
    def _files(self) -> list["Source"]:
        """The files of a folder or a glob, which must be of one kind. A single file or a pipe has none."""
        path = os.path.expanduser(self.location)
        if os.path.isdir(path):
            found = list(_files_under(Path(path)))
        elif os.path.exists(path) or glob.escape(path) == path:
            return []
        else:
            matches = map(Path, sorted(glob.glob(path, recursive=True)))
            found = [file for match in matches if not _is_marker(match) for file in _files_under(match)]
        if not found:
            raise InputError(f"There is no file at {self.name}.")
        # A suffix that only numbers the parts, as `.001` does, makes no other kind.
        kinds = {suffixes_of(file.name)[0].rstrip(".0123456789"): file for file in reversed(found)}
        if len(kinds) > 1:
            raise InputError(
                f"{self.name} holds unlike files: {listed([file.name for file in kinds.values()])}. "
                "Choose one kind with a quoted glob, or name one file."
            )
        base = path if os.path.isdir(path) else None
        files = [Source(str(f), self.encoding, (), _folder_columns(f, base)) for f in dict.fromkeys(found)]
        return [file for file in files if not file._is_blank()] or files[:1]

    def _is_blank(self) -> bool:
        with self._opened() as file:
            start = file.read(_CHUNK_BYTES)
        return len(start) < _CHUNK_BYTES and not start.strip()

    @cached_property
    def _piped(self) -> bytes:
        """All bytes of standard input or a named pipe, which are kept since they come only once."""
        with nullcontext(sys.stdin.buffer) if self.location == STDIN else open(self.location, "rb") as pipe:
            return b"".join(self._chunks(pipe))

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        """The file, unpacked as its suffix or its first bytes say. Any failure becomes an `InputError`."""
        compression = ""
        try:
            with open(self.path, "rb") if self.path else BytesIO(self._piped) as stored:
                start = stored.read(max(map(len, _SIGNATURES.values())))
                stored.seek(0)
                signed = (suffix for suffix, signature in _SIGNATURES.items() if start.startswith(signature))
                compression = self.compression or next(signed, "")
                with _UNPACKERS.get(compression, nullcontext)(stored) as file:
                    yield file
        except FileNotFoundError:
            path = Path(os.path.expanduser(self.location))
            neighbours = [other.name for other in path.parent.glob("*")]
            raise InputError(f"{self.name} does not exist.{did_you_mean(path.name, neighbours)}") from None
        except (
            OSError,
            ValueError,
            EOFError,
            RuntimeError,
            lzma.LZMAError,
            zlib.error,
            zipfile.BadZipFile,
        ) as error:
            verb = f"unpacked as {compression}" if compression else "read"
            raise InputError(
                f"{self.name} cannot be {verb}: {getattr(error, 'strerror', None) or error}."
            ) from None

    def _chunks(self, file: IO[bytes], expected: int = 0) -> Iterator[bytes]:
        """All of `file`, unless it proves too large, as a small archive or an endless pipe may.

        The `expected` number of bytes come as one chunk.
        """
        size = 0
        # To ask for the free memory takes longer than to read a small file.
        most = _SURELY_FITS if expected <= _SURELY_FITS else memory_budget() // _MEMORY_PER_BYTE
        while chunk := file.read(min(max(expected - size, _CHUNK_BYTES), most + 1)):
            size += len(chunk)
            if size > most and size > (most := memory_budget() // _MEMORY_PER_BYTE):
                raise LimitError(
                    f"{self.name} holds over {most // 10**6:,} MB, too much for the memory limit. "
                    "Read a part of it, raise --max-memory, or mine it on a cluster with --scheduler."
                )
            yield chunk


def blocks_of(text: "str | Source") -> Iterator[str]:
    """A text or a single file, in runs of whole lines."""
    if isinstance(text, Source):
        return text.blocks()
    return _whole_lines(text[piece] for piece in batches(len(text), _CHUNK_BYTES))


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, cut only after line ends."""
    begun = ""
    for piece in pieces:
        # A carriage return at the very end may be followed by a line feed.
        if stop := piece.rfind("\n") + 1 or piece.rfind("\r", 0, -1) + 1:
            yield begun + piece[:stop]
            begun = ""
        begun += piece[stop:]
    yield begun


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def suffixes_of(location: str) -> tuple[str, str]:
    """The suffix of the format and that of any compression: `.csv` and `.gz` for `sales.csv.gz`."""
    name = PurePath(location.lower())
    return (PurePath(name.stem).suffix, name.suffix) if name.suffix in _UNPACKERS else (name.suffix, "")


def _is_marker(path: Path) -> bool:
    """Whether a file holds no data, like `_SUCCESS` and the checksum that Spark hides beside each part."""
    return path.name.startswith(("_", "."))


def _files_under(path: Path) -> Iterator[Path]:
    """The file itself, or all files in a folder and those below it, in the order of their names."""
    if (path / "_delta_log").is_dir():
        raise InputError(f"{path} is a Delta table, which keeps deleted rows too. Export it as Parquet.")
    if path.is_file():
        yield path
    for entry in sorted(path.glob("*")):
        if not _is_marker(entry):
            yield from _files_under(entry)


def _folder_columns(file: Path, base: str | None) -> tuple[tuple[str, str | None], ...]:
    """The column and value of each folder such as `year=2024` between `base` and a file.

    A glob has no base.
    """
    columns = []
    for folder in file.parent.relative_to(base).parts if base else ():
        name, equals, value = folder.partition("=")
        if equals:
            columns.append((unquote(name), None if value == _SPARKS_NULL else unquote(value)))
    return tuple(columns)
