"""The pruning ratios that `kbr compare` measures, as a table with bars in text, and as a chart in SVG."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from kbr.messages.text import aligned, counted, percent
from kbr.pruning.comparison import NO_METHOD, MethodTrial

_BAR_CHARACTERS = 16
# The sizes of the chart, in pixels.
_BAR_WIDTH, _FIGURE_WIDTH, _LINE_HEIGHT, _LETTER_WIDTH = 220, 150, 22, 8


class _RatioTable(NamedTuple):
    """Trials in labelled rows, with a heading over the labels and one over each column."""

    label_heading: str
    column_headings: list[str]
    rows: dict[str, list[MethodTrial | None]]


def comparison_text(trials: Sequence[MethodTrial]) -> str:
    return "\n\n".join("\n".join(_text_lines(table)) for table in _ratio_tables(trials))


def comparison_svg(trials: Sequence[MethodTrial]) -> str:
    return "\n".join(_svg_lines(_ratio_tables(trials)))


def _ratio_tables(trials: Sequence[MethodTrial]) -> list[_RatioTable]:
    """A table of each reduction without and with the knowledge, and one of the knowledge as it grows."""
    trial_of = {(trial.method, trial.statements): trial for trial in trials}
    all_statements = max(trial.statements for trial in trials)
    headings = {0: "without knowledge"}
    if all_statements:
        headings[all_statements] = f"with {counted(all_statements, 'statement')}"
    by_method = {method: [trial_of.get((method, size)) for size in headings] for method, _ in trial_of}
    tables = [_RatioTable("reduction", list(headings.values()), by_method)]
    if all_statements:
        by_size = {
            f"{size:,}": [trial_of.get((method, size))] for method, size in trial_of if method == NO_METHOD
        }
        tables.append(_RatioTable("statements", ["knowledge alone"], by_size))
    return tables


def _text_lines(table: _RatioTable) -> list[str]:
    columns = [["", table.label_heading, *table.rows]]
    for place, heading in enumerate(table.column_headings):
        cells = [("left", " ratio", ""), *(_text_cells(trials[place]) for trials in table.rows.values())]
        columns.append([heading, *aligned(cells, right=(0, 1), gap=" ")])
    return aligned(zip(*columns, strict=True))


def _text_cells(trial: MethodTrial | None) -> tuple[str, str, str]:
    """The rules that a trial leaves, its pruning ratio, and that ratio as a bar."""
    if trial is None:
        return "-", "-", ""
    return f"{trial.left:,}", f" {percent(trial.ratio):>6}", "█" * round(trial.ratio * _BAR_CHARACTERS)


def _svg_lines(tables: list[_RatioTable]) -> Iterator[str]:
    """The lines of an SVG file that draws the tables one below the other."""
    longest_label = max(len(label) for table in tables for label in [table.label_heading, *table.rows])
    margin = _LETTER_WIDTH * (3 + longest_label)
    # The left edge of each column, and last the right edge of the chart.
    edges = [margin + n * (_BAR_WIDTH + _FIGURE_WIDTH) for n in range(len(tables[0].column_headings) + 1)]
    height = _LINE_HEIGHT * sum(len(table.rows) + 2 for table in tables)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{edges[-1]}" height="{height}" '
        'font-family="sans-serif" font-size="13">'
    )
    yield '<title>Pruning ratios</title><rect width="100%" height="100%" fill="white"/>'
    y = _LINE_HEIGHT
    for table in tables:
        headings = [table.label_heading, *table.column_headings]
        for x, heading in zip([_LETTER_WIDTH, *edges], headings, strict=False):
            yield f'<text x="{x}" y="{y}" font-weight="bold">{heading}</text>'
        for label, trials in table.rows.items():
            y += _LINE_HEIGHT
            yield f'<text x="{_LETTER_WIDTH}" y="{y}">{escape(label)}</text>'
            yield from (_svg_bar(x, y, trial) for x, trial in zip(edges, trials, strict=False) if trial)
        y += 2 * _LINE_HEIGHT
    yield "</svg>\n"


def _svg_bar(x: int, y: int, trial: MethodTrial) -> str:
    """A trial's ratio as a bar on a pale track, with its figures. It is blue if the trial used knowledge."""
    box = f'x="{x}" y="{y - 12}" height="15"'
    colour = "#2166ac" if trial.statements else "#7f8c99"
    return (
        f'<rect {box} width="{_BAR_WIDTH}" fill="#eef1f4"/>'
        f'<rect {box} width="{trial.ratio * _BAR_WIDTH:.1f}" fill="{colour}"/>'
        f'<text x="{x + _BAR_WIDTH + 6}" y="{y}">{percent(trial.ratio)}, {trial.left:,} left</text>'
    )
