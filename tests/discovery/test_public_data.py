"""The findings that the owners of some well-known data would expect."""

import pandas as pd
import pytest

import kbr
from benchmarks.planted import links_in, shuffled_baskets, shuffled_columns


def test_groceries(data):
    findings = kbr.discover(data / "baskets/groceries.csv").findings
    assert sum(not finding.negated for finding in findings) == 31
    assert list(map(str, findings[:5])) == [
        "[root vegetables] -> [other vegetables]",
        "[beef] -> [root vegetables]",
        "[UHT-milk] -> not [whole milk]",
        "[sausage] -> [rolls/buns]",
        "[flour] -> [sugar]",
    ]
    assert (round(findings[4].confidence, 2), round(findings[4].expected, 2)) == (0.29, 0.06)


@pytest.mark.parametrize(("level", "count"), [("category", 21), ("department", 11)])
def test_groceries_whose_groups_go_together(data, level, count):
    groups = (data / "baskets/groceries-categories.csv").as_posix()
    knowledge = kbr.parse_knowledge(f'groups "{groups}"\ntogether [{level}].[*]')
    findings = kbr.discover(data / "baskets/groceries.csv", knowledge).findings
    assert sum(not finding.negated for finding in findings) == count


def test_census(data, examples):
    findings = kbr.discover(data / "tables/adult.csv", examples / "census.kbr", max_length=2).findings
    assert 53 <= len(findings) <= 61
    assert {"income", "marital-status"} in links_in(findings[:5])


@pytest.mark.parametrize(("name", "least_recall"), [("alarm", 0.88), ("child", 0.93)])
def test_the_pairs_in_a_sample_of_a_network_are_its_arcs(data, name, least_recall):
    arcs = set(map(frozenset, pd.read_csv(data / f"tables/network-{name}-edges.csv").to_numpy()))
    found = links_in(kbr.discover(data / f"tables/network-{name}.csv.gz", max_length=2).findings)
    right = len(arcs.intersection(found))
    assert right >= 0.98 * len(found)
    assert right >= least_recall * len(arcs)


def test_nothing_is_left_after_shuffling(data):
    lines = (data / "baskets/groceries.csv").read_text("utf-8").splitlines()
    heart = pd.read_csv(data / "tables/heart.csv", dtype=str, keep_default_na=False).to_dict("list")
    runs = [shuffled_baskets([line.split(",") for line in lines], 0)]
    runs += [pd.DataFrame(shuffled_columns(heart, seed)) for seed in range(20)]
    assert not any(kbr.discover(run).findings for run in runs)


@pytest.mark.parametrize("name", ["telco", "mushroom"])
def test_a_link_that_has_explained_a_pair_is_listed_or_is_part_of_a_longer_finding(data, name):
    verdicts = kbr.discover(data / f"tables/{name}.csv").run.discovery.search.of_pairs
    links = [verdicts.get(each.origin) for verdict in verdicts.values() for each in verdict.neighbours]
    dropped = [link for link in links if link and not link.stands]
    assert dropped
    assert all(neighbour.feature is None for link in dropped for neighbour in link.neighbours)
