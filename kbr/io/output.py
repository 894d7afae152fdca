"""Writing rules, and other tables of results, in the format that a file's name asks for."""

import bz2
import gzip
import io
import lzma
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import PurePath
from typing import Any, BinaryIO, TypeVar, cast

import pyarrow as pa

from kbr.core.rules import RuleTable
from kbr.io.formats import SUFFIXES
from kbr.io.output_size import check_output_size
from kbr.io.overwriting import check_results_path, signed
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
from kbr.runtime.arrays import Indices
from kbr.runtime.files import PathLike, replacing

Results = TypeVar("Results", RuleTable, pa.Table)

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
_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),  # the same bytes on every run
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}
_SMALLER_OUTPUT = "Parquet is far smaller than text, and a pipe has no limit."


def format_of(path: PathLike) -> str:
    """The format that a file's extension names, looking past that of a compression."""
    suffix, compression = suffixes_of(os.fspath(path))
    if suffix not in SUFFIXES or compression not in ("", *_COMPRESSORS):
        raise OptionError(
            f"The name {os.fspath(path)} does not say which format to write. "
            f"End it in one of .{', .'.join(FORMATS)}, or give --format."
        )
    return SUFFIXES[suffix]


def write_rules(rules: RuleTable, destination: PathLike | BinaryIO, format: str | None = None) -> None:
    """Write every rule, in order. A stream needs a `format`; a path has one by its extension."""
    format = _chosen_format(destination, format, FORMATS)
    if format in _WITHOUT_NEGATION and rules.is_negated.any():
        raise OutputError(
            f"{format.upper()} has no way to say X -> not Y. Write negative rules as csv, jsonl, parquet, "
            "xlsx or kbr."
        )
    if format in _WITHOUT_NEGATION and rules.concludes_a_number:
        raise OutputError(
            f"{format.upper()} has no way to conclude a number. Write csv, jsonl, parquet, xlsx or kbr."
        )
    if format in _WITHOUT_NUL and "\0" in "".join(rules.vocabulary.spellings):
        raise OutputError(f"A name holds a NUL character, which {format} cannot. Write jsonl or parquet.")

    def write(some: RuleTable, stream: BinaryIO) -> None:
        if format in _RULE_WRITERS:
            _RULE_WRITERS[format](some, stream)
        else:
            _TABLE_WRITERS[format](Batches.of_rules(some), stream)

    advice = "Raise --support, set --max-length or --max-consequent 1, or try `kbr discover`."
    _save(rules, write, destination, format, noun="rule", advice=advice)


def write_records(table: pa.Table, destination: PathLike | BinaryIO, format: str | None = None) -> None:
    """Write any table of results, such as item sets. Its columns may hold lists."""
    format = _chosen_format(destination, format, _TABLE_WRITERS)

    def write(some: pa.Table, stream: BinaryIO) -> None:
        _TABLE_WRITERS[format](Batches.of_table(some), stream)

    _save(table, write, destination, format, noun="result", advice="Ask for fewer.")


def _save(
    results: Results,
    write: Callable[[Results, BinaryIO], None],
    destination: PathLike | BinaryIO,
    format: str,
    *,
    noun: str,
    advice: str,
) -> None:
    """Have `write` put `results` in the destination, unless they would make too large a file."""

    def bytes_for(sample: Indices) -> int:
        scratch = io.BytesIO()
        with _compressed(scratch, destination) as stream:
            write(results.take(sample), stream)
        return scratch.tell()

    with opened(destination, format) as stream:
        goes_to_disk = isinstance(destination, str | os.PathLike) or destination.seekable()
        if goes_to_disk and format != "xlsx":  # A workbook has a lower limit of its own.
            check_output_size(len(results), noun, bytes_for, f"{advice} {_SMALLER_OUTPUT}")
        write(results, stream)


def _chosen_format(destination: PathLike | BinaryIO, format: str | None, allowed: Collection[str]) -> str:
    """The `format` that was asked for, or else that of the destination's name. It must be `allowed`."""
    if format is None and isinstance(destination, str | os.PathLike):
        format = format_of(destination)
    if format is None or format not in allowed:
        hint = " That format holds only rules." if format in FORMATS else did_you_mean(str(format), allowed)
        raise OptionError(f"--format must be one of {', '.join(allowed)}, not {format!r}.{hint}")
    return format


@contextmanager
def opened(destination: PathLike | BinaryIO, format: str) -> Iterator[BinaryIO]:
    """The stream to write results to. A file appears only once it is whole, and a terminal gets safe text."""
    if isinstance(destination, str | os.PathLike):
        check_results_path(destination)
        signing = signed if format == "kbr" else nullcontext
        with (
            replacing(destination) as file,
            _compressed(file, destination) as plain,
            signing(plain) as stream,
        ):
            yield stream
    elif not destination.isatty():
        yield destination
    elif format in _BINARY:
        raise OutputError(f"A terminal cannot show {format}. Name a file with -o.")
    else:
        yield cast(BinaryIO, _Terminal(destination))


def _compressed(stream: BinaryIO, destination: PathLike | BinaryIO) -> AbstractContextManager[BinaryIO]:
    """`stream` behind the compression that the destination's name ends in, if it has one."""
    if not isinstance(destination, str | os.PathLike):
        return nullcontext(stream)
    return _COMPRESSORS.get(PurePath(destination).suffix.lower(), nullcontext)(stream)


class _Terminal(io.RawIOBase):
    """Passes text on with its control characters spelled out. Writers send whole lines."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, text: Any) -> int:
        self._stream.write("\t".join(map(printable, str(text, "utf-8").split("\t"))).encode())
        return len(text)
