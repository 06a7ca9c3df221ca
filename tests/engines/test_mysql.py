from contextlib import contextmanager

import pytest

from tests.support.checking import check, read, rule_of
from tests.support.engine_sql import EngineUnderTest, eventually
from tieout.checks.failure import CheckError
from tieout.engines import query
from tieout.engines.probe import preview
from tieout.engines.source import Source


@pytest.fixture(params=["mariadb", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)


@contextmanager
def globally(server, name, value):
    server.execute(f"SET GLOBAL {name} = {value}")
    try:
        yield
    finally:
        server.execute(f"SET GLOBAL {name} = DEFAULT")


def rows(server, sql, **fields):
    return preview(Source.parse(server.source | fields), sql).rows


@pytest.mark.parametrize(
    ("source", "target", "status"),
    [
        ("CAST(481.30 AS DECIMAL(18, 2))", "CAST(481.31 AS DECIMAL(18, 2))", "failed"),
        ("9" * 64 + ".1", "9" * 64 + ".2", "failed"),
        ("18446744073709551615", "18446744073709551614", "failed"),
        ("SUM(NULL)", "SUM(NULL)", "passed"),
        ("NULL", "0", "failed"),
        ("0.7e0 + 0.1e0", "0.80", "passed"),
        ("98765432109.87e0", "98765432109.88", "failed"),
        ("DATE '2026-12-31'", "DATE '2026-12-31' + 0", "passed"),
        ("DATE_FORMAT('2026-12-31', '%Y%m%d')", "TIMESTAMP '2026-12-31 00:00:00'", "passed"),
        ("b'1'", "TRUE", "passed"),
        ("REPEAT('x', 70000)", "CONCAT(REPEAT('x', 69999), 'y')", "failed"),
        ("REPEAT('x', 700000)", "REPEAT('x', 700000)", "passed"),
    ],
)
def test_values_from_the_server(server, source, target, status):
    assert check(server.source, f"SELECT {source} v", server.source, f"SELECT {target} v").status == status


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("SUM('1,000')", 1292),
        ("CAST(1000 AS DECIMAL(3, 1))", 1264),
        ("1 / 0", 1365),
        ("GROUP_CONCAT(REPEAT('x', 9))", 1260),
    ],
)
def test_a_warning_that_changed_the_answer_is_an_error(server, expression, code):
    with pytest.raises(CheckError, match=f"changed the answer.*{code}"):
        read(server.source | {"session": {"group_concat_max_len": 4}}, rule_of(f"SELECT {expression} v"))


def test_warnings_that_the_server_does_not_list_are_an_error(server):
    with globally(server, "max_error_count", 0), pytest.raises(CheckError, match="in doubt"):
        read(server.source, rule_of("SELECT SUM('1,000') v"))


def test_a_warning_of_old_syntax_is_not_an_error(mysql):
    assert rows(mysql, "SELECT /*+ NO_SUCH_HINT */ BINARY 'a', 1 && 1, DATE('2026/12/31')") == [
        ["a", "1", "2026-12-31"]
    ]


def test_a_partial_result_is_an_error(mariadb):
    with pytest.raises(CheckError, match="1931"):
        read(mariadb.source, rule_of("SELECT seq k, 1 v FROM seq_1_to_999 LIMIT ROWS EXAMINED 9", dimensions="k"))


def test_a_server_wide_row_limit_does_not_cut_the_result(server):
    with globally(server, "sql_select_limit", 1):
        assert rows(server, "SELECT 1 UNION ALL SELECT 2") == [["1"], ["2"]]


def test_an_interrupted_sleep_is_not_an_answer(server):
    assert (
        check(server.source, "SELECT SLEEP(9) * 0 v", server.source, "SELECT 0 v", timeout_seconds=1).status == "error"
    )


def test_the_server_has_a_time_out_of_its_own(mariadb, mysql):
    assert (
        rows(mariadb, "SELECT @@max_statement_time + 0e0 > 0")
        == rows(mysql, "SELECT @@max_execution_time > 0")
        == [["1"]]
    )


def test_the_session_cannot_write_even_past_the_guard(server, monkeypatch):
    monkeypatch.setattr(query, "check_read_only", lambda sql, _: sql)
    server.execute("CREATE TABLE guarded (a INT)")
    for sql in ("INSERT INTO guarded VALUES (1)", "DROP TABLE guarded"):
        with pytest.raises(CheckError, match="READ ONLY"):
            rows(server, sql)
    assert server.execute("SELECT COUNT(*) FROM guarded") == [(0,)]


def test_a_backslash_that_the_server_would_read_otherwise_is_refused(server):
    sql = r"SELECT 'a\' INTO @a -- '"
    assert rows(server, sql) == [["a' INTO @a -- "]]
    with pytest.raises(CheckError, match="sql_mode"):
        rows(server, sql, session={"sql_mode": "NO_BACKSLASH_ESCAPES"})


def test_stored_types_keep_their_values(server):
    server.execute(
        "CREATE TABLE typed (a BIT(1), b BIT(8), f FLOAT, z INT(5) ZEROFILL, c CHAR(4), d DATE)",
        "SET sql_mode = ''",
        "INSERT INTO typed VALUES (0, 49, 7654321.5, 5, 'a', '0000-00-00')",
    )
    padded = {"session": {"sql_mode": "PAD_CHAR_TO_FULL_LENGTH"}}
    assert rows(server, "SELECT * FROM typed;", **padded) == [["0", "49", "7654321.5", "5", "a", "0000-00-00"]]
    assert rows(server, "SELECT MAX(a), MAX(b), MIN(f) FROM typed") == [["0", "49", "7654321.5"]]
    assert rows(server, "SELECT COALESCE(a), IFNULL(b, b) FROM typed") == [["0", "49"]]


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_a_timestamp_is_the_same_instant_whatever_the_servers_zone(server, postgres, zone):
    server.execute(
        "CREATE TABLE IF NOT EXISTS stamped (at TIMESTAMP PRIMARY KEY)",
        "SET time_zone = '+00:00'",
        "REPLACE INTO stamped VALUES ('2026-07-01 12:00:00'), ('2026-12-31 23:00:00')",
    )
    instants = "SELECT unnest('{2026-07-01 12:00Z, 2026-12-31 23:00Z}'::timestamptz[]) k, 1 v"
    with globally(server, "time_zone", "'+09:00'"):
        findings = check(
            server.source, "SELECT at k, 1 v FROM stamped", postgres.source, instants, zone, dimensions="k"
        )
    assert (findings.status, findings.groups.matched) == ("passed", 2)


def test_a_zone_that_the_server_lacks_is_an_error_and_not_a_null(server):
    with pytest.raises(CheckError, match="does not know the time zone Asia/Tokyo"):
        rows(server, "SELECT DATE(CONVERT_TZ(IFNULL(NOW(), 'x'), '+00:00', 'Asia/Tokyo'))")
    assert rows(server, "SELECT CONVERT_TZ('2026-12-31', '+00:00', '+09:00') + 0 > 0") == [["1"]]


def test_a_row_over_the_limit_is_an_error(mysql):
    with pytest.raises(CheckError, match="limit of 16 MB"):
        read(mysql.source, rule_of("SELECT REPEAT('x', 17000000) v"))


def test_session_variables_are_set_and_stay_values(server):
    assert rows(server, "SELECT 1 / 3", session={"div_precision_increment": 8}) == [["0.33333333"]]
    with pytest.raises(CheckError, match="cannot set up the session"):
        rows(server, "SELECT 1", session={"sql_mode": "', @a = '"})


def test_an_account_that_may_only_select_can_run_and_stop_its_queries(server):
    server.execute("CREATE USER reader@'127.0.0.1'", "GRANT SELECT ON shop.* TO reader@'127.0.0.1'")
    engine = EngineUnderTest("mysql", server)

    def interrupt(_rows):
        if engine.is_running("humble"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sql = "\n  /* 😀 */ " + engine.endless("humble")
        read(server.source | {"user": "reader", "password": None}, rule_of(sql), progress=interrupt)
    eventually(lambda: not engine.is_running("humble"))


def test_what_is_computed_from_fixed_point_doubles_and_bits_keeps_its_value(server):
    server.execute(
        "CREATE TABLE computed (q DOUBLE(10, 2), r DOUBLE(10, 2), b BIT(8))",
        "INSERT INTO computed VALUES (1.04, 0.25, 5)",
    )
    assert rows(server, "SELECT SQL_BUFFER_RESULT SUM(q * r * r) v FROM computed") == [["0.065"]]
    assert rows(server, "SELECT v FROM (SELECT COALESCE(b, b) v FROM computed) derived") == [["5"]]


def test_a_grouped_sum_that_overflows_is_an_error(server):
    server.execute(
        "CREATE TABLE widest (k INT, x DECIMAL(65, 0))", f"INSERT INTO widest VALUES (1, 6{'0' * 64}), (1, 7{'0' * 64})"
    )
    with pytest.raises(CheckError, match="overflowed"):
        rows(server, "SELECT k, SUM(x) v FROM widest GROUP BY k")


def test_an_alias_may_be_the_name_of_the_column_that_is_grouped_by(server):
    assert rows(server, "SELECT UPPER(region) region FROM (SELECT 'e' region) t GROUP BY region") == [["E"]]


def test_a_timestamp_in_the_hour_that_occurs_twice_is_an_error_where_it_would_lose_its_offset(server):
    zone = "America/Chicago"  # loaded with its one change of 2026-11-01, and used by no other test
    server.execute(
        "INSERT INTO mysql.time_zone VALUES (900, 'N')",
        f"INSERT INTO mysql.time_zone_name VALUES ('{zone}', 900)",
        "INSERT INTO mysql.time_zone_transition_type VALUES (900, 0, -18000, 1, 'CDT'), (900, 1, -21600, 0, 'CST')",
        "INSERT INTO mysql.time_zone_transition VALUES (900, 1772956800, 0), (900, 1793516400, 1)",
        "CREATE TABLE folded (k INT, at TIMESTAMP)",
        "SET time_zone = '+00:00'",
        "INSERT INTO folded VALUES (1, '2026-11-01 06:30:00'), (2, '2026-11-01 07:30:00'), (3, '2026-11-01 08:30:00')",
    )
    first, second, third = (f"SELECT at v FROM folded WHERE k = {k}" for k in (1, 2, 3))
    assert "occurs twice" in check(server.source, first, server.source, second, zone).error
    assert check(server.source, third, server.source, "SELECT '2026-11-01 02:30:00' v", zone).status == "passed"
