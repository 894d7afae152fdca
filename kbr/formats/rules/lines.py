"""Rules one to a line: JSON Lines, and the rule language."""

import json
import re

import numpy as np
import pyarrow as pa

from kbr.formats.rules.assembly import Draft
from kbr.formats.rules.errors import MalformedError
from kbr.formats.rules.sides import Sides
from kbr.formats.rules.tables import is_rule_table, read_table
from kbr.language.reading import parse_rules
from kbr.model.items import Item

NO_RULES = "# No rules."

_FIRST_OBJECT = re.compile(r"\s*+(\{\s*\".*)")
_FIRST_STATEMENT = re.compile(
    r"(?:\s*+#.*+)*+\s*+(?:\{?\[[^\n]*\]\}?[ \t]*+)?(?:->|→)[ \t]*+(?:not\s*)?\{?\["
)
_JSON_BLOCK_BYTES = 1 << 23

# The language's rules have a condition. An imported one may lack it, and is parsed with this in its place.
_NO_CONDITION = Item("", "\0")
_BARE_ARROW = re.compile(r"^(?=[ \t]*+(?:->|→))", re.MULTILINE)


def is_jsonl(text: str) -> bool:
    try:
        first = json.loads(match[1]) if (match := _FIRST_OBJECT.match(text)) else {}
    except (ValueError, RecursionError):
        return False
    return is_rule_table(list(first), list(first.values()))


def read_jsonl(text: str) -> Draft:
    from pyarrow.json import ReadOptions, read_json

    try:
        return read_table(
            read_json(pa.BufferReader(text.encode()), ReadOptions(block_size=_JSON_BLOCK_BYTES))
        )
    except pa.ArrowException as error:
        raise MalformedError(_first_bad_line(text) or f"its lines are not all alike ({error}).") from None


def _first_bad_line(text: str) -> str | None:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            is_object = not line.strip() or isinstance(json.loads(line), dict)
        except (ValueError, RecursionError):
            is_object = False
        if not is_object:
            return f"line {number:,} is not a JSON object."
    return None


def is_language(head: str) -> bool:
    return head.strip() == NO_RULES or bool(_FIRST_STATEMENT.match(head))


def read_language(text: str, name: str) -> Draft:
    left, right, negated = [], [], []
    for rule in parse_rules(_BARE_ARROW.sub(str(_NO_CONDITION), text), name):
        left.append(() if rule.antecedent == (_NO_CONDITION,) else rule.antecedent)
        right.append(rule.consequent)
        negated.append(rule.negated)
    return Draft("kbr", Sides.of_objects(left, right, Item._make), negated=np.array(negated, np.bool_))
