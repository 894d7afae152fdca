"""What a draft knows, in the records of the protocol."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from lsprotocol import types
from pygls.workspace import PositionCodec
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from kbr.authoring.completion import Completions
from kbr.authoring.counter_examples import counter_examples
from kbr.authoring.drafts import Draft, in_brief
from kbr.knowledge.highlighting import KbrLexer
from kbr.knowledge.lines import split_lines
from kbr.knowledge.statements import Law
from kbr.lsp.positions import range_of, units
from kbr.messages.diagnostics import Diagnostic, Fix
from kbr.messages.text import counted, percent
from kbr.pruning.effects import StatementEffect

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_FADED = ("duplicate", "implied")
_KINDS = {
    Comment.Single: "comment",
    Keyword: "keyword",
    Name.Label: "function",
    Name.Attribute: "property",
    String: "enumMember",
    String.Double: "string",
    Number: "number",
    Operator: "operator",
}
_NUMBERS = {token: number for number, token in enumerate(_KINDS)}

LEGEND = types.SemanticTokensLegend(token_types=list(_KINDS.values()), token_modifiers=[])


def diagnostic(found: Diagnostic, codec: PositionCodec) -> types.Diagnostic:
    """One of kbr's diagnostics as the protocol's. Its help lines follow its message."""
    return types.Diagnostic(
        range_of(found.span, codec),
        "\n".join([found.message, *found.help]),
        severity=_SEVERITIES[found.severity],
        code=found.code,
        source="kbr",
        tags=[types.DiagnosticTag.Unnecessary] if found.code in _FADED else None,
    )


def quick_fixes(draft: Draft, uri: str, lines: range, codec: PositionCodec) -> Iterator[types.CodeAction]:
    """An action for each fix that the diagnostics on some lines, counted from 0, offer."""
    for each in draft.diagnostics():
        if each.fix and each.span.line - 1 in lines:
            yield types.CodeAction(
                each.fix.title,
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[diagnostic(each, codec)],
                edit=workspace_edit([each.fix], lambda _: uri, codec),
            )


def workspace_edit(
    fixes: Iterable[Fix], uri_of: Callable[[str], str], codec: PositionCodec
) -> types.WorkspaceEdit:
    """Some fixes as one edit. `uri_of` gives the editor's name for a file."""
    by_file = defaultdict(list)
    for fix in fixes:
        by_file[fix.span.file].append(types.TextEdit(range_of(fix.span, codec), fix.text))
    return types.WorkspaceEdit(changes={uri_of(file): edits for file, edits in by_file.items()})


def completion_list(found: Completions, codec: PositionCodec) -> types.CompletionList:
    """The offers for a cursor as the protocol's list."""
    edited = range_of(found.span, codec)
    kinds = {
        "attribute": types.CompletionItemKind.Field,
        "value": types.CompletionItemKind.EnumMember,
        "keyword": types.CompletionItemKind.Keyword,
    }
    items = [
        types.CompletionItem(name, kind=kinds[kind], text_edit=types.TextEdit(edited, text))
        for name, kind, text in found.offers
    ]
    return types.CompletionList(is_incomplete=found.is_partial, items=items)


def hints(draft: Draft, lines: range, codec: PositionCodec) -> Iterator[types.InlayHint]:
    """A hint at the end of each statement on some lines: what it removes, and how well it holds."""
    for effect in draft.effects:
        if effect.statement.span.line - 1 in lines and (text := in_brief(effect)):
            yield types.InlayHint(range_of(effect.statement.span, codec).end, text, padding_left=True)


def hover(draft: Draft, line: int, codec: PositionCodec) -> types.Hover | None:
    """The figures of the statement on a line, counted from 0, in Markdown."""
    for effect in draft.effects:
        if effect.statement.span.line - 1 == line:
            paragraphs = list(_in_full(effect, draft.counted.rule_count))
            tendencies = draft.counted.tendencies_of(effect.statement)
            paragraphs += (f"{_code(each.case)}\n- {each.figure}" for each in tendencies)
            text = "\n\n".join(paragraphs)
            content = types.MarkupContent(types.MarkupKind.Markdown, text)
            return types.Hover(content, range_of(effect.statement.span, codec))
    return None


def semantic_tokens(text: str, codec: PositionCodec) -> types.SemanticTokens:
    """The colours of a text, as the protocol encodes them.

    Each token is five numbers: its line and its start, both counted from the token before, and its length,
    type and modifiers.
    """
    lexer = KbrLexer()
    data: list[int] = []
    last_line = 0
    for line, source in enumerate(split_lines(text)):
        start = last_start = 0
        for _, token, part in lexer.get_tokens_unprocessed(source):
            length = units(part, codec)
            if token in _NUMBERS:
                data += [line - last_line, start - last_start, length, _NUMBERS[token], 0]
                last_line, last_start = line, start
            start += length
    return types.SemanticTokens(data)


def _in_full(effect: StatementEffect, rule_count: int | None) -> Iterator[str]:
    """The paragraphs about a statement: the rules that it removes, and then its weakest parts."""
    if rule_count is not None:
        yield f"**Removes {effect.removes:,} of {counted(rule_count, 'rule')}**"
    for part in effect.weakest:
        lines = [f"confidence {part.figure}, support {percent(part.support)}"]
        lines += ["**set aside**"] * part.set_aside
        lines += (f"against it: {_code(example)}" for example in counter_examples(part))
        yield "\n- ".join([_code(part), *lines])
    if stronger := len(effect.parts) - len(effect.weakest):
        yield f"and {counted(stronger, 'more part')}, none weaker"
    if not effect.parts and isinstance(effect.statement, Law):
        yield "It cannot be measured, and is used as written."


def _code(text: object) -> str:
    """A Markdown code span, in which users' names stay text."""
    fence = "`" + max(re.findall("`+", str(text)), key=len, default="")
    return f"{fence} {text} {fence}"
