"""Plant a fault in each step between the parser and the native engine: clingo must not follow it."""

from contextlib import nullcontext
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

import kbr
from kbr.core import intervals, items, vocabulary
from kbr.knowledge import atoms
from kbr.knowledge.statements import Law
from kbr.knowledge.theory import Theory
from kbr.proofs import ProofError
from kbr.pruning import premises

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

ROWS = """age,zip,city,job,pet,pay,car
10,1,A,none,cat,no,no
12,1,A,none,dog,no,no
40,2,B,cook,ant,yes,yes
45,2,B,nurse,bee,yes,yes
45,3,B,cook,cat,no,yes
11..30,4,A,none,cat,no,no
"""
KNOWLEDGE = """
[age].[..11] -> [job].[none]
[zip].[*] -> [city].[*]
[JOB].[cook | nurse] -> [age].[45]
[job].[cook | nurse] -> [city].[B]
[car].[yes] <-> [city].[B]
[class].[insect] -> [pay].[yes]
[pet].[cat] -> [car].[yes]
together [pet].[cat | dog]
[pet].[dog] ~ [age].[12]
groups "pets.csv"
"""


def every_other(function):
    return lambda *arguments: list(function(*arguments))[::2]


# Each: where, what, the fault, and whether it prunes too much, so that a proof must fail too.
FAULTS = {
    "a range takes in every number": (
        atoms.Atoms,
        "inside",
        lambda atoms, name, _: [atom for _, atom in atoms.scale(name)],
        True,
    ),
    "a range covers a bin that it only meets": (intervals.Interval, "covers", intervals.Interval.meets, True),
    "no range covers": (intervals.Interval, "covers", lambda *_: False, False),
    "a range is misread": (
        atoms,
        "as_range",
        lambda value: (read := intervals.as_range(value)) and read._replace(high=Decimal(12)),
        True,
    ),
    "a number is misread": (atoms, "extent", lambda value: intervals.extent(value[:1]), True),
    "an alternative is lost": (atoms.Atoms, "choices", every_other(atoms.Atoms.choices), False),
    "a direction is lost": (Law, "directions", every_other(Law.directions), False),
    "a direction is added": (
        Law,
        "directions",
        lambda s, known, sound=Law.directions: sound(replace(s, both_ways=True), known),
        True,
    ),
    "a group loses its members": (atoms.Atoms, "members", lambda *_: [], False),
    "a group gains a member": (
        atoms.Atoms,
        "members",
        lambda atoms, item: [atoms.find(items.Item("zip", "2"))] * (item.value == "insect"),
        True,
    ),
    "a link is too wide": (atoms.Atoms, "matching", lambda *_: tuple(range(9)), True),
    "a name finds another item": (
        vocabulary.Vocabulary,
        "find",
        lambda known, item, sound=vocabulary.Vocabulary.find: sound(
            known, items.Item("zip", "3") if item.value == "nurse" else item
        ),
        True,
    ),
    "wildcards lose their values": (
        Theory,
        "wildcard_of",
        property(lambda theory: np.full(theory.atom_count, -1, np.int32)),
        False,
    ),
    "nothing is set aside": (
        premises,
        "without",
        lambda theory, claims: replace(theory, set_aside=tuple(claims)),
        False,
    ),
}


@pytest.fixture
def run(tmp_path):
    for name, text in {
        "rows.csv": ROWS,
        "k.kbr": KNOWLEDGE,
        "pets.csv": "pet,class\nant,insect\nbee,insect\n",
    }.items():
        (tmp_path / name).write_text(text)
    options = {"min_count": 1, "confidence": 0.6, "max_length": 3, "no_cut": ["age", "zip"]}
    return lambda work, **more: work(tmp_path / "rows.csv", tmp_path / "k.kbr", **options, **more)


def test_all_is_well_without_a_fault(run, tmp_path):
    assert run(kbr.verify).agrees
    assert run(kbr.prune).set_aside
    run(kbr.prune, trust=True).write_audit(tmp_path / "audit.jsonl")


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught(name, run, monkeypatch, tmp_path):
    *fault, prunes_too_much = FAULTS[name]
    monkeypatch.setattr(*fault)
    assert not run(kbr.verify, trust=name != "nothing is set aside").agrees
    with pytest.raises(ProofError) if prunes_too_much else nullcontext():
        run(kbr.prune, trust=True).write_audit(tmp_path / "audit.jsonl")
