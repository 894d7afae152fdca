"""How much memory a job may take."""

import re

import psutil

from kbr.messages.errors import OptionError
from kbr.runtime import cgroups

_PREFIXES = ("", "K", "M", "G", "T")
_SHARE_OF_FREE_MEMORY = 0.7


def memory_budget(max_memory: str | int | None = None) -> int:
    """The bytes that results may fill: `max_memory`, or else most of what is free for this process."""
    if max_memory is not None:
        return parse_size(max_memory)
    free = min([psutil.virtual_memory().available, *_free_address_space(), *cgroups.free_memory()])
    return int(max(0, free) * _SHARE_OF_FREE_MEMORY)


def parse_size(size: str | int) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(I?)B?", str(size).strip().upper())
    if not match:
        raise OptionError(f"--max-memory takes a size such as 8GB, 8GiB or 500MB, not {size!r}.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** _PREFIXES.index(match[2]))


def format_size(size: float) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{size / 10**6:,.3g} MB"


def _free_address_space() -> list[int]:
    """What `ulimit -v` leaves."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return []
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return [] if limit == psutil.RLIM_INFINITY else [limit - process.memory_info().vms]
