"""The cells of Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kbr.core.ragged import Ragged
from kbr.io.data.answers import truth_of
from kbr.io.data.cells import Cells
from kbr.io.data.rows import table_rows
from kbr.io.source import Source, with_line_feeds
from kbr.io.tables.workbooks import as_csv
from kbr.messages.errors import InputError

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)[ \t]*(.*)", re.IGNORECASE | re.MULTILINE)
_DATA = re.compile(r"^[ \t]*@data\b.*\n?\s*", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Row = list[str] | dict[int, str]  # dense or sparse


class _Attribute(NamedTuple):
    name: str
    nominal: bool
    default: str  # What a sparse row means by leaving it out.


def arff_cells(source: Source, keep_zeros: bool) -> Cells:
    """The table under `@data`. The zeros of a sparse 0/1 table are left out, unless `keep_zeros`."""
    text = with_line_feeds(source.text)
    data = _DATA.search(text)
    attributes = [_attribute(*found) for found in _ATTRIBUTE.findall(text, 0, data.start())] if data else []
    if not data or not attributes:
        raise InputError(f"{source.name} is not ARFF: it needs @attribute lines, and then a line @data.")
    body, line = text[data.end() :], 1 + text.count("\n", 0, data.end())
    names = [attribute.name for attribute in attributes]
    is_plain_csv = "," in body and not any(mark in body for mark in "'\"{%\t")
    if not is_plain_csv:
        rows = list(_rows(body, attributes, source.name, line))
        sparse = [row for row in rows if isinstance(row, dict)]
        if not keep_zeros and len(sparse) == len(rows) and _is_onehot(attributes, sparse):
            ones = ([place for place, value in row.items() if truth_of(value)] for row in sparse)
            return Cells.of_ones(names, Ragged.of(ones))
        body = as_csv(_dense(row, attributes) for row in rows)
    cells = table_rows(lambda: [body], ",", names, source.name, line)
    columns = [
        column._replace(
            values=["" if value == "?" else value for value in column.values],
            declared="category" if a.nominal else None,
        )
        for column, a in zip(cells.columns, attributes, strict=True)
    ]
    return replace(cells, columns=columns)


def _attribute(name: str, kind: str) -> _Attribute:
    """The attribute of a line `@attribute NAME KIND`, where the kind may list values: `{no, yes}`."""
    if kind.lower().startswith("relational"):
        raise InputError(f"The attribute {name} is relational, and kbr reads flat tables only.")
    tokens = _TOKEN.findall(kind)
    is_listed = tokens[:1] == ["{"] and len(tokens) > 1
    is_numeric = kind.lower().startswith(("numeric", "real", "integer"))
    return _Attribute(_unquoted(name), not is_numeric, _unquoted(tokens[1]) if is_listed else "0")


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1]).strip()


def _rows(body: str, attributes: list[_Attribute], name: str, first_line: int) -> Iterator[Row]:
    """Each line as its values, or for a sparse line such as `{0 yes, 3 7}` as the values by their places."""
    for number, line in enumerate(body.split("\n"), first_line):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if "{" in tokens[1:]:
            raise InputError(f"{name}:{number}: this row has a weight, and kbr counts every row once.")
        words = [_unquoted(token) for token in tokens if token not in ("{", "}", ",")]
        if tokens[:1] == ["{"]:
            places = words[::2]
            if len(words) % 2 or not all(p.isdecimal() and float(p) < len(attributes) for p in places):
                raise InputError(f"{name}:{number}: a sparse row holds pairs of a column number and a value.")
            yield dict(zip(map(int, places), words[1::2], strict=True))
        elif words:
            if len(words) != len(attributes):
                raise InputError(f"{name}:{number}: {len(words)} values for {len(attributes)} attributes.")
            yield words


def _dense(row: Row, attributes: list[_Attribute]) -> list[str]:
    if isinstance(row, list):
        return row
    return [row.get(place, attribute.default) for place, attribute in enumerate(attributes)]


def _is_onehot(attributes: list[_Attribute], rows: list[dict[int, str]]) -> bool:
    """Whether sparse rows leave out only zeros, and list only 0 and 1."""
    return all(truth_of(attribute.default) is False for attribute in attributes) and all(
        truth_of(value) is not None for row in rows for value in row.values()
    )
