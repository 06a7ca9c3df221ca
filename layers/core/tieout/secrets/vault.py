"""Encrypts secrets under KMS for their project and address, and opens them at the moment of use."""

import hmac
from base64 import b64decode, b64encode
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from botocore.exceptions import ClientError

from tieout.config.problems import InvalidInput, Path
from tieout.secrets.secret import HoldsSecrets, Secret, is_bound_alike, secrets_in
from tieout.store.ids import derive_id

if TYPE_CHECKING:
    from tieout.runtime.services import Services

H = TypeVar("H", bound=HoldsSecrets)

_REFUSALS = ("ResourceNotFoundException", "AccessDeniedException", "InvalidRequestException", "DecryptionFailure")


class SecretUnavailableError(Exception):
    pass


class Vault:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._decrypted: dict[tuple[str, str, str], str] = {}

    @cached_property
    def _signing_key(self) -> bytes:
        arn = self._services.deployment["SIGNING_SECRET"]
        return str(self._services.client("secretsmanager").get_secret_value(SecretId=arn)["SecretString"]).encode()

    def sign(self, purpose: str, text: str) -> bytes:
        return hmac.digest(self._signing_key, f"{purpose}\n{text}".encode(), "sha256")

    def keep_stored(self, project: str, spec: H, before: H | None) -> None:
        """Gives each placeholder, and each secret typed again unchanged, its stored value. It encrypts nothing."""
        stored = dict(secrets_in(before))
        for path, secret in sorted(secrets_in(spec), key=lambda found: found[0] != ("url",)):
            old = stored.get(path)
            if path == ("url",) and secret.is_placeholder and old:
                secret.origin, secret.arn = old.origin, old.arn  # first, since the binding is read from it
            still_bound = old if before and is_bound_alike(before, spec) else None
            if secret.arn and not secret.belongs_to(project):
                raise InvalidInput.at(*path, message=f"only Secrets Manager names under tieout/{project}/ can be used")
            if secret.is_placeholder:
                if still_bound is None:
                    why = "its scheme, host, port or TLS settings changed" if old else "none is stored"
                    raise InvalidInput.at(*path, message=f"type this secret again: {why}")
                secret.become(still_bound)
            elif secret.text is not None:
                secret.fingerprint = self._fingerprint(project, spec, path, secret.text)
                if still_bound and still_bound.fingerprint == secret.fingerprint:
                    secret.become(still_bound)

    def seal(self, project: str, spec: HoldsSecrets) -> None:
        for _, secret in secrets_in(spec):
            if secret.text is not None and secret.ciphertext is None:
                secret.ciphertext = self.encrypt(project, spec.secret_use, spec.secret_binding(), secret.text)

    def open(self, project: str, spec: H) -> H:
        opened = deepcopy(spec)
        for path, secret in secrets_in(opened):
            if secret.arn:
                secret.text = self._fetch(project, path, secret)
            elif secret.ciphertext:
                secret.text = self.decrypt(project, spec.secret_use, spec.secret_binding(), secret.ciphertext)
        return opened

    def encrypt(self, project: str, use: str, binding: str, text: str) -> str:
        reply = self._services.client("kms").encrypt(
            KeyId=self._services.deployment["KEY"],
            Plaintext=text.encode() or b"\xff",  # KMS refuses to encrypt nothing; UTF-8 never holds this byte
            EncryptionContext=_context(project, use, binding),
        )
        return b64encode(reply["CiphertextBlob"]).decode()

    def decrypt(self, project: str, use: str, binding: str, ciphertext: str) -> str:
        if (key := (project, binding, ciphertext)) not in self._decrypted:
            reply = self._services.client("kms").decrypt(
                KeyId=self._services.deployment["KEY"],
                CiphertextBlob=b64decode(ciphertext),
                EncryptionContext=_context(project, use, binding),
            )
            self._decrypted[key] = reply["Plaintext"].decode(errors="ignore")
        return self._decrypted[key]

    def _fingerprint(self, project: str, spec: HoldsSecrets, path: Path, text: str) -> str:
        return self.sign("fingerprint", repr((project, spec.secret_binding(), path, text))).hex()

    def _fetch(self, project: str, path: Path, secret: Secret) -> str:
        name = ".".join(map(str, path))
        if not secret.belongs_to(project):
            raise SecretUnavailableError(f"{name}: only Secrets Manager names under tieout/{project}/ can be used")
        try:
            reply = self._services.client("secretsmanager").get_secret_value(SecretId=secret.arn)
        except ClientError as error:
            if (code := error.response["Error"]["Code"]) not in _REFUSALS:
                raise
            raise SecretUnavailableError(f"{name}: Secrets Manager would not give {secret.arn} ({code})") from None
        if "SecretString" not in reply:
            raise SecretUnavailableError(f"{name}: {secret.arn} is binary, not text")
        return str(reply["SecretString"])


def _context(project: str, use: str, binding: str) -> dict[str, str]:
    """The template lets each function decrypt only the uses that it needs."""
    return {"project": project, "use": use, "binding": derive_id(binding)}
