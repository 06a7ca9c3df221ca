"""What a run found: the RUN of the command line, the API and webhooks."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["queued", "running", "passed", "failed", "error"]
VERDICTS = ("passed", "failed", "error")


class _Report(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Groups(_Report):
    total: int = 0
    matched: int = 0
    different: int = 0
    only_in_source: int = 0
    only_in_target: int = 0


class Difference(_Report):
    """Values from the data are text, so that no digit is lost. None is NULL, or the side that lacks the group."""

    kind: Literal["different", "only_in_source", "only_in_target"]
    key: dict[str, str | None]
    metric: str | None = None
    source: str | None = None
    target: str | None = None
    diff: str | None = None


class RowCounts(_Report):
    source: int
    target: int


class MetricValues(_Report):
    metric: str
    source: str | None = None
    target: str | None = None
    diff: str | None = None


class Findings(_Report):
    status: Status
    error: str | None = None
    groups: Groups | None = None
    differences: list[Difference] = []  # the 100 largest
    empty: bool = False
    notes: list[str] = []
    rows: RowCounts | None = None
    metrics: list[MetricValues] = []  # of a rule without dimensions, whether they differ or not; the first 50


class RunReport(Findings):
    id: str
    rule: str
    business_time: datetime
    business_time_assumed: bool = False
