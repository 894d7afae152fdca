from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from kbr.authoring.checking import reasoner
from kbr.authoring.checking.contradictions import contradictions
from kbr.authoring.checking.implied import implied_statements, minimal_cover
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from kbr.knowledge.statements import Knowledge
from tests import naive
from tests.strategies import VOCABULARY, statements

sides = st.lists(
    st.sampled_from(["[p]", "[q]", "[r]", "[s]", "[t]", "[u]", "[a].[1]"]), min_size=1, max_size=2
)
equivalences = st.builds(lambda left, right: f"{', '.join(left)} <-> {', '.join(right)}", sides, sides)
knowledge_texts = st.lists(statements() | equivalences, max_size=8).map("\n".join)


def implications(statements):
    return naive.implications_of(ground(Knowledge(tuple(statements)), VOCABULARY))


def follows(claim, others):
    """A wildcard on the left stands for some value, of which nothing more is known."""
    left, right, negated = claim
    start = frozenset(item._replace(value=item.value or "some") for item in left)
    if negated:
        return bool(naive.denied(start, right, others, by_rivals=False))
    return right <= naive.closure(start, others, set())


def all_follow(statements, others):
    return all(follows(claim, implications(others)) for claim in implications(statements))


@given(text=knowledge_texts)
def test_implied_statements_follow_from_the_rest_and_no_other_does(text, both_modes):
    knowledge = parse_knowledge(text)
    found = implied_statements(ground(knowledge, VOCABULARY))
    rest = [s for index, s in enumerate(knowledge) if index not in found and not all_follow([s], [])]
    assert all_follow(knowledge, rest)
    assert not any(all_follow([s], rest[:place] + rest[place + 1 :]) for place, s in enumerate(rest))


@given(knowledge_texts)
def test_a_minimal_cover_is_equivalent_and_has_nothing_to_spare(text):
    knowledge = parse_knowledge(text)
    cover = parse_knowledge(str(minimal_cover(knowledge)))
    assert all_follow(knowledge, cover)
    assert all_follow(cover, knowledge)
    parts = [
        (left, part, negated)
        for left, right, negated in implications(cover)
        for part in ([right] if negated else [frozenset([item]) for item in right])
    ]
    for place, (left, right, negated) in enumerate(parts):
        assert not follows(parts[place], parts[:place] + parts[place + 1 :])
        assert not any(follows((left - {item}, right, negated), parts) for item in left)


def has_two_values(items):
    values = [item.attribute for item in items if item.attribute and item.value]
    return len(values) > len(set(values))


@given(knowledge_texts)
def test_a_contradiction_is_found_whenever_a_left_side_leads_to_one(text):
    theory = ground(parse_knowledge(text), VOCABULARY)
    known = naive.implications_of(theory)
    closures = [naive.closure(left, known, set()) for left, _, _ in known if not has_two_values(left)]
    expected = any(has_two_values(items) or naive.denied(items, items, known) for items in closures)
    assert any(found.code == "contradiction" for found in contradictions(theory)) == expected


@given(knowledge_texts)
def test_lists_that_are_not_multiplied_out_give_the_same_findings(text):
    theory = ground(parse_knowledge(text), VOCABULARY)

    def findings():
        return list(implied_statements(theory)), any(
            each.code == "contradiction" for each in contradictions(theory)
        )

    with patch.object(reasoner, "_MOST_MULTIPLIED", 1):
        factored = findings()
    assert factored == findings()


def test_five_lists_of_ten_are_reasoned_about_as_fifty_one_implications():
    values = " | ".join("abcdefghij")
    line = ", ".join(f"[n{place}].[{values}]" for place in range(5)) + " -> [p]"
    assert len(reasoner.Reasoner(ground(parse_knowledge(line), VOCABULARY)).theory.implications) == 51
