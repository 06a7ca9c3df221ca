"""What every engine must do."""

import pytest

from tests.support.checking import check, read, rule_of
from tests.support.database_servers import free_port
from tests.support.engine_sql import ALL_ENGINES, NETWORK_ENGINES, REAL_FRONTENDS, EngineUnderTest, eventually
from tests.support.relay import relay
from tieout.checks import rows
from tieout.checks.failure import CheckError
from tieout.engines import query
from tieout.engines.probe import check_connection, preview
from tieout.engines.source import Source

every_engine = pytest.mark.parametrize("engine", ALL_ENGINES, indirect=True)
every_server = pytest.mark.parametrize("engine", NETWORK_ENGINES, indirect=True)
own_servers = pytest.mark.parametrize("engine", [n for n in NETWORK_ENGINES if n not in REAL_FRONTENDS], indirect=True)


@pytest.fixture
def engine(request):
    return EngineUnderTest(request.param, request.getfixturevalue(request.param))


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(query, "_RETRY_PAUSES", (0, 0, 0))


def failure(source, sql, **fields):
    with pytest.raises(CheckError) as raised:
        read(source, rule_of(sql, **fields))
    return raised.value


@every_engine
def test_a_connection_can_be_tested(engine):
    assert any(character.isdigit() for character in check_connection(Source.parse(engine.source)))


@every_engine
def test_a_preview_has_the_columns_and_a_few_rows(engine):
    shown = preview(Source.parse(engine.source), f"SELECT n, '語' word, NULL nil FROM {engine.numbers(5)}")
    assert [column.name for column in shown.columns] == ["n", "word", "nil"]
    assert [column.kind for column in shown.columns[:2]] == ["integer", "text"]
    assert [row[1:] for row in shown.rows] == [["語", None]] * 10


@every_engine
def test_ordinary_sql_runs(engine):
    sql = "-- it's a note\nWITH a AS (SELECT '%Y %s; DROP' v, 7 % 4 w) /* into */ SELECT v, w FROM a; -- done"
    assert preview(Source.parse(engine.source), sql).rows == [["%Y %s; DROP", "3"]]


@every_engine
def test_every_row_is_read(engine):
    sql = f"SELECT n k, CASE WHEN n % 9 = 0 THEN NULL ELSE n END v FROM {engine.numbers(5)} WHERE n < 30000"
    findings = check(
        engine.source, sql, engine.source, sql.replace("n % 9 = 0", "n % 9 = 0 OR n = 29999"), dimensions="k"
    )
    assert (findings.groups.matched, findings.differences[0].key) == (29_999, {"k": "29999"})


@every_engine
def test_no_rows_still_have_columns(engine):
    sql = f"SELECT n k, n v FROM {engine.numbers(1)} WHERE n < 0"
    assert check(engine.source, sql, engine.source, sql, dimensions="k").empty
    assert (
        "'w' is missing; the query returned: k, v" in failure(engine.source, sql, dimensions="k", metrics="w").message
    )
    assert "no row" in failure(engine.source, sql).message


@every_engine
def test_text_comes_whole(engine, sqlite):
    keys = ["NULL", "''", "'NULL'", "'a '", "'a\tb\nc'", "'😀語'", f"'{'x' * 300}'"]
    sql = " UNION ALL ".join(f"SELECT {key} k, {number} v" for number, key in enumerate(keys))
    assert check(engine.source, sql, sqlite.source, sql, dimensions="k").groups.matched == len(keys)


@every_engine
def test_a_bare_null_equals_itself_under_a_tolerance(engine):
    sides = engine.source, "SELECT NULL v", engine.source, "SELECT NULL v"
    assert check(*sides, metrics={"column": "v", "abs_diff_over": 5}).status == "passed"


@every_engine
def test_a_repeated_column_is_an_error(engine):
    assert "repeated" in failure(engine.source, "SELECT 1 v, 2 v").message


@every_engine
def test_a_query_that_fails_gives_the_servers_reason(engine):
    error = failure(engine.source, "SELECT v FROM no_such_table")
    assert ("no_such_table" in error.message, error.cause) == (True, "other")


@every_engine
def test_a_write_is_refused_before_it_is_sent(engine):
    assert "single statement" in failure(engine.source, "SELECT 1 v; CREATE TABLE made (a INT)").message


@every_engine
def test_a_query_that_times_out_is_an_error_and_is_stopped(engine):
    seconds = 3 if engine.name == "hive" else 1  # Spark runs a query to its end if it is cancelled while being planned
    assert failure(engine.source, engine.endless("overdue"), timeout_seconds=seconds).cause == "timeout"
    eventually(lambda: not engine.is_running("overdue"))


@every_engine
def test_an_interrupted_query_is_stopped_long_before_its_time_out(engine):
    ticks = []

    def interrupt(_rows):
        ticks.append(None)
        if len(ticks) > 15 or engine.name == "sqlite" or (engine.name != "hive" and engine.is_running("interrupted")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read(engine.source, rule_of(engine.endless("interrupted")), progress=interrupt)
    eventually(lambda: not engine.is_running("interrupted"))


@pytest.mark.parametrize("engine", ["sqlite", "mariadb", "mysql", "postgres", *REAL_FRONTENDS], indirect=True)
def test_a_query_that_passes_a_limit_is_an_error_and_is_stopped(engine, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 1000)
    error = failure(engine.source, f"SELECT n k, 1 v, 1 flood FROM {engine.numbers(12)}", dimensions="k")
    assert "limit of 1,000 rows" in error.message
    eventually(lambda: not engine.is_running("flood"))


@own_servers
@pytest.mark.parametrize("cut_after", [20_000, 60_001])
def test_a_connection_that_dies_midway_is_an_error(engine, cut_after):
    with relay(engine.source, cut_after=cut_after) as source:
        assert (
            "the query failed" in failure(source, f"SELECT n k, n v FROM {engine.numbers(4)}", dimensions="k").message
        )


@own_servers
def test_a_connection_that_stalls_midway_times_out(engine):
    with relay(engine.source, stall_after=20_000) as source:
        sql = f"SELECT n k, n v FROM {engine.numbers(4)}"
        assert failure(source, sql, dimensions="k", timeout_seconds=1).cause == "timeout"


@own_servers
def test_a_transient_fault_in_connecting_is_retried(engine, no_pauses):
    with relay(engine.source, drop_first=2) as source:
        assert read(source, rule_of("SELECT 1 v"))[0].rows == 1


@own_servers
def test_a_server_that_is_down_is_unreachable(engine, no_pauses):
    error = failure(engine.source | {"port": free_port()}, "SELECT 1 v")
    assert (error.cause, "cannot connect to 127.0.0.1:" in error.message) == ("unreachable", True)


@every_server
def test_a_servers_echo_of_the_password_is_scrubbed(engine):
    password = engine.source.get("password") or "any_password"
    assert (
        password not in failure(engine.source | {"password": password}, f"SELECT 1 v '{password}' '{password}'").message
    )
