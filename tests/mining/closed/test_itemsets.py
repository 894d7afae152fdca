import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.api.itemsets import Itemsets
from kbr.mining.kinds import find_itemsets
from kbr.options.mining import ItemsetOptions
from tests import naive
from tests.mining.closed import definitions
from tests.strategies import baskets, dataset, sparse_ranks

KINDS = ("frequent", "closed", "maximal", "generators")
limits = st.none() | st.integers(1, 4)


def mined(rows, **options):
    return Itemsets(find_itemsets(dataset(rows), ItemsetOptions(**options)))


@pytest.mark.usefixtures("both_modes")
@pytest.mark.parametrize("kind", KINDS[1:])
@given(baskets, st.integers(1, 3), limits, st.integers(0, 7))
def test_each_kind_follows_its_definition(kind, rows, min_count, max_length, sparse):
    with sparse_ranks(sparse):
        found = mined(rows, kind=kind, min_count=min_count, max_length=max_length)
    expected = definitions.itemsets(rows, min_count, kind)
    assert [(list(each.items), each.count) for each in found] == sorted(
        (sorted(items), count) for items, count in expected.items() if len(items) <= (max_length or 9)
    )


@pytest.mark.usefixtures("both_modes")
@given(baskets, st.integers(1, 3), limits, st.sampled_from(["closed", "maximal"]), st.integers(0, 7))
def test_closed_sets_are_linked_to_their_generators(rows, min_count, max_length, kind, sparse):
    with sparse_ranks(sparse):
        found = mined(rows, kind=kind, min_count=min_count, max_length=max_length, with_generators=True)
    generators = definitions.itemsets(rows, min_count, "generators")
    for each in found:
        own = [sorted(items) for items in generators if definitions.closure(rows, items) == set(each.items)]
        assert list(map(list, each.generators)) == sorted(own)


def test_rows_of_many_words_with_dense_and_sparse_items():
    random = np.random.default_rng(3)
    rare = [random.integers(10, 210, 2).tolist() for _ in range(700)]
    rows = [{0, *pair, pair[0] + 300, *random.integers(1, 9, 2).tolist()} for pair in rare]
    frequent = naive.frequent_itemsets(rows, 2)
    for kind in KINDS[1:]:
        found = kbr.mine_itemsets(rows, kind=kind, min_count=2)
        counts = {frozenset(int(item.value) for item in each.items): each.count for each in found}
        assert counts == definitions.of_kind(rows, frequent, kind), kind


@given(baskets, st.sampled_from(KINDS), st.integers(-3, 6))
def test_min_inference_keeps_the_sets_that_reach_it(rows, kind, least):
    def score(items):
        agreeing = naive.count(rows, items) + sum(items.isdisjoint(row) for row in rows)
        return 2 * agreeing - len(rows)

    found = mined(rows, kind=kind, min_count=1, min_inference=least)
    scores = found.to_arrow()["inference_support"].to_pylist()
    assert dict(zip((frozenset(each.items) for each in found), scores, strict=True)) == {
        items: score(items) for items in definitions.itemsets(rows, 1, kind) if score(items) >= least
    }


@pytest.mark.parametrize(
    ("support", "counts"),
    [
        (0.7, [31, 12, 1, 12]),
        (0.6, [51, 19, 5, 20]),
        (0.5, [153, 45, 15, 51]),
        (0.4, [565, 140, 41, 169]),
        (0.3, [2735, 427, 63, 557]),
    ],
)
def test_mushroom(data, support, counts):
    path = data / "baskets/mushroom.dat"
    assert [len(kbr.mine_itemsets(path, support=support, kind=kind)) for kind in KINDS] == counts


def test_the_thread_count_changes_nothing(data, monkeypatch):
    def table(threads):
        monkeypatch.setenv("KBR_THREADS", threads)
        path = data / "baskets/mushroom.dat"
        return kbr.mine_itemsets(path, support=0.1, kind="closed", with_generators=True).to_arrow()

    assert table("1").equals(table("3"))


def test_there_is_no_hidden_length_limit():
    assert len(kbr.mine_itemsets([range(11), range(11), ["z"]], support=0.6)) == 2047


def test_a_long_basket_is_refused_as_frequent_sets_and_is_one_closed_set():
    rows = [list(range(200)), ["z"]]
    with pytest.raises(kbr.LimitError, match="--kind"):
        kbr.mine_itemsets(rows, support=0.5)
    assert [len(kbr.mine_itemsets(rows, support=0.5, kind=kind)) for kind in KINDS[1:]] == [2, 2, 201]


def test_a_deep_search_is_not_taken_for_a_wide_one():
    rows = [list(range(length)) for length in range(1, 80)] + [[item] for item in range(80)]
    assert len(kbr.mine_itemsets(rows, min_count=1, kind="closed", max_memory="1MB")) == 78 + 80


def test_countless_closed_sets_are_refused_and_their_one_maximal_set_is_found():
    rows = [list(range(40)), *map(list, combinations(range(40), 39))]
    for kind in ("closed", "generators"):
        with pytest.raises(kbr.LimitError, match=r"at least \d\d,\d{3},\d{3} "):
            kbr.mine_itemsets(rows, min_count=1, kind=kind, max_memory="10GB")
        with pytest.raises(kbr.LimitError, match="there are at least"):
            kbr.mine_itemsets(combinations(range(300), 2), min_count=1, kind=kind, max_memory="1MB")
    assert [len(each.items) for each in kbr.mine_itemsets(rows, min_count=1, kind="maximal")] == [40]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"min_count": 4}, "the best support is 3/3"),
        ({"min_count": 3, "kind": "generators"}, "in every row"),
        ({"min_count": 1, "kind": "maximal", "max_length": 1, "with_generators": True}, "--max-length 1"),
        ({"min_inference": 4}, "--min-inference"),
    ],
)
def test_an_empty_result_says_why(options, reason):
    found = kbr.mine_itemsets([["a", "b"], ["a", "c"], ["a"]], **options)
    assert reason in repr(found)
    assert found.to_frame(inference=True).empty


def test_a_frame_spells_the_sets():
    found = kbr.mine_itemsets([["a", "b"], ["a", "b"], ["c"]], kind="closed", with_generators=True)
    assert found.to_frame().to_dict("list") == {
        "items": ["[a], [b]", "[c]"],
        "count": [2, 1],
        "support": [2 / 3, 1 / 3],
        "generators": ["[a]; [b]", "[c]"],
    }
    assert str(found[-1]) == "[c]"


def test_the_command_writes_json_lines(run_kbr, tmp_path):
    (tmp_path / "b.dat").write_text("1 2\n1 2\n3\n")
    result = run_kbr("itemsets", "b.dat", "--kind", "closed", "--with-generators", "--format", "jsonl")
    assert json.loads(result.stdout.splitlines()[0]) == {
        "items": ["[1]", "[2]"],
        "count": 2,
        "support": 2 / 3,
        "positive_score": 3,
        "negative_score": 0,
        "inference_support": 3,
        "generators": [["[1]"], ["[2]"]],
    }
    assert "2 closed item sets in at least 1 row" in result.stderr


@pytest.mark.parametrize("options", [["--kind", "close"], ["--with-generators"], ["--format", "pmml"]])
def test_the_command_refuses_bad_options(run_kbr, examples, options):
    result = run_kbr("itemsets", examples / "loans.csv", *options)
    assert (result.exit_code, result.stdout) == (2, "")
