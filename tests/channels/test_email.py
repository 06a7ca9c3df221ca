import pytest

FINANCE = {"type": "email", "address": "finance@example.com"}


@pytest.fixture
def finance(chat):
    def apply():
        chat(
            {"finance": FINANCE},
            jobs={
                "load": {
                    "notifications": [{"when": "finished", "to": ["finance", "hook"], "message": "{{ JOB_ERROR }}"}]
                }
            },
        )

    apply()
    return apply


def is_verified(world):
    return world.get("destinations/finance")["verified"]


def test_an_unconfirmed_address_gets_nothing_and_the_rest_go_on(world, finance, receiver):
    world.report("succeeded")
    assert [mail.subject for mail in world.mail()] == ["Confirm this address for Tieout notifications"]
    assert {
        (each["destination"], each["status"]) for each in world.list("deliveries") if each["type"] == "job.finished"
    } == {
        ("finance", "skipped"),
        ("hook", "delivered"),
    }
    assert world.api("POST", "test-send", {"destination": "finance"})["status"] == "skipped"
    assert world.gate()["state"] == "open"


def test_only_the_button_confirms_and_only_once(world, finance, confirmation_link):
    page = world.request("GET", confirmation_link())
    assert (page.status, "<button" in page.text, is_verified(world)) == (200, True, False)
    assert (world.request("POST", confirmation_link()).status, is_verified(world)) == (200, True)
    assert world.request("POST", confirmation_link()).status == 410


def test_a_link_lasts_24_hours_and_can_be_sent_again(world, finance, confirmation_link):
    world.jump(hours=24)
    assert (world.request("POST", confirmation_link()).status, is_verified(world)) == (410, False)
    world.api("POST", "destinations/finance/confirm")
    world.settle()
    world.jump(hours=23, minutes=59)
    assert (world.request("POST", confirmation_link()).status, is_verified(world)) == (200, True)
    assert world.request("POST", "destinations/finance/confirm").status == 409


def test_an_explicit_save_starts_over_but_an_unchanged_apply_does_not(world, finance, confirmation_link):
    world.request("POST", confirmation_link())
    finance()
    assert (is_verified(world), len(world.mail())) == (True, 1)
    for _ in range(2):
        assert world.api("PUT", "destinations/finance", FINANCE)["verified"] is False
        world.settle()
    assert [world.request("POST", confirmation_link(n)).status for n in range(3)] == [410, 410, 200]


def test_a_forged_link_is_refused(world, finance, confirmation_link):
    link = confirmation_link()
    base, _, token = link.rpartition("/")
    forgeries = [
        f"{base}/{'AB'[token[0] == 'A']}{token[1:]}",
        link[:-3],
        link + "AA",
        link.replace("/confirm/", "/ack/"),
        f"{base}/é",
    ]
    assert [world.request("POST", each).status for each in forgeries] == [403] * 5
    assert not is_verified(world)


def test_a_users_address_is_confirmed_again_only_when_it_changes(world, chat, confirmation_link):
    chat(users={"primary": {"email": "primary@example.com"}})
    world.request("POST", confirmation_link())
    assert world.api("PUT", "users/primary", {"email": "primary@example.com", "phone": "+15555550100"})["verified"]
    assert not world.api("PUT", "users/primary", {"email": "other@example.com"})["verified"]


def test_mail_has_text_and_html_in_which_values_stay_text(world, finance, confirmation_link):
    sent = []
    world.request("POST", confirmation_link())
    world.stand_ins["send_email"] = lambda **request: sent.append(request["Content"]["Simple"]) or {"MessageId": "1"}
    world.report("failed", error="<script>x</script>\r\nBcc: other@example.com")
    (mail,) = sent
    assert mail["Subject"]["Data"] == "Job failed: load"
    assert "<script>x</script>" in mail["Body"]["Text"]["Data"]
    assert "<script>" not in mail["Body"]["Html"]["Data"] and "&lt;script&gt;" in mail["Body"]["Html"]["Data"]
