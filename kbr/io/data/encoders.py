"""How a column of each role is encoded: as its values, the parts of its lists, bins, or no items at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call

import numpy as np

from kbr.core.encoding import Binning, Encoding, Role, values_in
from kbr.core.items import Item, fold
from kbr.core.numbers import Convention, parse_number, parse_numbers
from kbr.core.texts import are_among, flagged
from kbr.core.vocabulary import fold_all
from kbr.io.data.answers import FILLERS, answer_of, truth_of
from kbr.io.data.binning import BinRequest, binned, scale_of_dates
from kbr.io.data.bins import ColumnScale
from kbr.io.data.cells import Cells, Column
from kbr.io.data.cuts import parse_cut
from kbr.io.data.dates import parse_dates
from kbr.io.data.headers import find_column, ignored_items
from kbr.io.data.lists import split_lists
from kbr.io.data.naming import Naming
from kbr.io.data.plans import EncodedColumn, Plan
from kbr.io.data.weights import weights_of
from kbr.messages.errors import InputError, OptionError, did_you_mean
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Flags
from kbr.runtime.threads import run_tasks

_WHOLE_NUMBER = re.compile(r"\d+(?:\.0)?")
_MOST_SPELLINGS_OF_A_TRUTH = 24
_VALUES_WORTH_THREADS = 100_000


def plan_for(rows: Cells, encoding: Encoding, options: ReadOptions, binning: Binning) -> Plan:
    """The plan for arranged `rows`. Only their columns are read, which may be merged from many partitions."""
    if encoding.has_baskets:  # The last column holds the items, and any others describe the baskets.
        named = rows.columns[:-1]
        roles = [encoding.roles[encoding.columns.index(column.name)] for column in named]
    else:
        named = [
            column._replace(name=name) for column, name in zip(rows.columns, encoding.columns, strict=True)
        ]
        roles = list(encoding.roles)
    convention = rows.convention.settled_by(column.values for column in named)
    encoder = _Encoder(encoding, options, convention, binning)
    jobs = [partial(encoder.encoded, column, role) for column, role in zip(named, roles, strict=True)]
    if sum(len(column.values) for column in named) > _VALUES_WORTH_THREADS:
        columns = run_tasks(call, jobs, "Reading")
    else:
        columns = [job() for job in jobs]
    if encoding.has_baskets:
        ignored = ignored_items(encoding.columns or rows.beside, options)
        columns.append(encoded_baskets(rows.columns[-1], options.absent, ignored))
    return Plan.of(columns, options.case)


def encoded_baskets(column: Column, absent: set[str], ignored: Sequence[str] = ()) -> EncodedColumn:
    """The column that holds all items of baskets, less those that `--ignore` names."""
    naming = Naming.of(column, absent)
    if ".0" in "".join(naming.names) and all(map(_WHOLE_NUMBER.fullmatch, naming.names)):
        # pandas saves item 7 as 7.0 in each column that has a gap.
        naming = naming._replace(names=[name.removesuffix(".0") for name in naming.names])
    if ignored:
        naming = naming.then(Naming.keeping(naming.names, ~_are_ignored(naming.names, ignored)))
    return EncodedColumn(column, naming, are_labels=True)


def _are_ignored(labels: Sequence[str], ignored: Sequence[str]) -> Flags:
    """Whether `--ignore` names each label. `--ignore income` also names the label `income=high`."""
    keys = [(fold(label), fold(Item.from_label(label).attribute)) for label in labels]
    known, unwanted = set(chain(*keys)), set(map(fold, ignored))
    for name in ignored:
        if fold(name) not in known:
            hint = did_you_mean(name, labels)
            raise OptionError(f"--ignore names {name!r}, but there is no such column or item.{hint}")
    return np.array([not unwanted.isdisjoint(pair) for pair in keys], np.bool_)


@dataclass(frozen=True)
class _Encoder:
    """Encodes the columns that have one cell for each row."""

    encoding: Encoding
    options: ReadOptions
    convention: Convention
    binning: Binning

    def encoded(self, column: Column, role: Role) -> EncodedColumn:
        request = self._request(column.name, role)
        if role == "number" or (role == "category" and request.needs_numbers):
            encoded = self._numbers(column, request)
        elif role == "date":
            encoded = self._dates(column, request)
        elif role == "category":
            encoded = self._category(column)
        elif role == "list":
            encoded = self._list(column)
        elif role == "item":
            encoded = self._ticks(column)
        elif role == "sampling-weight":
            weights = weights_of(column, role, self.convention)
            encoded = EncodedColumn(column, numbers=weights, numbers_are=role)
        else:
            encoded = EncodedColumn(column)
        return encoded._replace(units=self._units(column)) if column.name == self.encoding.unit else encoded

    def _request(self, name: str, role: Role) -> BinRequest:
        """What the options, the knowledge and saved rules ask of the bins of one column."""
        names, options = self.encoding.columns, self.options
        cuts = {names[cut.place]: cut for cut in (parse_cut(names, each) for each in options.cut)}
        if name in cuts and cuts[name].edges and cuts[name].of_dates != (role == "date"):
            kind = "dates" if cuts[name].of_dates else "numbers"
            raise OptionError(f"--cut names {name!r}, which is not a column of {kind}.")
        is_uncut = any(names[find_column(names, each, "--no-cut")] == name for each in options.no_cut)
        given = cuts[name].edges if name in cuts else None
        return BinRequest.of(name, role == "date", self.binning, given, options.bins, is_uncut)

    def _without_fillers(self, column: Column) -> tuple[Naming, tuple[str, ...]]:
        """The values that are no blank, where `NA` and its like are blanks unless the user names them.

        A one-hot table has no item for a value, so there they are always blanks.
        """
        absent = self.options.absent
        found = set(flagged(column.values, are_among(column.values, FILLERS - absent)))
        if found and self.encoding.layout != "onehot":
            named = set(map(fold, values_in(column.name, self.binning.names | self.binning.items)))
            found = {filler for filler in found if fold(filler) not in named}
        notes = (f"Took {listed(sorted(found))} in {column.name} for a blank.",) if found else ()
        return Naming.of(column, absent | found), notes

    def _category(self, column: Column) -> EncodedColumn:
        """Each value is an item as it is written. But a column of 0 and 1 is spelled as numbers are."""
        if len(column.values) <= _MOST_SPELLINGS_OF_A_TRUTH and not column.declared:
            present, notes = self._without_fillers(column)
            if present.names and None not in map(truth_of, present.names):
                names = [name if name.isalpha() else str(int(bool(truth_of(name)))) for name in present.names]
                return EncodedColumn(column, present._replace(names=names), notes=notes)
        return EncodedColumn(column, Naming.of(column, self.options.absent))

    def _list(self, column: Column) -> EncodedColumn:
        """Each value that a cell lists is an item."""
        absent = self.options.absent
        present = Naming.of(column, absent)
        values, lists = split_lists(present.names, self.encoding.list_marks[column.name])
        parts = Naming.keeping(values, ~are_among(values, absent))
        return EncodedColumn(
            column, Naming(parts.names, present.choices, lists.mapped(parts.choices).as_sets())
        )

    def _ticks(self, column: Column) -> EncodedColumn:
        """The column's name is an item, which a row holds if its cell is true or above zero."""
        present, notes = self._without_fillers(column)
        held = np.array([_is_ticked(value, column.name) for value in present.names], np.int32)
        return EncodedColumn(column, present.then(Naming([column.name], held - 1)), True, notes=notes)

    def _units(self, column: Column) -> Naming:
        """The units, told apart as written.

        Ids are often codes, so their case counts unless `--case fold`.
        """
        units = Naming.of(column, self.options.absent | FILLERS)
        if self.options.case == "fold":
            units = units._replace(names=fold_all(units.names))
        return units.merged()

    def _numbers(self, column: Column, request: BinRequest) -> EncodedColumn:
        """Bins if the request or the number of values calls for them, and otherwise each number by itself."""
        present, notes = self._without_fillers(column)
        numbers = parse_numbers(column.name, present.names, self.convention)
        if numbers is None:
            is_told = bool(present.names) and column.name in self.options.named_as("number")
            if request.given is not None or is_told:
                flag = "--column" if request.given is None else "--cut"
                raise OptionError(
                    f"{flag} names {column.name!r}, which is not a column of numbers in one unit."
                )
            return EncodedColumn(column, present, notes=notes)
        scale = ColumnScale(numbers.floats, numbers.spelled)
        encoded = binned(column, present, scale, request)
        if encoded is None and numbers.unit:
            encoded = EncodedColumn(column, present)  # Only a bin drops the unit of `$5`.
        elif encoded is None:
            if merged := [" = ".join(pair) for pair in numbers.synonyms(present.names)]:
                notes += (f"Merged spellings of one number in {column.name}: {listed(merged)}.",)
            encoded = EncodedColumn(column, scale.respelled(present))
        floats = present.of_each_value(numbers.floats, np.nan)
        return encoded._replace(numbers=floats, notes=notes + encoded.notes)

    def _dates(self, column: Column, request: BinRequest) -> EncodedColumn:
        """As for numbers. A date is taken to the second, on its clock as written, whatever the zone."""
        present, notes = self._without_fillers(column)
        seconds = parse_dates(present.names, self.encoding.date_orders.get(column.name, "day-first")).seconds
        if np.isnan(seconds).all():
            return EncodedColumn(column, present, notes=notes)
        scale = scale_of_dates(seconds, request)
        encoded = binned(column, present, scale, request) or EncodedColumn(column, scale.respelled(present))
        numbers = present.of_each_value(seconds, np.nan)
        return encoded._replace(numbers=numbers, numbers_are="date", notes=notes + encoded.notes)


def _is_ticked(value: str, column: str) -> bool:
    """Whether a cell of a one-hot table says that its row holds the item."""
    if (answer := answer_of(value)) is not None:
        return answer
    if (count := parse_number(value)) >= 0:
        return count > 0
    raise InputError(
        f"The column {column!r} holds {value!r}, which says neither present nor absent. "
        "Drop the column with --ignore, name the cell with --missing, or say --layout table."
    )
