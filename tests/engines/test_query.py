import socket
from datetime import UTC, datetime

import pytest

from tests.support.database_servers import HOST
from tieout.checks.failure import CheckError
from tieout.engines.connection import Terms
from tieout.engines.query import RunningQuery
from tieout.engines.source import Source


def test_a_server_that_accepts_and_never_speaks_is_given_up_on():
    with socket.create_server((HOST, 0)) as silent:
        source = Source.parse({"engine": "mysql", "host": HOST, "port": silent.getsockname()[1]})
        terms = Terms(timeout_seconds=300, local_time=datetime.now(UTC), connect_seconds=0.1)
        with pytest.raises(CheckError, match="no answer") as raised, RunningQuery(source, "SELECT 1", terms) as query:
            list(query)
    assert raised.value.cause == "unreachable"
