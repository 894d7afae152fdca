"""Findings beside Kingfisher and SPMF's OPUS Miner: how good the list is, and how long it takes."""

import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import kingfisher_bnb
import numpy as np
import pandas as pd

import kbr
from benchmarks import planted
from benchmarks.harness import Result, best_times, run_kbr
from benchmarks.planted import Link, Planted
from kbr.core.dataset import LocalDataset
from kbr.render.report.finding_marks import lines_for_finding
from kbr.run import Run

_SEEDS = range(10, 13)  # none of which the tests use
_SHUFFLED_TABLES, _SHUFFLED_BASKETS = 38, 2
_TOP_OF_KINGFISHER, _TOP_OF_OPUS = 500, 300


def run(data: Path) -> Iterator[Result]:
    for generate in planted.GENERATORS:
        yield from _beside_peers(generate)
    yield _nothing_to_find(data)
    yield _beside_kingfisher(data / "tables/adult.csv", 3)
    yield _beside_kingfisher(data / "tables/mushroom.csv", 0.3)
    yield _marking(data / "tables/adult.csv")
    yield _related_columns()
    yield _scaling()
    for name in ("retail.dat", "connect.dat.gz", "T10I4D100K.dat"):
        yield _whole_process(data / "baskets" / name)


def _beside_peers(generate: Callable[[int], Planted]) -> Iterator[Result]:
    """All start from rows that have been read. The peers run on the first seed only."""
    truths = [generate(seed) for seed in _SEEDS]
    datasets = [Run(truth.data).dataset for truth in truths]
    finders = [partial(_discover, data, truth) for data, truth in zip(datasets, truths, strict=True)]
    lists = [find() for find in finders]
    [seconds], workload = best_times(finders[0], patience=0.7), generate.__name__.replace("_", " ")
    yield Result(f"{workload}, {len(truths)} seeds", seconds, note=_score(truths, lists))
    for name, peer, target in (("Kingfisher", _kingfisher, 3), ("OPUS Miner", _opus_miner, None)):
        peer_seconds, item_sets = peer(datasets[0])
        theirs = _news(item_sets, datasets[0], truths[0])
        note = f"kbr: {_score(truths[:1], lists[:1])}; peer: {_score(truths[:1], [theirs])}"
        yield Result(workload, seconds, name, peer_seconds, target, note=note)


def _discover(data: LocalDataset, truth: Planted) -> list[Link]:
    return planted.links_in(kbr.discover(data, kbr.parse_knowledge(truth.knowledge)).findings)


def _score(truths: list[Planted], lists: list[list[Link]]) -> str:
    found, links = sum(map(Planted.found_among, truths, lists)), sum(len(truth.links) for truth in truths)
    return f"{found} of {links} first, {sum(map(len, lists))} listed"


def _news(item_sets: Iterable[list[int]], data: LocalDataset, truth: Planted) -> list[Link]:
    """The peers take no knowledge, so their known links and their repeats are struck out for them."""
    names = [item.attribute or item.value for item in data.vocabulary]
    links = dict.fromkeys(frozenset(names[item] for item in items) for items in item_sets)
    return [link for link in links if not any(link <= known for known in truth.known)]


def _kingfisher(data: LocalDataset) -> tuple[float, list[list[int]]]:
    rows, start = list(map(sorted, data.rows.rows())), time.perf_counter()
    rules = kingfisher_bnb.find_rules_from_data(rows, len(data.vocabulary) - 1, _TOP_OF_KINGFISHER, l_max=3)
    seconds, best_first = time.perf_counter() - start, sorted(rules, key=lambda rule: rule.measure_value)
    return seconds, [[*rule.antecedent, rule.consequent] for rule in best_first]


def _opus_miner(data: LocalDataset) -> tuple[float, list[list[int]]]:
    """By leverage, with its tests of independence and redundancy and its correction. The whole process."""
    with TemporaryDirectory() as folder:
        source, output = Path(folder, "rows.txt"), Path(folder, "sets.txt")
        source.write_text("".join(" ".join(map(str, row)) + "\n" for row in data.rows.rows()))
        java = ["java", "-jar", str(files("spmf") / "binaries/spmf.jar"), "run", "OPUS-Miner", source, output]
        start = time.perf_counter()
        subprocess.run(
            [*java, str(_TOP_OF_OPUS), "true", "false", "true", "true", "false"],
            check=True,
            capture_output=True,
        )
        seconds, lines = time.perf_counter() - start, output.read_text().splitlines()
    return seconds, [list(map(int, line.partition("#")[0].split())) for line in lines if "#SUP" in line]


def _nothing_to_find(data: Path) -> Result:
    heart = pd.read_csv(data / "tables/heart.csv", dtype=str, keep_default_na=False).to_dict("list")
    groceries = [line.split(",") for line in (data / "baskets/groceries.csv").read_text().splitlines()]
    runs = [pd.DataFrame(planted.shuffled_columns(heart, seed)) for seed in range(_SHUFFLED_TABLES)]
    runs += [planted.shuffled_baskets(groceries, seed) for seed in range(_SHUFFLED_BASKETS)]
    start = time.perf_counter()
    alarms = sum(bool(kbr.discover(each).findings) for each in runs)
    note = f"{alarms} of {len(runs)} runs show anything"
    return Result("shuffled heart and groceries", time.perf_counter() - start, note=note)


def _beside_kingfisher(path: Path, target: float) -> Result:
    data = Run(path).dataset
    [seconds] = best_times(lambda: kbr.discover(data).findings, repeats=2)
    return Result(path.stem, seconds, "Kingfisher", _kingfisher(data)[0], target)


def _marking(path: Path) -> Result:
    """The slowest answer after one of the first findings is made known, as the workbench does it."""
    run, times = Run(path), []
    for finding in run.discovery.findings[:5]:
        knowledge, start = (
            kbr.parse_knowledge("\n".join(lines_for_finding(finding, run))),
            time.perf_counter(),
        )
        assert finding not in run.knowing(knowledge).discovery.findings
        times.append(time.perf_counter() - start)
    return Result(f"marking a finding in {path.stem}", max(times))


def _related_columns(rows: int = 20_000, columns: int = 300) -> Result:
    """Each column mostly copies one of the thirty before it, so the true links are a tree."""
    rng = np.random.default_rng(0)
    values, links = [rng.integers(3, size=rows)], set()
    for column in range(1, columns):
        parent = rng.integers(max(0, column - 30), column)
        values.append(np.where(rng.random(rows) < 0.75, values[parent], rng.integers(3, size=rows)))
        links.add(frozenset((f"c{parent}", f"c{column}")))
    data = Run(
        pd.DataFrame({f"c{place}": np.array(list("abc"))[own] for place, own in enumerate(values)})
    ).dataset
    start = time.perf_counter()
    found = planted.links_in(kbr.discover(data).findings)
    note = f"{len(links.intersection(found))} of {len(links)} links, {len(found)} listed"
    return Result(f"{columns} related columns", time.perf_counter() - start, note=note)


def _scaling() -> Result:
    large, small = (Run(planted.logit_table(0, rows).data).dataset for rows in (1_000_000, 125_000))
    [few] = best_times(lambda: kbr.discover(small).findings, repeats=1)
    start = time.perf_counter()
    kbr.discover(large)
    return Result(
        "logit table, a million rows", time.perf_counter() - start, "8 runs on an eighth", 8 * few, 0.8
    )


def _whole_process(path: Path) -> Result:
    seconds, peak = run_kbr("discover", path, repeats=1)
    return Result(f"kbr discover {path.name}", seconds, peak_bytes=peak)
