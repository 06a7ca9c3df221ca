"""The demo's story. Every line that it prints is an answer from the stack, and each is checked."""

import sqlite3
from contextlib import closing
from pathlib import Path
from queue import Empty, Queue
from typing import Any

from tieout.checks.report import RunReport
from tieout_cli.client import Client
from tieout_cli.commands.apply import apply_document
from tieout_cli.commands.gate import wait_for_gate
from tieout_cli.local.receiver import json_receiver
from tieout_cli.local.stack import local_stack
from tieout_cli.outcome import CommandError
from tieout_cli.run_table import print_runs

_DAY = "2026-12-31"
_PATIENCE_SECONDS = 90
_REGIONS = ("north", "south", "east", "west")
_ORDERS = [(number, _DAY, _REGIONS[number % 4], 500 + number * 37 % 9000) for number in range(1, 1001)]


def play_story(folder: Path) -> dict[str, Any]:
    notices: Queue[Any] = Queue()
    _fill(folder / "shop.db", _ORDERS)
    print("Starting the local stack: the real template, on an AWS emulator.", flush=True)
    with json_receiver(notices.put) as receiver, local_stack(folder / "state", port=0) as stack:
        client = Client.at(stack.url, stack.token, "shop")
        apply_document(client, _config(folder, receiver))
        print("Applied the rule daily_orders, which holds the job load_orders until shop and warehouse agree.")

        print("\n1. The job loads 1,000 orders into the warehouse, but drops one and alters another.\n", flush=True)
        damaged = [(id, day, region, cents + (id == 7)) for id, day, region, cents in _ORDERS if id != 500]
        _fill(folder / "warehouse.db", damaged)
        first = _end_job(client, notices, "blocked", "check.failed")

        print("\n2. The load is fixed, and the job runs again under the same run id.\n", flush=True)
        _fill(folder / "warehouse.db", _ORDERS)
        second = _end_job(client, notices, "open", "check.recovered")
    return {"attempts": [first, second]}


def _end_job(client: Client, notices: "Queue[Any]", due_state: str, due_notice: str) -> dict[str, Any]:
    event = {"job": "load_orders", "run_id": "42", "status": "succeeded", "business_time": _DAY}
    attempt = client.post("job-events", **event)["attempt"]
    gate = wait_for_gate(client, "load_orders", "42", attempt, _PATIENCE_SECONDS)
    run = client.get("runs", gate["checks"][0]["run"])
    print_runs([RunReport.model_validate(run)])
    print(f"\nThe gate of attempt {attempt} is {gate['state']}. {' '.join(gate['reasons'])}".strip(" "))
    try:
        notice = notices.get(timeout=_PATIENCE_SECONDS)
    except Empty:
        raise CommandError("the demo's receiver got no notice") from None
    print(f"The webhook received {notice['type']}:\n  {notice['title']}\n  {notice['summary']}", flush=True)
    if (gate["state"], notice["type"]) != (due_state, due_notice):
        raise CommandError(f"the demo went wrong: the gate should be {due_state}, and the notice {due_notice}")
    return {"run": run, "gate": gate, "notice": {**notice, "ack_url": None}}


def _config(folder: Path, receiver: str) -> dict[str, Any]:
    sql = "SELECT region, COUNT(*) AS orders, SUM(cents) AS cents FROM orders WHERE day = '${DATE}' GROUP BY region"
    return {
        "sources": {name: {"engine": "sqlite", "path": str(folder / f"{name}.db")} for name in ("shop", "warehouse")},
        "destinations": {"webhook": {"type": "http", "url": receiver}},
        "jobs": {"load_orders": {}},
        "rules": {
            "daily_orders": {
                "source": {"use": "shop", "sql": sql},
                "target": {"use": "warehouse", "sql": sql},
                "dimensions": ["region"],
                "metrics": ["orders", "cents"],
                "trigger": {"jobs": ["load_orders"], "strength": "strong"},
                "alert": {"to": ["webhook"]},
            }
        },
    }


def _fill(path: Path, orders: list[tuple[int, str, str, int]]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DROP TABLE IF EXISTS orders")
        database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, day TEXT, region TEXT, cents INTEGER)")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders)
