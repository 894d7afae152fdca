"""`kbr.toml`: what a user would otherwise repeat on every command."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from kbr.messages.errors import InputError, KbrError, OptionError
from kbr.options.base import Options, reject_unknown
from kbr.options.discovery import FindingOptions
from kbr.options.mining import ItemsetOptions, MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions
from kbr.options.sequences import SequenceOptions, SequenceReadOptions
from kbr.options.suggesting import SuggestOptions
from kbr.runtime.decoding import decode

FILE_NAME = "kbr.toml"

_RUN_GROUPS = (ReadOptions, MineOptions, PruneOptions, FindingOptions, SelectOptions)
_GROUPS = (*_RUN_GROUPS, ItemsetOptions, SequenceOptions, SequenceReadOptions, SuggestOptions)


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    data: Path | None = None
    knowledge: tuple[Path, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)  # as keywords of the API

    @property
    def run_options(self) -> RunOptions:
        return RunOptions.of(*(group.taken_from(self.options) for group in _RUN_GROUPS))


def find_settings(folder: Path = Path()) -> Settings:
    """The settings of `folder`, or else of the nearest folder above it that has some."""
    for height, above in enumerate([folder.resolve(), *folder.resolve().parents]):
        if (above / FILE_NAME).is_file():
            return read_settings(
                (above if folder.is_absolute() else folder.joinpath(*[".."] * height)) / FILE_NAME
            )
    return Settings()


def read_settings(path: Path) -> Settings:
    """Paths in the file are relative to it."""
    try:
        table = tomllib.loads(decode(path.read_bytes()))
        options = {name.replace("-", "_"): value for name, value in table.items()}
        data, knowledge = (_paths(name, options.pop(name, []), path.parent) for name in ("data", "knowledge"))
        if len(data) > 1:
            raise InputError("data takes one path.")
        for name in (name for name, value in options.items() if isinstance(value, dict) and name != "cut"):
            raise InputError(f"{name} cannot be a table. Settings stand at the top, as in support = 0.1.")
        reject_unknown(options, *_GROUPS)
        _check_values(options)
        if own := PruneOptions.taken_from(options).criterion_file:
            options["criterion"] = str(*_paths("criterion", own, path.parent))
    except (OSError, ValueError, KbrError) as error:
        raise InputError(f"{path}: {error}") from error
    return Settings(path, data[0] if data else None, knowledge, options)


def _check_values(options: dict[str, Any]) -> None:
    """Commands may differ on a name, such as `kind`, so a value need only suit one of them."""
    refusals: dict[type[Options], OptionError] = {}
    for group in _GROUPS:
        try:
            group.taken_from(options)
        except OptionError as refusal:
            refusals[group] = refusal
    for name in options:
        takers = [group for group in _GROUPS if name in (spec.name for spec in fields(group))]
        if all(group in refusals for group in takers):
            raise refusals[takers[0]]


def _paths(name: str, value: object, folder: Path) -> tuple[Path, ...]:
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in names):
        raise InputError(f"{name} takes paths in quotes, not {value!r}.")
    return tuple(folder / Path(each).expanduser() for each in names)
