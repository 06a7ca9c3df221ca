"""What an engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar, NamedTuple

from tieout.engines.catalog import Catalog
from tieout.engines.columns import Batch, Column
from tieout.engines.dialect import Dialect
from tieout.engines.source import Source


class Terms(NamedTuple):
    timeout_seconds: int
    local_time: datetime  # the business time, in the zone that the connection is to use
    connect_seconds: int = 10  # for one attempt


class Connection(ABC):
    """A fresh connection for one query. Methods raise CheckError, or whatever their driver raises."""

    dialect: ClassVar[Dialect]
    catalog: ClassVar[Catalog]

    def __init__(self, source: Source, terms: Terms) -> None:
        self.source = source
        self.terms = terms
        self.columns: list[Column] = []

    @abstractmethod
    def open(self) -> None:
        """Connects and logs in."""

    @abstractmethod
    def prepare(self) -> None:
        """Sets the source's session variables, and then the guards: read-only, time-out, time zone, whole results."""

    @abstractmethod
    def run(self, sql: str) -> Iterator[Batch]:
        """Yields every row or raises. Names are in `columns` by the first batch, and kinds by the end."""

    @abstractmethod
    def stop(self) -> None:
        """Stops the query on the server, and makes `run` end. Called from another thread."""

    @abstractmethod
    def close(self) -> None:
        """Drops the connection, without reading what is left of a result."""

    def is_transient(self, error: Exception) -> bool:
        """Whether `open` is worth another attempt."""
        return False

    def describe(self, error: Exception) -> str:
        return str(error) or type(error).__name__
