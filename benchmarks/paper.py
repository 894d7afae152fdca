"""The experiments of the KBR paper: `python -m benchmarks.paper DATA_FOLDER` prints their tables.

The paper's statements are unpublished, so these are chosen from the mined rules, greedily or by lot.
Pruning runs with `trust=True`, as in the paper.
"""

import argparse
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import mean

import kbr
from benchmarks.harness import Result, best_times
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.grounding import ground
from kbr.messages.text import percent

MUSHROOM, CONFIDENCE = "baskets/mushroom.dat", 0.5
MODELS = [
    *((MUSHROOM, support) for support in (0.7, 0.6, 0.5, 0.4, 0.3)),
    *(("tables/adult.csv", support) for support in (0.5, 0.4, 0.3, 0.2)),
    *(("tables/breast-cancer.csv", support) for support in (0.4, 0.3, 0.2, 0.1)),
]
SIZES, SEEDS = (6, 9, 12, 15), range(10)

# Published for mushroom, by support: the rules, then the percent pruned by Reliable and by each of SIZES.
PUBLISHED = {
    0.7: (180, 78, 46, 46, 75, 100),
    0.6: (266, 74, 33, 40, 62, 97),
    0.5: (1_148, 89, 17, 30, 44, 93),
    0.4: (5_767, 90, 21, 37, 47, 84),
    0.3: (78_998, 95, 36, 76, 80, 96),
}
# Published at confidence 0.4, by support: the rules, and those that six statements pruned.
PUBLISHED_FOR_SIX = {
    "tables/adult.csv": {
        0.01: (3_408, 942),
        0.03: (835, 242),
        0.05: (458, 158),
        0.07: (229, 79),
        0.09: (163, 51),
        0.11: (114, 23),
    },
    "tables/breast-cancer.csv": {
        0.01: (210_500, 98_582),
        0.1: (28_808, 13_695),
        0.2: (6_092, 2_982),
        0.3: (5_284, 2_398),
        0.4: (1_246, 449),
    },
}
# Published for ten statements drawn by lot: the rules mined, those left by MetaRules, and by KBR.
PUBLISHED_BY_LOT = {
    "mushroom": (1_374, 138, 120.2),
    "ionosphere": (1_215, 452, 402.6),
    "heart": (371, 246, 176.7),
    "thyroid": (1_442, 502, 431.6),
}

Table = Iterator[Sequence[object]]  # its first row is the header


@cache
def model(path: Path, support: float) -> kbr.Rules:
    return kbr.mine(path, support=support, confidence=CONFIDENCE)


def knowledge_of(rules: Iterable[object]) -> kbr.Knowledge:
    return kbr.parse_knowledge("\n".join(map(str, rules)))


def ratio(rules: kbr.Rules, statements: Iterable[object], criterion: str = "closure") -> float:
    return kbr.prune(rules, knowledge_of(statements), criterion=criterion, trust=True).ratio


@cache
def greedy(path: Path, support: float) -> list[kbr.Statement]:
    """Confident mined rules of two items, each the one that prunes most of what is left."""
    least = 0.95 if path.match(MUSHROOM) else 0.75  # the others have too few above 0.95
    candidates = knowledge_of(model(path, support).filter(confidence=least, max_length=2))
    left = model(path, support).table
    theory = ground(candidates, left.vocabulary)
    chosen, unused = [], list(theory.implications)
    while unused and len(chosen) < max(SIZES):
        verdicts = [NativeEngine(theory.keeping([*chosen, one])).redundant(left, "closure") for one in unused]
        best = max(range(len(unused)), key=lambda index: verdicts[index].sum())
        chosen.append(unused.pop(best))
        left = left.take(~verdicts[best])
    return [candidates[implication.statement] for implication in chosen]


def by_lot(rules: kbr.Rules, size: int, criterion: str = "closure") -> float:
    """The mean ratio when so many of the rules themselves are the knowledge."""
    draws = (sorted(random.Random(seed).sample(range(len(rules)), size)) for seed in SEEDS)
    return mean(ratio(rules, rules[draw], criterion) for draw in draws)


def beside(ours: str, published: object) -> str:
    return ours if published is None else f"{ours} ({published})"


def ratios_by_size(data: Path) -> Table:
    """Percent pruned by Reliable and by greedy statements; published figures in brackets"""
    yield "Data", "Support", "Rules", "`reliable`", *(f"{size} statements" for size in SIZES)
    for name, support in MODELS:
        rules, statements = model(data / name, support), greedy(data / name, support)
        count, *published = PUBLISHED[support] if name == MUSHROOM else [None] * 6
        ratios = [
            kbr.prune(rules, reduce="reliable").ratio,
            *(ratio(rules, statements[:size]) if size <= len(statements) else None for size in SIZES),
        ]
        cells = ["–" if share is None else percent(share).removesuffix("%") for share in ratios]
        counts = beside(f"{len(rules):,}", count and f"{count:,}")
        yield Path(name).stem, support, counts, *map(beside, cells, published)


def six_statements(data: Path) -> Table:
    """Table 2, at confidence 0.4: the rules, and the percent pruned by six greedy statements"""
    yield "Data", "Support", "Rules", "Pruned"
    for name, published in PUBLISHED_FOR_SIX.items():
        statements = greedy(data / name, dict(MODELS)[name])[:6]
        for support, (count, pruned) in published.items():
            rules = kbr.mine(data / name, support=support, confidence=0.4)
            share = beside(f"{100 * ratio(rules, statements):.1f}", f"{100 * pruned / count:.0f}")
            yield Path(name).stem, support, beside(f"{len(rules):,}", f"{count:,}"), share


def the_claim(data: Path) -> Table:
    """Does knowledge under 10% of the rules prune over 90% of them?"""
    yield "Data", "Support", "Under 10%", "Greedy statements", "Pruned", "Pruned by a lot of under 10%"
    for name, support in MODELS:
        rules = model(data / name, support)
        most = (len(rules) - 1) // 10
        statements = greedy(data / name, support)[:most]
        ratios = [ratio(rules, statements[:size]) for size in range(len(statements) + 1)]
        size = next((size for size, share in enumerate(ratios) if share > 0.9), len(statements))
        yield Path(name).stem, support, f"{most:,}", size, percent(ratios[size]), percent(by_lot(rules, most))


def support_for(path: Path, rule_count: int) -> float:
    """The support, in steps of 0.005, that gives the nearest number of rules."""
    tried = []
    for step in range(200, 0, -1):
        tried.append(step / 200)
        if len(model(path, tried[-1])) >= rule_count:
            break
    return min(tried, key=lambda support: abs(len(model(path, support)) - rule_count))


def ten_by_lot(data: Path) -> Table:
    """Percent left by ten statements drawn by lot (the mean of ten seeded runs), and by MetaRules"""
    yield "Data", "Support", "Rules", "`closure`", "`algorithm1`", "`metarules`"
    for name, (mined, by_metarules, by_kbr) in PUBLISHED_BY_LOT.items():
        support = support_for(path := data / "tables" / f"{name}.csv", mined)
        rules = model(path, support)
        pruned = [
            *(by_lot(rules, 10, c) for c in ("closure", "algorithm1")),
            kbr.prune(rules, reduce="metarules").ratio,
        ]
        ours = [f"{100 * (1 - share):.0f}" for share in pruned]
        published = [None, *(f"{100 * left / mined:.0f}" for left in (by_kbr, by_metarules))]
        yield name, support, beside(f"{len(rules):,}", f"{mined:,}"), *map(beside, ours, published)


def run(data: Path) -> Iterator[Result]:
    """The time to prune the largest model of each data set."""
    for name, support in dict(MODELS).items():
        rules, known = model(data / name, support), knowledge_of(greedy(data / name, support)[:6])
        (seconds,) = best_times(partial(kbr.prune, rules, known, trust=True))
        workload = f"prune {len(rules):,} {Path(name).stem} rules by {len(known)} statements"
        note = "published: 11.2 s, on other hardware" if name == MUSHROOM else ""
        yield Result(workload, seconds, note=note)


def times(data: Path) -> Table:
    """Milliseconds to mine from the file, and to prune by up to six greedy statements"""
    yield "Data", "Support", "Rules", "Mine", "Prune"
    for name, support in MODELS:
        rules, known = model(data / name, support), knowledge_of(greedy(data / name, support)[:6])
        pruning = partial(kbr.prune, rules, known, trust=True)
        seconds = best_times(pruning, partial(model.__wrapped__, data / name, support))
        yield Path(name).stem, support, f"{len(rules):,}", *(f"{1000 * s:.1f}" for s in reversed(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data
    for experiment in (ratios_by_size, six_statements, the_claim, ten_by_lot, times):
        header, *rows = experiment(data)
        print(f"## {experiment.__doc__}\n")
        for row in [header, ["---"] * len(header), *rows]:
            print("|", " | ".join(map(str, row)), "|")
        print(flush=True)


if __name__ == "__main__":
    main()
