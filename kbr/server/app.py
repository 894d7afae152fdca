"""The workbench over HTTP: one page, and one address for each thing that it can ask."""

import errno
import socket
from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import PurePath
from typing import Any, Literal, get_args, get_origin

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from kbr.messages.errors import KbrError, OptionError
from kbr.messages.text import printable
from kbr.render.report.page import asset, page_of
from kbr.server.guard import LOOPBACK, Guard
from kbr.server.knowledge_file import ConflictError
from kbr.server.workbench import ACTIONS, Workbench

_SCRIPTS = ("client", "editor", "news", "workbench")
_FAULT = "This is a fault in kbr, not in your input. The terminal has the details."
_PAGE_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Frame-Options": "DENY"}


class Server(uvicorn.Server):
    """It holds its port from the start, so its address can be printed and opened before it runs."""

    def __init__(self, workbench: Workbench, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise OptionError(
                f"Cannot listen on port {port}: {cause}. Leave out --port for a free one."
            ) from error
        self.guard = Guard(app_for(workbench), self._socket.getsockname()[1])
        # An access log would repeat the token.
        config = uvicorn.Config(self.guard, ws="none", lifespan="off", log_level="error", access_log=False)
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run([self._socket])


def app_for(workbench: Workbench) -> Starlette:
    page = page_of(
        "workbench",
        f"{workbench.title} · kbr workbench",
        "\n".join(asset(f"{name}.js", "kbr.server") for name in _SCRIPTS),
        asset("workbench.css", "kbr.server"),
        server="kbr.server",
        file=PurePath(workbench.file.path).name,
        has_data=workbench.has_data,
    )
    routes = [_route(name, getattr(workbench, name)) for name in ACTIONS]
    routes.append(Route("/", lambda _: HTMLResponse(page, headers=_PAGE_HEADERS)))
    return Starlette(routes=routes, exception_handlers={500: lambda *_: PlainTextResponse(_FAULT, 500)})


def _route(name: str, action: Callable[..., object]) -> Route:
    kinds = {parameter.name: parameter.annotation for parameter in signature(action).parameters.values()}

    async def answer(request: Request) -> Response:
        try:
            arguments = await request.json()
        except ValueError:
            arguments = None
        if not _are_of(arguments, kinds):
            return PlainTextResponse(f"{name} takes a JSON object of: {', '.join(kinds) or 'nothing'}.", 400)
        try:
            return JSONResponse(await run_in_threadpool(action, **arguments))
        except KbrError as error:
            return PlainTextResponse(printable(str(error)), 409 if isinstance(error, ConflictError) else 400)

    return Route(f"/{name}", answer, methods=["POST"])


def _are_of(arguments: object, kinds: Mapping[str, Any]) -> bool:
    def is_of(value: Any, kind: Any) -> bool:
        if get_origin(kind) is Literal:
            return value in get_args(kind)
        if get_origin(kind) is None:
            return isinstance(value, kind)
        parts = value.values() if isinstance(value, dict) else value
        return isinstance(value, get_origin(kind)) and all(is_of(part, get_args(kind)[-1]) for part in parts)

    return (
        isinstance(arguments, dict)
        and arguments.keys() == kinds.keys()
        and all(is_of(arguments[name], kind) for name, kind in kinds.items())
    )
