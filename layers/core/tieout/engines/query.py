"""Runs one query to its end or its deadline, whatever the network and the driver do."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Literal, Self

from tieout.checks.failure import Cause, CheckError
from tieout.engines.columns import Batch, Column, clip
from tieout.engines.connection import Connection, Terms
from tieout.engines.registry import connection_class
from tieout.engines.source import Source
from tieout.engines.sql_guard import check_read_only
from tieout.secrets.scrub import scrub

_RETRY_PAUSES = (0.25, 0.75, 2.0)
_TICK_SECONDS = 0.2
_CLOSE_SECONDS = 0.5


class Spare:
    """Keeps one source's connection from one query to the next: for a small table, logging in is most of the work."""

    connection: Connection | None = None

    def take(self) -> Connection | None:
        kept, self.connection = self.connection, None
        return kept

    def close(self) -> None:
        _close(self.take())


def _close(connection: Connection | None) -> None:
    if connection:
        with suppress(Exception):
            connection.close()


class RunningQuery:
    """Iterates over a query's batches. Leaving the `with` block early stops the query on the server.

    Drivers block, and their time-outs cover single reads at best, so a thread talks to the server while the caller
    keeps the time: three `terms.connect_seconds` to connect, `terms.timeout_seconds` to read, one more to stop.
    """

    def __init__(
        self,
        source: Source,
        sql: str,
        terms: Terms,
        on_tick: Callable[[], None] = lambda: None,
        *,
        spare: Spare | None = None,
        is_own: bool = False,  # Tieout wrote the statement, which may then be a SHOW or DESCRIBE
    ) -> None:
        try:
            self._sql = sql if is_own else check_read_only(sql, source.engine)
        except ValueError as refusal:
            raise CheckError(str(refusal)) from None
        self._connection = connection_class(source.engine)(source, terms)
        self._source, self._terms, self._on_tick = source, terms, on_tick
        self._results: Queue[Batch | CheckError | Literal["end"]] = Queue(maxsize=2)
        self._abandoned, self._released = Event(), Event()
        self._talker = Thread(target=self._talk, daemon=True)
        self._spare, self._previous = spare, spare.take() if spare else None
        self._sent = self._complete = self._kept = False
        self._deadline = time.monotonic() + 3 * terms.connect_seconds

    @property
    def columns(self) -> list[Column]:
        return self._connection.columns

    def __enter__(self) -> Self:
        self._talker.start()
        return self

    def __iter__(self) -> Iterator[Batch]:
        while True:
            self._on_tick()
            try:
                result = self._results.get(timeout=_TICK_SECONDS)
            except Empty:
                result = None
            # Before looking at the result: a server that interrupts a query may send what looks like an answer.
            if time.monotonic() >= self._deadline:
                raise self._overdue()
            if isinstance(result, CheckError):
                raise result
            if result == "end":
                return
            if result is not None:
                yield result

    def __exit__(self, *_: object) -> None:
        self._abandoned.set()
        if self._sent and not self._complete:
            stopper = Thread(target=self._stop, daemon=True)
            stopper.start()
            stopper.join(self._terms.connect_seconds)
        elif self._complete and self._spare and self._connection.can_be_taken_over:
            self._spare.connection, self._kept = self._connection, True
        self._released.set()
        self._talker.join(_CLOSE_SECONDS)

    def _overdue(self) -> CheckError:
        if self._sent:
            return CheckError(f"the query timed out after {self._terms.timeout_seconds} s", "timeout")
        return CheckError(f"{self._cannot_connect}: no answer in {3 * self._terms.connect_seconds} s", "unreachable")

    @property
    def _cannot_connect(self) -> str:
        source = self._source
        return f"cannot connect to {source.host}:{source.effective_port}" if source.host else "cannot open the database"

    def _talk(self) -> None:
        try:
            self._open()
            self._connection.prepare()
            self._deadline = time.monotonic() + self._terms.timeout_seconds
            self._sent = True
            if not self._abandoned.is_set():
                for batch in self._connection.run(self._sql):
                    if not self._hand_over(batch):
                        return
                self._complete = True
                self._hand_over("end")
        except Exception as error:
            self._hand_over(self._explain(error, "the query failed" if self._sent else "cannot set up the session"))
        finally:
            self._released.wait()  # `stop` needs the connection
            _close(None if self._kept else self._connection)

    def _open(self) -> None:
        # A driver's own time-outs are fixed when it connects.
        if self._previous and self._previous.terms.timeout_seconds == self._terms.timeout_seconds:
            with suppress(Exception):
                return self._connection.take_over(self._previous)
        _close(self._previous)
        for pause in (*_RETRY_PAUSES, None):
            try:
                return self._connection.open()
            except Exception as error:
                if pause is None or not self._connection.is_transient(error) or self._abandoned.wait(pause):
                    raise self._explain(error, self._cannot_connect, "unreachable") from None
        return None

    def _hand_over(self, result: Batch | CheckError | Literal["end"]) -> bool:
        while not self._abandoned.is_set():
            with suppress(Full):
                self._results.put(result, timeout=_TICK_SECONDS)
                return True
        return False

    def _stop(self) -> None:
        with suppress(Exception):  # the server's own time-out remains
            self._connection.stop()

    def _explain(self, error: Exception, stage: str, cause: Cause = "other") -> CheckError:
        if isinstance(error, CheckError):
            message, cause = error.message, error.cause
        else:
            message = f"{stage}: {self._connection.describe(error)}"
        return CheckError(clip(" ".join(scrub(message, self._source).split()), 1000), cause)
