"""Who may talk to the workbench: its own page, at the address that was printed."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK = "127.0.0.1"


class Guard:
    """Refuses every request without the token, and any that names another host or comes from another site.

    The token is no cookie, since a browser would send that to every other port of this machine.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._port = app, port
        self._token = secrets.token_urlsafe(24)
        self._ticket: str | None = None
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self._port}/?token={self._token}"

    def address_for_one_visit(self) -> str:
        """An address that works once, for a browser's command line, which other users can read."""
        self._ticket = secrets.token_urlsafe(24)
        return self.address.replace(self._token, self._ticket)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder = self._intercept(HTTPConnection(scope)) or self._app
        await responder(scope, receive, send)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """A refusal, or the redirect for the address that works once. None lets the request through."""
        host, token = request.headers.get("host"), request.query_params.get("token", "").encode()
        if host not in self._hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The workbench answers only its own page.", 403)
        if self._ticket and secrets.compare_digest(token, self._ticket.encode()):
            self._ticket = None
            return RedirectResponse(f"/?token={self._token}", 303)
        if not secrets.compare_digest(token, self._token.encode()):
            return PlainTextResponse("Open the whole address that `kbr serve` printed, with its token.", 403)
        return None
