import random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kbr.api.sequences import mine_sequences
from kbr.messages.errors import LimitError, OptionError
from kbr.mining.sequential import pepp, projection
from kbr.runtime.kernels import Kernel
from tests.mining.sequential import naive_sequences as naive

letters = st.sampled_from("abcd")
single_steps = st.lists(st.lists(letters, min_size=1, max_size=1), max_size=7)
wide_steps = st.lists(st.lists(letters, max_size=3, unique=True), max_size=4)
limits = st.fixed_dictionaries(
    {
        "min_count": st.integers(1, 3),
        "max_length": st.none() | st.integers(1, 5),
        "max_gap": st.none() | st.integers(0, 2),
    }
)


@st.composite
def databases(draw):
    """Sequences, some of them often repeated, so that projections grow long."""
    distinct = draw(st.lists(draw(st.sampled_from([single_steps, wide_steps])), min_size=1, max_size=5))
    return [[["a"]], *distinct * draw(st.sampled_from([1, 1, 5]))][
        draw(st.booleans()) and any(map(any, distinct)) :
    ]


def counts_of(patterns):
    found = {tuple(tuple(item.value for item in step) for step in p.pattern): p.count for p in patterns}
    assert len(found) == len(patterns)
    return found


def spelled(texts, **options):
    return {
        "".join(map("".join, p)): n for p, n in counts_of(mine_sequences(map(list, texts), **options)).items()
    }


@pytest.mark.parametrize("kind", ["frequent", "closed"])
@given(sequences=databases(), options=limits)
@example(sequences=[[["a"], ["b"], ["c"]]] * 2, options={"min_count": 2, "max_length": 2})
@example(sequences=[[["a", "b"], ["b", "c"]], [["a", "b"], ["b", "c"]]], options={"min_count": 2})
def test_patterns_follow_the_definition(both_modes, kind, sequences, options):
    assert counts_of(mine_sequences(sequences, kind=kind, **options)) == getattr(naive, kind)(
        sequences, **options
    )


@given(sequences=databases(), options=limits, small_work=st.integers(0, 400))
def test_a_search_that_outgrows_small_work_starts_again(sequences, options, small_work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "forced", False)
        patch.setattr("kbr.runtime.kernels.SMALL_WORK", small_work)
        assert counts_of(mine_sequences(sequences, **options)) == naive.closed(sequences, **options)


def test_few_sequences_with_very_many_patterns_are_not_small_work(monkeypatch):
    monkeypatch.setattr("kbr.runtime.kernels.SMALL_WORK", 10_000)
    monkeypatch.setattr(pepp.grow, "_steps", 0)
    monkeypatch.setattr(pepp.grow, "_compiled", None)
    monkeypatch.setattr(Kernel, "forced", None)
    monkeypatch.setattr(pepp._PatternSearch, "_search_on_every_core", lambda *_: 1 / 0)
    assert len(mine_sequences([list("abcde")], kind="frequent")) == 31
    with pytest.raises(ZeroDivisionError):
        mine_sequences([list("abcdefghijkl")], kind="frequent")


@given(sequences=databases(), options=limits)
def test_fetching_ahead_changes_nothing(sequences, options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "forced", False)  # a compiled kernel holds its constants
        patch.setattr(projection, "_ENTRIES_IN_CACHE", 0)
        patch.setattr(projection, "_FETCHED_TOGETHER", 2)
        assert counts_of(mine_sequences(sequences, **options)) == naive.closed(sequences, **options)


@given(databases(), st.integers(-5, 5))
def test_inference_follows_the_definition(sequences, least):
    expected = {}
    for pattern, count in naive.closed(sequences, 1).items():
        items = set().union(*pattern)
        positive = count + sum(not items & set().union(*sequence) for sequence in sequences)
        expected[pattern] = (positive, len(sequences) - positive, 2 * positive - len(sequences))
    found = mine_sequences(sequences, min_count=1, min_inference=least)
    scores = [(p.positive_score, p.negative_score, p.inference_support) for p in found]
    assert dict(zip(counts_of(found), scores, strict=True)) == {
        p: s for p, s in expected.items() if s[2] >= least
    }


@pytest.mark.parametrize(
    ("name", "min_count", "frequent", "closed"),
    [
        ("contextPrefixSpan", 2, 53, 17),
        ("SIGN", 146, 9_718, 9_717),
        ("BMS1", 60, 3_991, 3_974),
        ("LEVIATHAN", 117, 33_387, 32_655),
        ("SNAKE", 115, 148_605, 87_025),
    ],
)
def test_counts_are_those_of_spmf(data, name, min_count, frequent, closed):
    path = data / f"sequences/{name}.txt"
    assert len(mine_sequences(path, min_count=min_count, kind="frequent")) == frequent
    assert len(mine_sequences(path, min_count=min_count)) == closed


def test_repeats_and_gaps():
    texts = ["xwxy", "xwy", "xy"]
    free, adjacent = (spelled(texts, min_count=1, kind="frequent", max_gap=gap) for gap in (None, 0))
    assert (free["x"], free["xy"], free["xx"]) == (3, 3, 1)
    assert (adjacent["x"], adjacent["xy"], "xx" in adjacent) == (3, 2, False)


def test_a_rare_item_still_makes_a_gap():
    assert spelled(["axb", "ayb"], min_count=2, max_gap=0) == {"a": 2, "b": 2}


def test_a_run_is_not_absorbed_by_a_pattern_that_breaks_it():
    assert spelled(["ac", "ac", "abc", "abc"], min_count=2, max_gap=0) == {"a": 4, "abc": 2, "ac": 2, "c": 4}


@pytest.mark.parametrize("options", [{}, {"max_length": 500}, {"max_length": 300}, {"max_gap": 0}])
def test_a_long_shared_sequence_is_one_pattern(options):
    steps = list(range(300))
    assert [len(p.pattern) for p in mine_sequences([steps, steps], min_count=2, **options)] == [300]


def test_a_wide_shared_step_is_one_pattern():
    assert [len(p.pattern[0]) for p in mine_sequences([[list(range(200))]] * 2, min_count=2)] == [200]


def test_the_result_does_not_depend_on_the_threads(monkeypatch):
    texts = ["".join(random.Random(seed).choices("abcdefghijklmnop", k=20)) for seed in range(50)]
    results = []
    for threads in "137":
        monkeypatch.setenv("KBR_THREADS", threads)
        results.append(list(spelled(texts, min_count=8).items()))
    assert results[0] == results[1] == results[2] != []


def test_patterns_that_cannot_fit_are_refused():
    with pytest.raises(LimitError, match=r"would not fit in 0\.01 MB.*--kind closed"):
        mine_sequences([list(range(10))], min_count=1, kind="frequent", max_memory="10KB")


def test_a_forecast_refuses_what_would_take_long_to_fill_the_memory(monkeypatch):
    monkeypatch.setattr(pepp, "_SECONDS_BEFORE_A_FORECAST", 0)
    with pytest.raises(LimitError, match=r"would not fit in 1,000\.0 GB"):
        mine_sequences([list(range(60))], min_count=1, kind="frequent", max_memory="1TB")


def test_a_forecast_lets_through_what_just_fits(monkeypatch):
    monkeypatch.setattr(pepp, "_SECONDS_BEFORE_A_FORECAST", 0)
    assert (
        len(mine_sequences([list(range(17))], min_count=1, kind="frequent", max_memory="49MB")) == 2**17 - 1
    )


def test_nothing_is_frequent():
    patterns = mine_sequences([["a"], ["b"]], min_count=10**30, max_gap=10**30, max_length=10**30)
    assert (list(patterns), len(patterns.to_frame())) == ([], 0)
    assert "the commonest is in 1 of 2 sequences. --min-count 1" in repr(patterns)
    assert "highest inference support is 1." in repr(mine_sequences([["a"]], min_inference=2))


def test_unknown_options_are_refused():
    with pytest.raises(OptionError, match="Did you mean max_gap"):
        mine_sequences([["a"]], maxgap=1)
