"""Checking knowledge, reading rules in the language, and answering an edit."""

import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from pygls.workspace import PositionCodec

import kbr
from benchmarks.harness import Result, best_times, run_process
from kbr.authoring.checking.review import Subject
from kbr.knowledge.reading import parse_rules
from kbr.lsp.documents import Document
from kbr.lsp.projects import Project
from kbr.options.settings import Settings
from kbr.run import Run

LINES = 10_000
EDITED_LINES = 200

SHAPES: dict[str, Callable[[int], str]] = {
    "one chain": lambda line: f"[a{line}].[x] -> [a{line + 1}].[x]",
    "two rival chains": lambda line: f"[a{line // 2}].[{line % 2}] -> [a{line // 2 + 1}].[{line % 2}]",
    "a chain with shortcuts": lambda line: f"[a{line // 2}] -> [a{line // 2 + 1 + line % 2}]",
    "a chain of equivalences": lambda line: f"[a{line}] <-> [a{line + 1}]",
    "a taxonomy": lambda line: f"[kind {line + 1}] -> [kind {line // 5}]",
}

# Each gives about 100,000 rules.
EDITED = {"tables/adult.csv": {"support": 0.052}, "tables/mushroom.csv": {"support": 0.28, "confidence": 0.6}}


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            yield _growth(name, shape, Path(folder))
    for name, options in EDITED.items():
        yield from _edit(data / name, options)
    yield _reading(data / "tables/mushroom.csv")


def _growth(name: str, shape: Callable[[int], str], folder: Path) -> Result:
    large, small = folder / "large.kbr", folder / "small.kbr"
    for path, lines in ((large, LINES), (small, LINES // 10)):
        path.write_text("\n".join(map(shape, range(lines))))
    whole, tenth = best_times(lambda: kbr.check(large), lambda: kbr.check(small), repeats=3)
    return Result(f"check {LINES:,} lines: {name}", whole, "10 x a tenth of the lines", 10 * tenth)


def _edit(path: Path, options: dict[str, float]) -> Iterator[Result]:
    """What the server does for one keystroke, against what it does once at the start."""
    project = Project(
        Settings(), subject=Subject.of(Run(path, options=Settings(options=options).run_options))
    )
    short = kbr.mine(path, max_length=3, max_consequent=1, **options)
    lines = list(map(str, random.Random(0).sample(list(short), EDITED_LINES)))
    file, edits = str(Path("edited.kbr").resolve()), count()

    def answer(hinted_lines: int) -> object:
        lines.insert(0, lines.pop(next(edits) % EDITED_LINES))
        document = Document(file, {file: "\n".join(lines)}, project, PositionCodec())
        return document.diagnostics(), hinted_lines and list(document.hints(range(hinted_lines)))

    diagnosed, hinted, warm = best_times(
        lambda: answer(0),
        lambda: answer(EDITED_LINES),
        lambda: Subject.of(Run(path, options=Settings(options=options).run_options)),
    )
    first = run_process([sys.executable, "-c", f"import kbr; kbr.mine({str(path)!r}, **{options})"]).seconds
    workload = f"an edit to {EDITED_LINES} lines over {len(project.subject.rules):,} rules of {path.name}"
    both, again = f"{workload}: diagnostics and hints", "reading and mining them again, warm"
    yield Result(f"{workload}: diagnostics", diagnosed, again, warm, target=1)
    yield Result(both, hinted, again, warm, target=1)
    yield Result(both, hinted, "reading and mining them in a new process", first, target=1)


def _reading(path: Path) -> Result:
    text = "\n".join(map(str, rules := kbr.mine(path, support=0.3, confidence=0.5)))
    (seconds,) = best_times(lambda: list(parse_rules(text, "rules.kbr")), repeats=2)
    return Result(f"parse {len(rules):,} rules", seconds)
