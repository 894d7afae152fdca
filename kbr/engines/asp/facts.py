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
    """A fact for each row of some parallel columns."""
    line = f"{predicate}({','.join(['%d'] * len(columns))}).\n"
    return line * len(columns[0]) % tuple(np.column_stack(columns).ravel().tolist())


def quoted(text: object) -> clingo.Symbol:
    """A user's text as a string of clingo's, in which nothing can end the string or steer a terminal."""
    return clingo.String(printable(str(text)))


def theory_facts(theory: Theory, values: Iterable[Sequence[int]]) -> str:
    """The facts of a theory's implications and pairings, and `value` for each (wildcard, value) pair.

    Left sides begin with their rarest atom, so that few of them wait on any one.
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
        lines += (f" end({number},{n},{z})." for n, end in enumerate((first, second or ()), 1) for z in end)
        if negated:
            lines.append(f" opposed({number}).")
        lines.append(f" open({number}).\n" if second is None else "\n")
    return "".join([*lines, *(f"value({wildcard},{value}).\n" for wildcard, value in values)])


def rule_facts(rules: RuleTable, chosen: Indices) -> str:
    """The facts of the `chosen` rules, under their numbers in the table, and of their item sets."""
    sides = [side[chosen] for side in (rules.antecedent, rules.consequent, rules.union)]
    negated, sets = rules.take(chosen).is_negated, np.unique(np.concatenate(sides))
    members = rules.sets.take(sets)
    return (
        facts("member", sets[members.owners], members.values)
        + facts("rule", *(column[~negated] for column in (chosen, *sides)))
        + facts("negative", *(column[negated] for column in (chosen, *sides[:2])))
    )


def lone_rule_facts(rule: Sides) -> str:
    """The facts of a single rule: it is rule 0, and its sets X, Y and X ∪ Y are 0, 1 and 2."""
    sets = Ragged.of([rule.x, rule.y, [*rule.x, *rule.y]])
    return facts("member", sets.owners, sets.values) + (
        "negative(0,0,1)." if rule.negated else "rule(0,0,1,2)."
    )


def query_facts(start: Sequence[int], under_test: Sequence[int]) -> str:
    """The facts that ask `armstrong.lp` for the closure of `start`, in the context `query`."""
    starts = "".join(f"start(query,{atom}).\n" for atom in start)
    return "context(query). testing(query,0).\n" + starts + facts("member", [0] * len(under_test), under_test)
