import pytest

from tests.support import certificates
from tests.support.relay import hive_over_http, relay, server_context
from tieout.checks.failure import CheckError
from tieout.engines.probe import check_connection, preview
from tieout.engines.source import Source


@pytest.fixture(params=["mariadb", "mysql", "postgres", "hive", "hive over http"])
def secured(request, tmp_path):
    """A source whose server has a certificate for 127.0.0.1, and the authority that signed it."""
    server = request.getfixturevalue(request.param.split()[0])
    if server.ca:
        yield server.source, server.ca
        return
    ca = certificates.issue(tmp_path)
    with (relay if request.param == "hive" else hive_over_http)(server.source, tls=server_context(tmp_path)) as source:
        yield source, ca


def connects(source, **fields):
    return bool(check_connection(Source.parse(source | fields)))


def test_a_bundle_that_holds_the_servers_authority_verifies_it(secured, tmp_path_factory):
    source, ca = secured
    assert connects(source, tls="verify", ca=certificates.issue(tmp_path_factory.mktemp("other")) + ca)


def test_a_server_that_cannot_be_verified_is_refused_unless_only_encryption_is_required(secured, tmp_path_factory):
    source, ca = secured
    other = certificates.issue(tmp_path_factory.mktemp("other"))
    for fields in ({"ca": other}, {"tls": "verify"}, {"ca": ca, "host": "localhost"}, {"ca": "not a PEM file"}):
        with pytest.raises(CheckError, match="certificate") as raised:
            connects(source, **fields)
        assert raised.value.cause == "unreachable"
    assert connects(source, tls="require")


@pytest.mark.parametrize(
    ("engine", "sql"),
    [
        (
            "mysql",
            "SELECT variable_value <> '' FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'",
        ),
        ("postgres", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"),
    ],
)
def test_require_encrypts(request, engine, sql):
    source = request.getfixturevalue(engine).source
    assert [preview(Source.parse(source | {"tls": mode}), sql).rows for mode in ("require", "disable")] == [
        [["1"]],
        [["0"]],
    ]


def test_require_never_falls_back_to_plain_text(doris):
    with pytest.raises(CheckError, match="SSL is required"):
        connects(doris.source, tls="require")


@pytest.mark.parametrize("engine", ["mariadb", "mysql", "postgres"])
def test_a_wrong_password_is_unreachable(request, engine):
    with pytest.raises(CheckError, match=r"denied|authentication failed") as raised:
        connects(request.getfixturevalue(engine).source, password="not this one")
    assert raised.value.cause == "unreachable"
