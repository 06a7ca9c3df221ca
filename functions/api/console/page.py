"""A page of the console, with the actions that its forms post back to it. Every one needs a session."""

import hmac
from collections.abc import Callable
from datetime import timedelta

from ..app import Request, endpoint
from ..problem import ApiError
from .sessions import find_session
from .visit import Visit
from .visitor import Answer, Visitor, query_string

View = Callable[[Visit], Answer]

_TIME_TO_SIGN_IN = timedelta(minutes=30)


class Page:
    def __init__(self, view: View, *paths: str) -> None:
        self._view = view
        self._actions: dict[str, View] = {}
        for path in paths:
            for method in ("GET", "POST"):
                endpoint(method, f"/console{path}")(self._serve)

    def action(self, *verbs: str) -> Callable[[View], View]:
        def register(act: View) -> View:
            self._actions |= dict.fromkeys(verbs, act)
            return act

        return register

    def _serve(self, request: Request) -> Answer:
        visitor = Visitor(request)
        try:
            if (signed_in := find_session(request.services, visitor.cookie("session"))) is None:
                return _ask_to_sign_in(visitor)
            visitor = visit = Visit(request, *signed_in)
            visit.enter_project()
            return self._act(visit) if visit.is_posting else self._view(visit)
        except Exception as error:
            return show_error(visitor, ApiError.of(error))

    def _act(self, visit: Visit) -> Answer:
        """If the action is refused, the page is shown again with the reason and with what was typed."""
        posted = visit.posted
        try:
            if not hmac.compare_digest(posted["csrf"].encode(), visit.csrf.encode()):
                raise ApiError(403, visit.say("stale_form"))
            return self._actions.get(posted.verb, self._view)(visit)
        except Exception as error:
            visit.refusal = ApiError.of(error)
        return self._view(visit)


def page(*paths: str) -> Callable[[View], Page]:
    """For pages inside a project."""
    return lambda view: Page(view, *(f"/{{project}}/{path}".rstrip("/") for path in paths))


def no_such_page(visit: Visit) -> Answer:
    raise ApiError(404, visit.say("no_such_page"))


def show_error(visitor: Visitor, error: ApiError) -> Answer:
    title = visitor.say.get(f"error_{error.status}", visitor.say("error_other"))
    text = visitor.say.problem(error.detail)
    if isinstance(visitor, Visit) and error.status < 500:
        visitor.refusal = None
        return visitor.render("message.html", error.status, title=title, text=text, code=error.status)
    # Nothing more is read, since reading may be what failed.
    return Visitor(visitor.request).render("notice.html", error.status, title=title, text=text)


def _ask_to_sign_in(visitor: Visitor) -> Answer:
    if "x-in-place" in visitor.request.headers:
        raise ApiError(401, visitor.say("signed_out_meanwhile"))
    visitor.set_cookie("return", visitor.here, _TIME_TO_SIGN_IN)  # for a link from `tieout console`
    return visitor.redirect(f"{visitor.root}/sign-in{query_string({'next': visitor.here})}")
