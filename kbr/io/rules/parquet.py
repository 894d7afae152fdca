"""Rules as Parquet: a plain table for any tool, with what kbr needs to take them up again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa

from kbr.core.answered import ANSWERED_COLUMNS, answered_counts
from kbr.core.arrow import arrow_counts
from kbr.core.encoding import Encoding
from kbr.core.items import Item, escape, fold
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary, gather
from kbr.io.rules.errors import MalformedError
from kbr.io.tables.batches import Batches
from kbr.io.tables.parquet import write_parquet
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Definition
from kbr.messages.errors import KnowledgeError

KEY = "kbr.rules"
VERSION = 3  # The fields of format 1 end at `multi_valued`, and those of format 2 at `cased`.

# The rows that hold X, Y and X ∪ Y, whether or not the rule is negated.
COUNT_COLUMNS = ("antecedent_count", "consequent_count", "itemset_count")


@dataclass(frozen=True)
class Provenance:
    """What kbr keeps in a Parquet file's metadata: the rules' items, and how they were read and mined."""

    rules: int  # how many were saved, which tells whether another tool has dropped some since
    rows: int | None  # of the data, if that is known
    min_confidence: float | None
    complete: bool
    attributes: list[str]  # with `values`, the items of the rules; in format 1, those of the data
    values: list[str]
    multi_valued: list[str]
    encoding: Encoding | None = None  # of the data that the rules were mined from
    min_count: int | None = None
    targeted: bool = False
    cased: Sequence[int] = ()  # the items whose name, in another case, was another item of the data
    definitions: Sequence[str] = ()  # the lines of knowledge that define items which the rules need
    model: Mapping[str, Any] | None = None  # as in `RuleTable`

    @classmethod
    def of(cls, rules: RuleTable) -> "Provenance":
        """The metadata to save with `rules`. It names only the items and columns that they need."""
        words, counts = rules.vocabulary, rules.set_counts
        items = words.items(rules.item_ids)
        encoding = rules.reading.encoding if rules.reading else None
        definitions = _definitions_behind(rules)
        defining = [item for definition in definitions for term in definition.right for item in term.items]
        if encoding:
            encoding = encoding.only([*items, *defining, *_columns_mentioned(rules, encoding)])
        return cls(
            rules=len(rules),
            rows=None if counts is None or counts[0] < 0 else int(counts[0]),  # Every row holds set 0.
            min_confidence=rules.min_confidence,
            complete=rules.complete,
            attributes=[item.attribute for item in items],
            values=[item.value for item in items],
            multi_valued=sorted(words.multi_valued.intersection(fold(item.attribute) for item in items)),
            encoding=encoding,
            min_count=rules.min_count and int(rules.min_count),
            targeted=rules.targeted,
            cased=[place for place, item in enumerate(items) if words.tells_cases_apart(item)],
            definitions=list(map(str, definitions)),
            model=rules.model,
        )

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary of the saved items.

        If the data told `Tea` from `tea`, the file may hold only one of them. That item is given a twin in
        the opposite letter case, so that a statement about the other spelling still does not match it.
        """
        words = Vocabulary(self.attributes, self.values)
        if self.cased:
            attributes = [*self.attributes, *(self.attributes[item] for item in self.cased)]
            values = [*self.values, *(self.values[item].swapcase() for item in self.cased)]
            words = gather(attributes, values, "keep", blanks_matter=True).vocabulary
        return replace(words, multi_valued=frozenset(self.multi_valued))

    @property
    def definitions_by_item(self) -> dict[tuple[str, str], str]:
        """The definitions in the form in which a `Reading` holds them."""
        return {_parse_definition(line).defined.key: line for line in self.definitions}

    def dumps(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)})

    @classmethod
    def loads(cls, text: bytes) -> "Provenance":
        """Parse the metadata of any format up to today's. Raises MalformedError if it is newer or damaged."""
        try:
            fields = json.loads(text)
            if (version := fields.pop("version")) not in (1, 2, VERSION):
                raise MalformedError(f"it is in format {version}, and this kbr reads {VERSION}. Upgrade kbr.")
            saved = cls(**fields)
            # Joining the names, and each conversion below, raises if a field has the wrong type.
            "".join(chain(*zip(saved.attributes, saved.values, strict=True), saved.multi_valued))
            return replace(
                saved,
                rows=saved.rows and int(saved.rows),
                min_confidence=saved.min_confidence and float(saved.min_confidence),
                min_count=saved.min_count and int(saved.min_count),
                cased=[range(len(saved.values))[item] for item in saved.cased],
                encoding=saved.encoding and Encoding.from_json(fields["encoding"]),
                definitions=list(saved.definitions_by_item.values()),
                model=None if saved.model is None else dict(saved.model),
            )
        except (ValueError, TypeError, LookupError, AttributeError, KnowledgeError):
            raise MalformedError(f"its {KEY} metadata is damaged. Save the rules again.") from None


def _parse_definition(line: str) -> Definition:
    statement = parse_statement(line)
    if not isinstance(statement, Definition):
        raise TypeError(f"{line} is no definition")
    return statement


def _definitions_behind(rules: RuleTable) -> list[Definition]:
    """The definitions of the items that the rules name or allow for, and of the items that those use."""
    lines = {key: line for reading in rules.readings for key, line in reading.definitions.items()}
    if not lines:
        return []
    unused = [_parse_definition(line) for line in lines.values()]
    mentions = _mentions(rules)
    needed = {item.key for item in rules.vocabulary.items(rules.item_ids)}

    def is_needed(item: Item) -> bool:
        names = item, Item.wildcard(item.attribute)
        return any(name.key in needed or str(name) in mentions for name in names)

    used: list[Definition] = []
    while found := [definition for definition in unused if is_needed(definition.defined)]:
        used += found
        unused = [definition for definition in unused if definition not in found]
        needed.update(item.key for definition in found for term in definition.right for item in term.items)
    return used


def _mentions(rules: RuleTable) -> str:
    """One text that spells every item and column on which saved findings depend, to be searched for names.

    It has their own items, what they were adjusted for, and the terms of their model. For plain rules, which
    are not findings, it is empty.
    """
    if rules.imported is None or "adjusted_for" not in rules.imported.columns.column_names:
        return ""
    texts = [
        *rules.vocabulary.spell(rules.item_ids),
        *rules.imported.columns["adjusted_for"].unique().to_pylist(),
    ]
    for outcome in rules.model["outcomes"] if rules.model else ():
        texts += [str(Item(*item)) for term in outcome["terms"] for item in term["items"]]
        texts.append(str(Item(*outcome["outcome"])))
    return " ".join(map(str, texts))


def _columns_mentioned(rules: RuleTable, encoding: Encoding) -> list[Item]:
    """The columns that findings mention: as `[day]`, or by a part of a date, as `[day (month)]`."""
    text = _mentions(rules)
    names = (name for name in encoding.columns if f"[{escape(name)}]" in text or f"[{escape(name)} (" in text)
    return list(map(Item.wildcard, names))


def write_parquet_rules(rules: RuleTable, stream: BinaryIO) -> None:
    """Write the usual columns, the counts behind them, and the provenance as metadata."""
    usual = Batches.of_rules(rules)
    answered = None if rules.data is None else answered_counts(rules, rules.data)

    def columns(rows: slice) -> dict[str, pa.Array]:
        if rules.set_counts is None:
            return usual.columns(rows)
        counts = (rules.set_counts[sets[rows]] for sets in (rules.antecedent, rules.consequent, rules.union))
        known = (pa.array(count, mask=count < 0) for count in counts)
        batch = usual.columns(rows) | dict(zip(COUNT_COLUMNS, known, strict=True))
        if answered is not None:
            for name, count in zip(ANSWERED_COLUMNS, answered, strict=True):
                batch[name] = arrow_counts(count[rows])
        return batch

    write_parquet(Batches(len(rules), columns), stream, {KEY: Provenance.of(rules).dumps()})
