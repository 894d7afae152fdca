"""The table and the chart of `kbr compare`."""

from collections.abc import Iterator, Sequence
from html import escape

from kbr.messages.text import aligned, counted, percent
from kbr.pruning.comparison import NO_METHOD, Trial

_BAR_CELLS = 16
_BAR_PIXELS, _FIGURE_PIXELS, _LINE_PIXELS, _LETTER_PIXELS = 220, 150, 22, 8

_Panel = tuple[list[str], dict[str, list[Trial | None]]]  # headings, and under them each label's trials


def comparison_text(trials: Sequence[Trial]) -> str:
    return "\n\n".join("\n".join(_text_lines(panel)) for panel in _panels(trials))


def comparison_svg(trials: Sequence[Trial]) -> str:
    return "\n".join(_svg_lines(_panels(trials)))


def _panels(trials: Sequence[Trial]) -> list[_Panel]:
    found, most = {trial[:2]: trial for trial in trials}, max(trial.statements for trial in trials)
    columns = {0: "without knowledge"} | ({most: f"with {counted(most, 'statement')}"} if most else {})
    methods = {method: [found.get((method, size)) for size in columns] for method, _ in found}
    curve = {f"{size:,}": [found.get((method, size))] for method, size in found if method == NO_METHOD}
    panels = [(["reduction", *columns.values()], methods)]
    return [*panels, (["statements", "knowledge alone"], curve)] if most else panels


def _text_lines(panel: _Panel) -> list[str]:
    (corner, *headings), rows = panel
    columns = [["", corner, *rows]]
    for heading, trials in zip(headings, zip(*rows.values(), strict=True), strict=True):
        columns.append([heading, *aligned([("left", " ratio", ""), *map(_cells, trials)], (0, 1), " ")])
    return aligned(zip(*columns, strict=True))


def _cells(trial: Trial | None) -> tuple[str, str, str]:
    if trial is None:
        return "-", "-", ""
    return f"{trial.left:,}", f" {percent(trial.ratio):>6}", "█" * round(trial.ratio * _BAR_CELLS)


def _svg_lines(panels: list[_Panel]) -> Iterator[str]:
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
