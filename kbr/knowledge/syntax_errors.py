"""Syntax errors in a user's words, and repairs for the usual mistakes."""

import re
from collections.abc import Callable
from typing import NamedTuple

from kbr.core.items import Item
from kbr.knowledge.syntax import Mismatch, Start, split_line, without_comment
from kbr.messages.diagnostics import Diagnostic, Fix, Span

_MOST_REPAIRS = 12
_LONGEST_REPAIRED_LINE = 1000

_WORDS = {
    "TERM": "an item such as `[income].[high]`",
    "_COMMA": "`,`",
    "_CLOSE": "`}`",
    "IMPLIES": "`->`",
    "GOES_WITH": "`~`",
    "PATH": "a file name in double quotes",
    "AMOUNT": "a limit such as `90m` or `3 steps`",
    "$END": "the end of the line",
}

_ARROW = r"(?:<?(?:[-=–—]+ ?>)|[→↔⇒⇔⟶⟹⟷])"
_NAME = r"(?:[^\[\]\\]|\\.)"
_BARE = r"[^\[\]{},\s][^\[\]{},]*?"
_OPERATOR = rf"(?:{_ARROW}|~|:=)"
_COLUMN = rf"\s*\[{_NAME}*\]\s*\.\s*\[\s*\*\s*\]"
_GO_TOGETHER = (
    r"(?i:all\s+)?(?:(?P<term>\[.*\])|(?P<name>\w[\w ]*?))\s+(?i:(?:go(?:es)?|belongs?)\s+)?(?i:together)\b"
)
_ITEM_ENDS = rf"(?=\s*(?:[,}}]|{_OPERATOR}|$))"


class Mistake(NamedTuple):
    """A mistake that `pattern` matches at the error, if the terminal `wanted` could have stood there."""

    code: str
    wanted: str | None
    pattern: str
    message: str
    repair: str | Callable[[re.Match[str]], str] | None = None  # as for `re.sub`
    only_after: str = ""  # a pattern that the line must hold before the error


def _as_together(match: re.Match[str]) -> str:
    """`all dairy goes together` as `together [dairy]`."""
    return f"together {match['term'] or Item('', match['name'])}"


def _bracketed(match: re.Match[str]) -> str:
    """A bare `income=high`, `income.high` or `milk` as the language spells it."""
    label = re.sub(r"[\"']", "", match[0]).replace("==", "=")
    return str(Item.from_label(label if "=" in label else re.sub(r"\.(?=[^\W\d])", "=", label, count=1)))


_COMPARISON_ALONE = (
    "a comparison is a definition of its own, as in `[late] := [delivered].[*] > [promised].[*]`; "
    "other statements then use its item, as in `-> not [late]`"
)
_THRESHOLD = "a threshold is written as a range, which includes its ends: `[age].[65..]` or `[age].[..17]`"

# The first mistake that matches is reported, so the more specific ones come first.
_MISTAKES = (
    Mistake("wrong-comment", None, r"(?://|%|--(?!-*>))", "a comment starts with `#`", "#"),
    Mistake("unquoted-path", "PATH", r"""['"“‘<]?([^'"“”‘’<>]*[^'"“”‘’<>\s])['"”’>]?""",
            "a file name stands in double quotes", r'"\1"'),
    Mistake("wrong-comparison", "TERM", r"(?<==)=(?=\s*\[)", "equality is written `=`", ""),
    Mistake("wrong-comparison", "TERM", r"(?<=<)>(?=\s*\[)", "inequality is written `!=`"),
    Mistake("wrong-comparison", "TERM", r"(?<==)[<>](?=\s*\[)", "a comparison is written `<=` or `>=`"),
    Mistake("misplaced-comparison", "$END", rf"(?:[<>!=]=|[<>=≤≥≠]){_COLUMN}", _COMPARISON_ALONE),
    Mistake("misplaced-comparison", "_COMMA",
            rf"(?:[<>!]=|[<≤≥≠]){_COLUMN}|==?{_COLUMN}|>{_COLUMN}(?=.*(?:->|→|~))", _COMPARISON_ALONE),
    Mistake("misplaced-comparison", "IMPLIES", r"(?:>=|[≤≥])\s*\[(?![-+.]?\d)", _COMPARISON_ALONE),
    Mistake("misplaced-comparison", None, r"(?<=\*\]),(?=\s*(?:not\s*)?\[)", _COMPARISON_ALONE,
            only_after=r":=.*\]\s*[<>!=≤≥≠]+\s*\["),
    Mistake("misplaced-comparison", None, r"(?:[<>]=?|[≤≥])\s*\[?[-+.]?\d", _THRESHOLD),
    Mistake("misplaced-comparison", "TERM", r"[-+.]?\d", _THRESHOLD, only_after=r"\]\s*(?:[<>]=?|[≤≥])\s*$"),
    Mistake("wrong-keyword", "GIVEN", r"""(?i:(given|together)(?=\s*\[)|(groups|include)(?=\s*["']))""",
            "a keyword is written in small letters", lambda match: match[0].lower()),
    Mistake("wrong-keyword", "AFTER", r"(?i:after|follows|comes after)\b", "the keyword is `after`", "after"),
    Mistake("wrong-keyword", "AFTER", r"(?i:before|precedes)\b",
            "what comes later stands on the left, as in `[refund].[*] after [order].[*]`"),
    Mistake("wrong-keyword", "EACH", r"(?i:each|every)(?=\s*\[)", "the keyword is `each`", "each"),
    Mistake("wrong-keyword", "LATER", r"(?i:later|after|then|eventually)(?=\s*\[)",
            "what comes at a later step follows the word `later`", "later"),
    Mistake("wrong-keyword", "EARLIER", r"(?i:earlier|before|previously)(?=\s*\[)",
            "what comes at an earlier step follows the word `earlier`", "earlier"),
    Mistake("missing-time", "LATER", r"(?=\[[^\[\]]*\])",
            "after `each` or `;`, say when: `later`, `earlier` or `next`; the items of a row take commas"),
    Mistake("bad-limit", "AND", r"\s*(?i:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay)s?\b",
            "the units of time are `s`, `m`, `h` and `d`", lambda match: match[0].strip()[0].lower()),
    Mistake("wrong-keyword", "TOGETHER", _GO_TOGETHER,
            "a group or a list whose members go together follows the keyword `together`", _as_together),
    Mistake("wrong-keyword", "GOES_WITH", r"(?i:(?:all\s+)?(?:go(?:es)?\s+)?together)\b",
            "the keyword comes first, as in `together [dairy]` or `together [butter | curd | yogurt]`"),
    Mistake("wrong-keyword", "GOES_WITH", r"(?i:go(?:es)?\s+with)\b",
            "things that go together are joined by `~`", "~"),
    Mistake("wrong-keyword", "GROUPS", r"""(?i:group)(?=\s*["'])""", "the keyword is `groups`", "groups"),
    Mistake("wrong-arrow", "DEFINED_AS", r"::=|:\s+=|[≔≡]|=(?=\s*\[[^\]]*(?:\||\]\.)[^>→~]*$)",
            "a definition is written `:=`", ":="),
    Mistake("wrong-arrow", "GOES_WITH", r"<~+>|[∼≈～˜]", "things that go together are joined by `~`", "~"),
    Mistake("wrong-arrow", "IMPLIES", r"<[-=–—]+>|[⇔⟷]", "the arrow for both directions is `<->`", "<->"),
    Mistake("wrong-arrow", "IMPLIES", rf">(?={_COLUMN})",
            f"the arrow is `->`, and {_COMPARISON_ALONE}", "->"),
    Mistake("wrong-arrow", "IMPLIES", rf"{_ARROW}|>|(?i:then|implies)\b", "the arrow is `->`", "->"),
    Mistake("wrong-arrow", "IMPLIES", r"<-|<=|:-|←", "the arrow is `->`, with the conditions on its left"),
    Mistake("second-arrow", "$END", _ARROW, "a statement has one arrow; write a chain on several lines"),
    Mistake("missing-bracket", None,
            rf"\.?\s*\[{_NAME}*?(?<!\s)(?=\s*(?:(?:[,.]|\}}?\s*{_OPERATOR}(?:\s*not)?)[\s{{]*)?\[|[\s}}]*$)",
            "this `[` is not closed; a bracket inside a name is `\\[`", r"\g<0>]"),
    Mistake("missing-bracket", "TERM", r"[^\[\]{},\s][^\[\]{},]*\]", "this `]` has no `[`", r"[\g<0>"),
    Mistake("missing-bracket", "_COMMA", rf"[.=]\s*((?![>=]){_BARE})\]?{_ITEM_ENDS}",
            "a value stands in brackets: `[attribute].[value]`", r".[\1]"),
    Mistake("missing-dot", "_COMMA", r"(?:==?|:)\s*(?=\[)", "a dot joins an attribute and its value", "."),
    Mistake("missing-dot", "_COMMA", r"(?<=\])(?=\[[^\]]*\](?!\.))",
            "a dot or a comma is missing", "."),
    Mistake("missing-comma", "_COMMA", r"(?=\[)", "a comma is missing between two items", ", "),
    Mistake("missing-comma", "_COMMA", r"(?:(?i:and)\b|&&?|[;∧^+])(?=\s*\S)", "a comma joins items", ","),
    Mistake("misplaced-pattern", "_COMMA", r"(?i:or)\b|\|\|?|∨",
            "alternatives stand inside the brackets, as in `[hue].[red | blue]`, or on lines of their own"),
    Mistake("misplaced-not", None, r"(?i:unless|except|but not|without)\b",
            "an exception is a negated condition, as in `[bird], not [penguin] -> [flies]`"),
    Mistake("misplaced-not", "NOT", r"(?:(?i:not)\b|[!¬]|~(?=\[))\s*", "absence is written `not`", "not "),
    Mistake("second-arrow", "_COMMA", "~", "a statement has one `->` or `~`"),
    Mistake("misplaced-pattern", "_COMMA", ":=", "a definition names one item, at the start of its line"),
    Mistake("misplaced-not", "TERM", r"(?i:not)\b|[!¬~]",
            "`not` stands before one condition of a law or a definition, or directly after `->` or `~`, "
            "where it covers the whole right side"),
    Mistake("misplaced-pattern", "$END", r",(?=\s*\[)",
            "`together` takes one group, or a list such as `[tea | coffee | cocoa]`"),
    Mistake("stray-mark", "$END", r"[.;](?=\s*$)", "a statement ends with its line", ""),
    Mistake("bad-name", "NAME", r"([^\[\]{}:=]*[^\[\]{}:=\s])\s*:(?=\s*(?:[\[{]|->|→))",
            "a name is letters, digits and `_`, and starts with no digit",
            lambda match: re.sub(r"\W+|^(?=\d)", "_", match[1]) + ":"),
    Mistake("bare-item", "TERM", rf"(?=[\w\"']){_BARE}{_ITEM_ENDS}",
            "an item stands in brackets", _bracketed),
)  # fmt: skip

_STRAY_COMMA = Mistake("stray-mark", None, f",{_ITEM_ENDS}", "no item follows this comma", "")


def syntax_error(mismatch: Mismatch, line: Span, start: Start) -> Diagnostic:
    """The diagnostic of a line that leaves the grammar. Its fix mends every mistake on the line."""
    code = without_comment(line.source).rstrip()
    found = _recognise(code, mismatch)
    if found is None:
        unexpected = re.match(r"\w{1,30}|\[[^\[\]]{0,30}\]|<?->|.|", code[mismatch.position :])
        text = unexpected[0] if unexpected else ""
        span = line_part(line, mismatch.position, mismatch.position + len(text))
        message = f"expected {_either(mismatch.expected)}, found {f'`{text}`' if text else _WORDS['$END']}"
        return Diagnostic("syntax", "error", message, span)
    mistake, match = found
    span = line_part(line, *match.span())
    if (repaired := _repaired(code, start)) is None:
        return Diagnostic(mistake.code, "error", mistake.message, span)
    fix = Fix(f"Write {repaired.strip()}", line_part(line, 0, len(code)), repaired)
    return Diagnostic(mistake.code, "error", mistake.message, span, (f"write `{repaired.strip()}`",), fix)


def line_part(line: Span, start: int, stop: int) -> Span:
    """The span of `line.source[start:stop]`."""
    return Span(line.file, line.line, start + 1, stop + 1, line.source)


def _either(expected: frozenset[str]) -> str:
    """The terminals that could have stood at an error, in words: "a, b or c"."""
    *others, last = [words for terminal, words in _WORDS.items() if terminal in expected] or ["`:`"]
    return f"{', '.join(others)} or {last}" if others else last


def _recognise(code: str, mismatch: Mismatch) -> tuple[Mistake, re.Match[str]] | None:
    """The usual mistake that stands at the position of a mismatch, and its match, if there is one."""
    if len(code) > _LONGEST_REPAIRED_LINE:  # the patterns backtrack, and nobody typed this line
        return None
    before = len(code[: mismatch.position].rstrip())
    if before and (match := re.compile(_STRAY_COMMA.pattern).match(code, before - 1)):
        return _STRAY_COMMA, match
    for mistake in _MISTAKES:
        applies = mistake.wanted is None or mistake.wanted in mismatch.expected
        applies = applies and bool(re.search(mistake.only_after, code[: mismatch.position]))
        if applies and (match := re.compile(mistake.pattern).match(code, mismatch.position)):
            return mistake, match
    return None


def _repaired(code: str, start: Start) -> str | None:
    """`code` with one mistake after another mended, if that ends in a line of the grammar."""
    for _ in range(_MOST_REPAIRS):
        if not isinstance(mismatch := split_line(code, start), Mismatch):
            return code
        found = _recognise(without_comment(code).rstrip(), mismatch)
        if found is None or (repair := found[0].repair) is None:
            return None
        match = found[1]
        text = match.expand(repair) if isinstance(repair, str) else repair(match)
        before = code[: match.start()]
        code = (before.rstrip() if text.startswith(",") else before) + text + code[match.end() :]
    return None
