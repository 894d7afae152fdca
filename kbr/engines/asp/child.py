"""clingo as a child process, which ends when its parent does, however that ends.

It is run as a script, so that it imports nothing but clingo. The program is one JSON string on stdin.
"""

import json
import os
import sys
from collections.abc import Sequence
from threading import Thread

import clingo


class _Application(clingo.Application):
    def __init__(self, text: str) -> None:
        self._text = text

    def main(self, control: clingo.Control, files: Sequence[str]) -> None:
        try:
            control.add("base", [], self._text)
            for file in files:
                control.load(file)
            control.ground([("base", [])])
        except RuntimeError:  # clingo has printed the cause
            return
        control.solve()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    application = _Application(json.loads(sys.stdin.readline()))
    Thread(target=_end_with_parent, daemon=True).start()
    clingo.clingo_main(application, ["--verbose=0", "--fast-exit", *sys.argv[1:]])
