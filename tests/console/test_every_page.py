"""What must hold on every page. They are found by following every link, in a project full of hostile text."""

import re
from pathlib import Path
from string import Formatter
from typing import get_args
from urllib.parse import quote, urlsplit

import pytest

from functions.api import console
from functions.api.app import _methods_by_path
from functions.api.console.speech import LANGUAGES
from tieout.alerts.state import Reason
from tieout.wording import phrases

HOSTILE = "\"'><evil onx=1>{{7*7}}&?#é"  # as a name it may hold no slash
MARKUP = f"</textarea></title></option>{HOSTILE}"
FOLDER = Path(console.__file__).parent


@pytest.fixture
def hostile(world, shop, receiver):
    receiver.answer = lambda request: (400, MARKUP)
    shop.execute("warehouse", "INSERT INTO orders VALUES (NULL, ?, 1)", MARKUP)
    column, text = HOSTILE.replace('"', '""'), {"description": MARKUP}
    query = {"use": HOSTILE, "sql": f'SELECT region "{column}", SUM(amount) total FROM orders GROUP BY 1'}
    rule = {"source": {**query, "use": "orders"}, "target": query, "dimensions": [HOSTILE], "tags": [HOSTILE], **text}
    rule |= {"owner": MARKUP, "alert": {"to": [HOSTILE]}, "trigger": {"jobs": [HOSTILE], "strength": "strong"}}
    hook = {"type": "http", "url": receiver.url, "params": [{"name": MARKUP, "value": MARKUP}], **text}
    notification = {"when": "records", "below": 1, "to": [{"on_call": HOSTILE}], "message": MARKUP[:-15]}
    world.token = world.api("POST", "/v1/tokens", {"name": HOSTILE, "project": "*", "role": "admin"})["token"]
    world.apply(
        **shop.project(
            sources={HOSTILE: {"engine": "sqlite", "path": str(shop.paths["warehouse"]), **text}},
            destinations={HOSTILE: hook},
            users={HOSTILE: {"email": "a@example.com", **text}},
            on_call={HOSTILE: {"users": [HOSTILE], "starts": "2027-01-04 09:00"}},
            jobs={HOSTILE: {"match": {"glue": MARKUP}, "notifications": [notification], **text}},
            rules={HOSTILE: shop.rule(**rule)},
        )
    )
    event = {"error": MARKUP, "tasks": [{"name": MARKUP, "status": "running"}]}
    world.report("succeeded", HOSTILE, MARKUP, **event)
    world.put_on_bus({"project": "shop", "job": HOSTILE, "run_id": MARKUP, "status": MARKUP})
    world.put_on_bus({"project": "shop", "job": f"{HOSTILE}2", "run_id": "1", "status": "started"})
    world.api("POST", f"alerts/{world.list('alerts')[0]['id']}/ack", {"minutes": 5})


def crawl(browser):
    root = urlsplit(browser.world.services().deployment.url).path
    found, queue = set(), ["/console/shop", "/console"]
    while queue:
        if (path := queue.pop()) not in found and "_language" not in path:
            found.add(path)
            if browser.open(path).status != 303:
                yield path
                queue += [link.removeprefix(root) for link in browser.links() if link.startswith(f"{root}/console")]
    patterns = [each for each in _methods_by_path if each.startswith("/console/[^/]+") and ".+" not in each]
    browser.unvisited = [
        each for each in patterns if not any(re.fullmatch(each, path.partition("?")[0]) for path in found)
    ]


def test_every_page_shows_text_as_text_with_labels_and_nothing_from_elsewhere(hostile, admin):
    for language in LANGUAGES:
        check_every_page(admin.open(f"/console/_language?to={language}"), language)


def check_every_page(browser, language):
    root = urlsplit(browser.world.services().deployment.url).path
    for path in crawl(browser):
        page = browser.page
        assert browser.status == 200, (path, browser.text)
        assert page.all("html", lang=language) and page.all("h1")[0].text.strip()
        assert "<evil" not in browser.html and not page.all("evil", "style"), path
        assert not [name for each in page.walk() for name in each.attrs if name.startswith("on") or name == "style"]
        addresses = [
            each.attrs[name] for each in page.walk() for name in ("href", "src", "action") if name in each.attrs
        ]
        assert all(each.startswith((f"{root}/", "#")) for each in addresses), path
        assert "default-src 'none'" in (policy := browser.headers["content-security-policy"]) and "unsafe" not in policy
        ids = [each.attrs["id"] for each in page.walk() if "id" in each.attrs]
        assert len(ids) == len(set(ids)), path
        labelled = {each.attrs.get("for") for each in page.all("label")} - {None}
        for each in page.all("input", "select", "textarea"):
            is_named = each.attrs.get("id") in labelled or "aria-label" in each.attrs or each.parent.tag == "label"
            assert is_named or each.attrs["type"] == "hidden", (path, each.attrs)
    assert browser.unvisited == []


def test_a_viewer_sees_every_page_that_is_offered_and_no_button_that_acts(world, hostile, signed_in_as):
    viewer = signed_in_as("viewer")
    for path in crawl(viewer):
        assert viewer.status == 200, path
        hidden = [each for fields in viewer.page.all("fieldset", disabled=None) for each in fields.all("button")]
        shown = [each for each in viewer.page.all("button", name="do") if each not in hidden]
        assert [each.attrs["value"] for each in shown if "aria-hidden" not in each.attrs] == ["sign-out"], path


def test_no_action_works_without_the_right_the_csrf_token_or_a_session(world, hostile, admin, stranger, signed_in_as):
    actions = {
        (path.partition("?")[0], button.attrs["value"])
        for path in crawl(admin)
        for button in admin.page.all("button", name="do")
        if not button.attrs["value"].startswith(("add:", "remove:", "sign-out"))
    }
    viewer, outsider, before = signed_in_as("viewer"), signed_in_as("admin", "other"), world.items()
    csrf = {each: each.open("/console/_projects").value("csrf")[0] for each in (admin, viewer, outsider)}
    assert len(actions) > 25
    for path, do in actions:
        for browser, token in ((admin, csrf[viewer]), (viewer, csrf[viewer])):
            # Some forms find what is missing before the API is asked, and an empty test asks it nothing.
            assert browser.open(path, {"do": do, "csrf": token}).status in (
                (403,) if browser is admin else (200, 403, 422)
            )
        assert admin.open(path, {"do": do, "csrf": csrf[admin]}, {"sec-fetch-site": "same-site"}).status == 403
        assert stranger.open(path, {"do": do}).path.startswith("/sign-in")
        assert "_projects" in path or outsider.open(path, {"do": do, "csrf": csrf[outsider]}).status == 403
    assert world.items() == before


def test_a_filled_form_is_refused_once_the_role_is_too_low(world, hostile, admin, signed_in_as):
    viewer, name = signed_in_as("viewer"), quote(HOSTILE, safe="")
    csrf, before = viewer.value("csrf")[0], world.items()
    for path, do in [(f"rules/{name}/edit", each) for each in ("save", "preview", "trial", "test:alert")]:
        viewer.page, viewer.path = admin.open(path).page, admin.path
        assert viewer.press(do, {"csrf": csrf}).status == 403
    assert world.items() == before
    assert [signed_in_as("editor").open(path).status for path in ("tokens", "rejected-events", "audit")] == [
        403,
        403,
        200,
    ]


def test_the_languages_have_the_same_phrases_with_the_same_values():
    def shape(language):
        found = phrases(language, f"{console.__name__}.wording")
        return {key: {name for _, name, _, _ in Formatter().parse(text) if name} for key, text in found.items()}

    assert shape("en") == shape("ja") == shape("zh")
    code = "".join(path.read_text() for path in FOLDER.rglob("*") if path.suffix in (".py", ".html"))
    asked_for = set(re.findall(r"""\b(?:t|say|good)\(["'](\w+)["'][,)]""", code))
    assert len(asked_for) > 100
    assert not (asked_for | {f"reason_{reason}" for reason in get_args(Reason)}) - shape("en").keys()
