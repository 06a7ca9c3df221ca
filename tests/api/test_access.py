"""Every route, by every role."""

import re

import pytest

from functions.api import handler  # noqa: F401 (importing it registers the routes)
from functions.api.route import ROUTES

VIEWERS = {"viewer", "editor", "admin"}
EDITORS = {"editor", "admin"}
# Unless it is listed here, reading takes a viewer and anything else an editor.
EXCEPTIONS = {
    "POST /job-events": {"emitter", *EDITORS},
    "POST /api/v1/lineage": {"emitter", *EDITORS},
    "GET /jobs/x/runs/x/gate": {"emitter", *VIEWERS},
    "GET /seen-jobs": EDITORS,
    "GET /rejected-events": {"admin"},
    "DELETE ": {"admin"},
    "GET /v1/tokens": {"admin"},
    "POST /v1/tokens": {"admin"},
    "DELETE /v1/tokens/x": {"admin"},
    "POST /v1/sign-in-links": VIEWERS,
}


def paths():
    return [(route.method, re.sub(r"\{\w+\}", "x", route.path.replace("{project}", "shop"))) for route in ROUTES]


def token(world, role, project="shop"):
    return world.api("POST", "/v1/tokens", {"name": role, "project": project, "role": role})


def test_each_role_can_do_exactly_what_it_should(world):
    tokens = {role: token(world, role)["token"] for role in ("emitter", *VIEWERS)}
    for method, path in paths():
        statuses = {role: world.request(method, path, token=text).status for role, text in tokens.items()}
        expected = EXCEPTIONS.get(
            f"{method} {path.removeprefix('/v1/projects/shop')}", VIEWERS if method == "GET" else EDITORS
        )
        assert {role for role, status in statuses.items() if status != 403} == expected, (method, path)
        assert max(statuses.values()) < 500


def test_another_projects_admin_can_do_nothing_here(world, shop):
    world.apply(**shop.project())
    ours, theirs = token(world, "viewer"), token(world, "admin", "other")["token"]
    assert {world.request(method, path, token=theirs).status for method, path in paths() if "/shop" in path} == {403}
    assert world.api("GET", "/v1/projects", token=theirs)["items"] == []
    assert [each["project"] for each in world.api("GET", "/v1/tokens", token=theirs)["items"]] == ["other"]
    assert world.request("DELETE", f"/v1/tokens/{ours['id']}", token=theirs).status == 404
    for project in ("shop", "*"):
        assert (
            world.request("POST", "/v1/tokens", {"name": "x", "project": project, "role": "admin"}, token=theirs).status
            == 403
        )


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer tieout_" + "0" * 64, "Basic YTpi", "Bearer é"])
def test_no_route_answers_without_a_valid_token(world, authorization):
    answers = [world.request(method, path, headers={"authorization": authorization}) for method, path in paths()]
    assert {(each.status, each.headers["www-authenticate"]) for each in answers} == {(401, "Bearer")}


def test_a_token_is_shown_once_and_stops_working_when_revoked(world):
    made = token(world, "viewer")
    assert world.request("GET", "rules", token=made["token"]).status == 200
    assert made["token"] not in str([world.items(), world.get("/v1/tokens"), world.get("audit")])
    assert world.request("GET", "rules", token=made["id"]).status == 401
    world.api("DELETE", f"/v1/tokens/{made['id']}")
    assert world.request("GET", "rules", token=made["token"]).status == 401


def test_a_token_with_no_project_named_is_not_for_all_of_them(world):
    assert world.api("POST", "/v1/tokens", {"name": "x", "role": "editor"})["project"] == "default"
