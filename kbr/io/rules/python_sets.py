"""Item sets as Python prints them, such as `frozenset({'tea', 'jam'})` in a CSV file from mlxtend.

The text is matched by patterns and never evaluated, since a file may come from anywhere.
"""

import ast
import re
import warnings
from typing import Any

from kbr.core.items import Item
from kbr.io.rules.errors import MalformedError

BLANK = Item("", "(blank)")  # what a trailing comma in a basket becomes in mlxtend

_STRING = r"""u?(?:'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)")"""
_PLAIN = rf"{_STRING}|-?\d[\d.e+-]*+|nan|None|True|False"
_SCALAR = rf"(?:np|numpy)\.\w+\((?:{_PLAIN})\)|{_PLAIN}"  # NumPy 2 prints `np.str_('tea')`.
_ELEMENT = re.compile(rf"{_SCALAR}|\((?:{_SCALAR}),\s*(?:{_SCALAR})\)")  # a scalar, or a pair of them
_ELEMENTS = rf"\s*(?>(?:(?:{_ELEMENT.pattern})\s*,?\s*)*)"
_COLLECTION = re.compile(rf"(?:(?:frozen)?set\()?(?:[{{\[(]({_ELEMENTS})[}}\])])?\)?", re.IGNORECASE)
_SET_CALL = re.compile(r"(?:frozen)?set\(", re.IGNORECASE)
_BARE_NUMBERS = re.compile(r"\{[^'\"(]+\}")


def are_python_sets(cells: list[str]) -> bool:
    """Whether some cells are collections as Python prints them.

    `{1,2}` does not count, since arules writes the same, and its reader gives the same items.
    """
    if any(map(_SET_CALL.match, cells)):
        return True
    return all(_COLLECTION.fullmatch(cell) and not _BARE_NUMBERS.fullmatch(cell) for cell in cells)


def split_collection(cell: str) -> list[str]:
    """The text of each element of a printed set, list or tuple."""
    if not (match := _COLLECTION.fullmatch(cell)):
        raise MalformedError(
            f"{cell[:200]!r} is not a set of names. kbr runs no code that it finds in a file."
        )
    return _ELEMENT.findall(match[1] or "")


def items_of_element(element: str) -> list[Item]:
    """The item that the text of one element stands for, in a list of its own."""
    values = tuple(map(_value_of, re.findall(_SCALAR, element)))
    if len(values) == 2:
        return [item_of_object(values)]
    return [item_of_object(values[0] if values else element)]


def item_of_object(name: Any) -> Item:
    """The item for an element of a Python set: a label, a number, or an attribute paired with its value."""
    if isinstance(name, tuple) and len(name) == 2:
        attribute, value = (str(part).strip() for part in name)
        return Item(attribute, value or BLANK.value)
    return Item.from_label(str(name)) if str(name).strip() else BLANK


def _value_of(scalar: str) -> str:
    """A printed scalar without NumPy's wrapper, and without the quotes and escapes of a string."""
    text = scalar.partition("(")[2][:-1] if scalar.startswith(("np.", "numpy.")) else scalar
    if not text.endswith(("'", '"')):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):  # An unknown escape warns, and stands for itself.
            return ast.literal_eval(text).encode(errors="replace").decode()
    except (SyntaxError, ValueError):
        raise MalformedError(f"{text[:200]} is not a name as Python quotes it.") from None
