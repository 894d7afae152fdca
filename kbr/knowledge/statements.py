"""Knowledge as it was written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Literal

from kbr.core.intervals import as_range
from kbr.core.items import Item, escape, format_items
from kbr.knowledge.groups import Group, Groups, indexed
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import KnowledgeError
from kbr.runtime.files import Stamp

Kind = Literal["implication", "association", "definition", "groups", "together", "given"]


@dataclass(frozen=True, slots=True)
class Term:
    """One bracketed item or pattern. Names are trimmed and unescaped; a range is a value like any other."""

    attribute: str  # empty for a basket item
    values: tuple[str, ...]  # the alternatives; none for `*`
    span: Span = field(compare=False, repr=False)

    @classmethod
    def of(cls, item: Item, span: Span) -> "Term":
        return cls(item.attribute, (item.value,) if item.value else (), span)

    @property
    def is_wildcard(self) -> bool:
        return not self.values

    @property
    def items(self) -> tuple[Item, ...]:
        """An item for each alternative, or the wildcard."""
        return tuple(Item(self.attribute, value) for value in self.values) or (Item.wildcard(self.attribute),)

    def __str__(self) -> str:
        values = " | ".join(map(escape, self.values)) or "*"
        return f"[{escape(self.attribute)}].[{values}]" if self.attribute else f"[{values}]"


@dataclass(frozen=True, slots=True)
class Statement:
    """One line of knowledge. It prints in canonical form, without its name and comment.

    `left` and `right` are as written. `together` and `given` have only a left side, and `groups` has neither.
    """

    left: tuple[Term, ...]
    right: tuple[Term, ...]
    span: Span = field(compare=False, repr=False)
    both_ways: bool = False
    negated: bool = False
    name: str | None = None
    comment: str = field(default="", compare=False)
    preface: str = field(default="", compare=False)  # the comment lines right above it
    kind: Kind = "implication"
    path: str | None = None  # of a groups file, as written
    groups: tuple[Group, ...] = field(default=(), repr=False)  # what that file holds

    @property
    def label(self) -> str:
        """What the statement is known by: its name, or else its file and line."""
        return self.name or f"{self.span.file}:{self.span.line}"

    @property
    def defined(self) -> Item:
        """The item that a definition makes."""
        return self.left[0].items[0]

    def name_taken_by(self, first: "Statement") -> Diagnostic:
        return Diagnostic("duplicate-name", "error", f"{self.name} already names {first.span}", self.span)

    def moved_to(self, file: str) -> "Statement":
        left, right = (
            tuple(replace(term, span=replace(term.span, file=file)) for term in side)
            for side in (self.left, self.right)
        )
        return replace(self, left=left, right=right, span=replace(self.span, file=file))

    def __str__(self) -> str:
        left, right = format_items(self.left), format_items(self.right)
        match self.kind:
            case "association":
                return f"{left} ~ {right}"
            case "definition":
                return f"{left} := {right}"
            case "groups":
                return f'groups "{self.path}"'
            case "together" | "given":
                return f"{self.kind} {left}"
        arrow = "<->" if self.both_ways else "-> not" if self.negated else "->"
        return f"{left} {arrow} {right}".strip()


@dataclass(frozen=True)
class Knowledge:
    """Statements in the order in which they were read, includes in place."""

    statements: tuple[Statement, ...] = ()
    files: tuple[str, ...] = ()  # every file read: includes and groups files too
    stamps: Mapping[str, Stamp] = field(default_factory=dict, compare=False, repr=False)  # of those, as read

    def __len__(self) -> int:
        return len(self.statements)

    def __iter__(self) -> Iterator[Statement]:
        return iter(self.statements)

    def __getitem__(self, index: int) -> Statement:
        return self.statements[index]

    @cached_property
    def definitions(self) -> dict[tuple[str, str], Statement]:
        """By the key of the item defined."""
        return {each.defined.key: each for each in self if each.kind == "definition"}

    @cached_property
    def groups(self) -> Groups:
        return indexed(tuple(group for statement in self for group in statement.groups))

    def is_plain(self, term: Term) -> bool:
        """Whether a term is one item, so that a definition can conclude it."""
        return len(term.values) == 1 and not as_range(term.values[0]) and term.items[0].key not in self.groups

    def __add__(self, other: "Knowledge") -> "Knowledge":
        """As if read together: what both hold is taken once, and no two statements share a label.

        Where two texts go by one name, the second becomes `NAME (2)`.
        """
        if not isinstance(other, Knowledge):
            return NotImplemented
        held = {(each.span, each) for each in self}
        added = [each for each in other if (each.span, each) not in held]
        named = {each.name: each for each in self if each.name}
        if errors := [each.name_taken_by(named[each.name]) for each in added if each.name in named]:
            raise KnowledgeError(errors)
        ours, theirs = ({each.span.file for each in part} for part in (self, added))
        renamed = {file: _numbered(file, ours | theirs) for file in ours & theirs}
        moved = (
            each.moved_to(renamed[each.span.file]) if each.span.file in renamed else each for each in added
        )
        return Knowledge(
            (*self, *moved), tuple(dict.fromkeys(self.files + other.files)), {**other.stamps, **self.stamps}
        )

    def __str__(self) -> str:
        return "".join(f"{s.name}: {s}\n" if s.name else f"{s}\n" for s in self)


def _numbered(name: str, taken: set[str]) -> str:
    return next(free for number in count(2) if (free := f"{name} ({number})") not in taken)
