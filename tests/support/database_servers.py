"""Starts private database servers on 127.0.0.1, from the binaries that are installed. The benchmarks use it too."""

import getpass
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import certificates

HOST = "127.0.0.1"
USER, PASSWORD, DATABASE = "tieout", "pässword-of-the-test-server", "shop"


class NotInstalled(Exception):
    pass


@dataclass
class Server:
    source: dict  # as in a config file. Its account may write, so that only Tieout's guards stand in the way
    connect: Callable
    ca: str | None = None

    def execute(self, *statements):
        """Runs statements as the administrator, and returns the rows of the last."""
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            for sql in statements:
                cursor.execute(sql)
            returns_rows = statements[-1].split()[0].upper() in ("SELECT", "SHOW", "WITH")
            return [tuple(row) for row in cursor.fetchall()] if returns_rows else []


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def _find(name, variable, *directories):
    search_path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, directories)])
    if found := os.environ.get(variable) or shutil.which(name, path=search_path):
        return Path(found)
    raise NotInstalled(f"{name} is not on PATH, and {variable} is not set")


@contextmanager
def _directory():
    with TemporaryDirectory(prefix="tieout-db-", ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextmanager
def _process(command, directory, connect, stop_signal=signal.SIGKILL, **options):
    log = directory / "log"
    with log.open("wb") as out:
        process = subprocess.Popen(command, cwd=directory, stdout=out, stderr=out, stdin=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + 180
        while True:
            with suppress(Exception):
                connect().close()
                break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-3000:]}")
            time.sleep(0.1)
        yield
    finally:
        process.send_signal(stop_signal)
        process.wait()


def _source(engine, port):
    return {"engine": engine, "host": HOST, "port": port, "user": USER, "password": PASSWORD, "database": DATABASE}


@contextmanager
def _mysql_like(engine, daemon, initialise, extra_options):
    import pymysql
    from pymysql.constants import CLIENT

    with _directory() as directory:
        port, ca = free_port(), certificates.issue(directory)
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={directory}/data"]
        common += [f"--tmpdir={directory}"]
        subprocess.run([initialise[0], *common, *initialise[1:]], check=True, capture_output=True)
        command = [daemon, *common, f"--bind-address={HOST}", f"--port={port}", f"--socket={directory}/socket"]
        command += [f"--ssl-cert={directory}/server.crt", f"--ssl-key={directory}/server.key", "--skip-log-bin"]
        command += ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0", *extra_options]

        def connect(database=DATABASE):
            options = {"client_flag": CLIENT.MULTI_STATEMENTS, "autocommit": True, "ssl_disabled": True}
            return pymysql.connect(unix_socket=f"{directory}/socket", user="root", database=database, **options)

        with _process(command, directory, lambda: connect(None)):
            Server(_source(engine, port), lambda: connect(None)).execute(
                f"CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
                f"CREATE USER {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}'",
                f"GRANT ALL ON *.* TO {USER}@'{HOST}'",
            )
            yield Server(_source(engine, port), connect, ca)


def mariadb(*options):
    daemon = _find("mariadbd", "TIEOUT_TEST_MARIADBD", "/usr/sbin")
    installer = _find("mariadb-install-db", "TIEOUT_TEST_MARIADB_INSTALL_DB", daemon.parent)
    initialise = [installer, "--auth-root-authentication-method=normal", "--skip-test-db"]
    return _mysql_like("mariadb", daemon, initialise, options)


def mysql():
    daemon = _find("mysqld", "TIEOUT_TEST_MYSQLD", "/usr/sbin")
    if "MariaDB" in subprocess.run([daemon, "--version"], capture_output=True, text=True).stdout:
        raise NotInstalled("the mysqld that was found is MariaDB's; set TIEOUT_TEST_MYSQLD to MySQL's")
    return _mysql_like("mysql", daemon, [daemon, "--initialize-insecure"], ["--mysqlx=OFF"])


@contextmanager
def postgres():
    import psycopg

    daemon = _find("postgres", "TIEOUT_TEST_POSTGRES", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))
    with _directory() as directory:
        port, ca = free_port(), certificates.issue(directory)
        (directory / "password").write_text(PASSWORD, encoding="utf-8")
        account = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        for path in (directory, *directory.iterdir()) if account else ():
            shutil.chown(path, "nobody")
        initialise = [daemon.resolve().parent / "initdb", "-D", "data", "-U", USER, "--pwfile=password", "--no-sync"]
        initialise += ["-A", "scram-sha-256", "-E", "UTF8", "--locale=C"]
        subprocess.run(initialise, cwd=directory, check=True, capture_output=True, **account)
        command = [daemon, "-D", "data", "-h", HOST, "-p", str(port), "-k", "", "-F", "-l"]
        command += [f"--ssl-cert-file={directory}/server.crt", f"--ssl-key-file={directory}/server.key"]

        def connect(database=DATABASE):
            return psycopg.connect(host=HOST, port=port, user=USER, password=PASSWORD, dbname=database, autocommit=True)

        with _process(command, directory, lambda: connect("postgres"), signal.SIGQUIT, **account):
            Server(_source("postgres", port), lambda: connect("postgres")).execute(f"CREATE DATABASE {DATABASE}")
            yield Server(_source("postgres", port), connect, ca)


@contextmanager
def spark(authentication="NONE"):
    """Spark's Thrift server, which speaks HiveServer2. Only its binary transport: the HTTP one binds every address."""
    from impala.dbapi import connect as connect_to_hive

    home = os.environ.get("SPARK_HOME")
    submit = Path(home, "bin", "spark-submit") if home else _find("spark-submit", "SPARK_HOME")
    with _directory() as directory:
        port = free_port()
        settings = {"ui.enabled": "false", "driver.bindAddress": HOST, "driver.host": HOST, "local.dir": directory}
        settings |= {"sql.shuffle.partitions": 2, "sql.catalogImplementation": "in-memory"}
        listener = {"thrift.bind.host": HOST, "thrift.port": port, "authentication": authentication}
        command = [submit, "--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"]
        command += ["--master", "local[2]", "--driver-memory", "2g"]
        command += [part for name, value in settings.items() for part in ("--conf", f"spark.{name}={value}")]
        command += ["spark-internal"]
        command += [part for name, value in listener.items() for part in ("--hiveconf", f"hive.server2.{name}={value}")]
        mechanism = "NOSASL" if authentication == "NOSASL" else "PLAIN"

        def connect():
            return connect_to_hive(HOST, port, auth_mechanism=mechanism, user=USER, password="unchecked", retries=1)

        with _process(command, directory, connect, env=os.environ | {"SPARK_LOCAL_IP": HOST}):
            yield Server(_source("hive", port) | {"database": "default", "auth": mechanism.lower()}, connect)


def given(engine, source):
    """A StarRocks or Doris cluster that is already running."""
    import pymysql

    login = {"port": 9030} | {name: source[name] for name in ("host", "port", "user", "password") if name in source}
    return Server(source | {"engine": engine}, lambda: pymysql.connect(**login, autocommit=True))


@contextmanager
def sqlite():
    with _directory() as directory:
        path = directory / "shop.db"
        path.touch()
        yield Server({"engine": "sqlite", "path": str(path)}, lambda: sqlite3.connect(path, isolation_level=None))
