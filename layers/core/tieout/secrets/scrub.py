"""Takes secrets out of text that another system wrote, before it is kept or shown."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from urllib.parse import quote, quote_plus, unquote, urlsplit

from tieout.secrets.secret import secrets_in

MASK = "***"
_SHORTEST_PART = 6  # shorter pieces of a URL are words such as "hook", and masking them would garble answers


def scrub(text: str, *holders: object, also: Iterable[str] = ()) -> str:
    """Masks the opened secrets of `holders`, and the `also` strings, in the spellings that an echo may use."""
    secrets = [secret.text for holder in holders for _, secret in secrets_in(holder) if secret.text]
    spellings = {spelling for secret in (*secrets, *also) for part in _parts(secret) for spelling in _spellings(part)}
    for spelling in sorted(filter(None, spellings), key=len, reverse=True):
        text = text.replace(spelling, MASK)
    return text


def _parts(secret: str) -> Iterator[str]:
    yield secret
    pieces = secret.split()[1:]  # "Bearer TOKEN"
    if secret.lower().startswith(("http://", "https://")):
        url = urlsplit(secret)
        pieces = [url.path, url.query, *url.path.split("/"), *(pair.partition("=")[2] for pair in url.query.split("&"))]
        if url.username:
            login = unquote(f"{url.username}:{url.password or ''}")
            pieces += [url.username, b64encode(login.encode()).decode()]
            yield from (url.password or "", unquote(url.password or ""))
    for piece in pieces:
        if len(piece) >= _SHORTEST_PART:
            yield from (piece, unquote(piece))


def _spellings(part: str) -> set[str]:
    in_json = json.dumps(part)[1:-1]
    return {
        part,
        in_json,
        in_json.replace("/", "\\/"),
        quote(part),
        quote(part, safe=""),
        quote_plus(part),
        escape(part),
    }
