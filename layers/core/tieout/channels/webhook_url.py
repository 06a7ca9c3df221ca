"""A webhook's URL, which is a secret."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from tieout.runtime.address_guard import DEFAULT_PORTS
from tieout.secrets.secret import Secret


def origin_of(url: str) -> str:
    """Scheme, host and port. Its errors never quote the URL."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise ValueError("is not a URL: its host or port cannot be read") from None
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
        raise ValueError("must be a URL that starts with http:// or https://")
    if not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("a URL cannot contain spaces, backslashes or control characters")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}:{port or DEFAULT_PORTS[parts.scheme]}"


def _note_origin(url: Secret) -> Secret:
    if url.text is not None:
        url.text = url.text.strip()
        url.origin = origin_of(url.text)
    return url


WebhookUrl = Annotated[Secret, AfterValidator(_note_origin)]
