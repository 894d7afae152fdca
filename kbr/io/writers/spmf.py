"""Rules as SPMF prints them: `1 2 ==> 3 #SUP: 5 #CONF: 0.8`, under a header that names the numbers."""

import re
from typing import BinaryIO

import pyarrow as pa

from kbr.core.arrow import arrow_lists, arrow_strings
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.columns import measure_columns
from kbr.io.formats import SPMF_SIGNATURE
from kbr.io.rules.labels import label_of
from kbr.io.rules.spmf import MEASURE_TAGS
from kbr.io.writers.batches import Batches
from kbr.io.writers.text import as_text, is_number, joined, joined_lists, lines
from kbr.runtime.arrays import Ids

_NUMBER = re.compile("0|[1-9][0-9]*")


def write_spmf(rules: RuleTable, stream: BinaryIO) -> None:
    header, spelled = numbering(rules.vocabulary, rules.item_ids)
    stream.write(f"{SPMF_SIGNATURE}\n{header}".encode())

    def side(sets: Ids) -> pa.Array:
        return joined_lists(arrow_lists(rules.sets.take(sets), spelled), as_text, " ")

    def columns(rows: slice) -> dict[str, pa.Array]:
        sides = {"antecedent": side(rules.antecedent[rows]), "consequent": side(rules.consequent[rows])}
        return sides | measure_columns(rules.take(rows))

    stream.writelines(Batches(len(rules), columns).map(_lines))


def numbering(vocabulary: Vocabulary, used: list[int]) -> tuple[str, pa.Array]:
    """The header that names the `used` items unless they are numbers already, and each item's number."""
    numbers = labels = list(map(label_of, vocabulary.items(used)))
    header = ""
    if not all(map(_NUMBER.fullmatch, labels)):
        numbers = [str(place + 1) for place in range(len(used))]
        header = "".join(["@CONVERTED_FROM_TEXT\n", *map("@ITEM={}={}\n".format, numbers, labels)])
    number_of = dict(zip(used, numbers, strict=True))
    return header, arrow_strings([number_of.get(item, "") for item in range(len(vocabulary))])


def _lines(columns: dict[str, pa.Array]) -> pa.Buffer:
    """SPMF's own measures come first, as its tools expect. Other numbers follow; text has no place."""
    others = [name for name in columns if name.isidentifier() and is_number(columns[name].type)]
    names = [name for name in dict.fromkeys([*MEASURE_TAGS, *others]) if name in columns]
    measures = [
        joined(f" #{MEASURE_TAGS.get(name, name.upper())}: ", as_text(columns[name])) for name in names
    ]
    return lines(columns["antecedent"], " ==> ", columns["consequent"], *measures)
