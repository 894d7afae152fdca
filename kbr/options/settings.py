"""`kbr.toml`: what a user would otherwise repeat on every command."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kbr.messages.errors import InputError, KbrError
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

FILE_NAME = "kbr.toml"

_GROUPS = (ReadOptions, MineOptions, PruneOptions)


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    data: Path | None = None
    knowledge: tuple[Path, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)  # as keywords of the API

    @property
    def run_options(self) -> RunOptions:
        return RunOptions.of(*(group.taken_from(self.options) for group in _GROUPS))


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
        table = tomllib.loads(path.read_text("utf-8-sig"))
        options = {name.replace("-", "_"): _plain(name, value) for name, value in table.items()}
        data, knowledge = (_paths(name, options.pop(name, []), path.parent) for name in ("data", "knowledge"))
        if len(data) > 1:
            raise InputError("data takes one path.")
        reject_unknown(options, *_GROUPS)
        for group in _GROUPS:
            group.taken_from(options)
    except (OSError, ValueError, KbrError) as error:
        raise InputError(f"{path}: {error}") from error
    return Settings(path, data[0] if data else None, knowledge, options)


def _plain(name: str, value: object) -> object:
    """`cut = {age = [17, 64]}` is `cut = ["age=17,64"]`. No other setting is a table."""
    if not isinstance(value, dict):
        return value
    if name != "cut":
        raise InputError(f"{name} cannot be a table. Settings stand at the top, as in support = 0.1.")
    lists = {column: edges if isinstance(edges, list) else [edges] for column, edges in value.items()}
    return [f"{column}={','.join(map(str, edges))}".removesuffix("=") for column, edges in lists.items()]


def _paths(name: str, value: object, folder: Path) -> tuple[Path, ...]:
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in names):
        raise InputError(f"{name} takes paths in quotes, not {value!r}.")
    return tuple(folder / Path(each).expanduser() for each in names)
