"""Knowledge as it was written: terms, a class for each kind of statement, and lists of statements."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Flag, auto
from functools import cached_property
from itertools import count, pairwise
from typing import ClassVar, NamedTuple, Self, TypeVar

from kbr.core.gaps import NO_GAP_LIMIT, GapLimit
from kbr.core.intervals import as_range
from kbr.core.items import Item, escape, fold, format_items
from kbr.knowledge.groups import Group, Groups, indexed
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import KnowledgeError
from kbr.runtime.files import Stamp


@dataclass(frozen=True, slots=True)
class Term:
    """One bracketed item or pattern. Names are trimmed and unescaped; a range is a value like any other."""

    attribute: str  # empty for a basket item
    values: tuple[str, ...]  # the alternatives; none for `*`
    span: Span = field(compare=False, repr=False)  # of the brackets, without any `not`
    negated: bool = False  # a condition such as `not [penguin]`, met by the rows that hold none of its items

    @classmethod
    def of(cls, item: Item, span: Span) -> "Term":
        """The term that names just this item or wildcard."""
        return cls(item.attribute, (item.value,) if item.value else (), span)

    @property
    def is_wildcard(self) -> bool:
        return not self.values

    @property
    def items(self) -> tuple[Item, ...]:
        """An item for each alternative, or the wildcard."""
        return tuple(Item(self.attribute, value) for value in self.values) or (Item.wildcard(self.attribute),)

    @property
    def literals(self) -> tuple[Item, ...]:
        """The same as `items`, but the absence of each if the term is negated."""
        return tuple(item.absence for item in self.items) if self.negated else self.items

    def __str__(self) -> str:
        values = " | ".join(map(escape, self.values)) or "*"
        brackets = f"[{escape(self.attribute)}].[{values}]" if self.attribute else f"[{values}]"
        return f"not {brackets}" if self.negated else brackets


Side = tuple[Term, ...]


def _with_single_negations(side: Side) -> Side:
    """The same conditions, with `not [a | b]` written out as `not [a], not [b]`."""
    terms: list[Term] = []
    for term in side:
        if term.negated and term.values:
            terms += (replace(term, values=(value,)) for value in term.values)
        else:
            terms.append(term)
    return tuple(terms)


class Direction(NamedTuple):
    """One way to read a statement as a law: whoever meets the conditions has the conclusions.

    A negated term here has no alternatives.
    """

    conditions: Side
    conclusions: Side


@dataclass(frozen=True, slots=True)
class Statement:
    """One line of knowledge. Each kind of statement is a subclass.

    A statement prints in canonical form, without its name and comment. `left` and `right` hold the terms
    before and after its operator, and `negated` says whether `not` stands before the right side.
    """

    # Whether the statement adds items to the data, so that a change to it calls for mining again.
    shapes_data: ClassVar[bool] = False
    # Whether the statement only says what goes together. Such a statement takes no part in a closure.
    is_link: ClassVar[bool] = False

    left: Side
    right: Side
    span: Span = field(compare=False, repr=False)
    _: KW_ONLY
    negated: bool = False
    name: str | None = None
    comment: str = field(default="", compare=False)
    preface: str = field(default="", compare=False)  # the comment lines right above it

    @property
    def label(self) -> str:
        """What the statement is known by: its name, or else its file and line."""
        return self.name or f"{self.span.file}:{self.span.line}"

    @property
    def terms(self) -> Side:
        """The terms of both sides, in the order written."""
        return self.left + self.right

    @property
    def is_symmetric(self) -> bool:
        """Whether the statement means the same when its sides are swapped."""
        return False

    @property
    def qualifiers(self) -> Hashable:
        """What, besides its class and its terms, decides the meaning of the statement."""
        return self.negated

    def directions(self, knowledge: "Knowledge") -> list[Direction]:
        """The ways in which the statement is read as a law. Most kinds of statement have none."""
        return []

    def name_taken_by(self, first: "Statement") -> Diagnostic:
        """The error for a statement that repeats the name of an earlier one."""
        return Diagnostic("duplicate-name", "error", f"{self.name} already names {first.span}", self.span)

    def moved_to(self, file: str) -> Self:
        """The same statement, as if it stood in another file."""

        def moved(side: Side) -> Side:
            return tuple(replace(term, span=replace(term.span, file=file)) for term in side)

        span = replace(self.span, file=file)
        return replace(self, left=moved(self.left), right=moved(self.right), span=span)

    def _joined_by(self, operator: str) -> str:
        """The two sides with an operator between them, and `not` after it if the statement is negated."""
        if self.negated:
            operator += " not"
        return f"{format_items(self.left)} {operator} {format_items(self.right)}".strip()


@dataclass(frozen=True, slots=True)
class Law(Statement):
    """`[a] -> [b]`, `[a] <-> [b]` or `[a] -> not [b]`: a claim about every row. Laws chain."""

    both_ways: bool = field(default=False, kw_only=True)

    @property
    def is_symmetric(self) -> bool:
        return self.both_ways

    @property
    def qualifiers(self) -> Hashable:
        return self.negated, self.both_ways

    def directions(self, knowledge: "Knowledge") -> list[Direction]:
        forward = Direction(_with_single_negations(self.left), self.right)
        return [forward, Direction(self.right, self.left)] if self.both_ways else [forward]

    def __str__(self) -> str:
        return self._joined_by("<->" if self.both_ways else "->")


@dataclass(frozen=True, slots=True)
class Tendency(Statement):
    """`[a] ~ [b]`: the right side is more likely beside the left. After `~ not`, it is less likely."""

    is_link = True

    @property
    def is_symmetric(self) -> bool:
        return len(self.left) == len(self.right) == 1

    def __str__(self) -> str:
        return self._joined_by("~")


@dataclass(frozen=True, slots=True)
class After(Statement):
    """`[exit survey].[*] after [churn].[*]`: the two are related, and the left comes later in time."""

    is_link = True

    def __str__(self) -> str:
        return self._joined_by("after")


@dataclass(frozen=True, slots=True)
class Together(Statement):
    """`together [a | b]`: the members of the one term on the left go with each other."""

    is_link = True

    def __str__(self) -> str:
        return f"together {format_items(self.left)}"


@dataclass(frozen=True, slots=True)
class Given(Statement):
    """`given [store].[*]`: rows are compared only with rows that agree in the terms on the left."""

    is_link = True

    def __str__(self) -> str:
        return f"given {format_items(self.left)}"


@dataclass(frozen=True, slots=True)
class Definition(Statement):
    """`[senior] := [age].[65..]`: a new item, held by each row that meets the whole right side."""

    shapes_data = True

    @property
    def defined(self) -> Item:
        """The item that the definition makes."""
        return self.left[0].items[0]

    def directions(self, knowledge: "Knowledge") -> list[Direction]:
        """The right side gives the defined item, which gives back each absence and each single item."""
        conditions = _with_single_negations(self.right)
        forward = Direction(conditions, self.left)
        certain = tuple(term for term in conditions if term.negated or knowledge.is_plain(term))
        return [forward, Direction(self.left, certain)] if certain else [forward]

    def __str__(self) -> str:
        return self._joined_by(":=")


class Relation(Flag):
    """How one number or date can stand to another. A comparison operator accepts some of the three."""

    LESS = auto()
    EQUAL = auto()
    GREATER = auto()


_ACCEPTED_BY = {
    "<": Relation.LESS,
    "<=": Relation.LESS | Relation.EQUAL,
    "=": Relation.EQUAL,
    "!=": Relation.LESS | Relation.GREATER,
    ">=": Relation.EQUAL | Relation.GREATER,
    ">": Relation.GREATER,
}
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True, slots=True)
class ColumnComparison(Definition):
    """`[late] := [delivered].[*] > [promised].[*]`: an item for each row whose two cells compare so.

    The right side holds the two columns, as wildcards.
    """

    operator: str = field(kw_only=True)  # one of < <= = != >= >

    @property
    def accepted(self) -> Relation:
        """The relations of the first column to the second for which a row gets the item."""
        return _ACCEPTED_BY[self.operator]

    @property
    def qualifiers(self) -> Hashable:
        """The comparison in both of its spellings, since `a < b` says the same as `b > a`."""
        first, second = (fold(term.attribute) for term in self.right)
        return frozenset(
            [(first, self.operator, second), (second, self.operator.translate(_MIRRORED), first)]
        )

    def directions(self, knowledge: "Knowledge") -> list[Direction]:
        """None, since what a comparison implies depends on the values that its columns have."""
        return []

    def __str__(self) -> str:
        first, second = self.right
        return f"{format_items(self.left)} := {first} {self.operator} {second}"


@dataclass(frozen=True, slots=True)
class GroupsFile(Statement):
    """`groups "shelves.csv"`: a table that puts items into groups. Both sides are empty."""

    shapes_data = True

    path: str = field(kw_only=True)  # as written
    groups: tuple[Group, ...] = field(default=(), kw_only=True, repr=False)  # what that file holds

    @property
    def qualifiers(self) -> Hashable:
        return frozenset((group.item.key, member.key) for group in self.groups for member in group.members)

    def __str__(self) -> str:
        return f'groups "{self.path}"'


@dataclass(frozen=True, slots=True)
class TemporalStatement(Statement):
    """A statement about order in time. It speaks of the steps of a sequence, and says nothing of a table."""

    limit: GapLimit = field(default=NO_GAP_LIMIT, kw_only=True)  # `next` is `later` within 1 step


@dataclass(frozen=True, slots=True)
class TemporalLaw(TemporalStatement):
    """`each [a] -> later [b] within 1h`: a claim about every occurrence of the one term on the left.

    These are the response, precedence, chain response and not response of DECLARE (Pesic, Schonenberg and
    van der Aalst, 2007).
    """

    looks_back: bool = field(default=False, kw_only=True)  # whether it says `earlier`

    @property
    def qualifiers(self) -> Hashable:
        return self.negated, self.looks_back, self.limit.key

    def __str__(self) -> str:
        target = format_items(self.right)
        claim = self.limit.format(f"earlier {target}") if self.looks_back else self.limit.format_later(target)
        return f"each {format_items(self.left)} -> {'not ' if self.negated else ''}{claim}"


@dataclass(frozen=True, slots=True)
class SequentialStatement(TemporalStatement):
    """`[a]; [b] -> later [c]`: a sequence that holds a and then b has a c after some such b."""

    step_ends: tuple[int, ...] = field(default=(), kw_only=True)  # how many terms precede each `;`

    @property
    def earlier_steps(self) -> tuple[Side, ...]:
        """The terms of the left side, step by step."""
        return split_into_steps(self.left, self.step_ends)

    @property
    def qualifiers(self) -> Hashable:
        steps = tuple(frozenset(term.items[0].key for term in step) for step in self.earlier_steps)
        return steps, self.limit.key

    def __str__(self) -> str:
        conditions = "; ".join(map(format_items, self.earlier_steps))
        return f"{conditions} -> {self.limit.format_later(format_items(self.right))}"


def split_into_steps(terms: Side, step_ends: tuple[int, ...]) -> tuple[Side, ...]:
    return tuple(terms[start:stop] for start, stop in pairwise((0, *step_ends, len(terms))))


S = TypeVar("S", bound=Statement)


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

    def of_type(self, kind: type[S]) -> list[S]:
        """The statements of one class, in their order."""
        return [statement for statement in self if isinstance(statement, kind)]

    def numbered(self, kind: type[S]) -> list[tuple[int, S]]:
        """The statements of one class, each with its index among all statements."""
        return [(index, statement) for index, statement in enumerate(self) if isinstance(statement, kind)]

    @cached_property
    def definitions(self) -> dict[tuple[str, str], Definition]:
        """The definitions, by the key of the item that each defines."""
        return {definition.defined.key: definition for definition in self.of_type(Definition)}

    @cached_property
    def listed_groups(self) -> tuple[Group, ...]:
        """The groups of all groups files, as each file lists them."""
        return tuple(group for file in self.of_type(GroupsFile) for group in file.groups)

    @cached_property
    def groups(self) -> Groups:
        """The groups of all groups files, merged by name and indexed."""
        return indexed(self.listed_groups)

    @cached_property
    def made_attributes(self) -> frozenset[str]:
        """The folded attributes of the defined items and of the groups."""
        return frozenset(attribute for attribute, _ in (*self.definitions, *self.groups))

    def is_plain(self, term: Term) -> bool:
        """Whether a term is one item, so that a definition can conclude it."""
        return len(term.values) == 1 and not as_range(term.values[0]) and term.items[0].key not in self.groups

    def __add__(self, other: "Knowledge") -> "Knowledge":
        """Both bodies of knowledge, as if they were read together.

        A statement that both hold is taken once, and no two statements share a label.
        Where two texts go by one name, the second becomes `NAME (2)`.
        """
        if not isinstance(other, Knowledge):
            return NotImplemented
        held = {(statement.span, statement) for statement in self}
        added = [statement for statement in other if (statement.span, statement) not in held]

        named = {statement.name: statement for statement in self if statement.name}
        clashes = [
            statement.name_taken_by(named[statement.name]) for statement in added if statement.name in named
        ]
        if clashes:
            raise KnowledgeError(clashes)

        our_files = {statement.span.file for statement in self}
        their_files = {statement.span.file for statement in added}
        new_names = {file: _numbered(file, our_files | their_files) for file in our_files & their_files}
        statements = list(self)
        for statement in added:
            file = statement.span.file
            statements.append(statement.moved_to(new_names[file]) if file in new_names else statement)
        files = tuple(dict.fromkeys(self.files + other.files))
        return Knowledge(tuple(statements), files, {**other.stamps, **self.stamps})

    def __str__(self) -> str:
        return "".join(f"{s.name}: {s}\n" if s.name else f"{s}\n" for s in self)


def _numbered(name: str, taken: set[str]) -> str:
    """The first of `NAME (2)`, `NAME (3)` and so on that is not taken."""
    return next(free for number in count(2) if (free := f"{name} ({number})") not in taken)
