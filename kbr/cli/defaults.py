"""Taking from `kbr.toml` the arguments that the command line leaves out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kbr.cli import console
from kbr.messages.errors import KbrError
from kbr.options.run import ALTERNATIVES
from kbr.options.settings import Settings


def defaults_for(arguments: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """The settings for those of a command's `arguments` that were not given. The user is told which."""
    offered = {name: value for name, value in settings.options.items() if not _is_displaced(name, arguments)}
    offered["knowledge"] = list(map(str, settings.knowledge))
    if settings.data and (name := _argument_for_data(arguments)):
        offered[name] = str(settings.data)
    used = {
        name: value
        for name, value in offered.items()
        if name in arguments and _is_unset(arguments[name]) and not _is_unset(value)
    }
    if used:
        names = ["data" if name == "source" else name.replace("_", "-") for name in used]
        console.tell(f"From {settings.path}: {', '.join(names)}")
    return used


def _is_unset(value: object) -> bool:
    return value in (None, [])


def _is_displaced(setting: str, arguments: Mapping[str, Any]) -> bool:
    """Whether the command line gives the alternative to a setting, such as `--min-count` for `support`."""
    return setting in ALTERNATIVES and arguments.get(ALTERNATIVES[setting]) is not None


def _argument_for_data(arguments: Mapping[str, Any]) -> str | None:
    """The argument that the setting `data` fills: the input if none is named, or else `--data`.

    Beside an input that was named, `--data` means the data behind saved rules. It stays empty if that
    input is itself data.
    """
    if "source" not in arguments:
        return "data"
    if not arguments["source"]:
        return "source"
    if "data" in arguments and _holds_rules(arguments["source"]):
        return "data"
    return None


def _holds_rules(path: str) -> bool:
    """Whether a path names a file of saved rules. A pipe is not looked into, as it can be read only once."""
    from kbr.io.rules import holds_rules
    from kbr.io.source import Source

    try:
        return Path(path).is_file() and holds_rules(Source.of(path))
    except KbrError:  # The command will report the error, under the options that it was given.
        return False
