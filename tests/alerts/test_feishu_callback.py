import hashlib
import json
import warnings
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives import ciphers, padding

from tests.support import services

KEY, TOKEN = "encrypt-key-1", "verification-token-1"


def callback(document, key=KEY):
    """A request as Feishu makes it: (body, headers)."""
    padder, iv = padding.PKCS7(128).padder(), bytes(range(16))
    encryptor = ciphers.Cipher(
        ciphers.algorithms.AES(hashlib.sha256(key.encode()).digest()), ciphers.modes.CBC(iv)
    ).encryptor()
    encrypted = (
        iv + encryptor.update(padder.update(json.dumps(document).encode()) + padder.finalize()) + encryptor.finalize()
    )
    body = json.dumps({"encrypt": b64encode(encrypted).decode()})
    signature = hashlib.sha256(f"1798761600nonce{key}{body}".encode()).hexdigest()
    return body, {
        "X-Lark-Request-Timestamp": "1798761600",
        "X-Lark-Request-Nonce": "nonce",
        "X-Lark-Signature": signature,
    }


def button_press(value, token=TOKEN):
    event = {
        "operator": {"open_id": "ou_primary"},
        "action": {"tag": "button", "value": value},
        "context": {"open_message_id": "om_1"},
    }
    return {
        "schema": "2.0",
        "header": {"event_id": "1", "token": token, "event_type": "card.action.trigger"},
        "event": event,
    }


def post(world, body, headers, project="shop"):
    return world.request(
        "POST",
        f"/feishu/{project}",
        raw={"body": body},
        headers={name.lower(): value for name, value in headers.items()},
    )


@pytest.fixture
def button(world, shop, receiver):
    receiver.answer = services.answer
    project = shop.project(
        feishu_app=services.feishu_app_settings(receiver.url),
        destinations={"group": {"type": "feishu", "chat_id": "oc_group"}},
        users={"primary": {"feishu": "ou_primary"}},
        rules={"r": shop.rule(alert={"to": "group"})},
    )
    world.apply(**project)
    shop.spoil()
    world.run("r")
    return json.loads(receiver.requests[-1].json["content"])["elements"][-1]["actions"][1]["value"]


def test_the_official_sdk_reads_these_requests_as_genuine_and_a_forged_one_as_forged():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from lark_oapi import EventDispatcherHandler, RawRequest

    def status_for(body, headers):
        request = RawRequest()
        request.uri, request.body, request.headers = "/", body.encode(), headers
        return dispatcher.do(request).status_code

    pressed = []
    dispatcher = (
        EventDispatcherHandler.builder(KEY, TOKEN)
        .register_p2_card_action_trigger(lambda press: pressed.append(press) or {})
        .build()
    )
    body, headers = callback(button_press({"minutes": "60"}))
    assert status_for(body, headers) == 200
    assert status_for(body, {**headers, "X-Lark-Signature": "0" * 64}) != 200
    assert [(each.event.operator.open_id, each.event.action.value) for each in pressed] == [
        ("ou_primary", {"minutes": "60"})
    ]


def test_a_press_acknowledges_and_the_card_then_shows_who(world, button):
    answer = post(world, *callback(button_press(button))).json
    assert answer["toast"]["type"] == "success"
    assert "Acknowledged by primary until 2027-01-04 13:00 UTC" in json.dumps(answer["card"]["data"])
    assert '"value"' not in json.dumps(answer["card"])
    assert world.list("alerts")[0]["acknowledged_by"] == "primary"


def test_a_replayed_press_changes_nothing(world, button):
    post(world, *callback(button_press(button)))
    before = world.list("alerts")
    world.jump(minutes=30)
    assert post(world, *callback(button_press(button))).json["toast"]["type"] == "error"
    assert world.list("alerts") == before


def test_a_forged_press_is_refused(world, button):
    body, headers = callback(button_press(button))
    forgeries = [
        (body, {**headers, "X-Lark-Signature": "0" * 64}),
        (body, {}),
        (json.dumps(button_press(button)), headers),
        callback(button_press(button), key="another"),
        callback(button_press(button, token="another")),
        ("[]", headers),
        ('{"encrypt": "AAAA"}', headers),
        (body, headers, "other"),
    ]
    assert [post(world, *each).status for each in forgeries] == [403] * len(forgeries)
    assert post(world, *callback(button_press({**button, "token": "x" * 60}))).json["toast"]["type"] == "error"
    assert world.list("alerts")[0]["state"] == "open"


def test_the_handshake_echoes_the_challenge(world, button):
    body, _ = callback({"type": "url_verification", "token": TOKEN, "challenge": "c1"})
    assert post(world, body, {}).json == {"challenge": "c1"}
