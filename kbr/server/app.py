"""The workbench over HTTP: one page, and one address for each action that the page can ask for."""

import errno
import json
import socket
from collections.abc import Callable
from pathlib import PurePath
from threading import Thread

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from kbr.messages.errors import KbrError, OptionError
from kbr.messages.text import printable
from kbr.render.report.page import asset, page_of
from kbr.server.guard import LOOPBACK, Guard
from kbr.server.knowledge_file import ConflictError
from kbr.server.requests import arguments_for
from kbr.server.workbench import ACTIONS, Workbench

_SCRIPTS = ("client", "editor", "news", "workbench")
_FAULT = "This is a fault in kbr, not in your input. The terminal has the details."
_PAGE_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Frame-Options": "DENY"}


class WorkbenchServer:
    """Serves a workbench on the loopback address. It takes its port at once, so its address is known early.

    Uvicorn runs in a thread of its own. On the main thread it would take over Ctrl-C, and then wait for
    every unfinished request.
    """

    def __init__(self, workbench: Workbench, port: int = 0) -> None:
        listener = _listen_on(port)
        self.guard = Guard(app_for(workbench), listener.getsockname()[1])
        # An access log would repeat the token.
        config = uvicorn.Config(self.guard, ws="none", lifespan="off", log_level="error", access_log=False)
        self._uvicorn = uvicorn.Server(config)
        self.thread = Thread(target=self._uvicorn.run, args=[[listener]], daemon=True)

    def start(self) -> None:
        self.thread.start()

    def stop(self) -> None:
        """Stop listening, and wait for the requests that are under way."""
        self._uvicorn.should_exit = True
        self.thread.join()


def _listen_on(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        message = f"Cannot listen on port {port}: {cause}. Leave out --port for a free one."
        raise OptionError(message) from error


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
    routes = [_route_for(getattr(workbench, name)) for name in ACTIONS]
    routes.append(Route("/", lambda _: HTMLResponse(page, headers=_PAGE_HEADERS)))
    return Starlette(routes=routes, exception_handlers={500: lambda *_: PlainTextResponse(_FAULT, 500)})


def _route_for(action: Callable[..., object]) -> Route:
    """The address `/NAME`, which calls the action with the posted arguments and answers in JSON."""

    async def answer(request: Request) -> Response:
        try:
            result = await run_in_threadpool(action, **await arguments_for(action, request))
        except ClientDisconnect:
            return Response(status_code=400)
        except KbrError as error:
            return PlainTextResponse(printable(str(error)), 409 if isinstance(error, ConflictError) else 400)
        # Escaped to ASCII, the answer can repeat even half of a character that the page sent.
        return Response(json.dumps(result, allow_nan=False), media_type="application/json")

    return Route(f"/{action.__name__}", answer, methods=["POST"])
