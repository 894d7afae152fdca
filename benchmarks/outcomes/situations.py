"""Ordinary situations with a target, each with its right findings, cuts and expected rates."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import kbr
from benchmarks.harness import Result
from kbr.discovery.glm import logistic

_ROWS = 8000
_SEEDS = range(300, 320)

Random = np.random.Generator


class OutcomeSituation(NamedTuple):
    columns: dict[str, np.ndarray]
    # The rows of each right finding, and the rate that like rows without it show. No other may be listed.
    findings: list[tuple[np.ndarray, float]]
    target: str = "y=yes"
    knowledge: str = ""

    def is_right(self) -> bool:
        frame = pd.DataFrame(
            {name: np.where(v, "yes", "no") if v.dtype == bool else v for name, v in self.columns.items()}
        )
        result = kbr.discover(frame, kbr.parse_knowledge(self.knowledge), target=self.target, layout="table")
        table = result.run.feature_table
        found = [(table.holding_all(each.antecedent), each.baseline) for each in result.findings]
        return len(found) == len(self.findings) and all(
            any(
                (rows & own).sum() >= 0.9 * (rows | own).sum() and abs(rate - expected) < 0.025
                for own, expected in found
            )
            for rows, rate in self.findings
        )


def _chance(random: Random, rate: float | np.ndarray) -> np.ndarray:
    return random.random(_ROWS) < rate


def outcome_in_disguise(random: Random) -> OutcomeSituation:
    a, b = _chance(random, 0.3), _chance(random, 0.3)
    y = _chance(random, logistic(-2.5 + 1.4 * a + 1.1 * b))
    survey = y & _chance(random, 0.98)
    findings = [
        (survey, y[~survey].mean()),
        (a, logistic(-2.5 + 1.1 * b[a]).mean()),
        (b, logistic(-2.5 + 1.4 * a[b]).mean()),
    ]
    return OutcomeSituation({"a": a, "b": b, "exit survey": survey, "y": y}, findings)


def defined_outcome(random: Random) -> OutcomeSituation:
    smoker = _chance(random, 0.2)
    charges = random.gamma(4, np.where(smoker, 6000, 2000)).round()
    findings = [(smoker, (charges[~smoker] >= 10_000).mean())]
    return OutcomeSituation(
        {"smoker": smoker, "charges": charges}, findings, "[costly]", "[costly] := [charges].[10000..]"
    )


def blank_is_the_sign(random: Random) -> OutcomeSituation:
    is_blank = _chance(random, 0.05)
    income = np.where(is_blank, np.nan, random.integers(10, 200, _ROWS))
    return OutcomeSituation(
        {"income": income, "y": _chance(random, np.where(is_blank, 0.6, 0.1))}, [(is_blank, 0.1)]
    )


def common_conditions(random: Random) -> OutcomeSituation:
    a, b = _chance(random, 0.7), _chance(random, 0.7)
    return OutcomeSituation({"a": a, "b": b, "y": _chance(random, np.where(a & b, 0.4, 0.1))}, [(a & b, 0.1)])


def tail(random: Random) -> OutcomeSituation:
    x = random.integers(1000, size=_ROWS)
    y = _chance(random, np.where(x >= 990, 0.9, 0.1))
    return OutcomeSituation({"x": x, "z": _chance(random, 0.5), "y": y}, [(x >= 990, 0.1)])


def outcome_not_recorded(random: Random) -> OutcomeSituation:
    web = _chance(random, 0.5)
    y = np.where(_chance(random, np.where(web, 0.05, 0.5)), None, np.where(_chance(random, 0.3), "yes", "no"))
    return OutcomeSituation({"web": web, "y": y}, [])


def run(data: Path) -> Iterator[Result]:
    for make in (
        outcome_in_disguise,
        defined_outcome,
        blank_is_the_sign,
        common_conditions,
        tail,
        outcome_not_recorded,
    ):
        start = time.perf_counter()
        right = sum(make(np.random.default_rng(seed)).is_right() for seed in _SEEDS)
        seconds = (time.perf_counter() - start) / len(_SEEDS)
        yield Result(make.__name__.replace("_", " "), seconds, note=f"right in {right} of {len(_SEEDS)}")
