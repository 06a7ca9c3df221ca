"""Connects the examples' scripts to the sources of their own config files, so that addresses are given once."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from tieout_cli.config_file import ConfigFile


def source_of(config: Path, name: str) -> dict[str, Any]:
    file = ConfigFile(config)
    if unset := [problem for problem in file.unset_variables if problem.path[:2] == ("sources", name)]:
        sys.exit(file.describe(unset))
    return dict(file.data["sources"][name])


def connect(source: dict[str, Any], *, to_database: bool = True) -> Any:
    login = {"host": source["host"], "port": int(source["port"]), "user": source["user"]}
    password, database = source["password"] or "", source["database"] if to_database else None
    if source["engine"] == "postgres":
        import psycopg

        return psycopg.connect(**login, password=password, dbname=database or "postgres", autocommit=True)
    if source["engine"] == "hive":
        from impala.dbapi import connect as connect_to_hive

        return connect_to_hive(**login, password=password or "none", database=database, auth_mechanism="PLAIN")
    import pymysql

    return pymysql.connect(**login, password=password.encode(), database=database, autocommit=True)


def execute(connection: Any, *statements: str) -> None:
    with closing(connection.cursor()) as cursor:
        for statement in statements:
            cursor.execute(statement)


def in_new_database(source: dict[str, Any]) -> Any:
    """Drops the example's database, makes it again, and connects to it."""
    name, cascade = source["database"], " CASCADE" if source["engine"] == "hive" else ""
    charset = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" if source["engine"] == "mysql" else ""
    with closing(connect(source, to_database=False)) as server:
        execute(server, f"DROP DATABASE IF EXISTS {name}{cascade}", f"CREATE DATABASE {name}{charset}")
    return connect(source)
