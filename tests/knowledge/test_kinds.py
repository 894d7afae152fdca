"""Tendencies, definitions and groups, as they are written and as `discover` gets them."""

import pytest
from pygments.token import Keyword, Name, Operator

import kbr
from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import ground
from kbr.knowledge.highlighting import KbrLexer
from kbr.knowledge.links import Precedence, Sign, links_of
from kbr.knowledge.reading import parse_items, parse_rule
from kbr.knowledge.statements import After, Definition, Given, GroupsFile, Law, Tendency, Together
from kbr.messages.errors import KnowledgeError

SHELVES = "item,shelf,floor\nbutter,dairy,fresh\ncurd,dairy,fresh\npears,fruit,fresh\nbeer,drinks,\n"
ITEMS = parse_items(
    "[butter], [curd], [pears], [beer], [dairy], [old], [age].[20], [age].[70], [shop].[a], [shop].[b]"
)


@pytest.fixture(autouse=True)
def shelves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shelves.csv").write_text(SHELVES)


@pytest.mark.parametrize(
    ("text", "kind", "canonical"),
    [
        ("{[a],[b].[*]}~[c|d]", Tendency, "[a], [b].[*] ~ [c | d]"),
        ("[a]~not[c|d]", Tendency, "[a] ~ not [c | d]"),
        ("[a]~not[c].[*]", Tendency, "[a] ~ not [c].[*]"),
        ("after:[a].[*]after[b]", After, "after: [a].[*] after [b]"),
        ("[old]:=[age].[65..],[b]", Definition, "[old] := [age].[65..], [b]"),
        ('groups"shelves.csv"', GroupsFile, 'groups "shelves.csv"'),
        ("t:together[a|b]", Together, "t: together [a | b]"),
        ("given{[a].[*],[b]}", Given, "given [a].[*], [b]"),
        ("given:[a]->[b]", Law, "given: [a] -> [b]"),
        ("together : ->[b]", Law, "together: -> [b]"),
        ("groups:[~:=]->[given]", Law, "groups: [~:=] -> [given]"),
    ],
)
def test_each_kind_is_read_and_laid_out(text, kind, canonical):
    (statement,) = kbr.parse_knowledge(text)
    assert type(statement) is kind
    assert kbr.format_knowledge(text) == kbr.format_knowledge(text, minimize=True) == canonical + "\n"
    assert list(kbr.parse_knowledge(canonical)) == [statement]


@pytest.mark.parametrize(
    ("text", "code", "mended"),
    [
        ("dairy := [a | b]", "bare-item", "[dairy] := [a | b]"),
        ("[dairy] = [a | b]", "wrong-arrow", "[dairy] := [a | b]"),
        ("smoker ~ ill", "bare-item", "[smoker] ~ [ill]"),
        ("[a] ≈ [b]", "wrong-arrow", "[a] ~ [b]"),
        ("Given [a].[*]", "wrong-keyword", "given [a].[*]"),
        ("groups shelves.csv", "unquoted-path", 'groups "shelves.csv"'),
        ("~[a] -> [b]", "misplaced-not", "not [a] -> [b]"),
        ("[a] ~ [b] ~ [c]", "second-arrow", None),
        ("together [a], [b]", "misplaced-pattern", None),
        ("[a | b] := [c]", "misplaced-pattern", None),
        ("[a] := [b]\n[A] := [c]", "defined-twice", None),
        ('groups "shelves.csv"\n[shelf].[fruit] := [c]', "defined-twice", None),
        ("[a] := [b | c]\n[c] := [d], [a]", "definition-cycle", None),
        ("[k].[a] := [k].[*]", "definition-cycle", None),
        ('groups "shelves.csv"\n[curd] := [shelf].[dairy]', "definition-cycle", None),
        ('groups "absent.csv"', "unreadable-groups", None),
    ],
)
def test_mistakes(text, code, mended):
    with pytest.raises(KnowledgeError) as caught:
        kbr.parse_knowledge(text)
    (found,) = caught.value.diagnostics
    assert (found.code, found.fix and found.fix.text) == (code, mended)


@pytest.mark.parametrize("text", ["[a] ~ [b]", "[a] := [b]", "given [a]"])
def test_only_an_implication_is_a_rule(text):
    with pytest.raises(KnowledgeError, match="not-a-rule"):
        parse_rule(text)


def test_the_lexer_tells_a_keyword_from_a_name():
    tokens = {
        (text, token) for token, text in KbrLexer().get_tokens("given: [a] ~ [b]\ngiven [c]\n[d] := [e]")
    }
    assert {("given", Name.Label), ("given", Keyword), ("~", Operator), (":=", Operator)} <= tokens


def test_a_minimal_cover_finds_the_groups_of_an_include(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "a.kbr").write_text('groups "../shelves.csv"\n[shelf].[dairy] -> [x]')
    cover = kbr.format_knowledge('include "more/a.kbr"\n[curd] -> [x]\n[a] ~ [b]\n[b] ~ [a]', minimize=True)
    assert cover == 'groups "shelves.csv"\n[shelf].[dairy] -> [x]\n[a] ~ [b]\n'


def links(text):
    vocabulary = Vocabulary.of(ITEMS)
    found = links_of(ground(kbr.parse_knowledge(f'groups "shelves.csv"\n{text}'), vocabulary))

    def named(items, attributes=()):
        return " ".join(sorted([*(item.label for item in vocabulary.items(items)), *attributes]))

    return (
        sorted(named(link.items, link.attributes) for link in found.links),
        sorted(named(group.items) for group in found.together),
        [named(group.items) for group in found.given],
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[beer], [curd] -> [pears], [old]", (["beer curd old", "beer curd pears"], [], [])),
        ("[beer] -> not [curd]\n[beer] -> [unknown]", (["beer curd"], [], [])),
        ("[age].[*] -> [shop].[*]\n[age].[65..] ~ [shop].[*]", (["age shop", "age=70 shop"], [], [])),
        ("[shelf].[dairy] ~ [beer]", (["beer butter", "beer curd"], [], [])),
        ("[old] := [age].[65..]", (["age old", "age=70 old"], [], [])),
        (
            "[dairy] := [butter | curd]\ntogether [dairy]",
            (["butter dairy", "curd dairy"], ["butter curd"], []),
        ),
        ("together [shelf].[*]\ntogether [floor].[fresh]", ([], ["butter curd", "butter curd pears"], [])),
        ("given [shop].[*], [beer]", ([], [], ["shop=a shop=b", "beer"])),
    ],
)
def test_links(text, expected):
    assert links(text) == expected


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("[beer] -> [curd]", Sign.POSITIVE),
        ("[beer] ~ [curd]", Sign.POSITIVE),
        ("[beer] -> not [curd]", Sign.NEGATIVE),
        ("[beer] ~ not [curd]", Sign.NEGATIVE),
        ("[age].[*] ~ [curd]", Sign.EITHER),
        ("not [beer] -> [curd]", Sign.NEGATIVE),
    ],
)
def test_a_link_has_a_sign_and_a_conclusion(text, sign):
    vocabulary = Vocabulary.of(ITEMS)
    (link,) = links_of(ground(kbr.parse_knowledge(text), vocabulary)).links
    assert (link.sign, vocabulary[link.conclusion]) == (sign, Item("", "curd"))


def test_after_is_a_link_that_says_which_part_is_later():
    vocabulary = Vocabulary.of(ITEMS)
    found = links_of(ground(kbr.parse_knowledge("[Shop].[*] after [age].[*]"), vocabulary))
    assert found.after == (Precedence("shop", "age", 0),)
    assert [(link.attributes, link.sign) for link in found.links] == [({"shop", "age"}, Sign.EITHER)]


def test_avoidance_prunes_the_negative_rules_and_no_other():
    baskets = [["a", "c"]] * 20 + [["b", "c"]] * 20 + [["a", "b"]]
    rules = kbr.mine(baskets, min_count=1, confidence=0, max_length=2, negative=True)
    knowledge = kbr.parse_knowledge("rivals: [a] ~ not [b]")
    result = kbr.prune(rules, knowledge)
    assert sorted(map(str, result.pruned)) == ["[a] -> not [b]", "[b] -> not [a]"]
    assert "known to avoid each other, by rivals" in str(kbr.why("[b] -> not [a]", knowledge))


def test_check_says_when_the_data_reverse_an_avoidance():
    baskets = [["a", "b"]] * 20 + [["c"]] * 20
    review = kbr.check(kbr.parse_knowledge("[a] ~ not [b]\n[a] ~ not [c]"), data=baskets)
    assert [each.span.line for each in review.diagnostics if each.code == "surprise"] == [1]


def test_a_group_holds_the_groups_that_lie_inside_it():
    knowledge = kbr.parse_knowledge('groups "shelves.csv"')
    inside = [
        item.value for item in knowledge.groups.members(Item("floor", "FRESH")) if item.attribute == "shelf"
    ]
    assert inside == ["dairy", "fruit"]
