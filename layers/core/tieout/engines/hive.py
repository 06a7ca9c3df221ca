"""Hive, and whatever else speaks HiveServer2, such as Spark's Thrift server."""

import logging
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

from impala._thrift_gen.TCLIService.ttypes import (
    TFetchOrientation,
    TGetInfoType,
    TOperationState,
    TProtocolVersion,
    TTypeId,
)
from impala.error import HttpError
from thrift.transport.TTransport import TTransportException

from tieout.checks.failure import CheckError
from tieout.engines.catalog import Catalog, Number
from tieout.engines.columns import Batch, Cells, Column, Kind, respell, strip_padding
from tieout.engines.connection import Connection
from tieout.engines.dialect import Dialect, quoted
from tieout.engines.hive_client import HiveClient, HiveRefusal

logging.getLogger("thrift").setLevel(logging.CRITICAL)  # it logs a traceback for each error that it also raises

_FIRST_BATCH_ROWS, _MOST_BATCH_ROWS, _BATCH_BYTES = 100, 10_000, 4 * 1024 * 1024
_PROTOCOL = TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V6
_UNDER_WAY = (TOperationState.INITIALIZED_STATE, TOperationState.PENDING_STATE, TOperationState.RUNNING_STATE)
_KINDS: dict[int, Kind] = {
    **dict.fromkeys((TTypeId.TINYINT_TYPE, TTypeId.SMALLINT_TYPE, TTypeId.INT_TYPE, TTypeId.BIGINT_TYPE), "integer"),
    **dict.fromkeys((TTypeId.FLOAT_TYPE, TTypeId.DOUBLE_TYPE), "float"),
    TTypeId.DECIMAL_TYPE: "decimal",
    TTypeId.BOOLEAN_TYPE: "boolean",
    TTypeId.DATE_TYPE: "date",
    TTypeId.TIMESTAMP_TYPE: "datetime",
    TTypeId.BINARY_TYPE: "binary",
    TTypeId.NULL_TYPE: "null",
}
_SPELLINGS: dict[str, Callable[[Any], bytes] | None] = {
    **dict.fromkeys(("stringVal", "binaryVal")),
    **dict.fromkeys(("boolVal", "byteVal", "i16Val", "i32Val", "i64Val"), b"%d".__mod__),
    "doubleVal": b"%r".__mod__,
}
_HIVE_SETTINGS = {"hive.compute.query.using.stats": "false"}  # or COUNT(*) may come from stale metadata
_SPARK_SETTINGS = {
    "spark.sql.ansi.enabled": "true",  # or an overflow wraps, and a bad cast gives NULL
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parser.escapedStringLiterals": "false",  # as the SQL guard assumes
    "spark.sql.variable.substitute": "false",  # or ${...} is replaced even inside quotes
}


class HiveConnection(Connection):
    dialect = Dialect(
        version_query="SELECT version()",
        strings="|".join(quoted(mark, backslash_escapes=True) for mark in "'\""),
        names=quoted("`"),
        line_comment=r"--[^\n]*",
        doubtful=r"""r'[^']*\\'|r"[^"]*\\"|\$\{""",  # a raw string to Spark but not to Hive; a server-side variable
        nests_comments=True,
        runs_scripts=True,
        refused_functions="reflect2?|try_reflect|java_method|in_file|identifier",
        guarded_variables="|".join((*_HIVE_SETTINGS, *_SPARK_SETTINGS))
        + r"|.*query\.?timeout.*|.*time\.?zone|hive\.security\..*|.*\.hooks?|hive\.limit\..*|.*metadataonly",
        variable_name=r"[A-Za-z_][\w-]*(\.[\w-]+)+",
    )
    catalog = Catalog(
        tables_query="SHOW TABLES",
        columns_query="DESCRIBE {name}",
        quote_mark="`",
        numbers={
            r"((tiny|small|big)?int|boolean)\b": Number("exact", "CAST({} AS DECIMAL(38, 0))"),  # a BIGINT sum wraps
            "decimal": Number("exact"),
            "float": Number("single"),
            "double": Number("double"),
        },
        read_table=lambda row: (row[1] if len(row) > 1 else row[0], "table"),  # Spark gives the database first
    )
    _session: Any = None
    _operation: Any = None

    def open(self) -> None:
        self._client = self._connect()
        try:
            opened = self._client.call("OpenSession", client_protocol=_PROTOCOL, username=self._client.user)
            self._session = opened.sessionHandle
        except Exception:
            self._client.close()
            raise

    def _connect(self) -> HiveClient:
        return HiveClient(self.source, self.terms.timeout_seconds + 3 * self.terms.connect_seconds)

    def prepare(self) -> None:
        if self.source.database:
            self._command(f"USE `{self.source.database.replace('`', '``')}`")
        for name, value in self.source.session.items():
            if ";" in value or "${" in value:
                raise CheckError(f"the session variable {name} cannot contain ';' or '${{'")
            self._command(f"SET {name}={value}")
        seconds, zone = self.terms.timeout_seconds, self.terms.local_time.tzinfo
        product = self._client.call("GetInfo", sessionHandle=self._session, infoType=TGetInfoType.CLI_DBMS_NAME)
        self._is_spark = "spark" in str(product.infoValue.stringValue).lower()
        if self._is_spark:
            settings = _SPARK_SETTINGS | {"spark.sql.thriftServer.queryTimeout": f"{seconds}s"}
            settings["spark.sql.session.timeZone"] = str(zone)
        else:
            settings = _HIVE_SETTINGS
            for setting in (f"hive.query.timeout.seconds={seconds}s", f"hive.local.time.zone={zone}"):
                with suppress(HiveRefusal):  # older servers lack them, and some let no user set them
                    self._command(f"SET {setting}")
        for name, value in settings.items():
            self._command(f"SET {name}={value}")

    def _command(self, statement: str) -> None:
        self._client.call("ExecuteStatement", sessionHandle=self._session, statement=statement, runAsync=False)

    def run(self, sql: str) -> Iterator[Batch]:
        if "${" in sql and not self._is_spark:
            raise CheckError("on Hive the SQL cannot have ${, even in quotes: the server would replace it")
        call = self._client.call
        started = call("ExecuteStatement", sessionHandle=self._session, statement=sql, runAsync=True)
        self._operation = started.operationHandle
        self._wait_until_finished()
        described = call("GetResultSetMetadata", operationHandle=self._operation).schema.columns
        types = [getattr(column.typeDesc.types[0].primitiveEntry, "type", TTypeId.STRING_TYPE) for column in described]
        self.columns = [
            Column(each.columnName, _KINDS.get(code, "text")) for each, code in zip(described, types, strict=True)
        ]
        spellings = [strip_padding if code == TTypeId.CHAR_TYPE else None for code in types]
        fetch = {"operationHandle": self._operation, "orientation": TFetchOrientation.FETCH_NEXT}
        wanted = _FIRST_BATCH_ROWS
        # Hive always says that there are no more rows, so only an empty batch marks the end.
        while True:
            response = call("FetchResults", **fetch, maxRows=wanted)
            if response.results.rows:
                raise CheckError("the server's protocol is too old: it does not send results by column")
            batch = [_cells(column) for column in response.results.columns or []]
            if batch and batch[0]:
                yield respell(batch, spellings)
                row_bytes = sum(sum(map(len, filter(None, cells))) for cells in batch) // len(batch[0])
                wanted = min(_MOST_BATCH_ROWS, 1 + _BATCH_BYTES // (1 + row_bytes))
            elif not response.hasMoreRows:
                break
        self._wait_until_finished()  # a query that was cancelled midway may just run out of rows

    def _wait_until_finished(self) -> None:
        ask, pause = partial(self._client.call, "GetOperationStatus", operationHandle=self._operation), 0.01
        while (status := ask()).operationState in _UNDER_WAY:
            time.sleep(pause)
            pause = min(pause * 1.5, 0.5)
        if status.operationState != TOperationState.FINISHED_STATE:
            raise HiveRefusal(status.errorMessage or "it was cancelled on the server")

    def stop(self) -> None:
        with closing(self._connect()) as other:
            if self._operation:
                with suppress(HiveRefusal):
                    other.call("CancelOperation", operationHandle=self._operation)
            other.call("CloseSession", sessionHandle=self._session)

    def close(self) -> None:
        with closing(self._client):
            self._client.call("CloseSession", sessionHandle=self._session)

    def is_transient(self, error: Exception) -> bool:
        if isinstance(error, HttpError):
            return bool(error.code in (502, 503, 504))
        if "Bad status" in str(error):  # a refused login, which more attempts could lock
            return False
        cause = getattr(error, "inner", None) or error
        return isinstance(cause, OSError | TTransportException) and not isinstance(cause, ssl.SSLError)

    def describe(self, error: Exception) -> str:
        if isinstance(error, TTransportException) and error.type == TTransportException.END_OF_FILE:
            hint = "" if self._session else "; check that `auth`, `transport` and `tls` are the server's"
            return f"the server closed the connection{hint}"
        # A Java stack trace follows the message.
        return str(getattr(error, "inner", None) or error).partition("\n\tat ")[0] or type(error).__name__


def _cells(column: Any) -> Cells:
    name, sent = next((name, sent) for name in _SPELLINGS if (sent := getattr(column, name)) is not None)
    spell = _SPELLINGS[name]
    cells: list[bytes | None] = list(map(spell, sent.values)) if spell else sent.values
    for index, flags in enumerate(sent.nulls.rstrip(b"\0")):
        for bit in range(8) if flags else ():
            if flags >> bit & 1:
                cells[index * 8 + bit] = None
    return cells
