import csv
import json
import random
from io import StringIO

import pytest

from tests.support import aws
from tests.support.world import Killed, logged_lines

MANY = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 5000) SELECT k, {} v FROM n"


@pytest.fixture
def daily(world, shop):
    world.apply(**shop.project(timezone="Asia/Tokyo", rules={"daily": shop.rule()}))


def test_a_passing_run_tells_the_bus_and_nobody_else(world, daily, receiver):
    run = world.run("daily")
    assert (run["status"], run["groups"]["matched"]) == ("passed", 2)
    assert (run["business_time"], run["business_time_assumed"]) == ("2027-01-03T00:00:00+09:00", True)
    assert [(event["type"], event["source"], event["status"]) for event in world.bus] == [
        ("Check Finished", "tieout", "passed")
    ]
    assert receiver.requests == []


def test_a_failed_run_sends_one_alert_that_holds_the_run(world, daily, shop, receiver):
    shop.spoil()
    run = world.run("daily", business_time="2026-12-31")
    assert run["differences"] == [
        {"kind": "different", "key": {"region": "east"}, "metric": "total", "source": "10", "target": "11", "diff": "1"}
    ]
    assert "'2026-12-31'" in run["queries"]["source"]["sql"]
    world.advance(hours=3)
    (notice,) = receiver.notices()
    assert (notice["type"], notice["test"], notice["owner"]) == ("check.failed", False, "admin")
    assert notice["run"].items() <= run.items()
    assert notice["alert_id"] == world.list("alerts")[0]["id"]
    assert "east" not in json.dumps(world.bus)


def test_an_erring_run_alerts_and_says_which_side(world, daily, shop, receiver):
    shop.execute("warehouse", "DROP TABLE orders")
    run = world.run("daily")
    assert run["status"] == "error"
    assert "target" in run["error"] and "no such table" in run["error"]
    assert receiver.types() == ["check.error"]


def test_a_wrong_password_is_an_error_that_does_not_show_it(world, shop, receiver, mariadb):
    world.apply(
        **shop.project(sources={"orders": {**mariadb.source, "password": "not-the-password"}}, rules={"r": shop.rule()})
    )
    run = world.run("r")
    assert run["status"] == "error" and "denied" in run["error"]
    assert receiver.types() == ["check.error"]
    assert "not-the-password" not in json.dumps([run, receiver.notices(), world.items()])


def test_a_trial_is_recorded_on_a_disabled_rule_and_tells_nobody(world, shop, receiver):
    world.apply(**shop.project(rules={"off": shop.rule(enabled=False)}))
    shop.spoil()
    assert world.request("POST", "rules/off/runs").status == 409
    run = world.run("off", trial=True)
    assert (run["status"], run["trial"]) == ("failed", True)
    assert [each["id"] for each in world.list("rules/off/runs")] == [run["id"]]
    assert (receiver.requests, world.bus, world.list("alerts")) == ([], [], [])


def test_an_unsaved_rule_can_be_tried(world, daily, shop):
    started = world.api("POST", "trial-runs", {"rule": shop.rule(), "at": "2026-12-31"})
    world.settle()
    assert world.get(f"runs/{started['id']}")["status"] == "passed"
    refused = world.request("POST", "trial-runs", {"rule": shop.rule("DELETE FROM orders")})
    assert (refused.status, refused.json["errors"][0]["field"]) == (422, "rule.source.sql")


def test_an_edit_midway_does_not_change_a_run(world, daily, shop):
    started = world.api("POST", "rules/daily/runs")
    world.api("PUT", "rules/daily", shop.rule("SELECT nothing FROM nowhere"))
    world.settle()
    assert world.get(f"runs/{started['id']}")["status"] == "passed"


def test_an_idempotency_key_starts_one_run(world, daily):
    ids = {world.api("POST", "rules/daily/runs", headers={"idempotency-key": "k"})["id"] for _ in range(2)}
    assert len(ids) == len(world.list("rules/daily/runs")) == 1


def test_large_results_go_through_the_bucket_and_all_differences_can_be_downloaded(world, shop):
    rule = shop.rule(MANY.format("k"), dimensions="k", metrics="v")
    rule["target"]["sql"] = MANY.format("k + (k % 10 = 0)")
    world.apply(**shop.project(rules={"many": rule}))
    run = world.run("many")
    assert (run["groups"]["total"], run["groups"]["different"], len(run["differences"])) == (5000, 500, 100)
    keys = [each["Key"] for each in aws.client("s3").list_objects_v2(Bucket="bucket")["Contents"]]
    assert sum(key.startswith("rows/") for key in keys) == 2
    location = world.request("GET", f"runs/{run['id']}/differences.csv").headers["location"]
    (key,) = (key for key in keys if key in location)
    content = aws.client("s3").get_object(Bucket="bucket", Key=key)["Body"].read().decode("utf-8-sig")
    assert len(list(csv.DictReader(StringIO(content)))) == 500


def test_rows_that_were_cut_short_in_the_bucket_never_pass(world, shop):
    world.apply(**shop.project(rules={"many": shop.rule(MANY.format("k"), dimensions="k", metrics="v")}))
    world.paused.add("compare")
    run = world.run("many")
    for each in aws.client("s3").list_objects_v2(Bucket="bucket", Prefix="rows/")["Contents"]:
        content = aws.client("s3").get_object(Bucket="bucket", Key=each["Key"])["Body"].read()
        aws.client("s3").put_object(Bucket="bucket", Key=each["Key"], Body=content[: len(content) // 2])
    world.paused.clear()
    world.settle()
    assert world.get(f"runs/{run['id']}")["status"] == "error"


@pytest.mark.parametrize(("letters", "in_bucket"), [(1, False), (20_000, True)])
def test_a_large_record_is_compressed_or_else_kept_in_the_bucket(world, shop, letters, in_bucket):
    chance = random.Random(1)
    queries = {
        side: {
            "use": "orders",
            "sql": "SELECT 1 v -- " + "".join(chr(0x4E00 + chance.randrange(letters)) for _ in range(21_000)),
        }
        for side in ("source", "target")
    }
    world.apply(**shop.project(rules={"long": {**queries, "metrics": "v"}}))
    run = world.run("long")
    assert (run["status"], run["queries"]["target"]["sql"]) == ("passed", queries["target"]["sql"])
    assert ["M" in item["body"] for item in world.items() if item["pk"]["S"] in ("run#shop", "rule#shop")] == [
        in_bucket
    ] * 2


def test_results_are_kept_for_the_retention_period_and_rules_for_good(world, daily):
    run = world.run("daily")
    world.jump(days=89)
    assert [each["id"] for each in world.list("rules/daily/runs")] == [run["id"]]
    world.jump(days=2)
    assert (world.list("rules/daily/runs"), world.request("GET", f"runs/{run['id']}").status) == ([], 404)
    world.run("daily")
    assert len(world.list("rules/daily/results")) == 1


def test_one_correlation_id_leads_from_a_jobs_event_to_its_deliveries(world, shop):
    job = {"notifications": [{"when": "finished", "to": "hook"}]}
    world.apply(**shop.project(jobs={"load": job}, rules={"r": shop.rule(trigger={"jobs": "load"})}))
    shop.spoil()
    with logged_lines() as lines:
        world.report("succeeded")
    assert {line["message"] for line in lines} >= {
        "gate decided",
        "side read",
        "run compared",
        "alert decided",
        "delivery attempted",
    }
    assert len({each["correlation_id"] for each in (*lines, *world.bus, *world.list("deliveries"))}) == 1


def test_a_source_never_has_more_lanes_than_its_limit(world, shop):
    project = shop.project(rules={"r": shop.rule()})
    project["sources"]["orders"]["max_concurrent_queries"] = 2
    world.apply(**project)
    for _ in range(30):
        world.api("POST", "rules/r/runs")
    lanes = {
        side: {each.lane for each in world.queues.waiting if f'"{side}"' in each.body} for side in ("source", "target")
    }
    assert (len(lanes["source"]), len(lanes["target"])) == (2, 4)
    assert not lanes["source"] & lanes["target"]


def test_waiting_for_a_lane_is_not_counted_against_the_query(world, daily):
    world.paused.add("queries")
    run = world.run("daily")
    world.advance(hours=2)
    assert world.get(f"runs/{run['id']}")["status"] == "queued"
    world.paused.clear()
    world.settle()
    assert world.get(f"runs/{run['id']}")["status"] == "passed"


def test_the_watchdog_asks_again_for_a_query_whose_message_was_lost(world, daily):
    run = world.api("POST", "rules/daily/runs")
    world.queues.waiting.clear()
    world.advance(minutes=4)
    assert world.get(f"runs/{run['id']}")["status"] == "passed"


@pytest.mark.parametrize(
    ("dies", "minutes", "says"), [(True, 8, "never reported back"), (False, 6 * 60 + 21, "six hours")]
)
def test_the_watchdog_ends_a_lost_run_as_an_error_that_alerts(world, daily, receiver, monkeypatch, dies, minutes, says):
    def die(*_):
        raise Killed

    monkeypatch.setattr("tieout.checks.query_step.read_side", die)
    world.paused |= set() if dies else {"queries"}
    run = world.run("daily")
    world.advance(minutes=minutes)
    ended = world.get(f"runs/{run['id']}")
    assert ended["status"] == "error" and says in ended["error"]
    assert receiver.types() == ["check.error"]


@pytest.mark.parametrize("sql", [MANY.format("k"), "SELECT 1 k, 1 v"], ids=["large", "small"])
def test_a_comparison_that_keeps_killing_its_function_ends_as_an_error(world, shop, monkeypatch, sql):
    def die(*_):
        raise Killed

    monkeypatch.setattr("tieout.checks.compare_step.compare", die)
    world.apply(**shop.project(rules={"many": shop.rule(sql, dimensions="k", metrics="v")}))
    run = world.run("many")
    world.advance(minutes=30)
    assert "cut off 3 times" in world.get(f"runs/{run['id']}")["error"]


@pytest.mark.parametrize("queue", ["schedules", "queries", "compare", "alerts", "jobs", "http"])
@pytest.mark.parametrize("body", ["{not json", '{"type": "wake", "kind": "token", "project": "shop", "id": "x"}', "[]"])
def test_a_poison_message_becomes_a_dead_letter_and_the_rest_go_on(world, daily, shop, receiver, queue, body):
    shop.spoil()
    world.queues.put(queue, body)
    assert world.run("daily")["status"] == "failed"
    assert [each.body for each in world.queues.dead] == [body]
    assert receiver.types() == ["check.failed"]


def test_a_recheck_gives_lagging_data_time_to_arrive(world, shop, receiver):
    world.apply(**shop.project(rules={"r": shop.rule(recheck={"times": 2, "after_minutes": 3})}))
    shop.spoil()
    lagging = world.run("r")
    assert lagging["status"] not in ("passed", "failed", "error")
    shop.mend()
    world.advance(minutes=3, seconds=1)
    assert (world.get(f"runs/{lagging['id']}")["status"], receiver.requests) == ("passed", [])
    shop.spoil()
    lost = world.run("r")
    world.advance(minutes=7)
    assert (world.get(f"runs/{lost['id']}")["rechecks"], receiver.types()) == (2, ["check.failed"])


def test_sqlite_is_refused_in_a_real_deployment_also_if_it_was_saved(world, daily, shop):
    del world.environment["TIEOUT_LOCAL_GATEWAY"]
    refused = world.request("POST", "apply", shop.project())
    assert (refused.status, refused.json["errors"][0]["field"]) == (422, "sources.orders.engine")
    assert "only to `tieout check`" in world.run("daily")["error"]


def test_a_source_can_be_tested_and_previewed(world, daily):
    assert world.api("POST", "sources/orders/test")["ok"]
    answer = world.api("POST", "sources/orders/preview", {"sql": "SELECT '${DATE}' day, 2 n", "at": "2026-12-31"})
    assert [column["name"] for column in answer["preview"]["columns"]] == ["day", "n"]
    assert answer["preview"]["rows"] == [["2026-12-31", "2"]]
    refused = world.api("POST", "sources/orders/preview", {"sql": "DROP TABLE orders"})
    assert not refused["ok"] and world.run("daily")["status"] == "passed"
