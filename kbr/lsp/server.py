"""The language server: which request gets which answer."""

import asyncio
import os
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from kbr.knowledge.layout import laid_out
from kbr.lsp.colours import LEGEND, semantic_tokens
from kbr.lsp.completion import completions
from kbr.lsp.documents import Document
from kbr.lsp.positions import cursor_at, whole_text
from kbr.lsp.projects import Project, Projects
from kbr.messages.errors import KnowledgeError
from kbr.version import __version__

_PAUSE = 0.02  # seconds; keystrokes that come closer together are checked as one


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls would apply a partial change by lines that also break at a form feed.
        super().__init__("kbr", __version__, types.TextDocumentSyncKind.Full)
        self._projects = Projects(lambda project: self._loop.call_soon_threadsafe(self._loaded, project))
        self._documents: dict[str, Document] = {}
        self._pending: asyncio.TimerHandle | None = None

    @property
    def codec(self) -> PositionCodec:
        return self.workspace.position_codec

    def text(self, uri: str) -> str:
        return self.workspace.get_text_document(uri).source

    def document(self, uri: str) -> Document:
        if uri not in self._documents:
            self._loop = asyncio.get_running_loop()
            opened = [*self.workspace.text_documents.values(), this := self.workspace.get_text_document(uri)]
            texts = {os.path.realpath(each.path): each.source for each in opened}
            project = self._projects.around(Path(this.path))
            self._documents[uri] = Document(this.path, texts, project, self.codec)
        return self._documents[uri]

    def check_soon(self) -> None:
        """Any open file may include the one that changed, so all are checked."""
        self._documents.clear()
        if self._pending:
            self._pending.cancel()
        self._pending = asyncio.get_running_loop().call_later(_PAUSE, self._publish)

    def _publish(self) -> None:
        for opened in self.workspace.text_documents.values():
            found = self.document(opened.uri).diagnostics()
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(opened.uri, found, opened.version)
            )

    def _loaded(self, project: Project) -> None:
        for note in project.subject.notes:
            self.window_log_message(types.LogMessageParams(types.MessageType.Info, note))
        self.check_soon()
        abilities = self.client_capabilities.workspace
        if abilities and abilities.inlay_hint and abilities.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)


server = Server()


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
    return completions(cursor, server.document(uri).items, server.codec)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    return server.document(params.text_document.uri).hover(params.position.line)


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
def _hints(params: types.InlayHintParams) -> list[types.InlayHint]:
    return list(server.document(params.text_document.uri).hints(_lines(params.range)))


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def _quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    return list(server.document(uri).quick_fixes(uri, _lines(params.range)))


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _format(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    text = server.text(params.text_document.uri)
    try:
        result = laid_out(text, params.text_document.uri)
    except KnowledgeError:  # the diagnostics already say why
        return []
    return [] if result == text else [types.TextEdit(whole_text(text, server.codec), result)]


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, LEGEND)
def _colours(params: types.SemanticTokensParams) -> types.SemanticTokens:
    return semantic_tokens(server.text(params.text_document.uri), server.codec)


def _lines(stretch: types.Range) -> range:
    return range(stretch.start.line, stretch.end.line + 1)
