"""The one job event, into which every job system's report is turned."""

import json
import re
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from tieout.checks.business_time import parse_time
from tieout.config.fields import Name, ProjectName, Spec
from tieout.config.problems import InvalidInput, suggest

MAX_EVENT_BYTES = 256 * 1024
EndStatus = Literal["succeeded", "skipped", "canceled", "failed", "timed_out"]  # from best to worst
Status = Literal["started", EndStatus]

_STATUSES = get_args(Status)
_EPOCH = re.compile(r"(?!20)([0-9]{10}(\.[0-9]+)?|[0-9]{13})")  # 2026123106 is an hour, not a time in 2034
_ERROR_KEPT = 4000


def _tidy_status(value: object) -> str:
    status = re.sub(r"[ -]", "_", str(value).strip().lower()).replace("cancelled", "canceled")
    if status not in _STATUSES:
        raise ValueError(f"unknown status; {suggest(status, _STATUSES)}")
    return status


def _tidy_time(value: object) -> str:
    """As text that `parse_time` reads. Epoch seconds or milliseconds become ISO 8601."""
    text = value.isoformat() if isinstance(value, datetime) else str(value).strip()
    if _EPOCH.fullmatch(text):
        seconds = Decimal(text) / (1000 if len(text) == 13 and text.isdecimal() else 1)
        return datetime.fromtimestamp(float(seconds), UTC).isoformat()
    parse_time(text, UTC)
    return text


def _check_url(url: str) -> str:
    url = url.strip().replace(" ", "%20")
    if not re.fullmatch(r"https?://[^\s<>\"]+", url, re.IGNORECASE) or not url.isprintable():
        raise ValueError("must be an http or https URL")
    return url


AnyStatus = Annotated[Status, BeforeValidator(_tidy_status)]
EventTime = Annotated[str, BeforeValidator(_tidy_time)]
Count = Annotated[int, Field(ge=0, lt=10**18)]
Label = Annotated[str, Field(min_length=1, max_length=512)]


class Records(Spec):
    transferred: Count | None = None
    skipped: Count | None = None


class SchemaChange(Spec):
    column: Label
    change: Label = "changed"


class Task(Spec):
    name: Label
    # Workflows have their own words for a task that has not ended.
    status: Annotated[
        Status,
        BeforeValidator(lambda s: "started" if str(s).lower() in ("running", "queued", "pending") else _tidy_status(s)),
    ]
    records: Records | None = None


class JobEvent(Spec):
    project: ProjectName | None = None
    job: Name
    run_id: Label
    attempt: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    status: AnyStatus
    time: EventTime | None = None
    business_time: EventTime | None = None
    url: Annotated[str, Field(max_length=2000), AfterValidator(_check_url)] | None = None
    error: Annotated[str, AfterValidator(lambda text: text[:_ERROR_KEPT])] | None = None
    records: Records | None = None
    quality_errors: Count | None = None
    schema_changes: Annotated[list[SchemaChange], Field(max_length=2000)] = []
    schemas: dict[Label, dict[Label, str]] = {}  # for each output, its columns and their types
    tasks: Annotated[list[Task], Field(max_length=5000)] = []
    will_retry: bool = False
    task_token: Annotated[str, Field(min_length=1, max_length=4096)] | None = Field(None, repr=False)

    @field_validator("time", "business_time", "url", "error", mode="before")
    @classmethod
    def _read_empty_as_absent(cls, value: Any) -> Any:
        return None if value == "" else value  # what a scheduler's template gives for a value that it lacks

    @field_validator("error", mode="before")
    @classmethod
    def _spell_out_error(cls, value: Any) -> Any:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value

    @classmethod
    def salvage(cls, fields: dict[str, Any], flaws: InvalidInput) -> "JobEvent":
        """What can still be used of a flawed event whose sender cannot be told. Raises if that is nothing."""
        flawed = {problem.path[0] for problem in flaws.problems if problem.path}
        if flawed & {"project", "job", "run_id", "status", "attempt"}:
            raise flaws
        event = cls.parse({name: value for name, value in fields.items() if name not in flawed})
        if event.status == "succeeded" and flawed - {"url", "error"}:
            # It may have named other data than would be checked. As a start, it still closes an earlier attempt's gate.
            return event.model_copy(update={"status": "started", "task_token": None})
        return event

    def happened_at(self, received_at: datetime, zone: tzinfo) -> datetime:
        return parse_time(self.time, zone).astimezone(UTC) if self.time else received_at
