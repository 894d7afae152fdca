"""Findings in samples of published Bayesian networks, beside causal-learn's PC algorithm.

A pair is right if the network has an arc between its two columns. Some nodes are exact copies of others, and
no method can tell which of the two has an arc, so precision is also given with such copies as one column.
A longer finding is right if its columns are a node and some of its parents. The networks are those of the
bnlearn repository, as pgmpy ships them.
"""

import gzip
import re
import time
from collections.abc import Callable, Iterator
from graphlib import TopologicalSorter
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import kbr
from benchmarks.harness import Result
from benchmarks.planted import Link, links_in

# The method was developed on these, with the seeds 0 to 2.
DEVELOPED_ON = ("alarm", "child", "insurance", "hailfinder", "win95pts", "hepar2")
# These were named before any of them was sampled.
UNSEEN = ("sachs", "water", "mildew", "barley", "andes")
# PC had not finished the samples of this network, with its 223 nodes, after four minutes.
WITHOUT_PC = ("andes",)
SEEDS = range(200, 203)
ROWS = 5000


class Node(NamedTuple):
    values: list[str]
    parents: list[str]
    chances: np.ndarray  # An axis for each parent, and a last one for the node's own values.


Network = dict[str, Node]


def run(_: Path) -> Iterator[Result]:
    for name in DEVELOPED_ON + UNSEEN:
        network = read_network(name)
        samples = [sample_of(network, seed) for seed in SEEDS]
        workload = f"{name}, {len(samples)} samples"
        seconds, figures = _timed_and_scored(kbr_pairs, samples, network)
        note = f"kbr: {figures}; {_longer(samples, network)}"
        if name in WITHOUT_PC:
            yield Result(workload, seconds, note=note)
        else:
            pc_seconds, pc_figures = _timed_and_scored(pc_skeleton, samples, network)
            yield Result(workload, seconds, "PC", pc_seconds, note=f"{note}; PC: {pc_figures}")


def read_network(name: str) -> Network:
    """A network in the Bayesian Interchange Format."""
    path = distribution("pgmpy").locate_file(f"pgmpy/utils/example_models/{name}.bif.gz")
    text = gzip.decompress(Path(str(path)).read_bytes()).decode()
    declarations = re.findall(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{ (.*?) \};", text)
    values, network = {node: listed.split(", ") for node, listed in declarations}, {}
    for heading, body in re.findall(r"probability \( (.*?) \) \{(.*?)\}", text, re.DOTALL):
        node, *parents = re.split(r" \| |, ", heading)
        chances = np.zeros([len(values[each]) for each in (*parents, node)])
        for given, numbers in re.findall(r"(?:table|\((.*)\)) (.*);", body):
            place = (
                values[parent].index(value) for parent, value in zip(parents, given.split(", "), strict=False)
            )
            chances[tuple(place)] = numbers.split(", ")
        network[node] = Node(values[node], parents, chances)
    return network


def sample_of(network: Network, seed: int, rows: int = ROWS) -> pd.DataFrame:
    """Rows drawn parents first. Values are numbered, so that none reads as a number or as a blank."""
    rng, codes = np.random.default_rng(seed), {}
    for name in TopologicalSorter({name: node.parents for name, node in network.items()}).static_order():
        node = network[name]
        thresholds = node.chances[tuple(codes[parent] for parent in node.parents)].cumsum(axis=-1)
        codes[name] = (rng.random((rows, 1)) > thresholds[..., :-1]).sum(axis=1)
    return pd.DataFrame({name: np.char.add("v", codes[name].astype(str)) for name in network})


def kbr_pairs(sample: pd.DataFrame) -> list[Link]:
    return links_in(kbr.discover(sample, max_length=2).findings)


def pc_skeleton(sample: pd.DataFrame) -> list[Link]:
    """The pairs that the PC algorithm leaves, by G tests at the level 0.01."""
    from causallearn.search.ConstraintBased.PC import pc

    codes = np.column_stack([pd.factorize(sample[name])[0] for name in sample])
    graph = pc(codes, 0.01, "gsq", show_progress=False).G.graph
    return [frozenset(sample.columns[[first, second]]) for first, second in np.argwhere(np.triu(graph))]


def arcs_of(network: Network) -> set[Link]:
    return {frozenset((name, parent)) for name, node in network.items() for parent in node.parents}


def precision_and_recall(lists: list[list[Link]], network: Network) -> tuple[float, float]:
    arcs = arcs_of(network)
    right = sum(len(arcs.intersection(pairs)) for pairs in lists)
    return right / sum(map(len, lists)), right / (len(arcs) * len(lists))


def right_but_for_copies(pairs: list[Link], sample: pd.DataFrame, network: Network) -> int:
    """How many pairs are arcs, if columns that differ only in the names of their values are one column."""
    content = {name: pd.factorize(sample[name])[0].tobytes() for name in sample}
    arcs = {frozenset(map(content.get, arc)) for arc in arcs_of(network)}
    return sum(frozenset(map(content.get, pair)) in arcs for pair in pairs)


def is_in_a_family(link: Link, network: Network) -> bool:
    return any(name in link and link <= {name, *node.parents} for name, node in network.items())


def _timed_and_scored(
    find_pairs: Callable[[pd.DataFrame], list[Link]], samples: list[pd.DataFrame], network: Network
) -> tuple[float, str]:
    start = time.perf_counter()
    lists = list(map(find_pairs, samples))
    return time.perf_counter() - start, _figures(lists, samples, network)


def _figures(lists: list[list[Link]], samples: list[pd.DataFrame], network: Network) -> str:
    precision, recall = precision_and_recall(lists, network)
    right = sum(right_but_for_copies(*each, network) for each in zip(lists, samples, strict=True))
    return (
        f"precision {precision:.3f} ({right / sum(map(len, lists)):.3f} but for copies), recall {recall:.3f}"
    )


def _longer(samples: list[pd.DataFrame], network: Network) -> str:
    links = [link for each in samples for link in links_in(kbr.discover(each).findings) if len(link) > 2]
    right = sum(is_in_a_family(link, network) for link in links)
    return f"{right} of {len(links)} longer findings are in a family"
