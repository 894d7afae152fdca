"""A proof as data, as text and as JSON."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from kbr.core.items import Item, escape, format_rule
from kbr.core.rules import Rule
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Knowledge, Law, Statement
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import aligned, printable

Justification = Literal[
    "statement", "reflexivity", "augmentation", "transitivity", "contraposition", "one-value", "link"
]


class Line(NamedTuple):
    """One step of a proof: `left -> right`, and why. `[a].[*]` here means that `a` is determined."""

    left: tuple[Item, ...]
    right: tuple[Item, ...]
    by: Justification
    cites: tuple[int, ...] = ()  # earlier lines or one statement, numbered from 1
    negated: bool = False

    def __str__(self) -> str:
        return format_rule(self.left, self.right, self.negated)

    @property
    def readings(self) -> list["Line"]:
        """The line, and its other spelling if it has one.

        `A -> not [x]` can be read as a denial of the item `[x]`, or as giving the absence `not [x]`.
        """
        if len(self.right) != 1:
            return [self]
        (item,) = self.right
        if self.negated and not item.absent:
            return [self, self._replace(right=(item.absence,), negated=False)]
        if item.absent and not self.negated:
            return [self, self._replace(right=(item.absent,), negated=True)]
        return [self]

    @property
    def cites_statement(self) -> bool:
        return self.by in ("statement", "link")


@dataclass(frozen=True)
class Proof:
    """Lines numbered from 1, of which the last is the conclusion. It prints as a numbered list."""

    lines: tuple[Line, ...]
    knowledge: Knowledge = field(compare=False, repr=False)  # for display: a checker has its own

    @property
    def conclusion(self) -> Line:
        return self.lines[-1]

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        """The statements used, each once, in the order of use."""
        numbers = dict.fromkeys(line.cites[0] for line in self.lines if line.cites_statement)
        return tuple(self.knowledge[number - 1] for number in numbers)

    @cached_property
    def one_valued_columns(self) -> tuple[str, ...]:
        """The columns that the proof takes to have one value in a row. Only the data can confirm that."""
        return tuple(dict.fromkeys(line.left[0].attribute for line in self.lines if line.by == "one-value"))

    @property
    def grounds(self) -> list[str]:
        """All that the proof rests on, in words: the labels of its statements, then any one-valued column."""
        columns = (f"one value of [{escape(column)}] in a row" for column in self.one_valued_columns)
        return [*(statement.label for statement in self.statements), *columns]

    def __str__(self) -> str:
        digits = len(str(len(self.lines)))
        rows = (
            (f"{number:>{digits}}. {line}", self.reason(line)) for number, line in enumerate(self.lines, 1)
        )
        return printable("\n".join(aligned(rows, gap="   ")))

    def to_json(self) -> list[dict[str, Any]]:
        """The lines as plain lists and dictionaries, as the `steps` of an audit hold them."""
        return [self._line_to_json(number, line) for number, line in enumerate(self.lines, 1)]

    @classmethod
    def from_json(cls, lines: Iterable[Mapping[str, Any]], knowledge: Knowledge) -> "Proof":
        return cls(tuple(map(_line_from_json, lines)), knowledge)

    def reason(self, line: Line) -> str:
        """Why one of the lines holds, in words."""
        if line.by == "one-value":
            return f"taking a row to have one value of [{escape(line.left[0].attribute)}]"
        if not line.cites:
            return line.by
        if not line.cites_statement:
            return f"{line.by} of {' and '.join(map(str, line.cites))}"
        statement = self.knowledge[line.cites[0] - 1]
        quoted = "" if _is_verbatim(line, statement) else f": {statement}"
        return f"statement {citation(statement)}{quoted}"

    def _line_to_json(self, number: int, line: Line) -> dict[str, Any]:
        record = {"step": number, "left": spellings(line.left), "right": spellings(line.right)}
        if line.negated:
            record["negated"] = True
        record |= {"by": line.by, "cites": list(line.cites)}
        if line.cites_statement:
            record["source"] = _file_and_line(self.knowledge[line.cites[0] - 1])
        return record


def _file_and_line(statement: Statement) -> str:
    return f"{statement.span.file}:{statement.span.line}"


def citation(statement: Statement) -> str:
    """A statement's file and line, after its name if it has one."""
    where = _file_and_line(statement)
    return f"{statement.name} ({where})" if statement.name else where


def spellings(items: Iterable[Item]) -> list[str]:
    return list(map(str, items))


def rule_to_json(rule: Rule) -> dict[str, Any]:
    """A rule and its measures, under the names that `--format jsonl` uses."""
    sides = {"antecedent": spellings(rule.antecedent), "consequent": spellings(rule.consequent)}
    return sides | ({"negated": True} if rule.negated else {}) | measures_to_json(rule)


def measures_to_json(rule: Rule) -> dict[str, Any]:
    """The usual measures of a rule. An infinite one becomes None, since JSON has no infinity."""
    measures = {name: getattr(rule, name) for name in USUAL_MEASURES}
    return {name: None if value == math.inf else value for name, value in measures.items()}


@lru_cache(maxsize=1 << 17)
def item_spelled(text: str) -> Item:
    """The one item, wildcard or absence that `text` spells."""
    (item,) = (item for term in parse_terms(text) for item in term.literals)
    return item


def _line_from_json(record: Mapping[str, Any]) -> Line:
    left, right = (tuple(map(item_spelled, record[side])) for side in ("left", "right"))
    return Line(left, right, record["by"], tuple(record["cites"]), bool(record.get("negated")))


def _is_verbatim(line: Line, statement: Statement) -> bool:
    """Whether `line` says a one-way law in full, so that there is no need to quote the law beside it."""
    is_one_way = isinstance(statement, Law) and not statement.both_ways
    line = next((each for each in line.readings if each.negated == statement.negated), line)
    return is_one_way and all(
        {item.key for item in items} == {item.key for term in terms for item in term.literals}
        for items, terms in ((line.left, statement.left), (line.right, statement.right))
    )
