"""The option that every command takes."""

from dataclasses import dataclass

from kbr.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class MemoryOptions(Options):
    """How much memory a command may take."""

    max_memory: str | None = option(None, "Most memory to take, such as 8GB. Default: what is free.", "SIZE")
