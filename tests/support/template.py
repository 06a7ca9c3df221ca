"""The real template, as data, and what it lets each function do."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from samtranslator.yaml_helper import yaml_parse

ROOT = Path(__file__).parents[2]
TEMPLATE = yaml_parse((ROOT / "template.yaml").read_text("utf-8"))
RESOURCES = TEMPLATE["Resources"]


def of_type(resource_type):
    return {name: resource["Properties"] for name, resource in RESOURCES.items() if resource["Type"] == resource_type}


def as_list(value):
    return value if isinstance(value, list) else [value]


def logical(value):
    """An ARN in the template, as the logical id and whatever follows it: "Bucket/rows/*"."""
    if isinstance(value, str):
        return value
    ((function, argument),) = value.items()
    if function == "Fn::GetAtt":
        return as_list(argument)[0].split(".")[0]
    return re.sub(r"\$\{(\w+)\.Arn\}", r"\1", argument)


FUNCTIONS = {name.removesuffix("Function").lower(): spec for name, spec in of_type("AWS::Serverless::Function").items()}
QUEUES = {
    name.removesuffix("Queue").lower(): spec
    for name, spec in of_type("AWS::SQS::Queue").items()
    if name.endswith("Queue")
}
MAPPINGS = {
    logical(mapping["EventSourceArn"]).removesuffix("Queue").lower(): mapping
    for mapping in of_type("AWS::Lambda::EventSourceMapping").values()
}
CONSUMERS = {
    queue: mapping["FunctionName"]["Ref"].removesuffix("Function").lower() for queue, mapping in MAPPINGS.items()
}


@cache
def statements_of(function):
    documents = [
        RESOURCES[policy["Ref"]]["Properties"]["PolicyDocument"] if "Ref" in policy else policy
        for policy in FUNCTIONS[function]["Policies"]
    ]
    return [statement for document in documents for statement in document["Statement"]]


def allows(function, action, resource, context):
    """Unlike the emulator, this also applies the conditions. A resource of None is not checked."""

    def matches(value, patterns):
        return any(fnmatchcase(value, logical(pattern)) for pattern in as_list(patterns))

    return any(
        matches(action, statement["Action"])
        and (resource is None or matches(resource, statement.get("Resource", "*")))
        and all(
            matches(context[key], allowed)
            for test in statement.get("Condition", {}).values()
            for key, allowed in test.items()
        )
        for statement in statements_of(function)
    )
