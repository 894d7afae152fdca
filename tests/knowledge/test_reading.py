from contextlib import suppress

import pytest
from hypothesis import given
from lark import Lark, UnexpectedInput

from kbr.core.items import Item, format_rule
from kbr.io.knowledge import parse_knowledge, read_knowledge
from kbr.knowledge.lines import split_lines
from kbr.knowledge.reading import (
    parse_items,
    parse_rule,
    parse_rules,
    parse_template,
)
from kbr.knowledge.syntax import Mismatch, split_line
from kbr.messages.errors import InputError, KnowledgeError, OptionError
from kbr.runtime.resources import GRAMMAR
from tests.knowledge.texts import TOUR, edited, odd_items

PLAIN_LARK = Lark(GRAMMAR.read_text("utf-8"), parser="lalr", start="line")


def errors(parse, *arguments):
    with pytest.raises(KnowledgeError) as caught:
        parse(*arguments)
    return caught.value.diagnostics


def test_every_form_of_statement():
    knowledge = parse_knowledge(TOUR, "tour.kbr")
    assert [statement.label for statement in knowledge][1:4] == ["tour.kbr:2", "rich_repay", "tour.kbr:4"]
    assert str(knowledge[1]) == "[sex].[female], [unemployed].[no] -> [income].[high]"
    assert knowledge[1].comment == "braces"
    assert knowledge[4].both_ways
    assert knowledge[5].left == ()
    assert knowledge[6].left[0].values == ("husband", "wife")
    assert knowledge[8].right[0].is_wildcard
    assert knowledge[9].negated
    assert parse_knowledge(str(knowledge)).statements == knowledge.statements


@pytest.mark.parametrize("name", ["not", "include", "größe", "_1"])
def test_any_identifier_names_a_statement(name):
    assert parse_knowledge(f"{name} : [a] -> [b]")[0].name == name


def test_spans_point_at_the_terms():
    (statement,) = parse_knowledge("  x: [a] . [b#],\t[😀] -> [c]  # [d]")
    spans = [statement.span, *(term.span for term in statement.left + statement.right)]
    covered = [span.source[span.column - 1 : span.end_column - 1] for span in spans]
    assert covered == ["x: [a] . [b#],\t[😀] -> [c]", "[a] . [b#]", "[😀]", "[c]"]


@given(odd_items, odd_items)
def test_whatever_is_printed_reads_back(left, right):
    (statement,) = parse_knowledge(format_rule([left], [right]) + ' # "[')
    assert (statement.left[0].items, statement.right[0].items) == ((left,), (right,))


@given(edited())
def test_shapes_agree_with_lark_on_the_whole_line(text):
    for line in split_lines(text):
        parts = split_line(line)
        try:
            terms = list(PLAIN_LARK.parse(line).scan_values(lambda token: token.type == "TERM"))
        except UnexpectedInput:
            assert isinstance(parts, Mismatch)
        else:
            assert parts.pieces[1::2] == terms


@given(edited())
def test_quick_rules_agree_with_single_rules(text):
    for line in filter(lambda line: line.split("#")[0].strip(), split_lines(text)):
        try:
            expected = [parse_rule(line)]
        except KnowledgeError:
            with suppress(KnowledgeError):  # Only a file may hold a base rate, or a finding about a number.
                (rule,) = parse_rules(line, "rules.kbr")
                assert not rule.antecedent or ("~" in line and rule.consequent[0].is_wildcard)
        else:
            assert list(parse_rules(line, "rules.kbr")) == expected


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing yet"])
def test_a_file_may_say_nothing(text):
    assert len(parse_knowledge(text)) == 0


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, newline):
    path = tmp_path / "k.kbr"
    path.write_bytes(f"\ufeff[é]\t->\xa0[b]\u200b{newline}{newline}[\xa0c ] -> [d]".encode())
    found = [(statement.span.line, str(statement)) for statement in read_knowledge(path)]
    assert found == [(1, "[é] -> [b]"), (3, "[c] -> [d]")]


def test_unreadable_files(tmp_path):
    (tmp_path / "latin.kbr").write_bytes("[é] -> [b]".encode("latin-1"))
    for name, cause in [("latin.kbr", "UTF-8"), ("absent.kbr", "No such file"), (".", "directory")]:
        with pytest.raises(InputError, match=cause):
            read_knowledge(tmp_path / name)


def test_includes_are_relative_and_read_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "[shared]#.kbr").write_text("[s] -> [t]")
    (tmp_path / "lib" / "b.kbr").write_text('include "[shared]#.kbr"\n[b] -> [c]')
    (tmp_path / "a.kbr").write_text('[a] -> [b]\ninclude "lib/../lib/[shared]#.kbr"  # again\n[x] -> [y]')
    knowledge = read_knowledge("lib/b.kbr", "a.kbr", "./a.kbr")
    labels = ["lib/[shared]#.kbr:1", "lib/b.kbr:2", "a.kbr:1", "a.kbr:3"]
    assert [statement.label for statement in knowledge] == labels
    assert knowledge.files == ("lib/b.kbr", "lib/[shared]#.kbr", "a.kbr")


def test_bad_includes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.kbr").write_text('include "b.kbr"\ninclude "c.kbr"\ninclude "."\ninclude "\0"')
    (tmp_path / "b.kbr").write_text('include "a.kbr"')
    cycle, *others = errors(read_knowledge, "a.kbr")
    assert (str(cycle.span), cycle.message) == (
        "b.kbr:1:1",
        "the includes form a cycle: a.kbr -> b.kbr -> a.kbr",
    )
    assert [error.code for error in others] == ["unreadable-include"] * 3


def test_a_name_is_used_once():
    (error,) = errors(parse_knowledge, "x: [a] -> [b]\nx: [b] -> [c]")
    assert (error.code, error.span.line) == ("duplicate-name", 2)


def test_rules_are_sorted_and_distinct():
    assert (
        str(parse_rule("[b], [A].[1], [B], [age].[..9] -> not [z], [y]"))
        == "[b], [A].[1], [age].[..9] -> not [y], [z]"
    )
    assert parse_items("{[b], [a].[x]}") == (Item("", "b"), Item("a", "x"))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[a] -> [A]", "both-sides"),
        ("-> [a]", "empty-side"),
        ("[a] <-> [b]", "not-a-rule"),
        ("", "not-a-rule"),
        ("[a].[*] -> [b]", "misplaced-pattern"),
        ("[a | b] -> [c]", "misplaced-pattern"),
        ("[a] -> [b]\n[c] -> [d]", "missing-comma"),
    ],
)
def test_what_is_no_rule(text, code):
    assert errors(parse_rule, text)[0].code == code


def test_a_file_of_rules_may_hold_base_rates():
    rules = parse_rules("-> [a]\n{} → {[b]}\nusual: -> not [c]", "r")
    assert list(map(str, rules)) == ["-> [a]", "-> [b]", "-> not [c]"]
    (error,) = errors(list, parse_rules("-> [a | b]", "r"))
    assert (error.span.column, error.span.source) == (4, "-> [a | b]")


def test_added_knowledge_keeps_its_labels_apart():
    first, second = parse_knowledge("[a] -> [b]"), parse_knowledge("[c] -> [d]\n[e] -> [f]")
    total = first + second + parse_knowledge("[g] -> [h]") + first
    labels = ["<knowledge>:1", "<knowledge> (2):1", "<knowledge> (2):2", "<knowledge> (3):1"]
    assert [statement.label for statement in total] == labels
    assert total[1].left[0].span.file == "<knowledge> (2)"


def test_added_knowledge_is_as_if_read_together(tmp_path):
    one, other = tmp_path / "one.kbr", tmp_path / "other.kbr"
    (tmp_path / "base.kbr").write_text("shared: [a] -> [b]")
    one.write_text('include "base.kbr"\n[c] -> [d]')
    other.write_text('include "base.kbr"\n[e] -> [f]')
    assert read_knowledge(one) + read_knowledge(other) == read_knowledge(one, other)
    (error,) = errors(read_knowledge(one).__add__, parse_knowledge("shared: [x] -> [y]"))
    assert error.code == "duplicate-name"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.kbr").write_text("[a] -> [b]")
    assert len(read_knowledge("~/mine.kbr")) == len(parse_knowledge('include "~/mine.kbr"')) == 1


def test_text_and_paths_are_told_apart(tmp_path):
    with pytest.raises(OptionError, match="read_knowledge"):
        parse_knowledge(tmp_path)
    with pytest.raises(InputError, match="parse_knowledge"):
        read_knowledge("[a] -> [b]")


@pytest.mark.parametrize("before", [0, 5, 3000])
def test_a_long_line_is_shown_around_its_mistake(before):
    (error,) = errors(parse_knowledge, "[a], " * before + "[b] => " + "[c], " * 3000 + "[d]")
    _, source, carets = str(error).splitlines()
    assert len(source) < 200
    assert source[carets.index("^") :].startswith("=>")


def test_a_file_of_rules_keeps_case_apart():
    assert [str(rule) for rule in parse_rules("# head\n[Aa] -> [aa]  # count=2\n", "r")] == ["[Aa] -> [aa]"]


@pytest.mark.parametrize("text", ["->", "[a].[*] ->", "-> [a].[x | y]", "-> not", "[a] -> not [b].[*]"])
def test_templates_may_lack_a_side_and_hold_patterns(text):
    assert str(parse_template(text)) == text
