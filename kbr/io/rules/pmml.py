"""The association model of a PMML document. kbr writes version 4.4."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape
from io import BytesIO
from typing import BinaryIO, TypeVar
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.io.columns import measure_columns
from kbr.io.rules.assembly import RawRules
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.labels import item_of, label_of
from kbr.io.rules.sides import RawSides
from kbr.io.tables.batches import Batches
from kbr.io.tables.text import as_text, each_text, flattened, joined, joined_lists, lines
from kbr.messages.errors import OutputError
from kbr.messages.text import counted, printable

T = TypeVar("T")

APPLICATION = "kbr"
_REQUIRED_MEASURES = ("support", "confidence")
RULE_MEASURES = (*_REQUIRED_MEASURES, "lift", "leverage")

_ESCAPES_TWICE = re.compile("Rattle|PMML Generator")  # the names that R's package pmml has had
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


def read_pmml(document: bytes) -> RawRules:
    """The rules of the one association model in a PMML document, with their extensions as columns."""
    items: dict[str, Item] = {}
    itemsets: dict[str, tuple[Item, ...]] = {}
    rules: list[dict[str, str]] = []
    left, right, totals, maker = [], [], [], ""
    for tag, element in _elements(document):
        if tag == "Application":
            maker = element.get("name", "")
        elif tag == "Item":
            items[element.get("id", "")] = _item(element, maker)
        elif tag == "Itemset":
            references = [child.get("itemRef") for child in element if _tag(child) == "ItemRef"]
            itemsets[element.get("id", "")] = tuple(_referred(items, id, "Item") for id in references)
        elif tag == "AssociationRule":
            rules.append(_fields_of(element))
            left.append(_referred(itemsets, rules[-1].pop("antecedent", None), "Itemset"))
            right.append(_referred(itemsets, rules[-1].pop("consequent", None), "Itemset"))
            element.clear()
        elif tag == "AssociationModel":
            totals.append(element.get("numberOfTransactions", ""))
    if len(totals) != 1:
        raise MalformedError(
            f"it holds {len(totals) or 'no'} association models, and kbr reads a file with one."
        )
    names = dict.fromkeys(name for rule in rules for name in rule)
    columns = {name: pa.array([rule.get(name) for rule in rules], pa.string()) for name in names}
    rows = int(totals[0]) if re.fullmatch(r"[0-9]{1,15}", totals[0]) else None
    return RawRules(
        "PMML", RawSides.of_objects(left, right, lambda item: item), columns, rows=rows, all_text=True
    )


def _fields_of(rule: Element) -> dict[str, str]:
    """The attributes of a rule, followed by those of its extensions that have other names."""
    extensions = {child.get("name", ""): child.get("value", "") for child in rule if child.get("name")}
    return rule.attrib | {name: value for name, value in extensions.items() if name not in rule.attrib}


def _elements(document: bytes) -> Iterator[tuple[str, Element]]:
    """Each element of an XML document as it is closed, with its tag. Entities are never expanded."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    try:
        yield from ((_tag(element), element) for _, element in iterparse(BytesIO(document.lstrip())))
    except DefusedXmlException:
        raise MalformedError(
            "it declares XML entities, which kbr does not expand. Remove its DOCTYPE."
        ) from None
    except (ParseError, LookupError, ValueError) as error:  # the last two are for unknown encodings
        raise MalformedError(f"it is not well-formed XML ({error}).") from None


def _tag(element: Element) -> str:
    """The tag of an element without its namespace, which differs between the versions of PMML."""
    return element.tag.rpartition("}")[2]


def _item(element: Element, maker: str) -> Item:
    """The item of an `<Item>` element, in a document that the application `maker` wrote."""
    field, category = (element.get(name, "").strip() for name in ("field", "category"))
    if field and category:
        return Item(field, category)
    if label := element.get("mappedValue", "").strip() or element.get("value", "").strip():
        if _ESCAPES_TWICE.search(maker):
            label = re.sub("&(lt|gt|amp|quot|apos);", lambda entity: unescape(entity[0]), label)
        return item_of(label, maker == APPLICATION)
    raise MalformedError(f"Item {element.get('id')!r} has no value.")


def _referred(defined: Mapping[str, T], id: str | None, kind: str) -> T:
    """Look up the item or item set that an element refers to by its id."""
    if id is None or id not in defined:
        raise MalformedError(f"it refers to the {kind} {id!r}, which it does not define.")
    return defined[id]


def write_pmml(rules: RuleTable, stream: BinaryIO) -> None:
    """Write a document that is valid under the schema of PMML 4.4, or refuse rules that cannot be."""
    for name in _REQUIRED_MEASURES:
        if lacking := np.count_nonzero(np.isnan(rules.measure(name))):
            raise OutputError(
                f"PMML requires the {name} of every rule, which is unknown for {counted(lacking, 'rule')}. "
                "Give the --data behind the rules, or write csv, jsonl, parquet, xlsx or kbr."
            )
    sides = np.flatnonzero(rules.sets.used_by(rules.antecedent, rules.consequent))
    items = rules.item_ids
    totals = _totals(rules, len(items), len(sides))
    stream.write(_OPENING.format(application=APPLICATION, totals=totals).encode())
    for number, item in zip(items, rules.vocabulary.items(items), strict=True):
        stream.write(f'    <Item id="{number}" value={_quoted(label_of(item))}/>\n'.encode())
    members = pa.LargeListArray.from_arrays(*rules.sets.take(sides))
    stream.writelines(Batches.of_table(pa.table({"id": sides, "items": members})).map(_itemsets))

    def columns(rows: slice) -> dict[str, pa.Array]:
        part = rules.take(rows)
        ids = {"antecedent": pa.array(part.antecedent), "consequent": pa.array(part.consequent)}
        return ids | measure_columns(part)

    stream.writelines(Batches(len(rules), columns).map(_rules))
    stream.write(_CLOSING)


def _totals(rules: RuleTable, items: int, itemsets: int) -> str:
    """The attributes of the `<AssociationModel>`. PMML requires each of them, so 0 stands for unknown."""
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
    """The lowest value of a measure among the rules, or 0 if there are none."""
    return float(np.nan_to_num(np.fmin.reduce(rules.measure(measure), initial=np.nan)))


def _itemsets(columns: dict[str, pa.Array]) -> pa.Buffer:
    """A batch of item sets as `<Itemset>` elements."""
    references = joined_lists(columns["items"], lambda items: _attribute("<ItemRef itemRef", items, "/>"), "")
    size = _attribute(" numberOfItems", pc.list_value_length(columns["items"]))
    return lines(_attribute("    <Itemset id", columns["id"]), size, ">", references, "</Itemset>")


def _rules(columns: dict[str, pa.Array]) -> pa.Buffer:
    """A batch of rules as `<AssociationRule>` elements. Columns that PMML lacks become extensions."""
    own = ("antecedent", "consequent", *RULE_MEASURES)
    attributes = [_attribute(f" {name}", columns[name]) for name in own if name in columns]
    extensions = [
        joined(f"<Extension name={_quoted(name)} value=", each_text(_quoted, flattened(name, column)), "/>")
        for name, column in columns.items()
        if name not in own
    ]
    return lines("    <AssociationRule", *attributes, ">", *extensions, "</AssociationRule>")


def _attribute(name: str, numbers: pa.Array, end: str = "") -> pa.Array:
    """The text `name="number"` for each number, followed by `end`."""
    texts = pc.replace_substring(as_text(numbers), "inf", "INF")  # as XML Schema spells infinity
    return joined(f'{name}="', texts, f'"{end}')


def _quoted(text: str) -> str:
    """Text as the quoted value of an attribute, with line breaks and control characters made safe."""
    legal = printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return '"{}"'.format(escape(legal).replace("\n", "&#10;"))
