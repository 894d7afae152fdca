"""What is shown, what is explained, and by what."""

import math
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.run import Run

ROWS = 4000


@pytest.fixture
def chance():
    """Draws a flag for each row, with the chance given."""
    rng = np.random.default_rng(7)
    return lambda rate: rng.random(ROWS) < rate


def table(**columns):
    return pd.DataFrame({name: np.where(flags, "on", "off") for name, flags in columns.items()})


def baskets(**items):
    return [
        basket for row in zip(*items.values(), strict=True) if (basket := np.compress(row, [*items]).tolist())
    ]


def discover(data, knowledge="", **options):
    return kbr.discover(data, kbr.parse_knowledge(knowledge), **options)


def names(rule):
    return "".join(sorted(item.attribute or item.value for item in rule.antecedent + rule.consequent))


def shown(result):
    return sorted(map(names, result.findings))


def causes(result, name):
    return {reason.text for rule in result.explained if names(rule) == name for reason in rule.because}


@pytest.fixture
def chain(chance):
    a = chance(0.3)
    b = chance(0.1 + 0.7 * a)
    return table(a=a, b=b, c=chance(0.1 + 0.5 * b))


def test_the_ends_of_a_chain_are_explained_by_its_links(chain):
    result = discover(chain)
    assert shown(result) == ["ab", "bc"]
    assert causes(result, "ac") <= set(map(str, result.findings))
    assert causes(result, "ac")


@pytest.mark.parametrize("statement", ["[a].[*] ~ [b].[*]", "[a].[on] ~ [b].[on]", "[b].[on] -> [a].[on]"])
def test_what_is_known_is_not_shown(chain, statement):
    result = discover(chain, statement)
    assert shown(result) == ["bc"]
    assert {rule.because[0].text for rule in result.known} == {statement}
    assert [(link.kind, link.variables) for link in result.discovery.links] == [
        ("known", ("a", "b")),
        ("new", ("b", "c")),
    ]


def test_a_belief_that_the_data_reverse_explains_nothing(chain):
    finding = discover(chain, "[a].[on] ~ [b].[off]").findings[0]
    assert names(finding) == "ab"
    assert [reason.text for reason in finding.against] == ["[a].[on] ~ [b].[off]"]


def test_near_copies_do_not_explain_each_other_away(chance):
    a = chance(0.4)
    result = discover(table(a=a, b=a ^ chance(0.01), c=a, y=chance(0.1 + 0.5 * a)))
    assert sum("y" in name for name in shown(result)) == 1
    assert len(result.findings) == 3


def test_an_exact_rule_is_told_as_exact(chance):
    a = chance(0.2)
    result = discover(table(a=a, b=a | chance(0.3)))
    (finding,) = result.findings
    assert finding.exact
    assert finding.odds_ratio == math.inf
    assert "always, where you would expect" in str(result)
    assert "odds" not in str(result)


def test_two_effects_added_up_are_no_news_but_an_interaction_is(chance):
    a, b = chance(0.4), chance(0.4)
    assert shown(discover(table(a=a, b=b, y=chance(1 / (1 + np.exp(2 - 1.5 * a - 1.5 * b)))))) == ["ay", "by"]
    result = discover(table(a=a, b=b, y=chance(0.1 + 0.6 * (a & b))))
    assert shown(result) == ["aby"]
    assert str(result.findings[0]) in causes(result, "ay")
    assert str(result.findings[0]) not in map(str, result.findings[0].because)


def test_under_given_the_effect_that_simpsons_paradox_hides_is_the_finding(chance):
    severe = chance(0.5)
    treated = chance(0.1 + 0.8 * severe)
    data = table(s=severe, t=treated, y=chance(0.65 - 0.5 * severe + 0.25 * treated))
    (finding,) = discover(data, "given [s].[*]").findings
    assert names(finding) == "ty"
    assert finding.antecedent[0].value == finding.consequent[0].value
    assert [reason.text for reason in finding.reversed_by] == ["given [s].[*]"]
    assert not discover(data, "given [s].[*]\n[t].[on] ~ [y].[on]").findings


def test_given_compares_like_with_like(chance):
    store = chance(0.5)
    data = table(s=store, a=chance(0.1 + 0.5 * store), b=chance(0.1 + 0.5 * store))
    result = discover(data, "given [s].[*]")
    assert not result.findings
    assert causes(result, "ab") == {"given [s].[*]"}


def test_a_definition_does_not_explain_its_own_parts(chain):
    assert "ab" in shown(discover(chain, "[both] := [a].[on], [b].[on]"))


def test_columns_that_are_blank_together_are_no_finding(chance):
    data = table(a=chance(0.5), b=chance(0.5)).assign(c="x")
    data.loc[chance(0.4), ["a", "b"]] = None
    result = discover(data)
    assert not result.findings
    assert ": a, b. They are compared where filled in." in str(result)


def test_shared_blanks_do_not_put_the_ends_of_a_chain_before_its_links(chance):
    a = chance(0.5)
    b = chance(0.25 + 0.5 * a)
    data = table(a=a, b=b, c=chance(0.25 + 0.5 * b))
    data.loc[chance(0.45), ["a", "c"]] = None
    assert shown(discover(data, max_length=2)) == ["ab", "bc"]


def test_a_link_explains_although_its_column_has_blanks(chain, chance):
    chain.loc[chance(0.25), "b"] = None
    assert shown(discover(chain)) == ["ab", "bc"]


def test_big_baskets_are_no_finding_but_a_set_that_makes_them_big_is(chance):
    appetite, wants_set = np.linspace(0.02, 0.4, ROWS), chance(0.1)
    others = {name: chance(appetite) for name in "abcdefghijkl"}
    result = discover(baskets(**others))
    assert not result.findings
    assert "Big baskets" in str(result)
    parts = {name: wants_set & chance(0.95) for name in "stuvwxyz"}
    assert set("".join(shown(discover(baskets(**others, **parts))))) == set(parts)


def test_a_pair_that_is_only_ever_bought_by_itself_is_found(chance):
    appetite = np.linspace(0.02, 0.4, ROWS)
    others = baskets(**{name: chance(appetite) for name in "abcdefghijkl"})
    assert shown(discover(others + [["x", "y"]] * 50 + [["x"], ["y"]] * 10)) == ["xy"]


def test_knowing_a_longer_rule_does_not_bring_back_its_shadows(chance):
    a, b = chance(0.4), chance(0.4)
    data = table(a=a, b=b, y=chance(0.1 + 0.6 * (a & b)))
    assert not discover(data, "[a].[*], [b].[*] ~ [y].[*]").findings
    assert not discover(data, "[a].[on], [b].[on] ~ [y].[on]").findings


def test_a_table_written_as_baskets_is_not_explained_by_their_size(chain, chance):
    wide = chain.join(table(d=chance(0.5), e=chance(0.5), f=chance(0.5)))
    result = discover([[f"{name} {value}" for name, value in row.items()] for row in wide.to_dict("records")])
    first = next(finding for finding in result.findings if not finding.negated)
    assert names(first) in ("a onb on", "a offb off")


def test_a_rare_item_is_found_and_a_coincidence_is_not(chance):
    rare, numbers = np.arange(ROWS) < 8, np.arange(ROWS)
    common = chance(0.5) | (numbers >= ROWS - 8)
    assert shown(discover(table(a=rare, b=rare | chance(0.01), c=numbers >= ROWS - 8, d=common))) == ["ab"]


def test_a_whole_column_or_several_items_may_be_the_target(chain):
    assert {rule.consequent[0].attribute for rule in discover(chain, target="[c].[*]").findings} == {"c"}
    several = discover(chain, target=["[a].[on]", "[c].[on]"])
    assert sorted(map(str, several.findings)) == ["[b].[on] -> [a].[on]", "[b].[on] -> [c].[on]"]


def test_results_depend_on_neither_row_order_nor_threads(examples, monkeypatch):
    members, frames = pd.read_csv(examples / "members.csv"), []
    for threads, rows in (("1", members), ("3", members.sample(frac=1, random_state=0))):
        monkeypatch.setenv("KBR_THREADS", threads)
        frames.append(kbr.discover(rows).to_frame("all"))
    pd.testing.assert_frame_equal(*frames, check_exact=True)


def test_an_edit_of_the_knowledge_does_not_count_pairs_again(chain):
    run = Run(chain)
    assert len(run.discovery.findings) == 2
    with patch("kbr.discovery.untargeted.crosstabs.Crosstabs.pair_counts", side_effect=AssertionError):
        assert len(run.knowing(kbr.parse_knowledge("[a].[*] ~ [b].[*]")).discovery.findings) == 1


@pytest.mark.parametrize("name", ["members", "baskets"])
def test_a_saved_finding_holds_in_the_same_data(examples, tmp_path, name):
    data = examples / f"{name}.csv"
    result = kbr.discover(data, examples / f"{name}.kbr")
    result.rules().write(tmp_path / "saved.csv")
    frame = kbr.retest(tmp_path / "saved.csv", data).to_frame()
    assert frame.change.tolist() == ["held"] * len(result.findings)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([["a", "b"]] * 3, {}, "too little data: no two items are in 5 rows each"),
        ([["a", "b"], ["c", "d"]] * 5 + [["e"]], {"target": "e"}, "too little data: the target is in 1 row"),
        ([["a", "b"], ["a", "c"], ["b", "c"]] * 8, {}, "too little data to tell"),
        ([["a", "b", "c"], ["a", "c"], ["b", "c"], ["c"]] * 300, {}, "Every rule could be chance"),
    ],
)
def test_no_findings_come_with_the_cause(data, options, message):
    result = kbr.discover(data, **options)
    assert message in str(result)
    assert result.to_frame("all").empty


def test_a_search_that_is_cut_short_says_what_it_left_out(chance, monkeypatch):
    a, b = chance(0.5), chance(0.5)
    data = table(a=a, b=b, c=a ^ b, d=a ^ chance(0.2))
    assert "abc" in shown(discover(data))
    monkeypatch.setattr("kbr.discovery.untargeted.longer.MOST_LONGER_RULES", 1)
    assert "1 weakest candidates for longer rules were left untested" in str(discover(data))
    monkeypatch.setattr("kbr.discovery.untargeted.triples.MOST_SPLITS_ALL_TRIED", 3)
    assert "Every pair was tried. In longer rules," in str(discover(data))


def test_a_rule_of_four_items_takes_the_place_of_its_parts(chance):
    a, b, c = chance(0.6), chance(0.6), chance(0.6)
    data = table(a=a, b=b, c=c, y=chance(0.05 + 0.9 * (a & b & c)))
    assert shown(discover(data, max_length=4)) == ["abcy"]


def test_a_long_rule_is_no_reason_to_refuse():
    assert kbr.discover([[f"i{item}" for item in range(40)], ["other"]] * 30, max_length=30).findings
