"""The reader for each kind of file and object that holds sequences."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from kbr.core.numbers import Convention
from kbr.core.ragged import offsets_of
from kbr.core.sequences import SequenceData
from kbr.io.data.cells import Cells
from kbr.io.data.delimited import basket_plan, table_plan
from kbr.io.data.dialects import Dialect, commonest, sniff
from kbr.io.data.headers import find_column
from kbr.io.data.objects import list_cells
from kbr.io.data.readers import as_frame, refuse_markup
from kbr.io.data.xes import xes_cells
from kbr.io.formats import format_of, source_of
from kbr.io.sequences.columns import has_standard_names, role_of
from kbr.io.sequences.events import event_steps
from kbr.io.sequences.fasta import fasta_steps
from kbr.io.sequences.spade import holds_spade, spade_steps
from kbr.io.sequences.spmf import spmf_steps
from kbr.io.sequences.steps import Steps, holding
from kbr.io.sequences.times import looks_like_a_time
from kbr.io.source import Source, with_line_feeds
from kbr.io.tables.jsonl import read_json
from kbr.io.tables.parquet import parquet_file, read_parquet
from kbr.messages.errors import InputError, OptionError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.options.reading import LOG_LAYOUTS, ReadOptions

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def read_sequences(source: object, options: ReadOptions) -> SequenceData:
    """Read a path, `-` for standard input, a table of events in memory, or an iterable of sequences."""
    if isinstance(source, SequenceData):
        return source
    _refuse_idle_options(options)
    if isinstance(file := source_of(source, options.encoding, options.sheet), Source):
        return _file_steps(file, options).encoded(file.name, options, file.path)
    if (frame := as_frame(source)) is not None and not isinstance(source, np.ndarray):
        name = f"the {type(source).__name__}"
        return _frame_steps(frame, name, options).encoded(name, options, None)
    return _iterable_steps(source, options).encoded("the list", options, None)


def is_log(source: object, options: ReadOptions) -> bool:
    """Whether an input plainly holds sequences: by the options, its format, or the names of its columns.

    Only the start of a file is read. A pipe is looked into only if it comes as a `Source`, which keeps it.
    """
    if isinstance(source, SequenceData) or options.layout in LOG_LAYOUTS or options.named_as("time"):
        return True
    if options.layout or options.id_column or options.item_column:
        return False
    if isinstance(source, str | os.PathLike):
        source = Source.of(source, options.encoding)
        if source.parts[0].path is None:
            return False
    if not isinstance(source, Source):
        return has_standard_names([str(name) for name in _column_names(source)])
    format = format_of(source)
    if format == "parquet":
        with parquet_file(source.parts[0]) as file:
            return has_standard_names(file.schema_arrow.names)
    if format != "csv":
        return format in ("xes", "spmf sequences")
    dialect = sniff(source.glance(), source.suffix, options.separator)
    return bool(dialect.sample) and has_standard_names(dialect.sample[dialect.title_lines].cells)


def _column_names(table: Any) -> Iterable[object]:
    """Those of an Arrow table or of a frame of pandas, Polars or Dask. Anything else has none."""
    if hasattr(table, "collect_schema"):
        return list(table.collect_schema())
    return table.column_names if hasattr(table, "column_names") else getattr(table, "columns", ())


def _refuse_idle_options(options: ReadOptions) -> None:
    if options.layout not in (None, *LOG_LAYOUTS):
        raise OptionError(
            f"The --layout of sequences is one of {', '.join(LOG_LAYOUTS)}, not {options.layout}."
        )
    if _names_columns(options) and options.layout not in (None, "events"):
        raise OptionError(f"Only an event log has columns to name, and --layout is {options.layout}.")
    if options.named_as("weight") or options.level:
        raise OptionError("--weight-column and --level do not apply to sequences.")


def _names_columns(options: ReadOptions) -> bool:
    return bool(options.columns or options.roles_by_shorthand)


def _file_steps(file: Source, options: ReadOptions) -> Steps:
    format = format_of(file)
    if format in ("parquet", "jsonl"):
        return _frame_steps((read_parquet if format == "parquet" else read_json)(file), file.name, options)
    if format == "xes":
        return event_steps(xes_cells(file), file.name, options, lambda row: f"{file.name}, event {row + 1}")
    refuse_markup(file, options)
    text, layout = with_line_feeds(file.text), options.layout
    if layout is None and not _names_columns(options):
        if format == "fasta":
            layout = "fasta"
        elif format == "spmf sequences":
            layout = "spmf"
        elif holds_spade(text):
            layout = "spade"
    if layout == "fasta":
        return fasta_steps(text, file.name, options.case)
    if layout == "spmf":
        return spmf_steps(text, file.name)
    if layout == "spade":
        return spade_steps(text, file.name, options)
    steps = _delimited_steps(sniff(text, file.suffix, file.separator(options.separator)), file.name, options)
    return steps._replace(cells=steps.cells.noting(*file.notes))


def _delimited_steps(dialect: Dialect, name: str, options: ReadOptions) -> Steps:
    """The steps of a text that is an event log, or else has a sequence on each line."""
    if not dialect.sample:
        raise InputError(f"{name} has no cells to read in its first lines.")
    if options.layout is None:
        is_event_log = _names_columns(options) or options.no_header or _holds_events(dialect, name)
    else:
        is_event_log = options.layout == "events"
    if not is_event_log:
        lines = basket_plan(dialect).cells(dialect.text, name)
        lines = replace(lines, baskets=lines.baskets.where(~holding(lines, "")))
        return Steps.single(lines, "lines", ", one on each line")
    cells = _event_cells(dialect, name, options)

    def locate(row: int) -> str:
        return f"{name}, event {row + 1}" if cells.lines is None else f"{name}:{cells.lines[row]}"

    convention = Convention.of_text(dialect.separator, options.decimal)
    return event_steps(replace(cells, convention=convention), name, options, locate)


def _holds_events(dialect: Dialect, name: str) -> bool:
    """Whether a text is an event log, as opposed to a sequence on each line. In doubt it asks."""
    first, *others = (line.cells for line in dialect.sample[dialect.title_lines :])
    widths = [len(row) for row in others]
    width = commonest(widths or [0])
    is_ragged = width < 2 or 4 * widths.count(width) < 3 * len(widths)
    if is_ragged:
        return {"id", "time", "item"} <= set(map(role_of, first))
    if len({role_of(cell) for cell in first if len(cell) > 1} - {None}) >= 2:
        return True
    full = [row for row in others if len(row) == width]
    holds_times = [2 * sum(map(looks_like_a_time, column)) > len(full) for column in zip(*full, strict=True)]
    if any(holds_times) and not any(map(looks_like_a_time, first)):
        return True
    if (width == 3 and holds_times[1]) or dialect.separator != " ":
        choices = [
            Choice("each line is an event: sequence, time, item", {"layout": "events"}),
            Choice("each line is a sequence", {"layout": "lines"}),
        ]
        raise AmbiguityError(f"{name} has lines of equal length, and no header that kbr knows.", choices)
    return False


def _event_cells(dialect: Dialect, name: str, options: ReadOptions) -> Cells:
    """The cells of an event log. A first line that holds a time is no header, unless options name columns."""
    first = dialect.sample[dialect.title_lines]
    is_an_event = any(map(looks_like_a_time, first.cells)) and not _names_columns(options)
    cells = table_plan(dialect, has_header=not (options.no_header or is_an_event)).cells(dialect.text, name)
    return cells.noting("Found no header.") if is_an_event and not options.no_header else cells


def _frame_steps(frame: Any, name: str, options: ReadOptions) -> Steps:
    """The steps of a pandas frame or an Arrow table."""
    from kbr.io.data.frames import holds_lists

    is_arrow = hasattr(frame, "column_names")
    columns = frame.columns if is_arrow else (column for _, column in frame.items())
    has_lists = any(map(holds_lists, columns))
    if is_arrow and has_lists:
        frame, is_arrow = frame.to_pandas(), False
    if not is_arrow and any(frame.index.names):  # Times are often a pandas index.
        frame = frame.reset_index(allow_duplicates=True)
    if not has_lists:
        return _logged_steps(frame, range(len(frame)), name, options)
    lists = [place for place, (_, column) in enumerate(frame.items()) if holds_lists(column)]
    return _nested_steps(frame.rename(columns=str).reset_index(drop=True), lists, name, options)


def _logged_steps(frame: Any, rows: Sequence[int], name: str, options: ReadOptions) -> Steps:
    """The steps of a frame with a row for each event. `rows` has the user's row for each of those."""
    from kbr.io.data.frames import frame_cells

    cells = frame_cells(frame, replace(options, layout="events"))
    return event_steps(cells, name, options, lambda row: f"{name}, row {rows[row] + 1}")


def _nested_steps(frame: Any, lists: list[int], name: str, options: ReadOptions) -> Steps:
    """The steps of a frame with columns of `lists`. A list is a step if it has a time, or else a sequence."""
    names, wanted = list(frame.columns), options.named_as("item")
    if not wanted and len(lists) > 1:
        raise InputError(f"{name} has several columns of lists. Name the one to read with --item-column.")
    place = find_column(names, wanted[0], "--item-column") if wanted else lists[0]
    items = frame.iloc[:, place]
    others = frame.iloc[:, [other for other in range(len(names)) if other not in (*lists, place)]]
    if options.named_as("time") or place not in lists:
        events = others.join(items.explode() if place in lists else items)
        return _logged_steps(events, events.index, name, replace(options, item_column=[names[place]]))
    has_only_ids = others.shape[1] == 0 or (others.shape[1] == 1 and others.iloc[:, 0].is_unique)
    if options.named_as("id") or "time" in map(role_of, others) or not (has_only_ids or wanted):
        raise InputError(
            f"The column {names[place]!r} of {name} holds lists. If each is one step, give --time-column. "
            "If each is a whole sequence, give that column alone."
        )
    return _listed_steps(items.tolist())


def _iterable_steps(source: object, options: ReadOptions) -> Steps:
    """The steps of a list of sequences, or of events, if those are dicts or the options say so."""
    if isinstance(source, bytes | Mapping) or hasattr(source, "read") or not isinstance(source, Iterable):
        raise InputError(
            f"kbr reads a path, a DataFrame or a list of sequences, not this {type(source).__name__}."
        )
    rows = list(source)
    if rows and (options.layout == "events" or _names_columns(options) or isinstance(rows[0], Mapping)):
        import pandas as pd

        return _frame_steps(pd.DataFrame(rows, dtype=object), "the list", options)
    return _listed_steps(rows)


def _listed_steps(rows: list[Any]) -> Steps:
    """The steps of sequences that are lists, in which a step is one item or a collection of items."""
    sequences = [_ordered(row, number) for number, row in enumerate(rows, 1)]
    steps = list(chain.from_iterable(sequences))
    if not any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, steps))):
        return Steps.single(list_cells(sequences), "lists", "")
    cells = list_cells([step if isinstance(step, _COLLECTIONS) else [step] for step in steps])
    return Steps(cells, offsets_of(np.array(list(map(len, sequences)))), "lists", "")


def _ordered(sequence: Any, number: int) -> list[Any]:
    """The steps of a sequence. A text, or a collection that has no order, is refused."""
    if isinstance(sequence, str | bytes | Mapping | set | frozenset) or not isinstance(sequence, Iterable):
        raise InputError(
            f"Sequence {number} is {sequence!r:.40}, not a list of steps. Give sequences as "
            "[['tea', 'jam'], [['tea', 'bun'], 'jam']], where an inner list is one step. list(text) or "
            "text.split() cuts a text up."
        )
    return list(sequence)
