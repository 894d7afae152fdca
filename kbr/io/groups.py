"""A groups file: a table whose first column lists items, and whose other columns each name their groups."""

from collections import defaultdict
from pathlib import Path

from kbr.core.items import Item, fold
from kbr.io.data.readers import file_cells
from kbr.io.source import Source, UndecodableError
from kbr.knowledge.groups import Group
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

_FORM = "A groups file starts with a header such as `item,category`, and then has a line for each item."


def read_groups(path: Path, encoding: str = "utf-8") -> tuple[Group, ...]:
    """The groups in sort order. An item may have several lines, and an empty cell names no group.

    `encoding` is that of the data. It is not forced on a file in UTF-8, which was saved beside the knowledge.
    """
    try:
        header, *rows = _rows(Source.of(path.absolute()))
    except UndecodableError:
        header, *rows = _rows(Source.of(path.absolute(), encoding))
    item_column, *columns = header
    absent = ReadOptions().absent
    spellings: dict[tuple[str, str], Item] = {}
    members = defaultdict(set)
    for member, *names in rows:
        for group in map(Item, columns, names):
            if member and group.attribute and group.value not in absent:
                spellings.setdefault(group.key, group)
                members[group.key].add(member)
    if not members:
        raise InputError(f"{path} names no group. {_FORM}")
    for column in columns:
        if (fold(column), fold(column)) in members:
            raise InputError(
                f"The first line of {path} names {column}, which is a group and no column. {_FORM}"
            )
    return tuple(Group(spellings[key], item_column, tuple(sorted(members[key]))) for key in sorted(members))


def _rows(source: Source) -> list[list[str]]:
    """The header and the rows, without a first column in which pandas or R has numbered them."""
    cells = file_cells(source, ReadOptions(layout="table"))
    header, rows = [column.name for column in cells.columns], cells.head(cells.size)
    is_numbered = len(header) > 1 and not header[0] and all(row[0].isdigit() for row in rows)
    return [row[1:] if is_numbered else row for row in (header, *rows)]
