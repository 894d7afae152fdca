from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.mining.bases import mine_basis
from kbr.mining.rules import mine_rules
from kbr.options.mining import MineOptions
from kbr.pruning.reductions.chain import reduce_rules
from tests.mining.closed import definitions
from tests.strategies import as_sets, baskets, dataset, items, knowledge_texts

counts, confidences = st.integers(1, 3), st.sampled_from([0, 0.3, 0.5, 0.75, 1])
limits = st.none() | st.integers(1, 4)


def mined(rows, **options):
    return kbr.Rules(mine_rules(dataset(rows), MineOptions(**options)))


def figures(rules, measures=("count", "support", "confidence", "lift")):
    return [(str(rule), *(getattr(rule, name) for name in measures)) for rule in rules]


def without_data(rules):
    return kbr.Rules(replace(rules.table, data=None))


@pytest.mark.usefixtures("both_modes")
@pytest.mark.parametrize("name", ["generic", "informative", "reduced", "minmax"])
@given(baskets, counts, confidences, limits, limits)
def test_each_basis_follows_its_definition(name, rows, min_count, confidence, max_length, max_consequent):
    options = {"max_length": max_length, "max_consequent": max_consequent}
    basis = mined(rows, basis=name, min_count=min_count, confidence=confidence, **options)
    expected = definitions.basis(rows, name, min_count, confidence, **options)
    assert as_sets(basis) == sorted(expected, key=lambda rule: [sorted(side) for side in rule])


@given(baskets, counts, confidences, limits, limits, st.none() | items, st.sampled_from([None, 1, 1.5]))
def test_the_minmax_basis_is_what_the_minmax_reduction_leaves(
    rows, min_count, confidence, max_length, max_consequent, target, min_lift
):
    options = {
        "min_count": min_count,
        "confidence": confidence,
        "max_length": max_length,
        "max_consequent": max_consequent,
        "target": target and str(target),
        "min_lift": min_lift,
    }
    full, basis = mined(rows, **options), mined(rows, basis="minmax", **options)
    assert figures(basis) == figures(full[reduce_rules(full.table, ["minmax"]).by < 0])
    assert (reduce_rules(basis.table, ["minmax"]).by < 0).all()


@pytest.mark.usefixtures("both_modes")
@pytest.mark.parametrize("name", ["generic", "informative", "minmax"])
@given(baskets, counts, confidences, limits, items)
def test_a_basis_for_a_target_follows_its_definition(name, rows, min_count, confidence, max_length, target):
    data, limit = dataset(rows), {"max_length": max_length}
    options = MineOptions(basis=name, min_count=min_count, confidence=confidence, target=str(target), **limit)
    basis = mine_basis(data, options, data.vocabulary.find(target))
    expected = definitions.basis(rows, name, min_count, confidence, max_consequent=1, **limit)
    assert set(as_sets(kbr.Rules(basis))) == {(x, y) for x, y in expected if y == {target}}
    assert not basis.complete


@given(baskets, counts, confidences, limits)
def test_expansion_gives_back_every_rule(rows, min_count, confidence, max_length):
    options = {"min_count": min_count, "confidence": confidence, "max_length": max_length}
    full, basis = mined(rows, **options), mined(rows, basis="minmax", **options)
    assert figures(kbr.expand(basis)) == figures(full)

    derived, measures = kbr.expand(without_data(basis)), ("count", "support", "confidence")
    assert figures(derived, measures) == figures(full, measures)
    assert all(ours.lift in (None, true.lift) for ours, true in zip(derived, full, strict=True))


@given(baskets, confidences, st.randoms())
def test_expanding_any_rules_gives_only_true_ones(rows, confidence, random):
    full = mined(rows, min_count=1, confidence=confidence)
    some = full[np.array([random.random() < 0.2 for _ in range(len(full))], bool)]
    measures = ("count", "confidence")
    derived = set(figures(kbr.expand(without_data(some)), measures))
    assert set(figures(some, measures)) <= derived <= set(figures(full, measures))


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_saved_basis_expands(examples, tmp_path, format):
    options, path = {"support": 0.15, "confidence": 0.75}, tmp_path / f"basis.{format}"
    kbr.mine(examples / "loans.csv", basis="minmax", **options).write(path)
    measures = ("count", "support", "confidence")
    expected = figures(kbr.mine(examples / "loans.csv", **options), measures)
    assert (
        figures(kbr.expand(path), measures) == figures(kbr.expand(kbr.read_rules(path)), measures) == expected
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("antecedent,consequent,confidence\n[a],[b],0.5\n", "needs its count"),
        ('antecedent,consequent,count,confidence\n[a],[b],2,1\n"[a], [b]",[c],3,1\n', "needs its count"),
        ('antecedent,consequent,count,confidence\n[a],[b],2,1\n"[a], [c]",[d],3,1\n', "contradict"),
    ],
)
def test_rules_without_sound_counts_do_not_expand(tmp_path, text, reason):
    (tmp_path / "rules.csv").write_text(text)
    with pytest.raises(kbr.InputError, match=reason):
        kbr.expand(tmp_path / "rules.csv")


def test_negative_rules_do_not_expand(examples):
    with pytest.raises(kbr.InputError, match="only positive"):
        kbr.expand(kbr.mine(examples / "loans.csv", negative=True))


def test_a_long_basket_has_a_small_basis_that_is_too_large_to_expand():
    basis = kbr.mine([list(range(60)), ["z"]], support=0.5, confidence=1, basis="minmax")
    assert len(basis) == 60
    with pytest.raises(kbr.LimitError, match="stands for"):
        kbr.expand(basis)


def test_a_basis_that_does_not_fit_is_refused():
    with pytest.raises(kbr.LimitError, match="the basis has over"):
        kbr.mine([list(range(60)), ["z"]], support=0.5, basis="minmax", max_length=20, max_memory="20MB")


@pytest.mark.parametrize(
    "options", [{"basis": "minmax", "min_inference": 0}, {"basis": "reduced", "target": "a"}]
)
def test_a_filter_that_would_lose_rules_is_refused(options):
    with pytest.raises(kbr.OptionError, match="--basis"):
        kbr.mine([["a", "b"]], **options)


def test_a_basis_rule_keeps_its_unknown_part():
    rows, knowledge = [["a", "b", "c"], ["b"], ["c"]], kbr.parse_knowledge("[a] -> [b]")
    result = kbr.prune(kbr.mine(rows, confidence=1, basis="minmax"), knowledge)
    assert "[a] -> [b], [c]" in result.kept


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
@given(baskets, knowledge_texts)
def test_knowledge_takes_no_unknown_part_from_a_basis(rows, text):
    result = kbr.prune(mined(rows, min_count=1, confidence=0.5, basis="minmax"), kbr.parse_knowledge(text))
    said = {*map(str, result.kept), *result.kept.to_frame().core}  # a stranded rule says its core
    assert set(result.pruned.to_frame().core) <= said | {"known", "base rate"}


@pytest.mark.parametrize(
    ("support", "basis", "rules"),
    [(0.7, 51, 180), (0.6, 79, 266), (0.5, 263, 1148), (0.4, 887, 5767), (0.3, 5761, 79437)],
)
def test_mushroom(data, support, basis, rules):
    found = kbr.mine(data / "baskets/mushroom.dat", support=support, confidence=0.5, basis="minmax")
    assert (len(found), len(kbr.expand(without_data(found)))) == (basis, rules)
