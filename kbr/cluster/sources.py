"""Having the workers read files, or a Dask DataFrame, part by part."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kbr.cluster.connection import Cluster, Remote
from kbr.cluster.parts import Part
from kbr.cluster.texts import blocks_of
from kbr.io.data.delimited import plan_text
from kbr.io.formats import format_of
from kbr.io.inputs import is_rules
from kbr.io.source import Source
from kbr.io.tables.parquet import parquet_file
from kbr.io.tables.parts import with_folder_columns
from kbr.options.reading import ReadOptions

BLOCK_BYTES = 8 << 20

_BYTES_TO_PLAN_BY = 1 << 24


def comes_in_parts(source: Source, options: ReadOptions) -> bool:
    """Whether an input is data in files of delimited text or Parquet."""
    is_stored = source.parts[0].path is not None
    return is_stored and format_of(source) not in ("xlsx", "jsonl", "arff") and not is_rules(source, options)


def file_parts(cluster: Cluster, source: Source, options: ReadOptions) -> "list[Remote[Part]]":
    files = [replace(part, location=str(Path(part.path or "").absolute())) for part in source.parts]
    if format_of(source) == "parquet":
        groups = [(file, group) for file in files for group in range(_row_groups(file))]
        return [cluster.submit(partial(_read_row_group, file, group, options)) for file, group in groups]
    plan = plan_text(source, (part.glance(_BYTES_TO_PLAN_BY) for part in source.parts), options)
    shared = cluster.share(plan)
    cuts = [cluster.submit(partial(blocks_of, file, block_bytes=BLOCK_BYTES), shared) for file in files]
    return [
        cluster.submit(partial(block.read, earlier=blocks[:-1] if block is blocks[-1] else None), shared)
        for blocks in cluster.results(cuts, "Surveying files")
        for block in blocks
    ]


def frame_parts(cluster: Cluster, frame: Any, options: ReadOptions) -> "list[Remote[Part]]":
    return [
        cluster.submit(partial(Part.of_frame, name=f"partition {number}", options=options), remote)
        for number, remote in enumerate(partitions_of(cluster, frame))
    ]


def partitions_of(cluster: Cluster, frame: Any) -> "list[Remote[Any]]":
    return cluster.client.compute(frame.to_delayed())


def _row_groups(file: Source) -> int:
    with parquet_file(replace(file)) as parquet:
        return parquet.num_row_groups


def _read_row_group(file: Source, group: int, options: ReadOptions) -> Part:
    with parquet_file(file) as parquet:
        table = parquet.read_row_group(group)
    return Part.of_frame(with_folder_columns(table, file), file.name, options)
