"""The main journeys, in Chromium, against the deployed template."""

import re
import shutil

import pytest

from tests.support.shop import SQL
from tests.support.stack import eventually
from tieout_cli.local.inbox import read_inbox

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def chromium():
    if (path := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not on PATH: apt-get install chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, stack):
    """No page may break its content security policy, throw, or ask another host for anything."""
    contexts, troubles = [], []

    def make(**options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", troubles.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and troubles.append(said.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith(stack.environment["AWS_ENDPOINT_URL"]) or troubles.append(sent.url),
        )
        return page

    yield make
    for context in contexts:
        context.close()
    assert troubles == []


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).or_(
        scope.get_by_role("link", name=name, exact=True)
    ).last.click()


def fill(scope, **values):
    for label, value in values.items():
        field = scope.get_by_label(label.replace("_", " "), exact=True).last
        (field.select_option if field.evaluate("field => field.tagName") == "SELECT" else field.fill)(value)


def sign_in(page, stack, project):
    page.goto(stack.api("POST", "/v1/sign-in-links", {"project": project})["url"])
    press(page, "Sign in")


def test_a_newcomer_gets_to_a_linked_alerting_rule_and_a_test_send_in_the_browser_alone(
    open_page, stack, shop, receiver
):
    page = open_page()
    page.goto(stack.json("console", project="newcomer")["url"])
    page.keyboard.press("Enter")
    page.get_by_role("main").get_by_role("link", name="New project").click()
    press(page, "Create")
    for name, path in shop.paths.items():
        press(page, "New source")
        fill(page, Name=name, Engine="SQLite", File=str(path))
        expect(page.get_by_label("Host")).to_be_hidden()
        press(page, "Save")
        expect(page.get_by_text(f"Saved {name}.")).to_be_visible()

    press(page, "New destination")
    fill(page, Name="hook", Type="HTTP", Webhook_URL=f"{receiver.url}/hook")
    for name in ("x-first-key", "authorization"):
        press(page, "Add: Headers")
        expect(page.locator(":focus")).to_have_attribute("name", re.compile(r"headers\.\d\.name"))
        page.keyboard.type(name)
        page.keyboard.press("Tab")
        page.keyboard.type(f"{name}-value")
    press(page, "Remove: Headers 1")  # the secrets that were typed outlast the trips to the server
    expect(page.get_by_label("Value")).to_have_count(1)
    press(page, "Save")

    press(page, "New job")
    fill(page, Name="load")
    press(page, "Add: Notifications")
    fill(page, Recipient="hook", Message='{"text": "{{ JOB_ID }} {{ JOB_STATUS }}"}')
    press(page, "Send a test")
    expect(page.get_by_text("hook: Delivered")).to_be_visible()
    (test,) = receiver.requests
    assert (test.json, test.headers["authorization"]) == ({"text": "00000 succeeded"}, "authorization-value")
    press(page, "Save")

    shop.spoil()
    press(page, "New rule")
    fill(page, Source="orders", Target="warehouse", Source_SQL=SQL, Target_SQL=SQL)
    press(page, "Preview both")
    expect(page.get_by_role("group", name="total").get_by_role("button", pressed=True)).to_have_text("Compare")
    page.get_by_label("After a job").check()
    fill(page, Job="load", On_failure="strong", Recipient="hook", Name="daily")
    press(page, "Trial run")
    expect(page.get_by_text("1 of 2 groups differ")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("Saved daily.")).to_be_visible()

    stack.api("POST", "newcomer/job-events", {"job": "load", "run_id": "a/1", "status": "succeeded"})
    alert = eventually(lambda: next((each for each in receiver.notices() if each.get("type") == "check.failed"), None))
    page.goto(f"{stack.url}/console/newcomer/runs/{alert['run']['id']}")
    with page.expect_download() as download:
        press(page, "Download all as CSV")
    assert "east" in download.value.path().read_text()
    eventually(lambda: stack.api("GET", "newcomer/blocked-gates")["items"])
    press(page, "Overview")
    press(page, "load · a/1")
    page.locator("summary", has_text="Release the gate").click()
    fill(page, Reason="known gap")
    press(page, "Release the gate")
    expect(page.get_by_text("Gate open")).to_be_visible()


def test_whoever_is_on_call_signs_in_by_mail_and_acknowledges_on_a_phone(open_page, stack, shop, receiver):
    def link_in_mail(purpose):
        mail = read_inbox(stack.state, stack.environment["AWS_ENDPOINT_URL"])
        texts = " ".join(each["text"] for each in mail if each["to"] == "on-call@example.com")
        return next(iter(re.findall(rf"http\S+/{purpose}/[\w-]+", texts)), None)

    shop.spoil()
    name, users = (
        "a_rule_whose_name_is_far_too_long_for_the_screen_of_any_phone",
        {"primary": {"email": "on-call@example.com", "role": "editor"}},
    )
    stack.api("POST", "phone/apply", shop.project(language="ja", users=users, rules={name: shop.rule()}))
    run = stack.api("POST", f"phone/rules/{name}/runs")
    page = open_page(viewport={"width": 360, "height": 720}, locale="ja")
    page.goto(eventually(lambda: link_in_mail("confirm")))
    page.get_by_role("button").click()
    alert = f"alerts/{eventually(receiver.notices)[0]['alert_id']}"
    page.goto(f"{stack.url}/console/phone/{alert}")
    page.keyboard.type("on-call@example.com\n")
    page.goto(eventually(lambda: link_in_mail("sign-in")))
    press(page, "サインイン")
    press(page, "確認済みにする")
    expect(page.get_by_text("primary が確認済み")).to_be_visible()
    for path in (
        "",
        "rules",
        f"rules/{name}",
        f"rules/{name}/edit",
        f"runs/{run['id']}",
        alert,
        "deliveries",
        "settings",
    ):
        page.goto(f"{stack.url}/console/phone/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_rules_are_managed_by_keyboard_without_the_script(open_page, stack, shop):
    stack.api("POST", "keys/apply", shop.project(rules={"daily": shop.rule(), "other": shop.rule()}))
    page = open_page(java_script_enabled=False)
    sign_in(page, stack, "keys")

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return page.keyboard
        pytest.fail(f"the Tab key never reaches {selector}")

    page.goto(f"{stack.url}/console/keys/rules")
    tab_to("[name=names][value=other]").press("Space")
    tab_to("[name=action]").type("Dis")
    tab_to("[value=batch]").press("Enter")
    expect(page.get_by_text("done for 1 of 1")).to_be_visible()
    page.goto(f"{stack.url}/console/keys/rules/daily/edit#step-4")
    tab_to("[name='trigger.kind']").press("ArrowLeft")
    tab_to("[name='trigger.cron']").type("0 6 * * *\n")
    expect(page.get_by_text("Saved daily.")).to_be_visible()
    saved = stack.api("GET", "keys/rules")["items"]
    assert [(each["enabled"], each.get("trigger")) for each in saved] == [(True, {"cron": "0 6 * * *"}), (False, None)]
