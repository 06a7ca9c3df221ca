"""The engines under test, and the SQL in which they differ."""

import os
import time
from dataclasses import dataclass

_DIGITS = " UNION ALL ".join(f"SELECT {digit} d" for digit in range(10))
REAL_FRONTENDS = [f"real_{name}" for name in ("starrocks", "doris") if os.environ.get(f"TIEOUT_TEST_{name.upper()}")]
NETWORK_ENGINES = ["mariadb", "mysql", "postgres", "hive", "starrocks", "doris", *REAL_FRONTENDS]
ALL_ENGINES = ["sqlite", *NETWORK_ENGINES]


@dataclass
class EngineUnderTest:
    name: str
    server: object

    @property
    def source(self):
        return self.server.source

    def numbers(self, digits):
        """A table of the numbers below 10 ** digits, in the column `n`."""
        if self.name == "hive":
            return f"(SELECT id n FROM range({10**digits})) numbers"
        if self.name == "postgres":
            return f"(SELECT generate_series(0, {10**digits - 1}) n) numbers"
        total = " + ".join(f"d{place}.d * {10**place}" for place in range(digits))
        tables = " CROSS JOIN ".join(f"({_DIGITS}) d{place}" for place in range(digits))
        return f"(SELECT {total} n FROM {tables}) numbers"

    def endless(self, marker):
        """A minute's work or more."""
        return f"SELECT SUM(n % 7) v, 1 {marker} FROM {self.numbers(11)}"

    def is_running(self, marker):
        if self.name == "hive":  # it lists no queries, but an endless one leaves no core for another
            try:
                return not self.server.execute("SET spark.sql.thriftServer.queryTimeout=8s", "SELECT id FROM range(1)")
            except Exception:
                return True
        if self.name == "postgres":
            return marker in str(self.server.execute("SELECT query FROM pg_stat_activity WHERE state = 'active'"))
        return self.name != "sqlite" and marker in str(self.server.execute("SHOW FULL PROCESSLIST"))

    def typed(self, kind, text):
        """An expression of that kind, or None where the engine has no such type."""
        casts = _CASTS["frontend" if self.name in REAL_FRONTENDS else self.name]
        return casts[kind].format(text) if kind in casts else None


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


_STANDARD = {
    "text": "'{}'",
    "integer": "CAST('{}' AS BIGINT)",
    "decimal": "CAST('{}' AS DECIMAL(38, 10))",
    "double": "CAST('{}' AS DOUBLE)",
    "single": "CAST('{}' AS FLOAT)",
    "boolean": "({} = 1)",
    "date": "CAST('{}' AS DATE)",
    "datetime": "CAST('{}' AS DATETIME(6))",
}
_MYSQL = _STANDARD | {"integer": "CAST('{}' AS SIGNED)", "time": "CAST('{}' AS TIME(3))"}
_IMITATED = {kind: cast for kind, cast in _MYSQL.items() if kind != "single"}
_CASTS = {
    "sqlite": {kind: _STANDARD[kind] for kind in ("text", "integer", "double", "boolean")},
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "starrocks": _IMITATED,
    "doris": _IMITATED,
    "frontend": _STANDARD | {"datetime": "CAST('{}' AS DATETIME)"},
    "hive": _STANDARD | {"datetime": "CAST('{}' AS TIMESTAMP)"},
    "postgres": _STANDARD
    | {"double": "'{}'::float8", "single": "'{}'::float4", "datetime": "'{}'::timestamp", "time": "'{}'::time"}
    | {"instant": "'{}'::timestamptz"},
}
