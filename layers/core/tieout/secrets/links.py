"""Signed links that expire. A link is a secret, so it is made at the moment of sending and never stored."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

if TYPE_CHECKING:
    from tieout.runtime.services import Services

Purpose = Literal["ack", "confirm", "sign-in"]

LIFETIMES: dict[Purpose, timedelta] = {
    "ack": timedelta(hours=24),
    "confirm": timedelta(hours=24),
    "sign-in": timedelta(minutes=15),
}
_SIGNATURE_BYTES = 16


class Claim(BaseModel):
    """What a link lets its holder do. Whoever acts on it checks the nonce, so that it works once."""

    purpose: Purpose
    project: str
    subject: str
    nonce: str


class BadLinkError(Exception):
    def __init__(self, reason: Literal["invalid", "expired", "used"]) -> None:
        super().__init__(reason)
        self.reason = reason


class Links:
    def __init__(self, services: "Services") -> None:
        self._services = services

    def token(self, claim: Claim) -> str:
        expires = int((self._services.now() + LIFETIMES[claim.purpose]).timestamp())
        return self._signed(claim.purpose, f"{expires:x}/{claim.project}/{claim.nonce}/{claim.subject}")

    def url(self, claim: Claim) -> str:
        return f"{self._services.deployment.url}/{claim.purpose}/{self.token(claim)}"

    def read(self, purpose: Purpose, token: str) -> Claim:
        try:
            text = urlsafe_b64decode(token + "==")[_SIGNATURE_BYTES:].decode()
        except ValueError:
            raise BadLinkError("invalid") from None
        if not hmac.compare_digest(self._signed(purpose, text), token):
            raise BadLinkError("invalid")
        expires, project, nonce, subject = text.split("/", 3)
        if int(expires, 16) <= self._services.now().timestamp():
            raise BadLinkError("expired")
        return Claim(purpose=purpose, project=project, subject=subject, nonce=nonce)

    def _signed(self, purpose: Purpose, text: str) -> str:
        signature = self._services.vault.sign(purpose, text)[:_SIGNATURE_BYTES]
        return urlsafe_b64encode(signature + text.encode()).decode().rstrip("=")
