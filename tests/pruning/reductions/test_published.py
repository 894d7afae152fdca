"""The reductions on real data, against values from brute force and from arules."""

import shutil

import pytest

import kbr
from benchmarks import paper
from benchmarks.reductions import disagreements, judged_by_arules


@pytest.mark.parametrize(
    ("name", "left"),
    [("minmax", 47), ("reliable", 34), ("representative", 23), ("improvement", 52), ("lift", 57)],
)
def test_the_loan_example(examples, name, left):
    assert len(kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75, reduce=name)) == left


@pytest.mark.parametrize(
    ("support", "left"),
    [
        (0.7, [51, 40, 5]),
        (0.6, [79, 64, 18]),
        (0.5, [263, 184, 64]),
        (0.4, [887, 567, 136]),
        (0.3, [5761, 4147, 294]),
    ],
)
def test_mushroom(data, support, left):
    rules = kbr.mine(data / "baskets/mushroom.dat", support=support, confidence=0.5)
    assert [
        len(kbr.prune(rules, reduce=name).kept) for name in ("minmax", "reliable", "representative")
    ] == left


@pytest.mark.parametrize(("support", "percent"), [(0.7, 93.9), (0.6, 90.6), (0.5, 89.1), (0.4, 90.0)])
def test_six_greedy_statements_on_mushroom(data, support, percent):
    path = data / paper.MUSHROOM
    assert round(100 * paper.ratio(paper.model(path, support), paper.greedy(path, support)[:6]), 1) == percent


def test_saved_rules_and_threads_change_nothing(data, tmp_path, monkeypatch):
    rules = kbr.mine(data / "baskets/mushroom.dat", support=0.3, confidence=0.5)
    rules.write(tmp_path / "rules.parquet")
    names = ["lift", "minmax", "swapped", "reliable"]
    monkeypatch.setenv("KBR_THREADS", "1")
    mined = kbr.prune(rules, reduce=names).pruning.reduced
    monkeypatch.setenv("KBR_THREADS", "3")
    saved = kbr.prune(tmp_path / "rules.parquet", reduce=names).pruning.reduced
    assert set(mined.by) - {-1} == set(range(len(names)))
    for ours, theirs in zip([mined.by, *mined.witnesses], [saved.by, *saved.witnesses], strict=True):
        assert ours.tolist() == theirs.tolist()


def test_each_census_synonym_has_the_rows_of_its_witness(data):
    knowledge = kbr.parse_knowledge("[education].[*] <-> [education-num].[*]")
    rules = kbr.mine(data / "tables/adult.csv", support=0.02, confidence=0.6, target="[income].[>50K]")
    result = kbr.prune(rules, knowledge, reduce="synonyms")
    by, witnesses = result.pruning.reduced
    (synonyms,) = (by >= 0).nonzero()
    assert len(synonyms) == sum("[education]" in str(rule) for rule in result.kept) > 0
    assert not any("[education-num]" in str(rule) for rule in result.kept)
    for name in ("count", "confidence"):
        assert rules.measure(name)[synonyms].tolist() == rules.measure(name)[witnesses.values].tolist()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with arules")
def test_improvement_agrees_with_arules(data):
    rules, _ = judged_by_arules(data / "baskets/groceries.csv", 0.002, 0.2)
    assert 0 < rules.measure("arules").sum() < len(rules)
    assert disagreements(rules) == 0
