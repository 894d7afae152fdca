import asyncio
import json
import subprocess
import sys
from itertools import count

import pytest
import pytest_lsp
from hypothesis import given, settings
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

from tests.knowledge.texts import edited

pytestmark = pytest.mark.asyncio(loop_scope="module")

EVERYWHERE = types.Range(types.Position(0, 0), types.Position(99, 0))


@pytest_lsp.fixture(
    scope="module", config=ClientServerConfig(server_command=[sys.executable, "-m", "kbr", "lsp"])
)
async def client(lsp_client: LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    yield
    await lsp_client.shutdown_session()


class Buffer:
    """An open file, as an editor holds it."""

    def __init__(self, client, uri, text):
        self.client, self.uri, self.text, self.versions = client, uri, text, count(1)
        self.id = types.TextDocumentIdentifier(uri)
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "kbr", 0, text))
        )

    def write(self, text):
        self.text = text
        version = types.VersionedTextDocumentIdentifier(next(self.versions), self.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(version, [change]))

    async def shows(self, *codes):
        """The diagnostics, once they have these codes."""
        async with asyncio.timeout(120):
            while (found := self.client.diagnostics.get(self.uri)) is None or codes != tuple(
                d.code for d in found
            ):
                assert not self.client.messages  # how the server reports its own faults
                await asyncio.sleep(0.01)
        return found

    async def fixes(self):
        params = types.CodeActionParams(self.id, EVERYWHERE, types.CodeActionContext([]))
        return [
            action.edit.changes[self.uri][0]
            for action in await self.client.text_document_code_action_async(params)
        ]

    async def hints(self):
        hints = await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.id, EVERYWHERE))
        return [(hint.position.line, hint.position.character, hint.label) for hint in hints]

    async def hover(self, line):
        return await self.client.text_document_hover_async(
            types.HoverParams(self.id, types.Position(line, 1))
        )

    async def completions(self, line, character):
        params = types.CompletionParams(self.id, types.Position(line, character))
        return (await self.client.text_document_completion_async(params)).items

    async def definitions(self, line, character):
        params = types.DefinitionParams(self.id, types.Position(line, character))
        return places(await self.client.text_document_definition_async(params))

    async def references(self, line, character):
        params = types.ReferenceParams(types.ReferenceContext(True), self.id, types.Position(line, character))
        return places(await self.client.text_document_references_async(params))

    async def renaming(self, line, character, name):
        params = types.RenameParams(self.id, types.Position(line, character), name)
        return (await self.client.text_document_rename_async(params)).changes

    async def formatted(self):
        params = types.DocumentFormattingParams(self.id, types.FormattingOptions(4, True))
        return await self.client.text_document_formatting_async(params)

    async def colours(self):
        return (
            await self.client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(self.id))
        ).data


def places(locations):
    return [
        (each.uri.rsplit("/")[-1], each.range.start.line, each.range.start.character) for each in locations
    ]


def applied(edit, line):
    units = line.encode("utf-16-le")
    before, after = units[: 2 * edit.range.start.character], units[2 * edit.range.end.character :]
    return before.decode("utf-16-le") + edit.new_text + after.decode("utf-16-le")


@pytest.fixture
def open_file(client, tmp_path):
    buffers = []

    def open_(text, name="k.kbr"):
        buffers.append(Buffer(client, name if ":" in name else (tmp_path / name).as_uri(), text))
        return buffers[-1]

    yield open_
    for buffer in buffers:
        client.text_document_did_close(types.DidCloseTextDocumentParams(buffer.id))


@pytest.fixture
def with_loans(open_file, tmp_path, examples):
    """Opens a file once the data are mined."""
    (tmp_path / "kbr.toml").write_text(
        f"data = '{examples / 'loans.csv'}'\nsupport = 0.15\nconfidence = 0.75"
    )

    async def open_(text):
        buffer = open_file("-> [nonsense]")
        await buffer.shows("unknown-item")
        buffer.write(text)
        return buffer

    return open_


@pytest.mark.parametrize("name", ["k.kbr", "untitled:Untitled-1"])
async def test_diagnostics_follow_the_typing(open_file, name):
    buffer = open_file("# \x0c\r\n[😀] => [b]", name)
    (found,) = await buffer.shows("wrong-arrow")
    assert found.range == types.Range(types.Position(1, 5), types.Position(1, 7))
    (fix,) = await buffer.fixes()
    buffer.write(applied(fix, "[😀] => [b]"))
    await buffer.shows()
    assert buffer.text == "[😀] -> [b]"


async def test_an_unsaved_include_counts(open_file, tmp_path):
    (tmp_path / "base.kbr").write_text("[a] -> [b]")
    main, base = open_file('include "base.kbr"\n[a] -> [b]'), open_file("[a] -> [b]", "base.kbr")
    await main.shows("duplicate")
    base.write("[a] => [b]")
    (found,) = await main.shows("wrong-arrow")
    assert "base.kbr:1:5" in found.message


async def test_the_files_of_a_project_are_checked_together(open_file, tmp_path):
    (tmp_path / "first.kbr").write_text("[a] -> [b]")
    (tmp_path / "kbr.toml").write_text("knowledge = ['first.kbr', 'k.kbr']")
    (found,) = await open_file("[a] -> [b]").shows("duplicate")
    assert "first.kbr:1" in found.message
    await open_file("[a] -> [b]", "other.kbr").shows()


@pytest.mark.parametrize(
    ("toml", "cause"),
    [("suport = 1", "support"), ("data = 'absent.csv'", "absent.csv"), ("reduce = ['nonsense']", "nonsense")],
)
async def test_bad_settings_are_reported_and_checking_goes_on(open_file, tmp_path, toml, cause):
    (tmp_path / "kbr.toml").write_text(toml)
    problem, _ = await open_file("[a] -> [a]").shows("settings", "both-sides")
    assert cause in problem.message


@pytest.mark.parametrize(("data", "problems"), [("", []), ("data = 'absent.csv'", ["settings"])])
async def test_a_groups_file_may_have_the_encoding_of_the_settings(open_file, tmp_path, data, problems):
    (tmp_path / "kbr.toml").write_text(f"encoding = 'cp1252'\n{data}")
    (tmp_path / "kinds.csv").write_text("item,kind\ncafé,drink\nbun,food\n", "cp1252")
    await open_file('groups "kinds.csv"\n[a] -> [a]').shows(*problems, "both-sides")


async def test_hints_and_hover(with_loans):
    buffer = await with_loans("[income].[high] -> [loan].[yes]  # why\n\n[sex].[male] -> [loan].[yes]")
    assert await buffer.hints() == [
        (0, 31, "removes 17 rules"),
        (2, 28, "removes 0 rules, set aside at 57.1%"),
    ]
    assert "Removes 17 of 92 rules" in (await buffer.hover(0)).contents.value
    assert "row 4 has [loan].[no]" in (await buffer.hover(2)).contents.value
    assert await buffer.hover(1) is None


@pytest.mark.parametrize(
    ("line", "results"),
    [
        ("[inc^", ["[income].["]),
        ("[😀], [IN^c].[low]", ["[😀], [income].[low]"]),
        ("-> [loan].[^", ["-> [loan].[no]", "-> [loan].[yes]", "-> [loan].[*]"]),
        ("[balance].[low | m^ ] -> [x]", ["[balance].[low | medium ] -> [x]"]),
        ("[sex].[f^ -> [loan].[no]", ["[sex].[female] -> [loan].[no]"]),
        ("[loan].[no] ^", []),
        ("# [inc^", []),
    ],
)
async def test_completion(with_loans, line, results):
    buffer = await with_loans(line.replace("^", ""))
    offers = await buffer.completions(0, len(line.split("^")[0].encode("utf-16-le")) // 2)
    assert [applied(offer.text_edit, buffer.text) for offer in offers] == results


async def test_a_defined_item_is_followed_across_files(open_file, tmp_path):
    (tmp_path / "base.kbr").write_text("[dairy] := [butter | curd]")
    buffer = open_file(
        'include "base.kbr"\nn: [😀 | DAIRY ] ~ [tea]  # dairy\n[dairy].[x] -> [link]\n[link] -> [y]'
    )
    assert await buffer.definitions(1, 10) == [("base.kbr", 0, 1)]
    assert await buffer.definitions(3, 2) == [("k.kbr", 2, 16)]
    assert await buffer.references(1, 10) == [("base.kbr", 0, 1), ("k.kbr", 1, 9)]
    assert await buffer.references(1, 17) == []
    changes = await buffer.renaming(1, 10, "milk|ish")
    (there,), (here,) = changes[(tmp_path / "base.kbr").as_uri()], changes[buffer.uri]
    assert applied(there, "[dairy] := [butter | curd]") == "[milk\\|ish] := [butter | curd]"
    assert applied(here, buffer.text.split("\n")[1]) == "n: [😀 | milk\\|ish ] ~ [tea]  # dairy"
    (edit,) = (await buffer.renaming(1, 0, "drinks"))[buffer.uri]
    assert applied(edit, "n: [a]") == "drinks: [a]"


@pytest.mark.parametrize(
    ("text", "character", "name", "cause"),
    [
        ("[rich] := [income].[high]", 12, "pay", "from the data"),
        ("[rich] := [income].[high]", 2, "income=low", "taken"),
        ("[rich] := [income].[high]\n[rich] => [a]", 2, "wealthy", "errors first"),
        ("a: [x] -> [y]\nb: [y] -> [z]", 0, "b", "taken"),
        ("a: [x] -> [y]", 0, "two words", "letters"),
    ],
)
async def test_a_renaming_that_would_change_the_meaning_is_refused(with_loans, text, character, name, cause):
    with pytest.raises(JsonRpcException, match=cause):
        await (await with_loans(text)).renaming(0, character, name)


@pytest.mark.parametrize(("methods", "status"), [(["shutdown"], 0), ([], 1)])
async def test_the_exit_status_tells_whether_it_was_shut_down(methods, status):
    messages = [{"id": 0, "method": "initialize", "params": {"capabilities": {}}}]
    messages += [*({"id": 1, "method": method} for method in methods), {"method": "exit"}]
    bodies = (json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    ended = subprocess.run([sys.executable, "-m", "kbr", "lsp"], input=sent, capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (status, b"")


async def test_formatting(open_file):
    buffer = open_file("[a]->[b]\n\n\n[😀]->[c]")
    (edit,) = await buffer.formatted()
    assert (edit.new_text, edit.range.end) == ("[a] -> [b]\n\n[😀] -> [c]\n", types.Position(3, 9))
    buffer.write("[a]=>[b]")
    assert not await buffer.formatted()


async def test_colours(open_file):
    data = await open_file("\n[😀].[b] -> [c]").colours()
    assert [tuple(data[start : start + 3]) for start in range(0, len(data), 5)] == [
        *[(1, 1, 2), (0, 5, 1), (0, 3, 2), (0, 4, 1)]
    ]


async def test_random_edits_never_crash_the_server(with_loans):
    texts = []
    settings(max_examples=40)(given(edited())(lambda text: texts.append(text)))()
    buffer = await with_loans("")
    for number, text in enumerate(texts):
        buffer.write(text)
        line = number % 15
        asked = [buffer.hints(), buffer.fixes(), buffer.hover(line), buffer.completions(line, number)]
        await asyncio.gather(*asked, buffer.formatted(), buffer.colours())
    buffer.write("[income].[high] -> [loan].[yes]")
    assert await buffer.hints() == [(0, 31, "removes 17 rules")]


async def test_diagnostics_do_not_wait_for_the_pruning(with_loans):
    buffer = await with_loans("[balance].[medium] -> not [sex].[female], [loan].[yes]")
    await buffer.shows()  # `kbr check` would note that it removes nothing
    assert [label for _, _, label in await buffer.hints()] == ["removes 0 rules"]
