"""A file or standard input: its name, its bytes under any compression, and its text."""

import bz2
import gzip
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePath
from typing import IO, Any, Self

from kbr.messages.errors import InputError, LimitError, OptionError, did_you_mean
from kbr.messages.text import counted
from kbr.runtime.memory import memory_budget

STDIN = "-"

_CHUNK_BYTES = 1 << 18
_SURELY_FITS = 1 << 22
_MEMORY_PER_BYTE = 4  # the bytes, their text, and what is parsed from it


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
    """Something to read. It is read on first need, and only once."""

    location: str  # a path, or "-"
    encoding: str = "utf-8"

    @classmethod
    def of(cls, location: str | os.PathLike[str], encoding: str = "utf-8") -> Self:
        return cls(os.fspath(location), encoding)

    @property
    def name(self) -> str:
        """For messages."""
        return "standard input" if self.location == STDIN else self.location

    @property
    def path(self) -> str | None:
        """Set for a file that can be read again, which a pipe cannot."""
        return self.location if self.location != STDIN and Path(self.location).is_file() else None

    @cached_property
    def compression(self) -> str:
        """`.gz` for `sales.csv.gz`, and empty for `sales.csv`."""
        suffix = PurePath(self.location).suffix.lower()
        return suffix if suffix in _UNPACKERS else ""

    @cached_property
    def suffix(self) -> str:
        """`.csv` for `sales.CSV` and for `sales.csv.gz`."""
        return PurePath(self.location.lower().removesuffix(self.compression)).suffix

    @cached_property
    def data(self) -> bytes:
        """The bytes, decompressed. Never empty."""
        data = self._stored()
        signed = (suffix for suffix, start in _SIGNATURES.items() if data.startswith(start))
        if compression := self.compression or next(signed, ""):
            data = self._unpacked(data, compression)
        if not data or data.isspace():
            raise InputError(f"{self.name} is empty.")
        return data

    @cached_property
    def text(self) -> str:
        """The text without a byte-order mark. Line ends are as they were saved."""
        try:
            text = self.data.decode(self.encoding).removeprefix("\ufeff")
        except LookupError:
            raise OptionError(
                f"--encoding {self.encoding} is no text encoding. Try utf-8, cp1252, latin-1 or utf-16."
            ) from None
        except UnicodeError as error:
            raise self._undecodable(getattr(error, "start", 0)) from None
        if "\0" in text:
            raise self._undecodable(self.data.find(0))
        if not text or text.isspace():
            raise InputError(f"{self.name} is empty.")
        return text

    def _undecodable(self, position: int) -> InputError:
        line = self.data.count(b"\n", 0, position) + 1
        return InputError(
            f"{self.name} is not {self.encoding} text (line {line}, byte 0x{self.data[position]:02x}). "
            "Name its encoding with --encoding, such as cp1252 or utf-16."
        )

    def _stored(self) -> bytes:
        if self.location == STDIN:
            return self._drained(sys.stdin.buffer)
        path = Path(self.location).expanduser()
        if os.path.isdir(path):  # noqa: PTH112, as Path.is_dir raises for a name that is too long
            raise InputError(f"{self.name} is a folder. Name a file in it.")
        try:
            with path.open("rb") as file:
                return self._drained(file, os.fstat(file.fileno()).st_size)
        except FileNotFoundError:
            neighbours = [other.name for other in path.parent.glob("*")]
            raise InputError(f"{self.name} does not exist.{did_you_mean(path.name, neighbours)}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{self.name} cannot be read: {getattr(error, 'strerror', error)}.") from None

    def _unpacked(self, packed: bytes, compression: str) -> bytes:
        try:
            with _UNPACKERS[compression](BytesIO(packed)) as file:
                return self._drained(file)
        except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(f"{self.name} cannot be unpacked as {compression}: {error}.") from None

    def _drained(self, file: IO[bytes], expected: int = 0) -> bytes:
        """All of `file`, unless it proves too large, as a small archive or an endless pipe may."""
        is_small = 0 < expected < _SURELY_FITS  # asking for the free memory takes longer than reading it
        most = _SURELY_FITS if is_small else memory_budget() // _MEMORY_PER_BYTE
        chunks, size = [], 0
        while chunk := file.read(min(max(expected - size, _CHUNK_BYTES), most + 1)):
            chunks.append(chunk)
            size += len(chunk)
            if size > most:
                raise LimitError(
                    f"{self.name} holds over {most // 10**6:,} MB, too much for the memory that is free. "
                    "Read a part of it, or mine it on a cluster with --scheduler."
                )
        return b"".join(chunks)
