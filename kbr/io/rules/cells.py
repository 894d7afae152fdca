"""The two columns of a table of rules that hold item sets: whose notation they use, and their items."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.items import Item
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.joined_sets import arules_splitting, plain_splitting, without_braces
from kbr.io.rules.python_sets import are_python_sets, item_of_object, items_of_element, split_collection
from kbr.io.rules.sides import RawSides, distinct, items_of_label, split_each
from kbr.knowledge.reading import parse_items
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.errors import KnowledgeError
from kbr.runtime.threads import run_tasks

_OWN_HEADER = ("antecedent", "consequent", *USUAL_MEASURES)
_CELLS_SAMPLED = 1000  # The first cells show the notation of all.
_IN_BRACKETS = re.compile(r"\[.*\]")


class ParsedSides(NamedTuple):
    maker: str  # the tool whose notation the cells use
    sides: RawSides
    notes: tuple[str, ...] = ()


def parse_sides(left: pa.ChunkedArray, right: pa.ChunkedArray, header: list[str]) -> ParsedSides:
    """Parse the antecedents and consequents of a table, which are columns of text or of lists.

    The `header` settles whether `['a']` is a list of Python's, or kbr's item with quotes in its name.
    """
    may_be_own = "antecedent" in (name.strip().lower() for name in header)
    if pa.types.is_nested(left.type) or pa.types.is_nested(right.type):
        return _parse_lists(left, right, may_be_own)
    cells, rows = distinct(left, right)
    cells = pc.utf8_trim_whitespace(cells)
    sample = [cell for cell in cells[:_CELLS_SAMPLED].to_pylist() if cell]

    is_python = are_python_sets(sample)
    has_own_header = tuple(header[: len(_OWN_HEADER)]) == _OWN_HEADER
    has_own_items = not sample or any(map(_IN_BRACKETS.fullmatch, sample))
    if may_be_own and has_own_items and (has_own_header or not is_python):
        return ParsedSides("kbr", RawSides.parsed([_split_items(cells)], rows, _items_in_language))
    if is_python:
        elements = split_each(cells.to_pylist(), split_collection)
        return ParsedSides("mlxtend", RawSides.parsed(elements, rows, items_of_element))

    texts = list(map(without_braces, cells.to_pylist()))
    if any(cell.startswith("{") for cell in sample):
        consequents = {texts[place] for place in np.unique(rows[len(left) :]).tolist()}
        maker, (split, notes) = "arules", arules_splitting(texts, consequents)
    else:
        maker, (split, notes) = "a table", plain_splitting(texts)
    return ParsedSides(maker, RawSides.parsed(split_each(texts, split), rows, items_of_label), notes)


def _parse_lists(left: pa.ChunkedArray, right: pa.ChunkedArray, may_be_own: bool) -> ParsedSides:
    """Parse columns of lists, whose elements are items in the language, or else plain labels."""
    try:
        chunks = [chunk for side in (left, right) for chunk in side.cast(pa.list_(pa.string())).chunks]
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise MalformedError("the antecedents and consequents must both be lists of items.") from None
    sample = [str(name) for chunk in chunks for name in chunk[:1].flatten().to_pylist()]
    if not (may_be_own and all(name.startswith("[") for name in sample)):
        return ParsedSides("a table", RawSides.of_lists(chunks, lambda name: [item_of_object(name)]))
    if any(chunk.flatten().null_count for chunk in chunks):
        raise MalformedError("a list of items holds a null.")
    # Arrow finds equal texts, but not equal lists, so each list is joined and the distinct ones split again.
    cells, rows = distinct(*run_tasks(lambda chunk: pc.binary_join(chunk, "\n"), chunks, "Reading rules"))
    return ParsedSides("kbr", RawSides.parsed([pc.split_pattern(cells, "\n")], rows, _items_in_language))


def _split_items(cells: pa.Array) -> pa.ListArray:
    """Split cells such as `[a], [b]` into items. A name never holds a bare `[` or a line feed."""
    return pc.split_pattern(pc.replace_substring(cells, "], [", "]\n["), "\n")


def _items_in_language(text: str) -> Iterable[Item]:
    try:
        return parse_items(text, wildcards=True) if text.strip() else ()
    except KnowledgeError as error:
        raise MalformedError(f"{text!r} is no item: {error.diagnostics[0].message}") from None
