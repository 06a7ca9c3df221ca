"""A secret field. Whatever prints or serialises one gets a placeholder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import core_schema

from tieout.config.problems import Path

PLACEHOLDER = {"stored": True}
MAX_BYTES = 4096  # the most that KMS encrypts

# The pydantic context of the store, which alone reads and writes the sealed form.
AS_SEALED = {"secrets": "sealed"}

_ARN = re.compile(r"arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:([\w/+=.@-]+)", re.ASCII)
_CREDENTIAL = re.compile(
    r"authorization|cookie|credential|token|secret|passw|api[-_]?key|(^|[-_.])(key|auth|sig|signature)$"
)


def names_a_credential(name: str) -> bool:
    return _CREDENTIAL.search(name.lower()) is not None


@dataclass(repr=False)
class Secret:
    """Typed (`text`), kept in Secrets Manager (`arn`), encrypted (`ciphertext`), or none: "keep the stored one"."""

    text: str | None = None
    arn: str | None = None
    ciphertext: str | None = None
    fingerprint: str | None = None  # keyed, so that `apply` sees an unchanged secret without the right to decrypt it
    origin: str | None = None  # of a URL: its scheme, host and port, to which other secrets are bound

    def __repr__(self) -> str:
        return "Secret()"

    def reveal(self) -> str:
        if self.text is None:
            raise LookupError("this secret has not been opened")
        return self.text

    @property
    def is_placeholder(self) -> bool:
        return self.text is None and self.arn is None and self.ciphertext is None

    def become(self, other: "Secret") -> None:
        vars(self).update(vars(other))

    def belongs_to(self, project: str) -> bool:
        match = _ARN.fullmatch(self.arn or "")
        return match is not None and match[1].startswith(f"tieout/{project}/")

    @classmethod
    def parse(cls, value: Any, info: core_schema.ValidationInfo) -> "Secret":
        match value:
            case Secret():
                return value
            case str() | int() if not isinstance(value, bool):
                if len(str(value).encode()) > MAX_BYTES:
                    raise ValueError(f"a secret is at most {MAX_BYTES} bytes")
                return cls(text=str(value))
            case {"secret": str(arn), **rest} if not rest:
                if not _ARN.fullmatch(arn):
                    raise ValueError("must be a full ARN: arn:aws:secretsmanager:REGION:ACCOUNT:secret:NAME")
                return cls(arn=arn)
            case {"stored": True | "true", **rest} if not rest:
                return cls()
            case dict() if info.context == AS_SEALED:
                return cls(**value)
        raise ValueError("must be text, {secret: ARN}, or {stored: true} to keep the stored value")

    def _serialise(self, info: core_schema.SerializationInfo) -> Any:
        if self.arn:
            return {"secret": self.arn}
        if info.context == AS_SEALED and self.ciphertext:
            return {"ciphertext": self.ciphertext, "fingerprint": self.fingerprint, "origin": self.origin}
        return PLACEHOLDER

    @classmethod
    def __get_pydantic_core_schema__(cls, _type: Any, _handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        serialiser = core_schema.plain_serializer_function_ser_schema(cls._serialise, info_arg=True)
        return core_schema.with_info_plain_validator_function(cls.parse, serialization=serialiser)

    @classmethod
    def __get_pydantic_json_schema__(cls, _schema: Any, _handler: GetJsonSchemaHandler) -> dict[str, Any]:
        def only(name: str, schema: dict[str, Any]) -> dict[str, Any]:
            return {"type": "object", "properties": {name: schema}, "required": [name], "additionalProperties": False}

        return {"anyOf": [{"type": "string"}, only("secret", {"type": "string"}), only("stored", {"const": True})]}


def secrets_in(value: object, path: Path = ()) -> Iterator[tuple[Path, Secret]]:
    """Every secret under a model. Entries of a list go by their name, so that reordering them changes nothing."""
    if isinstance(value, Secret):
        yield path, value
    elif isinstance(value, BaseModel):
        for name, child in value:
            yield from secrets_in(child, (*path, name))
    elif isinstance(value, list):
        for position, child in enumerate(value):
            yield from secrets_in(child, (*path, getattr(child, "name", position)))


@runtime_checkable
class HoldsSecrets(Protocol):
    @property
    def secret_use(self) -> str:
        """Which function needs the secrets."""

    def secret_binding(self) -> str:
        """Where the secrets go. They are encrypted for it, and cannot be kept when it changes."""


def is_bound_alike(one: HoldsSecrets, other: HoldsSecrets) -> bool:
    return (one.secret_use, one.secret_binding()) == (other.secret_use, other.secret_binding())
