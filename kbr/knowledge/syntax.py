"""Cutting a line into its parts. This is the only module that uses Lark.

A file of many rules has few *shapes*: lines that differ only in their items and comments. Lark
parses each shape once.
"""

import re
from functools import cache, lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from kbr.runtime.resources import GRAMMAR

if TYPE_CHECKING:
    from lark import Lark

Start = Literal["line", "items", "pattern"]

_OPERATORS = ("IMPLIES", "BOTH_WAYS", "GOES_WITH", "DEFINED_AS", "AFTER")
_TIME_WORDS = ("LATER", "EARLIER", "NEXT")
_PLAIN_COMPARISONS = {"≤": "<=", "≥": ">=", "≠": "!="}
_ANY_TERM = "[].[]"  # stands for each term of a line, when only its shape matters
# Every kind of statement in the grammar has one of these signs or words.
_SIGN_OF_A_STATEMENT = re.compile(r"->|[→↔~]|:=|\b(?:after|given|groups|together)\b")


class Shape(NamedTuple):
    """All that the grammar says about a line, apart from the text of its terms."""

    rule: str | None = None  # the rule of the grammar that the line fits; None for a blank line
    name: str | None = None
    left: int = 0  # how many terms stand before the operator, if there is one
    both_ways: bool = False
    negated: bool = False  # whether `not` covers the right side
    negated_terms: frozenset[int] = frozenset()  # the positions of the conditions that follow a `not`
    path: str | None = None
    when: str | None = None  # `later`, `earlier` or `next`
    step_ends: tuple[int, ...] = ()  # for each `;`, how many terms stand before it
    limits: tuple[str, ...] = ()  # the amounts after `within`
    comparison: str | None = None  # the operator between two columns


class SplitLine(NamedTuple):
    """A line that fits the grammar, cut into its terms and its comment."""

    shape: Shape
    pieces: list[str]  # the line before its comment: what stands between terms, and the terms, in turn
    comment: str  # from its `#` on


class Mismatch(NamedTuple):
    """Where a line leaves the grammar."""

    position: int
    expected: frozenset[str]  # names of terminals; `$END` for the end of the line


def split_line(line: str, start: Start = "line") -> SplitLine | Mismatch:
    """Parse one line by the rule `start` of the grammar."""
    code = without_comment(line)
    comment = line[len(code) :]
    pieces = _term().split(code)
    shape = _cached_shape(_ANY_TERM.join(pieces[::2]), start)
    if isinstance(shape, Mismatch) or shape.path:
        # The position of a mistake, and a path with brackets in it, depend on the very characters.
        shape, pieces = _shape(code, start), [code]
    return shape if isinstance(shape, Mismatch) else SplitLine(shape, pieces, comment)


def may_be_statement(line: str) -> bool:
    """False for most lines that are no statement. It is far quicker than parsing, and does not load Lark."""
    return _SIGN_OF_A_STATEMENT.search(line) is not None


def without_comment(line: str) -> str:
    """The line up to its first `#` that stands outside brackets and quotes."""
    match = _before_comment().match(line) if "#" in line else None
    return match[0] if match else line


@cache
def pattern_of(terminal: str) -> str:
    """The regular expression of a terminal of the grammar."""
    return _parser().get_terminal(terminal).pattern.to_regexp()


@cache
def _parser() -> "Lark":
    from lark import Lark

    grammar = GRAMMAR.read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["line", "items", "pattern"])


@cache
def _term() -> re.Pattern[str]:
    return re.compile(f"({pattern_of('TERM')})")


@cache
def _before_comment() -> re.Pattern[str]:
    return re.compile(rf'(?>(?:[^#\["]++|{pattern_of("TERM")}|{pattern_of("PATH")}|[\["])*)(?=#)')


def _shape(code: str, start: Start) -> Shape | Mismatch:
    """Run Lark on a line without its comment."""
    from lark import Token, Tree, UnexpectedCharacters, UnexpectedToken

    try:
        tree = _parser().parse(code, start)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(code.rstrip()) if at_end else error.pos_in_stream or 0
        return Mismatch(position, frozenset(error.interactive_parser.accepts()))  # type: ignore[no-untyped-call]
    tokens = list(tree.scan_values(lambda value: isinstance(value, Token)))
    # A `not` belongs to the right side as a whole if it follows `->` or `~`, and else to the next term.
    negated, negated_terms, term_count = False, set(), 0
    for previous, token in pairwise([None, *(token.type for token in tokens)]):
        if token == "TERM":
            term_count += 1
        elif token == "NOT" and previous in ("IMPLIES", "GOES_WITH"):
            negated = True
        elif token == "NOT":
            negated_terms.add(term_count)
    if start == "items" or not tree.children:
        return Shape(negated_terms=frozenset(negated_terms))

    texts = {token.type: str(token) for token in tokens}
    before_operator = takewhile(lambda token: token.type not in _OPERATORS, tokens)
    comparison = texts.get("COMPARES")
    return Shape(
        rule=start if start == "pattern" else str(cast(Tree[Token], tree.children[-1]).data),
        name=texts.get("NAME"),
        left=sum(token.type == "TERM" for token in before_operator),
        both_ways="BOTH_WAYS" in texts,
        negated=negated,
        negated_terms=frozenset(negated_terms),
        path=texts["PATH"][1:-1] if "PATH" in texts else None,
        comparison=comparison and _PLAIN_COMPARISONS.get(comparison, comparison),
        when=next((str(token) for token in tokens if token.type in _TIME_WORDS), None),
        step_ends=_terms_before_each([token.type for token in tokens], "THEN"),
        limits=tuple(str(token) for token in tokens if token.type == "AMOUNT"),
    )


def _terms_before_each(terminals: list[str], mark: str) -> tuple[int, ...]:
    """For each occurrence of the terminal `mark` in a line, how many terms precede it."""
    terms_so_far = accumulate(terminal == "TERM" for terminal in terminals)
    return tuple(
        int(count) for terminal, count in zip(terminals, terms_so_far, strict=True) if terminal == mark
    )


_cached_shape = lru_cache(maxsize=1024)(_shape)
