"""The items of a table: a column's values, or the bins of its numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from kbr.core.items import fold
from kbr.io.data.bins import cuts_at, equal_frequency_cuts
from kbr.io.data.cells import Column, flagged
from kbr.io.data.headers import find_column, unique_names
from kbr.io.data.layouts import is_binary, truth_of
from kbr.io.data.numbers import Convention, Numbers, are_codes, numbers_of
from kbr.io.data.plans import Naming, Plan
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts

MOST_UNBINNED_VALUES = 20

_MARKS = dict.fromkeys(["t", "y", "yes", "x"], True) | dict.fromkeys(["f", "n", "no"], False)

Edges = tuple[float, ...]  # none for bins of equal frequency


def plan_table(
    columns: Sequence[Column], used: Sequence[bool], options: ReadOptions, convention: Convention
) -> Plan:
    names = unique_names([column.name for column in columns])
    renamed = [
        name for name, column, use in zip(names, columns, used, strict=True) if use and name != column.name
    ]
    notes = [f"Renamed columns that repeat an earlier name: {listed(renamed)}."] if renamed else []
    columns = [column._replace(name=name) for column, name in zip(columns, names, strict=True)]
    cuts = dict(_parse_cut(names, cut) for cut in options.cut)
    uncut = {find_column(names, name, "--no-cut") for name in options.no_cut}
    for place in sorted(cuts.keys() & uncut):
        raise OptionError(f"--cut and --no-cut both name {names[place]!r}. Give one of them.")
    notes += _note_on_zeros(list(compress(columns, used)), options)
    planner = _Planner(options, convention.settled_by(column.values for column in columns), notes)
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
    truth = _MARKS.get(value.lower(), truth_of(value))
    if truth is not None:
        return truth
    numbers = numbers_of(column, [value], Convention(), forced=True)
    if numbers and numbers.floats[0] >= 0:
        return numbers.floats[0] > 0
    raise InputError(
        f"The column {column!r} holds {value!r}, which says neither present nor absent. "
        "Drop the column with --ignore, name the cell with --missing, or say --layout table."
    )


def _note_on_zeros(columns: Sequence[Column], options: ReadOptions) -> list[str]:
    """One stray cell or label column turns a one-hot table into an ordinary one."""
    absent = options.absent
    others = [column.name for column in columns if not is_binary(column, absent)]
    if options.layout or not others:
        return []
    if len(columns) > 2 and all(map(_is_mostly_binary, columns)):
        strays = {value for c in columns for value in c.values if truth_of(value) is None} - absent
        return [
            f"Zeros are items too, as not every cell is 0/1: {listed(sorted(strays))}. "
            "--missing names cells that are no item, and --layout onehot takes counts."
        ]
    if 2 * len(others) >= len(columns):
        return []
    return [f"Zeros are items too, as not every column is 0/1: {listed(others)}. --ignore drops a column."]


def _is_mostly_binary(column: Column) -> bool:
    if len(column.values) > MOST_UNBINNED_VALUES:
        return False
    is_truth = [truth_of(value) is not None for value in column.values]
    return bool(2 * column.counts[is_truth].sum() > column.counts.sum())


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


class _Planner:
    """Names the values of one column after another, and keeps what the user should be told."""

    def __init__(self, options: ReadOptions, convention: Convention, notes: list[str]) -> None:
        self._absent = options.absent
        self._bins = options.bins
        self._convention = convention
        self._notes = notes
        self.binned: list[str] = []

    def naming(self, column: Column, edges: Edges | None, may_cut: bool) -> Naming:
        present = Naming.of(column, self._absent)
        forced = edges is not None
        is_named = column.nominal and not forced
        numbers = None if is_named else numbers_of(column.name, present.names, self._convention, forced)
        if numbers is None:
            if forced:
                raise OptionError(f"--cut names {column.name!r}, which is not a column of numbers.")
            if may_cut and len(present.names) > MOST_UNBINNED_VALUES and are_codes(present.names):
                self._notes.append(f"Kept {column.name} as codes, for its leading zeros. --cut would bin it.")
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
        texts = list(flagged(values, np.isnan(numbers.floats)))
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
