"""The one way out to the web: guarded, bounded, and never following a redirect."""

import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from tieout.channels.channel import Result
from tieout.runtime.address_guard import DEFAULT_PORTS, AddressGuard, RefusedAddressError

TIMEOUT_SECONDS = 10
_MOST_ANSWER_BYTES = 64 * 1024
_MOST_ADDRESSES = 3
_WORTH_RETRYING = (408, 425, 429)

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each URL, and a webhook's URL is a secret


class NoAnswerError(Exception):
    def __init__(self, result: Result) -> None:
        super().__init__(result.detail)
        self.result = result


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    text: str

    def json(self) -> dict[str, Any]:
        """The body's fields, or none if it is not a JSON object."""
        with suppress(ValueError, RecursionError):
            if isinstance(document := json.loads(self.text), dict):
                return document
        return {}

    def result(self, now: datetime) -> Result:
        """By the status alone. A service that reports errors in the body refines this."""
        detail = f"HTTP {self.status} {self.text.strip()}".strip()
        if httpx.codes.is_success(self.status):
            return Result("delivered", detail)
        if httpx.codes.is_redirect(self.status):
            return Result("failed", f"HTTP {self.status}: redirects are not followed")
        if self.status in _WORTH_RETRYING or httpx.codes.is_server_error(self.status):
            return Result("retry", detail, self._retry_after(now))
        return Result("failed", detail)

    def result_by_code(self, now: datetime, field: str, waits: Mapping[int, float | None]) -> Result:
        """For services that answer with a code in the body: 0 is success, and those in `waits` are worth a retry."""
        result, code = self.result(now), self.json().get(field)
        if isinstance(code, int) and code in waits:
            return Result("retry", result.detail, result.retry_after or waits[code])
        if result.status != "delivered" or code == 0:
            return result
        return Result("retry" if code is None else "failed", result.detail)

    def _retry_after(self, now: datetime) -> float | None:
        value = self.headers.get("retry-after", "")
        with suppress(ValueError, TypeError):
            return seconds_in(value) or (parsedate_to_datetime(value) - now).total_seconds()
        return None


def seconds_in(value: object) -> float | None:
    with suppress(ValueError):
        if 0 < (seconds := float(str(value))) < float("inf"):
            return seconds
    return None


def json_bytes(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


def json_size(text: str) -> int:
    return len(json_bytes(text)) - 2


@cache
def _client() -> httpx.Client:
    return httpx.Client(
        verify=httpx.create_ssl_context(),
        trust_env=False,
        timeout=httpx.Timeout(TIMEOUT_SECONDS, connect=4),
        # The pool goes by address, so a kept connection could serve a host whose certificate was never checked.
        limits=httpx.Limits(max_keepalive_connections=0),
        headers={
            "user-agent": "Tieout",
            "accept-encoding": "identity",
            "content-type": "application/json; charset=utf-8",
        },
    )


def request(
    guard: AddressGuard, url: str, body: bytes, headers: Mapping[str, str] | None = None, method: str = "POST"
) -> Answer:
    """Raises NoAnswerError, in words that never quote the request."""
    try:
        target = httpx.URL(url)
        if target.scheme not in DEFAULT_PORTS or not target.host:
            raise httpx.InvalidURL("")
        host, port = target.raw_host.decode(), target.port or DEFAULT_PORTS[target.scheme]
        *others, last = guard.addresses_for(host, port)[:_MOST_ADDRESSES]
        sent = {name: value.strip().encode() for name, value in (headers or {}).items()} | {"host": target.netloc}
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return _exchange(method, target.copy_with(host=str(address)), host, sent, body)
        return _exchange(method, target.copy_with(host=str(last)), host, sent, body)
    except RefusedAddressError as error:
        result = Result("failed", str(error))
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
        result = Result("failed", "the URL or a header is not valid")
    except httpx.TimeoutException:
        result = Result("retry", "timed out with no answer")
    except (httpx.HTTPError, OSError) as error:
        result = Result("retry", f"no answer: {error}")
    raise NoAnswerError(result)


def _exchange(method: str, url: httpx.URL, host: str, headers: Mapping[str, bytes], body: bytes) -> Answer:
    deadline, received = time.monotonic() + TIMEOUT_SECONDS, b""
    _client().cookies.clear()  # one project's receiver must not be able to set a cookie for another's
    raw_headers = [(name.encode(), value) for name, value in headers.items()]
    with _client().stream(method, url, headers=raw_headers, content=body, extensions={"sni_hostname": host}) as reply:
        with suppress(httpx.HTTPError):  # the status has come, and it says whether the notice was taken
            for chunk in reply.iter_raw():
                received += chunk
                if len(received) > _MOST_ANSWER_BYTES or time.monotonic() > deadline:
                    break
        return Answer(reply.status_code, reply.headers, received.decode(errors="replace"))
