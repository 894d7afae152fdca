"""The reader for each kind of file and object that holds sequences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from kbr.core.ragged import offsets_of
from kbr.core.sequences import SequenceData
from kbr.io.data.cells import Cells
from kbr.io.data.delimited import basket_plan, table_plan
from kbr.io.data.dialects import Dialect, commonest, sniff
from kbr.io.data.headers import find_column
from kbr.io.data.lists import list_cells
from kbr.io.data.numbers import Convention
from kbr.io.data.readers import as_frame
from kbr.io.formats import format_of, source_of
from kbr.io.sequences.columns import role_of
from kbr.io.sequences.events import event_steps
from kbr.io.sequences.fasta import fasta_steps
from kbr.io.sequences.spade import holds_spade, spade_steps
from kbr.io.sequences.spmf import spmf_steps
from kbr.io.sequences.steps import Steps, holding
from kbr.io.sequences.times import looks_like_a_time
from kbr.io.source import Source, with_line_feeds
from kbr.io.tables.jsonl import read_json
from kbr.io.tables.parquet import read_parquet
from kbr.messages.errors import InputError, OptionError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.options.sequences import SequenceReadOptions

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def read_sequences(source: object, options: SequenceReadOptions) -> SequenceData:
    """Read a path, `-` for standard input, a table of events in memory, or an iterable of sequences."""
    if isinstance(source, SequenceData):
        return source
    if options.names_columns and options.layout not in (None, "events"):
        raise OptionError(f"Only an event log has columns to name, and --layout is {options.layout}.")
    if isinstance(file := source_of(source, options.encoding, options.sheet), Source):
        return _file_steps(file, options).named(file.name, options, file.path)
    if (frame := as_frame(source)) is not None and not isinstance(source, np.ndarray):
        name = f"the {type(source).__name__}"
        return _frame_steps(frame, name, options).named(name, options, None)
    return _iterable_steps(source, options).named("the list", options, None)


def _file_steps(file: Source, options: SequenceReadOptions) -> Steps:
    format = format_of(file)
    if format in ("parquet", "jsonl"):
        return _frame_steps((read_parquet if format == "parquet" else read_json)(file), file.name, options)
    is_open = options.layout is None and not options.names_columns
    if options.layout == "fasta" or (is_open and format == "fasta"):
        return fasta_steps(with_line_feeds(file.text), file.name, options.case)
    if options.layout == "spmf" or (is_open and format == "spmf sequences"):
        return spmf_steps(with_line_feeds(file.text), file.name)
    if options.layout == "spade" or (is_open and holds_spade(with_line_feeds(file.text))):
        return spade_steps(with_line_feeds(file.text), file.name, options)
    steps = _delimited_steps(
        sniff(file.text, file.suffix, file.separator(options.separator)), file.name, options
    )
    return steps._replace(cells=steps.cells.noting(*file.notes))


def _delimited_steps(dialect: Dialect, name: str, options: SequenceReadOptions) -> Steps:
    if not dialect.sample:
        raise InputError(f"{name} has no cells to read in its first lines.")
    if options.layout == "lines" or not (
        options.layout or options.names_columns or options.no_header or _holds_events(dialect, name)
    ):
        cells = basket_plan(dialect).cells(dialect.text, name)
        cells = replace(cells, rows=cells.rows.where(~holding(cells, "")))
        return Steps.single(cells, "lines", ", one on each line")
    cells = _event_cells(dialect, name, options)

    def locate(row: int) -> str:
        return f"{name}, event {row + 1}" if cells.lines is None else f"{name}:{cells.lines[row]}"

    convention = Convention.of_text(dialect.separator, options.decimal)
    return event_steps(replace(cells, convention=convention), name, options, locate)


def _holds_events(dialect: Dialect, name: str) -> bool:
    """Whether a text is an event log, as opposed to a sequence on each line."""
    first, *others = (line.cells for line in dialect.sample[dialect.title_lines :])
    widths = [len(row) for row in others]
    width = commonest(widths or [0])
    roles = {role_of(cell) for cell in first} - {None}
    if width < 2 or 4 * widths.count(width) < 3 * len(widths):
        return len(roles) == 3
    if len({role_of(cell) for cell in first if len(cell) > 1} - {None}) >= 2:
        return True
    full = [row for row in others if len(row) == width]
    timed = [2 * sum(map(looks_like_a_time, column)) > len(full) for column in zip(*full, strict=True)]
    if any(timed) and not any(map(looks_like_a_time, first)):
        return True
    if (width == 3 and timed[1]) or dialect.separator != " ":
        choices = [
            Choice("each line is an event: sequence, time, item", {"layout": "events"}),
            Choice("each line is a sequence", {"layout": "lines"}),
        ]
        raise AmbiguityError(f"{name} has lines of equal length, and no header that kbr knows.", choices)
    return False


def _event_cells(dialect: Dialect, name: str, options: SequenceReadOptions) -> Cells:
    first = dialect.sample[dialect.title_lines]
    has_header = not options.no_header and (
        options.names_columns or not any(map(looks_like_a_time, first.cells))
    )
    cells = table_plan(dialect, has_header).cells(dialect.text, name)
    return cells if has_header or options.no_header else cells.noting("Found no header.")


def _frame_steps(frame: Any, name: str, options: SequenceReadOptions) -> Steps:
    from kbr.io.data.frames import holds_lists

    is_arrow = hasattr(frame, "column_names")
    columns = frame.columns if is_arrow else (column for _, column in frame.items())
    has_lists = any(map(holds_lists, columns))
    frame = frame.to_pandas() if is_arrow and has_lists else frame
    if any(getattr(getattr(frame, "index", None), "names", ())):  # times are often a pandas index
        frame = frame.reset_index(allow_duplicates=True)
    if not has_lists:
        return _logged_steps(frame, range(len(frame)), name, options)
    lists = [place for place, (_, column) in enumerate(frame.items()) if holds_lists(column)]
    return _nested_steps(frame.rename(columns=str).reset_index(drop=True), lists, name, options)


def _logged_steps(frame: Any, rows: Sequence[int], name: str, options: SequenceReadOptions) -> Steps:
    """`rows` has the user's row for each event."""
    from kbr.io.data.frames import frame_cells

    cells = frame_cells(frame, replace(options.for_cells, item_column=options.item_column or ()))
    return event_steps(cells, name, options, lambda row: f"{name}, row {rows[row] + 1}")


def _nested_steps(frame: Any, lists: list[int], name: str, options: SequenceReadOptions) -> Steps:
    """Each list is a step if it has a time, and otherwise a whole sequence."""
    names, wanted = list(frame.columns), options.item_column
    place = lists[0] if wanted is None else find_column(names, wanted, "--item-column")
    others = frame.iloc[:, [other for other in range(len(names)) if other not in (*lists, place)]]
    if wanted is None and len(lists) > 1:
        raise InputError(f"{name} has several columns of lists. Name the one to read with --item-column.")
    if options.time_column or place not in lists:
        items = frame.iloc[:, place]
        events = others.join(items.explode() if place in lists else items)
        return _logged_steps(events, events.index, name, replace(options, item_column=names[place]))
    is_plain = others.shape[1] == 0 or (others.shape[1] == 1 and others.iloc[:, 0].is_unique)
    if options.id_column or "time" in map(role_of, others) or not (is_plain or wanted):
        raise InputError(
            f"The column {names[place]!r} of {name} holds lists. If each is one step, give --time-column. "
            "If each is a whole sequence, give that column alone."
        )
    return _listed_steps(frame.iloc[:, place].tolist())


def _iterable_steps(source: object, options: SequenceReadOptions) -> Steps:
    if isinstance(source, bytes | Mapping) or hasattr(source, "read") or not isinstance(source, Iterable):
        raise InputError(
            f"kbr reads a path, a DataFrame or a list of sequences, not this {type(source).__name__}."
        )
    rows = list(source)
    if rows and (options.layout == "events" or options.names_columns or isinstance(rows[0], Mapping)):
        import pandas as pd

        return _frame_steps(pd.DataFrame(rows, dtype=object), "the list", options)
    return _listed_steps(rows)


def _listed_steps(rows: list[Any]) -> Steps:
    sequences = [_ordered(row, number) for number, row in enumerate(rows, 1)]
    steps = list(chain.from_iterable(sequences))
    if not any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, steps))):
        return Steps.single(list_cells(sequences), "lists", "")
    cells = list_cells([step if isinstance(step, _COLLECTIONS) else [step] for step in steps])
    return Steps(cells, offsets_of(np.array(list(map(len, sequences)))), "lists", "")


def _ordered(sequence: Any, number: int) -> list[Any]:
    if isinstance(sequence, str | bytes | Mapping | set | frozenset) or not isinstance(sequence, Iterable):
        raise InputError(
            f"Sequence {number} is {sequence!r:.40}, not a list of steps. Give sequences as "
            "[['tea', 'jam'], [['tea', 'bun'], 'jam']], where an inner list is one step. list(text) or "
            "text.split() cuts a text up."
        )
    return list(sequence)
