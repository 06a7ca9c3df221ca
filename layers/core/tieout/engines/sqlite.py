"""SQLite, for `tieout check` and the local stack."""

import sqlite3
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from types import NoneType

from tieout.checks.failure import CheckError
from tieout.checks.values import EXACT, read_number, spell_number
from tieout.engines.catalog import Catalog, Number
from tieout.engines.columns import MAX_ROW_BYTES, Batch, Column, Kind
from tieout.engines.connection import Connection
from tieout.engines.dialect import Dialect, quoted

_BATCH_ROWS = 250


class _DecimalSum:
    """SUM overflows at 64 bits, and adds decimals as floats. This is exact, as in SQLite's own shell."""

    total: Decimal | None = None

    def step(self, value: object) -> None:
        if value is not None:
            if (number := read_number(str(value).encode())) is None:
                raise ValueError
            self.total = EXACT.add(self.total or 0, number)

    def finalize(self) -> str | None:
        return None if self.total is None else spell_number(self.total).decode()


class SqliteConnection(Connection):
    dialect = Dialect(
        version_query="SELECT sqlite_version()",
        strings=quoted("'"),
        names="|".join((quoted('"'), quoted("`"), r"\[[^\]]*\]?")),
        line_comment=r"--[^\n]*",
        refused_functions="load_extension|readfile|writefile|fts3_tokenizer",
        variable_name="(?!)",
    )
    catalog = Catalog(
        tables_query="SELECT name, type FROM sqlite_master WHERE type IN ('table','view') AND name NOT GLOB 'sqlite_*'",
        columns_query="SELECT name, type FROM pragma_table_xinfo({literal}) WHERE hidden <> 1",
        quote_mark="`",  # in double quotes, a column that does not exist is read as a string
        numbers={
            r".*INT([0-9]|EGER|\b)(?<!POINT)|NUM|DEC|BOOL|MONEY": Number("exact"),
            "REAL|FLOA|DOUB": Number("double"),
        },
        exact_sum="decimal_sum({})",
    )

    _stopped = False

    def open(self) -> None:
        path = Path(self.source.path or "").absolute()
        if not path.is_file():
            raise CheckError(f"cannot open the database: there is no file {path}", "unreachable")
        self._db = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=self.terms.timeout_seconds)

    def prepare(self) -> None:
        self._db.set_progress_handler(lambda: self._stopped, 100_000)
        self._db.create_aggregate("decimal_sum", 1, _DecimalSum)  # type: ignore[arg-type]
        self._db.text_factory = bytes
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
        self._db.execute("PRAGMA query_only = ON")

    def run(self, sql: str) -> Iterator[Batch]:
        self._check_quoted_names(sql)
        cursor = self._db.execute(sql)
        self.columns = [Column(name, "null") for name, *_ in cursor.description]
        # Values have types here and columns do not, so a column's kind follows from what it has held.
        held: list[set[type]] = [set() for _ in self.columns]
        while rows := cursor.fetchmany(_BATCH_ROWS):
            batch: Batch = []
            for position, values in enumerate(zip(*rows, strict=True)):
                held[position].update(map(type, values))
                self.columns[position] = self.columns[position]._replace(kind=_kind(held[position] - {NoneType}))
                batch.append([v if v is None or type(v) is bytes else repr(v).encode() for v in values])
            yield batch

    def _check_quoted_names(self, sql: str) -> None:
        """A misspelt name in double quotes is read as a string, the same on both sides. In backticks it fails."""
        if quoted_names := [token for token in self.dialect.tokens(sql) if token.text.startswith('"')]:
            for _, text, start in reversed(quoted_names):
                sql = sql[:start] + self.catalog.quote(text[1:-1].replace('""', '"')) + sql[start + len(text) :]
            self._db.execute(f"EXPLAIN {sql}")

    def stop(self) -> None:
        self._stopped = True

    def close(self) -> None:
        self._db.close()

    def describe(self, error: Exception) -> str:
        return "decimal_sum met a value that is no number" if "'step' method" in str(error) else super().describe(error)


def _kind(types: set[type]) -> Kind:
    if bytes in types:
        return "text"
    if float in types:
        return "number" if int in types else "float"
    return "integer" if types else "null"
