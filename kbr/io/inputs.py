"""An input, which is data to mine or rules that were saved."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from types import GeneratorType

from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.encoding import OWN_BINS, Binning, Encoding
from kbr.core.items import Item, fold
from kbr.core.rules import RuleTable
from kbr.io.data.datasets import AnyDataset
from kbr.io.data.readers import read_data
from kbr.io.formats import source_of
from kbr.io.rules import holds_rules, read_rules
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions


def read_input(source: object, options: ReadOptions, binning: Binning = OWN_BINS) -> LocalDataset | RuleTable:
    """Read a path, `-` for standard input, a table or matrix in memory, or an iterable of baskets."""
    if isinstance(source, LocalDataset | RuleTable):
        return source
    source = source_of(source, options.encoding, options.sheet)
    if is_rules(source, options):
        return read_rules(source, options, binning.names)
    if isinstance(source, GeneratorType | map | filter):  # It may have to be read twice.
        source = list(source)
    return read_as_saved(partial(read_data, source, binning=binning), options, binning)


def is_rules(source: object, options: ReadOptions) -> bool:
    """Whether an input is saved rules, because `--layout` says so or else by what it holds."""
    return options.layout == "rules" or (options.layout is None and holds_rules(source, options))


def read_as_saved(
    read: Callable[[ReadOptions], AnyDataset], options: ReadOptions, binning: Binning
) -> AnyDataset:
    """Read new data as those behind saved rules were read, unless they are plainly laid out otherwise.

    Options that the user gives come first. Rules that were mined from orders also fit plain baskets.
    """
    saved = binning.encoding
    if saved is None:
        data = read(options)
        return read(replace(options, layout="table")) if lacks_named_zeros(data, options, binning) else data
    missing = saved.missing if options.missing is None else options.missing
    options = replace(options, missing=missing, no_header=options.no_header or saved.no_header)
    if options.layout or options.id_column or options.item_column:
        return read(options)
    try:
        data = read(options)
    except AmbiguityError as question:
        layouts = [choice.options.get("layout") for choice in question.choices]
        if saved.layout not in ("table", "long", *layouts):
            raise
        data = read(_laid_out_as(saved, options))
        if saved.layout == "baskets" and not saved.columns and not _starts_with_any(data, binning.names):
            raise  # The first line may well be a header, such as `customer,item`.
        return data
    return data if _fits(data, saved) else read(_laid_out_as(saved, options))


def lacks_named_zeros(data: Dataset, options: ReadOptions, binning: Binning) -> bool:
    """Whether 0/1 columns were read as one-hot, though the user names a value, as in `[ill].[1]`."""
    encoding = data.reading.encoding
    if options.layout or encoding is None or encoding.layout != "onehot":
        return False
    return not binning.named_columns.isdisjoint(map(fold, encoding.names("item")))


def _starts_with_any(data: Dataset, items: Collection[Item]) -> bool:
    """Whether the first row of the data holds one of `items`."""
    first_row = next(row for rows in data.each_part(_first_rows) for row in rows)
    return not {item.key for item in items}.isdisjoint(item.key for item in data.vocabulary.items(first_row))


def _first_rows(part: LocalDataset) -> list[list[int]]:
    return [part.rows.row(0)] if part.size else []


def _laid_out_as(saved: Encoding, options: ReadOptions) -> ReadOptions:
    """The options with the saved layout, and the saved columns of its baskets."""
    items = saved.names("item") if saved.has_baskets else []
    return replace(options, layout=saved.layout, id_column=saved.basket_key, item_column=items)


def _fits(data: Dataset, saved: Encoding) -> bool:
    """Whether data have the kind of items that the saved ones had: values of columns, or basket items."""
    if saved.layout == "table":
        return any(data.vocabulary.attributes[:1])
    return data.reading.layout != "table" or not saved.columns
