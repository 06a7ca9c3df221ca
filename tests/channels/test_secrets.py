"""A secret is planted in every secret field, every error is provoked, and everything that is kept is searched."""

import json
import logging
import re
from base64 import b64encode

import pytest

from tests.support import aws, services
from tieout.runtime.telemetry import logger

HOOK_SECRETS = {
    "header": "header-secret-1",
    "param": "param secret/1",
    "url": "url-secret-1",
    "login": "login-secret-1",
}
PLANTED = [
    *HOOK_SECRETS.values(),
    "param+secret%2F1",
    b64encode(b"user:login-secret-1").decode(),
    *(
        "hook-token-1",
        "database-password-1",
        "task-token-1",
        "encrypt-key-1",
        "verification-token-1",
        "c2lnbmluZy1zZWNyZXQ",
    ),
    *(
        services.SIGNING_SECRET,
        services.APP_SECRET,
        services.TENANT_TOKEN,
        services.CHATWORK_TOKEN,
        services.ROUTING_KEY,
    ),
]


def hook(url, **fields):
    return {
        "type": "http",
        "url": f"{url}/hook/url-secret-1",
        "headers": [{"name": "X-Hidden", "value": f"Bearer {HOOK_SECRETS['header']}", "masked": True}],
        "params": [{"name": "p", "value": HOOK_SECRETS["param"], "masked": True}],
        "signing_secret": "whsec_c2lnbmluZy1zZWNyZXQ=",
        **fields,
    }


def test_no_secret_is_in_any_reply_log_message_or_item(world, chat, shop, receiver, capsys, caplog):
    caplog.set_level(logging.INFO)
    logging.getLogger(logger.name).addHandler(caplog.handler)
    login_url = receiver.url.replace("//", "//user:login-secret-1@")
    mine = {
        "hook": hook(receiver.url),
        "login": hook(login_url),
        "closed": hook("http://127.0.0.1:9"),
        "mail": {"type": "email", "address": "a@example.com"},
    }
    everyone = [*services.NAMES, *mine]
    down = {"engine": "mysql", "host": "127.0.0.1", "port": 9, "user": "u", "password": "database-password-1"}
    rules = {"r": shop.rule(alert={"to": everyone}), "down": shop.rule(source={"use": "down", "sql": "SELECT 1"})}
    chat(mine, sources={"down": down}, rules=rules, jobs={"load": {}})
    replies = []
    for status in (200, 302, 400, 500):
        # A receiver that echoes all that it was sent, as a debugging page does.
        receiver.answer = lambda request, status=status: (
            services.answer(request)
            if "tenant" in request.path and status != 400
            else (
                status,
                f"{request.body[-330:]!r} {request.target} {request.query} {list(request.headers.values())[::-1]}",
            )
        )
        replies += [
            world.request("POST", "test-send", {"destination": name, "kind": "rule", "message": "{{ ACK_URL }}"}).text
            for name in everyone
        ]
    shop.spoil()
    world.api("POST", "job-events", {"job": "load", "run_id": "1", "status": "started", "task_token": "task-token-1"})
    replies += [json.dumps(world.run(name)) for name in rules]
    replies += [
        world.request("PUT", "destinations/hook", bad).text
        for bad in (hook("ftp://x"), hook(receiver.url, nonsense=1), hook("http://[x"))
    ]
    replies.append(world.request("PUT", "sources/down", {**down, "port": "database-password-1"}).text)
    replies.append(world.request("POST", "job-events", {"job": "load", "task_token": ["task-token-1"]}).text)
    replies += [
        world.request("GET", path).text
        for path in (
            "export",
            "sources",
            "destinations",
            "audit",
            "deliveries?limit=200",
            "jobs/load/runs",
            "/v1/projects",
            "/v1/tokens",
        )
    ]
    objects = [each["Key"] for each in aws.client("s3").list_objects_v2(Bucket="bucket").get("Contents", [])]
    kept = {
        "replies": "".join(replies),
        "logs": "".join(capsys.readouterr()) + "".join(str(vars(record)) for record in caplog.records),
        "messages": "".join(message.body for message in world.queues.history) + json.dumps(world.bus),
        "table": json.dumps(world.items()),
        "bucket": "".join(
            aws.client("s3").get_object(Bucket="bucket", Key=key)["Body"].read().decode() for key in objects
        ),
    }
    sent = "".join(request.body.decode() for request in receiver.requests) + "".join(mail.body for mail in world.mail())
    links = set(re.findall(r"/(?:ack|confirm)/([\w-]{40,})", sent))
    assert len(links) > 10 and "delivery attempted" in kept["logs"] and "***" in kept["table"]
    assert [
        (place, secret) for place, text in kept.items() for secret in (*PLANTED, *links, world.token) if secret in text
    ] == []


def test_what_was_read_can_be_saved_again_and_keeps_its_secrets(world, chat, receiver):
    chat({"hook": hook(receiver.url)})
    read = world.get("destinations/hook")
    assert read["url"] == read["headers"][0]["value"] == {"stored": True}
    world.api(
        "PUT",
        "destinations/hook",
        {**read, "description": "edited", "headers": [{"name": "a", "value": "b"}, *read["headers"]]},
    )
    world.api("POST", "test-send", {"destination": "hook"})
    assert (receiver.requests[0].path, receiver.requests[0].headers["x-hidden"]) == (
        "/hook/url-secret-1",
        "Bearer header-secret-1",
    )


def test_a_masked_value_cannot_be_unmasked_or_moved(world, chat, receiver):
    chat({"hook": hook(receiver.url)})
    read = world.get("destinations/hook")
    edits = {
        "cannot be unmasked": {"headers": [{**read["headers"][0], "masked": False}]},
        "none is stored": {"params": read["headers"]},
        "host, port or TLS settings changed": {"url": "http://127.0.0.1:9/hook"},
        "must be text": {"signing_secret": {"ciphertext": "AAAA", "fingerprint": "x"}},
    }
    for says, edit in edits.items():
        refused = world.request("PUT", "destinations/hook", {**read, **edit})
        assert (refused.status, says in refused.json["detail"]) == (422, True)
    assert world.request("PUT", "destinations/hook", {**read, "url": f"{receiver.url}/another-path"}).status == 200
    assert world.request("PUT", "destinations/copy", {"type": "http", "url": {"stored": True}}).status == 422


@pytest.mark.parametrize(
    "edit", [{"host": "other.example"}, {"port": 3307}, {"tls": "disable"}, {"engine": "postgres"}]
)
def test_a_password_must_be_typed_again_when_its_address_changes(world, edit):
    saved = world.api("PUT", "sources/db", {"engine": "mysql", "host": "db.example", "password": "p"})
    assert world.request("PUT", "sources/db", {**saved, **edit}).json["errors"][0]["field"] == "password"
    assert world.request("PUT", "sources/db", {**saved, "user": "other", "port": 3306}).status == 200


def test_a_credential_is_masked_even_if_nobody_asked(world):
    headers = [{"name": name, "value": "v"} for name in ("Authorization", "X-Api-Key", "X-ChatWorkToken", "X-Team")]
    saved = world.api("PUT", "destinations/hook", {"type": "http", "url": "https://example.com", "headers": headers})
    assert [each["value"] for each in saved["headers"]] == [{"stored": True}] * 3 + ["v"]


def test_only_the_projects_own_names_resolve_from_secrets_manager(world, receiver):
    def arn(name):
        made = aws.client("secretsmanager").create_secret(Name=name, SecretString=f"{receiver.url}/from-the-vault")
        return made["ARN"]

    def save(secret, **options):
        return world.request("PUT", "destinations/hook", {"type": "http", "url": {"secret": secret}}, **options)

    assert [save(arn(name)).status for name in ("tieout/other/url", "tieout/shop2/url", "x/tieout/shop/url")] == [
        422
    ] * 3
    own, editor = (
        arn("tieout/shop/url"),
        world.api("POST", "/v1/tokens", {"name": "e", "project": "shop", "role": "editor"})["token"],
    )
    assert [save(own, token=editor).status, save(own).status, save(own, token=editor).status] == [422, 201, 200]
    assert world.api("POST", "test-send", {"destination": "hook"})["status"] == "delivered"
    assert receiver.requests[0].path == "/from-the-vault"
    aws.client("secretsmanager").delete_secret(SecretId=own, ForceDeleteWithoutRecovery=True)
    assert "Secrets Manager would not give" in world.api("POST", "test-send", {"destination": "hook"})["detail"]


def test_a_secret_copied_to_another_project_in_the_table_does_not_open(world, chat, receiver):
    chat()
    (item,) = (item for item in world.items() if (item["pk"]["S"], item["sk"]["S"]) == ("destination#shop", "slack"))
    copy = {**item, "pk": {"S": "destination#other"}, "body": {"S": item["body"]["S"].replace('"shop"', '"other"')}}
    aws.client("dynamodb").put_item(TableName="Table", Item=copy)
    assert world.api("POST", "/v1/projects/other/test-send", {"destination": "slack"})["status"] == "failed"
    assert receiver.requests == []


def test_a_credential_is_refused_as_a_session_variable(world):
    source = {"engine": "hive", "host": "hive.example", "session": {"fs.s3a.secret.key": "s3-secret-1"}}
    refused = world.request("PUT", "sources/lake", source)
    assert (refused.status, "plain text" in refused.text, "s3-secret-1" in refused.text) == (422, True, False)
