import json
from pathlib import Path

import pytest

LINES = "x w x y\nx w y\nx y\n"


def test_results_go_to_stdout_and_the_summary_to_stderr(run_kbr):
    result = run_kbr("sequences", "-", "--min-count", 3, "--format", "jsonl", input=LINES)
    assert [(p["pattern"], p["count"]) for p in map(json.loads, result.stdout.splitlines())] == [
        ([["[x]"], ["[y]"]], 3)
    ]
    assert result.stderr.splitlines() == [
        "Read standard input as 3 sequences, one on each line, 3 items",
        "1 closed pattern in at least 3 sequences",
    ]


def test_the_table_leads_with_order_and_counts_the_rest(run_kbr):
    lines = run_kbr(
        "sequences", "-", "--kind", "frequent", "--support", 1, "--top", 1, input=LINES
    ).stdout.splitlines()
    assert lines[1].endswith("[x]; [y]")
    assert lines[2].startswith("... and 2 more patterns")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl.gz", "out.parquet", "out.xlsx", "out.txt"])
@pytest.mark.parametrize(("min_count", "written"), [(3, "1 pattern"), (4, "0 patterns")])
def test_files_are_written(run_kbr, name, min_count, written):
    result = run_kbr("sequences", "-", "--min-count", min_count, "-o", name, input=LINES)
    assert (result.exit_code, Path(name).exists()) == (0, True)
    assert f"Wrote {written} to {name}" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "pmml"], "not 'pmml'"),
        (["--max-gap", "-1"], "--max-gap must be a whole number from 0 up"),
        (["--layout", "spmf"], "standard input:1: the line does not end in -2"),
        (["--layout", "fasta"], "standard input:1: a FASTA sequence needs"),
        (["--layout", "lines", "--id-column", "x"], "Only an event log has columns"),
    ],
)
def test_bad_usage_is_refused(run_kbr, options, message):
    result = run_kbr("sequences", "-", *options, input=LINES)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
