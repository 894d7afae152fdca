import json
from pathlib import Path

import pytest

import kbr
from kbr.io.output import FORMATS


@pytest.fixture
def baskets(examples):
    return examples / "baskets.csv", "-k", examples / "baskets.kbr"


def test_the_list_reads_like_a_result(run_kbr, baskets):
    result = run_kbr("discover", *baskets)
    assert result.stdout.startswith("1. [limes] -> [tonic]: 46%, where you would expect 11% (184 of 400 rows")
    assert "3 findings in 4,000 rows" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_findings_go_to_every_format_and_back(run_kbr, baskets, format):
    assert run_kbr("discover", *baskets, "-o", f"found.{format}").exit_code == 0
    assert sorted(map(str, kbr.read_rules(f"found.{format}"))) == [
        "[jam] -> [bread]",
        "[limes] -> [tonic]",
        "[pasta] -> [tomatoes]",
    ]


@pytest.mark.parametrize(
    ("show", "statuses"),
    [
        ("findings", {"finding"}),
        ("explained", {"explained", "known"}),
        ("all", {"finding", "explained", "known"}),
    ],
)
def test_show(run_kbr, baskets, show, statuses):
    lines = run_kbr("discover", *baskets, "--show", show, "--format", "jsonl").stdout.splitlines()
    records = list(map(json.loads, lines))
    assert {record["status"] for record in records} == statuses
    assert {"count", "lift", "expected", "odds_ratio", "p_value", "because"} <= records[0].keys()


def test_only_sort_and_top(run_kbr, baskets):
    listed = run_kbr("discover", *baskets, "--exclude", "[limes]", "--sort", "confidence", "--top", 1).stdout
    assert "[jam] -> [bread]" in listed.splitlines()[0]
    assert "1 more finding" in listed


def test_the_long_layout_gives_the_same_findings(run_kbr, examples):
    lines = (examples / "baskets.csv").read_text().splitlines()
    pairs = (f"{number},{item}\n" for number, line in enumerate(lines) for item in line.split(","))
    Path("long.csv").write_text("order,product\n" + "".join(pairs))
    long = run_kbr("discover", "long.csv", "--id-column", "order", "--item-column", "product")
    assert long.stdout == run_kbr("discover", examples / "baskets.csv").stdout != ""


def test_watch_tells_what_a_save_changed(run_kbr, examples, monkeypatch):
    Path("k.kbr").write_text("[flour] ~ [sugar]\n")
    saves = ["[limes] ~ [tonic]\n"]
    monkeypatch.setattr(
        "kbr.cli.watching._wait_for_a_save", lambda _: saves and Path("k.kbr").write_text(saves.pop())
    )
    lines = run_kbr("discover", examples / "baskets.csv", "-k", "k.kbr", "--watch").stdout.splitlines()
    assert lines[-2] == "- [limes] -> [tonic]"
    assert lines[-1].startswith("+ [sugar] -> [flour]: 58%")


def test_settings_and_why(run_kbr, examples):
    Path("kbr.toml").write_text(
        f'data = "{(examples / "baskets.csv").as_posix()}"\nmin-odds = 7\nsupport = 0.5\n'
    )
    assert "2 findings" in run_kbr("discover").stderr
    assert "too weak" in run_kbr("why", "[jam] -> [bread]", "--discover").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--alpha", "0"], "above 0"),
        (["--max-length", "1"], "from 2 up"),
        (["--target", "[breed]"], "[bread]"),
    ],
)
def test_bad_options(run_kbr, baskets, arguments, message):
    result = run_kbr("discover", *baskets, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
