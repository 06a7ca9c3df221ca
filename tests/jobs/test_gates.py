import json

import pytest

from tests.support import aws
from tests.support.world import Killed
from tieout.checks.failure import CheckError


@pytest.fixture
def link(world, shop):
    """Applies the job `load` and, for each keyword, a rule of that name with those trigger fields."""

    def apply(job=None, **triggers):
        rules = {name: shop.rule(trigger={"jobs": ["load"], **trigger}) for name, trigger in triggers.items()}
        world.apply(**shop.project(timezone="Asia/Tokyo", jobs={"load": job or {}}, rules=rules))

    return apply


STRONG = {"strength": "strong"}
PATIENT = {"strength": "strong", "pass_after_minutes": 30}


def decisions(world):
    return [(event["attempt"], event["state"]) for event in world.bus if event["type"] == "Gate Decided"]


def test_a_gate_is_pending_until_its_strong_rules_pass(world, link):
    link(strong=STRONG, weak={})
    assert world.gate()["state"] == "pending"
    world.report("started")
    world.paused.add("queries")
    world.report("succeeded", business_time="2026-12-31")
    assert (world.gate()["state"], world.gate()["reasons"]) == ("pending", ["rule strong is running"])
    world.paused.clear()
    world.settle()
    assert (world.gate()["state"], decisions(world)) == ("open", [(1, "open")])
    (run,) = world.list("rules/weak/runs")
    assert (run["business_time"], run["business_time_assumed"]) == ("2026-12-31T00:00:00+09:00", False)


@pytest.mark.parametrize("trigger", [STRONG, PATIENT])
@pytest.mark.parametrize("damage", ["DELETE FROM orders WHERE region = 'east'", "DROP TABLE orders"])
def test_a_strong_rule_that_fails_or_errs_blocks_for_good(world, link, shop, receiver, trigger, damage):
    link(r=trigger)
    shop.execute("warehouse", damage)
    world.report("succeeded")
    world.advance(hours=4)
    assert (world.gate()["state"], decisions(world), len(receiver.notices())) == ("blocked", [(1, "blocked")], 1)
    assert [each["run_id"] for each in world.list("blocked-gates")] == ["42"]


def test_a_strong_rule_requires_rows(world, link, shop):
    link(r=STRONG)
    for name in shop.paths:
        shop.execute(name, "DELETE FROM orders")
    world.report("succeeded")
    assert world.gate()["state"] == "blocked"


def test_with_no_strong_rule_it_opens_at_once_and_a_weak_one_only_alerts(world, link, shop, receiver):
    link(weak={}, off=STRONG)
    world.api("POST", "rule-batches", {"action": "disable", "names": ["off"]})
    shop.spoil()
    world.api("POST", "job-events", {"job": "load", "run_id": "42", "status": "succeeded"})
    assert world.gate()["state"] == "open"
    world.settle()
    assert (world.gate()["state"], receiver.types()) == ("open", ["check.failed"])


@pytest.mark.parametrize("status", ["failed", "timed_out", "canceled", "skipped"])
def test_a_job_that_did_not_succeed_is_blocked_and_starts_no_rule(world, link, status):
    link(r=STRONG)
    world.report(status)
    assert (world.gate()["state"], world.list("rules/r/runs")) == ("blocked", [])


def test_a_rule_that_hangs_opens_the_gate_only_at_its_deadline_and_still_reports(world, link, shop, receiver):
    link(r=PATIENT)
    shop.spoil()
    world.paused.add("queries")
    world.report("succeeded")
    world.advance(minutes=29, seconds=59)
    assert world.gate()["state"] == "pending"
    world.advance(seconds=2)
    assert (world.gate()["state"], receiver.types()) == ("open", ["gate.timed_out"])
    world.paused.clear()
    world.settle()
    assert (world.gate()["state"], receiver.types()[1:], decisions(world)) == ("open", ["check.failed"], [(1, "open")])


def test_a_deadline_of_zero_lets_the_data_go_at_once(world, link):
    link(r={**PATIENT, "pass_after_minutes": 0})
    world.api("POST", "job-events", {"job": "load", "run_id": "42", "status": "succeeded"})
    assert world.gate()["state"] == "open"


@pytest.mark.parametrize(("trigger", "states"), [(PATIENT, ["pending", "open"]), (STRONG, ["blocked", "blocked"])])
def test_a_query_that_timed_out_counts_as_running_only_where_there_is_a_deadline(
    world, link, receiver, monkeypatch, trigger, states
):
    def time_out(*_):
        raise CheckError("the query timed out", "timeout")

    monkeypatch.setattr("tieout.checks.query_step.read_side", time_out)
    link(r=trigger)
    world.report("succeeded")
    seen = [world.gate()["state"]]
    world.advance(minutes=31)
    assert ([*seen, world.gate()["state"]], receiver.types()[0]) == (states, "check.error")


def test_a_deadline_does_not_overlook_a_verdict_whose_message_is_late(world, link, shop):
    link(r=PATIENT)
    shop.spoil()
    world.paused.add("jobs")
    world.report("succeeded")
    world.queues.waiting.clear()
    world.paused.clear()
    world.advance(minutes=31)
    assert decisions(world) == [(1, "blocked")]


def test_a_deadline_does_not_open_past_a_rule_that_is_rechecking_a_difference(world, link, shop):
    link()
    world.api(
        "PUT", "rules/r", shop.rule(trigger={"jobs": "load", **PATIENT}, recheck={"times": 1, "after_minutes": 60})
    )
    shop.spoil()
    world.report("succeeded")
    world.advance(minutes=59)
    assert world.gate()["state"] == "pending"
    world.advance(minutes=2)
    assert decisions(world) == [(1, "blocked")]


def test_a_rule_past_its_deadline_can_still_block_while_another_holds_the_gate(world, link, shop, receiver):
    link(quick={**PATIENT, "pass_after_minutes": 1}, slow=STRONG)
    shop.spoil()
    world.paused.add("queries")
    world.report("succeeded")
    world.advance(minutes=5)
    world.paused.clear()
    world.settle()
    assert decisions(world) == [(1, "blocked")] and "gate.timed_out" not in receiver.types()


@pytest.mark.parametrize("action", ["delete", "disable", "unlink"])
def test_a_gates_rules_are_fixed_when_it_starts(world, link, shop, receiver, action):
    link(r=STRONG)
    shop.spoil()
    world.paused.add("queries")
    world.report("succeeded")
    assert world.api("POST", "rule-batches", {"action": action, "names": ["r"], "job": "load"})["items"][0]["ok"]
    world.paused.clear()
    world.settle()
    assert (world.gate()["state"], receiver.types()) == ("blocked", ["check.failed"])


def test_a_gate_is_answered_when_its_query_function_dies(world, link, monkeypatch):
    def die(*_):
        raise Killed

    monkeypatch.setattr("tieout.checks.query_step.read_side", die)
    link(r=PATIENT)
    world.report("succeeded")
    world.advance(minutes=10)
    assert decisions(world) == [(1, "blocked")]


@pytest.mark.parametrize("through_bus", [False, True])
def test_a_rerun_under_the_same_run_id_never_reads_the_old_answer(world, link, shop, through_bus):
    def report(status):
        world.jump(milliseconds=100)
        world.put_on_bus(
            {"project": "shop", "job": "load", "run_id": 42, "status": status}
        ) if through_bus else world.report(status)

    link(r=STRONG)
    report("succeeded")
    assert (world.gate()["state"], world.gate(attempt=2)["state"]) == ("open", "pending")
    shop.spoil()
    report("started")
    assert (world.gate()["state"], world.gate()["attempt"]) == ("pending", 2)
    report("succeeded")
    assert (world.gate()["state"], world.gate(attempt=1)["state"]) == ("blocked", "open")


def test_an_editor_releases_a_blocked_gate_with_a_recorded_reason(world, link, shop):
    link(r=STRONG)
    shop.spoil()
    world.report("succeeded", run_id="2026/12/31")
    path = "jobs/load/runs/2026%2F12%2F31/gate/release"
    assert world.request("POST", path, {"reason": " "}).status == 422
    world.jump(seconds=1)
    assert world.api("POST", path, {"reason": "a known refund"})["reasons"][0] == "released by admin: a known refund"
    assert world.request("POST", path, {"reason": "again"}).status == 409
    assert decisions(world) == [(1, "blocked"), (1, "open")] and world.list("blocked-gates") == []
    assert world.list("audit")[0]["changes"]["reason"]["after"] == "a known refund"
    world.report("succeeded", run_id="2026/12/31")
    assert decisions(world)[-1] == (2, "blocked")


@pytest.mark.parametrize(
    ("job", "event", "expected"),
    [
        ({}, {"time": "2026-12-31T15:30:00Z"}, "2026-12-31T00:00:00+09:00"),
        ({}, {"business_time": "2026-12-30T15:00:00Z"}, "2026-12-31T00:00:00+09:00"),
        ({"timezone": "America/New_York"}, {"business_time": 20261231}, "2026-12-31T00:00:00+09:00"),
        ({"business_time_offset": -1}, {"business_time": "2027-01-01"}, "2026-12-31T00:00:00+09:00"),
        ({"business_time_offset": "-9 hours"}, {"business_time": "2026-12-31T00:00Z"}, "2026-12-31T00:00:00+09:00"),
        ({"business_time_offset": "-1d"}, {"business_time": "2027-01-01"}, "2026-12-31T00:00:00+09:00"),
    ],
)
def test_the_event_gives_the_business_time_and_never_the_time_of_processing(world, link, job, event, expected):
    link(job, r={})
    world.report("succeeded", **event)
    assert world.list("rules/r/runs")[0]["business_time"] == expected


def test_a_forged_verdict_on_the_bus_opens_nothing(world, link):
    link(r=STRONG)
    world.paused.add("queries")
    world.report("succeeded")
    run = world.gate()["checks"][0]["run"]
    world.put_on_bus(
        {"type": "run_ended", "project": "shop", "run": run, "status": "passed"}, "tieout", "Check Finished"
    )
    world.queues.put("jobs", json.dumps({"type": "run_ended", "project": "shop", "run": run, "rule": "r"}))
    world.settle()
    assert world.gate()["state"] == "pending"


@pytest.fixture
def answers(world):
    """What Step Functions is told, by task token."""
    told = {}

    def listen(operation):
        def call(**request):
            aws.validate_request("stepfunctions", operation, request)
            told.setdefault(request["taskToken"], []).append(
                request.get("error") or json.loads(request["output"])["state"]
            )

        return call

    world.stand_ins |= {operation: listen(operation) for operation in ("send_task_success", "send_task_failure")}
    return told


def test_each_waiting_task_gets_its_own_attempts_answer_once(world, link, shop, answers):
    def end(token, attempt):
        world.put_on_bus(
            {
                "project": "shop",
                "job": "load",
                "run_id": "42",
                "attempt": attempt,
                "status": "succeeded",
                "task_token": token,
            }
        )

    link(r=STRONG)
    end("first", 1)
    shop.spoil()
    end("second", 2)
    end("second", 2)
    end("late", 1)
    world.advance(days=2)
    assert answers == {"first": ["open"], "second": ["Tieout.GateBlocked"], "late": ["open"]}


def test_a_task_is_answered_also_when_its_event_is_unusable_or_its_job_never_ends(world, link, answers):
    link()
    event = {"project": "shop", "job": "load", "run_id": "42", "status": "started"}
    world.put_on_bus({**event, "job": "unknown", "task_token": "unknown"})
    world.put_on_bus({**event, "status": "done", "task_token": "malformed"})
    world.put_on_bus({**event, "task_token": "endless"})
    world.advance(hours=24, minutes=1)
    assert answers == {
        "unknown": ["Tieout.BadEvent"],
        "malformed": ["Tieout.BadEvent"],
        "endless": ["Tieout.GateUndecided"],
    }


def test_a_task_that_waits_for_a_rerun_is_not_given_the_answer_of_an_end_that_comes_late(world, link, answers):
    link(r=STRONG)
    world.report("started", time="2027-01-04T10:00Z")
    world.report("started", time="2027-01-04T11:00Z", task_token="rerun")
    world.report("succeeded", time="2027-01-04T10:30Z")
    assert answers == {}
    world.report("failed", time="2027-01-04T11:30Z")
    assert answers == {"rerun": ["Tieout.GateBlocked"]}


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
def test_a_business_time_on_the_start_alone_is_the_one_checked_also_by_a_rerun(world, link, shop, step):
    link(r=STRONG)
    shop.spoil("2026-12-20")
    events = [("started", "10:00", "2026-12-20"), ("succeeded", "10:10", None), ("succeeded", "11:00", None)]
    for attempt, (status, clock, day) in list(zip((1, 1, 2), events, strict=True))[::step]:
        world.report(status, attempt=attempt, time=f"2027-01-04 {clock}", business_time=day)
    assert [world.gate(attempt=n)["state"] for n in (1, 2)] == ["blocked", "blocked"]


def test_a_bus_event_with_no_time_that_is_delivered_twice_is_one_attempt(world, link):
    link(r=STRONG)
    detail = {"project": "shop", "job": "load", "run_id": "42", "status": "succeeded"}
    envelope = {"id": "1", "detail-type": "Job State Change", "time": "2027-01-04T12:00:30Z", "detail": detail}
    for _ in range(2):
        world.jump(milliseconds=300)
        world.queues.put("jobs", json.dumps(envelope))
        world.settle()
    assert decisions(world) == [(1, "open")]


def test_a_delay_that_would_outlast_the_deadline_is_refused(world, link, shop):
    link()
    refused = world.request("PUT", "rules/r", shop.rule(trigger={"jobs": "load", **PATIENT}, delay_minutes=30))
    assert refused.json["errors"][0]["field"] == "delay_minutes"


@pytest.mark.parametrize(
    ("flaw", "state", "answer"),
    [
        ({"url": "s3://logs/1"}, "blocked", "Tieout.GateBlocked"),
        ({"bussiness_time": "2026-12-20"}, "pending", "Tieout.BadEvent"),
    ],
)
def test_a_reruns_flawed_event_never_leaves_the_old_answer_standing(world, link, shop, answers, flaw, state, answer):
    link(r=STRONG)
    world.report("succeeded")
    shop.spoil()
    world.jump(seconds=5)
    world.put_on_bus(
        {"project": "shop", "job": "load", "run_id": "42", "status": "succeeded", "task_token": "t", **flaw}
    )
    assert (world.gate()["state"], answers, len(world.list("rejected-events"))) == (state, {"t": [answer]}, 1)


def test_an_end_dated_in_the_future_does_not_answer_for_later_reruns(world, link, shop):
    link(r=STRONG)
    world.report("succeeded", time="2027-01-05T09:00Z")
    shop.spoil()
    for status, state in (("started", "pending"), ("succeeded", "blocked")):
        world.jump(seconds=1)
        assert (world.report(status), world.gate()["state"]) == (2, state)


@pytest.mark.parametrize("earlier", [[], [("failed", "09:00")]])
def test_a_late_end_does_not_take_over_the_number_that_a_running_attempt_was_given(world, link, earlier):
    link(r=STRONG)
    for status, clock in (*earlier, ("started", "11:00")):
        number = world.report(status, time=f"2027-01-04 {clock}")
    world.report("succeeded", time="2027-01-04 10:00")
    assert (world.gate(attempt=number)["state"], world.report("failed", time="2027-01-04 11:30")) == ("pending", number)


def test_times_in_whole_seconds_neither_hide_a_rerun_nor_invent_one(world, link):
    link(r=STRONG)
    events = [
        ("started", "10:00:00.7"),
        ("succeeded", "10:00:00"),
        ("started", "10:00:05"),
        ("succeeded", "10:00:09"),
        ("started", "10:00:09"),
    ]
    assert [world.report(status, time=f"2027-01-04 {clock}") for status, clock in events] == [1, 1, 2, 2, 3]
