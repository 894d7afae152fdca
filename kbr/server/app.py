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

from kbr.messages.errors import KbrError, KnowledgeError, OptionError
from kbr.messages.questions import AmbiguityError
from kbr.messages.text import printable
from kbr.render.report.packing import Json
from kbr.render.report.page import PageAssets, asset, modules_of, page_of, report_assets
from kbr.render.report.templating import render
from kbr.server.composing import EXAMPLES
from kbr.server.guard import LOOPBACK, Guard
from kbr.server.jobs import JobCancelledError
from kbr.server.knowledge_file import ConflictError
from kbr.server.names import UnclearNameError
from kbr.server.requests import arguments_for
from kbr.server.wording import PHRASES, naming_controls
from kbr.server.workbench import ACTIONS, Workbench

_PACKAGE = "kbr.server"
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
    """The page at `/`, and an address for each action."""
    page = _page(workbench)
    routes = [_route_for(getattr(workbench, name)) for name in ACTIONS]
    routes.append(Route("/", lambda _: HTMLResponse(page, headers=_PAGE_HEADERS)))
    return Starlette(routes=routes, exception_handlers={500: lambda *_: PlainTextResponse(_FAULT, 500)})


def _page(workbench: Workbench) -> str:
    """The workbench's page, which has the report's scripts, styles and words as well as its own."""
    shared = report_assets()
    assets = PageAssets(
        modules={**shared.modules, **modules_of(_PACKAGE, "workbench")},
        main_module="workbench/workbench.js",
        style=shared.style + asset("workbench.css", _PACKAGE),
        phrases={**shared.phrases, **PHRASES},
        has_server=True,
    )
    body = render(
        "workbench",
        _PACKAGE,
        file=PurePath(workbench.file.path).name,
        examples=EXAMPLES,
        commands_for_cases=workbench.commands_for_cases,
    )
    return page_of(f"{workbench.title} · kbr workbench", body, assets)


def _route_for(action: Callable[..., object]) -> Route:
    """The address `/NAME`, which calls the action with the posted arguments and answers in JSON."""

    async def answer(request: Request) -> Response:
        try:
            return _json(await run_in_threadpool(action, **await arguments_for(action, request)))
        except ClientDisconnect:
            return Response(status_code=400)
        except JobCancelledError:
            return _json({"message": "The work was cancelled."}, 409)
        except KbrError as error:
            return _json(_refusal(error), 409 if isinstance(error, ConflictError) else 400)

    return Route(f"/{action.__name__}", answer, methods=["POST"])


def _refusal(error: KbrError) -> Json:
    """An error as the page shows it. A question comes with its answers, to be shown as buttons."""
    if isinstance(error, UnclearNameError):
        return {"message": printable(str(error)), "choices": error.choices, "typed": error.typed}
    if isinstance(error, AmbiguityError):
        meanings = [choice.meaning for choice in error.choices]
        return {"message": printable(naming_controls(error.finding)), "choices": meanings}
    if isinstance(error, KnowledgeError):
        return {"message": printable(naming_controls(error.diagnostics[0].message))}
    return {"message": printable(naming_controls(str(error)))}


def _json(value: object, status: int = 200) -> Response:
    # Escaped to ASCII, an answer can repeat even half of a character that the page sent.
    return Response(json.dumps(value, allow_nan=False), status, media_type="application/json")
