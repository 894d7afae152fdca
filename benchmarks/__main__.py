"""Run the benchmarks and print Markdown: `python -m benchmarks DATA_FOLDER [TOPIC ...]`."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Result

TOPICS = (
    "mining",
    "pruning",
    "discovery",
    "pitfalls",
    "networks",
    "outcomes",
    "engines",
    "itemsets",
    "bases",
    "reductions",
    "sequences",
    "order",
    "reading",
    "rule_files",
    "applying",
    "checking",
    "authoring",
    "workbench",
    "commands",
    "paper",
    "cluster",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("topics", nargs="*", default=TOPICS, help=", ".join(TOPICS))
    arguments = parser.parse_args()
    if len(arguments.topics) > 1:  # a process each, so that one's heap does not slow the next
        for topic in arguments.topics:
            subprocess.run([sys.executable, "-m", "benchmarks", arguments.data, topic], check=True)
        return
    (topic,) = arguments.topics
    print(f"\n## {topic.replace('_', ' ').capitalize()}\n")
    print("| Workload | kbr | Beside | Its time | Ratio | Target | Notes |")
    print("| --- | ---: | --- | ---: | ---: | ---: | --- |")
    for result in import_module(f"benchmarks.{topic}").run(arguments.data.resolve()):
        print(f"| {' | '.join(cells(result))} |", flush=True)


def cells(result: Result) -> list[str]:
    ratio, target = result.ratio, result.target
    missed = ratio is not None and target is not None and ratio < target
    peak = f"peak {result.peak_bytes / 1e6:,.0f} MB" if result.peak_bytes else ""
    return [
        result.workload,
        duration(result.seconds),
        result.peer,
        "" if result.peer_seconds is None else duration(result.peer_seconds),
        "" if ratio is None else times(ratio),
        "" if target is None else times(target) + " **missed**" * missed,
        "; ".join(filter(None, [peak, result.note])),
    ]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def times(ratio: float) -> str:
    """`4.2x` is faster, and `1/3.1` slower."""
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x" if ratio >= 1 else f"1/{1 / ratio:.3g}"


if __name__ == "__main__":
    main()
