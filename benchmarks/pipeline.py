"""Times the pipeline on a local stack of its own, and prints the tables of docs/performance.md.

Run it from the project's root: python -m benchmarks.pipeline [gate] [tick] [load]
"""

import json
import os
import socket
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import boto3

from tests.support import database_servers as servers
from tests.support.shop import Shop
from tieout.runtime.services import Services
from tieout.runtime.settings import Deployment
from tieout.store.timers import wake_due_records
from tieout_cli.aws_stack import stack_resources
from tieout_cli.client import Client, poll
from tieout_cli.commands.apply import apply_document
from tieout_cli.local.stack import local_stack


def rule(sql, use=("a", "b"), **fields):
    queries = {side: {"use": name, "sql": sql} for side, name in zip(("source", "target"), use, strict=True)}
    return {**queries, "metrics": "all", **fields}


def gate(stack, folder):
    """From sending a job's end to reading its gate's verdict, asking every 20 ms."""
    client, shop = Client.at(stack.url, stack.token, "gate"), Shop(folder, "http://127.0.0.1:9")
    strong = shop.rule(trigger={"jobs": "load", "strength": "strong"}, alert=None)
    apply_document(client, shop.project(jobs={"load": {}}, rules={"r": strong}))
    events, bus = stack.emulator.client("events"), stack.environment["TIEOUT_EVENT_BUS"]

    def by_bus(**event):
        detail = json.dumps({"project": "gate", **event})
        events.put_events(
            Entries=[{"EventBusName": bus, "Source": "b", "DetailType": "Job State Change", "Detail": detail}]
        )

    for way, send in (("API", lambda **event: client.post("job-events", **event)), ("bus", by_bus)):
        seconds = []
        for number in range(35):
            started, run_id = time.perf_counter(), f"{way}{number}"
            send(job="load", run_id=run_id, status="succeeded")
            while (state := client.get("jobs", "load", "runs", run_id, "gate")["state"]) == "pending":
                time.sleep(0.02)
            assert state == "open"
            seconds.append(time.perf_counter() - started)
        warm = seconds[5:]
        yield (
            f"job event by {way} to gate verdict",
            f"median {median(warm):.2f} s, 90th percentile {quantiles(warm, n=10)[-1]:.2f} s",
        )


def tick(stack, _folder):
    """The real tick, run here so that its calls can be counted. The timers are real rules' schedules."""
    resources = stack_resources("tieout")
    queue = stack.emulator.client("sqs").create_queue(QueueName="counted")["QueueUrl"]
    names = {"TIEOUT_TABLE": resources["AWS::DynamoDB::Table"]["Table"], "TIEOUT_SCHEDULES_QUEUE": queue}
    client, slot = Client.at(stack.url, stack.token, "tick"), datetime.now(UTC) + timedelta(hours=12)

    def measure(now):
        services, calls = Services(Deployment(names), lambda: now), Counter()
        for service in ("dynamodb", "sqs"):
            services.client(service).meta.events.register("before-call", lambda model, **_: calls.update([model.name]))
        started = time.perf_counter()
        woken = wake_due_records(services).woken
        return f"{woken:,} handed on in {calls.total():,} AWS calls, {time.perf_counter() - started:.2f} s"

    source = {"engine": "mysql", "host": "127.0.0.1", "port": 9}
    for count in (100, 10_000):
        rules = {f"r{n}": rule("SELECT 1 v", ("a", "a"), trigger={"daily_at": f"{slot:%H:%M}"}) for n in range(count)}
        apply_document(client, {"sources": {"a": source}, "rules": rules})
        yield f"a tick with {count:,} rules, none due", measure(datetime.now(UTC))
    yield "a tick with 10,000 rules due", measure(slot)


@contextmanager
def counting_relay(port):
    """Stands between the stack and a database, and notes the most connections that were ever open at once."""
    seen, lock = {"open": 0, "most": 0, "all": 0}, threading.Lock()

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def serve(near):
        with lock:
            seen.update(open=seen["open"] + 1, most=max(seen["most"], seen["open"] + 1), all=seen["all"] + 1)
        far = socket.create_connection(("127.0.0.1", port))
        threading.Thread(target=copy, args=[far, near], daemon=True).start()
        copy(near, far)
        with lock:
            seen["open"] -= 1

    def accept(listener):
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        yield listener.getsockname()[1], seen


def load(stack, _folder, count=1000, limit=4):
    """Rules that fall due in the same minute, all on one source."""
    client = Client.at(stack.url, stack.token, "load")
    with servers.mariadb() as server, counting_relay(server.source["port"]) as (port, connections):
        slot = (datetime.now(UTC) + timedelta(seconds=90)).replace(second=0, microsecond=0)
        rules = {
            f"r{n}": rule(f"SELECT {n} v", ("a", "a"), trigger={"daily_at": f"{slot:%H:%M}"}) for n in range(count)
        }
        apply_document(
            client, {"sources": {"a": {**server.source, "port": port, "max_concurrent_queries": limit}}, "rules": rules}
        )
        assert datetime.now(UTC) < slot
        poll(lambda: client.get("rules", last_result="none", limit=1)["total"], lambda waiting: waiting == 0, 1800)
        seconds = (datetime.now(UTC) - slot).total_seconds()
    runs = Counter(tuple(run["status"] for run in client.every("rules", name, "runs")) for name in rules)
    yield (
        f"{count:,} rules due at once, on a source with a limit of {limit}",
        f"{runs[('passed',)]:,} passed once each in {seconds:.0f} s; "
        f"{connections['all']:,} connections, at most {connections['most']} at once",
    )


def main():
    benchmarks = {"gate": gate, "tick": tick, "load": load}
    print("| measure | result |\n|---|---|")
    for name in sys.argv[1:] or benchmarks:
        with TemporaryDirectory() as folder, local_stack(Path(folder, "state"), port=0) as stack:
            for variable in [each for each in os.environ if each.startswith("AWS_")]:
                del os.environ[variable]
            os.environ |= stack.emulator.aws_environment
            boto3.setup_default_session()
            for measure, result in benchmarks[name](stack, Path(folder)):
                print(f"| {measure} | {result} |", flush=True)


main()
