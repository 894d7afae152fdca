"""`kbr.toml`: what a user would otherwise repeat on every command."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kbr.messages.errors import InputError, KbrError, OptionError
from kbr.options.base import Options, reject_unknown
from kbr.options.discovery import FindingOptions
from kbr.options.mining import ItemsetOptions, MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions
from kbr.options.sequences import LandmarkOptions, SequenceOptions
from kbr.options.suggesting import SuggestOptions
from kbr.runtime.decoding import decode

FILE_NAME = "kbr.toml"

_RUN_GROUPS = (ReadOptions, MineOptions, PruneOptions, FindingOptions, SelectOptions)
_GROUPS = (*_RUN_GROUPS, ItemsetOptions, SequenceOptions, LandmarkOptions, SuggestOptions)
_MAY_BE_TABLES = ("cut", "columns")  # these options map columns to values


@dataclass(frozen=True)
class Settings:
    """The contents of one `kbr.toml`. Its paths have been made relative to the current folder."""

    path: Path | None = None  # of the file itself; None if there is none
    data: Path | None = None
    knowledge: tuple[Path, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)  # as keywords of the API

    @property
    def run_options(self) -> RunOptions:
        return RunOptions.of(*(group.taken_from(self.options) for group in _RUN_GROUPS))


def find_settings(folder: Path = Path()) -> Settings:
    """The settings of `folder`, or else of the nearest folder above it that has some."""
    for height, ancestor in enumerate([folder.resolve(), *folder.resolve().parents]):
        if (ancestor / FILE_NAME).is_file():
            # A relative path stays relative, since messages and audits show it.
            home = ancestor if folder.is_absolute() else folder.joinpath(*[".."] * height)
            return read_settings(home / FILE_NAME)
    return Settings()


def read_settings(path: Path) -> Settings:
    """Read and check a settings file. The paths in it are taken as relative to its folder."""
    try:
        table = tomllib.loads(decode(path.read_bytes()))
        options = {name.replace("-", "_"): value for name, value in table.items()}
        data = _paths("data", options.pop("data", []), path.parent)
        knowledge = _paths("knowledge", options.pop("knowledge", []), path.parent)
        if len(data) > 1:
            raise InputError("data takes one path.")
        _reject_tables(options)
        reject_unknown(options, *_GROUPS)
        _check_values(options)
        if criterion_file := PruneOptions.taken_from(options).criterion_file:
            options["criterion"] = str(_paths("criterion", criterion_file, path.parent)[0])
    except (OSError, ValueError, KbrError) as error:
        raise InputError(f"{path}: {error}") from error
    return Settings(path, data[0] if data else None, knowledge, options)


def _reject_tables(options: dict[str, Any]) -> None:
    """Refuse a section such as `[mine]`, which suggests that settings could be grouped by command."""
    for name, value in options.items():
        if isinstance(value, dict) and name not in _MAY_BE_TABLES:
            raise InputError(f"{name} cannot be a table. Settings stand at the top, as in support = 0.1.")


def _check_values(options: dict[str, Any]) -> None:
    """Refuse a value that no command accepts. Commands may differ on a name, such as `kind`."""
    errors: dict[type[Options], OptionError] = {}
    for group in _GROUPS:
        try:
            group.taken_from(options)
        except OptionError as error:
            errors[group] = error
    for name in options:
        groups = [group for group in _GROUPS if name in group.names()]
        if all(group in errors for group in groups):
            raise errors[groups[0]]


def _paths(name: str, value: object, folder: Path) -> tuple[Path, ...]:
    """The path or list of paths that the setting `name` has, as seen from outside `folder`."""
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in names):
        raise InputError(f"{name} takes paths in quotes, not {value!r}.")
    return tuple(folder / Path(each).expanduser() for each in names)
