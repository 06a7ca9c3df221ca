"""A project that sets every field of every kind of object."""

SECRET = "planted-secret"
POLICY = {
    "to": ["hook", {"user": "primary", "via": ["sms", "voice"]}, {"on_call": "data"}],
    "times": 3,
    "every_minutes": 7,
    "quiet_hours": ["22:00-07:00", "12:00-13:00"],
    "urgent": True,
    "message": "\n{{ RULE_NAME }}\n",
}
NOTIFICATIONS = [
    {"when": "finished", "to": ["hook"], "message": "{{ JOB_ID }}"},
    {"when": "records", "to": ["hook"], "count": "skipped", "above": 0, "below": 9},
    {"when": "elapsed", "to": [{"user": "primary"}], "minutes": 30},
    {"when": "missing", "to": ["hook"], "by": "0 7 * * *"},
]
MATCH = dict.fromkeys(["glue", "step_functions", "batch", "emr", "emr_serverless", "openlineage"], "a/b")


def everything(shop):
    described, zoned = {"description": "two\nlines "}, {"timezone": "Asia/Tokyo"}
    hive = {"engine": "hive", "host": "hive.example.com", "port": 1, "user": "u", "password": SECRET, "database": "d"}
    hive |= {"tls": "require", "ca": "PEM\n", "auth": "ldap", "transport": "http", "http_path": "p", "path": "unused"}
    hive |= {"session": {"mapreduce.job.queuename": " q", "tez.queue.name": ""}, "max_concurrent_queries": 2}
    arn = "arn:aws:secretsmanager:us-east-1:123456789012:secret:tieout/shop/x"
    pairs = [{"name": "a", "value": SECRET, "masked": True}, {"name": "b", "value": "1"}, {"name": "c", "value": ""}]
    url = f"https://example.com/{SECRET}"
    http = {"type": "http", "url": url, "format": "pagerduty", "headers": pairs, "params": pairs}
    metric = {"source": " a", "target": "b", "not_equal": False, "abs_diff_over": "0.010", "pct_diff_over": 0}
    full = {**described, **zoned, "owner": "backup", "tags": ["a, b", '"c"', "d"], "enabled": False, "alert": POLICY}
    full |= {"metrics": [{**metric, "require": "all"}, {"column": "c", "not_equal": True}], "ignore_case": True}
    full |= {"require_rows": False, "timeout_seconds": 9, "period": "5 minutes", "delay_minutes": 10}
    full |= {"recheck": {"times": 2, "after_minutes": 0}}
    full |= {"trigger": {"jobs": ["load", "bare"], "strength": "strong", "pass_after_minutes": 30}}
    triggers = {"every_minutes": 5, "hourly_at": 0, "daily_at": "06:00", "cron": "0 6 * * 1-5"}
    plain = {"metrics": "all", "recheck": {}, "alert": {"to": ["hook"], "times": "until_ack"}}
    rota = {"users": ["primary", "primary"], "every": "day", "starts": "2027/1/4 9:00", **described, **zoned}
    app = {"app_id": "cli_1", "base_url": "https://open.larksuite.com/open-apis"}
    return shop.project(
        **zoned,
        language="ja",
        default_alert=POLICY,
        feishu_app=app | dict.fromkeys(["app_secret", "encrypt_key", "verification_token"], SECRET),
        sources={
            "hive": hive | described | zoned,
            "mysql": {"engine": "mysql", "host": "h", "password": {"secret": arn}},
        },
        destinations={
            "http": {**http, **described, "signing_secret": "whsec_AAAA", "routing_key": SECRET},
            "slack": {"type": "slack", "url": url},
            "email": {"type": "email", "address": "team@example.com"},
            "sms": {"type": "sms", "phone": "+15555550100"},
            "voice": {"type": "voice", "phone": "+15555550100"},
            "bot": {"type": "feishu", "url": url, "signing_secret": SECRET},
            "group": {"type": "feishu", "chat_id": "oc_1"},
            "person": {"type": "feishu", "open_id": "ou_1"},
        },
        users={
            "primary": {
                **described,
                "email": "p@example.com",
                "phone": "+15555550100",
                "feishu": "ou_1",
                "role": "admin",
            }
        },
        on_call={"data": {**rota, "overrides": [{"user": "primary", "starts": "2027-01-05", "ends": "2027-01-06"}]}},
        jobs={
            "bare": {},
            "load": {
                **described,
                **zoned,
                "kind": "workflow",
                "match": MATCH,
                "business_time_offset": "-1d",
                "notifications": NOTIFICATIONS,
            },
        },
        rules={
            "full": shop.rule(**full),
            **{kind: shop.rule(trigger={kind: at}, **plain) for kind, at in triggers.items()},
        },
    )
