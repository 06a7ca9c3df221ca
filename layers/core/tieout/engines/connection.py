"""What an engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar, NamedTuple, Self

from tieout.engines.catalog import Catalog
from tieout.engines.columns import Batch, Column
from tieout.engines.dialect import Dialect
from tieout.engines.source import Source


class Terms(NamedTuple):
    timeout_seconds: int
    local_time: datetime  # the business time, in the zone that the connection is to use
    connect_seconds: int = 10  # for one attempt


class Connection(ABC):
    """A connection for one query. Methods raise CheckError, or whatever their driver raises."""

    dialect: ClassVar[Dialect]
    catalog: ClassVar[Catalog]

    def __init__(self, source: Source, terms: Terms) -> None:
        self.source = source
        self.terms = terms
        self.columns: list[Column] = []
        self.can_be_taken_over = False  # `run` sets it, if the query leaves nothing behind in the session

    @abstractmethod
    def open(self) -> None:
        """Connects and logs in."""

    def take_over(self, previous: Self) -> None:
        """In place of `open`: goes on with the login of one whose query ended well. Raises if it has been lost."""
        raise NotImplementedError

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
