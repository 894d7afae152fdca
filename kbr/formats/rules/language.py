"""Rules as lines of the rule language."""

import re

import numpy as np

from kbr.formats.rules.assembly import Draft
from kbr.formats.rules.sides import Sides
from kbr.language.reading import parse_rules
from kbr.model.items import Item

NO_RULES = "# No rules."

_FIRST_STATEMENT = re.compile(
    r"(?:\s*+#.*+)*+\s*+(?:\{?\[[^\n]*\]\}?[ \t]*+)?(?:->|→)[ \t]*+(?:not\s*)?\{?\["
)

# The language's rules have a condition. An imported one may lack it, and is parsed with this in its place.
_NO_CONDITION = Item("", "\0")
_BARE_ARROW = re.compile(r"^(?=[ \t]*+(?:->|→))", re.MULTILINE)


def is_language(head: str) -> bool:
    return head.strip() == NO_RULES or bool(_FIRST_STATEMENT.match(head))


def read_language(text: str, name: str) -> Draft:
    left, right, negated = [], [], []
    for rule in parse_rules(_BARE_ARROW.sub(str(_NO_CONDITION), text), name):
        left.append(() if rule.antecedent == (_NO_CONDITION,) else rule.antecedent)
        right.append(rule.consequent)
        negated.append(rule.negated)
    return Draft("kbr", Sides.of_objects(left, right, Item._make), negated=np.array(negated, np.bool_))
