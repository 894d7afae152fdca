import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.items import format_rule
from kbr.knowledge.templates import select
from kbr.messages.errors import KnowledgeError, OptionError
from tests import strategies
from tests.io.rules.samples import table_of

RULES = table_of(
    [
        "[milk] -> [bread]",
        "[bread] -> [milk]",
        "[age].[17..28], [milk] -> [loan].[no]",
        "[age].[60] -> [loan].[yes], [milk]",
        "[beer] -> not [milk]",
    ]
)


@pytest.mark.parametrize(
    ("template", "chosen"),
    [
        ("-> [milk]", [1, 3]),
        ("[MILK] ->", [0, 2]),
        ("[milk]", [0, 1, 2, 3, 4]),
        ("[milk], [bread]", [0, 1]),
        ("[milk] <-> [bread]", [0, 1]),
        ("-> [loan].[*]", [2, 3]),
        ("[age].[..30] ->", [2]),
        ("[beer | bread] ->", [1, 4]),
        ("-> [loan=yes]", [3]),
        ("-> not [milk]", [4]),
    ],
)
def test_what_a_template_fits(template, chosen):
    assert np.flatnonzero(select(RULES, [template], [])).tolist() == chosen
    assert np.flatnonzero(~select(RULES, [], [template])).tolist() == chosen


def test_any_only_and_no_exclude():
    assert select(RULES, ["[milk] ->", "[beer] ->"], ["[age].[*]"]).tolist() == [
        True,
        False,
        False,
        False,
        True,
    ]
    assert select(RULES, [], []).all()


def test_a_misspelt_item_is_pointed_out(capsys):
    assert select(RULES, [], ["-> [mlik]"]).all()
    assert capsys.readouterr().err == "[mlik] in a template matches no item. Did you mean [milk]?\n"


@pytest.mark.parametrize("template", ["milk", "[milk", "[a] -> [b] -> [c]", ""])
def test_a_malformed_template_is_refused(template):
    with pytest.raises(KnowledgeError):
        select(RULES, [template], [])


terms = st.sampled_from(strategies.ITEMS + strategies.WILDCARDS)


@given(
    st.lists(strategies.rules(), max_size=10),
    st.lists(terms, max_size=2),
    st.lists(terms, min_size=1, max_size=2),
    st.booleans(),
)
def test_against_the_definition(rules, left, right, negated):
    def fits(wanted, side):
        return all(any(term in (item, item.wildcard(item.attribute)) for item in side) for term in wanted)

    negated &= not any(term.is_wildcard for term in right)
    expected = [fits(left, x) and fits(right, y) and negated == is_negated for x, y, is_negated in rules]
    assert select(strategies.rule_table(rules), [format_rule(left, right, negated)], []).tolist() == expected


@pytest.mark.parametrize(
    ("template", "doubt"),
    [
        ("-> [loan]", "Did you mean [loan].[*]?"),
        ("[age].[..30] ->", "takes in only part of [age].[29..37]"),
        ("-> [loan].[yes | mabye]", "no item [loan].[mabye]"),
    ],
)
def test_a_template_that_fits_less_than_it_seems_to_is_pointed_out(template, doubt, capsys):
    select(table_of(["[age].[17..28] -> [loan].[no]", "[age].[29..37] -> [loan].[yes]"]), template)
    assert doubt in capsys.readouterr().err


def test_a_template_is_text():
    with pytest.raises(OptionError, match="not list"):
        select(table_of(["[a] -> [b]"]), [["-> [b]"]])
