import json
from typing import get_args

import pytest
from pydantic import BaseModel

from functions.api.console.forms import objects
from functions.api.console.forms.groups import Group, Panel, Rows
from functions.api.console.forms.objects import SETTINGS, form_of
from tests.console.every_field import SECRET, everything
from tieout.config.project import SECTIONS, SPEC_TYPES, Settings


@pytest.fixture
def daily(world, shop):
    world.apply(**shop.project(jobs={"load": {}}, rules={"daily": shop.rule()}))


def test_saving_an_untouched_form_changes_nothing_and_no_page_holds_a_secret(world, shop, admin):
    world.apply(**everything(shop))
    before = world.get("export")
    paths = [f"{section}/{name}/edit" for section in SECTIONS for name in before[section]]
    for path in [*paths, "settings"]:
        assert SECRET not in admin.open(path).html
        assert not admin.page.all("input", name=":unshown")
        assert admin.press("save").status == 200, (path, admin.text)
    assert world.get("export") == before
    saves = [each for each in world.list("audit?limit=200") if each["action"] == "update"]
    assert len(saves) == len(paths) + 1 and not any(each["changes"] for each in saves)
    assert not any(SECRET in admin.open(path).html for path in ("destinations", "sources", "audit"))


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for each in get_args(annotation) for model in models_in(each)]


def paths_of_model(annotation):
    return {
        (name, *rest)
        for model in models_in(annotation)
        for name, field in model.model_fields.items()
        for rest in paths_of_model(field.annotation) or [()]
        if name not in ("destination", "on_call") and (name, model.__name__) != ("user", "Addressee")  # one choice
    }


def paths_of_form(field):
    if isinstance(field, Rows):
        return paths_of_form(field.row) | {()}
    if not isinstance(field, Group | Panel):
        return {()}
    return {(each.key, *rest)[isinstance(each, Panel) :] for each in field.fields for rest in paths_of_form(each)}


@pytest.mark.parametrize("section", [*SECTIONS, "settings"])
def test_every_field_of_the_api_has_one_in_the_form(section):
    model, form = (
        (Settings, SETTINGS) if section == "settings" else (SPEC_TYPES[section], form_of(section, is_new=True))
    )
    assert paths_of_model(model) and not paths_of_model(model) - paths_of_form(form)


def test_a_field_that_a_form_lacks_is_kept(world, admin, monkeypatch):
    monkeypatch.setitem(objects._FIELDS, "users", objects._FIELDS["users"][:1])
    world.apply(users={"primary": {"phone": "+15555550100", "description": "'\"<"}})
    admin.open("users/primary/edit").press("save", {"email": "p@example.com"})
    assert world.get("export")["users"]["primary"] == {
        "email": "p@example.com",
        "phone": "+15555550100",
        "description": "'\"<",
    }


def test_a_refused_form_keeps_what_was_typed_and_marks_the_fields(world, daily, admin):
    admin.open("rules/daily/edit").press("add:metrics").press("add:metrics")
    typed = {"source.sql": "SELECT ${nope}", "timeout_seconds": "soon", "description": "mine", "tags": "a,b"}
    admin.press("save", {**typed, "metrics.2.source": "n", "metrics.2.abs_diff_over": "a bit"})
    assert admin.status == 422 and all(admin.value(name) == [value] for name, value in typed.items())
    assert "unknown variable" in admin.errors_at("source.sql")
    assert "whole number" in admin.errors_at("timeout_seconds")
    assert "number" in admin.errors_at("metrics.1.abs_diff_over")  # the empty row above it has gone
    assert world.get("rules/daily")["version"] == 1


def test_a_schedule_without_its_time_is_refused(daily, admin):
    assert "required" in admin.open("rules/daily/edit").press("save", {"trigger.kind": "daily_at"}).errors_at(
        "trigger.daily_at"
    )


def test_a_typed_secret_is_neither_sent_back_nor_dropped_unawares(world, admin):
    world.apply(sources={"db": {"engine": "mysql", "host": "a.example.com", "password": "old"}})
    admin.open("sources/db/edit").press("save", {"password": SECRET, "port": "x"})
    assert SECRET not in admin.html
    assert "again" in admin.press("add:session").press("save", {"port": ""}).errors_at("password")
    assert "again" in admin.open("sources/db/edit").press("save", {"host": "b.example.com"}).errors_at("password")
    admin.open("sources/db/edit").press("save", {"password:remove": "on"})
    assert "password" not in world.get("sources/db")


@pytest.mark.parametrize(
    "name, masked, shown", [("team", [], True), ("team", "on", False), ("Authorization", [], False)]
)
def test_a_header_is_sent_back_only_if_it_would_be_saved_unmasked(admin, daily, name, masked, shown):
    header = {"headers.0.name": name, "headers.0.value": SECRET, "headers.0.masked": masked}
    admin.open("destinations/hook/edit").press("add:headers").press("add:params", header)
    assert (SECRET in admin.html) == shown


def test_a_masked_value_cannot_be_unmasked(world, shop, admin):
    world.apply(**everything(shop))
    admin.open("destinations/http/edit").press("save", {"headers.0.masked": []})
    assert "マスクは解除できません" in admin.errors_at("headers.0.value")


@pytest.mark.parametrize("path, name", [("rules/daily/edit", "description"), ("settings", "default_alert.message")])
def test_two_editors_cannot_overwrite_each_other_unawares(world, daily, admin, signed_in_as, path, name):
    admin.open(path)
    signed_in_as("editor").open(path).press("save", {name: "theirs"})
    for _ in range(2):
        admin.press("save", {name: "mine"})
        assert (admin.status, admin.value(name)) == (409, ["mine"]) and "editor saved a change" in admin.text
    assert "theirs" in json.dumps(world.get("export"))
    admin.press("save:2")
    assert "mine" in json.dumps(world.get("export"))


def test_deleting_minds_the_version_and_what_is_in_use(world, daily, admin):
    assert "in use by rule daily" in admin.open("sources/orders/edit").press("delete").text
    admin.open("rules/daily")
    world.api("POST", "rule-batches", {"action": "disable", "names": ["daily"]})
    assert admin.press("delete").status == 412
    assert admin.open("rules/daily").press("delete").path == "/console/shop/rules" and world.list("rules") == []


def test_columns_are_picked_from_a_preview_and_tried_before_saving(world, daily, shop, admin):
    shop.spoil()
    queries = {
        "source.use": "orders",
        "source.sql": "SELECT region, SUM(amount) total, COUNT(*) n FROM ${table} GROUP BY 1",
        "target.use": "warehouse",
        "target.sql": "SELECT region area, SUM(amount) revenue, COUNT(*) n FROM orders GROUP BY 1",
    }
    loop = {"for_each.0.name": "table", "for_each.0.value": "orders, refunds"}
    admin.open("new/rules").press("add:for_each").press("preview", queries | loop)
    assert "west" in admin.text
    assert [admin.value(name) for name in ("dimensions.0.target", "metrics.0.target", "metrics.1.target")] == [
        ["area"],
        ["revenue"],
        ["n"],
    ]
    admin.press("pick:neither:2").press("trial")
    world.settle()
    assert "1 of 2 groups differ" in admin.press("show").text and len(world.list("rules")) == 1
    admin.press("save", {"name": "each"})
    assert [each["name"] for each in world.list("rules")] == ["daily", "each.orders", "each.refunds"]
    assert world.get("rules/each.orders")["metrics"] == [{"source": "total", "target": "revenue"}]


def test_a_preview_and_a_trial_mark_the_field_at_fault(daily, admin):
    for button in ("preview", "trial"):
        assert "unknown variable" in admin.open("rules/daily/edit").press(button, {"target.sql": "${x}"}).errors_at(
            "target.sql"
        )
    assert "no such table" in admin.press("preview", {"target.sql": "SELECT * FROM absent"}).text


def test_an_unsaved_notification_is_tested_with_the_channels_real_answer(world, daily, admin, receiver):
    typed = {"notifications.0.to.0.who": "destination:hook", "notifications.0.message": '{"id": "{{ JOB_ID }}"}'}
    admin.open("jobs/load/edit").press("add:notifications").press("test:notifications.0", typed)
    assert "hook: Delivered" in admin.text and receiver.notices() == [{"id": "00000"}]
    receiver.answer = lambda request: (404, "no such room")
    assert "no such room" in admin.press("test:notifications.0").text
    assert "notifications" not in world.get("jobs/load")


def test_a_seen_name_is_offered_and_linking_it_makes_its_job(world, daily, admin):
    world.put_on_bus(
        {"jobName": "etl/orders", "jobRunId": "1", "state": "SUCCEEDED"}, "aws.glue", "Glue Job State Change"
    )
    assert admin.open("new/jobs").page.all("option", value="etl/orders")
    assert admin.open("rules/daily").page.all("option", value="etl_orders")
    assert "no job is named" in admin.press("link", {"job": "typo"}).errors_at("job")
    admin.press("link", {"job": "etl_orders"})
    assert world.get("jobs/etl_orders")["match"] == {"glue": "etl/orders"}
    assert world.get("rules/daily")["trigger"] == {"jobs": ["etl_orders"]}
    assert "not yet a job" not in admin.open("jobs").text


def test_a_project_is_created_but_never_replaced(world, admin):
    world.apply(language="zh")
    assert "exists already" in admin.open("/console/_projects").press("create", {"name": "shop"}).errors_at("name")
    assert "letters" in admin.press("create", {"name": "a b"}).errors_at("name")
    assert admin.press("create", {"name": "second", "timezone": "Asia/Tokyo"}).path == "/console/second"
    assert [(each["timezone"], each["language"]) for each in world.list("/v1/projects")] == [
        ("Asia/Tokyo", "en"),
        ("UTC", "zh"),
    ]
    assert any(link.endswith("/console/shop") for link in admin.links())
