import pytest

from tieout.config.problems import InvalidInput
from tieout.engines.source import Source

HIVE = {"engine": "hive", "host": "db.example.com"}


@pytest.mark.parametrize(
    ("fields", "mode"),
    [
        ({}, "verify"),
        ({"host": "127.0.0.1.example.com"}, "verify"),
        ({"host": "127.0.0.1"}, "disable"),
        ({"host": "::1"}, "disable"),
        ({"host": "LOCALHOST"}, "disable"),
        ({"host": "127.0.0.1", "ca": "PEM"}, "verify"),
        ({"tls": "Require"}, "require"),
    ],
)
def test_tls_verifies_by_default_except_to_loopback(fields, mode):
    assert Source.parse(HIVE | fields).effective_tls == mode


def test_a_password_is_bound_to_where_it_goes_and_how_it_is_protected():
    changes = [{}, {"engine": "mysql", "port": 10000}, {"host": "other.example.com"}, {"port": 1}, {"tls": "require"}]
    changes += [{"ca": "PEM"}, {"auth": "nosasl"}, {"transport": "http"}, {"transport": "http", "http_path": "other"}]
    assert len({Source.parse(HIVE | change).secret_binding() for change in changes}) == len(changes)


def test_spelling_out_a_default_does_not_unbind_a_password():
    same = {"host": "DB.example.com", "port": 10000, "tls": "verify", "auth": "plain", "transport": "binary"}
    assert Source.parse(HIVE | same | {"database": "other"}).secret_binding() == Source.parse(HIVE).secret_binding()


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"engine": "postgresql"}, "did you mean 'postgres'"),
        ({"host": None}, "host: is required"),
        ({"engine": "sqlite"}, "path: is required"),
        *(({"host": host}, "host name or an IP") for host in ("/run/db", "a,b", "db:3306", "mysql://db", "a@b")),
        ({"auth": "kerberos"}, "auth: must be"),
        ({"engine": "mysql", "auth": "ldap"}, "for hive only"),
        ({"http_path": "x"}, "transport: http"),
        ({"session": {"system:a.b": 1}}, "not a session variable"),
        ({"session": {"a.b": "1\n2"}}, "control characters"),
        ({"engine": "mysql", "session": {"a = 1, GLOBAL b": 1}}, "not a session variable"),
        ({"engine": "sqlite", "path": "x", "session": {"query_only": 0}}, "not a session variable"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(fields, problem):
    with pytest.raises(InvalidInput, match=problem):
        Source.parse(HIVE | fields)


@pytest.mark.parametrize(
    ("engine", "names"),
    [
        ("mysql", "MAX_EXECUTION_TIME transaction_read_only sql_select_limit max_error_count character_set_results"),
        ("mariadb", "max_statement_time tx_read_only time_zone"),
        ("starrocks", "query_timeout sql_mode custom_query_id sql_dialect"),
        ("doris", "query_timeout check_overflow_for_decimal session_context skip_bad_tablet"),
        ("postgres", "statement_timeout default_transaction_read_only extra_float_digits TimeZone role"),
        ("hive", "hive.compute.query.using.stats hive.query.timeout.seconds spark.sql.thriftServer.queryTimeout"),
    ],
)
def test_no_session_variable_lifts_a_guard(engine, names):
    for name in names.split():
        with pytest.raises(InvalidInput, match="cannot be set"):
            Source.parse(HIVE | {"engine": engine, "session": {name: 0}})
