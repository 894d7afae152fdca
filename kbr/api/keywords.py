"""Documenting the keyword arguments of a public function from the options that it takes."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial, wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from kbr.options.base import Options, help_of, required_type
from kbr.options.memory import MemoryOptions
from kbr.runtime.memory import run_within_memory

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_options(*groups: type[Options]) -> Callable[[Function], Function]:
    """Show the options of `groups` in the signature and the docstring of a function with `**options`.

    `help()` and a notebook's completion then list them, though each is declared only in `kbr.options`.
    Every such function also takes `max_memory`, and runs within it.
    """
    options = {declared.name: declared for group in groups for declared in fields(group)}
    plans_memory = "max_memory" in options
    options |= {declared.name: declared for declared in fields(MemoryOptions)}

    def describe(function: Function) -> Function:
        function = _within_memory(function, plans_memory)
        *own, _ = signature(function).parameters.values()
        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=declared.default, annotation=declared.type)
            for name, declared in options.items()
        ]
        function.__signature__ = signature(function).replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
        lines = [cleandoc(function.__doc__ or ""), "", "Keyword Args:"]
        for name, declared in options.items():
            lines.append(f"    {name}: {help_of(declared)}{_choices(declared.type)}")
        function.__doc__ = "\n".join(lines)
        return function

    return describe


def _within_memory(function: Function, passes_limit_on: bool) -> Function:
    """Wrap `function` so that it runs within the `max_memory` that it is called with."""

    @wraps(function)
    def limited(*arguments: Any, **keywords: Any) -> Any:
        limit = MemoryOptions.taken_from(keywords).max_memory
        if not passes_limit_on:
            keywords.pop("max_memory", None)
        return run_within_memory(partial(function, *arguments, **keywords), limit)

    return cast(Function, limited)


def _choices(annotation: Any) -> str:
    """A sentence that lists the values of an option that has only a few, or else nothing."""
    wanted = required_type(annotation)
    if get_origin(wanted) is not Literal:
        return ""
    return f" One of: {', '.join(get_args(wanted))}."
