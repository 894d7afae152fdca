"""Knowledge as it was written."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kbr.model.diagnostics import Span
from kbr.model.items import Item, escape, spell_items


@dataclass(frozen=True, slots=True)
class Term:
    """One bracketed item or pattern. Names are trimmed and unescaped; a range is a value like any other."""

    attribute: str  # empty for a basket item
    values: tuple[str, ...]  # the alternatives; none for `*`
    span: Span = field(compare=False, repr=False)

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
    """One line of knowledge. It prints in canonical form, without its name and comment."""

    left: tuple[Term, ...]
    right: tuple[Term, ...]
    span: Span = field(compare=False, repr=False)
    both_ways: bool = False
    negated: bool = False
    name: str | None = None
    comment: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """What the statement is known by: its name, or else its file and line."""
        return self.name or f"{self.span.file}:{self.span.line}"

    def __str__(self) -> str:
        arrow = "<->" if self.both_ways else "-> not" if self.negated else "->"
        return f"{spell_items(self.left)} {arrow} {spell_items(self.right)}".strip()


@dataclass(frozen=True)
class Knowledge:
    """Statements in the order in which they were read, includes in place."""

    statements: tuple[Statement, ...] = ()
    files: tuple[str, ...] = ()  # every file read, includes too

    def __len__(self) -> int:
        return len(self.statements)

    def __iter__(self) -> Iterator[Statement]:
        return iter(self.statements)

    def __getitem__(self, index: int) -> Statement:
        return self.statements[index]

    def __add__(self, other: "Knowledge") -> "Knowledge":
        return Knowledge(self.statements + other.statements, tuple(dict.fromkeys(self.files + other.files)))

    def __str__(self) -> str:
        return "".join(f"{s.name}: {s}\n" if s.name else f"{s}\n" for s in self)
