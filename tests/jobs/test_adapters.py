"""Replays every sample in events/, and what differs from them."""

import gzip
import json
from base64 import b64encode
from datetime import timedelta

import pytest

from tests.support import aws
from tests.support.template import RESOURCES, ROOT

SAMPLES = {path.stem: json.loads(path.read_text()) for path in (ROOT / "events").glob("*.json")}
EXPECTED = {
    "job": ("42", "succeeded", "2027-01-03T00:00:00Z"),
    "glue": ("jr_1", "timed_out", None),
    "glue-delay": ("jr_2", "running", None),
    "step-functions": ("nightly-1", "failed", "2027-01-03T00:00:00Z"),
    "batch": ("b-1", "succeeded", "2027-01-03T00:00:00Z"),
    "emr": ("s-1", "succeeded", None),
    "emr-serverless": ("r-1", "canceled", None),
    "openlineage": ("00000000-0000-7000-8000-000000000001", "succeeded", "2027-01-03T00:00:00Z"),
}
MATCH = {
    **dict.fromkeys(["glue", "step_functions", "batch", "emr", "openlineage"], "load-orders"),
    "emr_serverless": "app-1",
}


@pytest.fixture
def job(world, shop):
    def apply(*notifications):
        rule = shop.rule(trigger={"jobs": "load_orders", "strength": "strong"})
        job = {"match": MATCH, "notifications": [{"to": "hook", **each} for each in notifications]}
        world.apply(**shop.project(jobs={"load_orders": job}, rules={"daily_orders": rule}))

    apply()
    return apply


def replay(world, name, **detail):
    if name == "openlineage":
        world.api("POST", "/api/v1/lineage", {**SAMPLES[name], **detail})
    else:
        world.queues.put("jobs", json.dumps({**SAMPLES[name], "detail": {**SAMPLES[name]["detail"], **detail}}))
    world.settle()
    return [
        attempt | {"run_id": run["run_id"]}
        for run in world.list("jobs/load_orders/runs")
        for attempt in run["attempts"]
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_becomes_one_attempt_however_often_it_comes(world, job, name):
    replay(world, name)
    assert [(each["run_id"], each["status"], each["business_time"]) for each in replay(world, name)] == [EXPECTED[name]]


@pytest.mark.parametrize("name", sorted(set(EXPECTED) - {"openlineage"}))
def test_the_templates_rules_let_a_sample_through(name):
    pattern = RESOURCES["JobEvents" if name == "job" else "AwsJobEvents"]["Properties"]["EventPattern"]
    assert all(SAMPLES[name][field] in values for field, values in pattern.items())


def test_the_other_samples_are_the_tick_and_what_tieout_publishes(world, job):
    assert set(SAMPLES) == {*EXPECTED, "tick", "check-finished", "gate-decided"}
    assert world.invoke("scheduler", SAMPLES["tick"])["woken"] == 0
    replay(world, "job")
    for name, event in zip(("check-finished", "gate-decided"), world.bus, strict=True):
        sample = {"type": SAMPLES[name]["detail-type"], "source": "tieout", **SAMPLES[name]["detail"]}
        ids = {field: event[field] for field in ("run_id", "correlation_id")}
        assert event == sample | ids


def test_a_redriven_execution_is_a_new_attempt(world, job):
    replay(world, "step-functions")
    replay(world, "step-functions", status="RUNNING", stopDate=None, redriveCount=1, redriveDate=1799060800000)
    assert world.gate("load_orders", "nightly-1")["state"] == "pending"
    attempts = replay(
        world, "step-functions", status="SUCCEEDED", stopDate=1799060900000, redriveCount=1, error=None, cause=None
    )
    assert [(each["attempt"], each["gate"]["state"], each["error"]) for each in attempts] == [
        (2, "open", None),
        (1, "blocked", "States.TaskFailed: The load step failed"),
    ]


@pytest.mark.parametrize(
    ("name", "detail", "statuses"),
    [
        ("batch", {"status": "RUNNABLE"}, []),
        ("batch", {"jobId": "b-1:0", "arrayProperties": {"index": 0}}, []),
        ("batch", {"status": "FAILED", "isTerminated": True}, ["canceled"]),
        ("batch", {"status": "FAILED", "statusReason": "Job attempt duration exceeded timeout"}, ["timed_out"]),
        ("emr", {"state": "INTERRUPTED"}, ["failed"]),
        ("emr-serverless", {"state": "SUCCESS"}, ["succeeded"]),
        ("glue", {"state": "STOPPED"}, ["canceled"]),
        ("step-functions", {"status": "SUCCEEDED", "input": '{"business_time": "whenever"}'}, ["running"]),
        ("step-functions", {"status": "ABORTED", "input": '{"business_time": "whenever"}'}, ["canceled"]),
    ],
)
def test_each_services_own_words(world, job, name, detail, statuses):
    assert [each["status"] for each in replay(world, name, **detail)] == statuses


def test_an_unmatched_name_is_offered_and_a_changed_match_takes_effect(world, job):
    assert replay(world, "glue", jobName="renamed") == []
    assert [(each["system"], each["name"]) for each in world.list("seen-jobs")] == [("glue", "renamed")]
    world.api("PUT", "jobs/load_orders", {"match": {"glue": "renamed"}})
    assert replay(world, "glue") == []
    assert len(replay(world, "glue", jobName="renamed")) == 1
    assert [each["name"] for each in world.list("jobs?q=NAMED")] == ["load_orders"]


def test_a_service_event_of_the_wrong_shape_is_set_aside(world, job):
    world.put_on_bus({"state": "FAILED"}, "aws.glue", "Glue Job State Change")
    assert world.list("rejected-events")[0]["reason"] == "detail.jobRunId: is required"


def test_glue_is_polled_for_starts_and_for_an_end_whose_event_was_lost(world, job, receiver):
    def list_runs(**request):
        aws.validate_request("glue", "get_job_runs", request)
        return {
            "JobRuns": [current, {"Id": "jr_old", "JobRunState": "FAILED", "StartedOn": world.now - timedelta(days=1)}]
        }

    current = {"Id": "jr_9", "JobRunState": "RUNNING", "StartedOn": world.now}
    world.stand_ins["get_job_runs"] = list_runs
    job({"when": "elapsed", "minutes": 5}, {"when": "finished"})
    world.advance(minutes=7)
    assert [(each["type"], each["run_id"]) for each in receiver.notices()] == [("job.elapsed", "jr_9")]
    current |= {"JobRunState": "SUCCEEDED", "CompletedOn": world.now}
    world.advance(minutes=2)
    replay(world, "glue", jobRunId="jr_9", state="SUCCEEDED")
    assert receiver.types() == ["job.elapsed", "job.finished"]


def test_openlineage_children_are_tasks_whose_counts_and_failed_tests_add_up(world, job, receiver):
    job(
        {"when": "records", "above": 2000, "message": "$TRANSFERRED_RECORD_COUNT$ $SUCCEEDED_TASK_NAMES$"},
        {"when": "quality_errors"},
    )
    parent = {
        "parent": {"run": {"runId": SAMPLES["openlineage"]["run"]["runId"]}, "job": SAMPLES["openlineage"]["job"]}
    }
    tests = [
        {
            "namespace": "w",
            "name": "orders",
            "inputFacets": {"dataQualityAssertions": {"assertions": [{"success": False}, {"success": True}]}},
        }
    ]
    for name in ("extract", "load"):
        child = {
            "job": {"namespace": "airflow", "name": f"load-orders.{name}"},
            "run": {"runId": name, "facets": parent},
            "inputs": tests * (name == "load"),
        }
        replay(world, "openlineage", **child)
        assert replay(world, "openlineage", **child, eventType="START")[0]["status"] == "running"
    assert receiver.requests == []
    replay(world, "openlineage", outputs=[])
    assert b"2400 extract, load" in [each.body for each in receiver.requests] and len(receiver.requests) == 2


def test_openlineage_may_be_gzipped_add_counts_later_or_have_no_run(world, job, receiver):
    job({"when": "records", "above": 1000})
    replay(world, "openlineage", outputs=[])
    later = b64encode(
        gzip.compress(
            json.dumps({**SAMPLES["openlineage"], "eventType": "OTHER", "eventTime": "2027-01-04T11:06:00Z"}).encode()
        )
    ).decode()
    world.api(
        "POST", "/api/v1/lineage", headers={"content-encoding": "gzip"}, raw={"body": later, "isBase64Encoded": True}
    )
    assert len(replay(world, "openlineage", run=None)) == 1 and receiver.types() == ["job.records"]
    assert (
        world.request("POST", "/api/v1/lineage", {**SAMPLES["openlineage"], "run": {}}).json["errors"][0]["field"]
        == "run.runId"
    )
    bomb = b64encode(gzip.compress(b" " * 6_000_000)).decode()
    assert (
        world.request(
            "POST", "/api/v1/lineage", headers={"content-encoding": "gzip"}, raw={"body": bomb, "isBase64Encoded": True}
        ).status
        == 413
    )


def test_openlineage_goes_only_into_the_tokens_project(world, job):
    other = world.api("POST", "/v1/tokens", {"name": "other", "project": "other", "role": "emitter"})["token"]
    world.api("POST", "/api/v1/lineage", SAMPLES["openlineage"], token=other)
    assert world.list("jobs/load_orders/runs") == []


def test_an_unknown_row_count_does_not_cost_an_openlineage_event(world, job):
    outputs = [{"namespace": "w", "name": "orders", "outputFacets": {"outputStatistics": {"rowCount": -1}}}]
    (attempt,) = replay(world, "openlineage", eventType="FAIL", outputs=outputs)
    assert (attempt["status"], attempt["records"]["transferred"]) == ("failed", None)


@pytest.mark.parametrize(
    ("facet", "dag_run", "day"),
    [
        ("airflowDagRun", {"run_type": "manual", "logical_date": "2026-12-20T00:00:00+00:00"}, "2026-12-20"),
        ("airflow", {"run_type": "manual", "execution_date": "2026-12-20T00:00:00+00:00"}, "2026-12-20"),
        ("airflow", {"run_type": "manual", "logical_date": None}, "2027-01-04"),
        ("airflow", {"run_type": "dataset_triggered", "logical_date": "2026-12-20T00:00:00+00:00"}, "2027-01-04"),
    ],
)
def test_an_airflow_run_triggered_by_hand_is_of_its_logical_date(world, job, facet, dag_run, day):
    facets = {"nominalTime": {"nominalStartTime": "2027-01-04T11:00:00+00:00"}, facet: {"dagRun": dag_run}}
    (attempt,) = replay(world, "openlineage", run={"runId": "by-hand", "facets": facets})
    assert attempt["business_time"].startswith(day)
