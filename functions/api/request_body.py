"""A request's body, as JSON with exact numbers."""

import json
import zlib
from base64 import b64decode
from collections import Counter
from typing import Any

from .problem import ApiError

_GZIP = 16 + zlib.MAX_WBITS


def body_bytes(event: dict[str, Any], most_bytes: int) -> bytes:
    text = event.get("body") or ""
    body = b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="replace")
    if event.get("headers", {}).get("content-encoding", "").lower() == "gzip":
        try:
            body = zlib.decompressobj(_GZIP).decompress(body, most_bytes + 1)
        except zlib.error:
            raise ApiError(
                400, "the body is not valid gzip; send it with `Content-Type: application/octet-stream`"
            ) from None
    if len(body) > most_bytes:
        raise ApiError(413, f"the body is larger than the limit of {most_bytes // 1024:,} KB")
    return body


def parse_json(body: bytes) -> Any:
    if not body.strip():
        return None
    try:
        # Fractions stay text, for the models to read as decimals.
        document = json.loads(body, parse_float=str, parse_constant=str, object_pairs_hook=_without_repeats)
        json.dumps(document, ensure_ascii=False).encode()  # half a surrogate pair parses, but cannot be stored
    except json.JSONDecodeError as error:
        raise ApiError(400, f"the body is not JSON: {error.msg}, at line {error.lineno} column {error.colno}") from None
    except (ValueError, RecursionError):
        raise ApiError(400, "the body is not JSON in UTF-8, or holds a number or a nesting beyond reason") from None
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ApiError(400, f"the body repeats the key {repeated[:100]!a}")
    return fields
