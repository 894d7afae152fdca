"""The memory and the cores that a job may take."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import typer

import kbr
from kbr.cli.app import build_app
from kbr.runtime import cgroups, memory
from kbr.runtime.files import replacing
from kbr.runtime.memory import memory_budget, run_within_memory
from kbr.runtime.threads import thread_count


@pytest.fixture
def confine(tmp_path, monkeypatch):
    def write(membership, files):
        for name, text in {**files, "membership": membership}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    return write


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/jobs/one",
            {"jobs/memory.max": "3000", "jobs/memory.stat": "anon 1000", "jobs/one/memory.max": "max"},
        ),
        ("4:memory:/one", {"memory/memory.limit_in_bytes": "3000", "memory/memory.stat": "total_rss 1000"}),
    ],
)
def test_memory_follows_cgroups(confine, membership, files):
    confine(membership, files)
    assert memory_budget() == 1400


@pytest.mark.parametrize(
    ("membership", "files", "threads"),
    [
        ("0::/jobs/one", {"jobs/cpu.max": "250000 100000", "jobs/one/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "20000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("3:cpu,cpuacct:/one", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu,cpuacct:/one", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_threads_follow_the_cpu_quota(confine, monkeypatch, membership, files, threads):
    monkeypatch.delenv("KBR_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    confine(membership, files)
    assert thread_count() == threads


@pytest.mark.parametrize(
    ("size", "expected"), [("8GiB", 8 * 2**30), ("8GB", 8 * 10**9), ("1.5 mi", 3 * 2**19), (1000, 1000)]
)
def test_sizes(size, expected):
    assert memory_budget(size) == expected


@pytest.mark.parametrize(
    ("mine", "options", "advised", "not_advised"),
    [
        (kbr.mine, {}, ["Raise --support", "set --max-length", "--basis"], []),
        (kbr.mine, {"min_count": 1, "max_length": 5}, ["--min-count", "lower --max-length"], ["--support"]),
        (kbr.mine, {"max_length": 2}, ["A higher --max-memory"], ["--max-length"]),
        (kbr.mine, {"basis": "minmax"}, [], ["--basis"]),
        (kbr.mine_itemsets, {"kind": "closed"}, ["--kind maximal"], ["--basis", "--kind closed"]),
    ],
)
def test_a_refusal_advises_only_what_is_left(mine, options, advised, not_advised):
    baskets = [[item for item in range(12) if item != row] for row in range(12)]
    with pytest.raises(kbr.LimitError) as refusal:
        mine(baskets, max_memory="2KB", **options)
    assert [words for words in advised + not_advised if words in str(refusal.value)] == advised


@pytest.fixture
def nothing_for_code(monkeypatch):
    monkeypatch.setattr(memory, "BYTES_FOR_CODE", 0)


def hoard():
    """Take 400 MB, slowly, and swallow every ordinary error."""
    held = []
    for _ in range(40):
        try:
            held.append(np.ones(10**7, np.uint8))
            time.sleep(0.01)
        except Exception:
            continue


@pytest.mark.usefixtures("nothing_for_code")
def test_a_job_that_foresees_nothing_is_stopped_and_cleans_up(tmp_path):
    def job():
        with replacing(tmp_path / "out.csv"):
            hoard()

    with pytest.raises(kbr.LimitError, match="over 30 MB of memory, which is the limit of --max-memory"):
        run_within_memory(job, "30MB")
    assert not list(tmp_path.iterdir())


def test_without_a_limit_a_job_is_stopped_before_the_memory_runs_out(monkeypatch):
    monkeypatch.setattr(memory, "_free_memory", lambda: 30 * 10**6)
    with pytest.raises(kbr.LimitError, match="nearly all that was free"):
        run_within_memory(hoard, None)


def test_every_step_of_a_job_plans_for_its_limit():
    assert run_within_memory(lambda: run_within_memory(memory_budget, None), "5MB") == 5 * 10**6
    assert memory_budget() > 5 * 10**6


def test_every_command_takes_the_limit():
    for name, command in typer.main.get_command(build_app()).commands.items():
        assert any("--max-memory" in option.opts for option in command.params), name


@pytest.mark.usefixtures("nothing_for_code")
def test_the_limit_binds_a_function_that_does_not_mine():
    def baskets():
        hoard()
        yield ["a"]

    with pytest.raises(kbr.LimitError, match="over 30 MB"):
        kbr.discover(baskets(), max_memory="30MB")


@pytest.mark.usefixtures("nothing_for_code")
def test_the_limit_binds_the_process_of_clingo(run_kbr, loans, examples):
    Path("vast.lp").write_text("vast(1..20000000). redundant(R) :- rule(R,_,_,_), vast(R).")
    result = run_kbr(
        "prune", loans, "-k", examples / "loans.kbr", "--criterion", "vast.lp", "--max-memory=150MB"
    )
    assert result.exit_code == 2
    assert "over 150 MB" in result.stderr
    assert "clingo" in result.stderr


def test_a_command_that_cannot_be_interrupted_is_ended():
    script = """
import clingo
from kbr.cli.signatures import flattened_command
from kbr.runtime import memory

def command():
    control = clingo.Control()
    control.add("base", [], "vast(1..20000000).")
    control.ground([("base", [])])

memory.BYTES_FOR_CODE = 0
flattened_command(command)(max_memory=["30MB"])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "over 30 MB" in result.stderr
