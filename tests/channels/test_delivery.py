"""The one delivery path: outcomes, retries, pacing, the log, and gathering."""

from datetime import timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest
from botocore.exceptions import ClientError, EndpointConnectionError

from tests.support import services
from tests.support.world import START

STATUSES = {
    301: "failed",
    400: "failed",
    401: "failed",
    404: "failed",
    410: "failed",
    408: "retry",
    429: "retry",
    500: "retry",
    503: "retry",
}


def notify(*to):
    return {"load": {"notifications": [{"when": "finished", "to": list(to)}]}}


def first_outcomes(world):
    return {each["destination"]: each["attempts"][0]["outcome"] for each in world.list("deliveries")}


def seconds_between(requests):
    return [(later.at - earlier.at).total_seconds() for earlier, later in pairwise(requests)]


@pytest.mark.parametrize(("status", "outcome"), STATUSES.items())
def test_every_service_reads_a_status_alike(world, chat, receiver, status, outcome):
    chat(jobs=notify("hook", *services.NAMES))
    receiver.answer = lambda _: (status, "no", {"location": f"{receiver.url}/elsewhere"})
    world.report("succeeded")
    assert first_outcomes(world) == dict.fromkeys(["hook", *services.NAMES], outcome)
    assert "/elsewhere" not in [request.path for request in receiver.requests]


@pytest.mark.parametrize(
    ("service", "answer", "outcome", "wait"),
    [
        ("slack", (200, "channel_not_found"), "failed", None),
        ("slack", (429, "rate_limited", {"retry-after": 30}), "retry", 30),
        (
            "hook",
            (503, "", {"retry-after": format_datetime(START + timedelta(minutes=40), usegmt=True)}),
            "retry",
            2400,
        ),
        ("hook", (429, "", {"retry-after": "soon"}), "retry", 1),
        ("discord", (429, {"retry_after": 6.5}), "retry", 6.5),
        (
            "chatwork",
            (429, {"errors": ["Rate limit"]}, {"x-ratelimit-reset": int(START.timestamp()) + 120}),
            "retry",
            120,
        ),
        ("chatwork", (429, {"errors": ["Rate limit for message posting per room exceeded."]}), "retry", 10),
        ("dingtalk", (200, {"errcode": 310000}), "failed", None),
        ("dingtalk", (200, {"errcode": 130101}), "retry", 600),
        ("wecom", (200, {"errcode": 93000}), "failed", None),
        ("wecom", (200, {"errcode": 45009}), "retry", 60),
        ("wecom", (200, "<html>a proxy's page</html>"), "retry", 1),
        ("feishu_bot", (200, {"code": 19021}), "failed", None),
        ("feishu_bot", (200, {"code": 11232}), "retry", 5),
        ("feishu_app", (400, {"code": 230020}), "retry", 1),
        ("feishu_app", (400, {"code": 99991400}, {"x-ogw-ratelimit-reset": 52}), "retry", 52),
        ("feishu_app", (400, {"code": 230002}), "failed", None),
    ],
)
def test_errors_in_a_body_and_named_waits_are_honoured(world, chat, receiver, service, answer, outcome, wait):
    chat(jobs=notify(service))
    answers = iter([answer])
    receiver.answer = lambda request: ("tenant" not in request.path and next(answers, None)) or services.answer(request)
    world.report("succeeded")
    assert first_outcomes(world) == {service: outcome}
    world.advance(hours=1)
    gaps = seconds_between([request for request in receiver.requests if "tenant" not in request.path])
    assert gaps == [] if wait is None else len(gaps) == 1 and wait <= gaps[0] <= wait + 61


def aws_error(code, status=400, **fields):
    return ClientError(
        {"Error": {"Code": code, "Message": "no"}, "ResponseMetadata": {"HTTPStatusCode": status}, **fields}, "Send"
    )


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (aws_error("ThrottlingException"), "retry"),
        (aws_error("InternalServerException", 500), "retry"),
        (EndpointConnectionError(endpoint_url="x"), "retry"),
        (aws_error("ConflictException", Reason="DESTINATION_PHONE_NUMBER_OPTED_OUT"), "failed"),
        (aws_error("ServiceQuotaExceededException", Reason="MONTHLY_SPEND_LIMIT_REACHED_FOR_VOICE"), "failed"),
        (aws_error("ServiceQuotaExceededException", Reason="DAILY_DESTINATION_CALL_LIMIT"), "skipped"),
    ],
)
def test_an_aws_refusal_stops_only_its_own_channel(world, chat, error, outcome):
    def refuse(**_):
        raise error

    phones = {"call": {"type": "voice", "phone": "+15555550100"}, "text": {"type": "sms", "phone": "+15555550100"}}
    chat(phones, jobs=notify("call", "text"))
    world.stand_ins["send_voice_message"] = refuse
    world.report("succeeded")
    assert first_outcomes(world) == {"call": outcome, "text": "delivered"}


def test_an_outage_is_retried_for_six_hours_then_shown_alarmed_and_can_be_sent_again(world, chat, receiver, capsys):
    chat(jobs=notify("hook"))
    receiver.answer = lambda _: (503, "down")
    world.report("succeeded")
    world.advance(hours=8)
    gaps = seconds_between(receiver.requests)
    assert gaps[:4] == [1, 2, 4, 8] and max(gaps) <= 961 and sum(gaps) >= 6 * 3600
    (failed,) = world.list("deliveries?status=failed")
    assert "gave up" in failed["detail"] and failed["attempts"][-1]["detail"] == "HTTP 503 down"
    assert capsys.readouterr().out.count('"Undelivered":[1.0]') == 1 and not world.queues.dead
    receiver.answer = services.answer
    world.api("POST", f"deliveries/{failed['id']}/resend")
    world.settle()
    assert (len(receiver.taken()), world.list("deliveries?status=failed")) == (1, [])
    assert {request.headers["webhook-id"] for request in receiver.requests} == {failed["id"]}


def test_a_test_send_gives_the_real_answer_and_is_never_retried(world, chat, receiver):
    chat()
    receiver.answer = lambda _: (503, "try later")
    delivery = world.api("POST", "test-send", {"destination": "hook"})
    world.advance(hours=1)
    assert (delivery["status"], delivery["detail"], len(receiver.requests)) == ("failed", "HTTP 503 try later", 1)
    assert world.request("POST", f"deliveries/{delivery['id']}/resend").status == 409


def test_a_test_send_that_was_interrupted_is_not_sent_later(world, chat, receiver):
    def fail(**_):
        raise EndpointConnectionError(endpoint_url="x")

    chat()
    world.stand_ins["invoke"] = fail
    assert world.api("POST", "test-send", {"destination": "hook"})["status"] == "pending"
    world.advance(minutes=5)
    assert (world.list("deliveries")[0]["status"], receiver.requests) == ("failed", [])


def test_a_burst_is_paced_in_one_lane_and_loses_nothing(world, chat, shop, receiver):
    chat(rules={f"r{n}": shop.rule(alert={"to": "slack"}) for n in range(12)})
    shop.spoil()
    world.api("POST", "rule-batches", {"action": "run", "names": [f"r{n}" for n in range(12)]})
    world.settle()
    assert len(receiver.taken()) == world.slept.count(1) == 12
    assert len({message.lane for message in world.queues.history if message.queue == "slack"}) == 1


def test_a_throttled_destination_waits_as_a_whole_and_delays_no_other(world, chat, receiver):
    chat({"busy": {"type": "slack", "url": f"{receiver.url}/busy"}}, jobs=notify("busy", "slack"))
    receiver.answer = lambda request: (
        (429, "", {"retry-after": 20}) if request.path == "/busy" else services.answer(request)
    )
    for run_id in "abc":
        world.report("succeeded", run_id=run_id)
    assert [request.status for request in receiver.requests].count(200) == 3 and len(receiver.requests) == 4


def test_a_delivery_follows_its_destination_to_another_type_and_fails_if_that_is_gone(world, chat, receiver):
    chat(jobs=notify("hook", "wecom"))
    world.paused.add("http")
    world.report("succeeded")
    world.api("PUT", "destinations/hook", {"type": "sms", "phone": "+15555550100"})
    world.api("DELETE", "jobs/load")
    world.api("DELETE", "destinations/wecom")
    world.paused.clear()
    world.advance(minutes=2)
    assert (first_outcomes(world), len(world.texts())) == ({"hook": "delivered", "wecom": "failed"}, 1)


def test_a_backfill_is_gathered_for_chat_and_not_for_webhooks(world, chat, receiver):
    chat(jobs=notify("slack", "hook"))
    for day in range(40):
        world.report("failed" if day == 25 else "succeeded", run_id=f"day-{day}")
        world.advance(seconds=10)
    world.advance(hours=1)
    chat_messages = [services.text_of("slack", request) for request in receiver.taken("/slack/hook-token-1")]
    assert len(receiver.taken("/hook")) == 40 and len(chat_messages) <= 8
    assert all(sum(f"day-{day} " in text or f"day-{day}\n" in text for text in chat_messages) == 1 for day in range(40))
    assert sum(text.startswith("Job failed") for text in chat_messages) == 1
    world.report("succeeded", run_id="later")
    assert "later" in services.text_of("slack", receiver.taken("/slack/hook-token-1")[-1])
