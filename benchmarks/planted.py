"""Data whose true links are known. The first two kinds suit a logistic model, and the rest do not."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng

from kbr import Rule

Link = frozenset[str]  # the names of columns, or of items


class Planted(NamedTuple):
    data: pd.DataFrame | list[list[str]]
    knowledge: str
    known: list[Link]  # all that lies inside one of these is no news
    links: list[Link]  # to be found

    def found_among(self, listed: Iterable[Link]) -> int:
        """How many of the links are among as many first results."""
        return len(set(list(listed)[: len(self.links)]) & set(self.links))


def links_in(rules: Iterable[Rule]) -> list[Link]:
    return [frozenset(z.attribute or z.value for z in rule.antecedent + rule.consequent) for rule in rules]


def logit_table(seed: int, rows: int = 5000) -> Planted:
    """Columns of three values. Each parent adds to the log odds of one value."""

    def child(rng: Generator, parents: list[Any]) -> Any:
        scores = rng.gumbel(rng.normal(0, 0.3, 3), size=(rows, 3))
        for parent in parents:
            scores[np.arange(rows), (parent + rng.integers(3)) % 3] += rng.uniform(0.9, 2.3)
        return scores.argmax(axis=1)

    return _table(seed, child)


def shop_baskets(seed: int, rows: int = 20_000) -> Planted:
    """Shoppers differ in how much they buy, and in their liking for each shelf."""
    rng = default_rng(seed)
    rates = rng.lognormal(-3.7, 0.7, _SHELVES * _WIDTH) * rng.lognormal(-0.2, 0.6, (rows, 1))
    rates *= rng.lognormal(-0.2, 0.6, (rows, _SHELVES)).repeat(_WIDTH, axis=1)
    return _baskets(rng, rng.poisson(rates) > 0)


def noisy_or_table(seed: int, rows: int = 5000) -> Planted:
    """Yes and no. Any parent may set off its child, so effects do not add up in the log odds."""

    def child(rng: Generator, parents: list[Any]) -> Any:
        sparks = [parent * (rng.random(rows) < rng.uniform(0.25, 0.6)) for parent in parents]
        return np.any([rng.random(rows) < rng.uniform(0.08, 0.25), *sparks], axis=0).astype(int)

    return _table(seed, child)


def copying_table(seed: int, rows: int = 5000) -> Planted:
    """Four values. In most rows a column copies one of its parents, so some are near-copies."""

    def child(rng: Generator, parents: list[Any]) -> Any:
        sources = np.array([*parents, rng.integers(4, size=rows)])
        copies = rng.random(rows) < rng.uniform(0.5, 0.9)
        chosen = np.where(copies, rng.integers(max(1, len(parents)), size=rows), len(parents))
        return sources[chosen, np.arange(rows)]

    return _table(seed, child)


def numeric_table(seed: int, rows: int = 5000) -> Planted:
    """Numbers, which kbr cuts into bins. A bin hides part of what its column explains."""

    def child(rng: Generator, parents: list[Any]) -> Any:
        values = sum((rng.uniform(0.3, 0.7) * parent for parent in parents), rng.normal(size=rows))
        return values / values.std()

    return _table(seed, child, "{:.3f}".format)


def gappy_table(seed: int, rows: int = 5000) -> Planted:
    """As `logit_table`, but two blocks of five columns are each left blank in a third of the rows."""
    planted, rng = logit_table(seed, rows), default_rng([seed, 1])
    assert isinstance(planted.data, pd.DataFrame)
    for block in rng.permutation(list(planted.data))[:10].reshape(2, 5):
        planted.data.loc[rng.random(rows) < 1 / 3, block] = None
    return planted


def listed_baskets(seed: int, rows: int = 20_000) -> Planted:
    """Most shoppers take two items and a few take dozens. Within a basket, items compete for its places."""
    rng = default_rng(seed)
    sizes = np.minimum(1 + rng.pareto(1.5, (rows, 1)) * 2, 60)
    appeal = rng.gumbel(rng.normal(0, 0.7, _SHELVES * _WIDTH), size=(rows, _SHELVES * _WIDTH))
    appeal += rng.normal(0, 0.6, (rows, _SHELVES)).repeat(_WIDTH, axis=1)
    return _baskets(rng, (-appeal).argsort(axis=1).argsort(axis=1) < sizes)


GENERATORS = (
    logit_table,
    shop_baskets,
    noisy_or_table,
    copying_table,
    numeric_table,
    gappy_table,
    listed_baskets,
)

_COLUMNS, _EDGES = 20, 28
_SHELVES, _WIDTH, _PAIRS, _TRIPLES = 15, 10, 24, 6


def _table(
    seed: int, child: Callable[[Generator, list[Any]], Any], spell: Callable[[Any], str] = "v{}".format
) -> Planted:
    """A random acyclic network of columns. The knowledge names half of its edges."""
    rng = default_rng(seed)
    edges = rng.permutation(list(combinations(range(_COLUMNS), 2)))[:_EDGES].tolist()
    columns: list[Any] = []
    for column in range(_COLUMNS):
        columns.append(child(rng, [columns[parent] for parent, other in edges if other == column]))
    links = [frozenset(f"c{column}" for column in edge) for edge in edges]
    knowledge = "".join(f"[c{parent}].[*] ~ [c{other}].[*]\n" for parent, other in edges[: _EDGES // 2])
    data = {f"c{number}": pd.Categorical(values).map(spell) for number, values in enumerate(columns)}
    return Planted(pd.DataFrame(data), knowledge, links[: _EDGES // 2], links[_EDGES // 2 :])


def _baskets(rng: Generator, held: Any) -> Planted:
    """Adds links between shelves: pairs, some of them in chains, and triples of two popular causes."""
    names = np.array([f"s{item // _WIDTH}i{item % _WIDTH}" for item in range(held.shape[1])])
    by_popularity = (-held.sum(axis=0)).argsort(kind="stable")
    popular, rest = (rng.permutation(part).tolist() for part in np.split(by_popularity, [2 * _TRIPLES]))

    def off_the_shelves_of(*causes: int) -> int:
        shelves = {cause // _WIDTH for cause in causes}
        return rest.pop(next(place for place, item in enumerate(rest) if item // _WIDTH not in shelves))

    links: list[tuple[int, ...]] = []
    for number in range(_PAIRS + _TRIPLES):
        if number >= _PAIRS:
            causes = popular.pop(), popular.pop()
        else:
            causes = (links[-1][-1] if number % 4 == 3 else rest.pop(),)
        effect, chance = off_the_shelves_of(*causes), rng.uniform(0.15, 0.5) + 0.25 * (len(causes) - 1)
        held[:, effect] |= held[:, causes].all(axis=1) & (rng.random(len(held)) < chance)
        links.append((*causes, effect))
    shelves = names.reshape(_SHELVES, _WIDTH).tolist()
    return Planted(
        [names[row].tolist() for row in held if row.any()],
        "".join(f"together [{' | '.join(shelf)}]\n" for shelf in shelves),
        list(map(frozenset, shelves)),
        [frozenset(names[list(link)].tolist()) for link in links],
    )


def shuffled_baskets(baskets: list[list[str]], seed: int) -> list[list[str]]:
    """Every basket keeps its size and every item its count, by swaps between random pairs of baskets."""
    rng, rows = default_rng(seed), [set(basket) for basket in baskets]
    for _ in range(20):
        for first, second in rng.permutation(len(rows))[: len(rows) // 2 * 2].reshape(-1, 2).tolist():
            shared, loose = rows[first] & rows[second], sorted(rows[first] ^ rows[second])
            rng.shuffle(loose)
            own = len(rows[first]) - len(shared)
            rows[first], rows[second] = shared.union(loose[:own]), shared.union(loose[own:])
    return list(map(sorted, rows))


def shuffled_columns(table: dict[str, list[str]], seed: int) -> dict[str, list[str]]:
    rng = default_rng(seed)
    return {name: rng.permutation(values).tolist() for name, values in table.items()}
