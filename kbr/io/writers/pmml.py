"""Rules as a PMML 4.4 association model."""

from collections.abc import Iterator
from html import escape
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from kbr.core.rules import RuleTable
from kbr.io.columns import measure_columns
from kbr.io.rules.labels import label_of
from kbr.io.rules.pmml import APPLICATION, RULE_MEASURES
from kbr.io.writers.batches import BATCH_SIZE, Batches
from kbr.io.writers.text import as_text, each_text, flattened, joined, joined_lists, lines
from kbr.messages.text import printable
from kbr.runtime.arrays import Indices
from kbr.runtime.threads import batches

_OPENING = """\
<?xml version="1.0" encoding="UTF-8"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">
  <Header><Application name="{application}"/></Header>
  <DataDictionary numberOfFields="2">
    <DataField name="transaction" optype="categorical" dataType="string"/>
    <DataField name="item" optype="categorical" dataType="string"/>
  </DataDictionary>
  <AssociationModel functionName="associationRules" {totals}>
    <MiningSchema>
      <MiningField name="transaction" usageType="group"/>
      <MiningField name="item" usageType="active"/>
    </MiningSchema>
"""
_CLOSING = b"  </AssociationModel>\n</PMML>\n"


def write_pmml(rules: RuleTable, stream: BinaryIO) -> None:
    sides = np.flatnonzero(rules.sets.used_by(rules.antecedent, rules.consequent))
    items = rules.item_ids
    totals = _totals(rules, len(items), len(sides))
    stream.write(_OPENING.format(application=APPLICATION, totals=totals).encode())
    for number, item in zip(items, rules.vocabulary.items(items), strict=True):
        stream.write(f'    <Item id="{number}" value={_quoted(label_of(item))}/>\n'.encode())
    stream.writelines(_itemsets(rules, sides))

    def columns(rows: slice) -> dict[str, pa.Array]:
        part = rules.take(rows)
        ids = {"antecedent": pa.array(part.antecedent), "consequent": pa.array(part.consequent)}
        return ids | measure_columns(part)

    stream.writelines(Batches(len(rules), columns).map(_rules))
    stream.write(_CLOSING)


def _totals(rules: RuleTable, items: int, itemsets: int) -> str:
    """PMML requires each of these, so 0 stands for unknown."""
    totals = {
        "numberOfTransactions": 0 if rules.set_counts is None else max(0, rules.set_counts[0]),
        "minimumSupport": _least(rules, "support"),
        "minimumConfidence": rules.min_confidence or _least(rules, "confidence"),
        "numberOfItems": items,
        "numberOfItemsets": itemsets,
        "numberOfRules": len(rules),
    }
    return " ".join(f'{name}="{total}"' for name, total in totals.items())


def _least(rules: RuleTable, measure: str) -> float:
    return float(np.nan_to_num(np.fmin.reduce(rules.measure(measure), initial=np.nan)))


def _itemsets(rules: RuleTable, ids: Indices) -> Iterator[pa.Buffer]:
    for batch in (ids[part] for part in batches(len(ids), BATCH_SIZE)):
        members = rules.sets.take(batch)
        lists = pa.LargeListArray.from_arrays(*members)
        references = joined_lists(lists, lambda items: _attribute("<ItemRef itemRef", items, "/>"), "")
        size = _attribute(" numberOfItems", pa.array(members.lengths))
        yield lines(_attribute("    <Itemset id", pa.array(batch)), size, ">", references, "</Itemset>")


def _rules(columns: dict[str, pa.Array]) -> pa.Buffer:
    """A column that PMML has no attribute for becomes an extension."""
    own = ("antecedent", "consequent", *RULE_MEASURES)
    attributes = [_attribute(f" {name}", columns[name]) for name in own if name in columns]
    extensions = [
        joined(f"<Extension name={_quoted(name)} value=", each_text(_quoted, flattened(name, column)), "/>")
        for name, column in columns.items()
        if name not in own
    ]
    return lines("    <AssociationRule", *attributes, ">", *extensions, "</AssociationRule>")


def _attribute(name: str, numbers: pa.Array, end: str = "") -> pa.Array:
    return joined(f'{name}="', as_text(numbers), f'"{end}')


def _quoted(text: str) -> str:
    """An attribute's value. XML cannot hold control characters, and reads a bare line break as a blank."""
    legal = printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return '"{}"'.format(escape(legal).replace("\n", "&#10;"))
