"""A pytest plugin of private database servers, each started at its first use and stopped at the end."""

import pytest

from tests.support import database_servers as servers


def _server_fixture(name, start):
    @pytest.fixture(scope="session", name=name)
    def fixture():
        try:
            with start() as server:
                yield server
        except servers.NotInstalled as reason:
            pytest.skip(str(reason))

    return fixture


mariadb = _server_fixture("mariadb", servers.mariadb)
second_mariadb = _server_fixture("second_mariadb", servers.mariadb)
mysql = _server_fixture("mysql", servers.mysql)
postgres = _server_fixture("postgres", servers.postgres)
hive = _server_fixture("hive", servers.spark)
sqlite = _server_fixture("sqlite", servers.sqlite)
