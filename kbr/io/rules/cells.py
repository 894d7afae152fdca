"""Item sets in the cells of a table, as kbr, Python, arules or a person spells them."""

import ast
import re
import warnings
from collections.abc import Iterable
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.items import Item
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import Sides, Split, distinct, labelled, split_each
from kbr.knowledge.reading import parse_items
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.errors import KnowledgeError
from kbr.messages.text import listed
from kbr.runtime.threads import run_tasks

BLANK = Item("", "(blank)")  # what a trailing comma in a basket becomes in mlxtend

_OWN_HEADER = ("antecedent", "consequent", *USUAL_MEASURES)
_JOINERS = (",", ";", "|", " + ")
_SAMPLE = 1000  # the cells that say how all are spelled

_STRING = r"""u?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_PLAIN = rf"{_STRING}|-?\d[\d.e+-]*+|nan|None|True|False"
_SCALAR = rf"(?:np|numpy)\.\w+\((?:{_PLAIN})\)|{_PLAIN}"
_ELEMENT = re.compile(rf"{_SCALAR}|\((?:{_SCALAR}),\s*(?:{_SCALAR})\)")
_ELEMENTS = rf"\s*(?:(?:{_ELEMENT.pattern})\s*,?\s*)*+"
_COLLECTION = re.compile(rf"(?:(?:frozen)?set\()?(?:[{{\[(]({_ELEMENTS})[}}\])])?\)?", re.IGNORECASE)
_SPELLED = re.compile(r"\[.*\]")
_SET_CALL = re.compile(r"(?:frozen)?set\(", re.IGNORECASE)

# A comma between brackets is part of a label: `age=[20,30)`.
_BRACKETED = r"[\[(][^\[\]()=]*+[\])]"
_UP_TO_COMMA = re.compile(rf"(?:{_BRACKETED}|[^,])++")
_UP_TO_TIGHT_COMMA = re.compile(rf"(?:{_BRACKETED}|[^,]|, )++")
_MAY_HOLD_A_COMMA = re.compile(r"(?m)\d,\d|=[^,\n]*+,[^=,\n]*+(?:,|$)")
_REST_OF_A_NUMBER = re.compile(r"\d{1,3}(?!\d)")


class Parsed(NamedTuple):
    maker: str
    sides: Sides
    notes: tuple[str, ...] = ()


def parse_sides(left: pa.ChunkedArray, right: pa.ChunkedArray, header: list[str]) -> Parsed:
    """Two columns of text or of lists. `['a']` is Python's list, unless the `header` is kbr's own."""
    is_own = tuple(header[: len(_OWN_HEADER)]) == _OWN_HEADER
    may_be_own = "antecedent" in (name.strip().lower() for name in header)
    if any(pa.types.is_nested(column.type) for column in (left, right)):
        return _parse_lists(left, right, may_be_own)
    cells, rows = distinct(left, right)
    cells = pc.utf8_trim_whitespace(cells)
    sample = list(filter(None, cells[:_SAMPLE].to_pylist()))
    is_python = any(map(_SET_CALL.match, sample)) or all(map(_is_quoted_collection, sample))
    if may_be_own and (is_own or not is_python) and (not sample or any(map(_SPELLED.fullmatch, sample))):
        return Parsed("kbr", Sides.parsed([_split_spelled(cells)], rows, spelled))
    texts = cells.to_pylist()
    if is_python:
        return Parsed("mlxtend", Sides.parsed(split_each(texts, _split_python), rows, _python_items))
    braced, texts = any(text.startswith("{") for text in sample), list(map(_unwrapped, texts))
    split, notes = _arules_splitter(texts) if braced else _plain_splitter(texts)
    if braced and _MAY_HOLD_A_COMMA.search(re.sub(_BRACKETED, "", "\n".join(texts))):
        split, more = _rejoiner(texts, split, np.unique(rows[len(left) :]).tolist())
        notes += more
    sides = Sides.parsed(split_each(texts, split), rows, labelled)
    return Parsed("arules" if braced else "a table", sides, notes)


def spelled(text: str) -> Iterable[Item]:
    """The items of some text in the rule language."""
    try:
        return parse_items(text) if text.strip() else ()
    except KnowledgeError as error:
        raise MalformedError(f"{text!r} is no item: {error.diagnostics[0].message}") from None


def item_of_object(name: Any) -> Item:
    """The item for an element of a Python set: a label, a number, or an attribute paired with its value."""
    if isinstance(name, tuple) and len(name) == 2:
        return Item(str(name[0]).strip(), str(name[1]).strip() or BLANK.value)
    return Item.from_label(str(name)) if str(name).strip() else BLANK


def _is_quoted_collection(cell: str) -> bool:
    """`{1,2}` is left to arules' reader, which makes the same of it."""
    return bool(_COLLECTION.fullmatch(cell)) and not re.fullmatch(r"\{[^'\"(]+\}", cell)


def _parse_lists(left: pa.ChunkedArray, right: pa.ChunkedArray, may_be_own: bool) -> Parsed:
    try:
        chunks = [chunk for side in (left, right) for chunk in side.cast(pa.list_(pa.string())).chunks]
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise MalformedError("the antecedents and consequents must both be lists of items.") from None
    sample = [str(name) for chunk in chunks for name in chunk[:1].flatten().to_pylist()]
    if may_be_own and all(name.startswith("[") for name in sample):
        if any(chunk.flatten().null_count for chunk in chunks):
            raise MalformedError("a list of items holds a null.")
        cells, rows = distinct(*run_tasks(lambda chunk: pc.binary_join(chunk, "\n"), chunks, "Reading rules"))
        return Parsed("kbr", Sides.parsed([pc.split_pattern(cells, "\n")], rows, spelled))
    return Parsed("a table", Sides.of_lists(chunks, lambda name: [item_of_object(name)]))


def _split_spelled(cells: pa.Array) -> pa.ListArray:
    """A name holds neither a bare `[` nor a line break."""
    return pc.split_pattern(pc.replace_substring(cells, "], [", "]\n["), "\n")


def _split_python(cell: str) -> list[str]:
    if not (match := _COLLECTION.fullmatch(cell)):
        raise MalformedError(
            f"{cell[:200]!r} is not a set of names. kbr runs no code that it finds in a file."
        )
    return _ELEMENT.findall(match[1] or "")


def _python_items(element: str) -> list[Item]:
    values = tuple(_literal(text) for text in re.findall(_SCALAR, element))
    return [item_of_object(values if len(values) == 2 else values[0] if values else element)]


def _literal(scalar: str) -> str:
    text = scalar.partition("(")[2][:-1] if scalar.startswith(("np.", "numpy.")) else scalar
    if not text.endswith(("'", '"')):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes, which stand for themselves
            return ast.literal_eval(text).encode(errors="replace").decode()  # only ever a quoted string
    except (SyntaxError, ValueError):
        raise MalformedError(f"{text[:200]} is not a name as Python quotes it.") from None


def _unwrapped(cell: str) -> str:
    if cell.startswith("{") and not cell.endswith("}"):
        raise MalformedError(f"{cell[:200]!r} lacks its closing brace.")
    return cell[1:-1] if cell.startswith("{") else cell


def _plain_splitter(texts: list[str]) -> tuple[Split, tuple[str, ...]]:
    """Sets that a person joined: by the first of the usual marks that occurs."""
    bare = re.sub(_BRACKETED, "", "\n".join(texts))
    mark = next((mark for mark in _JOINERS if mark in bare), None)
    split = _UP_TO_COMMA.findall if mark in (",", None) else methodcaller("split", mark)
    return split, (f"Took each {mark.strip()!r} to separate two items.",) if mark else ()


def _arules_splitter(texts: list[str]) -> tuple[Split, tuple[str, ...]]:
    """arules puts no blank after a comma unless it is told to, so `{nuts, mixed}` is usually one item.

    It is two if no comma is tight and such a part also stands alone.
    """
    spaced = [text for text in texts if ", " in re.sub(_BRACKETED, "", text)]
    if not spaced:
        return _UP_TO_COMMA.findall, ()
    parts = {part.strip() for text in spaced for part in _UP_TO_COMMA.findall(text)}
    if parts.intersection(texts) and all(len(_UP_TO_TIGHT_COMMA.findall(text)) < 2 for text in texts):
        return _UP_TO_COMMA.findall, ()
    names = {name for text in spaced for name in _UP_TO_TIGHT_COMMA.findall(text) if ", " in name}
    return _UP_TO_TIGHT_COMMA.findall, (
        f"Took a comma and a blank as part of a name: {listed(sorted(map(repr, names)))}.",
    )


def _rejoiner(texts: list[str], split: Split, consequents: list[int]) -> tuple[Split, tuple[str, ...]]:
    """arules does not mark the comma of `income=$40,000`. What follows such a comma starts no set.

    It joins the label before it if it goes on with a number, or if the two are a whole consequent.
    """
    firsts = {pieces[0] for pieces in map(split, texts) if pieces}
    wholes, concluded = set(texts), {texts[place] for place in consequents}
    joined: dict[str, None] = {}
    parted: dict[str, None] = {}

    def continues(label: str, piece: str) -> bool:
        if piece in firsts or "=" in piece or label.isdecimal():
            return False
        if label[-1].isdigit() and _REST_OF_A_NUMBER.match(piece):
            return "=" in label or label not in wholes
        if "=" in label and f"{label},{piece}" not in concluded and label not in wholes:
            parted[repr(f"{label},{piece}")] = None
        return "=" in label and f"{label},{piece}" in concluded and label not in wholes

    def labels_of(text: str) -> list[str]:
        labels: list[str] = []
        for piece in split(text):
            if labels and continues(labels[-1], piece):
                labels[-1] += f",{piece}"
                joined[repr(labels[-1])] = None
            else:
                labels.append(piece)
        return labels

    labels = {text: labels_of(text) for text in texts}
    findings = ("as part of a name", joined), ("to separate two items", parted)
    notes = (f"Took the comma in {listed(list(names))} {how}." for how, names in findings if names)
    return labels.__getitem__, tuple(notes)
