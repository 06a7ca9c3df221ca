"""The template's table, bucket, key and secret on moto, behind clients that keep each function to its role."""

from contextlib import contextmanager
from functools import cache, cached_property

import boto3
import botocore.validate
from moto import mock_aws
from moto.core.models import BackendDict

from tests.support.template import FUNCTIONS, QUEUES, RESOURCES, allows

_IAM_PREFIXES = {"sesv2": "ses", "stepfunctions": "states", "pinpoint-sms-voice-v2": "sms-voice"}
_ITEM_LIMIT = 400 * 1024


@cache
def client(service):
    """Clients are slow to make, and moto serves whichever one calls it."""
    return boto3.client(service)


@contextmanager
def mocked_aws():
    with mock_aws(config={"core": {"reset_boto3_session": False}, "stepfunctions": {"execute_state_machine": True}}):
        yield


def create_resources():
    """Starts afresh, and returns the functions' environment."""
    BackendDict.reset()
    table = RESOURCES["Table"]["Properties"]
    shape = ("BillingMode", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes")
    client("dynamodb").create_table(TableName="Table", **{name: table[name] for name in shape})
    client("s3").create_bucket(Bucket="bucket")
    client("ses").verify_email_identity(EmailAddress="tieout@example.com")
    environment = {
        "TABLE": "Table",
        "BUCKET": "bucket",
        "KEY": _key(),
        "SIGNING_SECRET": client("secretsmanager").create_secret(Name="SigningSecret", SecretString="k" * 64)["ARN"],
        "EVENT_BUS": "Bus",
        "API_ID": "api",
        "API_URL": "https://api.example.com",
        "LOCAL_GATEWAY": "http://127.0.0.1:1",
        "ALLOWED_RANGES": "127.0.0.0/8",
        "RETENTION_DAYS": "90",
        "SENDER": "tieout@example.com",
        "VOICE_NUMBER": "+15555550199",
        **{f"{queue.upper()}_QUEUE": queue for queue in QUEUES},
        **{f"{function.upper()}_FUNCTION": function for function in FUNCTIONS},
    }
    return {f"TIEOUT_{name}": value for name, value in environment.items()}


def _key():
    from unittest.mock import patch

    # moto makes an RSA pair for every key, which takes longer than most tests.
    with patch("moto.kms.models.generate_private_key"):
        return client("kms").create_key()["KeyMetadata"]["Arn"]


def validate_request(service, operation, request):
    """By botocore's own model, for a call that moto cannot take."""
    model = client(service).meta.service_model.operation_model(client(service).meta.method_to_api_mapping[operation])
    botocore.validate.validate_parameters(request, model.input_shape)
    return model


def _needs(service, operation, request):
    """The (action, resource, condition keys) that AWS would check for a call."""
    action = f"{_IAM_PREFIXES.get(service, service)}:{operation.title().replace('_', '')}"
    if operation == "transact_write_items":
        assert len(request["TransactItems"]) <= 100
        return [
            need
            for item in request["TransactItems"]
            for kind, each in item.items()
            for need in _needs(service, f"{kind.lower()}_item", each)
        ]
    if service == "dynamodb":
        assert (
            sum(
                len(value.get("B") or value.get("S", "").encode())
                for value in request.get("ExpressionAttributeValues", {}).values()
            )
            < _ITEM_LIMIT
        )
        table = f"Table/index/{request['IndexName']}" if "IndexName" in request else "Table"
        return [(action, table, {"dynamodb:LeadingKeys": request.get("Key", {}).get("pk", {}).get("S")})]
    if service == "sqs":
        return [(action.removesuffix("Batch"), f"{request['QueueUrl'].title()}Queue", {})]
    if service == "s3":
        return [(action, f"Bucket/{request['Key']}", {})]
    if service == "kms":
        return [(action, "Key", {"kms:EncryptionContext:use": request["EncryptionContext"]["use"]})]
    if service == "secretsmanager":
        name = request["SecretId"].partition(":secret:")[2]
        return [
            (
                action,
                "SigningSecret"
                if name.startswith("SigningSecret")
                else f"arn:${{AWS::Partition}}:secretsmanager:${{AWS::Region}}:${{AWS::AccountId}}:secret:{name}",
                {},
            )
        ]
    if service == "lambda":
        return [("lambda:InvokeFunction", f"{request['FunctionName'].title()}Function", {})]
    return [(action, None, {})]


class WatchedClient:
    """Passes each call through the world, which may count it, fail it, or die around it."""

    def __init__(self, world, function, service):
        self._world, self._function, self._service = world, function, service

    @cached_property
    def exceptions(self):
        return client(self._service).exceptions

    def generate_presigned_url(self, operation, request, seconds):
        self._check(operation, request)
        return client("s3").generate_presigned_url(operation, request, seconds)

    def __getattr__(self, operation):
        def call(**request):
            self._check(operation, request)
            return self._world.call_aws(self._function, self._service, operation, request)

        return call

    def _check(self, operation, request):
        for action, resource, context in _needs(self._service, operation, request):
            if not allows(self._function, action, resource, context):
                self._world.violations.append(f"the {self._function} function may not {action} on {resource} {context}")
