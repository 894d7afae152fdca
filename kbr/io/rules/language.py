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
from kbr.knowledge.reading import AMONG_LIKE_ROWS, parse_rules
from kbr.runtime.arrays import Ratios

# A finding with such a conclusion is no law: after `->`, a `*` means "determines" and a range must be a bin.
_NUMBER_OR_RANGE = r"\]\.\[(\*|[^\]]*\.\.[^\]]*)\]$"
_LEAST_PLAIN_ODDS_RATIO = 1.5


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
    if "adjusted_for" in columns or "mean" in columns:
        parts[1] = pc.if_else(pc.match_substring_regex(right, _NUMBER_OR_RANGE), literal(" ~ "), parts[1])
    if "negated" in columns:
        parts.append(pc.if_else(columns["negated"], literal("not "), literal("")))
    parts.append(right)
    if "status" in columns:
        status = as_text(columns["status"])
        parts.append(only_where(pc.not_equal(status, literal("kept")), joined("  # ", status)))
        if "adjusted_for" in columns:
            parts.append(pc.if_else(_needs_its_controls(columns), literal(AMONG_LIKE_ROWS), literal("")))
    return lines(*parts)


def _needs_its_controls(findings: dict[str, pa.Array]) -> pa.Array:
    """Whether each finding is weak or reversed when its rows are compared with all the others."""

    def figures(name: str) -> Ratios:
        column = findings.get(name, pa.nulls(len(findings["status"])))
        return np.asarray(column.cast(pa.float64()))

    support, confidence, lift = map(figures, ("support", "confidence", "lift"))
    with np.errstate(divide="ignore", invalid="ignore"):
        elsewhere = (confidence / lift - support) / (1 - support / confidence)
        has_weak_odds = confidence * (1 - elsewhere) < _LEAST_PLAIN_ODDS_RATIO * elsewhere * (1 - confidence)
    # A group in which a number is higher has a greater share of its total than of the rows.
    surplus = figures("share") - support
    has_reversed_mean = np.isnan(confidence) & np.where(figures("negated") == 1, surplus > 0, surplus < 0)
    is_weak = has_weak_odds | has_reversed_mean
    return pc.and_(pa.array(is_weak), pc.is_in(as_text(findings["status"]), pa.array(["finding", "variant"])))
