"""The parts that workers read: a frame's partitions, Parquet's row groups, and blocks of whole records."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from kbr.cluster.connection import Cluster, Remote
from kbr.cluster.parts import Part
from kbr.io.data.delimited import TextPlan, plan_text
from kbr.io.data.titles_and_totals import MOST_LINES_BELOW
from kbr.io.formats import format_of
from kbr.io.inputs import is_rules
from kbr.io.source import Source, with_line_feeds
from kbr.io.tables.parquet import parquet_file
from kbr.io.tables.parts import with_folder_columns
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

BLOCK_BYTES = 8 << 20

_BYTES_TO_PLAN_BY = 1 << 24
_MOST_LINES_OF_A_CELL = 10_000
_OPENING_BYTES = 1000


def comes_in_parts(source: Source, options: ReadOptions) -> bool:
    """Whether an input is data in files of delimited text or Parquet."""
    is_stored = source.parts[0].path is not None
    return (
        is_stored
        and format_of(source) not in ("xlsx", "jsonl", "arff", "xes", "markup")
        and not is_rules(source, options)
    )


def file_parts(
    cluster: Cluster, source: Source, named: set[str], options: ReadOptions
) -> "list[Remote[Part]]":
    """Start reading the files of `source` on the workers, by row groups or by blocks of text.

    `named` has the folded names of the columns that statements or targets speak of.
    """
    files = [replace(part, location=str(Path(part.path or "").absolute())) for part in source.parts]
    if format_of(source) == "parquet":
        jobs = (
            partial(_read_row_groups, file, group, options) for file in files for group in _row_groups(file)
        )
        return list(map(cluster.submit, jobs))
    plan = plan_text(source, (part.glance(_BYTES_TO_PLAN_BY) for part in source.parts), options, named)
    shared = cluster.share(plan)
    cuts = [cluster.submit(partial(blocks_of, file, block_bytes=BLOCK_BYTES), shared) for file in files]
    return [
        cluster.submit(partial(block.read, earlier=blocks[:-1] if block is blocks[-1] else None), shared)
        for blocks in cluster.results(cuts, "Surveying files")
        for block in blocks
    ]


def frame_parts(cluster: Cluster, frame: Any, options: ReadOptions) -> "list[Remote[Part]]":
    """Start turning each partition of a Dask DataFrame into a part."""
    return [
        cluster.submit(partial(Part.of_frame, name=f"partition {number}", options=options), remote)
        for number, remote in enumerate(partitions_of(cluster, frame))
    ]


def partitions_of(cluster: Cluster, frame: Any) -> "list[Remote[Any]]":
    """Start computing each partition of a Dask DataFrame."""
    return cluster.client.compute(frame.to_delayed())


def _row_groups(file: Source) -> list[list[int]]:
    """The row groups to read for each part: one each, or none for the one part of an empty file."""
    with parquet_file(replace(file)) as parquet:
        return [[group] for group in range(parquet.num_row_groups)] or [[]]


def _read_row_groups(file: Source, groups: list[int], options: ReadOptions) -> Part:
    with parquet_file(file) as parquet:
        table = parquet.read_row_groups(groups)
    return Part.of_frame(with_folder_columns(table, file), file.name, options)


class Block(NamedTuple):
    """A run of whole records in a text file: its bytes from `start` to `stop`, and its first line."""

    file: Source
    start: int = 0
    stop: int | None = None  # None for a file that cannot be cut
    line: int = 1

    def text(self) -> str:
        if self.stop is None:
            return replace(self.file).text  # A source caches its text, so this reads through a copy.
        with Path(self.file.location).open("rb") as file:
            file.seek(self.start)
            return self.file.decoded(file.read(self.stop - self.start), self.line)

    def read(self, plan: TextPlan, earlier: Sequence["Block"] | None) -> Part:
        """Parse the block. A file's last block is given the `earlier` ones, to recognise a line of totals."""
        texts = None if earlier is None else map(Block.text, earlier)
        return Part(self.file.name, plan.cells(self.text(), self.file.name, self.line, texts))


def blocks_of(source: Source, plan: TextPlan, block_bytes: int) -> list[Block]:
    """Cut a file into blocks of about `block_bytes`, or leave it as one block if it cannot be cut."""
    try:
        with Path(source.location).open("rb") as file:
            opening = file.read(_OPENING_BYTES)
            file.seek(0)
            source = replace(source, encoding="utf-8") if opening.startswith(BOM_UTF8) else source
            if not _can_cut(source, opening):
                return [Block(source)]
            return _cut(source, file, len(plan.above), block_bytes)
    except OSError as error:
        raise InputError(
            f"A worker cannot read {source.name}: {error.strerror}. All must see the files."
        ) from None


def _can_cut(source: Source, opening: bytes) -> bool:
    """Whether line ends and quotes are stored as plain bytes, which compression and UTF-16 rule out."""
    stored = with_line_feeds(opening.decode("ascii", "ignore"))
    return stored.encode() == source.glance(len(opening)).encode("ascii", "ignore")


def _cut(source: Source, file: IO[bytes], lines_above: int, block_bytes: int) -> list[Block]:
    """Read through a file and end a block after every `block_bytes`, at a line end outside quotes."""
    blocks, start, line = list[Block](), 0, 1
    while content := file.read(block_bytes) + file.readline():
        if not blocks:  # The first block must hold every line above the rows.
            content += b"".join(file.readline() for _ in range(2 * lines_above))
        line_ends = content.count(b"\n") + _close_quote(file, content.count(b'"'))
        if blocks and line_ends <= MOST_LINES_BELOW:  # A footer must stay in one piece.
            blocks[-1] = blocks[-1]._replace(stop=file.tell())
        else:
            blocks.append(Block(source, start, file.tell(), line))
        start, line = file.tell(), line + line_ends
    return blocks


def _close_quote(file: IO[bytes], quotes: int) -> int:
    """Read on until the number of `quotes` is even, and return how many lines that took.

    A quote that never closes is a stray mark, and nothing is read. The parser refuses a cut that was wrong.
    """
    position = file.tell()
    for lines in range(_MOST_LINES_OF_A_CELL):
        if quotes % 2 == 0:
            return lines
        quotes += file.readline().count(b'"')
    file.seek(position)
    return 0
