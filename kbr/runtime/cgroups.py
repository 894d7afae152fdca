"""The limits that a container, or any other Linux control group, puts on this process."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")

_UNLIMITED = 2**62  # Version 1 of control groups writes a huge number where there is no limit.


def free_memory() -> list[int]:
    """The bytes that each limiting group leaves free. Its file cache gives way, so that counts as free."""
    free = []
    for limit, statistics_file, usage in _memory_limits(ROOT, MEMBERSHIP):
        with suppress(OSError, KeyError):
            statistics = dict(map(str.split, statistics_file.read_text().splitlines()))
            free.append(limit - int(statistics[usage]))
    return free


def cpu_quotas() -> list[float]:
    """How many cores' worth of time each group allows."""
    return _cpu_quotas(ROOT, MEMBERSHIP)


@cache
def _memory_limits(root: Path, membership: Path) -> list[tuple[int, Path, str]]:
    """Each group's limit, its file of statistics, and the name there of the memory in use."""
    groups = []
    for folder, version in _groups(root, membership, "memory"):
        limit_file, usage = ("memory.limit_in_bytes", "total_rss") if version == 1 else ("memory.max", "anon")
        with suppress(OSError, ValueError):  # no such group here, or the limit "max"
            groups.append((int((folder / limit_file).read_text()), folder / "memory.stat", usage))
    return [group for group in groups if group[0] < _UNLIMITED]


@cache
def _cpu_quotas(root: Path, membership: Path) -> list[float]:
    """For each group that limits processor time, the time that it allows in a period, over that period."""
    quotas = []
    for folder, version in _groups(root, membership, "cpu"):
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if version == 1 else ["cpu.max"]
        with suppress(OSError, ValueError):
            time, period = (int(word) for name in files for word in (folder / name).read_text().split())
            quotas.append(time / period)
    return [quota for quota in quotas if quota > 0]


def _groups(root: Path, membership: Path, controller: str) -> Iterator[tuple[Path, int]]:
    """The folder of this process's group for a `controller`, and of each group above, with its version."""
    if not membership.exists():
        return
    for line in membership.read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:  # Version 2 has one tree of groups for all controllers.
            top, version = root, 2
        elif controller in controllers.split(","):
            top, version = root / controller, 1
        else:
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            yield top / level, version
