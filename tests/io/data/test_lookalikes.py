"""Inputs that would pass for another layout, and give wrong rules in it."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from kbr.messages.errors import InputError
from tests.io.data.reading import as_text, notes_of, read, rows_of

TRIPLES = [list(basket) for basket in permutations(["tea", "jam", "whole milk", "Bo's bun"], 3)]
BASKETS = [*TRIPLES, ["tea"], [], TRIPLES[0]]
SETS = list(map(set, BASKETS))


@pytest.mark.parametrize("spell", [", ".join, ";".join, "|".join, str, lambda b: str(np.array(b, str))])
def test_a_basket_in_each_cell(read_text, spell):
    frame = pd.DataFrame({"id": range(len(BASKETS)), "goods": list(map(spell, BASKETS))})
    for reader, source in (read, frame), (read_text, frame.to_csv(index=False)):
        with pytest.raises(InputError, match="--layout baskets --item-column goods"):
            reader(source)
        assert rows_of(reader(source, layout="baskets", item_column="goods")) == SETS


def test_commas_in_names_make_no_baskets():
    places = ["Paris, Texas", "Austin, Texas", "Paris, France", "Lyon, France"]
    assert read(pd.DataFrame({"place": places, "visited": list("abab")})).reading.layout == "table"


def test_lists_as_python_prints_them(read_text):
    assert rows_of(read_text("\n".join(map(str, BASKETS)))) == SETS
    assert rows_of(read_text("[1, 20]\n[20]\n")) == [{"1", "20"}, {"20"}]


def test_semicolons_between_names_that_hold_commas(read_text):
    data = read_text("milk 1,5%;tea\nmilk 1,5%\ntea;jam, red;milk 1,5%\njam, red\n")
    assert list(data.vocabulary.values) == ["jam, red", "milk 1,5%", "tea"]


@pytest.mark.parametrize(
    ("rows", "layout"),
    [
        ([[1, 0, 1], [0, 0, 1]] * 2, "onehot"),
        ([(True, False, True), (False, False, True)] * 2, "onehot"),
        ([["y", "n", "y"], ["n", "n", "y"]] * 10, "table"),
        (np.arange(60).reshape(20, 3) / 7, "table"),
        (pd.DataFrame(TRIPLES), "baskets"),
    ],
)
def test_rows_of_one_length(rows, layout):
    with pytest.raises(InputError, match=f"--layout {layout}"):
        read(rows)
    assert read(rows, layout=layout).reading.layout == layout


def test_lists_of_one_length_are_baskets():
    assert rows_of(read(TRIPLES)) == SETS[: len(TRIPLES)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 -1 3 -1 -2\n2 -1 -2\n", "kbr sequences"),
        ("1 2:30:10 20\n3:5:5\n", "utilities"),
        (as_text([[str(row // 3), str(row % 5)] for row in range(60)], " "), "--layout long"),
    ],
)
def test_numbers_that_are_not_all_items(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text, "input.txt")
    assert read_text(text, "input.txt", layout="baskets").size == text.count("\n")


def test_stray_cells_in_every_column_of_a_onehot_table(read_text):
    text = "tea,jam,bun\n1,0,NA\n0,NA,1\nNA,1,0\n1,1,1\n"
    assert rows_of(read_text(text)) == [{"tea"}, {"bun"}, {"jam"}, {"tea", "jam", "bun"}]
    assert "Took NA in tea for a blank." in notes_of(read_text(text))
    assert not notes_of(read_text(text, missing=["NA"]))
