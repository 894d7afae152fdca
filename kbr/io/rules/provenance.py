"""What kbr's Parquet files say about their rules, beyond the columns that any tool reads."""

import json
from dataclasses import asdict, dataclass, replace
from itertools import chain

import numpy as np

from kbr.core.encoding import Encoding
from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.io.rules.errors import MalformedError

KEY = "kbr.rules"
VERSION = 2  # 1 lacks the encoding

# The rows that hold X, Y and X ∪ Y, whether or not the rule is negated.
COUNT_COLUMNS = ("antecedent_count", "consequent_count", "itemset_count")


@dataclass(frozen=True)
class Provenance:
    rules: int  # tells whether another tool has dropped some since
    rows: int | None
    min_confidence: float | None
    complete: bool
    attributes: list[str]
    values: list[str]
    multi_valued: list[str]
    encoding: Encoding | None = None  # of the data that the rules were mined from

    @classmethod
    def of(cls, rules: RuleTable) -> "Provenance":
        words, counts = rules.vocabulary, rules.set_counts
        encoding = rules.reading.encoding if rules.reading else None
        return cls(
            len(rules),
            None if counts is None or counts[0] < 0 else int(counts[0]),
            rules.min_confidence,
            rules.complete,
            list(words.attributes),
            list(words.values),
            sorted(words.multi_valued),
            encoding and encoding.only(_items_in(rules)),
        )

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
                encoding=saved.encoding and Encoding.from_json(fields["encoding"]),
            )
        except (ValueError, TypeError, KeyError, AttributeError):
            raise MalformedError(f"its {KEY} metadata is damaged. Save the rules again.") from None


def _items_in(rules: RuleTable) -> tuple[Item, ...]:
    members = rules.sets.take(rules.sets.used_by(rules.union)).values
    return rules.vocabulary.items(np.flatnonzero(np.bincount(members)).tolist())
