"""Against Spark's Thrift server."""

import pytest

from tests.support import database_servers
from tests.support.checking import read, rule_of
from tests.support.relay import hive_over_http
from tieout.checks.failure import CheckError
from tieout.engines.hive_client import HiveClient
from tieout.engines.probe import preview
from tieout.engines.source import Source


def rows(source, sql, **fields):
    return preview(Source.parse(source | fields), sql).rows


def test_stored_types_keep_their_values(hive):
    hive.execute("CREATE TABLE typed (c CHAR(5), v VARCHAR(5)) USING parquet", "INSERT INTO typed VALUES ('a', 'a ')")
    sql = "SELECT c, v, float(1234567.89), double('NaN'), x'ff00', false, int(NULL), array(1) FROM typed"
    assert rows(hive.source, sql) == [["a", "a ", "1234567.9", "nan", "0xff00", "0", None, "[1]"]]


def test_an_overflow_is_an_error(hive):
    with pytest.raises(CheckError, match="overflow"):
        rows(hive.source, "SELECT SUM(9223372036854775807L) FROM range(2)")


def test_the_session_has_the_sources_zone_and_variables(hive):
    fields = {"timezone": "Asia/Tokyo", "session": {"spark.sql.caseSensitive": True}}
    sql = "SELECT timestamp '2026-12-31 00:00:00Z', a, A FROM (SELECT 1 a, 2 A)"
    assert rows(hive.source, sql, **fields) == [["2026-12-31 09:00:00", "1", "2"]]


@pytest.fixture
def calls(monkeypatch):
    """Records each call to the server, which is made to give its name as Hive."""
    made, call = [], HiveClient.call

    def record(client, method, **fields):
        made.append(fields.get("statement", method))
        response = call(client, method, **fields)
        if method == "GetInfo":
            response.infoValue.stringValue = "Apache Hive"
        return response

    monkeypatch.setattr(HiveClient, "call", record)
    return made


def test_hive_is_told_not_to_answer_from_statistics_and_its_session_is_closed(hive, calls):
    read(hive.source, rule_of("SELECT 1 v", timeout_seconds=70))
    before = calls[: calls.index("SELECT 1 v")]
    assert {"SET hive.compute.query.using.stats=false", "SET hive.query.timeout.seconds=70s"} <= set(before)
    assert calls[-1] == "CloseSession"


def test_the_server_never_replaces_a_variable_inside_quotes(hive, request):
    assert rows(hive.source, "SELECT '${spark.sql.ansi.enabled}'") == [["${spark.sql.ansi.enabled}"]]
    request.getfixturevalue("calls")
    with pytest.raises(CheckError, match="even in quotes"):
        rows(hive.source, "SELECT '${spark.sql.ansi.enabled}'")


def test_a_query_that_someone_cancels_is_an_error(hive, monkeypatch):
    call = HiveClient.call

    def cancel_at_once(client, method, **fields):
        response = call(client, method, **fields)
        if fields.get("runAsync"):
            call(client, "CancelOperation", operationHandle=response.operationHandle)
        return response

    monkeypatch.setattr(HiveClient, "call", cancel_at_once)
    with pytest.raises(CheckError, match="cancelled"):
        read(hive.source, rule_of("SELECT 1 k, SUM(id % 7) v FROM range(200000000)", dimensions="k"))


def test_http_carries_the_login_and_the_rows(hive):
    with hive_over_http(hive.source) as source:
        sql = "SELECT id k, id v FROM range(25000)"
        assert read(source | {"auth": "ldap"}, rule_of(sql, dimensions="k"))[0].rows == 25_000
        with pytest.raises(CheckError, match="401") as raised:
            rows(source, "SELECT 1", password="not this one")
        assert raised.value.cause == "unreachable"


def test_ldap_logs_in_as_plain_does(hive):
    assert rows(hive.source, "SELECT 1", auth="ldap") == [["1"]]


def test_the_wrong_mechanism_gets_a_hint(hive):
    with pytest.raises(CheckError, match="check that `auth`"):
        rows(hive.source, "SELECT 1", auth="nosasl")


def test_nosasl(hive):
    with database_servers.spark("NOSASL") as server:
        assert read(server.source, rule_of("SELECT 1 v"))[0].rows == 1
