"""What is done with AWS credentials instead of a token."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tieout_cli.outcome import CommandError, needing_local_extra


def add_stack_option(parser: ArgumentParser) -> None:
    parser.add_argument("--stack", default="tieout", help="the CloudFormation stack's name (default: tieout)")


@contextmanager
def reporting_aws_errors() -> Iterator[None]:
    with needing_local_extra():
        from botocore.exceptions import BotoCoreError, ClientError
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise CommandError(f"AWS: {error}") from None


def aws_client(service: str) -> Any:
    import boto3

    return boto3.client(service)


def stack_outputs(stack: str) -> dict[str, str]:
    described = aws_client("cloudformation").describe_stacks(StackName=stack)["Stacks"][0]
    return {output["OutputKey"]: output["OutputValue"] for output in described.get("Outputs", [])}


def stack_resources(stack: str) -> dict[str, dict[str, str]]:
    """Physical ids, by type and then by logical id."""
    found: dict[str, dict[str, str]] = {}
    for page in aws_client("cloudformation").get_paginator("list_stack_resources").paginate(StackName=stack):
        for each in page["StackResourceSummaries"]:
            found.setdefault(each["ResourceType"], {})[each["LogicalResourceId"]] = each["PhysicalResourceId"]
    return found


def new_admin_token(lambda_client: Any, outputs: Mapping[str, str], name: str) -> str:
    reply = lambda_client.invoke(FunctionName=outputs["ApiFunction"], Payload=json.dumps({"admin_token_named": name}))
    answer = json.load(reply["Payload"])
    if "token" not in answer:
        raise CommandError(f"the api function made no token: {answer.get('errorMessage', answer)}")
    return str(answer["token"])
