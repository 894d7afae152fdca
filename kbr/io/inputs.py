"""An input, which is data to mine or rules that were saved."""

from functools import partial
from types import GeneratorType

from kbr.core.dataset import Dataset
from kbr.core.encoding import OWN_BINS, Binning
from kbr.core.rules import RuleTable
from kbr.io.data.readers import read_data
from kbr.io.data.saved import read_as_saved
from kbr.io.formats import source_of
from kbr.io.rules import holds_rules, read_rules
from kbr.options.reading import ReadOptions


def read_input(source: object, options: ReadOptions, binning: Binning = OWN_BINS) -> Dataset | RuleTable:
    """Read a path, `-` for standard input, a table or matrix in memory, or an iterable of baskets."""
    if isinstance(source, Dataset | RuleTable):
        return source
    source = source_of(source, options.encoding, options.sheet)
    if is_rules(source, options):
        return read_rules(source, options, binning.names)
    if isinstance(source, GeneratorType | map | filter):  # it may be read twice
        source = list(source)
    return read_as_saved(partial(read_data, source, binning=binning), options, binning.encoding)


def is_rules(source: object, options: ReadOptions) -> bool:
    return options.layout == "rules" or (options.layout is None and holds_rules(source, options))
