"""How much memory a job may take."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from kbr.messages.errors import OptionError

_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_SHARE_OF_FREE_MEMORY = 0.7
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def memory_budget(max_memory: str | int | None = None) -> int:
    """The bytes that results may fill: `max_memory`, or else most of what is free for this process."""
    if max_memory is not None:
        return parse_size(max_memory)
    free = min([psutil.virtual_memory().available, *_free_address_space(), *_free_in_cgroups()])
    return int(max(0, free) * _SHARE_OF_FREE_MEMORY)


def parse_size(size: str | int) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)I?B?", str(size).strip().upper())
    if not match:
        raise OptionError(f"--max-memory takes a size such as 8GB or 500MB, not {size!r}.")
    return int(float(match[1]) * _UNITS[match[2]])


def spell_size(size: float) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{size / 10**6:,.3g} MB"


def _free_address_space() -> list[int]:
    """What `ulimit -v` leaves."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return []
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return [] if limit == psutil.RLIM_INFINITY else [limit - process.memory_info().vms]


def _free_in_cgroups() -> list[int]:
    """What each control group above this process leaves. Its file cache gives way, so it counts as free."""
    free = []
    for limit, statistics, usage in _limiting_cgroups(_CGROUPS, _MEMBERSHIP):
        with suppress(OSError, KeyError):
            free.append(limit - int(dict(map(str.split, statistics.read_text().splitlines()))[usage]))
    return free


@cache
def _limiting_cgroups(root: Path, membership: Path) -> list[tuple[int, Path, str]]:
    """Each group's limit, its file of statistics, and the name there of the memory in use."""
    groups = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        limit_file, usage = ("memory.limit_in_bytes", "total_rss") if controllers else ("memory.max", "anon")
        group = Path(name.lstrip("/"))
        for folder in (root / controllers / level for level in (group, *group.parents)):
            with suppress(OSError, ValueError):  # no such group here, or the limit "max"
                groups.append((int((folder / limit_file).read_text()), folder / "memory.stat", usage))
    return [group for group in groups if group[0] < psutil.virtual_memory().total]
