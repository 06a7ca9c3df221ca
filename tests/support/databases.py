"""A pytest plugin of private database servers, each started at its first use and stopped at the end."""

import json
import os
from contextlib import nullcontext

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


@pytest.fixture(scope="session")
def starrocks(mariadb):
    from tests.support.mimic_servers import frontend

    with frontend("starrocks", mariadb) as server:
        yield server


@pytest.fixture(scope="session")
def doris(mariadb):
    from tests.support.mimic_servers import frontend

    with frontend("doris", mariadb) as server:
        yield server


def _real_frontend(engine):
    """A real cluster, for the conformance suite: TIEOUT_TEST_STARROCKS or TIEOUT_TEST_DORIS holds a source as JSON."""
    return lambda: nullcontext(servers.given(engine, json.loads(os.environ[f"TIEOUT_TEST_{engine.upper()}"])))


real_starrocks = _server_fixture("real_starrocks", _real_frontend("starrocks"))
real_doris = _server_fixture("real_doris", _real_frontend("doris"))
