"""Where the names in some knowledge are made and used, and how to change one everywhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from kbr.core.intervals import as_range
from kbr.core.items import Item, escape, fold
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.statements import Definition, GroupsFile, Knowledge, Law, Statement
from kbr.knowledge.syntax import pattern_of
from kbr.knowledge.terms import name_spans
from kbr.messages.diagnostics import Fix, Span
from kbr.messages.errors import InputError


class Symbol(NamedTuple):
    """Something that has a name in the knowledge: a statement, an attribute or an item."""

    kind: Literal["statement", "attribute", "item"]
    name: str  # folded, but for that of a statement
    attribute: str = ""  # of an item, folded


class Mention(NamedTuple):
    """One place at which a symbol is named, and what the statement there does with it."""

    symbol: Symbol
    span: Span
    role: Literal["defines", "concludes", "uses"]


class Symbols:
    """The mentions of all names in some knowledge.

    `vocabulary` is that of the data. `is_whole` says that every line could be read.
    """

    def __init__(self, knowledge: Knowledge, vocabulary: Vocabulary, is_whole: bool) -> None:
        self._knowledge, self._vocabulary, self._is_whole = knowledge, vocabulary, is_whole

    def at(self, cursor: Span) -> Mention | None:
        """The mention under the cursor, if there is one."""
        near = (
            each for each in self._mentions if (each.span.file, each.span.line) == (cursor.file, cursor.line)
        )
        return next(
            (each for each in near if each.span.column <= cursor.column <= each.span.end_column), None
        )

    def references(self, symbol: Symbol) -> list[Mention]:
        return [mention for mention in self._mentions if mention.symbol == symbol]

    def definitions(self, symbol: Symbol) -> list[Span]:
        """Where a symbol is made. A linking item has no `:=`, and is made by the laws that conclude it."""
        mentions = self.references(symbol)
        defining = [each.span for each in mentions if each.role == "defines"]
        defining += (each.span for each in self._knowledge if _names_group(each, symbol))
        return defining or [each.span for each in mentions if each.role == "concludes"]

    def check_renamable(self, symbol: Symbol) -> None:
        """Raises InputError if editing the knowledge alone would change what it means."""
        if not self._is_whole:
            raise InputError(
                "Mend the errors first, since a line that cannot be read would keep the old name."
            )
        if self._is_in_groups_file(symbol):
            raise InputError("This name comes from a groups file. Change it there.")
        is_defined = any(each.role == "defines" for each in self.references(symbol))
        if not is_defined and self._is_in_data(symbol):
            raise InputError("This name comes from the data, and would no longer match them.")

    def renaming(self, symbol: Symbol, name: str) -> list[Fix]:
        """The edits that give a symbol a new name everywhere. Raises InputError if that name will not do."""
        self.check_renamable(symbol)
        name = name.strip()
        if symbol.kind == "statement":
            if not re.match(f"{pattern_of('NAME')}:$", f"{name}:"):
                raise InputError("A statement's name is letters, digits and _, and starts with no digit.")
            new, text = symbol._replace(name=name), name
        else:
            if not name or as_range(name):
                raise InputError("An item's name is neither empty nor a range.")
            new, text = symbol._replace(name=fold(name)), escape(name)
        if new != symbol and (self.references(new) or self._is_in_data(new) or self._is_in_groups_file(new)):
            raise InputError(f"The name {name} is taken.")
        return [Fix(f"Rename to {name}", mention.span, text) for mention in self.references(symbol)]

    @cached_property
    def _mentions(self) -> list[Mention]:
        return [mention for statement in self._knowledge for mention in self._mentions_in(statement)]

    def _mentions_in(self, statement: Statement) -> Iterator[Mention]:
        """The mentions of a statement's own name, and of the attribute and each value of its terms."""
        if statement.name:
            span = replace(statement.span, end_column=statement.span.column + len(statement.name))
            yield Mention(Symbol("statement", statement.name), span, "defines")
        sides = statement.directions(self._knowledge) if isinstance(statement, Law) else ()
        concluded = {term.span for _, right in sides for term in right if not statement.negated}
        for place, term in enumerate(statement.left + statement.right):
            role: Literal["defines", "concludes", "uses"] = "concludes" if term.span in concluded else "uses"
            if isinstance(statement, Definition) and place == 0:
                role = "defines"
            attribute, spans = fold(term.attribute), name_spans(term.span)
            if attribute:
                yield Mention(Symbol("attribute", attribute), spans.pop(0), role)
            for value, span in zip(term.values, spans, strict=False):  # `*` is no value
                yield Mention(Symbol("item", fold(value), attribute), span, role)

    def _is_in_data(self, symbol: Symbol) -> bool:
        """Whether a symbol names a column or an item of the data, or a range of numbers."""
        if symbol.kind == "attribute":
            return bool(self._vocabulary.values_of(symbol.name))
        item = Item(symbol.attribute, symbol.name)
        return symbol.kind == "item" and (
            self._vocabulary.find(item) is not None or bool(as_range(item.value))
        )

    def _is_in_groups_file(self, symbol: Symbol) -> bool:
        groups = self._knowledge.listed_groups
        return any(symbol in _symbols_of(item) for group in groups for item in (group.item, *group.members))


def _names_group(statement: Statement, symbol: Symbol) -> bool:
    """Whether a statement is a `groups` line whose file makes a group, or a column, of this name."""
    groups = statement.groups if isinstance(statement, GroupsFile) else ()
    return any(symbol in _symbols_of(group.item) for group in groups)


def _symbols_of(item: Item) -> tuple[Symbol, Symbol]:
    """The symbols of an item's attribute and of the item itself."""
    attribute, value = item.key
    return Symbol("attribute", attribute), Symbol("item", value, attribute)
