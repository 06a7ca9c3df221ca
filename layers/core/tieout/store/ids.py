"""Ids."""

import hashlib
import json
import secrets


def derive_id(*parts: object) -> str:
    """The same parts give the same id, so a step that runs twice makes one record."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def random_id() -> str:
    return secrets.token_hex(12)
