import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import Atoms, ground
from kbr.knowledge.names import unmatched
from kbr.knowledge.reading import parse_items, parse_terms
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import nearest

VOCABULARY = Vocabulary.of(
    parse_items(
        "[age].[5], [age].[17..28], [age].[29..90], [income].[high], [income].[low], [whole milk], "
        r"[Straße].[é], [size].[\[1,3)], [size].[\[3,9\]]"
    )
)


def written_out(text):
    theory = ground(parse_knowledge(text), VOCABULARY)
    return [theory.spell(implication) for implication in theory.implications]


def problems(text, from_data=True):
    found = unmatched(parse_knowledge(text), VOCABULARY, from_data)
    return [(diagnostic.code, diagnostic.fix and diagnostic.fix.text) for diagnostic in found]


@pytest.mark.parametrize(
    ("text", "implications"),
    [
        ("[a] <-> [b], [c]", ["[a] -> [b], [c]", "[b], [c] -> [a]"]),
        ("[a | b | A], [c | d] -> [e]", [f"[{x}], [{y}] -> [e]" for x in "ab" for y in "cd"]),
        ("[a], [A] -> [a], [b], [b]", ["[a] -> [a], [b]"]),
        ("[STRASSE].[E\u0301] -> not [income=HIGH]", ["[Straße].[é] -> not [income].[high]"]),
        ("[age].[..28] -> [y]", ["[age].[..28] -> [y]", "[age].[5] -> [y]", "[age].[17..28] -> [y]"]),
        ("[age].[20..30] -> [y]", ["[age].[20..30] -> [y]"]),
        ("[n].[1..] -> [y]\n-> [n].[2]", ["[n].[1..] -> [y]", "[n].[2] -> [y]", "-> [n].[2]"]),
        ("[y] -> [age].[..28]", ["[y] -> [age].[..28]"]),
        ("[Age].[*] -> [age].[*]", ["[Age].[*] -> [Age].[*]"]),
    ],
)
def test_abbreviations_are_written_out(text, implications):
    assert written_out(text) == implications


@given(st.lists(st.lists(st.integers(-9, 9), min_size=2, max_size=2).map(sorted), min_size=1), st.data())
def test_a_range_takes_in_what_lies_inside(bins, data):
    low, high = data.draw(st.integers(-9, 9)), data.draw(st.integers(-9, 9))
    named = {Item("n", f"{a}..{b}" if a < b else str(a)): (a, b) for a, b in bins}
    vocabulary = Vocabulary.of(named)
    found = vocabulary.items(Atoms(vocabulary, Knowledge()).matching(*parse_terms(f"[n].[{low}..{high}]")))
    assert set(found) == {item for item, (a, b) in named.items() if low <= a and b <= high}


def test_a_wildcard_matches_every_value():
    assert Atoms(VOCABULARY, Knowledge()).matching(*parse_terms("[INCOME].[*]")) == (
        *VOCABULARY.values_of("income"),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[incme].[hgh] -> [whole milk]", [("unknown-attribute", "[income].[high]")]),
        ("[income].[low | hgih] -> [whole milk]", [("unknown-value", "[income].[low | high]")]),
        (
            "[incme].[*] -> [whole mlk]",
            [("unknown-attribute", "[income].[*]"), ("unknown-item", "[whole milk]")],
        ),
        ("-> [high]", [("unknown-item", "[income].[high]")]),
        ("-> [age].[55]", [("unknown-value", None)]),
        ("[age].[..20] -> [whole milk]", [("range-splits-bin", None)]),
        ("[age].[100..] -> [whole milk]", [("empty-range", None)]),
        ("[age].[..28], [size].[3..] -> [age].[17..28]", []),
        ("-> [age].[..28]", [("range-on-right", None)]),
        ("[age].[100..200] <-> [whole milk]", [("range-on-right", None)]),
        ("[income].[high] -> [rich]\n[rich] -> [whole milk]", []),
        ("[income].[*] -> [x].[*]\n[x].[*] -> [age].[*]", []),
        ("[whole milk] -> [x].[3]\n[x].[1..5] -> [income].[low]", []),
        ("[income].[high] <-> [zzz]", [("unknown-item", None)]),
        ("[whole milk] -> not [zzz]\n[zzz] -> [income].[low]", [("unknown-item", None)] * 2),
    ],
)
def test_names_that_match_nothing(text, expected):
    assert problems(text) == expected


def test_rules_need_not_show_every_bin():
    assert problems("-> [age].[100..200]", from_data=False) == [("empty-range", None)]
    assert problems("-> [age].[..28]", from_data=False) == [("range-on-right", None)]


def test_rules_need_not_show_every_item():
    assert problems("[soy milk] -> [whole mlk]", from_data=False) == [
        ("unknown-item", None),
        ("unknown-item", "[whole milk]"),
    ]


@pytest.mark.parametrize(
    ("term", "labels", "guess", "fix"),
    [
        ("[a].[wed]", "a=unwed a=wed-abroad a=wed-here", "one of [a].[wed-abroad], [a].[wed-here]", None),
        ("[a].[married]", "a=unmarried a=married-to-a-civilian", *["[a].[married-to-a-civilian]"] * 2),
        ("[sex].[M]", "sex=Female sex=Male", "[sex].[Male]", "[sex].[Male]"),
        ("[job].[employed]", "job=unemployed job=busy", "[job].[unemployed]", None),
        ("[employed].[yes]", "unemployed=yes", "[unemployed].[yes]", None),
        ("[pay].[<50K]", "pay=>50K", "[pay].[>50K]", None),
        ("[income].[high]", "income_high income_low", "[income_high]", "[income_high]"),
        ("[income].[high | low]", "income_high income_low", "[income_high]", None),
    ],
)
def test_no_fix_is_offered_that_may_mean_something_else(term, labels, guess, fix):
    vocabulary = Vocabulary.of(map(Item.from_label, labels.split()))
    found = unmatched(parse_knowledge(f"{term} -> [zzz]"), vocabulary, True)[0]
    assert (found.help[0], found.fix and found.fix.text) == (f"did you mean {guess}?", fix)


def test_a_shortened_name_is_not_taken_for_its_opposite():
    assert nearest("married", ["Never-married", "Married-civ-spouse"]) is None


def test_a_value_that_the_rules_lack_is_not_taken_for_its_opposite():
    (found,) = unmatched(parse_knowledge("-> [sex].[female]"), Vocabulary.of([Item("sex", "male")]), False)
    assert found.help == ("[sex] has male",)
