from datetime import UTC, datetime

import pytest

from tests.support.world import Killed


def business_times(world, rule="r"):
    return sorted(run["business_time"] for run in world.list(f"rules/{rule}/runs?limit=200"))


def test_a_minute_rule_fires_by_itself_once_a_slot(world, shop):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"every_minutes": 1})}))
    world.advance(minutes=3)
    assert business_times(world) == [f"2027-01-04T12:0{minute}:00Z" for minute in (0, 1, 2)]
    assert [run["created_at"] for run in world.list("rules/r/runs")][-1] == "2027-01-04T12:01:00Z"


def test_two_schedulers_in_one_minute_start_one_run(world, shop):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"every_minutes": 5})}))
    world.jump(minutes=5)
    calls = len(world.calls)
    assert world.tick()["woken"] == world.tick()["woken"] == 1
    assert {operation for _, operation in world.calls[calls:]} == {"query", "send_message_batch"}
    world.settle()
    assert business_times(world) == ["2027-01-04T12:00:00Z"]


@pytest.mark.parametrize(
    ("trigger", "runs", "latest"),
    [
        ({"every_minutes": 5}, 1, "2027-01-07T11:55:00Z"),
        ({"cron": "*/10 * * * *"}, 1, "2027-01-07T11:50:00Z"),
        ({"hourly_at": 15}, 24, "2027-01-07T10:00:00Z"),
        ({"daily_at": "06:00"}, 1, "2027-01-06T00:00:00Z"),
        ({"cron": "0 6 * * 2"}, 1, "2026-12-28T00:00:00Z"),
    ],
)
def test_after_an_outage_only_recent_slots_are_run(world, shop, trigger, runs, latest):
    world.apply(**shop.project(rules={"r": shop.rule(trigger=trigger)}))
    world.jump(days=3)
    world.advance(seconds=1)
    assert (len(business_times(world)), business_times(world)[-1]) == (runs, latest)


@pytest.mark.parametrize("stop", ["disable", "delete"])
def test_a_stopped_rule_has_no_timer(world, shop, stop):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"every_minutes": 1})}))
    world.api("POST", "rule-batches", {"action": stop, "names": ["r"]})
    world.advance(minutes=5)
    assert not [item for item in world.items() if "due" in item or item["pk"]["S"].startswith("run#")]


def test_an_edit_does_not_skip_a_slot_that_is_due(world, shop):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"hourly_at": 1})}))
    world.jump(minutes=1)
    world.api("PUT", "rules/r", shop.rule(trigger={"hourly_at": 1}, description="edited"))
    world.advance(seconds=1)
    assert business_times(world) == ["2027-01-04T11:00:00Z"]


def test_changing_the_projects_zone_moves_its_schedules(world, shop):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"daily_at": "06:00"})}))
    world.api("PUT", "/v1/projects/shop", {"timezone": "Asia/Tokyo"})
    world.advance(hours=23)
    (run,) = world.list("rules/r/runs")
    assert datetime.fromisoformat(run["created_at"]) == datetime(2027, 1, 4, 21, tzinfo=UTC)
    assert run["business_time"] == "2027-01-04T00:00:00+09:00"


def test_a_delay_checks_a_period_once_it_has_had_time_to_arrive(world, shop):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"every_minutes": 5}, delay_minutes=2)}))
    world.advance(minutes=7)
    (run,) = world.list("rules/r/runs")
    assert (run["business_time"], run["queries"]["source"]["started_at"]) == (
        "2027-01-04T12:00:00Z",
        "2027-01-04T12:07:00Z",
    )
    world.jump(minutes=3)
    assert world.run("r")["business_time"] == "2027-01-04T12:00:00Z"


def test_a_new_zone_and_a_new_time_that_are_the_same_instant_keep_the_slot(world, shop):
    for zone, clock in (("UTC", "13:00"), ("Asia/Tokyo", "22:00")):
        world.apply(**shop.project(timezone=zone, rules={"r": shop.rule(trigger={"daily_at": clock})}))
    world.advance(hours=23)
    assert [run["created_at"] for run in world.list("rules/r/runs")] == ["2027-01-04T13:00:00Z"]


def test_a_run_that_a_dead_scheduler_still_owed_is_started_after_an_edit(world, shop):
    def die_after_writing(_function, operation, call):
        answer = call()
        if operation == "update_item":
            raise Killed
        return answer

    world.apply(**shop.project(rules={"r": shop.rule(trigger={"hourly_at": 1})}))
    world.around_call = die_after_writing
    world.advance(seconds=31)
    world.around_call = lambda _function, _operation, call: call()
    world.queues.waiting.clear()
    world.api("PUT", "rules/r", shop.rule(trigger={"cron": "0 0 1 1 *"}))
    world.advance(minutes=3)
    assert business_times(world) == ["2027-01-04T11:00:00Z"]
