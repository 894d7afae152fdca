"""The language server: which request gets which answer."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from kbr.authoring.drafts import Draft
from kbr.authoring.symbols import Mention, Symbols
from kbr.knowledge.layout import laid_out
from kbr.lsp import answers
from kbr.lsp.positions import cursor_at, range_of, whole_text
from kbr.lsp.projects import Project, Projects
from kbr.messages.diagnostics import Span
from kbr.messages.errors import InputError, KnowledgeError
from kbr.version import __version__

_PAUSE = 0.02  # seconds; keystrokes that come closer together are checked as one


class KnowledgeServer(LanguageServer):
    """The server's state: the projects, and a checked draft of each open file since its last change."""

    def __init__(self) -> None:
        # Whole texts, since pygls would apply a partial change by lines that also break at a form feed.
        super().__init__("kbr", __version__, types.TextDocumentSyncKind.Full)
        self._projects = Projects(self._loaded_in_background)
        self.was_shut_down = False
        self._drafts: dict[str, Draft] = {}
        self._pending: asyncio.TimerHandle | None = None

    @property
    def codec(self) -> PositionCodec:
        return self.workspace.position_codec

    def text(self, uri: str) -> str:
        return self.workspace.get_text_document(uri).source

    def draft(self, uri: str) -> Draft:
        """The checked draft of a file, with the unsaved text of every open file."""
        if uri not in self._drafts:
            this = self.workspace.get_text_document(uri)
            opened = [*self.workspace.text_documents.values(), this]
            texts = {os.path.realpath(each.path): each.source for each in opened}
            project = self._project(uri)
            self._drafts[uri] = Draft(this.path, texts, project.run, project.settings.knowledge)
        return self._drafts[uri]

    def mention(self, uri: str, position: types.Position) -> tuple[Symbols, Mention | None]:
        """The symbols of a file, and the mention at a position in it if there is one."""
        draft = self.draft(uri)
        cursor = replace(cursor_at(self.text(uri), position, self.codec), file=draft.name)
        return draft.symbols, draft.symbols.at(cursor)

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri_of(span.file), range_of(span, self.codec))

    def uri_of(self, file: str) -> str:
        """The URI of a file, spelled as the editor spells it if the file is open."""
        real, opened = Path(file).resolve(), self.workspace.text_documents.values()
        return next((each.uri for each in opened if Path(each.path).resolve() == real), real.as_uri())

    def _project(self, uri: str) -> Project:
        """The project around a file. It also notes the event loop, to which loading reports back."""
        self._loop = asyncio.get_running_loop()
        return self._projects.around(Path(self.workspace.get_text_document(uri).path))

    def check_soon(self) -> None:
        """Check all open files after a short pause, since any of them may include the one that changed."""
        self._drafts.clear()
        if self._pending:
            self._pending.cancel()
        self._pending = asyncio.get_running_loop().call_later(_PAUSE, self._publish)

    def _publish(self) -> None:
        """Send the diagnostics of every open file to the editor."""
        for opened in self.workspace.text_documents.values():
            problems = self._project(opened.uri).problems
            found = [
                answers.diagnostic(each, self.codec) for each in self.draft(opened.uri).diagnostics(*problems)
            ]
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(opened.uri, found, opened.version)
            )

    def _loaded_in_background(self, project: Project) -> None:
        """Hand a project that its thread has loaded over to the event loop."""
        with suppress(RuntimeError):  # the loop is closed, since the server is ending
            self._loop.call_soon_threadsafe(self._loaded, project)

    def _loaded(self, project: Project) -> None:
        """Log how a project's data were read, and refresh what the editor shows."""
        for note in project.notes:
            self.window_log_message(types.LogMessageParams(types.MessageType.Info, note))
        self.check_soon()
        abilities = self.client_capabilities.workspace
        if abilities and abilities.inlay_hint and abilities.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)


server = KnowledgeServer()


@server.feature(types.SHUTDOWN)
def _shut_down(_: None) -> None:
    server.was_shut_down = True


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _changed(
    _: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams | types.DidSaveTextDocumentParams,
) -> None:
    server.check_soon()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
    server.check_soon()


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["[", "|"]))
def _complete(params: types.CompletionParams) -> types.CompletionList:
    uri = params.text_document.uri
    cursor = cursor_at(server.text(uri), params.position, server.codec)
    return answers.completion_list(server.draft(uri).completions(cursor), server.codec)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    return answers.hover(server.draft(params.text_document.uri), params.position.line, server.codec)


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
def _hints(params: types.InlayHintParams) -> list[types.InlayHint]:
    return list(answers.hints(server.draft(params.text_document.uri), _lines(params.range), server.codec))


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def _quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    return list(answers.quick_fixes(server.draft(uri), uri, _lines(params.range), server.codec))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.DefinitionParams) -> list[types.Location]:
    symbols, mention = server.mention(params.text_document.uri, params.position)
    return list(map(server.location, symbols.definitions(mention.symbol))) if mention else []


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(params: types.ReferenceParams) -> list[types.Location]:
    symbols, mention = server.mention(params.text_document.uri, params.position)
    found = symbols.references(mention.symbol) if mention else []
    wants_all = params.context.include_declaration
    return [server.location(each.span) for each in found if wants_all or each.role != "defines"]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
    symbols, mention = server.mention(params.text_document.uri, params.position)
    if mention is None:
        return None
    with _refusing():
        symbols.check_renamable(mention.symbol)
    return range_of(mention.span, server.codec)


@server.feature(types.TEXT_DOCUMENT_RENAME)
def _rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    symbols, mention = server.mention(params.text_document.uri, params.position)
    if mention is None:
        return None
    with _refusing():
        return answers.workspace_edit(
            symbols.renaming(mention.symbol, params.new_name), server.uri_of, server.codec
        )


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _format(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    text = server.text(params.text_document.uri)
    try:
        result = laid_out(text, params.text_document.uri)
    except KnowledgeError:  # the diagnostics already say why
        return []
    return [] if result == text else [types.TextEdit(whole_text(text, server.codec), result)]


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, answers.LEGEND)
def _colours(params: types.SemanticTokensParams) -> types.SemanticTokens:
    return answers.semantic_tokens(server.text(params.text_document.uri), server.codec)


@contextmanager
def _refusing() -> Iterator[None]:
    """Turn an InputError into a failed request, whose message the editor shows."""
    try:
        yield
    except InputError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None


def _lines(stretch: types.Range) -> range:
    """The numbers of the lines that a range touches."""
    return range(stretch.start.line, stretch.end.line + 1)
