"""A groups file: a table whose first column lists items, and whose other columns each name their groups."""

from collections import defaultdict
from pathlib import Path

from kbr.core.items import Item
from kbr.io.data.readers import file_cells
from kbr.io.source import Source
from kbr.knowledge.statements import Group
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions


def read_groups(path: Path) -> tuple[Group, ...]:
    """In sort order. An item may have several lines, and an empty cell names no group."""
    cells, _ = file_cells(Source.of(path), ReadOptions(layout="table"))
    first, *columns = (column.name for column in cells.columns)
    spellings: dict[tuple[str, str], Item] = {}
    members: dict[tuple[str, str], set[str]] = defaultdict(set)
    for member, *names in cells.head(cells.rows.size):
        for group in map(Item, columns, names):
            if member and group.value:
                spellings.setdefault(group.key, group)
                members[group.key].add(member)
    if not members:
        raise InputError(
            f"{path} names no group. It needs a header such as `item,category`, and a line for each item."
        )
    return tuple(Group(spellings[key], first, tuple(sorted(members[key]))) for key in sorted(members))
