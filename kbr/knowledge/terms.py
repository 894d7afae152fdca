"""What stands between the brackets of a term: names, escapes, `|` and `*`."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from kbr.knowledge.statements import Term
from kbr.messages.diagnostics import Diagnostic, Fix, Span
from kbr.messages.errors import KnowledgeError

_BRACKETS = re.compile(r"\[((?>(?:[^\]\\]++|\\.)*))\]")
_ALTERNATIVE = re.compile(r"\|((?:[^|\\]++|\\.)*)")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {mark: mark for mark in "[]\\|*"} | {"n": "\n", "r": "\r", "t": "\t"}


class TermNames(NamedTuple):
    """The attribute and the alternatives of a term, unescaped. A wildcard has no alternatives."""

    attribute: str
    values: tuple[str, ...]


class TermFlaw(NamedTuple):
    """A mistake between the brackets of a term, and the term as it should be, if that is clear."""

    code: str
    message: str
    help: str
    repaired: str | None = None


def read_term(text: str, span: Span, negated: bool = False) -> Term:
    """The term that `text`, a TERM of the grammar, spells."""
    names = read_names(text)
    if isinstance(names, TermFlaw):
        fix = Fix(f"Write {names.repaired}", span, names.repaired) if names.repaired else None
        raise KnowledgeError([Diagnostic(names.code, "error", names.message, span, (names.help,), fix)])
    return Term(names.attribute, names.values, span, negated)


def name_spans(term: Span) -> list[Span]:
    """Where a term's attribute and each of its values stand, without the blanks around them."""
    spans = []
    for brackets in _BRACKETS.finditer(term.text):
        for name in _ALTERNATIVE.finditer("|" + brackets[1]):
            start = term.column + brackets.start() + name.end(1) - len(name[1].lstrip())
            spans.append(replace(term, column=start, end_column=start + len(name[1].strip())))
    return spans


@lru_cache(maxsize=1 << 16)
def read_names(text: str) -> TermNames | TermFlaw:
    """The names in the text of a term, or what is wrong with them."""
    *attributes, values = (_alternatives(inside) for inside in _BRACKETS.findall(text))
    attribute = attributes[0] if attributes else []
    if unknown := [mark for mark in _ESCAPE.findall(text) if mark not in _ESCAPED]:
        repaired = _ESCAPE.sub(lambda match: match[0] if match[1] in _ESCAPED else "\\" + match[0], text)
        return TermFlaw("unknown-escape", f"`\\{unknown[0]}` is no escape", "a backslash is `\\\\`", repaired)
    if not all(map(_unescaped, attribute + values)):
        return TermFlaw("empty-name", "a name is empty", "an item is `[attribute].[value]` or `[name]`")
    if len(attribute) > 1:
        return TermFlaw("misplaced-pattern", "an attribute has no alternatives", "a bar in a name is `\\|`")
    if attribute and attribute != ["*"] and values == ["*"]:
        return TermNames(_unescaped(attribute[0]), ())
    if "*" in attribute + values:
        message = "`*` stands only for the whole value of an attribute"
        return TermFlaw("misplaced-pattern", message, "write `[attribute].[*]`, or `\\*` for a star")
    return TermNames(_unescaped("".join(attribute)), tuple(map(_unescaped, values)))


def _alternatives(inside: str) -> list[str]:
    """The text between two brackets, split at each `|` that is not escaped."""
    return [name.strip() for name in _ALTERNATIVE.findall("|" + inside)]


def _unescaped(name: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED[match[1]], name).strip()
