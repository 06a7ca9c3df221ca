"""What each service is sent, judged by a receiver that enforces its limits."""

import json
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from standardwebhooks import Webhook

from tests.support import services
from tieout.channels.feishu.sender import sign

MANY = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 5000) SELECT '倉庫😀<&' || k region, {} total FROM n"
HOSTILE = '<!channel> <@U123ABC456> <@1> @everyone [toall] <at id=all></at> {{ JOB_ID }} $JOB_ID$ "q" \\ \n*b*'


def send(world, destination, **request):
    return world.api("POST", "test-send", {"destination": destination, **request})


@pytest.mark.parametrize(("language", "prefix"), [("en", "[TEST] "), ("ja", "[テスト] "), ("zh", "[测试] ")])
def test_every_service_takes_a_test_send_in_each_language(world, chat, receiver, language, prefix):
    chat(language=language)
    for name in services.NAMES:
        delivery = send(world, name, message="run {{ JOB_ID }} $JOB_STATUS$")
        assert delivery["status"] == "delivered", (name, delivery["detail"])
        assert delivery["title"].startswith(prefix)
        text = services.text_of(name, receiver.requests[-1])
        assert "run 00000 succeeded" in text and prefix[1:-2] in text, name


@pytest.mark.parametrize("language", ["en", "ja", "zh"])
def test_5000_differences_and_a_long_message_fit_every_channel_with_the_count_and_a_link(
    world, chat, shop, receiver, language
):
    rule = shop.rule(MANY.format("k"), alert={"to": [*services.NAMES, "phone", "call"], "message": '長い"\\ ' * 1500})
    rule["target"]["sql"] = MANY.format("k + 1")
    phones = {"phone": {"type": "sms", "phone": "+15555550100"}, "call": {"type": "voice", "phone": "+15555550100"}}
    chat(phones, language=language, rules={"規則" * 60: rule})
    run = world.run("規則" * 60)
    assert {each["destination"]: each["status"] for each in world.list("deliveries")} == dict.fromkeys(
        rule["alert"]["to"], "delivered"
    )
    texts = [
        services.text_of(name, request)
        for request in receiver.requests
        if "tenant" not in request.path
        for name in [request.path.split("/")[1]]
    ]
    ((_, sms),) = world.texts()
    assert services.units(sms) <= 630 and len(texts) == len(services.NAMES)
    for text in (*texts, sms):
        assert "5,000" in text and f"/runs/{run['id']}" in text
    (call,) = world.voice_calls
    assert (
        "5,000" in "".join(ElementTree.fromstring(call["MessageBody"]).itertext()) and len(call["MessageBody"]) <= 3000
    )


def test_values_ping_nobody_and_are_not_expanded_again(world, chat, receiver):
    notification = {"when": "failed", "to": services.NAMES, "message": "{{ JOB_NAME }}: {{ JOB_ERROR }}"}
    chat(jobs={"<!channel>": {"notifications": [notification]}})
    world.report("failed", job="<!channel>", error=HOSTILE)
    sent = {request.path.split("/")[1]: request for request in receiver.taken()}
    texts = {name: services.text_of(name, request) for name, request in sent.items()}
    assert set(texts) == set(services.NAMES)
    assert "<!channel>" not in texts["slack"] and "<@U" not in texts["slack"] and "&lt;!channel&gt;" in texts["slack"]
    assert sent["discord"].json["allowed_mentions"] == {"parse": [], "users": [], "roles": []}
    assert "[toall]" not in texts["chatwork"] and "<@" not in texts["wecom"]
    assert sent["dingtalk"].json["at"] == {"atMobiles": [], "isAtAll": False}
    assert sent["teams"].json["attachments"][0]["content"]["msteams"]["entities"] == []
    assert "<at" not in sent["feishu_bot"].json["card"]["elements"][0]["text"]["content"]
    assert all("{{ JOB_ID }} $JOB_ID$" in texts[name] for name in ("slack", "chatwork", "wecom", "pagerduty"))


def test_mentions_that_the_author_typed_work(world, chat, receiver):
    chat()
    assert send(world, "slack", message="@U123ABC456 <!subteam^S123ABC456> me@U123ABC456.example")["warnings"] == []
    assert (
        receiver.requests[-1].json["blocks"][1]["text"]["text"]
        == "<@U123ABC456> <!subteam^S123ABC456> me@U123ABC456.example"
    )
    send(world, "discord", message="<@12> <@&34> @here")
    assert receiver.requests[-1].json["allowed_mentions"] == {"parse": ["everyone"], "users": ["12"], "roles": ["34"]}
    send(world, "teams", message="<at>primary@example.com</at>")
    assert (
        receiver.requests[-1].json["attachments"][0]["content"]["msteams"]["entities"][0]["mentioned"]["id"]
        == "primary@example.com"
    )
    send(world, "dingtalk", message="@15555550100 @all")
    assert receiver.requests[-1].json["at"] == {"atMobiles": ["15555550100"], "isAtAll": True}
    for name, mention in (("chatwork", "[To:1]"), ("wecom", "<@primary>"), ("feishu_bot", "<at id=all></at>")):
        send(world, name, message=mention)
        assert mention in services.text_of(name, receiver.requests[-1])


def test_saving_says_that_a_name_cannot_be_mentioned_on_slack(world, chat):
    chat()
    saved = world.api(
        "PUT", "jobs/load", {"notifications": [{"when": "failed", "to": "slack", "message": "cc @data-team"}]}
    )
    assert "@data-team will notify nobody" in saved["warnings"][0]


def test_an_http_destination_gets_its_headers_parameters_and_a_verifiable_signature(world, chat, receiver):
    secret = "whsec_" + "c2lnbmluZy1rZXktb2YtdHdlbnR5LWZvdXItYnl0ZXM="
    hook = {
        "type": "http",
        "url": f"{receiver.url}/hook?sig=a%2Fb",
        "headers": [{"name": "X-Team", "value": "データ"}, {"name": "Authorization", "value": "Bearer t0ken"}],
        "params": [{"name": "team", "value": "a&b", "masked": True}],
        "signing_secret": secret,
    }
    world.now = datetime.now(UTC).replace(microsecond=0)  # the verifier goes by the real clock
    chat({"hook": hook})
    delivery = send(world, "hook")
    (request,) = receiver.requests
    assert request.target == "/hook?sig=a%2Fb&team=a%26b"
    assert request.headers["x-team"].encode("latin-1").decode() == "データ"
    assert (
        request.headers.items()
        >= {"authorization": "Bearer t0ken", "webhook-id": delivery["id"], "x-tieout-test": "true"}.items()
    )
    assert int(request.headers["webhook-timestamp"]) == world.now.timestamp()
    assert Webhook(secret).verify(request.body, request.headers)["test"] is True


def test_a_test_send_has_the_documented_values(world, chat, receiver):
    counts = ["ALL", "ALREADY_COMPLETED", "SUCCEEDED", "ERROR", "CANCELED"]
    names = [
        "JOB_ID",
        "JOB_STATUS",
        "JOB_URL",
        *(f"{each}_TASK_COUNT" for each in counts),
        *(f"{each}_TASK_NAMES" for each in counts[1:]),
    ]
    chat(language="ja")
    send(world, "hook", kind="workflow", message=json.dumps({name: f"${name}$" for name in names}))
    got = receiver.requests[-1].json
    assert got.pop("JOB_URL").endswith("/00000")
    assert list(got.values()) == [
        "00000",
        "succeeded",
        "3",
        "3",
        "3",
        "0",
        "0",
        "抽出, 変換, ロード",
        "抽出, 変換, ロード",
        "なし",
        "なし",
    ]
    send(world, "hook", kind="rule", message="{{ RULE_NAME }} {{ RUN_STATUS }} {{ RUN_URL }} {{ ACK_URL }}")
    name, status, run_url, ack_url = receiver.requests[-1].body.decode().split()
    assert (name, status, run_url[-6:]) == ("sample", "failed", "/00000")
    assert world.request("POST", ack_url).status == 409


def test_saved_notifications_and_alerts_can_be_test_sent(world, chat, shop, receiver):
    notifications = [
        {"when": "failed", "to": "slack"},
        {"when": "elapsed", "minutes": 5, "to": "hook"},
        {"when": "missing", "by": "0 6 * * *", "to": "wecom"},
    ]
    chat(jobs={"load": {"notifications": notifications}}, rules={"r": shop.rule()})
    assert [each["status"] for each in world.api("POST", "jobs/load/test-send")["items"]] == ["delivered"] * 3
    assert [each["title"] for each in world.api("POST", "rules/r/test-send")["items"]] == ["[TEST] Data differs: r"]
    assert [(each["type"], each["test"]) for each in receiver.notices("/hook")] == [
        ("job.elapsed", True),
        ("check.failed", True),
    ]
    assert world.list("jobs/load/runs") == world.list("alerts") == []


@pytest.mark.parametrize(("language", "voice"), [("en", "MATTHEW"), ("ja", "MIZUKI"), ("zh", "ZHIYU")])
def test_a_call_speaks_the_projects_language_and_its_values_stay_text(world, chat, language, voice):
    job = {"notifications": [{"when": "failed", "to": "call", "message": "{{ JOB_ERROR }}"}]}
    chat({"call": {"type": "voice", "phone": "+1 555 555-0100"}}, language=language, jobs={"load": job})
    world.report("failed", error='<break time="9s"/> & \x07')
    (call,) = world.voice_calls
    speech = ElementTree.fromstring(call["MessageBody"])
    assert (call["VoiceId"], call["DestinationPhoneNumber"]) == (voice, "+15555550100")
    assert len(speech.findall(".//break")) == 1 and '<break time="9s"/> &' in "".join(speech.itertext())


def test_the_feishu_signature_is_the_documented_one():
    assert sign("100", "demo") == "jquNHnVOwmDRfw+vqTIrY5dooJAgi5EcRtLsQE4wfXg="


def test_the_feishu_app_keeps_its_token_until_it_is_refused(world, chat, receiver):
    chat()
    send(world, "feishu_app")
    refusals = iter([(400, {"code": 99991663})])
    receiver.answer = lambda request: next(refusals, None) or services.answer(request)
    assert send(world, "feishu_app")["status"] == "delivered"
    assert [request.path.rpartition("/")[2] for request in receiver.requests] == [
        "internal",
        "messages",
        "messages",
        "internal",
        "messages",
    ]
