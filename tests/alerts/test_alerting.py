"""Alerts through the real handlers: recipients, links, outages."""

import pytest

from tests.support import services

USERS = {
    "primary": {"email": "primary@example.com", "phone": "+15555550100", "feishu": "ou_primary"},
    "backup": {"phone": "+15555550101"},
    "beijing": {"phone": "+8613800000000", "feishu": "ou_beijing"},
}
ROTA = {"data": {"users": ["primary", "backup"], "every": "day", "starts": "2027-01-03 12:10"}}


@pytest.fixture
def failing(world, shop, receiver):
    """Applies a rule with this alert, and fails it once."""

    def start(alert, rule=None, **sections):
        receiver.answer = services.answer
        people = {"users": USERS, "on_call": ROTA, "feishu_app": services.feishu_app_settings(receiver.url)}
        world.apply(**shop.project(rules={"r": shop.rule(alert=alert, **rule or {})}, **people | sections))
        shop.spoil()
        return world.run("r")

    return start


def press(world, link, minutes):
    return world.request("POST", link, raw={"body": f"minutes={minutes}"})


def told(world):
    return sorted(
        (each["user"] or each["destination"], each["channel"], each["type"])
        for each in world.list("deliveries")
        if each["type"] != "address.confirm"
    )


def test_until_ack_repeats_stops_on_the_button_comes_back_and_tells_of_recovery(world, failing, shop, receiver):
    failing({"to": "hook", "times": "until_ack"})
    world.advance(minutes=11)
    assert [notice["repeat"] for notice in receiver.notices()] == [False, True, True]
    link = receiver.notices()[0]["ack_url"]
    assert "<select" in world.request("GET", link).text and world.list("alerts")[0]["state"] == "open"
    assert "Acknowledged by hook until 2027-01-04 12:41 UTC" in press(world, link, 30).text
    world.advance(minutes=29)
    assert (len(receiver.notices()), world.list("alerts?state=open")[0]["state"]) == (3, "acknowledged")
    world.advance(minutes=2)
    assert len(receiver.notices()) == 4
    shop.mend()
    world.advance(hours=2)
    assert receiver.types()[4:] == ["check.recovered"] and world.list("alerts?state=open") == []
    assert {notice["alert_id"] for notice in receiver.notices()} == {world.list("alerts")[0]["id"]}
    assert world.list("alerts")[0]["timeline"][0] | {"at": 0} == {"at": 0, "reason": "first_notice", "note": "to hook"}


def test_a_replayed_expired_or_out_of_range_acknowledgement_changes_nothing(world, failing, receiver):
    failing({"to": "hook", "times": 2})
    world.advance(minutes=6)
    first, second = (notice["ack_url"] for notice in receiver.notices())
    assert [press(world, first, minutes).status for minutes in (0, 1440, "x", 10, 600)] == [422, 422, 422, 200, 410]
    alert = world.list("alerts")[0]
    assert alert["acknowledged_until"] == "2027-01-04T12:16:30Z"
    assert world.request("POST", f"alerts/{alert['id']}/ack", {"minutes": 1440}).status == 422
    assert world.api("POST", f"alerts/{alert['id']}/ack", {"minutes": 1439})["acknowledged_by"] == "admin"
    world.jump(hours=24)
    assert press(world, second, 10).status == 410


def test_the_link_of_an_earlier_alert_does_not_silence_a_later_one(world, failing, shop, receiver):
    failing({"to": "hook"})
    shop.mend()
    world.run("r")
    world.advance(hours=2)
    shop.spoil()
    world.run("r")
    assert press(world, receiver.notices()[0]["ack_url"], 60).status == 409
    later, earlier = world.list("alerts")
    assert (later["state"], earlier["state"], world.get(f"alerts/{earlier['id']}")) == ("open", "recovered", earlier)


def test_the_message_says_what_differs_by_how_much_and_whose_it_is(world, failing, receiver):
    slack = {"slack": services.destinations(receiver.url)["slack"]}
    run = failing(
        {"to": "slack", "message": "{{ RULE_NAME }} is {{ RUN_STATUS }}"}, {"owner": "primary"}, destinations=slack
    )
    text = services.text_of("slack", receiver.requests[0])
    expected = [
        "r is failed",
        "1 of 2 groups differ",
        "2027-01-03 (assumed)",
        "region=east — total: source 10, target 11 (difference 1)",
        "Owner: primary",
    ]
    assert [part for part in (*expected, f"/runs/{run['id']}|", "/ack/") if part not in text] == []


def test_a_rota_is_resolved_at_each_send_and_webhooks_name_the_people(world, failing, receiver):
    failing({"to": ["hook", {"on_call": "data", "via": "sms"}], "times": 2, "every_minutes": 15})
    assert [(each["user"], each["end"]) for each in world.list("on-call/data/shifts")] == [
        ("primary", "2027-01-04T12:10:00Z"),
        ("backup", "2027-01-05T12:10:00Z"),
    ]
    world.advance(minutes=16)
    assert [number for number, _ in world.texts()] == ["+15555550100", "+15555550101"]
    assert [(each["users"], each["on_call"]) for each in receiver.notices("/hook")] == [
        (["primary"], {"data": "primary"}),
        (["backup"], {"data": "backup"}),
    ]


def test_voice_also_sends_feishu_which_rings_where_aws_cannot(world, failing, receiver):
    failing({"to": [{"user": name, "via": "voice"} for name in USERS]})
    assert sorted(call["DestinationPhoneNumber"] for call in world.voice_calls) == ["+15555550100", "+15555550101"]
    assert sorted(each.json["receive_id"] for each in receiver.taken("/feishu_app/im/v1/messages")) == [
        "ou_beijing",
        "ou_primary",
    ]
    assert [(each.path[-12:], each.json) for each in receiver.requests if "urgent" in each.path] == [
        ("urgent_phone", {"user_id_list": ["ou_beijing"]})
    ]


def test_urgent_buzzes_and_repeats(world, failing, receiver):
    failing({"to": {"user": "primary", "via": "feishu"}, "urgent": True})
    world.advance(minutes=6)
    assert len(receiver.taken("/feishu_app/im/v1/messages/om_1/urgent_app")) == 2
    assert len({each.json["uuid"] for each in receiver.taken("/feishu_app/im/v1/messages")}) == 2


def test_someone_who_was_called_hears_of_the_recovery_by_text(world, failing, shop):
    failing({"to": {"user": "backup", "via": "voice"}})
    shop.mend()
    world.run("r")
    assert told(world) == [("backup", "sms", "check.recovered"), ("backup", "voice", "check.failed")]


def test_the_owner_stands_in_for_someone_who_can_no_longer_be_reached(world, failing):
    failing({"to": {"user": "beijing", "via": "sms"}, "times": 2}, {"owner": "backup"})
    world.api("PUT", "users/beijing", {"feishu": "ou_beijing"})
    world.advance(minutes=6)
    assert [number for number, _ in world.texts()] == ["+8613800000000", "+15555550101"]
    assert [each["user"] for each in world.list("deliveries?status=failed")] == ["beijing"]


def test_a_rule_that_names_nobody_uses_the_projects_default_and_with_neither_saving_warns(
    world, failing, shop, receiver
):
    failing(None, default_alert={"to": "hook"})
    assert receiver.types() == ["check.failed"]
    assert "alerts nobody" in world.apply(**shop.project(rules={"r": shop.rule(alert=None)}))["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("sections", "to", "says"),
    [
        ({"on_call": {"data": {**ROTA["data"], "users": []}}}, "hook", "on_call.data.users"),
        ({}, {"user": "backup", "via": "email"}, "user 'backup' has no contact for email"),
        ({}, {"on_call": "data"}, "user 'backup' cannot be reached"),
        ({}, {"user": "primary", "via": "feishu"}, "needs the project's `feishu_app`"),
        ({}, {"user": "primry"}, "did you mean 'primary'?"),
    ],
)
def test_someone_who_cannot_be_reached_is_refused_on_saving(world, shop, sections, to, says):
    refused = world.request(
        "POST",
        "apply",
        shop.project(**{"users": USERS, "on_call": ROTA, **sections}, rules={"r": shop.rule(alert={"to": to})}),
    )
    assert (refused.status, says in refused.json["detail"]) == (422, True)


@pytest.mark.parametrize("action", ["disable", "delete"])
@pytest.mark.parametrize("times", [10, "until_ack"])
def test_disabling_or_deleting_a_rule_stops_its_repeats(world, failing, receiver, action, times):
    failing({"to": "hook", "times": times})
    world.api("POST", "rule-batches", {"action": action, "names": ["r"]})
    world.advance(days=2)
    assert (len(receiver.notices()), world.list("alerts")[0]["state"]) == (1, "lapsed")


@pytest.mark.parametrize("overtaken_by", ["recovery", "acknowledgement"])
def test_an_overtaken_notice_is_not_retried(world, shop, receiver, overtaken_by):
    world.apply(**shop.project(rules={"r": shop.rule()}))
    receiver.answer = lambda _: (503, "")
    shop.spoil()
    world.run("r")
    world.advance(seconds=30)
    receiver.answer = services.answer
    if overtaken_by == "recovery":
        shop.mend()
        world.run("r")
    else:
        world.api("POST", f"alerts/{world.list('alerts')[0]['id']}/ack", {"minutes": 600})
    world.advance(hours=1)
    assert "check.failed" not in receiver.types() and "overtaken" in world.list("deliveries")[-1]["detail"]


def test_a_pagerduty_incident_resolves_on_recovery(world, failing, shop, receiver):
    failing(
        {"to": "pagerduty", "times": 2}, destinations={"pagerduty": services.destinations(receiver.url)["pagerduty"]}
    )
    world.advance(minutes=6)
    shop.mend()
    world.run("r")
    assert [each["event_action"] for each in receiver.notices()] == ["trigger", "trigger", "resolve"]
    assert len({each["dedup_key"] for each in receiver.notices()}) == 1


def test_a_source_that_is_down_gives_each_recipient_one_alert_and_one_recovery(world, shop, receiver):
    other = {"other": {"type": "http", "url": f"{receiver.url}/other"}}
    rules = {f"r{n}": shop.rule(alert={"to": ["hook", "other"][: 1 + n % 2], "times": "until_ack"}) for n in range(6)}
    world.apply(**shop.project(destinations=other, rules=rules))
    hidden = shop.paths["orders"].rename(shop.paths["orders"].with_suffix(".gone"))
    for name in rules:
        world.run(name)
    assert (receiver.types("/hook"), receiver.types("/other")) == (["check.error"], ["check.error"])
    assert receiver.notices()[0]["source_down"] == "orders"
    world.advance(minutes=6)
    assert len(receiver.notices("/hook")) == 2
    press(world, receiver.notices()[0]["ack_url"], 20)
    world.advance(minutes=15)
    assert len(receiver.notices("/hook")) == 2
    hidden.rename(shop.paths["orders"])
    world.advance(minutes=10)
    assert receiver.types("/hook")[2:] == receiver.types("/other")[2:] == ["check.recovered"]


@pytest.mark.parametrize(("back_at", "types"), [("2027-01-03", ["check.recovered"]), ("2027-01-04", [])])
def test_a_second_outage_is_news_once_the_source_has_been_read_in_between(world, shop, receiver, back_at, types):
    world.apply(**shop.project(rules={"a": shop.rule(), "b": shop.rule()}))
    path, hidden = shop.paths["orders"], shop.paths["orders"].with_suffix(".gone")
    for move, name, at in (
        ((path, hidden), "a", "2027-01-03"),
        ((hidden, path), "a", back_at),
        ((path, hidden), "b", None),
    ):
        move[0].rename(move[1])
        world.jump(seconds=1)
        world.run(name, at=at)
    assert receiver.types() == ["check.error", *types]
    world.advance(minutes=11)
    assert receiver.types() == ["check.error", *types, "check.error"]


def test_a_source_that_flaps_under_many_rules_is_no_flood(world, shop, receiver):
    world.apply(**shop.project(rules={f"r{n}": shop.rule() for n in range(8)}))
    path, hidden = shop.paths["orders"], shop.paths["orders"].with_suffix(".gone")
    for n in range(8):
        for move in ((path, hidden), (hidden, path)):
            move[0].rename(move[1])
            world.jump(seconds=1)
            world.run(f"r{n}")
    world.advance(hours=2)
    assert receiver.types() == ["check.error", "check.recovered"] * 2


def test_a_pass_of_the_very_same_sql_is_a_recovery(world, shop, receiver):
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"every_minutes": 5})}))
    shop.spoil()
    world.advance(minutes=5)
    shop.mend()
    world.advance(minutes=5)
    assert receiver.types() == ["check.failed", "check.recovered"]


def test_a_pass_that_is_counted_before_the_failure_that_it_followed_still_recovers(world, shop, receiver):
    world.apply(**shop.project(rules={"r": shop.rule()}))
    world.paused.add("alerts")
    for change in (shop.spoil, shop.mend):
        change()
        world.jump(seconds=5)
        world.run("r")
    world.paused.clear()
    world.queues.waiting.reverse()
    world.settle()
    assert receiver.types() == ["check.failed", "check.recovered"]


@pytest.mark.parametrize(
    ("refused", "last"), [("check.recovered", "check.failed"), ("check.failed", "check.recovered")]
)
def test_a_retry_never_has_the_last_word_against_a_later_notice(world, failing, shop, receiver, refused, last):
    failing({"to": "hook"})
    world.jump(seconds=1)
    world.run("r")  # to be told when the hour ends
    receiver.answer = lambda request: (503 if request.json["type"] == refused else 200, "")
    shop.mend()
    world.jump(seconds=1)
    world.run("r")
    if last == "check.failed":
        shop.spoil()
        world.run("r")
    world.advance(minutes=61)
    receiver.answer = services.answer
    world.advance(hours=1)
    assert receiver.types()[-1] == last


def test_a_rule_with_settings_of_its_own_takes_only_the_defaults_people(world, failing, receiver):
    failing({"times": 2}, default_alert={"to": "hook", "quiet_hours": "10:00-14:00"})
    world.advance(minutes=6)
    assert len(receiver.notices()) == 2


def test_a_new_rule_does_not_inherit_the_silence_of_a_deleted_one_of_its_name(world, failing, shop, receiver):
    failing({"to": "hook"})
    world.api("POST", f"alerts/{world.list('alerts')[0]['id']}/ack", {"minutes": 1439})
    world.api("DELETE", "rules/r")
    assert world.list("alerts?state=open") == []
    world.api("PUT", "rules/r", shop.rule())
    world.run("r")
    assert len({notice["alert_id"] for notice in receiver.notices()}) == 2


def test_a_notice_to_nobody_does_not_hold_back_the_first_to_somebody(world, failing, shop, receiver):
    failing(None)
    world.api("PUT", "rules/r", shop.rule())
    world.run("r")
    assert receiver.types() == ["check.failed"]
