"""The input of a run. It is read once, and binned again whenever the knowledge asks for other edges."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kbr.backends import Backend
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.date_parts import source_column
from kbr.core.encoding import Binning, Encoding
from kbr.core.intervals import as_range, extent
from kbr.core.items import Item, fold
from kbr.core.recounting import recounted
from kbr.core.rules import RuleTable
from kbr.io.data.datasets import encoded_again
from kbr.io.formats import format_of, source_of
from kbr.io.inputs import lacks_named_zeros, read_input
from kbr.io.rules.spmf import is_wordy
from kbr.io.source import Source
from kbr.knowledge.extension import extended
from kbr.knowledge.statements import Knowledge, Law
from kbr.messages.errors import InputError, OptionError
from kbr.options.reading import ReadOptions


def binning_for(knowledge: Knowledge, asked: Iterable[Item], exact: Iterable[Item]) -> Binning:
    """What the knowledge, and the items that targets and questions have `asked` for, need of the columns.

    A definition speaks of raw numbers, whatever the bins, and so do the `exact` items. A wildcard among those
    asks for every number of its column. Other statements speak of the bins inside their ranges.
    """
    asked, exact = list(asked), list(exact)
    named = [item for statement in knowledge for term in statement.terms for item in term.items] + asked
    defining = [item for each in knowledge.definitions.values() for term in each.right for item in term.items]
    added = [each.defined for each in knowledge.definitions.values()] + list(knowledge.groups.values())
    unbinned = [*_determinants(knowledge), *(item.attribute for item in exact if item.is_wildcard)]
    return Binning(
        ranges=frozenset(item for item in named if item.attribute and _spans_several(item.value)),
        exact=frozenset(item for item in (*defining, *exact) if item.attribute and extent(item.value)),
        names=frozenset([*named, *map(source_column, named), *exact]),
        bare_targets=frozenset(fold(item.value) for item in asked if not item.attribute),
        added=frozenset(fold(item.attribute) for item in added),
        unbinned=frozenset(map(fold, unbinned)),
    )


def _spans_several(value: str) -> bool:
    """Whether `value` is a range, or a date, which takes in all the times of its day or month."""
    interval = extent(value)
    return as_range(value) is not None or (interval is not None and interval.of_dates)


def _determinants(knowledge: Knowledge) -> Iterator[str]:
    """The columns that a law such as `[zip].[*] -> [city].[*]` says determine another.

    A bin of them would not.
    """
    for law in knowledge.of_type(Law):
        for conditions, conclusions in law.directions(knowledge):
            if any(term.is_wildcard for term in conclusions):
                yield from (term.attribute for term in conditions if term.is_wildcard)


def as_data(loaded: Dataset | RuleTable) -> Dataset:
    """The input itself, which is refused if it is rules."""
    if isinstance(loaded, RuleTable):
        name = loaded.reading.source if loaded.reading else "This input"
        raise InputError(f"{name} holds rules, where data are needed. If it is data, say its --layout.")
    return loaded


class Loader:
    """Reads the input of a run once, and encodes it again when an edit of the knowledge calls for that.

    If `data_source` is given, it has the data behind the saved rules of `source`, and the options are for it.
    """

    def __init__(self, backend: Backend, source: object, data_source: object, options: ReadOptions) -> None:
        self._backend, self._source, self._options = backend, source, options
        self._read: Dataset | RuleTable | None = None  # The input as it was last read.
        self._input: Dataset | RuleTable | None = None  # The same with what the knowledge adds to it.
        self._added = Knowledge()
        self._has_named_columns = False  # Whether any binning so far has named a column.
        self._rule_source: object = None
        self.saved: RuleTable | None = None  # the rules as they came, if there are data behind them
        if data_source is not None:
            self._rule_source, self._source = source, data_source
            self._options = replace(options, layout=None) if options.layout == "rules" else options

    def under(self, binning: Binning, adding: Knowledge) -> Dataset | RuleTable:
        """The input in the bins that `binning` asks for, with the definitions and groups of `adding`.

        It is the same object as last time if the items are the same, so that no later step is repeated.
        """
        if self._rule_source is not None and self.saved is None:
            self.saved = self._saved_rules(binning)
        last, read = self._read, self._binned(binning)
        if self._input is None or last is None or adding != self._added or not _are_binned_alike(last, read):
            self._read, self._input = read, None  # knowledge that does not fit must not cost a second reading
            self._input, self._added = self._completed(read, adding), adding
        return self._input

    def _saved_rules(self, binning: Binning) -> RuleTable:
        """Read the saved rules. Where SPMF does not mark the end of a name, the items of the data tell it."""
        options = ReadOptions(encoding=self._options.encoding, case=self._options.case)
        source = source_of(self._rule_source, options.encoding, None)
        if isinstance(source, Source) and format_of(source) == "spmf" and is_wordy(source.text):
            self._read = self._binned(binning)
            binning = binning._replace(names=binning.names.union(self._read.vocabulary))
        if not isinstance(rules := read_input(source, options, binning), RuleTable):
            raise OptionError("--data names the data behind saved rules, but the input is itself data.")
        return rules

    def _binned(self, binning: Binning) -> Dataset | RuleTable:
        """The input under `binning` and under any saved rules. The file is read again only if it must be."""
        rules, last = self.saved, self._read
        if rules is not None:
            items = binning.items.union(item for item in rules.vocabulary if item.attribute)
            names = binning.names.union(item for item in rules.vocabulary if not item.attribute)
            binning = binning._replace(items=items, names=names, encoding=encoding_behind(rules))
        self._has_named_columns |= bool(binning.possible_columns)
        if last is not None:
            if isinstance(last, RuleTable) or last is self._source:
                return last
            if last.reading.layout != "table" and not self._has_named_columns:
                return last
            if isinstance(last, LocalDataset) and not lacks_named_zeros(last, self._options, binning):
                return encoded_again(last, binning)
        return self._backend.load(self._source, self._options, binning)

    def _completed(self, read: Dataset | RuleTable, adding: Knowledge) -> Dataset | RuleTable:
        """The data with the items that `adding` makes, or the saved rules with their counts in those data."""
        level = self._options.level
        if not isinstance(read, RuleTable):
            read = extended(read, adding, level)
        elif level and not any(read.vocabulary.values_of(column) for column, _ in adding.groups):
            raise OptionError("--level needs data to mine, and the input is rules.")
        return read if self.saved is None else recounted(self.saved, as_data(read))


def encoding_behind(rules: RuleTable) -> Encoding | None:
    """How the data behind saved rules were read. Rules that name no column must have come from baskets."""
    if rules.reading and rules.reading.encoding:
        return rules.reading.encoding
    return None if any(rules.vocabulary.attributes) else Encoding("baskets")


def _are_binned_alike(one: Dataset | RuleTable, other: Dataset | RuleTable) -> bool:
    """Whether two readings of one input have the same items. A bin is named by the numbers in it."""
    return one is other or list(one.vocabulary) == list(other.vocabulary)
