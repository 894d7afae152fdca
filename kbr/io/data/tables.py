"""The items of a table: a column's values, or the bins of its numbers."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from kbr.core.encoding import Binning, Encoding, Role
from kbr.core.intervals import extent
from kbr.core.items import Item, fold
from kbr.core.ragged import Ragged
from kbr.io.data.bins import cuts_at, edges_of, equal_frequency_cuts, widened, with_edges
from kbr.io.data.cells import Column, flagged
from kbr.io.data.headers import find_column
from kbr.io.data.numbers import Convention, Numbers, are_codes, numbers_of
from kbr.io.data.plans import Naming, Plan
from kbr.io.data.roles import answer_of
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Ratios

MOST_UNBINNED_VALUES = 20

Edges = tuple[float, ...]  # none for bins of equal frequency
Ranges = dict[str, tuple[float, float]]  # by name: above one edge, and at most the other

_NUMBER = re.compile(r"\d[\d.,' ]*")
_WITHOUT_ITEMS: tuple[Role, ...] = ("identifier", "weight", "unused")


def plan_table(
    columns: Sequence[Column],
    encoding: Encoding,
    options: ReadOptions,
    convention: Convention,
    binning: Binning,
) -> Plan:
    names = encoding.columns
    columns = [column._replace(name=name) for column, name in zip(columns, names, strict=True)]
    cuts = cuts_in(names, options.cut)
    uncut = {find_column(names, name, "--no-cut") for name in options.no_cut}
    for place in sorted(cuts.keys() & uncut):
        raise OptionError(f"--cut and --no-cut both name {names[place]!r}. Give one of them.")
    planner = _Planner(options, convention.settled_by(column.values for column in columns), binning)
    namings = [
        None if role in _WITHOUT_ITEMS else planner.naming(column, role, cuts.get(place), place not in uncut)
        for place, (column, role) in enumerate(zip(columns, encoding.roles, strict=True))
    ]
    plan = Plan.of(columns, namings, options.case, labels=False)
    notes = (*planner.notes, *plan.notes)
    numbers = {names.index(name): floats for name, floats in planner.numbers.items()}
    return replace(
        plan, numbers=numbers, notes=notes, edges=planner.edges, overlays=frozenset(planner.overlays)
    )


def plan_onehot(columns: Sequence[Column], encoding: Encoding, options: ReadOptions) -> Plan:
    """Each column is an item, held where it is true or above zero."""
    absent = options.absent
    namings = [
        _ones(column._replace(name=name), absent) if role == "flag" else None
        for column, name, role in zip(columns, encoding.columns, encoding.roles, strict=True)
    ]
    return Plan.of(columns, namings, options.case, labels=True)


def cuts_in(names: Sequence[str], cuts: Iterable[str]) -> dict[int, Edges]:
    """The edges that `--cut` gives, by the places of their columns."""
    return dict(_parse_cut(names, cut) for cut in cuts)


def _ones(column: Column, absent: set[str]) -> Naming:
    held = [value not in absent and _is_held(value, column.name) for value in column.values]
    return Naming([column.name], np.array(held, np.int32) - 1)


def _is_held(value: str, column: str) -> bool:
    if (answer := answer_of(value)) is not None:
        return answer
    numbers = numbers_of(column, [value], Convention(), forced=True)
    if numbers and numbers.floats[0] >= 0:
        return numbers.floats[0] > 0
    raise InputError(
        f"The column {column!r} holds {value!r}, which says neither present nor absent. "
        "Drop the column with --ignore, name the cell with --missing, or say --layout table."
    )


def _parse_cut(names: Sequence[str], cut: str) -> tuple[int, Edges]:
    if "=" not in cut or fold(cut) in map(fold, names):
        return find_column(names, cut, "--cut"), ()
    name, _, listing = cut.rpartition("=")
    place = find_column(names, name, "--cut")
    try:
        edges = tuple(map(float, listing.split(",")))
    except ValueError:
        edges = (math.nan,)
    if any(map(math.isnan, edges)) or any(low >= high for low, high in pairwise(edges)):
        raise OptionError(f"--cut {cut} needs rising numbers with decimal points, as in --cut {name}=0.5,17.")
    return place, edges


class _Scale:
    """The distinct numbers of a column, rising. A span is a range of indices into them."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self.strays = np.isnan(numbers.floats)
        self._order = np.argsort(numbers.floats)[: np.count_nonzero(~self.strays)]
        rising = numbers.floats[self._order]
        self._starts = np.flatnonzero(np.append(True, np.append(rising[1:] != rising[:-1], True)))
        self.numbers = rising[self._starts[:-1]]

    def totals(self, uses: Counts) -> Counts:
        return np.add.reduceat(uses[self._order], self._starts[:-1])

    def spans(self, ranges: Ranges) -> dict[str, range]:
        """Of those that hold a number."""
        spans = {
            name: range(*np.searchsorted(self.numbers, edges, "right")) for name, edges in ranges.items()
        }
        return {name: span for name, span in spans.items() if span}

    def name(self, span: range) -> str:
        low, high = (self._numbers.spelled(self._order[self._starts[end]]) for end in (span[0], span[-1]))
        return low if low == high else f"{low}..{high}"

    def naming(self, values: Sequence[str], spans: dict[str, range]) -> Naming:
        """Each number is called by the spans that it lies in, and a text what it is."""
        borders = sorted({end for span in spans.values() for end in (span.start, span.stop)})
        holders: list[list[int]] = [[] for _ in borders[1:]]
        for number, span in enumerate(spans.values()):
            for piece in range(*np.searchsorted(borders, [span.start, span.stop])):
                holders[piece].append(number)
        texts = flagged(values, self.strays)
        choices = np.empty(len(values), np.int32)
        choices[self._order] = np.repeat(np.arange(len(holders)), np.diff(self._starts[borders]))
        choices[self.strays] = len(holders) + np.arange(len(texts))
        sets = Ragged.of([*holders, *([len(spans) + index] for index in range(len(texts)))])
        if len(sets.values) == sets.size:
            return Naming([*spans, *texts], sets.values[choices])
        return Naming([*spans, *texts], choices, sets)


class _Planner:
    """Names the values of one column after another, and keeps what the user should be told."""

    def __init__(self, options: ReadOptions, convention: Convention, binning: Binning) -> None:
        self._absent, self._bins, self._convention = options.absent, options.bins, convention
        self._saved = binning.encoding
        self._ranges = _by_column(item for item in binning.ranges if ".." in item.value)
        self._exact, self._items = _by_column(binning.exact), _by_column(binning.items)
        self.notes: list[str] = []
        self.edges: dict[str, Edges] = {}
        self.overlays: list[Item] = []
        self.numbers: dict[str, Ratios] = {}

    def naming(self, column: Column, role: Role, given: Edges | None, may_cut: bool) -> Naming:
        name, present = column.name, Naming.of(column, self._absent)
        saved = self._saved.edges_of(name) if self._saved else None
        is_cut = given is not None or saved is not None
        forced = is_cut or any(map(_is_wide, self._items.get(fold(name), ())))
        has_many = may_cut and len(present.names) > MOST_UNBINNED_VALUES
        numbers = None
        if forced or (role in ("number", "flag") and not column.nominal):
            numbers = numbers_of(name, present.names, self._convention, forced)
        if numbers is None:
            if given is not None:
                raise OptionError(f"--cut names {name!r}, which is not a column of numbers.")
            self.notes += _why_unbinned(name, role, present.names) if has_many and not column.nominal else []
            return present
        if role != "flag":
            self.numbers[name] = np.append(numbers.floats, np.nan)[present.choices]
        if forced or has_many:
            scale = _Scale(numbers)
            if is_cut or (has_many and len(scale.numbers) > MOST_UNBINNED_VALUES):
                fixed = given or saved
                self.edges[name] = (
                    self._own_edges(name, scale, present.uses(column.counts)) if fixed is None else fixed
                )
            if forced or name in self.edges:
                self._note_strays(name, flagged(present.names, scale.strays))
                return present.then(scale.naming(present.names, self._spans(name, scale, saved)))
        return (
            present if numbers.unit else present._replace(names=self._respelled(name, present.names, numbers))
        )

    def _own_edges(self, column: str, scale: _Scale, uses: Counts) -> Edges:
        """Bins of equal frequency, split where a range ends. So a range that names a bin moves no other."""
        cuts = equal_frequency_cuts(scale.totals(uses), self._bins)
        ranges = self._ranges.get(fold(column), {}) | self._exact.get(fold(column), {})
        return tuple(with_edges(scale.numbers, edges_of(scale.numbers, cuts), chain(*ranges.values())))

    def _spans(self, column: str, scale: _Scale, saved: Edges | None) -> dict[str, range]:
        """The items that were asked for, bins for the numbers outside them, and ranges that split either."""
        asked = self._items.get(fold(column), {})
        spans = scale.spans(
            asked if saved is None else {n: widened(*ends, saved) for n, ends in asked.items()}
        )
        is_taken = np.zeros(len(scale.numbers), np.bool_)
        for span in spans.values():
            is_taken[span.start : span.stop] = True
        edges = self.edges[column] if column in self.edges else scale.numbers.tolist()  # or each stands alone
        cuts = sorted({0, *cuts_at(scale.numbers, edges), *(np.flatnonzero(np.diff(is_taken)) + 1).tolist()})
        rest = (range(start, stop) for start, stop in pairwise(cuts) if not is_taken[start])
        spans |= {scale.name(span): span for span in rest}
        bins = [(extent(name), span) for name, span in spans.items()]
        for name, span in scale.spans(self._exact.get(fold(column), {})).items():
            whole = extent(name)
            inside = sorted((s.start, s.stop) for part, s in bins if whole and part and whole.covers(part))
            if name not in spans and not _tile(inside, span):
                spans[name] = span
                self.overlays.append(Item(column, name))
        return spans

    def _note_strays(self, column: str, texts: Sequence[str]) -> None:
        if texts:
            self.notes.append(
                f"{column} holds text among its numbers, kept outside the bins: "
                f"{listed(sorted(set(texts)))}. --missing names cells that are no item."
            )

    def _respelled(self, column: str, values: Sequence[str], numbers: Numbers) -> list[str]:
        if merged := [" = ".join(pair) for pair in numbers.synonyms(values)]:
            self.notes.append(f"Merged spellings of one number in {column}: {listed(merged)}.")
        texts = np.isnan(numbers.floats).tolist()
        return [value if texts[index] else numbers.spelled(index) for index, value in enumerate(values)]


def _by_column(items: Iterable[Item]) -> dict[str, Ranges]:
    ranges: dict[str, Ranges] = {}
    for item in sorted(items):
        if item.attribute and (interval := extent(item.value)):
            ranges.setdefault(fold(item.attribute), {})[item.value] = interval.edges
    return ranges


def _tile(parts: Sequence[tuple[int, int]], whole: range) -> bool:
    """Whether sorted spans leave no gap in `whole`."""
    reached = whole.start
    for start, stop in parts:
        reached = max(reached, stop) if start <= reached else reached
    return reached >= whole.stop


def _is_wide(value: str) -> bool:
    interval = extent(value)
    return interval is not None and interval.low < interval.high


def _why_unbinned(column: str, role: Role, values: Sequence[str]) -> list[str]:
    if are_codes(values):
        return [f"Kept {column} as codes, for its leading zeros. --cut would bin it."]
    if role == "code" and all(map(str.isdecimal, values)):
        return [f"Kept {column} as codes, for its name. --cut would bin it."]
    if role == "category" and len({_NUMBER.sub("0", value) for value in values[:MOST_UNBINNED_VALUES]}) == 1:
        return [f"Kept {column} as text, for its numbers stand among words: {values[0]}."]
    return [f"Kept {column} as text, for it mixes units, or numbers and words."] if role == "number" else []
