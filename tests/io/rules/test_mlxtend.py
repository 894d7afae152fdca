"""The measures and the frame, against the real mlxtend and the files that arules saved."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules

import kbr
from kbr.core.dataset import LocalDataset
from kbr.io.inputs import read_input
from kbr.io.rules import holds_rules, read_rules
from kbr.io.rules.mlxtend import to_mlxtend
from kbr.messages.errors import OutputError
from kbr.options.reading import ReadOptions
from tests.io.rules.samples import lines, sample, table_of


def mined_by_mlxtend(names, seed=0):
    ones = pd.DataFrame(np.random.default_rng(seed).random((20, 5)) < [0.3, 0.5, 0.6, 0.8, 1], columns=names)
    with np.errstate(invalid="ignore"):
        return ones, association_rules(apriori(ones, 0.05, use_colnames=True), min_threshold=0)


def recounted(rules, rows):
    rows = [", ".join(f"[{name}]" for name in row) for row in rows]
    return table_of(rules.rules(), rows)


@pytest.mark.parametrize("seed", range(3))
def test_every_column_is_mlxtends(seed):
    ones, theirs = mined_by_mlxtend(list("abcde"), seed)
    ours = recounted(read_rules(theirs), [ones.columns[row] for row in ones.to_numpy()])
    pd.testing.assert_frame_equal(to_mlxtend(ours), theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("arules-groceries.csv", "baskets/groceries.csv"),
        ("arules-groceries-rownames.csv", "baskets/groceries.csv"),
        ("arules-titanic.csv", "tables/titanic.csv"),
        ("mlxtend-groceries.csv", "baskets/groceries.csv"),
        ("weka-3.6-weather.txt", "tables/weather.nominal.arff"),
    ],
)
def test_saved_measures_are_those_of_the_data(data, name, source):
    saved, dataset = read_rules(data / "rules" / name), read_input(data / source, ReadOptions())
    ids = np.array([saved.vocabulary.find(item) for item in dataset.vocabulary], float)
    rows = dataset.rows.mapped(np.nan_to_num(ids, nan=-1).astype(np.int32)).as_sets()
    counted = replace(saved, imported=None).counted_in(LocalDataset(saved.vocabulary, rows, dataset.reading))
    for measure in set(saved.imported.columns.column_names) - {"index"}:
        np.testing.assert_allclose(counted.measure(measure), saved.measure(measure), rtol=1e-11)
    if name.startswith("arules"):
        np.testing.assert_array_equal(saved.set_counts, counted.set_counts)


@pytest.mark.parametrize("names", [list("abcde"), list(range(5)), ["x=1", "x=2", "y=1", "a b", "[c]"]])
@pytest.mark.parametrize("index", [lambda n: np.arange(n)[::-1], lambda n: ["same"] * n])
def test_the_frame_comes_back_less_the_missing_rows(names, index):
    frame = mined_by_mlxtend(names)[1]
    frame.index = index(len(frame))
    frame = frame.assign(status=pd.Categorical(["new"] * len(frame)), odd=[object() for _ in frame.index])
    assert holds_rules(frame)
    kept = np.arange(len(frame)) % 3 > 0
    back = to_mlxtend(read_rules(frame).take(kept))
    pd.testing.assert_frame_equal(back, frame[kept], check_exact=True)
    assert back["antecedents"].iloc[0] is frame["antecedents"].iloc[1]


def test_changing_the_frame_later_changes_nothing():
    frame = mined_by_mlxtend(list("abcde"))[1]
    rules, before = read_rules(frame), frame.copy()
    frame["lift"] = 0
    pd.testing.assert_frame_equal(to_mlxtend(rules), before)


def test_a_frame_without_rules():
    frame = association_rules(pd.DataFrame({"support": [1.0], "itemsets": [frozenset("a")]}))
    assert holds_rules(frame)
    pd.testing.assert_frame_equal(to_mlxtend(read_rules(frame)), frame)


def test_a_rule_that_kbr_added_uses_the_frames_own_objects():
    sides = {"antecedents": [{1, 2}, [1], (2,)], "consequents": [{3}, {3}, {3}]}
    rules = read_rules(pd.DataFrame(sides | {"lift": [2.0, 3.0, 4.0]}, index=[7, 5, 6]))
    back = to_mlxtend(replace(rules, imported=rules.imported._replace(rows=np.array([0, -1, 2]))))
    assert back.index.tolist() == [7, 8, 6]
    assert back.loc[8, "antecedents"] == {1}
    np.testing.assert_array_equal(back["lift"], [2, np.nan, 4])


def test_a_frame_that_pandas_read_from_csv(data):
    frame = pd.read_csv(data / "rules" / "mlxtend-groceries.csv")
    assert lines(read_rules(frame)) == lines(read_rules(data / "rules" / "mlxtend-groceries.csv"))


def test_five_columns_give_the_other_nine(data, tmp_path):
    whole = pd.read_csv(data / "rules" / "mlxtend-groceries.csv")
    whole[["antecedents", "consequents", "support", "confidence", "lift"]].to_csv(
        tmp_path / "a.csv", index=False
    )
    pd.testing.assert_frame_equal(to_mlxtend(read_rules(tmp_path / "a.csv")).iloc[:, 2:], whole.iloc[:, 2:])


def test_kbr_mines_the_rules_that_arules_saved(data):
    saved = kbr.read_rules(data / "rules" / "arules-groceries.csv")
    mined = kbr.mine(data / "baskets" / "groceries.csv", support=0.006, confidence=0.25, max_consequent=1)
    assert len(mined) == 463
    assert {rule: rule.count for rule in mined} == {rule: rule.count for rule in saved}


def test_pruning_a_frame_takes_one_line():
    frame = mined_by_mlxtend(list("abcde"))[1]
    kept = kbr.prune(frame, kbr.parse_knowledge("-> [e]"), trust=True).kept.to_mlxtend()
    pd.testing.assert_frame_equal(kept, frame[["e" not in x | y for x, y in frame.iloc[:, :2].to_numpy()]])


def test_attributes_become_labels():
    assert to_mlxtend(sample())["antecedents"][1] == {"age=17..28"}


def test_negative_rules_are_refused():
    with pytest.raises(OutputError, match="to_frame"):
        to_mlxtend(sample(negative=True))
