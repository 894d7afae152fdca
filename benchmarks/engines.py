"""Both engines beside a plain Python closure for each rule."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import kbr
from benchmarks.harness import Result, best_times, run_kbr
from benchmarks.pruning import fifteen_statements
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.engine import ClingoEngine
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.grounding import ground
from kbr.knowledge.theory import Theory

Sides = tuple[frozenset[int], frozenset[int]]

ENGINES = {"native": NativeEngine, "clingo": ClingoEngine}
TARGETS = {"native": 50.0, "clingo": 1 / 4}


def run(data: Path) -> Iterator[Result]:
    kbr.warmup()  # A job as small as this would otherwise run uncompiled.
    rules = kbr.mine(data / "baskets" / "mushroom.dat", support=0.3, confidence=0.5)
    yield from _on_mined_statements(rules, "any", rules)
    lengths = rules.table.sets.lengths
    short = rules[(lengths[rules.table.antecedent] <= 2) & (lengths[rules.table.consequent] == 1)]
    yield from _on_mined_statements(rules, "short", short)
    yield from _on_chains()
    yield from _verifying(data)


def _verifying(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        knowledge = Path(folder, "15.kbr")
        knowledge.write_text(str(fifteen_statements(data)))
        command = ["verify", data / "baskets" / "mushroom.dat", "-k", knowledge, "--support", 0.2]
        for more in [], ["--reference"]:
            seconds, peak_bytes = run_kbr(*command, *more, repeats=1)
            name = " ".join(["kbr verify", *more])
            yield Result(f"`{name}`: 13.7 million mushroom rules", seconds, peak_bytes=peak_bytes)


def _on_mined_statements(rules: kbr.Rules, kind: str, pool: kbr.Rules) -> Iterator[Result]:
    """The knowledge is drawn at random from `pool`."""
    table = rules.table
    few, many = (_drawn(pool, count) for count in (15, 1_000))
    sides = [tuple(map(frozenset, table.sides(rule))) for rule in range(len(table))]
    statements = [(frozenset(each.left), frozenset(each.right)) for each in few.implications]
    plain = partial(_plain_verdicts, sides, statements)
    workload = f"{len(rules):,} mushroom rules, {{}} statements ({kind} rules)"
    for name, engine in ENGINES.items():
        judge = partial(_judge, engine, few, table)
        assert np.array_equal(judge(), plain())
        ours, theirs = best_times(judge, plain, repeats=3)
        yield Result(f"{name}: {workload.format(15)}", ours, "plain Python closure", theirs, TARGETS[name])
    large, small = best_times(
        *(partial(_judge, ClingoEngine, each, table) for each in (many, few)), repeats=2
    )
    yield Result(f"clingo: {workload.format('1,000')}", large, "clingo, 15 statements", small, 1 / 10)


def _on_chains() -> Iterator[Result]:
    """Ten times the links take ten times as long if the work is linear, and a hundred if it is quadratic."""
    chains = [_chain(links) for links in (10_000, 1_000)]
    for name, engine in ENGINES.items():
        long, short = best_times(*(partial(_follow, engine, chain) for chain in chains), repeats=3)
        yield Result(
            f"{name}: verdict and derivation, chain of 10,000", long, "chain of 1,000", short, 1 / 20
        )


def _drawn(pool: kbr.Rules, count: int) -> Theory:
    chosen = pool[random.Random(0).sample(range(len(pool)), count)]
    return ground(kbr.parse_knowledge("\n".join(map(str, chosen))), pool.table.vocabulary)


def _chain(links: int) -> Theory:
    items = [kbr.Item("", f"{number:05}") for number in range(links + 1)]
    text = "\n".join(f"{items[link]} -> {items[link + 1]}" for link in reversed(range(links)))
    return ground(kbr.parse_knowledge(text), Vocabulary.of(items))


def _judge(engine: type[NativeEngine | ClingoEngine], theory: Theory, rules: RuleTable) -> np.ndarray:
    return engine(theory).redundant(rules, "closure")


def _follow(engine: type[NativeEngine | ClingoEngine], chain: Theory) -> None:
    links = len(chain.implications)
    assert _judge(
        engine, chain, RuleTable.from_sides(chain.vocabulary, Ragged.of([[0]]), Ragged.of([[links]]))
    )
    assert len(engine(chain).derive([0], [0], [links]) or ()) == links


def _plain_verdicts(rules: Sequence[Sides], statements: Sequence[Sides]) -> list[bool]:
    """The definition, stopping at a rule's first redundant item."""

    def follows(item: int, items: frozenset[int]) -> bool:
        closure, grew = set(items) - {item}, True
        while grew and item not in closure:
            grew = False
            for left, right in statements:
                if left <= closure and not right <= closure:
                    closure |= right
                    grew = True
        return item in closure

    return [any(follows(z, x) for z in x) or any(follows(z, x | y) for z in y) for x, y in rules]
