"""Rules as lines of the rule language."""

import numpy as np

from kbr.core.items import Item
from kbr.io.rules.assembly import Draft
from kbr.io.rules.sides import Sides
from kbr.knowledge.reading import parse_rules


def read_language(text: str, name: str) -> Draft:
    left, right, negated = [], [], []
    for rule in parse_rules(text, name):
        left.append(rule.antecedent)
        right.append(rule.consequent)
        negated.append(rule.negated)
    return Draft("kbr", Sides.of_objects(left, right, Item._make), negated=np.array(negated, np.bool_))
