"""Rules as SPMF prints them: `1 2 ==> 3 #SUP: 5 #CONF: 0.8`, under a header that names the numbers."""

from typing import BinaryIO

import pyarrow as pa

from kbr.core.arrow import arrow_lists, arrow_strings
from kbr.core.rules import RuleTable
from kbr.io.columns import measure_columns
from kbr.io.formats import SPMF_SIGNATURE
from kbr.io.rules.labels import label_of
from kbr.io.rules.spmf import MEASURE_TAGS
from kbr.io.writers.batches import Batches
from kbr.io.writers.text import as_text, is_number, joined, joined_lists, lines
from kbr.runtime.arrays import Ids


def write_spmf(rules: RuleTable, stream: BinaryIO) -> None:
    labels = list(map(label_of, rules.vocabulary))
    header = [SPMF_SIGNATURE]
    if all(label.isascii() and label.isdecimal() and label == label.lstrip("0") for label in labels):
        numbers = labels  # the items are SPMF's numbers already
    else:
        numbers = [str(item + 1) for item in range(len(labels))]
        header += ["@CONVERTED_FROM_TEXT", *map("@ITEM={}={}".format, numbers, labels)]
    stream.write("".join(f"{line}\n" for line in header).encode())
    spelled = arrow_strings(numbers)

    def side(sets: Ids) -> pa.Array:
        return joined_lists(arrow_lists(rules.sets.take(sets), spelled), as_text, " ")

    def columns(rows: slice) -> dict[str, pa.Array]:
        sides = {"antecedent": side(rules.antecedent[rows]), "consequent": side(rules.consequent[rows])}
        return sides | measure_columns(rules.take(rows))

    stream.writelines(Batches(len(rules), columns).map(_lines))


def _lines(columns: dict[str, pa.Array]) -> pa.Buffer:
    """SPMF's own measures come first, as its tools expect. Other numbers follow; text has no place."""
    others = [name for name in columns if name.isidentifier() and is_number(columns[name].type)]
    names = [name for name in dict.fromkeys([*MEASURE_TAGS, *others]) if name in columns]
    measures = [
        joined(f" #{MEASURE_TAGS.get(name, name.upper())}: ", as_text(columns[name])) for name in names
    ]
    return lines(columns["antecedent"], " ==> ", columns["consequent"], *measures)
