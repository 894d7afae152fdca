"""Which guesses about the data a report confirms."""

import zlib
from pathlib import Path

import pandas as pd
import pytest

from kbr.render.report.names import search_key
from tests.render.report.reading import payload_in

either_report = pytest.mark.parametrize("command", ["prune", "discover"])


@pytest.fixture
def confirmed(run_kbr):
    """Write a report of some visits, and return those of the guesses whose checksums it holds."""
    visits = [
        {
            "patient_id": f"P{row % 60}",
            "ward": "east" if row % 2 else "west",
            "illness": "pox" if row < 4 else "gout" if row < 20 else "common cold",
            "nurse": f"N{row % 3}",
            "paid": "yes",
        }
        for row in range(360)
    ]
    pd.DataFrame(visits).to_csv("visits.csv", index=False)
    Path("k.kbr").write_text("[nurse].[N1] -> [paid].[yes]")

    def among(guesses, *arguments):
        run = run_kbr(*arguments, "-k", "k.kbr", "--layout", "table", "--report", "r.html")
        assert run.exit_code == 0, run.stderr
        checksums = payload_in(Path("r.html"))["nameChecksums"]
        return [guess for guess in guesses if zlib.crc32(search_key(guess).encode()) in checksums]

    return among


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["prune"], ["common cold"]),
        (["prune", "--min-count", 2], ["gout", "common cold"]),
        (["discover"], ["gout", "common cold"]),
        (["discover", "--min-count", 17], ["common cold"]),
    ],
)
def test_only_whole_items_that_were_searched(confirmed, arguments, expected):
    assert confirmed(["pox", "gout", "common cold", "cold"], *arguments, "visits.csv") == expected


@either_report
@pytest.mark.parametrize("role", ["ignore", "id", "unit", "text"])
def test_nothing_of_a_column_that_gives_no_items(confirmed, command, role):
    roles = ["--column", "patient_id=ignore", "--column", f"nurse={role}"]
    guesses = ["nurse", "N1", "nurse=N1", "east"]
    assert confirmed(guesses, command, "visits.csv", *roles) == ["east"]


@either_report
def test_no_id_even_if_a_statement_names_its_column(confirmed, command):
    Path("k.kbr").write_text("[patient_id].[*] -> [paid].[*]")
    guesses = ["P7", "patient_id=P7", "east"]
    assert confirmed(guesses, command, "visits.csv", "--min-count", 5) == ["east"]


def test_nothing_that_the_author_left_out(confirmed):
    assert confirmed(["illness", "common cold"], "prune", "visits.csv", "--exclude", "[illness].[*]") == []


def test_nothing_of_the_data_behind_saved_rules(confirmed):
    Path("rules.kbr").write_text("[ward].[east] -> [paid].[yes]")
    assert confirmed(["common cold"], "prune", "rules.kbr", "--data", "visits.csv") == []
