"""Checking knowledge, reading rules in the language, and answering an edit."""

import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import kbr
from benchmarks.harness import Result, best_times, run_process
from kbr.authoring.drafts import Draft
from kbr.knowledge.reading import parse_rules
from kbr.options.settings import Settings
from kbr.run import Run

LINES = 10_000
EDITED_LINES = 200

SHAPES: dict[str, Callable[[int], str]] = {
    "one chain": lambda line: f"[a{line}].[x] -> [a{line + 1}].[x]",
    "two opposed chains": lambda line: f"[a{line // 2}].[{line % 2}] -> [a{line // 2 + 1}].[{line % 2}]",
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
        yield _alternatives(Path(folder))
    for name, options in EDITED.items():
        yield from _edit(data / name, options)
    yield _reading(data / "tables/mushroom.csv")


def _growth(name: str, shape: Callable[[int], str], folder: Path) -> Result:
    large, small = folder / "large.kbr", folder / "small.kbr"
    for path, lines in ((large, LINES), (small, LINES // 10)):
        path.write_text("\n".join(map(shape, range(lines))))
    whole, tenth = best_times(lambda: kbr.check(large), lambda: kbr.check(small), repeats=3)
    return Result(f"check {LINES:,} lines: {name}", whole, "10 x a tenth of the lines", 10 * tenth)


def _alternatives(folder: Path) -> Result:
    large, small = folder / "five.kbr", folder / "four.kbr"
    values = " | ".join(f"v{value}" for value in range(10))
    for path, lists in ((large, 5), (small, 4)):
        path.write_text(", ".join(f"[a{place}].[{values}]" for place in range(lists)) + " -> [y].[yes]")
    whole, tenth = best_times(lambda: kbr.check(large), lambda: kbr.check(small), repeats=2)
    return Result("check one line of five lists of ten", whole, "10 x four lists", 10 * tenth)


def _edit(path: Path, options: dict[str, float]) -> Iterator[Result]:
    """What the server does for one keystroke, against what it does once at the start."""
    opened = Run(path, options=Settings(options=options).run_options)
    short = kbr.mine(path, max_length=3, max_consequent=1, **options)
    lines = list(map(str, random.Random(0).sample(list(short), EDITED_LINES)))
    file, edits = str(Path("edited.kbr").resolve()), count()

    def answer(with_hints: bool) -> object:
        lines.insert(0, lines.pop(next(edits) % EDITED_LINES))
        draft = Draft(file, {file: "\n".join(lines)}, opened)
        return draft.diagnostics(), with_hints and draft.effects

    diagnosed, hinted, warm = best_times(
        lambda: answer(False),
        lambda: answer(True),
        lambda: Run(path, options=opened.options).rules,
    )
    first = run_process([sys.executable, "-c", f"import kbr; kbr.mine({str(path)!r}, **{options})"]).seconds
    workload = f"an edit to {EDITED_LINES} lines over {len(opened.rules):,} rules of {path.name}"
    both, again = f"{workload}: diagnostics and hints", "reading and mining them again, warm"
    yield Result(f"{workload}: diagnostics", diagnosed, again, warm, target=1)
    yield Result(both, hinted, again, warm, target=1)
    yield Result(both, hinted, "reading and mining them in a new process", first, target=1)


def _reading(path: Path) -> Result:
    text = "\n".join(map(str, rules := kbr.mine(path, support=0.3, confidence=0.5)))
    (seconds,) = best_times(lambda: list(parse_rules(text, "rules.kbr")), repeats=2)
    return Result(f"parse {len(rules):,} rules", seconds)
