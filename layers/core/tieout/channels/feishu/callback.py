"""Reads what Feishu sends when a card's button is pressed, and refuses what Feishu did not send."""

import hashlib
import hmac
import json
from base64 import b64decode
from collections.abc import Mapping
from typing import Any

from cryptography.hazmat.primitives import ciphers, padding

from tieout.channels.destination import FeishuApp


class ForgedCallbackError(Exception):
    pass


def read_callback(app: FeishuApp, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    """Every failure is the same error, so that a forger learns nothing from which step refused."""
    try:
        document = json.loads(body)
        if app.encrypt_key:
            document = json.loads(_decrypt(document["encrypt"], app.encrypt_key.reveal()))
        is_handshake = document.get("type") == "url_verification"  # Feishu does not sign this one
        token = document["token"] if is_handshake else document["header"]["token"]
        genuine = app.verification_token is not None and _same(token, app.verification_token.reveal())
        if app.encrypt_key and not is_handshake:
            signed = headers["x-lark-request-timestamp"] + headers["x-lark-request-nonce"] + app.encrypt_key.reveal()
            genuine &= _same(headers["x-lark-signature"], hashlib.sha256(signed.encode() + body).hexdigest())
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        genuine = False
    if not genuine:
        raise ForgedCallbackError
    return dict(document)


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _decrypt(encrypted: str, key: str) -> bytes:
    data = b64decode(encrypted)
    cipher = ciphers.Cipher(ciphers.algorithms.AES(hashlib.sha256(key.encode()).digest()), ciphers.modes.CBC(data[:16]))
    decryptor, unpadder = cipher.decryptor(), padding.PKCS7(128).unpadder()
    return unpadder.update(decryptor.update(data[16:]) + decryptor.finalize()) + unpadder.finalize()
