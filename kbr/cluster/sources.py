"""Having the workers read files, or a Dask DataFrame, part by part."""

import glob
from collections import ChainMap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from distributed import futures_of

from kbr.cluster.connection import Cluster, Remote
from kbr.cluster.parts import Part
from kbr.cluster.texts import Block, Excerpt, can_cut, joined, read_block, survey, totals_in
from kbr.io.data.arff import is_arff
from kbr.io.data.workbooks import is_parquet, is_workbook
from kbr.io.rules import holds_rules
from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

BLOCK_BYTES = 8 << 20

_GLANCE_BYTES = 1 << 17

# Starts reading one part under the options given.
Reader = Callable[[ReadOptions], "Remote[Part]"]


def files_of(location: str) -> list[Path]:
    """A file, or those of a folder or a glob, less markers such as `_SUCCESS`. None for a pipe."""
    path = Path(location).expanduser()
    if location == "-" or (path.exists() and not path.is_dir()):
        return [path.absolute()] if path.is_file() else []
    matches = [path] if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = sorted({file.absolute() for match in matches for file in _files_under(match)})
    if not files:
        raise InputError(f"There is no file at {location}.")
    return files


def _files_under(path: Path) -> list[Path]:
    if path.name.startswith(("_", ".")) and path.is_file():
        return []
    if not path.is_dir():
        return [path]
    entries = [entry for entry in path.iterdir() if not entry.name.startswith(("_", "."))]
    for entry in entries:
        if entry.is_dir() and "=" in entry.name:
            raise InputError(
                f"The folder {entry} holds a column in its name, which its files lack. Pass a Dask DataFrame "
                f"from read_parquet, or do without the column: {path / '**' / '*.parquet'}"
            )
    return [file for entry in entries for file in _files_under(entry)]


def comes_in_parts(path: Path, options: ReadOptions) -> bool:
    """Whether a file is data as delimited text or Parquet, going by its start."""
    if options.layout == "rules":
        return False
    if _is_parquet(path):
        first = next(_parquet(path).iter_batches(1), None)
        return bool(options.layout) or first is None or not holds_rules(pa.table(first), options)
    start = _glance(path, options.encoding)
    if not start.data.strip():
        return True
    if is_workbook(start) or (not options.layout and holds_rules(start, options)):
        return False
    return not is_arff(start)


def file_readers(cluster: Cluster, files: list[Path], options: ReadOptions) -> list[Reader]:
    kinds = {_is_parquet(path): path for path in files}
    if len(kinds) > 1:
        raise InputError(f"{kinds[True]} is Parquet and {kinds[False]} is not. Choose one kind with a glob.")
    works = _parquet_works(files) if True in kinds else _text_works(cluster, files, options)
    return [partial(_start, cluster, work) for work in works]


def frame_readers(cluster: Cluster, frame: Any) -> list[Reader]:
    return [
        partial(_start, cluster, partial(Part.of_frame, name=f"partition {number}"), remote)
        for number, remote in enumerate(partitions_of(cluster, frame))
    ]


def partitions_of(cluster: Cluster, frame: Any) -> list["Remote[Any]"]:
    return sorted(futures_of(cluster.client.persist(frame)), key=lambda remote: remote.key[-1])


def _start(cluster: Cluster, work: Callable[..., Part], *arguments: Any) -> "Remote[Part]":
    *remotes, options = arguments
    return cluster.submit(partial(work, options=options), *remotes)


def _text_works(cluster: Cluster, files: list[Path], options: ReadOptions) -> list[Callable[..., Part]]:
    remotes = [cluster.submit(partial(survey, path, options.encoding, BLOCK_BYTES)) for path in files]
    surveys = [each for each in cluster.results(remotes, "Surveying files") if each.opening.strip()]
    if not surveys:
        return []
    head, blocks = joined(surveys, options)
    *others, last = blocks
    # The reader keeps a last row of totals if an earlier row starts alike, so it has to see those.
    has_totals = others and _totals_in(cluster, [last], options.encoding)
    earlier = _totals_in(cluster, others, options.encoding) if has_totals else ""
    last_head = head._replace(text=head.text + earlier)
    return [*(partial(read_block, block, head) for block in others), partial(read_block, last, last_head)]


def _totals_in(cluster: Cluster, blocks: list[Block], encoding: str) -> str:
    remotes = [cluster.submit(partial(totals_in, block, encoding)) for block in blocks]
    return "".join(ChainMap(*cluster.results(remotes, "Surveying files")).values())


def _parquet_works(files: list[Path]) -> list[Callable[..., Part]]:
    groups = [(path, group) for path in files for group in range(_parquet(path).num_row_groups)]
    return [partial(_read_row_group, path, group) for path, group in groups]


def _read_row_group(path: Path, group: int, options: ReadOptions) -> Part:
    try:
        return Part.of_frame(_parquet(path).read_row_group(group), path.name, options)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def _parquet(path: Path) -> Any:
    try:
        return pq.ParquetFile(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
        file.seek(max(0, path.stat().st_size - 4))
        return is_parquet(Excerpt(str(path), content=start + file.read()))


def _glance(path: Path, encoding: str) -> Source:
    """The first lines of a file. One that cannot be cut has to fit in memory in any case."""
    if not can_cut(path, encoding):
        return Source.of(path, encoding)
    with path.open("rb") as file:
        return Excerpt(str(path), encoding, file.read(_GLANCE_BYTES) + file.readline())
