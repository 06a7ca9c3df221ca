"""A source: a database, and how to reach it."""

import re
from ipaddress import ip_address
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tieout.config.fields import AnyCase, Description, Spec, ZoneName, at_most_bytes
from tieout.config.problems import InvalidInput, suggest
from tieout.engines.registry import ENGINES, connection_class
from tieout.secrets.secret import Secret

TlsMode = Literal["verify", "require", "disable"]
_HIVE_FIELDS = ("auth", "transport", "http_path")


def _check_engine(name: str) -> str:
    if name not in ENGINES:
        raise ValueError(f"unknown engine; {suggest(name, ENGINES)}")
    return name


def _check_host(host: str) -> str:
    # Drivers read more than an address out of other spellings: a socket's path, a list of hosts, a URL.
    if not re.fullmatch(r"[\w.-]+|[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*", host):
        raise ValueError("must be a host name or an IP address alone, with no scheme, port or path")
    return host


def _check_printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("cannot contain control characters")
    return text


_Word = Annotated[str, Field(max_length=256), AfterValidator(_check_printable)]
_SessionValue = Annotated[
    str,
    Field(max_length=1024),
    BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value),
    AfterValidator(_check_printable),
]


class Source(Spec):
    engine: Annotated[str, AnyCase, AfterValidator(_check_engine), Field(json_schema_extra={"enum": [*ENGINES]})]
    description: Description | None = None
    host: Annotated[str, Field(min_length=1, max_length=253), AfterValidator(_check_host)] | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    user: _Word | None = None
    password: Secret | None = None
    database: _Word | None = None
    path: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    tls: Annotated[TlsMode, AnyCase] | None = None
    ca: Annotated[str, at_most_bytes(256 * 1024)] | None = None  # PEM text; the CLI reads a file name for it
    auth: Annotated[Literal["plain", "ldap", "nosasl"], AnyCase] | None = None
    transport: Annotated[Literal["binary", "http"], AnyCase] | None = None
    http_path: _Word | None = None
    timezone: ZoneName | None = None
    session: Annotated[dict[str, _SessionValue], Field(max_length=50)] = {}
    max_concurrent_queries: Annotated[int, Field(ge=1, le=64)] = 4

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        needed = "path" if ENGINES[self.engine].default_port is None else "host"
        if getattr(self, needed) is None:
            raise InvalidInput.at(needed, message=f"is required for {self.engine}")
        for name in _HIVE_FIELDS:
            if self.engine != "hive" and getattr(self, name) is not None:
                raise InvalidInput.at(name, message="is for hive only")
        if self.http_path is not None and self.transport != "http":
            raise InvalidInput.at("http_path", message="needs `transport: http`")
        return self

    @model_validator(mode="after")
    def _check_session(self) -> Self:
        for name in self.session:
            dialect = connection_class(self.engine).dialect
            if not re.fullmatch(dialect.variable_name, name, re.ASCII):
                raise InvalidInput.at("session", name, message=f"is not a session variable of {self.engine}")
            if dialect.guards(name):
                raise InvalidInput.at("session", name, message="cannot be set: Tieout's limits or verdicts rest on it")
        return self

    @property
    def effective_port(self) -> int:
        return self.port or ENGINES[self.engine].default_port or 0

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host or "").is_loopback
        except ValueError:
            return (self.host or "").lower() == "localhost"

    @property
    def effective_tls(self) -> TlsMode:
        return self.tls or ("disable" if self.is_loopback and not self.ca else "verify")

    @property
    def effective_http_path(self) -> str | None:
        return (self.http_path or "cliservice").lstrip("/") if self.transport == "http" else None

    def password_text(self) -> str:
        return self.password.reveal() if self.password else ""

    @property
    def secret_use(self) -> str:
        return "source"

    def secret_binding(self) -> str:
        """What the password was typed for. Changing any of it could send the password elsewhere, or expose it."""
        address = (self.engine, (self.host or "").lower(), self.effective_port, self.effective_http_path)
        return repr((*address, self.effective_tls, (self.ca or "").strip(), self.auth or "plain"))
