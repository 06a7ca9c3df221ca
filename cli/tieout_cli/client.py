"""The command line's side of the HTTP API."""

import os
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from tieout.config.problems import Problem
from tieout_cli.outcome import CommandError

LARGEST_PAGE = 200
_RETRY_WAITS = (0.5, 1, 2, 4)
_SLOWEST_POLL = 2.0


class RefusedError(CommandError):
    def __init__(self, status: int, detail: str, problems: list[Problem]) -> None:
        super().__init__(detail)
        self.status, self.problems = status, problems


class UnavailableError(CommandError):
    """No answer, or a server's error: worth asking again."""


def add_project_option(parser: ArgumentParser) -> None:
    parser.add_argument("--project", default=SUPPRESS, help="default: TIEOUT_PROJECT, or `default`")


def connect(args: Namespace, project: str | None = None) -> "Client":
    url, token = (os.environ.get(name, "").strip() for name in ("TIEOUT_URL", "TIEOUT_TOKEN"))
    if not (url and token):
        unset = "TIEOUT_TOKEN" if url else "TIEOUT_URL"
        raise CommandError(f"set {unset}; for a local stack, source the `env` file in its state folder")
    return Client.at(
        url, token, project or getattr(args, "project", None) or os.environ.get("TIEOUT_PROJECT") or "default"
    )


@dataclass(frozen=True)
class Client:
    http: httpx.Client
    project: str

    @classmethod
    def at(cls, url: str, token: str, project: str) -> "Client":
        if not url.startswith(("http://", "https://")):
            raise CommandError("TIEOUT_URL must start with https:// or http://")
        if not (token.isascii() and token.isprintable()):
            raise CommandError("TIEOUT_TOKEN holds characters that no token has")
        is_local = urlsplit(url).hostname in ("127.0.0.1", "localhost")
        verify = url.startswith("https")  # loading the certificates is a third of a short command's time
        headers = {"authorization": f"Bearer {token}"}
        return cls(
            httpx.Client(base_url=url, headers=headers, timeout=35, trust_env=not is_local, verify=verify), project
        )

    def get(self, *path: str, **query: Any) -> Any:
        return self.call("GET", *path, query=query, repeatable=True)

    def post(self, *path: str, **body: Any) -> Any:
        return self.call("POST", *path, body=body)

    def every(self, *path: str, **query: Any) -> Iterator[Any]:
        cursor = None
        while True:
            page = self.get(*path, **query, cursor=cursor)
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return

    def call(
        self,
        method: str,
        *path: str,
        query: dict[str, Any] | None = None,
        body: Any = None,
        headers: dict[str, str] | None = None,
        repeatable: bool = False,
    ) -> Any:
        """The path is inside the project, unless its first segment is "/v1"."""
        segments = path[1:] if path[:1] == ("/v1",) else ("projects", self.project, *path)
        url = "/".join(["v1", *(quote(segment, safe="") for segment in segments)])
        given = {name: value for name, value in (query or {}).items() if value is not None}
        request = self.http.build_request(method, url, params=given, json=body, headers=headers)
        for wait in _RETRY_WAITS if repeatable else ():
            try:
                return self._send(request)
            except UnavailableError:
                time.sleep(wait)
        return self._send(request)

    def _send(self, request: httpx.Request) -> Any:
        try:
            reply = self.http.send(request)
        except httpx.HTTPError as error:
            raise UnavailableError(f"cannot reach Tieout at {self.http.base_url.netloc.decode()}: {error}") from None
        if reply.status_code == httpx.codes.SEE_OTHER:
            return reply.headers["location"]
        if reply.is_success:
            return reply.json() if reply.content else None
        problem = reply.json() if "problem+json" in reply.headers.get("content-type", "") else {}
        detail = problem.get("detail") or f"HTTP {reply.status_code} from TIEOUT_URL: {reply.text[:200]}"
        if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise UnavailableError(detail)
        raise RefusedError(
            reply.status_code,
            detail,
            [Problem(tuple(each["path"]), each["message"]) for each in problem.get("errors", [])],
        )


def poll(read: Callable[[], Any], is_done: Callable[[Any], bool], seconds: float | None = None) -> Any:
    """Asks quickly at first, then less often. Returns the last answer, done or not."""
    started = time.monotonic()
    while not is_done(answer := read()):
        waited = time.monotonic() - started
        if seconds is not None and waited >= seconds:
            break
        time.sleep(min(max(0.05, waited / 10), _SLOWEST_POLL))
    return answer
