"""Writing rules, and other tables of results, in the format that a file's name asks for."""

import bz2
import gzip
import io
import lzma
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import Any, BinaryIO, cast

import pyarrow as pa

from kbr.core.rules import RuleTable
from kbr.io.formats import SUFFIXES
from kbr.io.rules.delimited import write_delimited
from kbr.io.rules.language import write_kbr
from kbr.io.rules.parquet import write_parquet_rules
from kbr.io.rules.pmml import write_pmml
from kbr.io.rules.spmf import write_spmf
from kbr.io.source import suffixes_of
from kbr.io.tables.batches import Batches
from kbr.io.tables.jsonl import write_jsonl
from kbr.io.tables.parquet import write_parquet
from kbr.io.tables.workbooks import write_excel
from kbr.messages.errors import OptionError, OutputError, did_you_mean
from kbr.messages.text import printable
from kbr.runtime.files import PathLike, replacing

_TABLE_WRITERS: dict[str, Callable[[Batches, BinaryIO], None]] = {
    "csv": partial(write_delimited, delimiter=","),
    "tsv": partial(write_delimited, delimiter="\t"),
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "xlsx": write_excel,
}
_RULE_WRITERS: dict[str, Callable[[RuleTable, BinaryIO], None]] = {
    "parquet": write_parquet_rules,
    "kbr": write_kbr,
    "spmf": write_spmf,
    "pmml": write_pmml,
}
FORMATS = tuple(_TABLE_WRITERS | _RULE_WRITERS)

_BINARY = ("parquet", "xlsx")
_WITHOUT_NEGATION = ("spmf", "pmml")
_WITHOUT_NUL = ("csv", "tsv", "xlsx", "kbr")
_PACKERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),  # the same bytes on every run
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}


def format_of(path: PathLike) -> str:
    """The format that a file's extension names, looking past that of a compression."""
    suffix, packing = suffixes_of(os.fspath(path))
    if suffix not in SUFFIXES or packing not in ("", *_PACKERS):
        raise OptionError(
            f"The name {os.fspath(path)} does not say which format to write. "
            f"End it in one of .{', .'.join(FORMATS)}, or give --format."
        )
    return SUFFIXES[suffix]


def write_rules(rules: RuleTable, destination: PathLike | BinaryIO, format: str | None = None) -> None:
    """Write every rule, in order. A stream needs a `format`; a path has one by its extension."""
    format = _chosen(destination, format)
    if format in _WITHOUT_NEGATION and rules.is_negated.any():
        raise OutputError(
            f"{format.upper()} has no way to say X -> not Y. Write negative rules as csv, jsonl, parquet, "
            "xlsx or kbr."
        )
    if format in _WITHOUT_NUL and "\0" in "".join(rules.vocabulary.spellings):
        raise OutputError(f"A name holds a NUL character, which {format} cannot. Write jsonl or parquet.")
    with opened(destination, format) as stream:
        if format in _RULE_WRITERS:
            _RULE_WRITERS[format](rules, stream)
        else:
            _TABLE_WRITERS[format](Batches.of_rules(rules), stream)


def write_records(table: pa.Table, destination: PathLike | BinaryIO, format: str | None = None) -> None:
    """Write any table of results, such as item sets. Its columns may hold lists."""
    format = _chosen(destination, format, _TABLE_WRITERS)
    with opened(destination, format) as stream:
        _TABLE_WRITERS[format](Batches.of_table(table), stream)


def _chosen(destination: PathLike | BinaryIO, format: str | None, among: Collection[str] = FORMATS) -> str:
    if format is None and isinstance(destination, str | os.PathLike):
        format = format_of(destination)
    if format is None or format not in among:
        hint = " That format holds only rules." if format in FORMATS else did_you_mean(str(format), among)
        raise OptionError(f"--format must be one of {', '.join(among)}, not {format!r}.{hint}")
    return format


@contextmanager
def opened(destination: PathLike | BinaryIO, format: str) -> Iterator[BinaryIO]:
    if isinstance(destination, str | os.PathLike):
        pack = _PACKERS.get(PurePath(destination).suffix.lower())
        with replacing(destination) as file:
            if pack is None:
                yield file
            else:
                with pack(file) as packed:
                    yield packed
    elif not destination.isatty():
        yield destination
    elif format in _BINARY:
        raise OutputError(f"A terminal cannot show {format}. Name a file with -o.")
    else:
        yield cast(BinaryIO, _Terminal(destination))


class _Terminal(io.RawIOBase):
    """Passes text on with its control characters spelled out. Writers send whole lines."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, text: Any) -> int:
        self._stream.write("\t".join(map(printable, str(text, "utf-8").split("\t"))).encode())
        return len(text)
