"""A browser's request, signed in or not, and the answers that it can be given."""

import re
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.shared.cookies import Cookie, SameSite

from tieout.config.project import MAX_FILE_BYTES

from ..app import Request
from ..problem import ApiError
from ..request_body import body_bytes
from .posted import Posted
from .rendering import assets, templates
from .speech import LANGUAGES, Speech

Answer = Response[Any]

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


def console_page(path: str) -> str | None:
    """The path, if it is safe to send a browser to."""
    is_ours = re.fullmatch(r"/(console|sign-in)([/?][!-\[\]-~]{0,1500})?", path)
    return path if is_ours and not re.search(r"/(\.|%2e){2}(/|\?|$)", path, re.IGNORECASE) else None


class Visitor:
    def __init__(self, request: Request) -> None:
        self.request, self.services, self.query = request, request.services, request.query
        address = urlsplit(self.services.deployment.url)
        self.root, self._is_secure = address.path, address.scheme == "https"
        # The prefix keeps a neighbouring host from planting a cookie. Browsers allow it only at the root of https.
        self._cookie_prefix = "__Host-tieout_" if self._is_secure and not self.root else "tieout_"
        self._new_cookies: list[Cookie] = []
        self.is_posting = request.event["requestContext"]["http"]["method"] == "POST"

    @cached_property
    def posted(self) -> Posted:
        if not self.is_posting:
            return Posted()
        if self.request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            raise ApiError(403, self.say("from_another_site"))
        return Posted(body_bytes(self.request.event, MAX_FILE_BYTES))

    @property
    def here(self) -> str:
        return self.here_with()

    def here_with(self, **changes: str | None) -> str:
        return str(self.request.event["rawPath"]) + query_string({**self.query, **changes})

    @property
    def say(self) -> Speech:
        chosen = self.cookie("language")
        return Speech(chosen if chosen in LANGUAGES else self.usual_language())

    def usual_language(self) -> str:
        accepted = re.findall(r"(?:^|,)\s*([a-z]+)", self.request.headers.get("accept-language", "").lower())
        return next((code for code in accepted if code in LANGUAGES), "en")

    def cookie(self, name: str) -> str:
        sent = self.request.event.get("cookies") or self.request.headers.get("cookie", "").split(";")
        pairs = (each.strip().partition("=") for each in sent)
        return next((value for key, _, value in pairs if key == self._cookie_prefix + name), "")

    def set_cookie(self, name: str, value: str, lifetime: timedelta | None) -> None:
        """No lifetime deletes it."""
        self._new_cookies.append(
            Cookie(
                self._cookie_prefix + name,
                quote(value, safe=""),
                path=self.root or "/",
                secure=self._is_secure,
                http_only=True,
                max_age=int(lifetime.total_seconds()) if lifetime else -1,
                same_site=SameSite.LAX_MODE,  # Strict would sign out whoever follows a link in an alert
            )
        )

    def asset(self, name: str) -> str:
        return f"{self.root}/console/_static?file={name}&v={assets()[name].digest}"

    def render(self, template: str, status: int = 200, /, **content: Any) -> Answer:
        html = templates().get_template(template).render(v=self, t=self.say, languages=LANGUAGES, **content)
        return Response(status, "text/html; charset=utf-8", html, dict(_HEADERS), self._new_cookies)

    def redirect(self, location: str) -> Answer:
        # The script posts forms itself, and must be told where to go rather than be taken there.
        status = 204 if "x-in-place" in self.request.headers else 303
        return Response(status, None, "", {**_HEADERS, "location": location}, self._new_cookies)


def query_string(query: dict[str, Any]) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"?{urlencode(given)}" if given else ""
