"""What safeguards, suggestions, knowledge inside the search, threads and size cost."""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import kbr
from benchmarks.harness import Result, best_times, run_kbr, run_process
from benchmarks.workloads import dense, fimi, sparse

EXAMPLES = Path(__file__).parent.parent / "examples"

# Each holds, but some of what they conclude does not.
WEAK = kbr.parse_knowledge(
    "[odor].[*] -> [type].[*]\n"
    "[stalk_surface_above_ring].[f] -> [ring_number].[o]\n"
    "[ring_number].[o] -> [gill_spacing].[c]"
)


def run(data: Path) -> Iterator[Result]:
    warnings.simplefilter("ignore", kbr.KbrWarning)
    with tempfile.TemporaryDirectory() as folder:
        yield from _safeguards(data, Path(folder))
        yield from _suggestions(data)
        yield from _knowledge_in_the_search(data, Path(folder))
    yield from _scaling(data)


def fifteen_statements(data: Path) -> kbr.Knowledge:
    """Mined rules of one condition and one conclusion, at every confidence from 0.8 up."""
    pairs = kbr.mine(data / "baskets/mushroom.dat", support=0.3, confidence=0.8, max_length=2).sort(
        "confidence"
    )
    return kbr.parse_knowledge("\n".join(map(str, pairs[:: len(pairs) // 15][:15])))


def _safeguards(data: Path, folder: Path) -> Iterator[Result]:
    mushroom, knowledge = data / "baskets/mushroom.dat", fifteen_statements(data)
    for name, source, known, options in [
        ("79,437 mushroom rules", mushroom, knowledge, {"support": 0.3, "confidence": 0.5}),
        ("13.7 million mushroom rules", mushroom, knowledge, {"support": 0.2}),
        ("4 million one-item conclusions", mushroom, knowledge, {"support": 0.1, "max_consequent": 1}),
        ("11 million under weak knowledge", data / "tables/mushroom.csv", WEAK, {"support": 0.2}),
        ("census", data / "tables/adult.csv", kbr.read_knowledge(EXAMPLES / "census.kbr"), {}),
    ]:
        safe, trusting = best_times(
            *(partial(kbr.prune, source, known, trust=t, **options) for t in (False, True))
        )
        yield Result(f"mine and prune: {name}", safe, "the same with --trust", trusting, 1 / 2)
    (folder / "15.kbr").write_text(str(knowledge))
    process = run_kbr("prune", mushroom, "-k", folder / "15.kbr", "--support", 0.2)
    yield Result("`kbr prune`: 13.7 million mushroom rules", process.seconds, peak_bytes=process.peak_bytes)


def _suggestions(data: Path) -> Iterator[Result]:
    for name, support, confidence in [*(("mushroom", s, 0.5) for s in (0.3, 0.5, 0.7)), ("chess", 0.7, 0.9)]:
        source, options = data / f"baskets/{name}.dat", {"support": support, "confidence": confidence}
        knowledge = kbr.suggest(source, n=6, **options).knowledge
        once = partial(kbr.prune, source, knowledge, **options)
        seconds, peer_seconds = best_times(partial(kbr.suggest, source, n=6, **options), once)
        note = f"they prune {once().ratio:.1%} of {len(once().rules):,}"
        yield Result(
            f"suggest 6: {name} {support}", seconds, "mine and prune", peer_seconds, 1 / 10, note=note
        )


def _knowledge_in_the_search(data: Path, folder: Path) -> Iterator[Result]:
    path = data / "tables/thyroid.csv"
    table = pd.read_csv(path, dtype=str).drop(columns="TBG")  # which has no value
    constants = {
        name: table[name].mode()[0] for name in table if table[name].value_counts(normalize=True).max() >= 0.8
    }
    text = "".join(f"-> {kbr.Item(*pair)}\n" for pair in constants.items())
    (folder / "constants.kbr").write_text(text)
    guided = partial(kbr.mine, path, knowledge=kbr.parse_knowledge(text))
    (seconds,) = best_times(guided)
    peak = run_kbr("mine", path, "-k", folder / "constants.kbr").peak_bytes
    workload = f"mine with {len(constants)} always-true items: thyroid"
    yield Result(workload, seconds, peak_bytes=peak)
    refusal = f"import kbr\ntry: kbr.mine({str(path)!r})\nexcept kbr.LimitError: pass\nelse: exit(1)"
    process = run_process([sys.executable, "-c", refusal])
    yield Result("refusing thyroid without them", process.seconds, peak_bytes=process.peak_bytes)


def _scaling(data: Path) -> Iterator[Result]:
    many = {"dense": dense(300_000), "sparse": sparse(2_000_000)}
    for name, baskets, options in [
        ("mushroom 0.2, all rules", fimi(data, "mushroom"), {"support": 0.2}),
        ("chess 0.5, one-item consequents", fimi(data, "chess"), {"support": 0.5, "max_consequent": 1}),
        ("300,000 dense rows", many["dense"], {"support": 0.05}),
        ("2 million sparse rows", many["sparse"], {"support": 0.0002}),
    ]:
        two, one = best_times(
            *(partial(_mine_on, threads, baskets, **options) for threads in "21"), repeats=3
        )
        yield Result(f"two threads: {name}", two, "one thread", one, 1.6)
    for (name, baskets), support in zip(many.items(), (0.05, 0.0002), strict=True):
        sizes = baskets, baskets[: len(baskets) // 10]
        large, small = best_times(*(partial(kbr.mine, rows, support=support) for rows in sizes), repeats=3)
        yield Result(f"{len(baskets):,} {name} rows", large, "a tenth of them", small, 1 / 12)


def _mine_on(threads: str, baskets: list, **options: float) -> kbr.Rules:
    with patch.dict(os.environ, KBR_THREADS=threads):
        return kbr.mine(baskets, **options)
