"""Rules as Parquet: a plain table for any tool, with what kbr needs to take them up again."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import BinaryIO

import pyarrow as pa

from kbr.core.encoding import Encoding
from kbr.core.items import fold
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary, gather
from kbr.io.rules.errors import MalformedError
from kbr.io.tables.batches import Batches
from kbr.io.tables.parquet import write_parquet

KEY = "kbr.rules"
VERSION = 2  # 1 ends at `multi_valued`

# The rows that hold X, Y and X ∪ Y, whether or not the rule is negated.
COUNT_COLUMNS = ("antecedent_count", "consequent_count", "itemset_count")


@dataclass(frozen=True)
class Provenance:
    rules: int  # tells whether another tool has dropped some since
    rows: int | None
    min_confidence: float | None
    complete: bool
    attributes: list[str]  # with `values`, the items of the rules; in format 1, those of the data
    values: list[str]
    multi_valued: list[str]
    encoding: Encoding | None = None  # of the data that the rules were mined from
    min_count: int | None = None
    targeted: bool = False
    cased: Sequence[int] = ()  # the items whose name, in another case, was another item of the data

    @classmethod
    def of(cls, rules: RuleTable) -> "Provenance":
        words, counts = rules.vocabulary, rules.set_counts
        items, encoding = words.items(rules.item_ids), rules.reading.encoding if rules.reading else None
        return cls(
            len(rules),
            None if counts is None or counts[0] < 0 else int(counts[0]),
            rules.min_confidence,
            rules.complete,
            [item.attribute for item in items],
            [item.value for item in items],
            sorted(words.multi_valued.intersection(fold(item.attribute) for item in items)),
            encoding and encoding.only(items),
            rules.min_count and int(rules.min_count),
            rules.targeted,
            [place for place, item in enumerate(items) if words.tells_cases_apart(item)],
        )

    @property
    def vocabulary(self) -> Vocabulary:
        """A `cased` item gains a namesake, so that a statement about another spelling does not match it."""
        words = Vocabulary(self.attributes, self.values)
        if self.cased:
            attributes = [*self.attributes, *(self.attributes[item] for item in self.cased)]
            values = [*self.values, *(self.values[item].swapcase() for item in self.cased)]
            words = gather(attributes, values, "keep", blanks_matter=True).vocabulary
        return replace(words, multi_valued=frozenset(self.multi_valued))

    def dumps(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)})

    @classmethod
    def loads(cls, text: bytes) -> "Provenance":
        try:
            fields = json.loads(text)
            if (version := fields.pop("version")) not in (1, VERSION):
                raise MalformedError(f"it is in format {version}, and this kbr reads {VERSION}. Upgrade kbr.")
            saved = cls(**fields)
            # These raise if a field is of the wrong kind.
            "".join(chain(*zip(saved.attributes, saved.values, strict=True), saved.multi_valued))
            return replace(
                saved,
                rows=saved.rows and int(saved.rows),
                min_confidence=saved.min_confidence and float(saved.min_confidence),
                min_count=saved.min_count and int(saved.min_count),
                cased=[range(len(saved.values))[item] for item in saved.cased],
                encoding=saved.encoding and Encoding.from_json(fields["encoding"]),
            )
        except (ValueError, TypeError, LookupError, AttributeError):
            raise MalformedError(f"its {KEY} metadata is damaged. Save the rules again.") from None


def write_parquet_rules(rules: RuleTable, stream: BinaryIO) -> None:
    usual = Batches.of_rules(rules)

    def columns(rows: slice) -> dict[str, pa.Array]:
        if rules.set_counts is None:
            return usual.columns(rows)
        counts = (rules.set_counts[sets[rows]] for sets in (rules.antecedent, rules.consequent, rules.union))
        known = (pa.array(count, mask=count < 0) for count in counts)
        return usual.columns(rows) | dict(zip(COUNT_COLUMNS, known, strict=True))

    write_parquet(Batches(len(rules), columns), stream, {KEY: Provenance.of(rules).dumps()})
