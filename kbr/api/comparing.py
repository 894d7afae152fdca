"""Comparing the ways to shrink a set of rules."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import PruneKeywords
from kbr.api.pruning import warn_of
from kbr.messages.text import counted, percent
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.pruning.comparison import NO_METHOD, Trial, compare_methods
from kbr.run import Run
from kbr.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd

_BAR_CELLS = 16
_BAR_PIXELS, _FIGURE_PIXELS, _LINE_PIXELS, _LETTER_PIXELS = 220, 150, 22, 8

Panel = tuple[list[str], dict[str, list[Trial | None]]]  # headings, and under them each label's trials


def compare(
    rules: object,
    knowledge: KnowledgeLike | None = None,
    *,
    data: object = None,
    **options: Unpack[PruneKeywords],
) -> "Comparison":
    """The pruning ratio of each reduction, without `knowledge` and with it, and as statements are added.

    The arguments are those of `prune`. Several names in `reduce` add a line for their chain.
    """
    run = run_for(rules, knowledge, RunOptions.parse(options, ReadOptions, MineOptions, PruneOptions), data)
    warn_of(run.premises)
    return Comparison(run)


class Comparison:
    """It prints as the table of `kbr compare`, and shows in a notebook as its chart."""

    def __init__(self, run: Run) -> None:
        self.pruning = run.using(replace(run.options.pruning, reduce=())).pruning  # by the knowledge alone
        found = compare_methods(self.pruning, run.options.pruning.reduce)
        self.trials = found.trials
        self.skipped = found.skipped
        self._statements = len(run.knowledge)

    def to_arrow(self) -> pa.Table:
        """A row for each trial: `method`, `statements`, `left` and `ratio`."""
        return pa.Table.from_pylist([trial._asdict() for trial in self.trials])

    def to_frame(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()

    def to_svg(self, path: PathLike) -> None:
        """Write the chart."""
        with replacing(path) as file:
            file.write(self._repr_svg_().encode())

    def __str__(self) -> str:
        return "\n\n".join("\n".join(_text_lines(panel)) for panel in self._panels())

    def __repr__(self) -> str:
        return str(self)

    def _repr_svg_(self) -> str:
        return "\n".join(_svg_lines(self._panels()))

    def _panels(self) -> list[Panel]:
        found = {(trial.method, trial.statements): trial for trial in self.trials}
        columns = {self._statements: f"with {counted(self._statements, 'statement')}", 0: "without knowledge"}
        methods = {method: [found.get((method, size)) for size in sorted(columns)] for method, _ in found}
        curve = {f"{size:,}": [found.get((method, size))] for method, size in found if method == NO_METHOD}
        panels = [(["reduction", *(columns[size] for size in sorted(columns))], methods)]
        return [*panels, (["statements", "knowledge alone"], curve)] if self._statements else panels


def _text_lines(panel: Panel) -> Iterator[str]:
    (corner, *headings), rows = panel
    margin = max(map(len, [corner, *rows]))
    digits = max(len(f"{trial.left:,}") for row in rows.values() for trial in row if trial)

    def cell(left: str, ratio: str, bar: str) -> str:
        return f"  {left:>{max(digits, 4)}}  {ratio:>6} {bar:<{_BAR_CELLS}}"

    def figures(trial: Trial | None) -> str:
        if trial is None:
            return cell("-", "-", "")
        return cell(f"{trial.left:,}", percent(trial.ratio), "█" * round(trial.ratio * _BAR_CELLS))

    titles = cell("left", "ratio", "")
    yield (" " * margin + "".join(f"  {heading}".ljust(len(titles)) for heading in headings)).rstrip()
    yield (corner.ljust(margin) + titles * len(headings)).rstrip()
    for label, trials in rows.items():
        yield (label.ljust(margin) + "".join(map(figures, trials))).rstrip()


def _svg_lines(panels: list[Panel]) -> Iterator[str]:
    margin = _LETTER_PIXELS * (3 + max(len(label) for names, rows in panels for label in [names[0], *rows]))
    columns = [margin + column * (_BAR_PIXELS + _FIGURE_PIXELS) for column in range(len(panels[0][0]))]
    height = _LINE_PIXELS * sum(len(rows) + 2 for _, rows in panels)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns[-1]}" height="{height}" '
        'font-family="sans-serif" font-size="13">'
    )
    yield '<title>Pruning ratios</title><rect width="100%" height="100%" fill="white"/>'
    y = _LINE_PIXELS
    for headings, rows in panels:
        for x, heading in zip([_LETTER_PIXELS, *columns], headings, strict=False):
            yield f'<text x="{x}" y="{y}" font-weight="bold">{heading}</text>'
        for label, trials in rows.items():
            y += _LINE_PIXELS
            yield f'<text x="{_LETTER_PIXELS}" y="{y}">{escape(label)}</text>'
            yield from (_svg_bar(x, y, trial) for x, trial in zip(columns, trials, strict=False) if trial)
        y += 2 * _LINE_PIXELS
    yield "</svg>\n"


def _svg_bar(x: int, y: int, trial: Trial) -> str:
    box, colour = f'x="{x}" y="{y - 12}" height="15"', "#2166ac" if trial.statements else "#7f8c99"
    return (
        f'<rect {box} width="{_BAR_PIXELS}" fill="#eef1f4"/>'
        f'<rect {box} width="{trial.ratio * _BAR_PIXELS:.1f}" fill="{colour}"/>'
        f'<text x="{x + _BAR_PIXELS + 6}" y="{y}">{percent(trial.ratio)}, {trial.left:,} left</text>'
    )
