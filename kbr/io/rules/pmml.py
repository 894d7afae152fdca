"""The association model of a PMML document."""

import re
from collections.abc import Iterator, Mapping
from html import unescape
from io import BytesIO
from typing import TypeVar
from xml.etree.ElementTree import Element, ParseError

import pyarrow as pa

from kbr.core.items import Item
from kbr.io.rules.assembly import Draft
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.labels import item_of
from kbr.io.rules.sides import Sides

T = TypeVar("T")

APPLICATION = "kbr"
RULE_MEASURES = ("support", "confidence", "lift", "leverage")

_ESCAPES_TWICE = re.compile("Rattle|PMML Generator")  # the names that R's package pmml has had


def read_pmml(document: bytes) -> Draft:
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
            extensions = {
                child.get("name", ""): child.get("value", "") for child in element if child.get("name")
            }
            rules.append(element.attrib | extensions | element.attrib)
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
    return Draft("PMML", Sides.of_objects(left, right, lambda item: item), columns, rows=rows, all_text=True)


def _elements(document: bytes) -> Iterator[tuple[str, Element]]:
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
    return element.tag.rpartition("}")[2]


def _item(element: Element, maker: str) -> Item:
    field, category = (element.get(name, "").strip() for name in ("field", "category"))
    if field and category:
        return Item(field, category)
    if label := element.get("mappedValue", "").strip() or element.get("value", "").strip():
        if _ESCAPES_TWICE.search(maker):
            label = re.sub("&(lt|gt|amp|quot|apos);", lambda entity: unescape(entity[0]), label)
        return item_of(label, maker == APPLICATION)
    raise MalformedError(f"Item {element.get('id')!r} has no value.")


def _referred(defined: Mapping[str, T], id: str | None, kind: str) -> T:
    if id is None or id not in defined:
        raise MalformedError(f"it refers to the {kind} {id!r}, which it does not define.")
    return defined[id]
