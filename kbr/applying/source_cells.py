"""The cells behind a defined item. Only those can be wrong, and be mended."""

from typing import NamedTuple

from kbr.applying.clauses import StatedClause
from kbr.applying.missing import with_defining_items
from kbr.knowledge.statements import ColumnComparison, Knowledge

_OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}
_MIRRORED = {"<": ">", "<=": ">=", "=": "=", "!=": "!=", ">=": "<=", ">": "<"}


class SourceCell(NamedTuple):
    column: str
    expected: str | None  # For a comparison, such as `<= promised`.


def cells_behind_conclusion(stated: StatedClause, knowledge: Knowledge) -> list[SourceCell]:
    """The cells from which the last term of a clause is made. There are none unless it is defined."""
    items = [item for item in stated.right[-1].items if item.key in knowledge.definitions]
    definitions = [knowledge.definitions[item.key] for item in items]
    if len(definitions) == 1 and isinstance(comparison := definitions[0], ColumnComparison):
        first, second = (term.attribute for term in comparison.right)
        operator = _OPPOSITE[comparison.operator] if stated.clause.negated else comparison.operator
        return [
            SourceCell(first, f"{operator} {second}"),
            SourceCell(second, f"{_MIRRORED[operator]} {first}"),
        ]
    columns = dict.fromkeys(item.attribute for item in with_defining_items(items, knowledge))
    return [SourceCell(column, None) for column in columns]
