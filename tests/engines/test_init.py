"""`tieout init` against every engine, with the check that follows it."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tieout.engines.registry import connection_class

TIEOUT = [sys.executable, "-m", "tieout_cli"]
ENGINES = ["sqlite", "mariadb", "mysql", "postgres", "hive", "starrocks", "doris"]
COLUMNS = ["Mixed Case", "select", "it's", 'a"b`c', "金額", "${DATE}", "100%s", "{}", "a/b", "a b"]
BIGGEST = 2**63 - 1


class Database:
    def __init__(self, engine, server):
        self.engine, self.server, self.quote = engine, server, connection_class(engine).catalog.quote

    def create(self, name, columns, rows):
        double = "DOUBLE PRECISION" if self.engine == "postgres" else "DOUBLE"
        typed = ", ".join(f"{self.quote(column)} {kind.replace('DOUBLE', double)}" for column, kind in columns.items())
        self.run(name, f"CREATE TABLE @ ({typed}){' USING parquet' * (self.engine == 'hive')}")
        if rows:
            self.run(name, "INSERT INTO @ VALUES " + ", ".join(f"({', '.join(map(str, row))})" for row in rows))

    def run(self, table, sql):
        self.server.execute(
            *["SET spark.sql.variable.substitute=false"] * (self.engine == "hive"), sql.replace("@", self.quote(table))
        )


@pytest.fixture
def init_and_check(tmp_path, monkeypatch):
    def run(source, target, *options):
        given, written = tmp_path / "given.json", tmp_path / "written.yaml"
        given.write_text(json.dumps({"sources": {"old": source.server.source, "new": target.server.source}}))
        for name, each in {"OLD": source, "NEW": target}.items():
            monkeypatch.setenv(f"{name}_PASSWORD", each.server.source.get("password", ""))
        subprocess.run([*TIEOUT, "init", "old", "new", "--config", given, "-o", written, *options], check=True)
        runs = json.loads(subprocess.run([*TIEOUT, "check", written, "--json"], capture_output=True).stdout)["runs"]
        return {run["rule"].partition(".")[2]: run for run in runs}

    return run


def verdict(run):
    return run["error"] or sorted(each["metric"] for each in run["differences"])


@pytest.mark.parametrize("engine", ENGINES)
def test_only_real_damage_fails(engine, request, init_and_check):
    partner = "postgres" if engine != "postgres" else "mariadb"
    old, new = (Database(name, request.getfixturevalue(name)) for name in (engine, partner))
    awkward = f"of_{engine}_a" + ("" if engine == "hive" else " 'b\"`${c}%/語")  # Hive allows no such table
    sums, hurt, empty = (f"of_{engine}_{name}" for name in ("sums", "hurt", "empty"))
    numbers = {"big": "BIGINT", "cents": "DECIMAL(12, 2)", "f": "DOUBLE"}
    rows = [[BIGGEST, 0.1, 1e16], [BIGGEST, 0.2, 0.3], [BIGGEST, "NULL", -1e16], [1, 0.7, 0.1]]
    for database, order in ((old, rows), (new, rows[::-1])):
        database.create(awkward, dict.fromkeys(COLUMNS, "INT"), [range(len(COLUMNS))])
        database.create(sums, numbers, order)
        database.create(empty, numbers, [])
        database.create(
            hurt, numbers, [[BIGGEST, 0, 1], [BIGGEST, 0, 1] if database is old else [BIGGEST - 1, "NULL", 1.001]]
        )
    runs = init_and_check(old, new, "--table", f"of_{engine}_*")
    damage = ["count_cents", "finite_cents", "sum_big", "sum_positive_f"]
    assert [verdict(run) for run in runs.values()] == [[], [], damage, []]
    assert (len(next(iter(runs.values()))["metrics"]), runs[empty]["empty"]) == (1 + 2 * len(COLUMNS), True)


def test_postgres_has_domains_partitions_nans_and_other_schemas(postgres, mariadb, init_and_check, capfd):
    old, new = Database("postgres", postgres), Database("mariadb", mariadb)
    postgres.execute(
        "CREATE DOMAIN price AS numeric; CREATE SCHEMA attic; CREATE TABLE attic.pg_forgotten (v int)",
        "CREATE TABLE parted (p price, m money, b boolean, r real, f float8) PARTITION BY LIST (b)",
        "CREATE TABLE parted_rest PARTITION OF parted DEFAULT",
        "INSERT INTO parted VALUES (1.5, 2.25, true, 0.1, 'NaN')",
    )
    kinds = {"P": "DECIMAL(5, 2)", "m": "DECIMAL(5, 2)", "b": "BIT(1)", "r": "DOUBLE", "f": "DOUBLE"}
    new.create("PARTED", kinds, [[1.51, 2.25, 1, 0.1, 0]])
    runs = init_and_check(old, new, "--table", "parted*")
    assert {name: verdict(run) for name, run in runs.items()} == {"parted": ["finite_f", "sum_p"]}
    assert "attic.pg_forgotten" in capfd.readouterr().err


def test_a_partitioned_hive_table_has_each_column_once(hive, sqlite, init_and_check):
    hive.execute("CREATE TABLE by_day (v FLOAT, ok BOOLEAN) USING parquet PARTITIONED BY (dt INT)")
    hive.execute("INSERT INTO by_day VALUES (0.1, true, 20261231)")
    sqlite.execute("CREATE TABLE by_day (v REAL, ok BOOLEAN, dt INT)", "INSERT INTO by_day VALUES (0.1, 1, 20261231)")
    run = init_and_check(Database("hive", hive), Database("sqlite", sqlite), "--table", "by_day")["by_day"]
    assert (run["status"], [each["metric"] for each in run["metrics"]][-2:]) == ("passed", ["count_dt", "sum_dt"])


def test_a_numeric_that_is_not_finite_hides_nothing(postgres, init_and_check):
    old, new = (Database("postgres", postgres) for _ in range(2))
    for schema, values in (("odd_old", "('NaN', 'Infinity'), (1, 1)"), ("odd_new", "(0, 'Infinity'), (1, 999)")):
        postgres.execute(
            f"CREATE SCHEMA {schema}",
            f"CREATE TABLE {schema}.odd (a numeric, b numeric)",
            f"INSERT INTO {schema}.odd VALUES {values}",
        )
    old.server, new.server = (
        SimpleNamespace(source=postgres.source | {"session": {"search_path": schema}})
        for schema in ("odd_old", "odd_new")
    )
    assert verdict(init_and_check(old, new)["odd"]) == ["finite_a", "sum_b"]
    postgres.execute("DROP SCHEMA odd_old, odd_new CASCADE")
