import re
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from functions.api.console.chart import draw_week
from tests.console.html_browser import HtmlBrowser
from tieout.checks.history import Point
from tieout.config.directory import RuleLine, RuleShard


@pytest.fixture
def project(world, shop):
    jobs = {"load": {"notifications": [{"when": "records", "below": 1, "to": "hook"}]}}
    rules = {
        "daily": shop.rule(trigger={"jobs": ["load"], "strength": "strong"}),
        "other": shop.rule("SELECT 'a' region, 1 total", tags=["tiny"]),
    }
    world.apply(**shop.project(jobs=jobs, rules=rules))


@pytest.fixture
def blocked(world, shop, project):
    shop.spoil()
    world.report("succeeded", run_id="a/b", business_time="2026-12-31")
    world.run("other")


def follow(browser, text):
    return browser.open(next(each for each in browser.page.all("main")[0].all("a") if each.text == text).attrs["href"])


def listed(browser):
    return [each.attrs["value"] for each in browser.page.all("input", name="names")]


def test_the_overview_shows_what_fails_what_alerts_and_what_is_held(blocked, admin):
    text = admin.open("").text
    assert all(each in text for each in ("1Failing now", "1Open alerts", "1Blocked gates", "load · a/b"))
    assert "other" not in text


def test_rules_are_searched_and_filtered_and_show_their_recent_results(world, blocked, admin):
    queries = ("q=DAI", "last_result=failing", "job=load", "tag=tiny", "engine=hive", "state=enabled&source=orders")
    found = [listed(admin.open(f"rules?{query}")) for query in queries]
    assert found == [["daily"], ["daily"], ["daily"], ["other"], [], ["daily", "other"]]
    strips = admin.page.all("span", **{"class": "strip"})
    assert [[each.attrs["class"] for each in strip.all("a")] for strip in strips] == [["failed"], ["passed"]]


def test_a_long_list_has_pages_that_keep_the_search(world, shop, admin):
    world.apply(**shop.project(rules={f"r{n:02}": shop.rule() for n in range(51)} | {"z": shop.rule()}))
    assert len(listed(admin.open("rules?q=r0"))) == 10
    assert listed(follow(admin.open("rules?q=orders+r"), "Next page")) == ["r50", "z"] and "q=orders" in admin.path


def test_a_page_reads_the_table_as_often_however_large_the_project(world, shop, admin):
    def reads(path):
        world.calls.clear()
        assert admin.open(path).status == 200
        return len(world.calls)

    counts = []
    for size in (20, 60):
        names = [f"r{n}" for n in range(size)]
        world.apply(**shop.project(rules=dict.fromkeys(names, shop.rule()), jobs={name: {} for name in names}))
        counts.append([reads(path) for path in ("", "rules", "rules?q=r&engine=sqlite", "rules/r0", "jobs?q=r")])
    assert counts[0] == counts[1]


def test_a_shard_of_long_descriptions_stays_small_and_is_not_shared_with_its_cache():
    lines = {
        f"r{n}": RuleLine("a", "b", True, "", [], [], f"{n} 番の表の件数を倉庫と照合する。" * 11) for n in range(250)
    }
    stored = RuleShard(project="shop", id="0", rules=lines).model_dump_json()
    assert len(stored) < 64 * 1024 < len(str(lines).encode())
    RuleShard.model_validate_json(stored).rules.clear()
    assert RuleShard.model_validate_json(stored).rules == lines


def test_a_batch_tells_of_each_rule_and_deletes_only_when_sure(world, project, admin):
    admin.open("rules").press("batch", {"names": ["daily", "other"], "action": "transfer", "owner": "backup"})
    assert [each["owner"] for each in world.list("rules")] == ["backup", "backup"]
    admin.press("batch", {"names": "other", "action": "disable"})
    text = admin.press("batch", {"names": ["daily", "other"], "action": "run"}).text
    assert "1 of 2" in text and "other: the rule 'other' is disabled" in text
    assert admin.press("batch", {"names": "other", "action": "delete"}).errors_at("sure")
    assert listed(admin.press("batch", {"sure": "on"})) == ["daily"]


def test_a_rules_page_has_its_chart_and_a_link_to_share(world, blocked, admin):
    world.advance(days=1)
    world.run("daily")
    titles = [each.text for svg in admin.open("rules/daily").page.all("svg") for each in svg.all("title")]
    assert titles == [*["Source: 2"] * 2, *["Target: 2"] * 2, "2026-12-31: Failed 1", "2027-01-04: Failed 1"]
    link = admin.page.all(id="share-link")[0].attrs["value"]
    assert link == f"{world.services().deployment.url}/console/shop/rules/daily"


@pytest.mark.parametrize("value", [None, "NaN", "Infinity", "2026-12-31", "1e999999999", "0", "-5", "9" * 40])
def test_any_value_can_be_charted(value):
    now = datetime(2027, 1, 4, tzinfo=UTC)
    chart = draw_week(
        [Point(run="r", status="failed", at=now, business_time=now, source=value, target="3", diff=value)], now
    )
    assert all(0 <= y <= 100 for y in chart.marks[0][1:] if y is not None)
    assert all(len(label) < 9 for _, label in chart.values.ticks())


def test_a_range_runs_each_period_once_even_on_a_double_click(world, project, admin):
    assert "before the start" in admin.open("rules/daily").press(
        "range", {"first": "2026-12-02", "last": "2026-12-01"}
    ).errors_at("last")
    assert "200 periods" in admin.press("range", {"first": "2025-01-01"}).errors_at("last")
    form = admin.page
    for _ in range(2):
        admin.page = form
        admin.press("range", {"first": "2026-11-29 06:00"})
    assert sorted(each["business_time"][5:13] for each in world.list("rules/daily/runs")) == [
        "11-29T00",
        "11-30T00",
        "12-01T00",
    ]


def test_a_range_that_ends_on_a_date_takes_in_all_of_that_day(world, shop):
    world.apply(**shop.project(rules={"hourly": shop.rule(period="hour")}))
    runs = world.api("POST", "rules/hourly/run-ranges", {"first": "2026-12-31 22:30", "last": "2026-12-31"})["items"]
    assert [each["business_time"][8:16] for each in runs] == ["31T22:00", "31T23:00"]


def test_a_runs_page_has_both_sides_the_sql_timings_and_the_csv(world, blocked, shop, admin):
    shop.execute("orders", "INSERT INTO orders VALUES (NULL, NULL, 5)")
    admin.open("rules/daily").press("run", {"business_time": "2026-12-30"})
    assert "under way" in admin.text
    world.settle()
    rows = [[cell.text.strip() for cell in row.all("td")] for row in admin.open(admin.path).page.all("tr")]
    assert ["east", "total", "10", "11", "1"] in rows
    assert [row[3] for row in rows if row[:1] == ["NULL"]] == ["no row"]
    assert admin.text.count("day = '2026-12-30'") == 2 and "Rows: 3 · 0.00 s" in admin.text
    assert "/differences/shop/" in follow(admin, "Download all as CSV").headers["location"]


def test_a_job_shows_a_missing_count_and_its_gate_is_released_with_a_reason(world, blocked, admin):
    assert "did not report a count (Transferred)" in admin.open("jobs/load").text
    assert "required" in follow(admin, "a/b").press("release:1").errors_at("reason")
    assert "known gap" in admin.press("release:1", {"reason": "known gap"}).text
    assert world.gate(run_id="a%2Fb")["state"] == "open"
    assert "gate released" in admin.open("audit").text


def test_an_alert_is_acknowledged_and_its_timeline_says_so(world, blocked, admin):
    text = follow(admin.open("alerts"), "daily").press("ack", {"minutes": "120"}).text
    assert "First notice sent" in text and "Acknowledged by admin until 2027-01-04 14:00" in text
    assert world.list("alerts")[0]["state"] == "acknowledged"


def test_a_failed_delivery_shows_the_answer_and_is_sent_again(world, project, shop, receiver, admin):
    receiver.answer = lambda request: (403, "room is closed")
    shop.spoil()
    world.run("daily")
    assert "room is closed" in admin.open("deliveries?status=failed").text
    receiver.answer = lambda request: (200, "ok")
    admin.press(f"resend:{world.list('deliveries')[0]['id']}")
    world.settle()
    assert receiver.types() == ["check.failed"]


def test_sources_are_tested_and_destinations_show_masking_and_confirmation(world, project, receiver, admin):
    hook = {"type": "http", "url": receiver.url, "headers": [{"name": "x-key", "value": "hush"}]}
    world.apply(destinations={"mail": {"type": "email", "address": "team@example.com"}, "keyed": hook})
    assert "Connected to orders" in admin.open("sources").press("test:orders").text
    assert "x-key: ••••••" in admin.open("destinations").text and "Not confirmed" in admin.text
    admin.press("confirm:mail")
    world.settle()
    world.request("POST", re.search(r"http\S+/confirm/[\w-]+", str(world.mail()[1].body))[0])
    assert "Confirmed" in admin.open("destinations").text and "Not confirmed" not in admin.text


def test_the_links_of_test_sends_lead_to_a_friendly_page(project, receiver, admin):
    for path in ("rules/daily", "jobs/load"):
        assert "hook: Delivered" in admin.open(path).press("test").text
        link = re.search(r'http[^"]+/00000', receiver.requests[-1].body.decode())[0]
        assert admin.open(link).status == 200 and "That was a test" in admin.text
    assert [admin.open(path).status for path in ("runs/none", "/console/typo", "no/such/page")] == [404] * 3
    assert "Not found" in admin.text


def test_the_calendar_shows_turns_and_overrides_in_the_projects_zone(world, admin):
    override = {"user": "backup", "starts": "2027-01-06 18:00", "ends": "2027-01-07"}
    rota = {"users": ["primary", "backup"], "starts": "2027-01-04 09:00", "overrides": [override]}
    world.apply(timezone="Asia/Tokyo", users={"primary": {}, "backup": {}}, on_call={"data": rota})
    days = [" ".join(each.text.split()) for each in admin.open("people").page.all("li")]
    assert len(days) == 28 and days[2:4] == ["Wed 1/6 primary18:00 backup", "Thu 1/7 primary"]
    assert days[7] == "Mon 1/11 primary09:00 backup"


def test_a_token_is_shown_once_and_revoked(world, admin):
    world.apply()
    admin.open("tokens").press("create", {"name": "ci", "role": "emitter"})
    token = admin.page.all(id="new-token")[0].attrs["value"]
    assert world.request("GET", "rules", token=token).status == 403
    assert token not in admin.open("tokens").html + str(world.items())
    admin.press(f"revoke:{next(each['id'] for each in world.list('/v1/tokens') if each['name'] == 'ci')}")
    assert world.request("GET", "rules", token=token).status == 401


def test_rejected_events_are_shown_with_their_reason(world, project, admin):
    world.put_on_bus({"project": "shop", "job": "load", "run_id": "1", "status": "wobbly"})
    assert "status" in admin.open("rejected-events").page.all("td")[0].text


def test_the_language_is_ones_own_else_the_projects_else_the_browsers(world, admin):
    world.apply(language="ja")
    assert "ルール" in admin.open("rules").text
    assert "规则" in admin.open("/console/_language?to=zh&next=/console/shop/rules").text
    assert "登录" in HtmlBrowser(world).open("/sign-in", headers={"accept-language": "fr, zh-CN;q=0.8, en;q=0.5"}).text


def test_the_api_starts_without_loading_the_pages():
    code = "import sys, functions.api.handler; sys.exit('functions.api.console.visitor' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
