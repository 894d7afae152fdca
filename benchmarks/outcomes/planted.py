"""Tables of 25 columns whose outcome has six planted groups, and twists that break assumptions."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from kbr.discovery.glm import logistic

Twist = Literal["plain", "other scale", "soft edges", "near copies", "blanks", "shared columns", "no margins"]

KNOWN = ["k0", "k1"]
KNOWLEDGE = "[k0].[*] ~ [y].[*]\n[k1].[*] ~ [y].[*]"


class PlantedOutcome(NamedTuple):
    frame: pd.DataFrame  # The outcome is its column y.
    groups: list[np.ndarray]  # The rows of each planted group.

    def recovered_by(self, results: list[np.ndarray]) -> int:
        """The groups that share four fifths of their rows (Jaccard's index) with a result or its opposite."""
        sides = [side for rows in results for side in (rows, ~rows)]
        return sum(
            any((side & group).sum() >= 0.8 * (side | group).sum() for side in sides) for group in self.groups
        )


def planted_outcome(
    seed: int, is_numeric: bool, twist: Twist = "plain", rows: int = 8000, extra_columns: int = 0
) -> PlantedOutcome:
    """Two known columns act smoothly, and drive most of the others.

    The groups are a tail, a window, a protective value, two pairs and a triple, with cuts drawn at random.
    Each twist breaks one assumption:

    - other scale: risks combine as independent causes, and a number's effects multiply, with skewed noise.
    - soft edges: an effect sets in gradually around each cut.
    - near copies: seven columns each have a twin with a correlation of about 0.95.
    - blanks: a twentieth of the cells of the numbers are blank. A row with such a blank is outside the group.
    - shared columns: the groups are made of the same few columns, so they overlap.
    - no margins: the last group is one corner of a checkerboard, whose conditions do nothing alone.
    """
    random = np.random.default_rng(seed)
    drivers = random.normal(size=(2, rows))
    frame = _columns(random, drivers, 14 + extra_columns, twist)
    names = [f"n{place}" for place in random.permutation(7 if twist == "near copies" else 14)[:7]]
    if twist == "shared columns":
        names[4], names[5] = names[2], names[3]
    ranks = [frame[name].rank(pct=True).to_numpy() for name in names]
    softness = 0.01 if twist == "soft edges" else 1e-9

    def above(column: int, least: float, most: float) -> np.ndarray:
        return np.nan_to_num(logistic((ranks[column] - random.uniform(least, most)) / softness))

    def below(column: int, least: float, most: float) -> np.ndarray:
        return (1 - above(column, least, most)) * ~np.isnan(ranks[column])

    start = random.uniform(0.3, 0.6)
    effects = [
        (above(0, 0.96, 0.98), 2.2),
        (above(1, start, start) * below(1, start + 0.07, start + 0.07), 1.8),
        (1.0 * (frame.tick == "yes").to_numpy(), -1.5),
        (above(2, 0.8, 0.88) * (frame.c1 == "a").to_numpy(), 2.0),
        (below(3, 0.3, 0.4) * above(4, 0.82, 0.88), 2.0),
        (above(5, 0.58, 0.68) * below(6, 0.32, 0.42) * (frame.c2 == "b").to_numpy(), 2.4),
    ]
    if twist == "no margins":
        first, second = above(5, 0.5, 0.5), (frame.c4 == "a").to_numpy()
        effects[5:] = [(first * second, 1.2), ((1 - first) * ~second, 1.2)]
    known = -2.3 + 1.1 * drivers[0] + 0.4 * drivers[1] ** 2
    frame["y"] = _outcome(random, known, effects, is_numeric, twist == "other scale")
    return PlantedOutcome(frame, [membership > 0.5 for membership, _ in effects[:6]])


def _columns(random: np.random.Generator, drivers: np.ndarray, numbers: int, twist: Twist) -> pd.DataFrame:
    rows = drivers.shape[1]
    columns = dict(zip(KNOWN, drivers.round(2), strict=True))
    latent = [random.uniform(-0.6, 0.6, 2) @ drivers + random.normal(size=rows) for _ in range(numbers)]
    if twist == "near copies":
        latent[7:14] = [each + 0.35 * random.normal(size=rows) for each in latent[:7]]
    for place, values in enumerate(latent):
        is_blank = random.random(rows) < (0.05 if twist == "blanks" else 0)
        columns[f"n{place}"] = np.where(is_blank, np.nan, values if place % 3 else np.exp(values)).round(2)
    for place in range(8):
        values, labels = random.uniform(0, 0.8) * drivers[place % 2] + random.normal(size=rows), 2 + place % 4
        columns[f"c{place}"] = np.array(list("abcde"))[values.argsort().argsort() * labels // rows]
    return pd.DataFrame(columns | {"tick": np.where(random.random(rows) < 0.12, "yes", "no")})


def _outcome(
    random: np.random.Generator,
    known: np.ndarray,
    effects: list[tuple[np.ndarray, float]],
    is_numeric: bool,
    on_other_scale: bool,
) -> np.ndarray:
    linear = known + sum(membership * effect for membership, effect in effects)
    if is_numeric:
        if on_other_scale:
            return (100 * np.exp(0.3 * linear) * random.lognormal(0, 0.4, len(linear))).round(2)
        return (linear + 1.5 * random.standard_t(5, len(linear))).round(3)
    rate = logistic(linear)
    if on_other_scale:
        spared = np.prod(
            [1 - 0.16 * effect * membership for membership, effect in effects if effect > 0], axis=0
        )
        rate = (1 - (1 - logistic(known)) * spared) * (1 - 0.7 * effects[2][0])
    return np.where(random.random(len(rate)) < rate, "yes", "no")
