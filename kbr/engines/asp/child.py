"""clingo as a child process, which ends when its parent does, however that ends.

It is run as a script, so that it imports little but clingo. The program is one JSON string on stdin.
"""

import json
import os
import sys
from collections.abc import Sequence
from threading import Thread

import clingo
from clingo import ast


class _Application(clingo.Application):
    def __init__(self, text: str) -> None:
        self._text = text

    def main(self, control: clingo.Control, files: Sequence[str]) -> None:
        try:
            control.add("base", [], self._text)
            if files:
                _ground_with_criterion(control, files)
            else:
                control.ground([("base", [])])
        except RuntimeError:  # The cause has been printed.
            return
        control.solve()


def _ground_with_criterion(control: clingo.Control, files: Sequence[str]) -> None:
    """Add a user's files to the program, with their arithmetic checked, and ground it."""
    from kbr.engines.asp.arithmetic import ArithmeticChecker, CheckedArithmetic, CriterionError

    checker = ArithmeticChecker()
    try:
        with ast.ProgramBuilder(control) as builder:
            ast.parse_files(files, lambda statement: builder.add(checker(statement)))
        control.ground([("base", [])], context=CheckedArithmetic())
    except CriterionError as error:
        print(error, file=sys.stderr, flush=True)
        raise RuntimeError from error


def _end_with_parent() -> None:
    """Wait until stdin closes, as it does when the parent ends, and then end this process."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    application = _Application(json.loads(sys.stdin.readline()))
    Thread(target=_end_with_parent, daemon=True).start()
    clingo.clingo_main(application, ["--verbose=0", "--fast-exit", *sys.argv[1:]])
