"""Statements, item sets and rules as facts. `docs/verifying.md` describes the format.

Nearly every argument is an integer, and text is the quickest way into clingo.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import clingo
import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.protocol import Sides
from kbr.knowledge.theory import Theory
from kbr.messages.text import printable
from kbr.runtime.arrays import Indices


def facts(predicate: str, *columns: Indices | Sequence[int]) -> str:
    """A fact for each row of some parallel columns: `[1, 2]` and `[3, 4]` give `p(1,3). p(2,4).`"""
    placeholders = ",".join(["%d"] * len(columns))
    template = f"{predicate}({placeholders}).\n" * len(columns[0])  # One `%` for all rows is quickest.
    return template % tuple(np.column_stack(columns).ravel().tolist())


def quoted(text: object) -> clingo.Symbol:
    """A user's text as a string of clingo's, in which nothing can end the string or steer a terminal."""
    return clingo.String(printable(str(text)))


def theory_facts(theory: Theory, values: Iterable[Sequence[int]]) -> str:
    """The facts of a theory's implications and pairings, and `value` for each (wildcard, value) pair.

    The encodings match a left side atom by atom. It begins with its rarest atom, so that few matches start.
    """
    uses = Counter(atom for implication in theory.implications for atom in implication.left)
    lines = []
    for number, (left, right, statement, negated) in enumerate(theory.implications):
        lines.append(f"implication({number},{statement}).")
        ordered = sorted(left, key=lambda atom: (uses[atom], atom))
        lines += (f" left({number},{place},{atom})." for place, atom in enumerate(ordered, 1))
        lines += (f" right({number},{atom})." for atom in right)
        lines.append(f" negated({number}).\n" if negated else "\n")
    for number, (first, second, statement, negated) in enumerate(theory.pairings):
        lines.append(f"link({number},{statement}).")
        lines += (f" end({number},1,{item})." for item in first)
        lines += (f" end({number},2,{item})." for item in second or ())
        if negated:
            lines.append(f" opposed({number}).")
        lines.append(f" open({number}).\n" if second is None else "\n")
    lines += (f"value({wildcard},{value}).\n" for wildcard, value in values)
    return "".join(lines)


def rule_facts(rules: RuleTable, chosen: Indices) -> str:
    """The facts of the `chosen` rules, under their numbers in the table, and of their item sets."""
    x, y, xy = rules.antecedent[chosen], rules.consequent[chosen], rules.union[chosen]
    negative = rules.take(chosen).is_negated
    positive = ~negative
    sets = np.unique(np.concatenate([x, y, xy]))
    members = rules.sets.take(sets)
    return (
        facts("member", sets[members.owners], members.values)
        + facts("rule", chosen[positive], x[positive], y[positive], xy[positive])
        + facts("negative", chosen[negative], x[negative], y[negative])
    )


def lone_rule_facts(rule: Sides) -> str:
    """The facts of a single rule: it is rule 0, and its sets X, Y and X ∪ Y are 0, 1 and 2."""
    sets = Ragged.of([rule.x, rule.y, [*rule.x, *rule.y]])
    rule_fact = "negative(0,0,1)." if rule.negated else "rule(0,0,1,2)."
    return facts("member", sets.owners, sets.values) + rule_fact


def query_facts(start: Sequence[int], under_test: Sequence[int]) -> str:
    """The facts that ask `armstrong.lp` for the closure of `start`, in the context `query`."""
    starts = "".join(f"start(query,{atom}).\n" for atom in start)
    return "context(query). testing(query,0).\n" + starts + facts("member", [0] * len(under_test), under_test)
