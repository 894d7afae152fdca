"""Rules as lines of the rule language."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.io.formats import NO_RULES
from kbr.io.rules.assembly import RawRules
from kbr.io.rules.sides import RawSides
from kbr.io.tables.batches import Batches
from kbr.io.tables.text import as_text, flattened, joined, lines, literal, only_where
from kbr.knowledge.reading import parse_rules


def read_language(text: str, name: str) -> RawRules:
    left, right, negated = [], [], []
    for rule in parse_rules(text, name):
        left.append(rule.antecedent)
        right.append(rule.consequent)
        negated.append(rule.negated)
    return RawRules("kbr", RawSides.of_objects(left, right, Item._make), negated=np.array(negated, np.bool_))


def write_kbr(rules: RuleTable, stream: BinaryIO) -> None:
    if not len(rules):
        stream.write(f"{NO_RULES}\n".encode())
    stream.writelines(Batches.of_rules(rules).map(_statements))


def _statements(columns: dict[str, pa.Array]) -> pa.Buffer:
    left, right = (flattened(side, columns[side]) for side in ("antecedent", "consequent"))
    parts = [left, pc.if_else(pc.equal(left, literal("")), literal("-> "), literal(" -> "))]
    if "mean" in columns:
        # After `->`, a `*` would say that the conditions determine the number.
        parts[1] = pc.if_else(pc.ends_with(right, "].[*]"), literal(" ~ "), parts[1])
    if "negated" in columns:
        parts.append(pc.if_else(columns["negated"], literal("not "), literal("")))
    parts.append(right)
    if "status" in columns:
        status = as_text(columns["status"])
        parts.append(only_where(pc.not_equal(status, literal("kept")), joined("  # ", status)))
    return lines(*parts)
