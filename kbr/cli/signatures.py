"""From a command that takes groups of options to the flat signature that Typer needs.

A command's parameter whose type is an `Options` class stands for all the options of that class. One of
the type `Annotated[RunOptions, groups]` stands for those of several classes. These options, and the
parameters named `source`, `knowledge` and `data`, fall back on `kbr.toml`. Every command also gets
`--max-memory`, and runs within it.
"""

import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import Field, fields
from functools import partial
from glob import glob
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.models import OptionInfo

from kbr.cli import console
from kbr.cli.defaults import defaults_for
from kbr.cli.ending import BAD_INPUT
from kbr.messages.errors import LimitError, OptionError
from kbr.options.base import Options, check_choice, flag_of, help_of, required_type
from kbr.options.memory import MemoryOptions
from kbr.options.run import RunOptions, SelectOptions
from kbr.options.settings import find_settings
from kbr.runtime.memory import run_within_memory

# Typer cannot require these parameters, since `kbr.toml` may give them. Each has its request to the user.
_INPUTS = {
    "source": "Name the input",
    "knowledge": "Name a knowledge file with -k",
    "data": "Name the data with --data",
}


def flattened_command(command: Callable[..., None]) -> Callable[..., None]:
    """A function for Typer, with a parameter for each option, that gathers them and calls `command`."""
    layout = _CommandParameters(command)

    def run(**arguments: Any) -> None:
        values = layout.values_of(arguments)
        job = partial(command, **layout.arguments_from(values))
        run_within_memory(job, MemoryOptions.taken_from(values).max_memory, if_stuck=_refuse_and_exit)

    parameters = list(map(_for_typer, layout.flat))
    run.__doc__ = command.__doc__
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _refuse_and_exit(refusal: LimitError) -> None:
    """End the process from another thread, since the command is in a call that cannot be interrupted."""
    console.tell_error(str(refusal))
    os._exit(BAD_INPUT)


class _CommandParameters:
    """The parameters of one command: as it declares them, and `flat`, with each group spread out."""

    def __init__(self, command: Callable[..., None]) -> None:
        self._declared = list(signature(command).parameters.values())
        groups = [group for parameter in self._declared for group in _groups_of(parameter)]
        groups.sort(key=lambda group: group is SelectOptions)  # --only and --exclude end the help.
        self.flat = [parameter for parameter in self._declared if not _groups_of(parameter)]
        self.flat += [_parameter_for(option, group) for group in groups for option in fields(group)]
        if all(parameter.name != "max_memory" for parameter in self.flat):
            self.flat += [_parameter_for(option, MemoryOptions) for option in fields(MemoryOptions)]
        self._reads_settings = bool(groups) or any(each.name == "knowledge" for each in self.flat)
        self._not_settings = {name for group in groups if not group.IN_SETTINGS for name in group.names()}

    def values_of(self, parsed: dict[str, Any]) -> dict[str, Any]:
        """The value of each flat parameter, from what Typer parsed and from `kbr.toml`."""
        values = dict(parsed)
        for parameter in filter(_takes_one_value, self.flat):
            values[parameter.name] = _only_value(parameter, parsed[parameter.name])
        if values.get("knowledge"):
            values["knowledge"] = [file for name in values["knowledge"] for file in _expand_pattern(name)]
        if self._reads_settings:
            settable = {name: value for name, value in values.items() if name not in self._not_settings}
            values |= defaults_for(settable, find_settings())
        self._require_inputs(values)
        return values

    def arguments_from(self, values: dict[str, Any]) -> dict[str, Any]:
        """The arguments for the command as it declares them, with the options gathered into their groups."""
        return {parameter.name: _argument_for(parameter, values) for parameter in self._declared}

    def _require_inputs(self, values: dict[str, Any]) -> None:
        required = {each.name for each in self._declared if each.default is Parameter.empty}
        for name, request in _INPUTS.items():
            if name in required and not values[name]:
                raise OptionError(f"{request}, or set it in kbr.toml.")


def _groups_of(parameter: Parameter) -> tuple[type[Options], ...]:
    """The groups of options that a parameter stands for; none for an ordinary parameter."""
    annotation = parameter.annotation
    if isinstance(annotation, type) and issubclass(annotation, Options):
        return (annotation,)
    value_type, metadata = get_args(annotation)
    return tuple(metadata) if value_type is RunOptions else ()


def _argument_for(parameter: Parameter, values: dict[str, Any]) -> Any:
    """What a command receives for one of its declared parameters, given the value of every option."""
    groups = [group.taken_from(values) for group in _groups_of(parameter)]
    if not groups:
        return values[parameter.name]
    if get_origin(parameter.annotation) is Annotated:
        return RunOptions.of(*groups)
    return groups[0]


def _parameter_for(option: Field[Any], group: type[Options]) -> Parameter:
    """One option of a group as a parameter. Its default is None, which shows that it was not given."""
    value_type = required_type(option.type)
    flag, metavar = flag_of(option.name), option.metadata["metavar"] or "NAME"
    if value_type is bool:
        flag, metavar = f"{flag}/{flag_of('no_' + option.name)}", ""  # The second form undoes kbr.toml.
    if get_origin(value_type) is Sequence:
        value_type = list[str]
    info = typer.Option(
        flag,
        *option.metadata.get("aliases", ()),
        help=help_of(option).replace("[", "\\["),  # Rich would take brackets for markup.
        metavar=metavar,
        rich_help_panel=group.TITLE,
        show_default=False,
    )
    annotation = Annotated[value_type | None, info]  # type: ignore[valid-type]
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _value_type(parameter: Parameter) -> Any:
    """The `T` of a parameter that is annotated as `Annotated[T, ...]` or `Annotated[T | None, ...]`."""
    return required_type(get_args(parameter.annotation)[0])


def _takes_one_value(parameter: Parameter) -> bool:
    """Whether a parameter is an option with a value, and not a switch, a list or a positional argument."""
    is_option = isinstance(get_args(parameter.annotation)[1], OptionInfo)
    value_type = _value_type(parameter)
    return is_option and value_type is not bool and get_origin(value_type) is not list


def _for_typer(parameter: Parameter) -> Parameter:
    """A flat parameter as Typer is to see it."""
    parameter = parameter.replace(kind=Parameter.KEYWORD_ONLY)
    if _takes_one_value(parameter):
        return _collecting_repeats(parameter)
    if parameter.name in _INPUTS:
        return parameter.replace(default=None)
    return parameter


def _collecting_repeats(parameter: Parameter) -> Parameter:
    """An option of one value, declared as a list: Typer would keep the last of several values in silence."""
    value_type, info = _value_type(parameter), copy(get_args(parameter.annotation)[1])
    if parameter.default not in (None, Parameter.empty):
        info.help += f" Default: {parameter.default}."
    if get_origin(value_type) is Literal:
        info.help += f" One of: {', '.join(get_args(value_type))}."
        value_type, info.metavar = str, "NAME"
    info.show_default = False
    annotation = Annotated[list[value_type] | None, info]  # type: ignore[valid-type]
    return parameter.replace(annotation=annotation, default=None)


def _only_value(parameter: Parameter, given: list[Any] | None) -> Any:
    """The one value that an option was given, or else its default. Two different values are refused."""
    values = list(dict.fromkeys(given or ()))
    if not values:
        return None if parameter.default is Parameter.empty else parameter.default
    flag, value_type = flag_of(parameter.name), _value_type(parameter)
    if len(values) > 1:
        raise OptionError(f"{flag} takes one value, and was given {' and '.join(map(str, values))}.")
    if get_origin(value_type) is Literal:
        check_choice(flag, values[0], get_args(value_type))
    return values[0]


def _expand_pattern(name: str) -> list[str]:
    """The files that a name such as `*.kbr` matches. The shells of Windows leave that to the program."""
    if Path(name).exists():
        return [name]
    return sorted(glob(name)) or [name]  # noqa: PTH207 - the pattern may be absolute
