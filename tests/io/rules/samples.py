"""Small rule sets to write and read."""

from dataclasses import replace

import numpy as np

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.ragged import Ragged
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.rules import read_rules
from kbr.knowledge.reading import parse_items, parse_rule
from kbr.options.reading import ReadOptions

ROWS = [
    "[tea], [jam], [age].[17..28]",
    "[tea], [jam]",
    "[tea], [a=b]",
    "[jam], [a=b], [age].[17..28]",
    "[tea]",
]
POSITIVE = ["[tea] -> [jam]", "[age].[17..28] -> [jam]", "[jam], [tea] -> [age].[17..28]", "[a=b] -> [tea]"]
NEGATIVE = "[tea] -> not [a=b], [jam]"


def table_of(rules, rows=()):
    """The table of some `Rule`s or lines, counted in `rows` if there are any."""
    rules = [parse_rule(rule) if isinstance(rule, str) else rule for rule in rules]
    rows = [parse_items(row) for row in rows]
    sides = [side for rule in rules for side in (rule.antecedent, rule.consequent)]
    vocabulary = Vocabulary.of(item for items in (*sides, *rows) for item in items)
    number = {item.key: index for index, item in enumerate(vocabulary)}

    def ragged(sets):
        return Ragged.of(sorted(number[item.key] for item in items) for items in sets)

    negated = np.array([rule.negated for rule in rules], bool)
    table = RuleTable.from_sides(
        vocabulary, ragged(sides[::2]), ragged(sides[1::2]), negated=negated if negated.any() else None
    )
    if rows:
        table = table.counted_in(
            LocalDataset(vocabulary, ragged(rows), Reading("rows", "baskets", "baskets"))
        )
    return table


def measured(rules):
    """The table of some `Rule`s or lines, counted in one row that holds all their items."""
    table = table_of(rules)
    return replace(table, set_counts=np.ones(len(table.sets), np.int64))


def sample(negative=False):
    return replace(table_of(POSITIVE + [NEGATIVE] * negative, ROWS), min_confidence=0.5, complete=True)


def base_rate(text):
    return Rule((), parse_items(text))


def lines(table):
    return list(map(str, table.rules()))


def extra(table, name):
    return table.imported.columns[name].to_pylist()


def read_text(folder, text, name="rules.csv", **options):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_rules(folder / name, ReadOptions(**options))
