"""The memory and the cores that a job may take."""

import os

import pytest

import kbr
from kbr.runtime import cgroups
from kbr.runtime.memory import memory_budget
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
