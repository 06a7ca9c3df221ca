"""Step Functions executions. A redrive keeps the execution's name, and is a new attempt."""

import json
from contextlib import suppress
from typing import Any

from tieout.jobs.adapters.report import Report

_STATUSES = {
    "RUNNING": "started",
    "SUCCEEDED": "succeeded",
    "FAILED": "failed",
    "TIMED_OUT": "timed_out",
    "ABORTED": "canceled",
}


def adapt(envelope: dict[str, Any]) -> Report | None:
    detail = envelope["detail"]
    if (status := _STATUSES.get(detail["status"])) is None:
        return None
    redrives = detail.get("redriveCount")
    error = ": ".join(filter(None, [detail.get("error"), detail.get("cause")]))
    fields = {
        "run_id": detail["name"],
        "attempt": None if redrives is None else redrives + 1,
        "status": status,
        # `startDate` stays that of the first attempt, so a start goes by the event's own time.
        "time": detail.get("redriveDate") if status == "started" else detail.get("stopDate"),
        "business_time": _business_time(detail.get("input")),
        "error": error if status in ("failed", "timed_out") else None,
    }
    arn = detail["stateMachineArn"]
    return Report("step_functions", [arn.rpartition(":")[2], arn], fields)


def _business_time(execution_input: str | None) -> object:
    with suppress(ValueError, TypeError, AttributeError):
        return json.loads(execution_input or "").get("business_time")
    return None
