from datetime import timedelta
from importlib import import_module

import pytest

from tests.support.guides import Guide, addresses
from tieout_cli.config_file import ConfigFile

replicate = import_module("examples.lagging-replica.replicate")


@pytest.fixture
def environment(mariadb, second_mariadb, receiver):
    return addresses(PRIMARY=mariadb, REPLICA=second_mariadb) | {"CHAT_URL": receiver.url}


def test_lag_and_a_stall_alert_nobody_but_the_lost_row_does(world, receiver, environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    world.apply(**ConfigFile(replicate.CONFIG).data | {"project": "shop"})
    start, writer = world.now, replicate.Writer(world.now)
    for second in range(10, 15 * 60, 10):
        writer.work_until(second)
        world.advance(seconds=10)
    ended = [run for run in world.list("rules/orders_copied/runs") if run["finished_at"]]
    [failed] = [run for run in ended if run["status"] != "passed"]
    assert [(each["kind"], each["key"]) for each in failed["differences"]] == [("only_in_source", {"id": "300"})]
    assert {bool(run["rechecks"]) for run in ended if run is not failed} == {True, False}
    [message] = receiver.taken()
    assert b"300" in message.body and message.at > start + timedelta(seconds=replicate.LOST_ORDER)


def test_the_guides_commands_work(stack, environment, tmp_path):
    done = Guide("lagging-replica", tmp_path, environment | stack.environment).follow(0, {"minutes 15": "minutes 0.01"})
    assert (done.returncode, "+ rule orders_copied" in done.stdout, "loses order 300" in done.stdout) == (0, True, True)
