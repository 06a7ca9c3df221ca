"""A rule: two queries, and what must agree between them."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, model_validator

from tieout.alerts.policy import AlertPolicy
from tieout.checks.business_time import finest_grain, has_variables, render_sql
from tieout.checks.metric import ColumnPair, Metric
from tieout.checks.period import DAY, Period, PeriodField, elapse
from tieout.checks.trigger import Trigger
from tieout.config.fields import Description, Name, OneOrMore, Spec, ZoneName, at_most_bytes
from tieout.config.problems import InvalidInput

Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")
MAX_QUERY_SECONDS = 14 * 60
SAMPLE_TIME = datetime(2026, 12, 31, tzinfo=UTC)  # for validating SQL before any run has a time


def _check_sql(sql: str) -> str:
    if not sql.strip():
        raise ValueError("is empty")
    render_sql(sql, SAMPLE_TIME, DAY)
    return sql


@cache
def _metric_list() -> TypeAdapter[list[Metric]]:
    return TypeAdapter(Annotated[list[Metric], OneOrMore, Field(max_length=1024)])


def _list_or_all(value: object) -> list[Metric] | Literal["all"]:
    # Not a plain union, which would report each mistake once for each of its two arms.
    if isinstance(value, str) and value.lower() == "all":
        return "all"
    if not (metrics := _metric_list().validate_python(value)):
        raise ValueError("needs at least one metric, or `all`")
    return metrics


Sql = Annotated[str, at_most_bytes(64 * 1024), AfterValidator(_check_sql)]


class Query(Spec):
    use: Name
    sql: Sql


class Recheck(Spec):
    times: Annotated[int, Field(ge=1, le=10)] = 1
    after_minutes: Annotated[int, Field(ge=0, le=12 * 60)] = 5


class Rule(Spec):
    description: Description | None = None
    owner: Annotated[str, Field(max_length=256)] | None = None
    tags: Annotated[list[Name], OneOrMore, Field(max_length=50)] = []
    enabled: bool = True
    source: Query
    target: Query
    dimensions: Annotated[list[ColumnPair], OneOrMore, Field(max_length=32)] = []
    metrics: Annotated[list[Metric] | Literal["all"], BeforeValidator(_list_or_all)]
    ignore_case: bool = False
    require_rows: bool | None = None
    timeout_seconds: Annotated[int, Field(ge=1, le=MAX_QUERY_SECONDS)] = 300
    timezone: ZoneName | None = None
    period: PeriodField | None = None
    delay_minutes: Annotated[int, Field(ge=0, le=24 * 60)] = 0
    recheck: Recheck | None = None
    trigger: Trigger = Field(default_factory=Trigger)
    alert: AlertPolicy | None = None

    @model_validator(mode="after")
    def _check_columns_used_once(self) -> Self:
        for side in SIDES:
            keys = [getattr(pair, side).lower() for pair in self.dimensions]
            if len(set(keys)) < len(keys):
                raise InvalidInput.at("dimensions", message=f"names a {side} column twice")
            for position, metric in enumerate([] if self.metrics == "all" else self.metrics):
                if getattr(metric, side).lower() in keys:
                    raise InvalidInput.at("metrics", position, message="is also a dimension, so it could never differ")
        return self

    @model_validator(mode="after")
    def _check_starts_before_its_deadline(self) -> Self:
        deadline = self.trigger.pass_after_minutes
        if deadline is not None and self.delay_minutes >= max(deadline, 1):
            raise InvalidInput.at(
                "delay_minutes",
                message="must be less than `pass_after_minutes`, or the gate would always open unchecked",
            )
        return self

    def query(self, side: Side) -> Query:
        return self.source if side == "source" else self.target

    @property
    def needs_rows(self) -> bool:
        return self.trigger.strength == "strong" if self.require_rows is None else self.require_rows

    @property
    def delay(self) -> timedelta:
        return timedelta(minutes=self.delay_minutes)

    @property
    def depends_on_time(self) -> bool:
        return has_variables(self.source.sql) or has_variables(self.target.sql)

    @property
    def effective_period(self) -> Period:
        return self.period or self.trigger.interval() or finest_grain(self.source.sql, self.target.sql) or DAY

    def assumed_business_time(self, moment: datetime) -> datetime:
        """For a run by hand at `moment`, in the rule's zone: the last whole period that has had time to arrive."""
        return self.effective_period.last_whole_before(elapse(moment, -self.delay))

    def sql_at(self, side: Side, business_time: datetime) -> str:
        return render_sql(self.query(side).sql, business_time, self.effective_period)
