"""EMR Serverless job runs. Not every event names the job, so a `match` may also be the application's id."""

from typing import Any

from tieout.jobs.adapters.report import Report

_STATUSES = {"RUNNING": "started", "SUCCESS": "succeeded", "FAILED": "failed", "CANCELLED": "canceled"}


def adapt(envelope: dict[str, Any]) -> Report | None:
    detail = envelope["detail"]
    if (status := _STATUSES.get(detail["state"])) is None:
        return None
    fields = {
        "run_id": detail["jobRunId"],
        "attempt": 1,
        "status": status,
        "time": detail.get("updatedAt"),
        "error": detail.get("stateDetails") if status == "failed" else None,
    }
    return Report("emr_serverless", list(filter(None, [detail.get("jobRunName"), detail["applicationId"]])), fields)
