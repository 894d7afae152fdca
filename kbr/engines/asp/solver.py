"""Running clingo on encodings and facts, and reading what it shows."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from typing import NamedTuple

import clingo
import numpy as np

from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Counts
from kbr.runtime.memory import watched_child
from kbr.runtime.resources import ENCODINGS

_SECONDS_BETWEEN_SIGNALS = 0.1
# An answer set prints as one tuple of atoms. This tells an atom's last bracket from one inside its arguments.
_BEFORE_NEXT_ATOM_OR_END = r"(?=,\w+\(|,?\)$)"

# The files of `encodings/` that make up each criterion: the quick ones, and those that read like the paper.
_SHARED = ("statements", "one_step", "armstrong", "negation", "links", "verdicts")
CRITERIA: dict[Criterion, tuple[str, ...]] = {
    "closure": (*_SHARED, "determined", "closure"),
    "algorithm1": (*_SHARED, "determined", "algorithm1"),
    "definition4": (*_SHARED, "definition4"),
}
REFERENCES: dict[Criterion, tuple[str, ...]] = {
    "definition4": ("1_definition4", "4_extensions", "verdicts"),
    "closure": ("2_closure", "4_extensions", "verdicts"),
    "algorithm1": ("3_algorithm1", "4_extensions", "verdicts"),
}


class SolverError(RuntimeError):
    """clingo complained. All that it reads is kbr's own, so this is a fault in kbr."""


def encoding(name: str) -> str:
    """The text of one file of `encodings/`, named without its extension."""
    return (ENCODINGS / f"{name}.lp").read_text("utf-8")


def program(encodings: Sequence[str], facts: str, *shown: str) -> str:
    """A whole program, which shows the predicates with these signatures."""
    parts = [facts, *map(encoding, encodings), "#program base.", *(f"#show {name}." for name in shown)]
    return "\n".join(parts)


class AnswerSet(NamedTuple):
    """The shown atoms of an answer set, as clingo prints them."""

    text: str

    def rows(self, predicate: str, arity: int) -> Counts:
        """The arguments, all integers, of a predicate's atoms, in ascending order."""
        arguments = ",".join(re.findall(rf"{predicate}\(([^)]*)", self.text))
        rows = np.fromstring(arguments, np.int64, sep=",").reshape(-1, arity)
        return rows[np.lexsort(rows.T[::-1])]  # `lexsort` takes its main key last.

    def column(self, predicate: str) -> Counts:
        """The arguments of the atoms of a predicate that has one, in ascending order."""
        return self.rows(predicate, 1)[:, 0]

    def grouped(self, predicate: str, arity: int) -> dict[str, list[tuple[int, ...]]]:
        """The atoms of a predicate by their first argument, which may be any term, as text.

        Each has the sorted tuples of its other arguments, which must be integers.
        """
        groups = defaultdict(list)
        for arguments in re.findall(rf"\b{predicate}\((.*?)\){_BEFORE_NEXT_ATOM_OR_END}", self.text):
            first, *rest = arguments.rsplit(",", arity - 1)
            groups[first].append(tuple(map(int, rest)))
        for rows in groups.values():
            rows.sort()
        return groups


class Solver:
    """A grounded program, in this process."""

    def __init__(self, text: str, *options: str) -> None:
        messages: list[str] = []
        self._messages = messages  # A logger that referred to `self` would keep it alive in a cycle.
        self._control = clingo.Control(options, logger=lambda _, message: messages.append(message))
        self.ground("base", text)

    def ground(self, part: str, text: str) -> None:
        """Add `text` to a part of the program, and ground that part. Any message of clingo's is an error."""
        try:
            self._control.add(part, [], text)
            self._control.ground([(part, [])])
        finally:
            if self._messages:
                raise SolverError("".join(self._messages))

    @property
    def size(self) -> int:
        """The number of ground atoms."""
        return len(self._control.symbolic_atoms)

    def derived(self, predicate: str, arity: int) -> list[Sequence[clingo.Symbol]]:
        """The arguments of a predicate's atoms, in the order in which the grounder derived them."""
        return [atom.symbol.arguments for atom in self._control.symbolic_atoms.by_signature(predicate, arity)]

    def answer(self) -> AnswerSet:
        """The one answer set of a program without choices, which grounding has already settled."""
        with self._control.solve(yield_=True) as models:
            return _read(next(iter(models)))

    def optimum(self) -> AnswerSet | None:
        """The best answer set, or None if there is none or the search ended at a limit."""
        answers: list[AnswerSet] = []
        result = self._control.solve(on_model=lambda model: answers.append(_read(model)))
        return answers[-1] if answers and result.exhausted else None

    def search(self) -> Iterator[AnswerSet]:
        """Each answer set. The search runs on a thread of clingo's, so that Ctrl-C can end it."""
        with self._control.solve(yield_=True, async_=True) as handle:
            while True:
                handle.resume()
                while not handle.wait(_SECONDS_BETWEEN_SIGNALS):
                    pass
                if (model := handle.model()) is None:
                    return
                yield _read(model)


def answer_in_child(text: str) -> AnswerSet:
    """`Solver(text).answer()` from a child process.

    clingo keeps every symbol that it has seen until its process ends, and each rule is one.
    """
    output, messages = solve_in_child(text)
    if messages or not output.endswith("\nSATISFIABLE\n"):
        raise SolverError(messages or "clingo ended without an answer")
    return AnswerSet(output)


def solve_in_child(text: str, *arguments: str) -> tuple[str, str]:
    """Run clingo in a child process on a program, with any options and files. Returns stdout and stderr."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("child.py")), *arguments]
    with (
        TemporaryFile() as messages,
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=messages) as child,
        watched_child(child.pid),
    ):
        assert child.stdin
        assert child.stdout
        child.stdin.write(json.dumps(text).encode() + b"\n")
        child.stdin.flush()
        output = child.stdout.read().decode(errors="replace").replace("\r\n", "\n")
        messages.seek(0)
        return output, messages.read().decode(errors="replace")


def _read(model: clingo.Model) -> AnswerSet:
    """The shown atoms of a model."""
    # As one tuple, the atoms are printed by one call into clingo and not by two for each.
    return AnswerSet(str(clingo.Tuple_(model.symbols(shown=True))))
