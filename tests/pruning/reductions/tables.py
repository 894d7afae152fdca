"""Small rule tables over the items 0, 1, 2 and so on."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import Imported, RuleTable
from kbr.core.vocabulary import Vocabulary
from tests.pruning.reductions.definitions import Plain


def vocabulary_of(size):
    return Vocabulary.of(Item("", f"{item:04}") for item in range(size))


VOCABULARY = vocabulary_of(7)


def table_of(sides, negated=(), **measures):
    """Imported rules, from pairs of item lists and a list for each measure."""
    left, right = (Ragged.of(sorted(rule[side]) for rule in sides) for side in (0, 1))
    columns = pa.table({name: np.array(values, float) for name, values in measures.items()})
    imported = Imported(columns, np.arange(len(sides), dtype=np.int32)) if measures else None
    flags = np.array(negated, bool) if any(negated) else None
    vocabulary = vocabulary_of(1 + max([len(VOCABULARY) - 1, *left.values, *right.values]))
    return RuleTable.from_sides(vocabulary, left, right, negated=flags, imported=imported)


@st.composite
def shapes(draw):
    """Rules in any order, with duplicates, empty antecedents and both signs."""
    places = st.lists(st.sampled_from("xy--"), min_size=(width := draw(st.integers(2, 7))), max_size=width)
    signs = st.sampled_from(draw(st.sampled_from([[False], [False], [True], [False, True]])))
    size = draw(st.integers(0, 40))
    return [
        (*(frozenset(i for i, place in enumerate(rule) if place == side) for side in "xy"), negated)
        for rule, negated in draw(st.lists(st.tuples(places, signs), min_size=size, max_size=size))
        if "y" in rule
    ]


@st.composite
def imported_rules(draw):
    """Measures that no data need bear out, and that often tie."""
    values = st.sampled_from([Fraction(n, 100) for n in (80, 75, 70, 0)][: draw(st.integers(1, 4))])
    plain = [Plain(*shape, draw(values), draw(values), draw(values)) for shape in draw(shapes())]
    measures = {name: [getattr(rule, name) for rule in plain] for name in ("support", "confidence", "lift")}
    return table_of(plain, [rule.negated for rule in plain], **measures), plain, None


@st.composite
def counted_rules(draw):
    """Some rules of a data set, over item sets that lack some of their subsets."""
    gaps = draw(st.lists(st.frozensets(st.integers(0, 6), max_size=4), min_size=1, max_size=7))
    rows, plain = [frozenset(range(7)) - gap for gap in gaps], []
    rows *= draw(st.sampled_from([1, 1, 23]))  # enough for some rules to be significant
    least = draw(st.integers(0, 1))
    for x, y, negated in draw(shapes()):
        left, right = [x <= row for row in rows], [(y <= row) != negated for row in rows]
        both = sum(map(min, left, right))
        if any(left) and any(right) and both >= least:
            confidence = Fraction(both, sum(left))
            lift = confidence / Fraction(sum(right), len(rows))
            plain.append(Plain(x, y, negated, Fraction(both, len(rows)), confidence, lift))
    data = LocalDataset(VOCABULARY, Ragged.of(rows), Reading("rows", "baskets", "baskets"))
    table = table_of(plain, [rule.negated for rule in plain])
    return replace(table, data=data, min_count=1, set_counts=data.count(table.sets.members)), plain, rows
