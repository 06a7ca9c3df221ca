"""A source: a database, and how to reach it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tieout.config.fields import AnyCase, Description, Spec, ZoneName, at_most_bytes
from tieout.config.problems import InvalidInput
from tieout.secrets.secret import Secret


class Source(Spec):
    engine: Annotated[Literal["mysql", "mariadb", "sqlite"], AnyCase]
    description: Description | None = None
    host: Annotated[str, Field(min_length=1, max_length=253)] | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    user: Annotated[str, Field(max_length=256)] | None = None
    password: Secret | None = None
    database: Annotated[str, Field(max_length=256)] | None = None
    path: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    tls: Annotated[Literal["verify", "require", "disable"], AnyCase] | None = None
    ca: Annotated[str, at_most_bytes(256 * 1024)] | None = None  # PEM text; the CLI reads a file name for it
    timezone: ZoneName | None = None
    max_concurrent_queries: Annotated[int, Field(ge=1, le=64)] = 4

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        needed = "path" if self.engine == "sqlite" else "host"
        if getattr(self, needed) is None:
            raise InvalidInput.at(needed, message=f"is required for {self.engine}")
        return self

    def secret_binding(self) -> str:
        """What the password was typed for. Changing any of it could send the password elsewhere."""
        return repr((self.engine, self.host, self.port, self.tls, self.ca))
