import json

import pytest

from tieout.channels.template import JOB_VARIABLES


@pytest.fixture
def notify(world, shop):
    def apply(*notifications, kind="transfer", rules=None, **job):
        to_hook = [{"to": "hook", **each} for each in notifications]
        world.apply(**shop.project(jobs={"load": {"kind": kind, "notifications": to_hook, **job}}, rules=rules))

    return apply


@pytest.mark.parametrize(
    ("event", "fired"),
    [
        ({"status": "started"}, []),
        ({"status": "succeeded"}, ["job.finished"]),
        ({"status": "canceled"}, ["job.finished"]),
        ({"status": "skipped"}, ["job.finished"]),
        ({"status": "FAILED"}, ["job.failed", "job.finished"]),
        ({"status": "timed_out"}, ["job.failed", "job.finished"]),
        ({"status": "failed", "will_retry": True}, ["job.finished"]),
    ],
)
def test_ends_fire_once_an_attempt_however_often_they_come(world, notify, receiver, event, fired):
    notify({"when": "finished"}, {"when": "failed"})
    for _ in range(2):
        assert world.report(**event, time="2027-01-04T11:00:00Z") == 1
    assert sorted(receiver.types()) == fired
    world.report(**event, attempt=2)
    assert len(receiver.requests) == 2 * len(fired)


def test_a_failure_that_comes_after_its_reruns_success_is_still_told(world, notify, receiver):
    notify({"when": "failed"})
    world.report("succeeded", time="2027-01-04T11:00:00Z")
    world.report("failed", time="2027-01-04T10:00:00Z", error="disk full")
    assert ([each["error"] for each in receiver.notices()], world.gate()["state"]) == (["disk full"], "open")


@pytest.mark.parametrize(
    ("condition", "records", "fires"),
    [
        ({"below": 1}, {"transferred": 0}, True),
        ({"below": 1}, {"transferred": 1}, False),
        ({"below": 1}, {"skipped": 0}, False),
        ({"below": 1}, None, False),
        ({"count": "skipped", "above": 10}, {"transferred": 99, "skipped": 10}, False),
        ({"count": "skipped", "above": 10}, {"skipped": "11"}, True),
    ],
)
def test_record_limits_are_strict_and_a_missing_count_is_not_zero(world, notify, receiver, condition, records, fires):
    notify({"when": "records", **condition})
    world.report("succeeded", records=records)
    assert receiver.types() == ["job.records"] * fires
    assert (world.get("jobs/load/runs/42")["attempts"][0]["records"]["transferred"] is None) == (
        "transferred" not in (records or {})
    )


def test_elapsed_fires_once_and_only_for_a_job_that_has_not_ended(world, notify, receiver):
    notify({"when": "elapsed", "minutes": 30, "message": "{{ JOB_ID }} {{ JOB_STATUS }}"})
    world.report("started", run_id="slow")
    world.report("started", run_id="quick")
    world.report("succeeded", run_id="late start", time="2027-01-04T11:59:00Z")
    world.report("started", run_id="late start", time="2027-01-04T09:00:00Z")
    world.advance(minutes=29)
    world.report("succeeded", run_id="quick")
    assert receiver.requests == []
    world.advance(hours=3)
    assert [(each.body, f"{each.at:%H:%M:%S}") for each in receiver.requests] == [(b"slow running", "12:30:30")]


def test_quality_errors_come_from_the_event_or_a_weak_rule_once(world, notify, shop, receiver):
    weak = shop.rule(trigger={"jobs": "load"}, alert=None)
    notify({"when": "quality_errors"}, rules={"a": weak, "b": weak})
    world.report("succeeded", run_id="clean", quality_errors=0)
    world.report("failed", run_id="failed", quality_errors=3)
    world.report("succeeded", run_id="reported", quality_errors=3)
    shop.spoil()
    world.report("succeeded", run_id="checked")
    assert [(each["run_id"], each["quality_errors"], len(each["failed_rules"])) for each in receiver.notices()] == [
        ("reported", 3, 0),
        ("checked", None, 1),
    ]


def test_a_schema_change_is_reported_or_found_and_names_its_columns(world, notify, receiver):
    notify({"when": "schema_changed"})
    world.report("succeeded", run_id="1", schema_changes=[{"column": "coupon", "change": "added"}], attempt=1)
    world.report("succeeded", run_id="1", schema_changes=[{"column": "coupon", "change": "added"}], attempt=1)
    world.report("succeeded", run_id="2", schemas={"orders": {"id": "int", "note": "text"}})
    world.report("succeeded", run_id="3", schemas={"orders": {"note": "text", "id": "int"}})
    world.report("succeeded", run_id="4", schemas={"orders": {"id": "bigint", "tax": "decimal"}})
    world.report("succeeded", run_id="late", schemas={"orders": {"id": "int"}}, time="2027-01-01")
    assert [
        {change["column"]: change["change"] for change in each["schema_changes"]} for each in receiver.notices()
    ] == [
        {"coupon": "added"},
        {"orders.id": "int → bigint", "orders.note": "removed", "orders.tax": "added"},
    ]


@pytest.mark.parametrize(
    ("event", "is_missing"),
    [
        (None, True),
        ({"status": "failed", "time": "2027-01-05T05:00"}, True),
        ({"time": "2027-01-05T05:00"}, False),
        ({"time": "2027-01-04T23:00"}, False),
        ({"time": "2027-01-04T12:30"}, True),  # a late or repeated run of the day before
        ({"time": "2027-01-04T12:30", "business_time": "2027-01-03"}, True),
        ({"time": "2027-01-05T05:00", "business_time": "2027-01-04"}, False),
        ({"time": "2027-01-05T05:00", "business_time": "2027-01-05"}, False),
        ({"time": "2027-01-05T05:00", "business_time": "2027-01-03"}, True),  # a backfill
    ],
)
def test_missing_fires_when_no_current_success_came_by_the_deadline(world, notify, receiver, event, is_missing):
    notify({"when": "missing", "by": "0 6 * * *", "message": "{{ JOB_NAME }} {{ JOB_STATUS }}"})
    world.advance(hours=17, minutes=30)
    if event:
        world.report(**{"status": "succeeded", **event})
    world.advance(hours=12)
    assert [(each.body, f"{each.at:%d %H:%M}") for each in receiver.requests] == [
        (b"load missing", "05 06:00")
    ] * is_missing


def test_missing_goes_on_each_period_until_the_job_is_deleted(world, notify, receiver):
    notify({"when": "missing", "by": "0 6 * * 1-5"}, timezone="Asia/Tokyo")
    world.advance(days=7)
    assert [each["deadline"][8:16] for each in receiver.notices()] == [f"{day:02}T06:00" for day in (5, 6, 7, 8, 11)]
    world.api("DELETE", "jobs/load")
    world.advance(days=2)
    assert len(receiver.requests) == 5 and not [item for item in world.items() if "due" in item]


@pytest.mark.parametrize(("kind", "status"), [("transfer", "failed"), ("datamart", "failed"), ("workflow", "error")])
def test_every_variable(world, notify, receiver, kind, status):
    notify({"when": "failed", "message": json.dumps({name: f"{{{{ {name} }}}}" for name in JOB_VARIABLES})}, kind=kind)
    tasks = [
        *({"name": f"t{n}", "status": "succeeded"} for n in range(6)),
        {"name": "bad", "status": "Timed out"},
        {"name": "next", "status": "running"},
        {"name": "s", "status": "skipped"},
    ]
    error = 'line "one"\n\\ {{ JOB_ID }}'
    world.report(
        "timed_out",
        tasks=tasks,
        error=error,
        records={"transferred": 7},
        business_time="2026/12/31",
        url="https://jobs.example/42",
    )
    assert receiver.notices() == [
        {
            "JOB_ID": "42",
            "JOB_NAME": "load",
            "JOB_STATUS": status,
            "JOB_URL": "https://jobs.example/42",
            "JOB_ERROR": error,
            "TRANSFERRED_RECORD_COUNT": "7",
            "SKIPPED_RECORD_COUNT": "null",
            "BUSINESS_TIME": "2026-12-31T00:00:00+00:00",
            "ALL_TASK_COUNT": "9",
            "ALREADY_COMPLETED_TASK_COUNT": "8",
            "SUCCEEDED_TASK_COUNT": "6",
            "ERROR_TASK_COUNT": "1",
            "CANCELED_TASK_COUNT": "0",
            "ALREADY_COMPLETED_TASK_NAMES": "t0, t1, t2, t3, t4",
            "SUCCEEDED_TASK_NAMES": "t0, t1, t2, t3, t4",
            "ERROR_TASK_NAMES": "bad",
            "CANCELED_TASK_NAMES": "none",
        }
    ]


@pytest.mark.parametrize(
    "time",
    [
        "2027-01-04T11:00:00Z",
        "2027-01-04 11:00",
        "2027-01-04t20:00:00.000+09:00",
        "2027/1/4 11:00:00 UTC",
        "20270104T110000Z",
        "2027010411",
        202701041100,
        "20270104110000",
        1799060400,
        1799060400000,
        1799060400.0,
    ],
)
def test_the_usual_spellings_of_a_time_are_one_time(world, notify, time):
    notify()
    world.report("Succeeded", run_id=42, time=time)
    assert world.get("jobs/load/runs/42")["attempts"][0]["ended_at"] == "2027-01-04T11:00:00Z"


@pytest.mark.parametrize(
    ("fields", "status", "says"),
    [
        ({"status": "done"}, 422, "status: unknown status"),
        ({"run_id": None}, 422, "run_id: is required"),
        ({"time": "01/02/2027"}, 422, "year first"),
        ({"records": {"transfered": 1}}, 422, "did you mean 'transferred'"),
        ({"records": {"transferred": -1}}, 422, "records.transferred"),
        ({"url": "javascript:alert(1)"}, 422, "url: must be an http"),
        ({"project": "other"}, 422, "project: is not the project in the path"),
        ({"error": "x" * 300_000}, 413, "256 KB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_event_names_its_field_and_from_the_bus_is_set_aside(world, notify, fields, status, says):
    notify()
    event = {"project": "shop", "job": "load", "run_id": "42", "status": "failed", **fields}
    refused = world.request("POST", "job-events", event)
    assert (refused.status, says in refused.json["detail"]) == (status, True)
    assert world.list("jobs/load/runs") == []
    if "project" not in fields:
        world.put_on_bus(event)
        (rejected,) = world.list("rejected-events")
        assert says in rejected["reason"] and rejected["claimed"]["job"] == "load"
    assert world.queues.dead == []


def test_an_unknown_jobs_events_are_cheap_to_drop_and_its_name_is_offered(world, notify):
    notify()
    event = {"project": "shop", "job": "new_job", "run_id": "1", "status": "started"}
    assert world.request("POST", "job-events", event).status == 404
    calls = len(world.calls)
    world.put_on_bus(event)
    assert [operation for _, operation in world.calls[calls:]] == ["batch_get_item", "get_item"]
    assert [(each["system"], each["name"]) for each in world.list("seen-jobs")] == [("event", "new_job")]


def test_a_notification_to_someone_who_lost_their_contact_fails_visibly_and_can_be_sent_again(world, shop):
    primary = {"phone": "+15555550100"}
    job = {"notifications": [{"when": "failed", "to": {"user": "primary", "via": "sms"}}]}
    world.apply(users={"primary": primary}, jobs={"load": job})
    world.api("PUT", "users/primary", {})
    world.report("failed")
    (failed,) = world.list("deliveries?status=failed")
    world.api("PUT", "users/primary", primary)
    world.api("POST", f"deliveries/{failed['id']}/resend")
    world.settle()
    assert len(world.texts()) == 1


def test_deadlines_move_with_the_projects_zone(world, notify, receiver):
    notify({"when": "missing", "by": "0 6 * * *"})
    world.api("PUT", "/v1/projects/shop", {"timezone": "Asia/Tokyo"})
    world.advance(days=1)
    assert [each["deadline"] for each in receiver.notices()] == ["2027-01-05T06:00:00+09:00"]


@pytest.mark.parametrize(
    "flaw", [{"url": "s3://logs/1"}, {"duration": 12}, {"time": "noon"}, {"error": {"Cause": "disk"}}]
)
def test_a_flaw_in_a_detail_on_the_bus_does_not_cost_a_failures_notice(world, notify, receiver, flaw):
    notify({"when": "failed"})
    world.put_on_bus({"project": "shop", "job": "load", "run_id": "42", "status": "failed", **flaw})
    assert receiver.types() == ["job.failed"]
