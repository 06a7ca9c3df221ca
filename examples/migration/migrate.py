"""Makes tables of mixed types and awkward names on MySQL, copies them to PostgreSQL, and damages three copies."""

import argparse
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from examples.servers import execute, in_new_database, source_of

CONFIG = Path(__file__).with_name("sources.yaml")
AWKWARD = ["order", "Line Items", 'say "when"', "it's", "back`tick", "売上明細", "cost ${DATE}", "100% paid", "in/out"]
AWKWARD += ["select", "a.b", "Größe", "x; DROP TABLE y", "back\\slash", "-- note"]


class Column(NamedTuple):
    name: str
    mysql: str
    postgres: str
    value: str  # in MySQL's SQL, of the row's number `n`


KEY_COLUMNS = [Column("id", "INT PRIMARY KEY", "integer", "n")]
KEY_COLUMNS += [Column("Unit Price", "DECIMAL(12, 2)", "numeric(12, 2)", "n * 37 % 100000 / 100")]
KEY_COLUMNS += [Column("from", "VARCHAR(20)", "text", "CONCAT('店 ', n % 97)")]
OTHER_COLUMNS = [
    Column("hash", "BIGINT UNSIGNED", "numeric(20)", "18446744073709551615 - n"),
    Column("group", "BIGINT", "bigint", "9223372036854775807 - n"),
    Column("数量", "SMALLINT", "smallint", "NULLIF(n % 50, 7)"),
    Column("drift %", "DOUBLE", "double precision", "SIN(n) * 1e6"),
    Column("weight", "FLOAT", "real", "n % 1000 / 10"),
    Column("is_paid", "BOOLEAN", "boolean", "n % 2"),
    Column("${rate}", "DECIMAL(40, 20)", "numeric", "n / 7"),
    Column("created_at", "DATETIME", "timestamp", "'2026-01-01' + INTERVAL n MINUTE"),
    Column("Due/Day", "DATE", "date", "'2026-01-01' + INTERVAL n % 365 DAY"),
]
DAMAGE = {
    "Line Items": "DELETE FROM {} WHERE id = 1",
    "売上明細": 'UPDATE {} SET "Unit Price" = "Unit Price" + 0.01 WHERE id = 1',
    "cost ${DATE}": 'UPDATE {} SET "from" = NULL WHERE id = 1',
}


def quoted(name: str, mark: str) -> str:
    return mark + name.replace(mark, mark * 2) + mark


def migrate(old: Any, new: Any, tables: int, rows: int) -> None:
    """Sizes run from a tenth of `rows` to four times it, and every fortieth table is empty."""
    random = Random(8)
    digits = " UNION ALL ".join(f"SELECT {digit} d" for digit in range(10))
    places = range(len(str(4 * rows)))
    number = " + ".join(f"t{place}.d * {10**place}" for place in places)
    crossed = ", ".join(f"({digits}) t{place}" for place in places)
    execute(old, f"CREATE TEMPORARY TABLE numbers (n INT PRIMARY KEY) SELECT 1 + {number} n FROM {crossed}")
    for position, name in enumerate([*AWKWARD, *(f"table_{n:03}" for n in range(len(AWKWARD), tables))][:tables]):
        columns = KEY_COLUMNS + random.sample(OTHER_COLUMNS, random.randint(2, 6))
        size = 0 if position % 40 == 39 else max(1, int(rows * random.choice([0.1, 0.1, 0.3, 0.5, 4])))
        _fill(old, name, columns, size)
        _copy(old, new, name, columns)
    for name, statement in DAMAGE.items():
        execute(new, statement.format(quoted(name, '"')))


def _fill(old: Any, name: str, columns: list[Column], size: int) -> None:
    table, definitions = quoted(name, "`"), ", ".join(f"{quoted(each.name, '`')} {each.mysql}" for each in columns)
    values = ", ".join(column.value for column in columns)
    execute(old, f"CREATE TABLE {table} ({definitions})")
    execute(old, f"INSERT INTO {table} SELECT {values} FROM numbers WHERE n <= {size}")


def _copy(old: Any, new: Any, name: str, columns: list[Column]) -> None:
    """In the opposite order, so that the two servers add their floats differently."""
    table = quoted(name, '"')
    definitions = ", ".join(quoted(each.name, '"') + f" {each.postgres}" for each in columns)
    line = ", ".join(f"COALESCE(CAST({quoted(each.name, '`')} AS CHAR), '')" for each in columns)
    with old.cursor() as reader, new.cursor() as writer:
        reader.execute(f"SELECT CONCAT_WS(',', {line}) FROM {quoted(name, '`')} ORDER BY id DESC")
        writer.execute(f"CREATE TABLE {table} ({definitions})")
        with writer.copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
            copy.write("".join(f"{text}\n" for (text,) in reader))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help=f"{len(AWKWARD)} at least (default: 200)")
    parser.add_argument("--rows", type=int, default=10_000, help="in a table, on average (default: 10000)")
    args = parser.parse_args()
    old, new = (in_new_database(source_of(CONFIG, name)) for name in ("old", "new"))
    migrate(old, new, max(args.tables, len(AWKWARD)), args.rows)
    print(f"Copied the tables, and damaged: {', '.join(DAMAGE)}")


if __name__ == "__main__":
    main()
