import json
import re

import pytest

from tests.console.html_browser import HtmlBrowser

ADDRESS = "primary@example.com"


def links_in_mail(world, purpose):
    world.settle()
    return [link for mail in world.mail() for link in re.findall(rf"http\S+/{purpose}/[\w-]+", str(mail.body))[:1]]


def confirm_latest(world):
    assert world.request("POST", links_in_mail(world, "confirm")[-1]).status == 200


def ask(browser, address=ADDRESS, path="/sign-in"):
    return browser.open(path).press("", {"email": address, "project": "shop"})


@pytest.fixture
def primary(world):
    world.apply(users={"primary": {"email": ADDRESS, "role": "editor"}})
    confirm_latest(world)


@pytest.fixture
def mailed(world, primary, stranger):
    return ask(stranger).open(links_in_mail(world, "sign-in")[-1]).press("sign-in")


def is_signed_in(browser):
    return not browser.open("rules").path.startswith("/sign-in")


def test_a_link_works_once_and_only_on_a_post(world, token_of, stranger):
    link = world.api("POST", "/v1/sign-in-links", {}, token=token_of("viewer"))["url"]
    assert not is_signed_in(stranger.open(link).open(link))
    assert is_signed_in(stranger.open(link).press("sign-in"))
    second = HtmlBrowser(world).open(link, {"do": "sign-in"})
    assert second.status == 410 and not is_signed_in(second)


def test_a_forged_or_expired_link_is_refused(world, stranger):
    link = world.api("POST", "/v1/sign-in-links", {})["url"]
    assert stranger.open(link[:-9] + link[-9:].swapcase(), {"do": "sign-in"}).status == 403
    world.jump(minutes=16)
    assert stranger.open(link, {"do": "sign-in"}).status == 410
    assert not is_signed_in(stranger)


def test_an_emitter_gets_no_link(world, token_of):
    assert world.request("POST", "/v1/sign-in-links", {}, token=token_of("emitter")).status == 403


def test_a_session_ends_with_its_token_its_week_or_a_sign_out(world, signed_in_as):
    revoked, leaving, aged = map(signed_in_as, ["viewer", "editor", "admin"])
    token = next(each for each in world.list("/v1/tokens") if each["role"] == "viewer")
    world.api("DELETE", f"/v1/tokens/{token['id']}")
    cookies = dict(leaving.cookies)
    leaving.press("sign-out").cookies = cookies
    assert list(map(is_signed_in, [revoked, leaving, aged])) == [False, False, True]
    world.jump(days=7)
    assert not is_signed_in(aged)


def test_the_cookie_is_safe_and_only_its_hash_is_stored(world, stranger):
    world.environment |= {"TIEOUT_LOCAL_GATEWAY": "", "TIEOUT_PUBLIC_URL": "https://tieout.example.com"}
    stranger.sign_in()
    name, *attributes = next(each for each in stranger.set_cookies if "session" in each).split("; ")
    assert name.startswith("__Host-") and {"Secure", "HttpOnly", "SameSite=Lax", "Path=/"} <= set(attributes)
    assert name.partition("=")[2] not in json.dumps(world.items())


def test_a_person_returns_to_the_page_that_they_came_for(world, primary, stranger):
    wanted = "/console/shop/rules?q=a+b"
    assert stranger.open(wanted).press("", {"email": ADDRESS}).value("project") == ["shop"]
    assert HtmlBrowser(world).open(links_in_mail(world, "sign-in")[0]).press("sign-in").path == wanted
    assert stranger.sign_in().path == wanted


def test_nobody_is_sent_outside_the_console(admin):
    for elsewhere in ("//example.com", "https://example.com", "/console/../../x", "/console/\\x"):
        assert admin.open(f"/console/_language?to=ja&next={elsewhere}").path == "/console/_projects"


def test_the_mail_form_tells_nothing_of_who_exists(world, primary, stranger):
    users = {"no_role": {"email": "a@example.com"}, "unconfirmed": {"email": "b@example.com", "role": "admin"}}
    world.apply(users=users)
    world.settle()
    answers = set()
    for address in (ADDRESS.upper(), "a@example.com", "b@example.com", "nobody@example.com"):
        ask(stranger, address)
        answers.add((stranger.status, stranger.html.replace(address, ""), world.slept[-1]))
    assert len(answers) == 1
    assert len(links_in_mail(world, "sign-in")) == 1


def test_a_mailbox_cannot_be_flooded(world, primary, stranger):
    for pause in [0, 0, 2, 2, 2, 2, 2] + [30] * 14:
        world.jump(minutes=pause)
        ask(stranger)
        if pause == 2:
            within_the_hour = len(links_in_mail(world, "sign-in"))
    assert (within_the_hour, len(links_in_mail(world, "sign-in"))) == (4, 12)


def test_a_mailed_session_has_the_users_role_in_their_project_alone(world, mailed):
    assert [mailed.open(path).status for path in ("new/jobs", "tokens", "/console/other")] == [200, 403, 403]
    mailed.open("new/jobs").press("save", {"name": "load"})
    assert world.get("jobs/load")["updated_by"] == "primary"
    assert links_in_mail(world, "sign-in")[0].rpartition("/")[2] not in json.dumps(world.items())


@pytest.mark.parametrize("user", [None, {"email": ADDRESS}, {"email": "other@example.com", "role": "editor"}])
def test_a_mailed_session_ends_with_the_user_the_role_or_the_address(world, mailed, user):
    assert is_signed_in(mailed)
    world.apply("prune=true", users={"primary": user} if user else {})
    if user and "role" in user:
        confirm_latest(world)
    assert not is_signed_in(mailed)


def test_a_session_outlasts_other_edits_but_does_not_come_back_with_a_role(world, mailed):
    user = {"email": ADDRESS, "phone": "+15555550100"}
    world.api("PUT", "users/primary", {**user, "role": "editor"})
    assert is_signed_in(mailed)
    world.api("PUT", "users/primary", user)
    assert world.api("PUT", "users/primary", {**user, "role": "editor"})["verified"]
    assert not is_signed_in(mailed)


def test_only_an_admin_changes_who_can_sign_in(world, primary, token_of):
    editor, before = token_of("editor"), world.get("export")
    for name, user in [
        ("primary", {"email": ADDRESS, "role": "admin"}),
        ("primary", {"email": "mine@example.com", "role": "editor"}),
        ("primary", {"email": ADDRESS}),
        ("backup", {"email": "mine@example.com", "role": "viewer"}),
    ]:
        for request in (("PUT", f"users/{name}", user), ("POST", "apply", {"users": {name: user}})):
            assert "only an admin" in world.request(*request, token=editor).json["detail"]
    for request in (("DELETE", "users/primary"), ("POST", "apply?prune=true", {})):
        assert "only an admin" in world.request(*request, token=editor).json["detail"]
    assert world.get("export") == before
    world.api("PUT", "users/primary", {"email": ADDRESS, "role": "editor", "phone": "+15555550100"}, token=editor)
