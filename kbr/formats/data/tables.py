"""The items of a table: a column's values, or the bins of its numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from kbr.formats.data.bins import cuts_at, equal_frequency_cuts
from kbr.formats.data.cells import Column
from kbr.formats.data.headers import find_column, uniquely_named
from kbr.formats.data.layouts import TRUTHS
from kbr.formats.data.numbers import Numbers, decimal_mark_of, numbers_of
from kbr.formats.data.plans import Naming, Plan
from kbr.model.arrays import Counts
from kbr.model.errors import InputError, OptionError
from kbr.model.items import fold
from kbr.model.read_options import DecimalMark, ReadOptions
from kbr.model.text import listed

MOST_UNBINNED_VALUES = 20

Edges = tuple[float, ...]  # none for bins of equal frequency


def plan_table(
    columns: Sequence[Column], used: Sequence[bool], options: ReadOptions, decimal: DecimalMark | None
) -> Plan:
    columns, notes = uniquely_named(columns)
    cuts = dict(_parse_cut(columns, cut) for cut in options.cut)
    uncut = {find_column(columns, name, "--no-cut") for name in options.no_cut}
    for place in sorted(cuts.keys() & uncut):
        raise OptionError(f"--cut and --no-cut both name {columns[place].name!r}. Give one of them.")
    planner = _Planner(options, decimal or decimal_mark_of(list(compress(columns, used))), notes)
    namings = [
        planner.naming(column, cuts.get(place), may_cut=place not in uncut) if used[place] else None
        for place, column in enumerate(columns)
    ]
    plan = Plan.of(columns, namings, options.case, labels=False)
    return replace(plan, notes=(*notes, *plan.notes), binned=tuple(planner.binned))


def plan_onehot(columns: Sequence[Column], used: Sequence[bool], options: ReadOptions) -> Plan:
    """Each column is an item, held where it is true or above zero."""
    absent = options.absent
    namings = [_ones(column, absent) if use else None for column, use in zip(columns, used, strict=True)]
    return Plan.of(columns, namings, options.case, labels=True)


def _ones(column: Column, absent: set[str]) -> Naming:
    held = [value not in absent and _is_held(value, column.name) for value in column.values]
    return Naming([column.name], np.array(held, np.int32) - 1)


def _is_held(value: str, column: str) -> bool:
    truth = TRUTHS.get(value.lower(), _WORDS.get(value.lower()))
    if truth is not None:
        return truth
    numbers = numbers_of(column, [value], "point", forced=True)
    if numbers and numbers.floats[0] >= 0:
        return numbers.floats[0] > 0
    raise InputError(
        f"The column {column!r} holds {value!r}, which says neither present nor absent. "
        "Drop the column with --ignore, name the cell with --missing, or say --layout table."
    )


_WORDS = dict.fromkeys(["t", "y", "yes", "x"], True) | dict.fromkeys(["f", "n", "no"], False)


def _parse_cut(columns: Sequence[Column], cut: str) -> tuple[int, Edges]:
    if "=" not in cut or any(fold(column.name) == fold(cut) for column in columns):
        return find_column(columns, cut, "--cut"), ()
    name, _, listing = cut.rpartition("=")
    place = find_column(columns, name, "--cut")
    try:
        edges = tuple(map(float, listing.split(",")))
    except ValueError:
        edges = (math.nan,)
    if any(map(math.isnan, edges)) or any(low >= high for low, high in pairwise(edges)):
        raise OptionError(f"--cut {cut} needs rising numbers with decimal points, as in --cut {name}=0.5,17.")
    return place, edges


class _Planner:
    """Names the values of one column after another, and keeps what the user should be told."""

    def __init__(self, options: ReadOptions, decimal: DecimalMark | None, notes: list[str]) -> None:
        self._absent = options.absent
        self._bins = options.bins
        self._decimal = decimal
        self._notes = notes
        self.binned: list[str] = []

    def naming(self, column: Column, edges: Edges | None, may_cut: bool) -> Naming:
        present = Naming.of(column, self._absent)
        forced = edges is not None
        is_named = column.nominal and not forced
        numbers = None if is_named else numbers_of(column.name, present.names, self._decimal, forced)
        if numbers is None:
            if forced:
                raise OptionError(f"--cut names {column.name!r}, which is not a column of numbers.")
            return present
        if forced or (may_cut and len(present.names) > MOST_UNBINNED_VALUES):
            uses = present.uses(column.counts)
            if bins := self._in_bins(column.name, present.names, uses, numbers, edges):
                return present.then(bins)
        if numbers.unit:
            return present
        return present._replace(names=self._respelled(column.name, present.names, numbers))

    def _respelled(self, column: str, values: Sequence[str], numbers: Numbers) -> list[str]:
        texts = np.isnan(numbers.floats).tolist()
        names = [value if texts[index] else numbers.spelled(index) for index, value in enumerate(values)]
        first: dict[str, str] = {}
        pairs = [(first.setdefault(name, value), value) for name, value in zip(names, values, strict=True)]
        if merged := [f"{one} = {other}" for one, other in dict.fromkeys(pairs) if one != other]:
            self._notes.append(f"Merged spellings of one number in {column}: {listed(merged)}.")
        return names

    def _in_bins(
        self, column: str, values: Sequence[str], uses: Counts, numbers: Numbers, edges: Edges | None
    ) -> Naming | None:
        """None if the values prove to be few."""
        strays = np.flatnonzero(np.isnan(numbers.floats))
        order = np.argsort(numbers.floats)[: len(values) - len(strays)]
        rising = numbers.floats[order]
        starts = np.flatnonzero(np.append(True, rising[1:] != rising[:-1]))
        if edges is None and len(starts) <= MOST_UNBINNED_VALUES:
            return None
        if edges:
            cuts = cuts_at(rising[starts], edges)
        else:
            cuts = equal_frequency_cuts(np.add.reduceat(uses[order], starts), self._bins)
        borders = np.append(starts, len(order))[[0, *cuts]]
        names = [_bin_name(numbers, order[start], order[stop - 1]) for start, stop in pairwise(borders)]
        choices = np.empty(len(values), np.int32)
        choices[order] = np.repeat(np.arange(len(names)), np.diff(borders))
        choices[strays] = len(names) + np.arange(len(strays))
        texts = [values[index] for index in strays]
        self.binned.append(column)
        if texts:
            self._notes.append(
                f"{column} holds text among its numbers, kept outside the bins: "
                f"{listed(sorted(set(texts)))}. --missing names cells that are no item."
            )
        return Naming(names + texts, choices)


def _bin_name(numbers: Numbers, smallest: int, largest: int) -> str:
    low, high = numbers.spelled(smallest), numbers.spelled(largest)
    return low if low == high else f"{low}..{high}"
