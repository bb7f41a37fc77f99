"""The live view's addresses and pages. None of them writes to the store."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route, Router

from ruleout.casework import watching
from ruleout.casework.cases import load
from ruleout.casework.fragility import single_points
from ruleout.casework.publishing import report_data_of
from ruleout.errors import BadInput, NotFound, RuleoutError, Unavailable
from ruleout.features.inspect.list import list_cases
from ruleout.features.inspect.search import Match, search
from ruleout.project import Project
from ruleout.reports import html
from ruleout.text import capital

_PREVIEW_SECONDS = 2.0
_MOST_MATCHES = 50
_KEPT_PAGES = 8

_TEMPLATES = html.environment("ruleout.web")
_SCRIPTS = {name: html.asset("ruleout.web", f"{name}.js") for name in ("live", "found", "sign_in")}
POLICY = (
    f"{_TEMPLATES.globals['base_policy']};"
    f" script-src {' '.join(map(html.allowed, _SCRIPTS.values()))};"
    " connect-src 'self'; form-action 'self'"
)
COOKIE = "ruleout_token"
_FORM_BYTES = 4096
_QUERY_CHARACTERS = 500
_ADDRESS_KEYS = ("id", "q", "record", "line")
_WRONG = "That token is not valid here."
_REVOKED = "You are signed out: your token was revoked, or is not one of this server's."
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    # With no referrer at all a browser sends `Origin: null`, and the sign-in would be turned away.
    "Referrer-Policy": "same-origin",
}

OpenProject = Callable[[], AbstractContextManager[Project]]
Authorized = Callable[[str | None], bool]


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values, policy=POLICY, scripts=_SCRIPTS)


def case_page(project: Project, name: str, whole: str, **frame: Any) -> str:
    case = load(project, name)
    report_data = report_data_of(case)
    breaks = single_points(case, report_data, _PREVIEW_SECONDS)
    return render(
        "case.html",
        frame="live.html",
        query="",
        **html.context(report_data, breaks, whole),
        **frame,
    )


def cases_page(project: Project, query: str, **frame: Any) -> str:
    if query:
        _, rows, total = search(project, query, limit=_MOST_MATCHES)
    else:
        rows, total = [Match(one.case, one, []) for one in list_cases(project).cases], 0
    return render("cases.html", rows=rows, total=total, query=query, **frame)


class Shelf:
    """The latest few pages. Viewers who ask for the same one wait for one making of it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[object, tuple[threading.Lock, dict[str, str]]] = OrderedDict()

    def page(self, key: object, version: str, make: Callable[[], str]) -> str:
        with self._lock:
            making, kept = self._slots.setdefault(key, (threading.Lock(), {}))
            self._slots.move_to_end(key)
            if len(self._slots) > _KEPT_PAGES:
                self._slots.popitem(last=False)
        with making:
            if version not in kept:
                kept.clear()
                kept[version] = make()
            return kept[version]


class LiveView:
    """`authorized` is asked on every request, with the token that was shown or with None."""

    def __init__(self, open_project: OpenProject, authorized: Authorized):
        self._open_project = open_project
        self._authorized = authorized
        self._shelf = Shelf()
        routes = [
            Route("/", self.cases),
            Route("/case", self.case),
            Route("/sign-in", _onward),
            Route("/sign-in", self.sign_in, methods=["POST"]),
            Route("/sign-out", self.sign_out, methods=["POST"]),
        ]
        self.router = Router(routes, redirect_slashes=False)

    def cases(self, request: Request) -> Response:
        query = request.query_params.get("q", "").strip()[:_QUERY_CHARACTERS]
        return self._watched(request, query, lambda p, _: watching.of_cases(p), cases_page)

    def case(self, request: Request) -> Response:
        name = request.query_params.get("id", "")
        whole = request.query_params.get("record", "")
        return self._watched(request, name, watching.of_case, case_page, whole)

    def _watched(
        self,
        request: Request,
        subject: str,
        version_of: Callable[[Project, str], str],
        make: Callable[..., str],
        *more: str,
    ) -> Response:
        """The page, or nothing if the browser has this version of it."""
        why = _REVOKED if COOKIE in request.cookies else ""
        if refusal := self._refusal(_secret(request), request.query_params, why):
            return refusal
        try:
            if "\0" in subject:
                raise BadInput("the address holds a NUL character.")
            # A browser sends one server's cookie to every port, also to one that asks for none.
            signed_in = COOKIE in request.cookies and not self._authorized(None)
            with self._open_project() as project:
                version = version_of(project, subject)
                if request.headers.get("x-ruleout-version") == version:
                    return Response(status_code=204, headers=_HEADERS)
                text = self._shelf.page(
                    (make, subject, *more, signed_in),
                    version,
                    lambda: make(project, subject, *more, version=version, signed_in=signed_in),
                )
        except RuleoutError as error:
            return _problem(error)
        return _page(text)

    def _refusal(self, secret: str | None, wanted: Mapping[str, str], why: str) -> Response | None:
        try:
            if self._authorized(secret):
                return None
        except RuleoutError:
            # The cause may name the database, which is not for a stranger to read.
            return _problem(Unavailable("the store is unavailable, so tokens cannot be checked."))
        form = _page(render("sign_in.html", query=_query(wanted), refused=why), 401)
        form.headers["WWW-Authenticate"] = 'Bearer realm="ruleout"'
        return form

    async def sign_in(self, request: Request) -> Response:
        try:
            form = await _form(request)
        except BadInput as error:
            return _problem(error)
        secret, wanted = form.get("token", "").strip(), {**request.query_params, **form}
        if refusal := await run_in_threadpool(self._refusal, secret, wanted, _WRONG):
            return refusal
        response = _redirect(_address(wanted))
        # Behind a proxy that ends TLS, only the browser's Origin says that it is in use.
        secure = request.headers.get("origin", "").startswith("https:")
        if secret.isascii() and secret.isprintable():
            response.set_cookie(COOKIE, secret, httponly=True, samesite="lax", secure=secure)
        return response

    async def sign_out(self, request: Request) -> Response:
        response = _redirect("./")
        response.delete_cookie(COOKIE, httponly=True)
        return response


def _query(wanted: Mapping[str, str]) -> str:
    """The case, line or search that a visitor asked for. Nothing else is carried past the form."""
    kept = urlencode({key: wanted[key] for key in _ADDRESS_KEYS if wanted.get(key)})
    return kept and f"?{kept}"


def _address(wanted: Mapping[str, str]) -> str:
    return ("case" if wanted.get("id") else "./") + _query(wanted)


def _onward(request: Request) -> Response:
    """After a wrong token the browser is at the form's own address, and may ask for it again."""
    return _redirect(_address(request.query_params))


def _secret(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE)


async def _form(request: Request) -> dict[str, str]:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _FORM_BYTES:
                raise BadInput(f"the form is over the limit of {_FORM_BYTES:,} bytes.")
    except ClientDisconnect:
        raise BadInput("the form did not arrive whole.") from None
    return dict(parse_qsl(body.decode(errors="replace")))


def _page(text: str, status: int = 200) -> Response:
    return HTMLResponse(text.encode(errors="backslashreplace"), status, _HEADERS)


def _redirect(address: str) -> Response:
    return RedirectResponse(address, 303, _HEADERS)


def _problem(error: RuleoutError) -> Response:
    if isinstance(error, NotFound):
        status, title = 404, "Not found"
    elif isinstance(error, BadInput):
        status, title = 400, "Bad request"
    else:
        status, title = 503 if isinstance(error, Unavailable) else 500, "This cannot be shown"
    return _page(render("problem.html", title=title, message=capital(error.message)), status)
