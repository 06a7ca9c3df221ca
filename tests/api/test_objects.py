from urllib.parse import quote

import pytest

from tests.support.template import ROOT
from tests.support.world import Killed
from tieout_cli.config_file import ConfigFile


@pytest.fixture
def project(world, shop):
    world.apply(**shop.project(timezone="Asia/Tokyo", jobs={"load": {}}))


def names(world, query=""):
    return [each["name"] for each in world.list(f"rules?{query}")]


@pytest.mark.parametrize("name", ["plain", "売上・日次 (v2)", '<b>"q"?#&+', "a.b"])
def test_an_object_can_be_created_read_replaced_and_deleted_by_any_name(world, project, shop, name):
    path = f"rules/{quote(name, safe='')}"
    created = world.request("POST", "rules", {"name": name, **shop.rule()})
    assert (created.status, created.json["version"], created.json["owner"], created.json["enabled"]) == (
        201,
        1,
        "admin",
        True,
    )
    assert world.request("POST", "rules", {"name": name, **shop.rule()}).status == 409
    assert world.api("PUT", path, {**world.get(path), "description": "edited"})["version"] == 2
    assert (names(world), world.run(quote(name, safe=""))["rule"]) == ([name], name)
    assert [world.request(method, path).status for method in ("DELETE", "GET", "DELETE")] == [204, 404, 404]


def test_a_rules_name_defaults_to_its_engines_and_the_date_made_unique(world, project, shop):
    assert [world.api("POST", "rules", shop.rule())["name"] for _ in range(2)] == [
        "sqlite_sqlite_20270104",
        "sqlite_sqlite_20270104_2",
    ]


def test_for_each_creates_a_rule_a_value(world, project, shop):
    made = world.api(
        "POST", "rules", {"name": "counts", "for_each": {"t": ["a", "b"]}, **shop.rule("SELECT * FROM ${t}")}
    )
    assert [each["name"] for each in made["items"]] == names(world) == ["counts.a", "counts.b"]


def test_two_editors_cannot_overwrite_each_other_unawares(world, project, shop):
    read = world.api("PUT", "rules/r", shop.rule())
    world.api("PUT", "rules/r", {**read, "description": "first"})
    stale = world.request("PUT", "rules/r", {**read, "description": "second"})
    assert (stale.status, "is now version 2, saved by admin" in stale.json["detail"]) == (409, True)
    assert world.request("DELETE", "rules/r", headers={"if-match": '"1"'}).status == 412
    assert world.request("GET", "rules/r").headers["etag"] == '"2"'


def test_an_edit_that_lands_between_the_read_and_the_write_is_not_lost(world, project, shop):
    def edit_first(_function, operation, call):
        if operation == "transact_write_items":
            world.around_call = lambda _function, _operation, call: call()
            world.api("POST", "rule-batches", {"action": "transfer", "names": ["r"], "owner": "primary"})
        return call()

    world.api("PUT", "rules/r", shop.rule())
    world.around_call = edit_first
    world.api("POST", "rule-batches", {"action": "disable", "names": ["r"]})
    assert (world.get("rules/r")["owner"], world.get("rules/r")["enabled"]) == ("primary", False)


@pytest.mark.parametrize(
    ("path", "user"),
    [
        ("sources/orders", "rule r"),
        ("destinations/hook", "rule r"),
        ("jobs/load", "rule r"),
        ("users/primary", "rota data"),
        ("on-call/data", "default_alert"),
    ],
)
def test_what_is_in_use_cannot_be_deleted_and_the_refusal_names_its_users(world, shop, path, user):
    people = {
        "users": {"primary": {"email": "p@example.com"}},
        "on_call": {"data": {"users": "primary", "starts": "2027-01-01"}},
    }
    world.apply(
        **shop.project(
            jobs={"load": {}},
            rules={"r": shop.rule(trigger={"jobs": "load"})},
            default_alert={"to": {"on_call": "data"}},
            **people,
        )
    )
    refused = world.request("DELETE", path)
    assert (refused.status, user in refused.json["detail"]) == (409, True)


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        ("{", 400, "not JSON"),
        ('{"name": "a", "name": "b"}', 400, "repeats the key 'name'"),
        ('{"name": "\\ud800"}', 400, "UTF-8"),
        ("[" * 100_000, 400, "nesting"),
        ("[]", 422, "must be a JSON object"),
        ('{"engine": "mysql", "host": "h"}', 422, "name: is required"),
        ('{"name": "a/b", "engine": "mysql", "host": "h"}', 422, "name: a name cannot contain"),
        ('{"name": "a", "engine": "mysql", "hots": "h"}', 422, "hots: unknown field; did you mean 'host'?"),
        ('{"name": "a", "engine": "mysql", "host": "h", "port": 1.5}', 422, "port: must be a whole number"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_request_is_a_problem_document_and_stores_nothing(world, body, status, says):
    before = world.items()
    refused = world.request("POST", "sources", raw={"body": body})
    assert (refused.status, refused.json["status"], refused.headers["content-type"]) == (
        status,
        status,
        "application/problem+json",
    )
    assert says in refused.json["detail"] and world.items() == before


def test_unknown_paths_methods_and_cursors(world, project):
    answers = [
        world.request(*each)
        for each in (
            ("GET", "nothing"),
            ("PATCH", "rules/r"),
            ("GET", "sources?cursor=x"),
            ("GET", "rules?cursor=x"),
            ("GET", "rules?limt=1"),
        )
    ]
    assert [each.status for each in answers] == [404, 405, 422, 422, 422]
    assert answers[1].headers["allow"] == "GET, PUT, DELETE"


def test_a_tolerance_keeps_every_digit(world, project, shop):
    rule = '{"source": {"use": "orders", "sql": "SELECT 1"}, "target": {"use": "orders", "sql": "SELECT 1"}, "metrics": {"column": "v", "abs_diff_over": 0.12345678901234567891}}'
    assert world.api("PUT", "rules/r", raw={"body": rule})["metrics"][0]["abs_diff_over"] == "0.12345678901234567891"


@pytest.mark.parametrize("path", ["rules?", "destinations?", "audit?", "rules/r0/runs?", "jobs?q=load&"])
def test_cursors_walk_a_list_once(world, shop, path):
    world.apply(
        **shop.project(
            rules={f"r{n}": shop.rule() for n in range(5)},
            jobs={f"{name}{n}": {} for name in ("load", "mart") for n in range(3)},
            destinations={f"d{n}": {"type": "sms", "phone": "+15555550100"} for n in range(5)},
        )
    )
    for _ in range(4):
        world.jump(seconds=1)
        world.api("POST", "rules/r0/runs")
    walked, cursor = [], ""
    while cursor is not None:
        page = world.get(f"{path}limit=2&cursor={cursor}")
        assert 0 < len(page["items"]) <= 2
        walked, cursor = walked + page["items"], page["next"]
    assert walked == world.list(path)


def test_search(world, shop):
    mysql = {"engine": "mysql", "host": "db.example"}
    rules = {
        "daily": shop.rule(description="Revenue by region", tags=["money"], trigger={"jobs": "load"}),
        "hourly": shop.rule(owner="primary", enabled=False),
        "remote": shop.rule(source={"use": "remote", "sql": "SELECT 1"}),
    }
    world.apply(**shop.project(sources={"remote": mysql}, jobs={"load": {}}, rules=rules))
    shop.spoil()
    world.run("daily")
    expected = {
        "q=REGION revenue": ["daily"],
        "q=ly": ["daily", "hourly"],
        "engine=MySQL": ["remote"],
        "source=orders": ["daily", "hourly"],
        "owner=primary": ["hourly"],
        "job=load": ["daily"],
        "tag=money": ["daily"],
        "state=disabled": ["hourly"],
        "last_result=failed": ["daily"],
        "last_result=none&state=enabled": ["remote"],
    }
    assert {query: names(world, query) for query in expected} == expected


def test_a_batch_gives_a_result_for_each_rule(world, project, shop):
    world.apply(**shop.project(rules={"free": shop.rule(), "scheduled": shop.rule(trigger={"hourly_at": 0})}))
    results = world.api(
        "POST", "rule-batches", {"action": "link", "job": "load", "names": ["scheduled", "gone", "free"]}
    )["items"]
    assert [(each["name"], each["status"]) for each in results] == [("scheduled", 422), ("gone", 404), ("free", 200)]
    assert names(world, "job=load") == ["free"]


def test_a_weeks_results_are_kept_small_and_keep_the_failures(world, project, shop):
    world.api("PUT", "rules/r", shop.rule("SELECT SUM(amount) total FROM orders", dimensions=[]))
    for hour in range(40):
        (shop.spoil if hour == 9 else shop.mend)()
        world.run("r")
        world.jump(hours=1)
    week = world.list("rules/r/results")
    assert len(week) < 25 and [
        (each["source"], each["target"], each["diff"]) for each in week if each["status"] == "failed"
    ] == [("30", "31", "1")]
    world.jump(days=7)
    assert world.list("rules/r/results") == []


def test_changes_are_audited_without_their_secrets(world, project):
    world.jump(seconds=1)
    world.api("PUT", "destinations/hook", {"type": "http", "url": "https://example.com/new", "description": "moved"})
    entry = world.list("audit")[0]
    assert (entry["actor"], entry["action"], entry["section"], entry["name"]) == (
        "admin",
        "update",
        "destinations",
        "hook",
    )
    assert entry["changes"] == {
        "url": {"before": {"stored": True}, "after": {"stored": True}},
        "description": {"before": None, "after": "moved"},
    }


def changes(answer):
    return sorted((each["action"], each["name"]) for each in answer["changes"])


def test_apply_plans_prunes_and_leaves_the_unchanged_alone(world, shop):
    world.apply(
        **shop.project(
            jobs={"load": {}},
            rules={"kept": shop.rule(), "edited": shop.rule(), "old": shop.rule(trigger={"jobs": "load"})},
        )
    )
    document, before = (
        shop.project(rules={"kept": shop.rule(), "edited": shop.rule(enabled=False), "new": shop.rule()}),
        world.items(),
    )
    plan = [("create", "new"), ("delete", "load"), ("delete", "old"), ("update", "edited")]
    assert (changes(world.apply("dry_run=true&prune=true", **document)), world.items()) == (plan, before)
    assert changes(world.apply(**document)) == [("create", "new"), ("update", "edited")]
    assert changes(world.apply("prune=true", **document)) == plan[1:3]
    assert (names(world), world.get("rules/kept")["version"]) == (["edited", "kept", "new"], 1)


def test_an_export_applies_again_with_no_change_and_a_new_secret_is_one(world, monkeypatch):
    for name in ("ORDERS_PASSWORD", "WAREHOUSE_PASSWORD", "HOOK_TOKEN", "SLACK_URL"):
        monkeypatch.setenv(name, "https://example.com/secret")
    document = ConfigFile(ROOT / "examples/shop.yaml").data
    world.apply(**document)
    assert world.apply("prune=true", **world.get("export"))["changes"] == world.apply(**document)["changes"] == []
    document["sources"]["orders"]["password"] = "rotated"
    assert [(each["name"], each["fields"]) for each in world.apply(**document)["changes"]] == [("orders", ["password"])]


def test_an_invalid_file_changes_nothing(world, project, shop):
    before = world.items()
    bad = {"for_each": {"t": ["a", "b"]}, **shop.rule("DELETE FROM ${t}")}
    refused = world.request(
        "POST",
        "apply",
        shop.project(
            destinations={"new": {"type": "sms", "phone": "+15555550100"}}, rules={"good": shop.rule(), "bad": bad}
        ),
    )
    assert [each["field"] for each in refused.json["errors"]] == ["rules.bad.source.sql", "rules.bad.target.sql"]
    assert world.items() == before


@pytest.mark.parametrize("interruption", ["time", "death"])
def test_a_large_apply_resumes_where_it_stopped(world, shop, interruption):
    def interrupt(_function, operation, call):
        answer = call()
        if operation == "transact_write_items":
            world.jump(seconds=20)
            if interruption == "death":
                raise Killed
        return answer

    document = shop.project(rules={f"r{n}": shop.rule(trigger={"hourly_at": 0}) for n in range(60)})
    world.around_call = interrupt
    try:
        assert world.apply(**document)["remaining"] > 0
    except Killed:
        assert interruption == "death"
    world.around_call = lambda _function, _operation, call: call()
    assert 0 < len(names(world, "limit=200")) < 60
    assert world.apply(**document)["remaining"] == 0
    assert len(names(world, "limit=200")) == len([item for item in world.items() if "due" in item]) == 60


def test_a_project_is_deleted_only_when_empty(world, project):
    assert world.request("DELETE", "/v1/projects/shop").status == 409
    world.apply("prune=true")
    world.api("DELETE", "/v1/projects/shop")
    assert world.list("/v1/projects") == []
