"""Each chat service's documented limits and errors, as answers for a Receiver. The first path segment names it."""

import hmac
import json
from base64 import b64encode
from urllib.parse import parse_qsl

SIGNING_SECRET = "signing-secret-1"
APP_SECRET = "app-secret-123"
TENANT_TOKEN = "t-tenant-token-1"
CHATWORK_TOKEN = "chatwork-token-1"
ROUTING_KEY = "R" * 32


def units(text):
    return len(text.encode("utf-16-le")) // 2


def slack(request):
    body = request.json
    limits = {"header": 150, "section": 3000}
    fits = all(0 < units(block["text"]["text"]) <= limits[block["type"]] for block in body["blocks"])
    return (200, "ok") if body["text"] and len(body["blocks"]) <= 50 and fits else (400, "invalid_payload")


def teams(request):
    (attachment,) = request.json["attachments"]
    card = attachment["content"]
    text = " ".join(block.get("text", "") for block in card["body"])
    mentions_match = all(entity["text"] in text for entity in card["msteams"]["entities"])
    return (202, "") if len(request.body) <= 28_000 and card["type"] == "AdaptiveCard" and mentions_match else (400, "")


def discord(request):
    if not request.headers["user-agent"].startswith("DiscordBot ("):
        return 403, "error code: 1010"
    if not 0 < units(request.json["content"]) <= 2000:
        return 400, {"message": "Invalid Form Body", "code": 50035}
    return (200, {"id": "1"}) if request.query.get("wait") == "true" else (204, "")


def chatwork(request):
    if request.headers.get("x-chatworktoken") != CHATWORK_TOKEN:
        return 401, {"errors": ["Invalid API token"]}
    is_form = request.headers["content-type"] == "application/x-www-form-urlencoded"
    return (
        (200, {"message_id": "1"})
        if is_form and 0 < len(text_of("chatwork", request)) <= 65_535
        else (400, {"errors": ["Invalid body"]})
    )


def dingtalk(request):
    signed = f"{request.query.get('timestamp')}\n{SIGNING_SECRET}".encode()
    if request.query.get("sign") != b64encode(hmac.digest(SIGNING_SECRET.encode(), signed, "sha256")).decode():
        return 200, {"errcode": 310000, "errmsg": "sign not match"}
    return 200, {"errcode": 0 if len(request.body) <= 20_000 and request.query["access_token"] else 460101}


def wecom(request):
    return 200, {"errcode": 0 if len(request.json["text"]["content"].encode()) <= 2048 else 40058}


def pagerduty(request):
    body = request.json
    valid = body["routing_key"] == ROUTING_KEY and len(body["dedup_key"]) <= 255 and len(request.body) <= 512_000
    if body["event_action"] == "trigger":
        payload = body["payload"]
        valid &= len(payload["summary"]) <= 1024 and bool(payload["source"])
        valid &= payload["severity"] in ("critical", "error", "warning", "info")
    return (202, {"status": "success"}) if valid else (400, {"status": "invalid event"})


def feishu_bot(request):
    body = request.json
    if (
        body.get("sign")
        != b64encode(hmac.digest(f"{body.get('timestamp')}\n{SIGNING_SECRET}".encode(), b"", "sha256")).decode()
    ):
        return 200, {"code": 19021, "msg": "sign match fail"}
    has_callback = '"value"' in json.dumps(body["card"]["elements"][-1])
    return 200, {
        "code": 0 if isinstance(body["card"], dict) and len(request.body) <= 20_000 and not has_callback else 9499
    }


def feishu_app(request):
    body = request.json
    if request.path.endswith("/tenant_access_token/internal"):
        known = body["app_secret"] == APP_SECRET
        return 200, {"code": 0, "tenant_access_token": TENANT_TOKEN, "expire": 7200} if known else {
            "code": 10014,
            "msg": "app secret invalid",
        }
    if request.headers.get("authorization") != f"Bearer {TENANT_TOKEN}":
        return 400, {"code": 99991663}
    if "/urgent_" in request.path:
        valid = request.method == "PATCH" and request.query == {"user_id_type": "open_id"} and body["user_id_list"]
        return (200, {"code": 0, "data": {"invalid_user_id_list": []}}) if valid else (400, {"code": 230001})
    prefix = {"open_id": "ou_", "chat_id": "oc_"}[request.query["receive_id_type"]]
    if not body["receive_id"].startswith(prefix) or len(body["uuid"]) > 50:
        return 400, {"code": 230034}
    return (
        (200, {"code": 0, "data": {"message_id": "om_1"}})
        if json.loads(body["content"]) and len(request.body) <= 30_000
        else (400, {"code": 230025})
    )


_SERVICES = {
    each.__name__: each
    for each in (slack, teams, discord, chatwork, dingtalk, wecom, pagerduty, feishu_bot, feishu_app)
}


def answer(request):
    return _SERVICES.get(request.path.split("/")[1], lambda _: (200, "ok"))(request)


def text_of(service, request):
    """All the text that a request would show."""

    def strings(value):
        if isinstance(value, dict | list):
            return [text for each in (value.values() if isinstance(value, dict) else value) for text in strings(each)]
        return [value] if isinstance(value, str) else []

    if service == "chatwork":
        return dict(parse_qsl(request.body.decode()))["body"]
    return "\n".join(strings(json.loads(request.json["content"]) if service == "feishu_app" else request.json))


def feishu_app_settings(url):
    secrets = {"app_secret": APP_SECRET, "encrypt_key": "encrypt-key-1", "verification_token": "verification-token-1"}
    return {"app_id": "cli_1", "base_url": f"{url}/feishu_app", **secrets}


def destinations(url):
    """One for each service, named after it."""

    def http(name, path="hook-token-1", **fields):
        return {"type": "http", "format": name, "url": f"{url}/{name}/{path}", **fields}

    return {
        "slack": {"type": "slack", "url": f"{url}/slack/hook-token-1"},
        "teams": http("teams", "invoke?sig=hook-token-1"),
        "discord": http("discord"),
        "chatwork": http("chatwork", headers=[{"name": "X-ChatWorkToken", "value": CHATWORK_TOKEN}]),
        "dingtalk": http("dingtalk", "send?access_token=hook-token-1", signing_secret=SIGNING_SECRET),
        "wecom": http("wecom", "send?key=hook-token-1"),
        "pagerduty": http("pagerduty", routing_key=ROUTING_KEY),
        "feishu_bot": {"type": "feishu", "url": f"{url}/feishu_bot/hook-token-1", "signing_secret": SIGNING_SECRET},
        "feishu_app": {"type": "feishu", "chat_id": "oc_group"},
    }


NAMES = list(destinations(""))
