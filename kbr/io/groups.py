"""A groups file: a table whose first column lists items, and whose other columns each name their groups."""

from collections import defaultdict
from pathlib import Path

from kbr.core.items import Item, fold
from kbr.io.data.readers import file_cells
from kbr.io.source import Source
from kbr.knowledge.groups import Group
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

_FORM = "A groups file starts with a header such as `item,category`, and then has a line for each item."


def read_groups(path: Path) -> tuple[Group, ...]:
    """In sort order. An item may have several lines, and an empty cell names no group."""
    options = ReadOptions(layout="table")
    cells = file_cells(Source.of(path.absolute()), options)
    rows = [[column.name for column in cells.columns], *cells.head(cells.rows.size)]
    if (
        not rows[0][0] and rows[0][1:] and all(row[0].isdigit() for row in rows[1:])
    ):  # numbered by pandas or R
        rows = [row[1:] for row in rows]
    first, *columns = rows[0]
    spellings: dict[tuple[str, str], Item] = {}
    absent, members = options.absent, defaultdict(set)
    for member, *names in rows[1:]:
        for group in map(Item, columns, names):
            if member and group.attribute and group.value not in absent:
                spellings.setdefault(group.key, group)
                members[group.key].add(member)
    if not members:
        raise InputError(f"{path} names no group. {_FORM}")
    for column in (column for column in columns if (fold(column), fold(column)) in members):
        raise InputError(f"The first line of {path} names {column}, which is a group and no column. {_FORM}")
    return tuple(Group(spellings[key], first, tuple(sorted(members[key]))) for key in sorted(members))
