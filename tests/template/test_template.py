"""What AWS would refuse, or punish, and the emulator lets pass."""

import json
import re
import subprocess
import sys
from datetime import timedelta
from typing import get_args

import pytest

from tests.support.template import (
    CONSUMERS,
    FUNCTIONS,
    MAPPINGS,
    QUEUES,
    RESOURCES,
    ROOT,
    TEMPLATE,
    allows,
    as_list,
    logical,
    of_type,
    statements_of,
)
from tieout.channels.delivery import ATTEMPT_LEASE, QUICK_RETRIES
from tieout.channels.destination import ChannelName
from tieout.checks.rule import MAX_QUERY_SECONDS
from tieout.checks.run import COMPARE_PATIENCE
from tieout.runtime.settings import Queue

CHANNELS = get_args(ChannelName)


def timeout_of(function):
    return FUNCTIONS[function].get("Timeout", TEMPLATE["Globals"]["Function"]["Timeout"])


@pytest.mark.parametrize("queue", get_args(Queue))
def test_each_queue_outwaits_its_function_and_has_a_dead_letter_queue_of_its_kind(queue):
    settings, function, mapping = QUEUES[queue], CONSUMERS[queue], MAPPINGS[queue]
    dead_letters = RESOURCES[logical(settings["RedrivePolicy"]["deadLetterTargetArn"])]["Properties"]
    assert timeout_of(function) < settings["VisibilityTimeout"] <= 12 * 3600
    assert dead_letters.get("FifoQueue") == settings.get("FifoQueue") == (queue in ("queries", *CHANNELS) or None)
    assert mapping["BatchSize"] == 1 or not settings.get("FifoQueue")
    assert settings["RedrivePolicy"]["maxReceiveCount"] > QUICK_RETRIES + 1
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    for action in ("ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility", "GetQueueAttributes"):
        assert [each for each in FUNCTIONS if allows(each, f"sqs:{action}", f"{queue.title()}Queue", {})] == [function]


def test_the_codes_patience_fits_the_functions_time_outs():
    assert MAX_QUERY_SECONDS + 45 < timeout_of("query") <= 900
    assert timedelta(seconds=timeout_of("compare")) < COMPARE_PATIENCE
    assert all(timedelta(seconds=timeout_of(channel)) < ATTEMPT_LEASE for channel in CHANNELS)
    assert timeout_of("api") < 30


def test_eventbridge_may_write_to_the_queue_of_each_rule():
    (statement,) = RESOURCES["JobsQueuePolicy"]["Properties"]["PolicyDocument"]["Statement"]
    rules = of_type("AWS::Events::Rule")
    assert {logical(target["Arn"]) for rule in rules.values() for target in rule["Targets"]} == {
        logical(statement["Resource"])
    }
    assert set(map(logical, statement["Condition"]["ArnEquals"]["aws:SourceArn"])) == set(rules)
    assert statement["Principal"] == {"Service": "events.amazonaws.com"}


def test_stored_data_is_encrypted_and_outlives_the_stack():
    assert {RESOURCES[name]["DeletionPolicy"] for name in ("Table", "Bucket", "Key")} == {"RetainExceptOnCreate"}
    table, bucket = RESOURCES["Table"]["Properties"], RESOURCES["Bucket"]["Properties"]
    assert (
        table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
        and table["SSESpecification"]["SSEEnabled"]
    )
    assert bucket["BucketEncryption"] and all(bucket["PublicAccessBlockConfiguration"].values())
    assert all(queue["SqsManagedSseEnabled"] for queue in of_type("AWS::SQS::Queue").values())
    assert not any("items/kept/".startswith(rule["Prefix"]) for rule in bucket["LifecycleConfiguration"]["Rules"])
    assert RESOURCES["ApiStage"]["Properties"]["DefaultRouteSettings"]["ThrottlingRateLimit"] > 0


def test_only_the_api_can_write_tokens_or_config_and_it_cannot_read_passwords():
    def who(action, resource, **context):
        keys = {"dynamodb:LeadingKeys": context.get("key"), "kms:EncryptionContext:use": context.get("use")}
        return {function for function in FUNCTIONS if allows(function, action, resource, keys)}

    assert (
        who("dynamodb:UpdateItem", "Table", key="token#*")
        == who("dynamodb:UpdateItem", "Table", key="rule#shop")
        == {"api"}
    )
    assert who("dynamodb:UpdateItem", "Table", key="job_run#shop") == {"api", "jobs"}
    assert [who("kms:Decrypt", "Key", use=use) for use in ("source", "slack", "http")] == [
        {"query"},
        {"slack"},
        {"http"},
    ]
    assert who("dynamodb:Scan", "Table") == set()


def test_a_wildcard_resource_is_only_for_actions_that_need_one():
    wide = {
        action
        for function in FUNCTIONS
        for each in statements_of(function)
        if each.get("Resource") == "*"
        for action in as_list(each["Action"])
    }
    assert wide == {"states:SendTaskSuccess", "states:SendTaskFailure", "ses:SendEmail"}


def test_only_the_functions_that_reach_users_systems_can_join_the_vpc():
    assert {function for function, spec in FUNCTIONS.items() if "VpcConfig" in spec} == {"query", "http"}


def test_no_parameter_can_make_a_deployment_local():
    assert "LOCAL_GATEWAY" not in json.dumps(TEMPLATE)


def test_every_metric_that_is_watched_is_one_that_the_code_emits():
    code = "".join(
        path.read_text("utf-8") for folder in ("layers", "functions") for path in (ROOT / folder).rglob("*.py")
    )
    emitted = {*re.findall(r'measure\("(\w+)"', code), "RunsPassed", "RunsFailed", "RunsError"}
    widgets = json.loads(RESOURCES["Dashboard"]["Properties"]["DashboardBody"]["Fn::Sub"])["widgets"]
    charted = {metric[1] for widget in widgets for metric in widget["properties"]["metrics"] if metric[0] == "Tieout"}
    alarmed = {
        alarm["MetricName"] for alarm in of_type("AWS::CloudWatch::Alarm").values() if alarm["Namespace"] == "Tieout"
    }
    assert alarmed == {"TimerLateness", "Undelivered"} and alarmed <= charted == emitted


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("tieout_cli.commands.check", ["boto3", "httpx", "jinja2"]),
        ("functions.scheduler.handler", ["httpx", "jinja2", "pymysql", "psycopg"]),
        ("functions.compare.handler", ["httpx", "jinja2", "pymysql", "psycopg"]),
        ("functions.alerts.handler", ["httpx", "pymysql", "psycopg"]),
        ("functions.notify_sms.handler", ["pymysql", "psycopg"]),
    ],
)
def test_each_entry_point_imports_only_what_it_uses(module, unused):
    probe = f"import sys, {module}; print(*[name for name in {unused} if name in sys.modules])"
    assert (
        subprocess.run(
            [sys.executable, "-c", probe], cwd=ROOT, capture_output=True, text=True, check=True
        ).stdout.split()
        == []
    )
