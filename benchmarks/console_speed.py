"""Times the console's pages and their API routes in a project of 10,000 rules, and prints a Markdown table.

Run it from the project's root: python -m benchmarks.console_speed [--rules N] [--repeats N]
"""

import argparse
import os
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl

import httpx

from tests.support.shop import Shop
from tests.support.stack import local_stack
from tieout.checks.history import Point, RuleHistory
from tieout.checks.report import Findings, Groups, RowCounts
from tieout.checks.rule import SIDES, Rule
from tieout.checks.run import Run, SideProgress
from tieout.config.directory import ResultShard, shard_of
from tieout.runtime.queues import in_batches
from tieout.runtime.services import Services
from tieout.runtime.settings import Deployment

API, CONSOLE, BUSY = "/v1/projects/large", "/console/large", "table_00007"
PAGES = {
    "overview": (CONSOLE, f"{API}/rules?last_result=failing&limit=10"),
    "rule list": (f"{CONSOLE}/rules", f"{API}/rules"),
    "search by words": (f"{CONSOLE}/rules?q=nightly+099", f"{API}/rules?q=nightly+099"),
    "search by filters": tuple(f"{root}/rules?engine=sqlite&tag=team_3&last_result=passed" for root in (CONSOLE, API)),
    "job list": (f"{CONSOLE}/jobs", f"{API}/jobs"),
    "a rule's history": (f"{CONSOLE}/rules/{BUSY}", f"{API}/rules/{BUSY}/runs?days=7"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=15)
    args = parser.parse_args()
    with TemporaryDirectory() as folder, local_stack(Path(folder, "state")) as stack:
        services = services_of(stack)
        fill(stack, services, Shop(Path(folder), "http://127.0.0.1:9"), args.rules)
        token = stack.environment["TIEOUT_TOKEN"]
        with httpx.Client(headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http:
            http.post(stack.api("POST", "/v1/sign-in-links")["url"], data={"do": "sign-in"})
            headers = {**http.headers, "cookie": f"tieout_session={http.cookies['tieout_session']}"}
            print("| page | table reads | items | median | its API route: table reads | items | median |")
            print("|---|--:|--:|--:|--:|--:|--:|")
            for name, paths in PAGES.items():
                cells = [
                    cell
                    for path in paths
                    for cell in (*count_reads(services, path, headers), time_it(http, stack.url + path, args.repeats))
                ]
                print("|", " | ".join(map(str, [name, *cells])), "|", flush=True)


def services_of(stack):
    """The api function's own settings, in this process."""
    os.environ |= stack.environment
    functions = stack.aws("lambda").list_functions()["Functions"]
    variables = next(each for each in functions if each["Handler"].startswith("api."))["Environment"]["Variables"]
    os.environ |= {"POWERTOOLS_METRICS_NAMESPACE": "Tieout"}
    return Services(Deployment({**variables, "TIEOUT_LOCAL_GATEWAY": stack.environment["AWS_ENDPOINT_URL"]}))


def fill(stack, services, shop, count):
    """Rules go through `apply`. Results are written directly: one a day for each, and for one every 5 minutes."""
    rules = {
        f"table_{n:05}": shop.rule(
            description=f"Nightly copy of table {n:05} to the warehouse", tags=[f"team_{n % 20}"]
        )
        for n in range(count)
    }
    for some in in_batches(list(rules), 2000):
        while stack.api("POST", "large/apply", shop.project(rules={name: rules[name] for name in some}))["remaining"]:
            pass
    stack.api("POST", "large/apply", {"jobs": {f"load_{n:03}": {} for n in range(100)}})
    for n in range(100):
        stack.api("POST", "large/job-events", {"job": f"load_{n:03}", "run_id": "1", "status": "succeeded"})
    now, records, shards = services.now(), [], defaultdict(dict)
    for n, name in enumerate(rules):
        status = shards[shard_of(name)][name] = "failed" if n % 50 == 7 else "passed"
        days = [now - timedelta(days=ago, hours=1) for ago in range(6, -1, -1)]
        points = [
            Point(run=f"{n:024}", status=status, at=at, business_time=at, source="9", target="9", diff="0")
            for at in days
        ]
        records.append(RuleHistory(project="large", id=name, latest=points))
    records += [ResultShard(project="large", id=shard, results=results) for shard, results in shards.items()]
    findings = Findings(status="passed", groups=Groups(total=9, matched=9), rows=RowCounts(source=9, target=9))
    same = {"project": "large", "rule_name": BUSY, "rule": Rule.parse(rules[BUSY]), "findings": findings}
    same |= {"business_time_assumed": True, "origin": "schedule", "correlation_id": ""}
    for n in range(7 * 24 * 12):
        times = dict.fromkeys(
            ["business_time", "created_at", "starts_at", "finished_at"], now - timedelta(minutes=5 * n)
        )
        records.append(Run(id=f"{n:024}", sides={side: SideProgress(lane="") for side in SIDES}, **same, **times))
    for some in in_batches(records, 100):
        services.store.transact(overwrite=some)


def count_reads(services, path, headers):
    """The calls to DynamoDB, and the items that they return, when the same handler answers in this process."""
    from functions.api.handler import handler

    path, _, query = path.partition("?")
    event = {"version": "2.0", "rawPath": path, "queryStringParameters": dict(parse_qsl(query)), "headers": headers}
    event["requestContext"] = {"http": {"method": "GET"}, "stage": "$default"}
    handler(event, None, services)
    items, events = [], services.client("dynamodb").meta.events

    def note(parsed, **_):
        items.append(
            len(parsed.get("Items", [])) + ("Item" in parsed) + sum(map(len, parsed.get("Responses", {}).values()))
        )

    events.register("after-call.dynamodb", note)
    assert handler(event, None, services)["statusCode"] == 200
    events.unregister("after-call.dynamodb", note)
    return len(items), sum(items)


def time_it(http, url, repeats):
    times = []
    for _ in range(2 + repeats):
        started = time.perf_counter()
        http.get(url).raise_for_status()
        times.append(time.perf_counter() - started)
    return f"{median(times[2:]) * 1000:.0f} ms"


if __name__ == "__main__":
    main()
