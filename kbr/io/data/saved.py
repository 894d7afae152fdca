"""Reading new data as the data behind saved rules were read, unless they are plainly laid out otherwise."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from kbr.core.dataset import Evidence
from kbr.core.encoding import Encoding
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions

E = TypeVar("E", bound=Evidence)


def read_as_saved(read: Callable[[ReadOptions], E], options: ReadOptions, saved: Encoding | None) -> E:
    """Options that the user gives come first. Rules that were mined from orders also fit plain baskets."""
    if saved is None:
        return read(options)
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
    else:
        if _fits(data, saved):
            return data
    ids, items = saved.names("basket id"), saved.names("item name", "item list")
    return read(replace(options, layout=saved.layout, id_column=ids, item_column=items))


def _fits(data: Evidence, saved: Encoding) -> bool:
    if saved.layout == "table":
        return any(data.vocabulary.attributes[:1])
    return data.reading.layout != "table" or not saved.columns
