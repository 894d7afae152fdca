"""The parameters that commands share.

A parameter whose type is an `Options` class stands for all of that class's options, and one of the type
`Annotated[RunOptions, groups]` for those of several. These options, and the parameters named `source`,
`knowledge` and `data`, fall back on `kbr.toml`.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import Field, fields
from glob import glob
from inspect import Parameter, signature
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.models import OptionInfo

from kbr.cli import console
from kbr.messages.errors import KbrError, OptionError
from kbr.options.base import Options, check_value, flag_of, kind_of
from kbr.options.run import RunOptions, SelectOptions
from kbr.options.settings import Settings, find_settings

Input = Annotated[
    str,
    typer.Argument(metavar="INPUT", help="Data to mine, or saved rules; - for stdin.", show_default=False),
]
DataInput = Annotated[str, typer.Argument(metavar="DATA", help="The data; - for stdin.", show_default=False)]
KnowledgeFiles = Annotated[
    list[str] | None, typer.Option("--knowledge", "-k", metavar="FILE", help="A knowledge file. Repeatable.")
]
DataFile = Annotated[str | None, typer.Option("--data", metavar="DATA", help="The data to measure in.")]

_MISSING = {
    "source": "Name the input",
    "knowledge": "Name a knowledge file with -k",
    "data": "Name the data with --data",
}
_ALTERNATIVES = {"support": "min_count", "min_count": "support"}


def switch(flag: str, help: str) -> Any:
    """An option that takes no value."""
    return typer.Option(flag, help=help, metavar="")


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` with the flat signature that Typer needs."""
    declared = signature(command).parameters
    bundles = {name: found for name, p in declared.items() if (found := _groups_of(p.annotation))}
    groups = sorted(chain(*bundles.values()), key=lambda group: group is SelectOptions)  # it ends the help

    wanted = [parameter for name, parameter in declared.items() if name not in bundles]
    wanted += [_parameter(spec, group) for group in groups for spec in fields(group)]
    singles = {parameter.name: parameter for parameter in wanted if _takes_one_value(parameter)}
    never_set = {spec.name for group in groups if not group.IN_SETTINGS for spec in fields(group)}

    def run(**arguments: Any) -> None:
        arguments |= {name: _one_value(parameter, arguments[name]) for name, parameter in singles.items()}
        if arguments.get("knowledge"):
            arguments["knowledge"] = [file for name in arguments["knowledge"] for file in _expanded(name)]
        settable = {name: value for name, value in arguments.items() if name not in never_set}
        _fill_in(settable, find_settings() if groups or "knowledge" in declared else Settings())
        arguments |= settable
        for name, advice in _MISSING.items():
            if name in declared and declared[name].default is Parameter.empty and not arguments[name]:
                raise OptionError(f"{advice}, or set it in kbr.toml.")
        for name, bundle in bundles.items():
            taken = [group.taken_from(arguments) for group in bundle]
            arguments[name] = RunOptions.of(*taken) if get_origin(declared[name].annotation) else taken[0]
        command(**{name: arguments[name] for name in declared})

    flat = [
        (_repeatable(parameter) if parameter.name in singles else parameter).replace(
            kind=Parameter.KEYWORD_ONLY,
            default=None if parameter.name in _MISSING | singles else parameter.default,
        )
        for parameter in wanted
    ]
    run.__doc__ = command.__doc__
    run.__signature__ = signature(command).replace(parameters=flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def _takes_one_value(parameter: Parameter) -> bool:
    kind = kind_of(get_args(parameter.annotation)[0])
    return (
        isinstance(get_args(parameter.annotation)[1], OptionInfo)
        and kind is not bool
        and get_origin(kind) is not list
    )


def _repeatable(parameter: Parameter) -> Parameter:
    """Typer would keep the last of several values in silence, so it is asked for all of them."""
    kind, option = kind_of(get_args(parameter.annotation)[0]), copy(get_args(parameter.annotation)[1])
    if parameter.default not in (None, Parameter.empty):
        option.help += f" Default: {parameter.default}."
    if get_origin(kind) is Literal:
        option.help += f" One of: {', '.join(get_args(kind))}."
        kind, option.metavar = str, "NAME"
    option.show_default = False
    return parameter.replace(annotation=Annotated[list[kind] | None, option])  # type: ignore[valid-type]


def _one_value(parameter: Parameter, given: list[Any] | None) -> Any:
    flag, kind, values = (
        flag_of(parameter.name),
        kind_of(get_args(parameter.annotation)[0]),
        list(dict.fromkeys(given or ())),
    )
    if len(values) > 1:
        raise OptionError(f"{flag} takes one value, and was given {' and '.join(map(str, values))}.")
    if values and get_origin(kind) is Literal:
        check_value(flag, values[0], kind, {})
    return values[0] if values else None if parameter.default is Parameter.empty else parameter.default


def _expanded(name: str) -> list[str]:
    """Windows' shells leave `*.kbr` to the program."""
    return [name] if Path(name).exists() else sorted(glob(name)) or [name]  # noqa: PTH207 - may be absolute


def _groups_of(annotation: Any) -> tuple[type[Options], ...]:
    if get_args(annotation)[:1] == (RunOptions,):
        return tuple(get_args(annotation)[1])
    return (annotation,) if isinstance(annotation, type) and issubclass(annotation, Options) else ()


def _parameter(spec: Field[Any], group: type[Options]) -> Parameter:
    """Its default is None, so that an option that was not given can be told from one that was."""
    kind, text = kind_of(spec.type), spec.metadata["help"]
    if spec.default and kind is not bool:
        text += f" Default: {spec.default}."
    flag = flag_of(spec.name) + (f"/{flag_of('no_' + spec.name)}" if kind is bool else "")  # to undo kbr.toml
    option = typer.Option(
        flag,
        *spec.metadata.get("aliases", ()),
        help=text.replace("[", "\\["),
        metavar=spec.metadata["metavar"] or ("" if kind is bool else "NAME"),
        rich_help_panel=group.TITLE,
        show_default=False,
    )
    kind = list[str] if get_origin(kind) is Sequence else kind
    return Parameter(
        spec.name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _fill_in(arguments: dict[str, Any], settings: Settings) -> None:
    defaults = {
        name: value
        for name, value in settings.options.items()
        if arguments.get(_ALTERNATIVES.get(name, "")) is None
    }
    defaults["knowledge"] = list(map(str, settings.knowledge))
    if settings.data and "source" in arguments and not arguments["source"]:
        defaults["source"] = str(settings.data)
    elif (
        settings.data
        and "data" in arguments
        and ("source" not in arguments or _is_rules(arguments["source"]))
    ):
        defaults["data"] = str(settings.data)
    used = {
        name: value
        for name, value in defaults.items()
        if name in arguments and arguments[name] in (None, []) and value not in (None, [])
    }
    if used:
        names = ["data" if name == "source" else name.replace("_", "-") for name in used]
        console.tell(f"From {settings.path}: {', '.join(names)}")
    arguments.update(used)


def _is_rules(path: str) -> bool:
    """Only a regular file is looked into, since a pipe can be read just once."""
    from kbr.io.rules import holds_rules
    from kbr.io.source import Source

    try:
        return Path(path).is_file() and holds_rules(Source.of(path))
    except KbrError:  # the command will say so, with the options that it was given
        return False
