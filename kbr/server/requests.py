"""Reading the arguments of an action from a request, and refusing those that do not fit it."""

import json
from collections.abc import Callable
from inspect import signature
from typing import Any, Literal, get_args, get_origin

from starlette.exceptions import HTTPException
from starlette.requests import Request

# A merge sends three versions of the knowledge, so this leaves room for a file of 5 MB.
MAX_BODY_MB = 16
_MAX_BODY_BYTES = MAX_BODY_MB * 1_000_000


async def arguments_for(action: Callable[..., object], request: Request) -> dict[str, Any]:
    """The request's JSON object, if it has just the parameters of `action`, each of its annotated type."""
    annotations = {name: parameter.annotation for name, parameter in signature(action).parameters.items()}
    try:
        arguments = json.loads(await _read_body(request))
    except (ValueError, RecursionError):
        arguments = None
    has_the_names = isinstance(arguments, dict) and arguments.keys() == annotations.keys()
    if has_the_names and all(_has_type(arguments[name], annotations[name]) for name in annotations):
        return arguments
    names = ", ".join(annotations) or "nothing"
    raise HTTPException(400, f"{action.__name__} takes a JSON object of: {names}.")


async def _read_body(request: Request) -> bytearray:
    """The body of a request. One that is too large is refused before the rest of it is read."""
    refusal = HTTPException(413, f"The workbench takes at most {MAX_BODY_MB} MB in a request.")
    if int(request.headers.get("content-length", 0)) > _MAX_BODY_BYTES:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:  # A request that is sent in chunks declares no length.
            raise refusal
    return body


def _has_type(value: Any, annotation: Any) -> bool:
    """Whether a JSON value is of a plain type, a `Literal`, a `list[T]` or a `dict[str, T]`."""
    container = get_origin(annotation)
    if container is None:
        return isinstance(value, annotation)
    if container is Literal:
        return value in get_args(annotation)
    if not isinstance(value, container):
        return False
    members = value.values() if container is dict else value
    return all(_has_type(member, get_args(annotation)[-1]) for member in members)
