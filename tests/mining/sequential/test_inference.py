from hypothesis import given
from hypothesis import strategies as st

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.inference import inference_of
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary

item_sets = st.lists(st.frozensets(st.integers(0, 4)), max_size=12)


@given(item_sets, st.sampled_from([1, 13]), item_sets)
def test_scores_follow_the_definition(both_modes, rows, copies, sets):
    rows = rows * copies
    data = LocalDataset(
        Vocabulary([""] * 5, list("abcde")), Ragged.of(rows), Reading("a list", "baskets", "")
    )
    positive = [sum(items <= row or not items & row for row in rows) for items in sets]
    scores = inference_of(data, Ragged.of(map(sorted, sets)))
    assert scores.positive_score.tolist() == positive
    assert scores.negative_score.tolist() == [len(rows) - score for score in positive]
    assert scores.inference_support.tolist() == [2 * score - len(rows) for score in positive]
