"""The engines, by name. A driver is imported only when its engine is used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tieout.engines.connection import Connection


class Engine(NamedTuple):
    connection: str
    default_port: int | None  # None for an engine that opens a file


ENGINES = {
    "mysql": Engine("mysql:MySqlConnection", 3306),
    "mariadb": Engine("mysql:MySqlConnection", 3306),
    "starrocks": Engine("starrocks:StarRocksConnection", 9030),
    "doris": Engine("doris:DorisConnection", 9030),
    "hive": Engine("hive:HiveConnection", 10000),
    "postgres": Engine("postgres:PostgresConnection", 5432),
    "sqlite": Engine("sqlite:SqliteConnection", None),
}


def connection_class(engine: str) -> "type[Connection]":
    found: type[Connection] = resolve_name(f"tieout.engines.{ENGINES[engine].connection}")
    return found
