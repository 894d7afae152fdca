"""The cells of an event log in XES, the XML format of process mining (IEEE 1849-2016).

The table has a row for each event, and a column for each attribute. Those of a trace are called `case:NAME`,
as other tools call them. Attributes within attributes are left out.
"""

from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element

import numpy as np

from kbr.core.coding import coded
from kbr.io.data.cells import Cells
from kbr.io.data.hints import XES_ACTIVITY, XES_CASE
from kbr.io.source import Source
from kbr.messages.errors import InputError, LimitError
from kbr.runtime.memory import memory_budget

_BYTES_A_CELL = 16


def xes_cells(source: Source) -> Cells:
    """The events of all traces, in the order of the file."""
    columns: dict[str, tuple[list[int], list[str]]] = {XES_CASE: ([], []), XES_ACTIVITY: ([], [])}
    size = 0
    for size, event in enumerate(_events(source), 1):
        for key, value in event.items():
            rows, values = columns.setdefault(key, ([], []))
            rows.append(size - 1)
            values.append(value)
    if size * len(columns) * _BYTES_A_CELL > memory_budget():
        raise LimitError(
            f"{source.name} has {size:,} events and {len(columns):,} attributes, too many to fit."
        )
    coded_columns = []
    for rows, values in columns.values():
        distinct, codes = coded(["", *values])
        indices = np.zeros(size, np.int32)
        indices[rows] = codes[1:]
        coded_columns.append((distinct, indices))
    return Cells.of_columns(list(columns), coded_columns, size).recounted()


def _events(source: Source) -> Iterator[dict[str, str]]:
    """The attributes of each event and of its trace. A trace with no event gives those of the trace alone."""
    from defusedxml.ElementTree import ParseError, iterparse

    traces_named: Counter[str] = Counter()
    try:
        for _, element in iterparse(BytesIO(source.data)):
            if _tag(element) != "trace":
                continue
            case = {f"case:{key}": value for key, value in _attributes(element).items()}
            # Every trace is a case of its own, even if it has no name or repeats one.
            name = case.get(XES_CASE) or "trace"
            traces_named[name] += 1
            case[XES_CASE] = name if traces_named[name] == 1 else f"{name} ({traces_named[name]})"
            events = [_attributes(child) for child in element if _tag(child) == "event"]
            yield from (event | case for event in events or [{}])
            element.clear()
    except (ParseError, ValueError) as error:  # defusedxml refuses entities with a ValueError.
        raise InputError(f"{source.name} cannot be read as XES: {error}.") from None


def _attributes(element: Element) -> dict[str, str]:
    """The value of each attribute right under `element`, by its key."""
    attributes = (child.attrib for child in element)
    return {each["key"]: each["value"].strip() for each in attributes if "key" in each and "value" in each}


def _tag(element: Element) -> str:
    """The tag without its namespace."""
    return element.tag.rpartition("}")[2]
