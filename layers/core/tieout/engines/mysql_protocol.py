"""What the engines that speak MySQL's protocol share."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pymysql
from pymysql.constants import CR, ER, FIELD_TYPE, FLAG
from pymysql.cursors import DictCursor

from tieout.checks.failure import CheckError
from tieout.engines.columns import Batch, Column, Kind, Respell, respell
from tieout.engines.connection import Connection
from tieout.engines.dialect import WORD_CHARACTER, quoted
from tieout.engines.mysql_rows import read_rows
from tieout.engines.tls import tls_context

STRINGS = "|".join(quoted(mark, backslash_escapes=True) for mark in "'\"")
NAMES = rf"{quoted('`')}|@(?:{WORD_CHARACTER}|\.)+"
GUARDED_VARIABLES = "sql_select_limit|time_zone|character_set_.*|collation_connection|names|charset|password|autocommit"
NO_ROW_LIMIT = 2**63 - 1  # DEFAULT would keep a limit that is set for the whole server

_BINARY_CHARSET = 63
_KINDS: dict[int, Kind] = {
    **dict.fromkeys((FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG), "integer"),
    **dict.fromkeys((FIELD_TYPE.LONGLONG, FIELD_TYPE.YEAR), "integer"),
    **dict.fromkeys((FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL), "decimal"),
    **dict.fromkeys((FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE), "float"),
    **dict.fromkeys((FIELD_TYPE.DATE, FIELD_TYPE.NEWDATE), "date"),
    **dict.fromkeys((FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP), "datetime"),
    FIELD_TYPE.TIME: "time",
    FIELD_TYPE.JSON: "text",
    FIELD_TYPE.NULL: "null",
}
_TRANSIENT = {CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST, ER.CON_COUNT_ERROR}
_TRANSIENT |= {ER.SERVER_SHUTDOWN, ER.TOO_MANY_USER_CONNECTIONS, ER.USER_LIMIT_REACHED}
# An alias that is also a column's name, deprecated syntax, hints that went unused,
# and plans that are slower than they might be.
_HARMLESS_WARNINGS = {1052, 1064, 1287, 1681, 1739, 3005, 3126, 3128, 3170, 3719, 3720, 3778, 4095, 4096}


class _RefuseClearText:
    def __init__(self, _connection: object) -> None:
        raise CheckError("the server asks for the password in clear text, as LDAP does: that needs TLS", "unreachable")


class MySqlProtocolConnection(Connection):
    _db: Any  # the stubs leave out the socket and the result's fields
    _statement = ""

    def open(self) -> None:
        self._db = self.connect()

    def connect(self) -> Any:
        source, context = self.source, tls_context(self.source)
        exposed = context is None and not source.is_loopback
        return pymysql.connect(
            host=source.host,
            port=source.effective_port,
            user=source.user,
            password=source.password_text().encode(),
            database=source.database,
            charset="utf8mb4",
            autocommit=True,
            ssl=context,
            ssl_disabled=context is None,
            auth_plugin_map={"mysql_clear_password": _RefuseClearText} if exposed else None,
            connect_timeout=self.terms.connect_seconds,
            read_timeout=self.terms.timeout_seconds + 3 * self.terms.connect_seconds,
        )

    def ask(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with self._db.cursor() as cursor:
            cursor.execute(sql, values or None)
            return list(cursor.fetchall())

    def set_variable(self, name: str, value: object) -> None:
        self.ask(f"SET SESSION {name} = %s", value)

    def set_if_known(self, name: str, value: object) -> bool:
        """For variables that older servers lack. A lost connection shows at the next statement."""
        with suppress(pymysql.MySQLError):
            self.set_variable(name, value)
            return True
        return False

    def set_source_variables(self) -> None:
        for name, text in self.source.session.items():
            if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?|true|false", text):  # typed variables refuse a quoted value
                self.ask(f"SET SESSION {name} = {text}")
            else:
                self.set_variable(name, text)

    def run(self, sql: str) -> Iterator[Batch]:
        return self.read(self.send(sql))

    def send(self, sql: str) -> list[Any]:
        """Starts a query, and returns the descriptions of its columns."""
        self._statement = sql
        self._db.query(sql, unbuffered=True)
        result = self._db._result
        if not result.unbuffered_active:
            raise CheckError("the statement returned no result")
        result.unbuffered_active = False  # or PyMySQL would read the rows itself, to be rid of them
        return list(result.fields)

    def read(self, fields: list[Any]) -> Iterator[Batch]:
        kinds, spellings = zip(*map(self.kind_of, fields), strict=True)
        self.columns = [Column(field.name, kind) for field, kind in zip(fields, kinds, strict=True)]
        batches = read_rows(self._db._rfile, len(fields))
        while True:
            try:
                yield respell(next(batches), spellings)
            except StopIteration as end:
                return self._check_warnings(end.value)

    def kind_of(self, field: Any) -> tuple[Kind, Respell | None]:
        kind = _KINDS.get(field.type_code)
        if kind == "integer" and field.flags & FLAG.ZEROFILL:
            return kind, lambda cell: b"%d" % int(cell)
        if kind:
            return kind, None
        if field.charsetnr == _BINARY_CHARSET:
            return "binary", None
        return "text", None

    def _check_warnings(self, count: int) -> None:
        if not count:
            return
        warnings = self.ask("SHOW WARNINGS")
        for level, code, message in warnings:
            if level != "Note" and int(code) not in _HARMLESS_WARNINGS:
                raise CheckError(f"the server warned that it changed the answer: {message} (warning {code})")
        if len(warnings) < count:
            raise CheckError(f"the server gave {count} warnings and lists only {len(warnings)}: the answer is in doubt")

    def stop(self) -> None:
        try:
            with closing(self.connect()) as other:
                self.kill(other)
        finally:
            if self._db._sock:
                self._db._sock.shutdown(socket.SHUT_RDWR)

    def kill(self, other: Any) -> None:
        """Behind a load balancer, `other` may have reached a server where our connection's id is someone else's."""
        own_id = self._db.thread_id()
        with suppress(pymysql.MySQLError), other.cursor(DictCursor) as cursor:
            cursor.execute("SHOW PROCESSLIST")
            for process in cursor:
                # The list cuts a statement short, and garbles characters that its own charset lacks.
                start = re.split(r"[?\\]|\.\.\.", process["Info"] or "")[0][:80].strip()
                if int(process["Id"]) == own_id and not (process["Info"] and start in self._statement):
                    return
        other.query(f"KILL QUERY {own_id}")

    def close(self) -> None:
        self._db.close()

    def is_transient(self, error: Exception) -> bool:
        refused_by_tls = isinstance(getattr(error, "original_exception", None), ssl.SSLCertVerificationError)
        return isinstance(error, pymysql.MySQLError) and error.args[0] in _TRANSIENT and not refused_by_tls

    def describe(self, error: Exception) -> str:
        if cause := getattr(error, "original_exception", None):
            return str(cause)
        if isinstance(error, pymysql.MySQLError) and len(error.args) == 2:
            return f"{error.args[1]} (error {error.args[0]})"
        return super().describe(error)
