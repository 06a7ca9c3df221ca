"""One connection for several queries, as `tieout check` uses it."""

from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tieout.checks.failure import CheckError
from tieout.engines.connection import Terms
from tieout.engines.query import RunningQuery, Spare
from tieout.engines.source import Source


class Asker:
    def __init__(self, server, spare):
        self.server, self.spare, self.is_postgres = server, spare, server.source["engine"] == "postgres"

    def __call__(self, sql, zone="UTC", seconds=10):
        terms = Terms(seconds, datetime(2026, 12, 31, tzinfo=ZoneInfo(zone)))
        with RunningQuery(Source.parse(self.server.source), sql, terms, spare=self.spare) as query:
            return [cell and cell.decode() for batch in query for cell in batch[0]]

    def login(self, **options):
        return self("SELECT pg_backend_pid()" if self.is_postgres else "SELECT CONNECTION_ID()", **options)[0]


@pytest.fixture(params=["mariadb", "mysql", "postgres"])
def ask(request):
    with closing(Spare()) as spare:
        yield Asker(request.getfixturevalue(request.param), spare)


def test_the_next_query_has_the_same_login_but_its_own_zone_and_fresh_data(ask):
    ask.server.execute("CREATE TABLE growing (v INT)")
    epoch = "SELECT to_timestamp(0)::timestamp" if ask.is_postgres else "SELECT FROM_UNIXTIME(0)"
    login = ask.login()
    assert (ask("SELECT v FROM growing"), ask(epoch, "Asia/Tokyo")) == ([], ["1970-01-01 09:00:00"])
    ask.server.execute("INSERT INTO growing VALUES (1)")
    assert (ask("SELECT v FROM growing"), ask(epoch), ask.login()) == (["1"], ["1970-01-01 00:00:00"], login)
    assert ask.login(seconds=11) != login


def test_a_connection_that_erred_or_was_lost_is_replaced(ask):
    first = ask.login()
    with pytest.raises(CheckError, match="nowhere"):
        ask("SELECT v FROM nowhere")
    second = ask.login()
    ask.server.execute(f"SELECT pg_terminate_backend({second}, 5000)" if ask.is_postgres else f"KILL {second}")
    assert len({first, second, ask.login()}) == 3


def test_a_user_variable_does_not_reach_the_next_query(mariadb):
    with closing(Spare()) as spare:
        ask = Asker(mariadb, spare)
        assert (ask("SELECT @n := 1"), ask("SELECT @n")) == (["1"], [None])
