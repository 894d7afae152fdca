"""clingo as a child process, which ends when its parent does, however that ends.

It is run as a script, so that it imports nothing but clingo. The program is one JSON string on stdin.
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
                with ast.ProgramBuilder(control) as builder:
                    ast.parse_files(files, lambda statement: builder.add(_unless_script(statement)))
            control.ground([("base", [])])
        except RuntimeError:  # the cause has been printed
            return
        control.solve()


def _unless_script(statement: ast.AST) -> ast.AST:
    if statement.ast_type == ast.ASTType.Script:
        file, line, _ = statement.location.begin
        print(f"{file}:{line}: a criterion cannot have a #script.", file=sys.stderr, flush=True)
        raise RuntimeError
    return statement


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    application = _Application(json.loads(sys.stdin.readline()))
    Thread(target=_end_with_parent, daemon=True).start()
    clingo.clingo_main(application, ["--verbose=0", "--fast-exit", *sys.argv[1:]])
