"""The benchmark's data, the queries over it, and the answer that each must give."""

from dataclasses import dataclass, field


def _groups_table(name, rows):
    return [
        f"CREATE TABLE {name} (k INT PRIMARY KEY, n BIGINT, total DECIMAL(18, 2))",
        f"INSERT INTO {name} SELECT seq, 1 + seq % 9, seq * 48271 % 999983 / 100 FROM seq_1_to_{rows}",
    ]


def _damage(table, key, value, rows):
    """Ten values are a cent too high, and two rows are lost."""
    return [
        f"UPDATE {table} SET {value} = {value} + 0.01 WHERE {key} % {rows // 10} = 41",
        f"DELETE FROM {table} WHERE {key} IN (13, {rows - 13})",
    ]


LOAD = [
    "CREATE TABLE sales (id BIGINT PRIMARY KEY, day DATE, store VARCHAR(16), buyer INT, price DECIMAL(18, 2))",
    "INSERT INTO sales SELECT seq, '2026-06-01' + INTERVAL seq % 30 DAY, CONCAT('s', seq % 11), seq * 31 % 99991,"
    " seq * 48271 % 99991 / 100 FROM seq_1_to_1000000",
    "CREATE TABLE few_sales AS SELECT * FROM sales WHERE id <= 1000",
    *_groups_table("groups_100k", 100_000),
    *_groups_table("groups_1m", 1_000_000),
]
DAMAGE = [
    *_damage("sales", "id", "price", 1_000_000),
    *_damage("groups_100k", "k", "total", 100_000),
    *_damage("groups_1m", "k", "total", 1_000_000),
]


@dataclass
class Workload:
    title: str
    sql: str  # for the source, which is whole
    target_sql: str | None = None  # for the damaged copy, if it is not the same
    dimensions: list[str] = field(default_factory=lambda: ["k"])
    source: str = "mariadb"
    unmatched: int = 12  # groups that differ, or are on one side only
    table: str | None = None  # for reladiff, which compares tables and not queries


_ALL = "SELECT k, n, total FROM groups_1m"
_SMALL = "SELECT k, n, total FROM groups_100k"
_TWENTY = ", ".join(f"n + {number} n{number}, total * {number + 1} total{number}" for number in range(10))
_MINUTE = "TIMESTAMP '2026-01-01 00:00:00' + INTERVAL k MINUTE"

WORKLOADS = {
    "W1": Workload("one row", "SELECT COUNT(*) n, SUM(price) total FROM few_sales", dimensions=[], unmatched=0),
    "W2": Workload(
        "330 groups of 1M rows",
        "SELECT day, store, COUNT(*) n, SUM(price) total FROM sales GROUP BY day, store",
        dimensions=["day", "store"],
    ),
    "W3": Workload("100k groups", _SMALL, table="groups_100k"),
    "W4": Workload("1M groups", _ALL, table="groups_1m"),
    "keys": Workload(
        "1M groups, text and date keys",
        "SELECT CONCAT('Store ', k DIV 365) store, DATE '2026-01-01' + INTERVAL k % 365 DAY day, n, total"
        " FROM groups_1m",
        dimensions=["store", "day"],
    ),
    "order": Workload("1M groups, in different orders", _ALL, f"{_ALL} ORDER BY total, k"),
    "types": Workload(
        "1M groups, different types",
        _ALL,
        "SELECT CAST(k AS DECIMAL(12, 2)) k, CAST(n AS DECIMAL(12, 3)) n, CAST(total AS DOUBLE) total FROM groups_1m",
    ),
    "times": Workload(
        "1M groups, time keys of different precision",
        f"SELECT {_MINUTE} k, n, total FROM groups_1m",
        f"SELECT CAST({_MINUTE} AS DATETIME(6)) k, n, total FROM groups_1m",
    ),
    "wide": Workload("100k groups, 20 metrics", f"SELECT k, {_TWENTY} FROM groups_100k"),
    "different": Workload(
        "1M groups, all different", _ALL, "SELECT k, n, total + 1 total FROM groups_1m", unmatched=1_000_000
    ),
    "disjoint": Workload(
        "1M groups, none in common", _ALL, "SELECT -k k, n, total FROM groups_1m", unmatched=1_999_998
    ),
    "postgres": Workload(
        "1M groups, PostgreSQL against MariaDB",
        "SELECT k, 1 + k % 9 n, (k::int8 * 48271 % 999983 * 0.01)::numeric(18, 2) total"
        " FROM generate_series(1, 1000000) k",
        _ALL,
        source="postgres",
    ),
    "instants": Workload(
        "1M groups, timestamptz keys against DATETIME",
        "SELECT timestamptz '2026-01-01 00:00Z' + k * interval '1 minute' k, 1 + k % 9 n"
        " FROM generate_series(1, 1000000) k",
        f"SELECT {_MINUTE} k, n FROM groups_1m",
        source="postgres",
        unmatched=2,
    ),
    "hive": Workload(
        "1M groups, Spark against MariaDB",
        "SELECT id k, 1 + id % 9 n, CAST(id * 48271 % 999983 * 0.01 AS DECIMAL(18, 2)) total FROM range(1, 1000001)",
        _ALL,
        source="hive",
    ),
}
