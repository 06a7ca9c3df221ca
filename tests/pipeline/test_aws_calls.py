"""Budgets of AWS calls. These are counts, so they hold on any machine."""

from collections import Counter

from tests.support import aws


def test_a_small_passing_scheduled_check_takes_at_most_25_calls(world, shop, mariadb):
    rule = shop.rule("SELECT 1 v", dimensions=[], metrics="v", trigger={"hourly_at": 5})
    source = {**mariadb.source, "password": mariadb.source.get("password", "")}
    world.apply(**shop.project(sources={"orders": source, "warehouse": source}, rules={"r": rule}))
    world.advance(minutes=10)  # the first run also warms the functions
    world.jump(minutes=55)
    world.calls.clear()
    world.tick()
    world.settle()
    calls = [
        call for call in world.calls if call != ("scheduler", "query")
    ]  # a tick makes those whether or not anything is due
    assert [run["status"] for run in world.list("rules/r/runs")] == ["passed"] * 2
    assert len(calls) <= 25, Counter(calls)


def test_a_tick_costs_what_is_due_and_nothing_for_what_is_not(world):
    def timers(names, due):
        for name in names:
            item = {"pk": {"S": "schedule#shop"}, "sk": {"S": str(name)}, "queue": {"S": "schedules"}}
            aws.client("dynamodb").put_item(
                TableName="Table", Item={**item, "shard": {"N": str(name % 8)}, "due": {"N": str(int(due))}}
            )
        world.calls.clear()
        return world.tick()["woken"], len(world.calls)

    assert timers([], 0) == timers(range(100), world.now.timestamp() + 3600) == (0, 8)
    assert timers(range(100, 300), world.now.timestamp()) == (200, 8 + 20)
    assert timers(range(300, 1300), world.now.timestamp()) == (1200, 8 + 120)
    operations = [operation for _, operation in world.calls]
    assert "query" in operations[operations.index("send_message_batch") :]  # it sends before it has read them all
