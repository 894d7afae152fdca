"""The part of a groups file that an audit holds.

A groups file may list every customer, and have columns that no statement uses. An audit keeps a member of a
group only if one proof both names the member and cites a statement about that group.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from kbr.core.items import Item
from kbr.knowledge.groups import Group, Key
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement, Term
from kbr.proofs import Line, Proof


class NeededGroups:
    """The groups that some statements name, each with just the members that some proofs rest on."""

    def __init__(self, knowledge: Knowledge, proofs: Iterable[Proof]) -> None:
        self._knowledge, self._groups = knowledge, knowledge.groups
        self._needed: dict[Key, set[Key]] = defaultdict(set)  # the members of each group, by key
        if not self._groups:
            return
        for statement in knowledge:
            for term in statement.terms:
                for item in term.items:
                    if item.key in self._groups:
                        self._needed.setdefault(item.key, set())
        for line in {line for proof in proofs for line in proof.lines if line.cites_statement}:
            self._add_members_in(line)

    def to_json(self, file: GroupsFile) -> list[dict[str, Any]]:
        """The entries of the header for the needed groups of one file."""
        return [self._group_to_json(group) for group in file.groups if group.item.key in self._needed]

    def _group_to_json(self, group: Group) -> dict[str, Any]:
        needed = self._needed[group.item.key]

        def is_needed(cell: str) -> bool:
            return Item("", cell).key in needed or Item(group.attribute, cell).key in needed

        return {
            "item": str(group.item),
            "attribute": group.attribute,
            "values": list(filter(is_needed, group.values)),
            "inside": [str(inner) for inner in self._groups.inside(group.item) if inner.key in needed],
        }

    def _add_members_in(self, line: Line) -> None:
        """Keep each item of a line of a proof in those of its groups that the cited statement is about."""
        statement = self._knowledge[line.cites[0] - 1]
        if isinstance(statement, GroupsFile):
            about = {item.key for item in line.right}
        else:
            about = {item.key for item in self._items_meant_by(statement)}
        # On the right of a law, an item is named outright and not through a group.
        items = line.left + line.right if line.by == "link" else line.left
        for item in items:
            # The item may be a group itself, which a wildcard names.
            for group in self._groups.holding(item) | {item.key}:
                column, _ = group
                if group in self._groups and (group in about or Item.wildcard(column).key in about):
                    self._needed[group].add(item.key)

    def _items_meant_by(self, statement: Statement) -> Iterator[Item]:
        """The items of a statement and, for a link, those of the definitions that it reaches."""
        waiting: list[Term] = list(statement.terms)
        unused = dict(self._knowledge.definitions) if statement.is_link else {}
        while waiting:
            for item in waiting.pop().items:
                yield item
                reached = [key for key in unused if item.key in (key, Item.wildcard(key[0]).key)]
                for key in reached:
                    waiting += unused.pop(key).right
