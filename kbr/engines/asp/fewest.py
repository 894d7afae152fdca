"""The fewest statements that lead from some items to others. clingo searches for them."""

from collections.abc import Sequence
from typing import NamedTuple

from kbr.core.ragged import Ragged
from kbr.engines.asp.facts import facts, theory_facts
from kbr.engines.asp.solver import Solver, program
from kbr.knowledge.theory import Theory

_MOST_CONFLICTS = 20_000  # Unlike a limit in seconds, this gives the same answer on every machine.


class FewestStatements(NamedTuple):
    """A start, and the indices of the statements that lead from it to the goals, ascending."""

    start: Sequence[int]
    statements: list[int]


def fewest_statements_for(
    theory: Theory, starts: Sequence[Sequence[int]], goals: Sequence[int], required: Sequence[int] = ()
) -> FewestStatements | None:
    """A smallest set of statements, with those `required`, by which one of the `starts` leads to all `goals`.

    It is None if the search reaches its limit before it has shown a set to be smallest.
    """
    wildcard_of = theory.wildcard_of.tolist()
    values = [(wildcard, atom) for atom, wildcard in enumerate(wildcard_of) if wildcard not in (-1, atom)]
    members = Ragged.of(starts)
    question = (
        facts("candidate", range(len(starts)))
        + facts("holds_at_first", members.owners, members.values)
        + facts("goal", goals)
        + facts("required", required)
    )
    encodings = ("statements", "armstrong", "fewest")
    text = program(encodings, theory_facts(theory, values) + question, "used/1", "chosen/1")
    best = Solver(text, "--opt-strategy=usc", f"--solve-limit={_MOST_CONFLICTS}").optimum()
    if best is None:
        return None
    return FewestStatements(starts[best.column("chosen")[0]], best.column("used").tolist())
