import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item, format_items
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.io import labels

NAMES = ["a", "é|", "[b]", "x" * 28, "y" * 29, "茶" * 30, "never used"]
VOCABULARY = Vocabulary.of([*(Item("", name) for name in NAMES), Item("size", "big")])


@given(st.lists(st.sets(st.integers(0, 7)).map(sorted), min_size=1, max_size=30), st.data())
def test_labels_are_the_items_as_they_print(sets, data):
    ids = st.lists(st.integers(0, len(sets) - 1), max_size=9)
    columns = data.draw(st.lists(ids, min_size=1, max_size=2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labels, "_LABELS_A_BLOCK", 4)
        patch.setattr(labels, "_ENTRIES_AN_ITEM", data.draw(st.sampled_from([0, 1000])))
        found = labels.label_columns(
            VOCABULARY, Ragged.of(sets), *(np.array(each, np.int32) for each in columns)
        )
    for column, wanted in zip(found, columns, strict=True):
        column.validate(full=True)
        assert column.to_pylist() == [format_items(VOCABULARY.items(sets[place])) for place in wanted]


def test_the_sides_in_a_frame_are_plain_text():
    frame = kbr.mine([["tea", "jam"], ["tea", "jam"], ["tea"]]).to_frame()
    assert list(frame.antecedent + " -> " + frame.consequent) == ["[jam] -> [tea]"]
