"""One version of an open file, reviewed, and in the editor's terms."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from lsprotocol import types
from pygls.workspace import PositionCodec

from kbr.authoring.checking.effects import Effect
from kbr.authoring.checking.review import review_statements, with_removals
from kbr.core.items import Item
from kbr.io.knowledge import Loader
from kbr.lsp.positions import range_of
from kbr.lsp.projects import Project
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import InputError
from kbr.messages.text import counted, percent

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_FADED = ("duplicate", "implied")
_TOP = Span("", 1, 1, 1)


class Document:
    """`texts` holds every open file, this one included, by real path."""

    def __init__(self, path: str, texts: Mapping[str, str], project: Project, codec: PositionCodec) -> None:
        self._path, self._codec = os.path.realpath(path), codec
        self._subject, self._problem = project.subject, project.problem
        loader = _loader_with(path, texts, project)
        self._review = review_statements(loader.knowledge, loader.errors, self._subject)
        files = self._review.knowledge.files
        self._name = next(name for name in files if os.path.realpath(name) == self._path)

    @cached_property
    def items(self) -> list[Item]:
        """Those of the data, then those that the knowledge concludes. Without data, all that it names."""
        known = list(self._subject.vocabulary)
        sides = (each.right if known else each.left + each.right for each in self._review.knowledge)
        return known + [item for side in sides for term in side for item in term.items]

    def diagnostics(self) -> list[types.Diagnostic]:
        """Its own. What is wrong elsewhere and affects it stands on the first line."""
        found, elsewhere = [], []
        for each in self._review.diagnostics:
            if each.span.file == self._name:
                found.append(each)
            elif each.severity == "error":
                elsewhere.append(Diagnostic(each.code, "error", f"{each.span}: {each.message}", _TOP))
        if self._problem:
            elsewhere.append(Diagnostic("settings", "warning", self._problem, _TOP))
        return list(map(self._diagnostic, elsewhere + found))

    def quick_fixes(self, uri: str, lines: range) -> Iterator[types.CodeAction]:
        for each in self._review.diagnostics:
            if each.fix and each.span.file == self._name and each.span.line - 1 in lines:
                edit = types.TextEdit(range_of(each.fix.span, self._codec), each.fix.text)
                yield types.CodeAction(
                    each.fix.title,
                    kind=types.CodeActionKind.QuickFix,
                    diagnostics=[self._diagnostic(each)],
                    edit=types.WorkspaceEdit(changes={uri: [edit]}),
                )

    def hints(self, lines: range) -> Iterator[types.InlayHint]:
        for effect in self._effects(lines):
            if notes := _in_brief(effect):
                end = range_of(effect.statement.span, self._codec).end
                yield types.InlayHint(end, ", ".join(notes), padding_left=True)

    def hover(self, line: int) -> types.Hover | None:
        for effect in self._effects(range(line, line + 1)):
            content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(self._in_full(effect)))
            return types.Hover(content, range_of(effect.statement.span, self._codec))
        return None

    @cached_property
    def _counted_effects(self) -> tuple[Effect, ...]:
        """These take a pruning, for which diagnostics and completion do not wait."""
        return with_removals(self._review, self._subject).effects

    def _effects(self, lines: range) -> Iterator[Effect]:
        for effect in self._counted_effects:
            if effect.statement.span.file == self._name and effect.statement.span.line - 1 in lines:
                yield effect

    def _in_full(self, effect: Effect) -> Iterator[str]:
        if self._subject.rules is not None:
            yield f"**Removes {effect.removes:,} of {counted(len(self._subject.rules), 'rule')}**"
        for part in effect.weakest:
            lines = [f"confidence {part.figure}, support {percent(part.support)}"]
            lines += ["**set aside**"] * part.set_aside
            lines += (f"against it: {_code(example)}" for example in part.counter_examples())
            yield "\n- ".join([_code(part), *lines])
        if stronger := len(effect.parts) - len(effect.weakest):
            yield f"and {counted(stronger, 'more part')}, none weaker"
        if not effect.parts:
            yield "It cannot be measured, and is used as written."

    def _diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        return types.Diagnostic(
            range_of(found.span, self._codec),
            "\n".join([found.message, *found.help]),
            severity=_SEVERITIES[found.severity],
            code=found.code,
            source="kbr",
            tags=[types.DiagnosticTag.Unnecessary] if found.code in _FADED else None,
        )


def _loader_with(path: str, texts: Mapping[str, str], project: Project) -> Loader:
    """The project's knowledge if this file is part of it, and otherwise this file by itself."""
    loader = Loader(texts)
    for file in project.settings.knowledge:
        with suppress(InputError):  # no fault of this file
            loader.add_file(file)
    if os.path.realpath(path) not in map(os.path.realpath, loader.knowledge.files):
        loader = Loader(texts)
        loader.add_file(path)
    return loader


def _in_brief(effect: Effect) -> list[str]:
    notes = [] if effect.removes is None else [f"removes {counted(effect.removes, 'rule')}"]
    if effect.parts and (weakest := effect.parts[0]).confidence < 1:
        notes.append(f"{'set aside at' if weakest.set_aside else 'holds for'} {percent(weakest.confidence)}")
    return notes


def _code(text: object) -> str:
    """A Markdown code span, in which users' names stay text."""
    fence = "`" + max(re.findall("`+", str(text)), key=len, default="")
    return f"{fence} {text} {fence}"
