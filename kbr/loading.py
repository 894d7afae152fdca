"""The input of a run. It is read once, and binned again whenever the knowledge asks for other edges."""

from collections.abc import Iterable
from dataclasses import replace

from kbr.backends import Backend
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.encoding import Binning, Encoding
from kbr.core.intervals import as_range, extent
from kbr.core.items import Item
from kbr.core.recounting import recounted
from kbr.core.rules import RuleTable
from kbr.io.data.datasets import rebinned
from kbr.io.formats import format_of, source_of
from kbr.io.inputs import read_input
from kbr.io.rules.spmf import is_wordy
from kbr.io.source import Source
from kbr.knowledge.extension import extended
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import InputError, OptionError
from kbr.options.reading import ReadOptions


def binning_for(knowledge: Knowledge, ranges: Iterable[Item], exact: Iterable[Item]) -> Binning:
    """A definition speaks of raw numbers, whatever the bins. Other statements speak of the bins inside."""
    named = [item for each in knowledge for term in each.left + each.right for item in term.items]
    defining = [item for each in knowledge.definitions.values() for term in each.right for item in term.items]
    return Binning(
        frozenset(item for item in (*named, *ranges) if item.attribute and as_range(item.value)),
        frozenset(item for item in (*defining, *exact) if item.attribute and extent(item.value)),
        names=frozenset(named),
    )


def as_data(loaded: Dataset | RuleTable) -> Dataset:
    if isinstance(loaded, RuleTable):
        name = loaded.reading.source if loaded.reading else "This input"
        raise InputError(f"{name} holds rules, where data are needed. If it is data, say its --layout.")
    return loaded


class Loader:
    """`data_source` has the data behind saved rules. The options that describe a table are then for it."""

    def __init__(self, backend: Backend, source: object, data_source: object, options: ReadOptions) -> None:
        self._backend, self._source, self._options = backend, source, options
        self._read: Dataset | RuleTable | None = None
        self._input: Dataset | RuleTable | None = None
        self._added = Knowledge()
        self._rule_source: object = None
        self.saved: RuleTable | None = None  # the rules as they came, if there are data behind them
        if data_source is not None:
            self._rule_source, self._source = source, data_source
            self._options = replace(options, layout=None) if options.layout == "rules" else options

    def under(self, binning: Binning, adding: Knowledge) -> Dataset | RuleTable:
        """The same object as last time if the items are the same, so that no later step is repeated.

        `adding` has the definitions and groups.
        """
        if self._rule_source is not None and self.saved is None:
            self.saved = self._saved_rules(binning)
        last, read = self._read, self._binned(binning)
        if self._input is None or last is None or adding != self._added or not _are_binned_alike(last, read):
            self._read, self._input = read, None  # knowledge that does not fit must not cost a second reading
            self._input, self._added = self._completed(read, adding), adding
        return self._input

    def _saved_rules(self, binning: Binning) -> RuleTable:
        options = ReadOptions(encoding=self._options.encoding, case=self._options.case)
        source = source_of(self._rule_source, options.encoding, None)
        if isinstance(source, Source) and format_of(source) == "spmf" and is_wordy(source.text):
            self._read = self._binned(binning)
            binning = binning._replace(names=binning.names.union(self._read.vocabulary))
        if not isinstance(rules := read_input(source, options, binning), RuleTable):
            raise OptionError("--data names the data behind saved rules, but the input is itself data.")
        return rules

    def _binned(self, binning: Binning) -> Dataset | RuleTable:
        rules, last = self.saved, self._read
        if rules is not None:
            items = binning.items.union(item for item in rules.vocabulary if item.attribute)
            names = binning.names.union(item for item in rules.vocabulary if not item.attribute)
            binning = binning._replace(items=items, names=names, encoding=_encoding_behind(rules))
        if isinstance(last, LocalDataset) and last is not self._source:
            return rebinned(last, binning)
        if last is None or (not isinstance(last, RuleTable) and last.reading.layout == "table"):
            return self._backend.load(self._source, self._options, binning)
        return last

    def _completed(self, read: Dataset | RuleTable, adding: Knowledge) -> Dataset | RuleTable:
        level = self._options.level
        if not isinstance(read, RuleTable):
            read = extended(read, adding, level)
        elif level and not any(read.vocabulary.values_of(column) for column, _ in adding.groups):
            raise OptionError("--level needs data to mine, and the input is rules.")
        return read if self.saved is None else recounted(self.saved, as_data(read))


def _encoding_behind(rules: RuleTable) -> Encoding | None:
    """How the data behind saved rules were read. Rules that name no column must have come from baskets."""
    if rules.reading and rules.reading.encoding:
        return rules.reading.encoding
    return None if any(rules.vocabulary.attributes) else Encoding("baskets")


def _are_binned_alike(one: Dataset | RuleTable, other: Dataset | RuleTable) -> bool:
    """A bin is named by the numbers in it."""
    return one is other or list(one.vocabulary) == list(other.vocabulary)
