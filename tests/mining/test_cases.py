"""Inputs that other miners get wrong, and the counts on public data."""

import numpy as np
import pytest

import kbr


def baskets(text):
    return [basket.split() for basket in text.split("/")]


def figures(rules):
    return {str(rule): (rule.support, rule.confidence) for rule in rules}


def test_support_exactly_at_the_threshold():
    rules = kbr.mine([["p", "q"]] * 14 + [["r"]] * 11, support=0.56, confidence=1)
    assert figures(rules) == {"[p] -> [q]": (14 / 25, 1), "[q] -> [p]": (14 / 25, 1)}


def test_confidence_exactly_at_the_threshold():
    rules = kbr.mine(baskets("p q / p q / p q / p / r"), support=0.2, confidence=0.75)
    assert figures(rules) == {"[p] -> [q]": (3 / 5, 3 / 4), "[q] -> [p]": (3 / 5, 1)}


def test_lift_exactly_at_the_threshold():
    rows = baskets("p q / p q / p q / p / q / q / r / r")
    assert len(kbr.mine(rows, confidence=0, min_lift=1.2)) == 2
    assert len(kbr.mine(rows, confidence=0, min_lift=1.2001)) == 0


def test_a_fixed_consequent():
    rules = kbr.mine(baskets("a b yes / a yes / a b / b"), support=0.25, confidence=0.5, target="yes")
    assert figures(rules) == {"[a] -> [yes]": (1 / 2, 2 / 3), "[a], [b] -> [yes]": (1 / 4, 1 / 2)}


def test_no_hidden_limit_on_length_or_items():
    assert len(kbr.mine([range(8), ["z"]], support=0.5, confidence=1)) == 6050
    assert len(kbr.mine([[item, item + 1000] for item in range(200)], min_count=1)) == 400


@pytest.mark.parametrize(
    ("items", "reached"), [(30, "items or more is frequent"), (17, "frequent item sets give over")]
)
def test_what_cannot_fit_is_refused(items, reached):
    with pytest.raises(kbr.LimitError, match=f"{reached}.*--max-length.*--basis.*--max-memory"):
        kbr.mine([range(items), ["z"]], support=0.5, confidence=1, max_memory="100MB")


def test_many_short_sets_that_cannot_fit_are_refused():
    with pytest.raises(kbr.LimitError, match=r"there are over [\d,]+ frequent item sets, of up to 3 items"):
        kbr.mine([range(300)], max_length=3, max_memory="10MB")


def test_knowledge_tames_what_cannot_fit():
    rows = [[*range(40), "a", "b"], [*range(40), "c"]]
    knowledge = kbr.parse_knowledge("\n".join(f"-> [{item}]" for item in range(40)))
    assert list(map(str, kbr.mine(rows, knowledge=knowledge, max_memory="10MB"))) == [
        "[a] -> [b]",
        "[b] -> [a]",
    ]


def test_a_set_is_cut_only_if_every_split_is_redundant():
    rules = kbr.mine([["a", "b", "c", "y"], ["z"]], knowledge=kbr.parse_knowledge("[y] -> [a], [b], [c]"))
    assert "[a], [b], [c] -> [y]" in rules


@pytest.mark.parametrize(
    ("text", "options", "reason", "cure"),
    [
        (
            "a b / c d / e f",
            {"support": 0.5, "confidence": 0.5},
            "the best support is 1/3",
            {"support": 0.33},
        ),
        ("a b / a / a / b / b", {}, "confidence 0.8", {"confidence": 0.33}),
        ("a b / a b", {"min_lift": 2}, "confidence 0.8 and reaches lift 2", {"min_lift": 1}),
    ],
)
def test_no_rules_come_with_a_reason_and_a_cure(text, options, reason, cure):
    (note,) = kbr.mine(baskets(text), **options).notes
    assert reason in note
    assert note.endswith(" ".join(f"--{name.replace('_', '-')} {value}." for name, value in cure.items()))
    assert len(kbr.mine(baskets(text), **options | cure)) > 0


def test_the_advice_gives_a_few_dozen_rules_with_lift(data):
    path = data / "baskets" / "BreadBasket.csv"
    options = {"layout": "long", "id_column": "Transaction", "item_column": "Item"}
    words = kbr.mine(path, **options).notes[-1].partition("Try ")[2].removesuffix(".").split()
    advice = {
        flag[2:].replace("-", "_"): float(value) for flag, value in zip(words[::2], words[1::2], strict=True)
    }
    rules = kbr.mine(path, **options, **advice)
    assert 20 <= len(rules) <= 100
    assert rules.measure("lift").min() > 1


@pytest.mark.parametrize("target", [["x", "y"], "[x | y]", ["[y]", kbr.Item("", "x"), "x"]])
def test_several_targets(target):
    rows = baskets("a x / a x / b y / b y / a b")
    expected = {"[a] -> [x]": (2 / 5, 2 / 3), "[b] -> [y]": (2 / 5, 2 / 3)}
    assert figures(kbr.mine(rows, confidence=0.6, target=target)) == expected
    assert figures(kbr.mine(rows, confidence=0.6).filter(target=target)) == expected


@pytest.mark.parametrize("target", ["[loan].[*]", "loan", "[loan].[yes | no]"])
def test_a_column_as_the_target(examples, target):
    options = {"support": 0.15, "confidence": 0.75, "negative": True}
    everything = kbr.mine(examples / "loans.csv", **options)
    expected = [rule for rule in everything if [item.attribute for item in rule.consequent] == ["loan"]]
    assert list(kbr.mine(examples / "loans.csv", target=target, **options)) == expected


def test_a_misspelt_alternative_of_a_target_is_refused():
    with pytest.raises(kbr.OptionError, match=r"Did you mean \[jam\]"):
        kbr.mine(baskets("tea jam"), target="[tea | jamm]")


def test_min_length():
    rules = kbr.mine(baskets("a b c / a b c / a b / d"), support=0.5, confidence=1, min_length=3)
    assert set(figures(rules)) == {"[c] -> [a], [b]", "[a], [c] -> [b]", "[b], [c] -> [a]"}


@pytest.mark.parametrize("mine", [kbr.mine, kbr.mine_itemsets])
@pytest.mark.parametrize(
    ("text", "is_cut"), [("a b c / a b c / a b", True), ("a b / a b / b c / b c / a c / a c / a b c", False)]
)
def test_a_note_says_when_max_length_cut_something(mine, text, is_cut):
    options = {"confidence": 0} if mine is kbr.mine else {}
    notes = mine(baskets(text), min_count=2, max_length=2, **options).notes
    assert any("--max-length 2 left out" in note for note in notes) == is_cut


def test_the_ranking_shows_synonymous_rules_once():
    rows = baskets("/".join(["dr phd rich"] * 3 + ["rich", "tea jam", "tea jam", "tea", "jam", "x", "y"]))
    best = list(map(str, kbr.mine(rows, min_count=2, confidence=0.6).best(5)))
    assert len({"[dr] -> [rich]", "[phd] -> [rich]", "[dr], [phd] -> [rich]"} & set(best)) == 1


def test_the_order_is_the_same_on_any_number_of_threads(monkeypatch):
    rows = [np.flatnonzero(row).tolist() for row in np.random.default_rng(3).random((4000, 24)) < 0.55]
    frames = []
    for threads in "137":
        monkeypatch.setenv("KBR_THREADS", threads)
        frames.append(kbr.mine(rows, support=0.04, confidence=0.3).to_frame())
    assert len(frames[0]) > 100_000
    assert all(frame.equals(frames[0]) for frame in frames)


@pytest.mark.parametrize(
    ("name", "support", "confidence", "every", "single"),
    [
        ("mushroom.dat", 0.7, 0.5, 180, None),
        ("mushroom.dat", 0.6, 0.5, 266, None),
        ("mushroom.dat", 0.5, 0.5, 1_148, None),
        ("mushroom.dat", 0.4, 0.5, 5_767, None),
        ("mushroom.dat", 0.3, 0.5, 79_437, None),
        ("mushroom.dat", 0.2, 0.8, 13_734_285, 356_907),
        ("groceries.csv", 0.006, 0.25, 467, 463),
        ("groceries.csv", 0.001, 0.5, 5_829, 5_668),
        ("chess.dat", 0.7, 0.9, 2_848_101, 286_810),
        ("retail.dat", 0.0002, 0.3, 94_730, 69_653),
        ("T10I4D100K.dat", 0.0005, 0.5, 761_644, 135_727),
    ],
)
def test_counts_on_public_data(data, name, support, confidence, every, single):
    path = data / "baskets" / name
    assert len(kbr.mine(path, support=support, confidence=confidence)) == every
    if single:
        assert len(kbr.mine(path, support=support, confidence=confidence, max_consequent=1)) == single
