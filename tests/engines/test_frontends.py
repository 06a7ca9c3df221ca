"""StarRocks and Doris, against imitations of their frontends."""

import pytest

from tests.support.checking import check, read, rule_of
from tests.support.engine_sql import EngineUnderTest, eventually
from tests.support.mimic_servers import frontend
from tieout.checks.failure import CheckError

LARGE = 2**127 - 1


@pytest.fixture(params=["starrocks", "doris"])
def server(request, mariadb):
    with frontend(request.param, mariadb) as fresh:
        yield fresh


def interrupt_a_query(server, before_stopping=lambda: None):
    engine = EngineUnderTest(server.source["engine"], server)

    def interrupt(_rows):
        if engine.is_running("cancelled"):
            before_stopping()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read(server.source, rule_of(engine.endless("cancelled"), timeout_seconds=3), progress=interrupt)
    return engine, [sql for sql in server.statements if sql.startswith("KILL")]


def test_the_session_gets_the_engines_own_time_out_zone_and_strictness(server):
    group = {"starrocks": "resource_group", "doris": "workload_group"}[server.source["engine"]]
    read(server.source | {"session": {group: "checks"}}, rule_of("SELECT 1 v", timeout_seconds=7), zone="Asia/Tokyo")
    expected = {"query_timeout": "7", "time_zone": "Asia/Tokyo", "sql_select_limit": str(2**63 - 1), group: "checks"}
    if server.source["engine"] == "starrocks":
        expected["sql_mode"] = "ONLY_FULL_GROUP_BY,ERROR_IF_OVERFLOW,ALLOW_THROW_EXCEPTION"
        expected["group_concat_max_len"] = str(2**24 - 1)
    else:
        expected |= {"check_overflow_for_decimal": "1", "enable_strict_cast": "1"}
    assert expected.items() <= server.sessions[0].settings.items()


def test_the_query_is_sent_as_written_with_no_transaction(server):
    sql = "/* ours */ select  1 v"
    read(server.source, rule_of(sql))
    assert server.statements[-1] == sql
    assert not [each for each in server.statements if "TRANSACTION" in each or "BEGIN" in each]


def test_an_older_server_needs_only_a_time_out_and_a_zone(server):
    server.unknown_variables |= {"sql_select_limit", "group_concat_max_len", "enable_strict_cast", "sql_mode"}
    assert read(server.source, rule_of("SELECT 1 v"))[0].rows == 1
    server.unknown_variables.add("query_timeout")
    with pytest.raises(CheckError, match="query_timeout"):
        read(server.source, rule_of("SELECT 1 v"))


def test_a_query_is_killed_by_its_tag(server):
    engine, kills = interrupt_a_query(server)
    assert [kill.startswith("KILL QUERY '") for kill in kills] == [True]
    eventually(lambda: not engine.is_running("cancelled"), 1.5)


def test_without_tags_a_query_is_killed_by_its_connection(server):
    server.unknown_variables |= {"custom_query_id", "session_context"}
    engine, kills = interrupt_a_query(server)
    assert [kill.split()[-1].isdigit() for kill in kills] == [True]
    eventually(lambda: not engine.is_running("cancelled"), 1.5)


def test_another_query_under_the_same_connection_id_is_not_killed(server):
    server.unknown_variables |= {"custom_query_id", "session_context"}
    _, kills = interrupt_a_query(server, lambda: setattr(server.sessions[0], "running", "SELECT someone_elses"))
    server.execute(f"KILL QUERY {server.sessions[0].backend_id}")
    assert kills == []


def test_a_largeint_is_exact(server, mariadb):
    metric = {"source": "large", "target": "v"}
    for target, status in ((f"{LARGE}.0", "passed"), (LARGE - 1, "failed")):
        sides = server.source, f"SELECT {LARGE} large", mariadb.source, f"SELECT {target} v"
        assert check(*sides, metrics=metric).status == status


def test_two_starrocks_largeints_can_have_a_tolerance(starrocks):
    sides = starrocks.source, f"SELECT {LARGE} large", starrocks.source, f"SELECT {LARGE - 1} large"
    assert check(*sides, metrics={"column": "large", "abs_diff_over": 1}).status == "passed"
