"""The examples as users would copy them, and other systems' real clients, against the deployed template."""

import json
import os
import runpy
import subprocess
import sys
import uuid
from unittest.mock import MagicMock

import pytest

from tests.support.stack import eventually
from tests.support.template import ROOT

EXAMPLES = ROOT / "examples/jobs"


@pytest.fixture
def gated(stack, shop):
    job = {
        "match": {"openlineage": "airflow/orders", "step_functions": "load-orders"},
        "notifications": [{"when": "records", "below": 1, "to": "hook"}],
    }
    rule = shop.rule(trigger={"jobs": "load_orders", "strength": "strong"}, alert=None)
    stack.api("POST", "shop/apply?prune=true", shop.project(jobs={"load_orders": job}, rules={"daily_orders": rule}))


@pytest.fixture
def state_machine(stack, tmp_path):
    """Makes one, and returns a function that executes it for a day and waits for its end."""
    machines, iam = stack.aws("stepfunctions"), stack.aws("iam")
    trust = {
        "Statement": [{"Effect": "Allow", "Principal": {"Service": "states.amazonaws.com"}, "Action": "sts:AssumeRole"}]
    }
    role = iam.create_role(RoleName=tmp_path.name, AssumeRolePolicyDocument=json.dumps(trust))["Role"]["Arn"]
    policy = {"Statement": [{"Effect": "Allow", "Action": "events:PutEvents", "Resource": "*"}]}
    iam.put_role_policy(RoleName=tmp_path.name, PolicyName="report", PolicyDocument=json.dumps(policy))

    def create(name, definition):
        machine = machines.create_state_machine(name=name, definition=definition, roleArn=role)["stateMachineArn"]

        def execute(day):
            given = json.dumps({"business_time": day})
            arn = machines.start_execution(stateMachineArn=machine, name=day, input=given)["executionArn"]
            return eventually(
                lambda: (ended := machines.describe_execution(executionArn=arn))["status"] != "RUNNING" and ended
            )

        return execute

    return create


def test_the_example_state_machine_is_held_and_then_let_through(gated, shop, state_machine):
    execute = state_machine("nightly", (EXAMPLES / "state-machine.json").read_text())
    shop.spoil("2026-12-30")
    assert execute("2026-12-30")["error"] == "DataDiffers"
    assert json.loads(execute("2026-12-31")["output"])["gate"]["state"] == "open"


def test_an_execution_is_heard_on_the_default_bus_and_its_gate_is_published(stack, gated, state_machine):
    events, sqs, bus = stack.aws("events"), stack.aws("sqs"), stack.environment["TIEOUT_EVENT_BUS"]
    url = sqs.create_queue(QueueName="downstream")["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    policy = {
        "Statement": [
            {
                "Effect": "Allow",
                "Principal": {"Service": "events.amazonaws.com"},
                "Action": "sqs:SendMessage",
                "Resource": arn,
            }
        ]
    }
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": json.dumps(policy)})
    pattern = {"source": ["tieout"], "detail-type": ["Gate Decided"], "detail": {"run_id": ["2026-11-30"]}}
    events.put_rule(Name="downstream", EventBusName=bus, EventPattern=json.dumps(pattern))
    events.put_targets(Rule="downstream", EventBusName=bus, Targets=[{"Id": "1", "Arn": arn}])
    state_machine("load-orders", json.dumps({"StartAt": "Load", "States": {"Load": {"Type": "Succeed"}}}))("2026-11-30")
    (message,) = eventually(lambda: sqs.receive_message(QueueUrl=url).get("Messages"), 30)
    assert json.loads(message["Body"])["detail"]["state"] == "open"
    assert stack.api("GET", "shop/rules/daily_orders/runs")["items"][0]["business_time"] == "2026-11-30T00:00:00Z"


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_the_openlineage_client(stack, gated, receiver, compression):
    from openlineage.client import OpenLineageClient
    from openlineage.client.event_v2 import Job, OutputDataset, Run, RunEvent, RunState
    from openlineage.client.facet_v2 import nominal_time_run, output_statistics_output_dataset

    token = stack.json("tokens", "create", "airflow", "--role", "emitter", project="shop")["token"]
    transport = {
        "type": "http",
        "url": stack.url + "/",
        "auth": {"type": "api_key", "apiKey": token},
        "compression": compression,
        "timeout": 60,
    }
    if compression:  # the gateway takes a JSON content type for text, and would garble the bytes
        transport["custom_headers"] = {"Content-Type": "application/octet-stream"}
    client = OpenLineageClient(config={"transport": transport})
    run = Run(str(uuid.uuid4()), {"nominalTime": nominal_time_run.NominalTimeRunFacet("2026-12-31T00:00:00Z")})
    output = OutputDataset(
        "warehouse",
        "orders",
        outputFacets={"outputStatistics": output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(0)},
    )
    for minute, state in enumerate((RunState.START, RunState.COMPLETE)):
        client.emit(
            RunEvent(
                eventType=state,
                eventTime=f"2027-01-01T00:0{minute}:00Z",
                run=run,
                job=Job("airflow", "orders"),
                outputs=[output],
            )
        )
    assert stack.json("gate", "load_orders", run.runId, project="shop", env={"TIEOUT_TOKEN": token})["state"] == "open"
    (notice,) = eventually(receiver.notices)
    assert (notice["type"], notice["business_time"]) == ("job.records", "2026-12-31T00:00:00+00:00")


def airflow_commands(monkeypatch):
    """The DAG's two shell commands. Airflow itself is too large for the tests to install, so a mock records them."""
    bash = MagicMock()
    for name in (
        "airflow",
        "airflow.sdk",
        "airflow.providers",
        "airflow.providers.standard",
        "airflow.providers.standard.operators",
    ):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    monkeypatch.setitem(sys.modules, "airflow.providers.standard.operators.bash", bash)
    runpy.run_path(str(EXAMPLES / "airflow_dag.py"))
    return "export RUN_ID=scheduled__2026-12-31T00:00:00+00:00 DAY=2026-12-31; " + " && ".join(
        call.kwargs["bash_command"] for call in bash.BashOperator.call_args_list
    )


@pytest.mark.parametrize("example", ["crontab", "dbt", "airflow"])
def test_a_wrapper_goes_on_only_if_the_gate_opens(stack, gated, shop, tmp_path, monkeypatch, example):
    for tool in ("load-orders", "publish-orders", "dbt"):
        (tmp_path / tool).write_text(f"#!/bin/sh\necho ran {tool}\n")
    (tmp_path / "tieout").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m tieout_cli "$@"\n')
    for tool in ("load-orders", "publish-orders", "dbt", "tieout"):
        (tmp_path / tool).chmod(0o755)
    (tmp_path / ".tieout.env").write_text("")
    command = {
        "crontab": lambda: (EXAMPLES / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5],
        "dbt": lambda: f"{EXAMPLES / 'dbt-checked.sh'} 2026-12-31",
        "airflow": lambda: airflow_commands(monkeypatch),
    }[example]()
    environment = {**os.environ, **stack.environment, "HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for code, steps in ((0, 2), (1, 1)):
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout.count("ran ")) == (code, steps), done.stderr
        shop.spoil()


def test_job_run_reports_a_failing_command_and_gate_times_out_with_2(stack, gated):
    failed = stack.json(
        "job",
        "run",
        "load_orders",
        "--run-id",
        "a/b",
        "--",
        "sh",
        "-c",
        "echo noise; exit 3",
        "--",
        "--json",
        code=1,
        project="shop",
    )
    assert (failed["state"], failed["attempt"]) == ("blocked", 1)
    assert stack.api("GET", "shop/jobs/load_orders/runs/a%2Fb")["attempts"][0]["error"] == "sh exited with code 3"
    assert (
        stack.json("gate", "load_orders", "a/b", "--attempt", "2", "--timeout", "0.2", code=2, project="shop")["state"]
        == "pending"
    )
    assert stack.json("gate", "load_orders", "a/b", "--release", "checked by hand", project="shop")["state"] == "open"
    assert "no job 'nothing'" in stack.json("gate", "nothing", "1", code=2, project="shop")["error"]
