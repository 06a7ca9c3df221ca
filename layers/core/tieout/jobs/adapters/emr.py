"""EMR steps."""

from typing import Any

from tieout.jobs.adapters.report import Report

_STATUSES = {
    "RUNNING": "started",
    "COMPLETED": "succeeded",
    "FAILED": "failed",
    "INTERRUPTED": "failed",
    "CANCELLED": "canceled",
}


def adapt(envelope: dict[str, Any]) -> Report | None:
    detail = envelope["detail"]
    if (status := _STATUSES.get(detail["state"])) is None:
        return None
    fields = {
        "run_id": detail["stepId"],
        "attempt": 1,
        "status": status,
        "error": detail.get("message") if status == "failed" else None,
    }
    return Report("emr", [detail["name"]], fields)
