"""The report on an event log: its laws as a graph of activities, and the patterns that they leave.

The graph is an arc diagram. Activities stand in one column, in the order in which they usually come. A law
that looks forward is an arc on the right, and one that looks back or forbids is an arc on the left.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.sequences import SequenceData, SequenceRuleTable, patterns_in
from kbr.io.overwriting import REPORT, check_document_path
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.sequence_text import format_sequence
from kbr.knowledge.statements import Statement, TemporalLaw
from kbr.log_run import LogRun
from kbr.measures.share import Share
from kbr.render.report.page import PageAssets, asset, page_of
from kbr.render.report.templating import render
from kbr.render.sequences import sequence_pruning_lines
from kbr.runtime.files import PathLike, replacing
from kbr.temporal.conformance import LogChecker, is_checkable
from kbr.temporal.safeguards import Fate
from kbr.version import __version__

_ROW_HEIGHT, _BOX_WIDTH, _NEAREST_ARC, _BETWEEN_ARCS, _LABEL_ROOM = 54, 220, 44, 44, 26  # in pixels
_MOST_ARCS, _MOST_LISTED, _LONGEST_NAME = 120, 100, 28
_OFTEN_BROKEN = 0.05


class LawRow(NamedTuple):
    number: int
    statement: Statement
    share: Share

    @property
    def broken(self) -> int:
        return self.share.rows - self.share.hits

    @property
    def broken_share(self) -> float:
        return self.broken / max(1, self.share.rows)

    @property
    def tone(self) -> str:
        """The class that colours the law."""
        return "often" if self.broken_share >= _OFTEN_BROKEN else "seldom"


class ActivityBox(NamedTuple):
    name: str
    short_name: str
    cases: int
    y: int


class LawArc(NamedTuple):
    law: LawRow
    path: str  # as the `d` of an SVG path
    label_x: int
    label_y: int
    forbids: bool


class ListedSequence(NamedTuple):
    text: str
    share: Share
    safeguard: str | None


def write_process_report(run: LogRun, path: PathLike) -> None:
    check_document_path(path, REPORT)
    checker = LogChecker(run.log, run.knowledge)
    statements = filter(is_checkable, run.knowledge) if run.log.has_events else ()
    laws = [LawRow(number, each, checker.check(each).share) for number, each in enumerate(statements, 1)]
    boxes, arcs = _graph(run, laws)
    labels = [-_BOX_WIDTH // 2, _BOX_WIDTH // 2, *(arc.label_x for arc in arcs)]
    left, right = min(labels) - _LABEL_ROOM, max(labels) + _LABEL_ROOM
    body = render(
        "process",
        reading=str(run.log.reading),
        summary=list(sequence_pruning_lines(run.sequence_pruning)),
        laws=laws,
        boxes=boxes,
        arcs=arcs,
        has_all_arcs=len(arcs) < _MOST_ARCS,
        box_width=_BOX_WIDTH,
        left=left,
        width=right - left,
        height=len(boxes) * _ROW_HEIGHT,
        noun="rule" if run.asks_for_sequence_rules else "pattern",
        listed=_first_kept(run),
        version=__version__,
    )
    assets = PageAssets({"process": ""}, "process", asset("report.css") + asset("process.css"), {})
    with replacing(path) as stream:
        stream.write(page_of("The laws of a process", body, assets).encode())


def _graph(run: LogRun, laws: list[LawRow]) -> tuple[list[ActivityBox], list[LawArc]]:
    """The boxes, whose middle is at x = 0, and the arcs."""
    log, atoms = run.log, Atoms(run.log.vocabulary, run.knowledge)
    links = [
        (law, source, target)
        for law in sorted(laws, key=lambda law: -law.broken)
        if isinstance(law.statement, TemporalLaw)
        for source in atoms.matching(*law.statement.left)
        for target in atoms.matching(*law.statement.right)
    ][:_MOST_ARCS]
    items = sorted({item for _, *ends in links for item in ends}, key=lambda item: _usual_position(log, item))
    heights = {item: (2 * row + 1) * _ROW_HEIGHT // 2 for row, item in enumerate(items)}
    boxes = [_box(log, item, y) for item, y in heights.items()]

    arcs = []
    lanes: dict[int, list[list[tuple[int, int]]]] = {1: [], -1: []}
    for law, source, target in sorted(links, key=lambda link: abs(heights[link[1]] - heights[link[2]])):
        statement = law.statement
        side = -1 if isinstance(statement, TemporalLaw) and (statement.looks_back or statement.negated) else 1
        # An arc leaves a box and enters the next a little off their middles, so that the two stay apart.
        direction = 1 if heights[target] >= heights[source] else -1
        start, end = heights[source] + 8 * direction, heights[target] - 8 * direction
        bulge = _NEAREST_ARC + _BETWEEN_ARCS * _free_lane(lanes[side], (min(start, end), max(start, end)))
        edge, handle = side * _BOX_WIDTH // 2, side * (_BOX_WIDTH // 2 + bulge * 4 // 3)
        path = f"M{edge} {start} C{handle} {start} {handle} {end} {edge} {end}"
        arcs.append(LawArc(law, path, edge + side * bulge, (start + end) // 2, statement.negated))
    return boxes, arcs


def _free_lane(lanes: list[list[tuple[int, int]]], span: tuple[int, int]) -> int:
    """Put a stretch of heights in the innermost lane in which it overlaps no other, and return that lane."""
    for number, taken in enumerate(lanes):
        if all(span[1] < top or bottom < span[0] for top, bottom in taken):
            taken.append(span)
            return number
    lanes.append([span])
    return len(lanes) - 1


def _usual_position(log: SequenceData, item: int) -> float:
    """The mean position of an activity's first step in the cases that have it. One in no case comes last."""
    steps = log.step_rows.tidlists[item]
    cases, firsts = np.unique(log.owners[steps], return_index=True)
    return float(np.mean(steps[firsts] - log.starts[cases])) if len(steps) else np.inf


def _box(log: SequenceData, item: int, y: int) -> ActivityBox:
    name = log.vocabulary[item].label
    short_name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
    return ActivityBox(name, short_name, int(log.baskets.item_counts[item]), y)


def _first_kept(run: LogRun) -> list[ListedSequence]:
    """The commonest results of several steps that the pruning kept. Exceptions come first."""
    pruning = run.sequence_pruning
    patterns, table = pruning.patterns, pruning.table
    rows = np.flatnonzero(pruning.kept & (patterns.step_counts > 1))
    rows = rows[np.lexsort((-patterns.counts[rows], pruning.fates[rows] != Fate.EXCEPTION))][:_MOST_LISTED]
    cases = (
        table.earlier_counts if isinstance(table, SequenceRuleTable) else np.full(len(table), run.log.size)
    )
    return [
        ListedSequence(
            format_sequence(list(map(run.log.vocabulary.items, steps)), pruning.are_rules, patterns.limit),
            Share(int(patterns.counts[row]), max(1, int(cases[row]))),
            Fate(pruning.fates[row]).safeguard,
        )
        for row, steps in zip(rows.tolist(), patterns_in(patterns.edges.take(rows)), strict=True)
    ]
