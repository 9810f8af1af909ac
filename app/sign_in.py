"""The guard in front of everything: a token on each request, and no requests from other sites."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlencode
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import orjson
from werkzeug import Request, Response
from werkzeug.http import dump_cookie
from werkzeug.utils import redirect
from werkzeug.wsgi import ClosingIterator

from twin.access.acting import INCLUDES, Actor, Role, acting
from twin.access.tokens import START_TOKEN_NAME, Token, Tokens, cookie_of, digest_of
from twin.units import DAY_S

TOKEN_KEY, PATH_SECRET_KEY = "floortwin.token", "floortwin.path_secret"
"""In the WSGI environment."""
OPEN_PATH = "/healthz"
COOKIE_LASTS_S = 400 * DAY_S  # the most that browsers allow
HEADERS = [
    ("Cache-Control", "private"),  # an answer depends on who asks, and by which address
    # Dash and Plotly need inline code. What this policy is for is that no page reaches another host.
    (
        "Content-Security-Policy",
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'",
    ),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]
SIGN_IN_PAGE = """<!doctype html><html lang="en"><title>Floortwin</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 system-ui; max-width: 26rem; margin: 20vh auto; padding: 1rem"><main>
<h1>Floortwin</h1><p>{words}</p>
<form><label>Token <input name="token" type="password" autofocus></label> <button>Open</button></form>"""
NO_TOKEN = "This twin needs its token, or one that an admin gave you. Open its link, or paste it here."
WRONG_TOKEN = "That token is wrong, or has been revoked. Paste another here."


def lift_token_from_path(application: WSGIApplication) -> WSGIApplication:
    """Takes /t/TOKEN off the path before anything could log it. Some scanners can send it no other way."""

    def lifted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("PATH_INFO", "").startswith("/t/"):
            environ[PATH_SECRET_KEY], _, rest = environ["PATH_INFO"].removeprefix("/t/").partition("/")
            environ["PATH_INFO"] = environ["REQUEST_URI"] = environ["RAW_URI"] = "/" + rest.lstrip("/")
        return application(environ, start_response)

    return lifted


class Guard:
    """Wraps the whole application, so that no page, callback, route or socket can be forgotten."""

    def __init__(self, application: WSGIApplication, tokens: Tokens, start_token: str, demo: bool) -> None:
        self._application, self._tokens, self._demo = application, tokens, demo
        self._start = Token(name=START_TOKEN_NAME, role=Role.ADMIN, digest=digest_of(cookie_of(start_token)))
        # Browsers share cookies between ports, so twins with different tokens need different names.
        self._cookie_name = f"floortwin-{self._start.digest[:8]}"
        self._websockets: dict[socket.socket, int] = {}
        """Each with its token's id."""
        tokens.when_revoked(self._hang_up)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request, added = Request(environ, populate_request=False, shallow=True), list(HEADERS)
        return self._answer(request, added)(
            environ, lambda status, headers, *error: start_response(status, headers + added, *error)
        )

    def _answer(self, request: Request, added: list[tuple[str, str]]) -> WSGIApplication:
        if request.path == OPEN_PATH:
            return self._application
        if _from_another_site(request):
            return _refusal(403, "Requests from other sites are refused.")
        if (request.method, request.path) == ("POST", "/sign-out"):
            added.append(self._set_cookie(request, "", lasts_s=0))
            return redirect(f"{request.root_path}/", 303)
        for way, cookie in self._offers(request):
            digest = digest_of(cookie)
            token = self._start if digest == self._start.digest else self._tokens.use(digest)
            if token is None:
                continue
            if way == "path":  # an address is easily seen, so there any token can only report
                if Role.DEVICE not in INCLUDES[token.role]:
                    return _refusal(403, "That token can only look. A device needs one with the role device.")
                token = token.changed(role=Role.DEVICE)
            if way == "query" and _opens_page(request) and token.role != Role.DEVICE:
                added.append(self._set_cookie(request, cookie))
                return _without_token(request)
            # Python's Socket.IO client sends its headers only with the first of its polls.
            first_poll = way != "cookie" and request.path.startswith("/socket.io")
            renews = way == "cookie" and request.headers.get("Accept", "").startswith("text/html")
            if first_poll or renews:
                added.append(self._set_cookie(request, cookie))
            request.environ[TOKEN_KEY] = token
            return self._admit
        return _ask_for_token(request)

    def _offers(self, request: Request) -> Iterator[tuple[str, str]]:
        """Each way by which the request gives a token, and that token as its cookie."""
        if (secret := request.environ.pop(PATH_SECRET_KEY, None)) is not None:
            yield "path", cookie_of(secret)
            return
        if request.query_string and (secret := request.args.get("token")):
            yield "query", cookie_of(secret)
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            yield "header", cookie_of(secret.strip())
        if cookie := request.cookies.get(self._cookie_name):
            yield "cookie", cookie

    def _admit(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        token = environ[TOKEN_KEY]
        actor = Actor(token.name, token.role, visitor=self._demo)
        with acting(actor), self._watching(environ.get("werkzeug.socket"), token):
            content = self._application(environ, start_response)
        if actor.reporting:  # its reply is made already, and every scan would pay for the wrapping
            return content
        return ClosingIterator(_streamed_as(actor, iter(content)), getattr(content, "close", None))

    @contextmanager
    def _watching(self, websocket: socket.socket | None, token: Token) -> Iterator[None]:
        if websocket is None:
            yield
            return
        self._websockets[websocket] = token.id
        if self._tokens.is_revoked(token):  # since it was checked
            self._hang_up(token)
        try:
            yield
        finally:
            del self._websockets[websocket]

    def _hang_up(self, token: Token) -> None:
        for websocket, token_id in self._websockets.copy().items():
            if token_id == token.id:
                with suppress(OSError):  # it has just ended by itself
                    websocket.shutdown(socket.SHUT_RDWR)

    def _set_cookie(self, request: Request, value: str, lasts_s: int = COOKIE_LASTS_S) -> tuple[str, str]:
        path, over_tls = f"{request.root_path}/", request.is_secure
        cookie = dump_cookie(
            self._cookie_name, value, lasts_s, path=path, secure=over_tls, httponly=True, samesite="Lax"
        )
        return "Set-Cookie", cookie


def _streamed_as(actor: Actor, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A download is made after its view has returned, and must not then count as the twin's own doing."""
    while True:
        with acting(actor):
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk


def _opens_page(request: Request) -> bool:
    by_program = request.path.startswith(("/api/", "/socket.io")) or "werkzeug.socket" in request.environ
    return request.method == "GET" and not by_program


def _without_token(request: Request) -> Response:
    """The cookie takes its place, so that it leaves the screen and the history."""
    query = urlencode([(key, value) for key, value in request.args.items() if key != "token"])
    page = request.path.lstrip("/\\")
    return redirect(f"{request.root_path}/{page}" + (f"?{query}" if query else ""))


def _ask_for_token(request: Request) -> Response:
    refusal = _refusal(401, "Send the token as “Authorization: Bearer TOKEN”.")
    if _opens_page(request):
        page = SIGN_IN_PAGE.format(words=WRONG_TOKEN if "token" in request.args else NO_TOKEN)
        refusal = Response(page, 401, mimetype="text/html")
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


def _from_another_site(request: Request) -> bool:
    if origin := request.headers.get("Origin"):
        return origin.partition("://")[2].lower() != request.headers.get("Host", "").lower()
    follows_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not follows_a_link


def _refusal(status: int, reason: str) -> Response:
    return Response(orjson.dumps({"error": reason}), status, mimetype="application/json")
