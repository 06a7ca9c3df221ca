"""Here, not with the other examples, because it needs Spark."""

import re

from tests.support.guides import Guide, addresses
from tests.support.stack import eventually


def test_exactly_the_wrong_days_block_and_chat_is_not_flooded(mariadb, hive, stack, receiver, tmp_path):
    environment = addresses(SHOP=mariadb, LAKE=hive) | stack.environment | {"CHAT_URL": receiver.url}
    guide = Guide("backfill", tmp_path, environment | {"TIEOUT_PROJECT": "backfill"})
    gates = re.findall(r"run 2026-(\S+) is (\w+)", guide.follow(0, {"--set-up 90": "--set-up 5"}).stdout)
    assert gates == [
        ("10-02", "open"),
        ("10-03", "blocked"),
        ("10-04", "open"),
        ("10-05", "open"),
        ("10-06", "blocked"),
    ]

    def gathered():
        return [each for each in stack.api("GET", "backfill/deliveries")["items"] if "gathered" in str(each["detail"])]

    eventually(gathered)
    assert sum(b"Data differs" in each.body for each in receiver.taken()) == 1
    assert len(receiver.taken()) <= 5  # three notices, the alert, and by now perhaps the two that were gathered
    again = guide.follow(1, {"2026-12-29": "2026-10-05"})
    assert (again.returncode, again.stdout.count("is open"), again.stdout.splitlines()[-1]) == (0, 2, "5 of 5 agree")
