"""PostgreSQL. Results are read through libpq's own interface, which gives each value as the server spelled it."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack
from selectors import EVENT_READ, DefaultSelector
from tempfile import NamedTemporaryFile
from threading import Event
from typing import Self

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

from tieout.checks.failure import CheckError
from tieout.engines.catalog import Catalog, Number, Role
from tieout.engines.columns import Batch, Column, Kind, Respell, respell, strip_padding
from tieout.engines.connection import Connection
from tieout.engines.dialect import Dialect, quoted
from tieout.engines.tls import tls_context

_BATCH_ROWS = 250  # few, because a batch is in memory before its size is known
_CANCELLATIONS = 15
_SSL_MODES = {"verify": "verify-full", "require": "require", "disable": "disable"}
_TRANSIENT = re.compile(
    "refused|reset|timeout|timed out|closed the connection|starting up|shutting down|recovery|too many|slots|Temporary"
)
_TYPES: dict[str, tuple[Kind, Respell | None]] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), ("integer", None)),
    **dict.fromkeys(("float4", "float8"), ("float", None)),
    **dict.fromkeys(("time", "interval"), ("time", None)),
    "numeric": ("decimal", None),
    "money": ("decimal", lambda cell: cell.translate(None, b"$,")),
    "bool": ("boolean", lambda cell: b"1" if cell == b"t" else b"0"),
    "bit": ("integer", lambda cell: b"%d" % int(b"0" + cell, 2)),
    "date": ("date", None),
    "timestamp": ("datetime", None),
    "timestamptz": ("instant", None),
    "bpchar": ("text", strip_padding),
    "bytea": ("binary", lambda cell: bytes.fromhex(cell[2:].decode())),
}
_BY_OID = {psycopg.postgres.types[name].oid: reading for name, reading in _TYPES.items()}
_SETTINGS = {
    "default_transaction_read_only": "on",
    "standard_conforming_strings": "on",  # as the SQL guard assumes
    "datestyle": "ISO",
    "intervalstyle": "postgres",
    "extra_float_digits": "3",  # at 0, floats are rounded
    "bytea_output": "hex",
    "lc_monetary": "C",
    "client_min_messages": "warning",
}
_ESCAPE_STRING = "E" + quoted("'", backslash_escapes=True)


def _read_table(row: list[str]) -> tuple[str, Role]:
    name, kind, is_visible, schema = row
    if is_visible != "1":
        return f"{schema}.{name}", "elsewhere"
    return name, "view" if kind == "v" else "table"


class PostgresConnection(Connection):
    dialect = Dialect(
        version_query="SELECT version()",
        strings="|".join(
            (_ESCAPE_STRING, quoted("'"), r"(?-i:\$((?![0-9])(?:\w|[^\x00-\x7f])*)\$[\s\S]*?(?:\$\1\$|\Z))")
        ),
        names=quoted('"'),
        line_comment=r"--[^\n]*",
        # A name in escapes, an E string that goes on in the next line, and a space that counts as a letter.
        doubtful=rf"""U&"|{_ESCAPE_STRING}(?:\s|--[^\n]*+)++'|(?![\x00-\x7f])\s""",
        nests_comments=True,
        calls_after_dot=True,
        refused_functions=r"set_config|nextval|setval|dblink\w*|(query|cursor)_to_xml\w*|ts_stat|ts_rewrite|lowrite"
        r"|lo_(create?|from_bytea|import|export|open|put|unlink|truncate\d*)"
        r"|crosstab\d?|pg_(terminate|cancel|reload|rotate|read|ls|file|(try_)?advisory|create|drop|copy|switch|backup"
        r"|start|stop|logical|replication|wal_replay|log|import)_\w+|pg_stat\w*_reset\w*|pg_notify|pg_promote",
        guarded_variables="|".join(
            (*_SETTINGS, "statement_timeout|transaction_read_only|timezone|client_encoding|role|session_authorization")
        ),
        variable_name=r"[A-Za-z_]\w*(\.\w+)?",
    )
    catalog = Catalog(
        # Not information_schema, which hides what the account may not read.
        tables_query="""SELECT relname, relkind, pg_table_is_visible(c.oid), nspname
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'f', 'm', 'v') AND NOT relispartition
            AND nspname !~ '^pg_' AND nspname <> 'information_schema'""",
        columns_query="""WITH RECURSIVE typed AS (
                SELECT attnum, attname, atttypid FROM pg_attribute
                WHERE attrelid = quote_ident({literal})::regclass AND attnum > 0 AND NOT attisdropped
                UNION ALL
                SELECT attnum, attname, typbasetype FROM typed JOIN pg_type ON oid = atttypid AND typtype = 'd'
            ) SELECT attname, typname FROM typed JOIN pg_type ON oid = atttypid AND typtype <> 'd' ORDER BY attnum""",
        quote_mark='"',
        numbers={
            "int[248]$": Number("exact"),
            # One NaN or infinity would hide every other value. Times 0, each is NaN.
            "numeric$": Number("exact", "NULLIF({0} + 0 * {0}, 'NaN')", may_be_non_finite=True),
            "money$": Number("exact", "CAST({} AS NUMERIC)"),
            "bool$": Number("exact", "CAST({} AS INTEGER)"),
            "float4$": Number("single"),
            "float8$": Number("double"),
        },
        as_double="CAST({} AS FLOAT8)",
        read_table=_read_table,
    )

    def open(self) -> None:
        source, self._answered = self.source, Event()
        with ExitStack() as files:
            authorities = None
            if source.effective_tls == "verify" and source.ca:  # libpq takes them only from a file
                tls_context(source)  # for its clear error
                file = files.enter_context(NamedTemporaryFile("w", encoding="utf-8"))
                print(source.ca, file=file, flush=True)
                authorities = file.name
            elif source.effective_tls == "verify":  # the wheel's OpenSSL does not know where this system keeps them
                authorities = ssl.get_default_verify_paths().cafile or "system"
            self._db = psycopg.connect(
                host=source.host,
                port=source.effective_port,
                user=source.user,
                password=source.password_text(),
                dbname=source.database,
                sslmode=_SSL_MODES[source.effective_tls],
                sslrootcert=authorities,
                gssencmode="disable",
                client_encoding="UTF8",
                application_name="tieout",
                connect_timeout=self.terms.connect_seconds,
                autocommit=True,
                prepare_threshold=None,  # a pooler may not keep prepared statements
            )

    def take_over(self, previous: Self) -> None:
        self._db, self._answered = previous._db, Event()
        self._db.remove_notice_handler(previous._note_warning)
        while self._next_result():
            pass
        self._answered.clear()
        self._db.execute("ROLLBACK")  # and with it, every setting

    def prepare(self) -> None:
        limits = {"statement_timeout": f"{self.terms.timeout_seconds}s", "timezone": str(self.terms.local_time.tzinfo)}
        settings = [*self.source.session.items(), *_SETTINGS.items(), *limits.items()]
        # One transaction holds both the settings and the query, so a pooler cannot part them. It is never committed.
        self._db.execute("BEGIN READ ONLY")
        calls = ", ".join(["set_config(%s, %s, true)"] * len(settings))
        self._db.execute(f"SELECT {calls}", [part for setting in settings for part in setting])
        self._warnings: list[str] = []
        self._db.add_notice_handler(self._note_warning)

    def _note_warning(self, notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING":
            self._warnings[:] = [notice.message_primary or ""]

    def run(self, sql: str) -> Iterator[Batch]:
        libpq = self._db.pgconn
        libpq.nonblocking = 0
        self.can_be_taken_over = True
        libpq.send_query_params(sql.encode(), None)  # this protocol takes one statement only
        libpq.set_chunked_rows_mode(_BATCH_ROWS)
        while result := self._next_result():
            if result.status not in (ExecStatus.TUPLES_CHUNK, ExecStatus.TUPLES_OK):
                reason = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
                raise CheckError(f"the query failed: {reason.decode(errors='replace') or 'it returned no result'}")
            fields, rows, cell = range(result.nfields), range(result.ntuples), result.get_value
            readings = [_BY_OID.get(result.ftype(field), ("text", None)) for field in fields]
            self.columns = [Column((result.fname(field) or b"").decode(), readings[field][0]) for field in fields]
            if rows and fields:
                batch: Batch = [[cell(row, field) for row in rows] for field in fields]
                yield respell(batch, [spelling for _, spelling in readings])
            if result.status == ExecStatus.TUPLES_OK:
                if self._warnings:
                    raise CheckError(f"the server warned, so the answer is in doubt: {self._warnings[0]}")
                return
        raise CheckError("the connection was lost before the last row")

    def _next_result(self) -> PGresult | None:
        libpq = self._db.pgconn
        with DefaultSelector() as selector:  # libpq's own wait would hold the GIL, and so stop the clock
            selector.register(libpq.socket, EVENT_READ)
            while libpq.is_busy():
                selector.select()
                libpq.consume_input()
        self._answered.set()
        return libpq.get_result()

    def stop(self) -> None:
        try:
            # The server forgets a cancellation that comes between planning a query and running it.
            for _ in range(_CANCELLATIONS):
                self._db.cancel_safe(timeout=self.terms.connect_seconds)
                if self._answered.wait(0.1):
                    break
        finally:
            with socket.socket(fileno=socket.dup(self._db.fileno())) as line:
                line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._db.close()

    def is_transient(self, error: Exception) -> bool:
        return isinstance(error, psycopg.OperationalError) and _TRANSIENT.search(str(error)) is not None
