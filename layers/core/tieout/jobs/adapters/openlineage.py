"""OpenLineage run events, as Airflow, dbt and Spark send them. A child run is also a task of its parent."""

from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from tieout.config.problems import reporting_problems
from tieout.jobs.adapters.report import Report

MAX_LINEAGE_BYTES = 5 * 1024 * 1024
_STATUSES = {"START": "started", "COMPLETE": "succeeded", "FAIL": "failed", "ABORT": "canceled"}


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class _Named(_Part):
    namespace: str
    name: str = Field(min_length=1)

    @property
    def names(self) -> list[str]:
        return [self.name, f"{self.namespace}/{self.name}"]


class _Column(_Part):
    name: str
    type: str | None = None
    fields: "list[_Column] | None" = None

    def flattened(self, prefix: str = "") -> dict[str, str]:
        nested = [column.flattened(f"{prefix}{self.name}.") for column in self.fields or []]
        return {(prefix + self.name)[:512] or "?": self.type or ""} | {
            name: type for each in nested for name, type in each.items()
        }


class _Schema(_Part):
    fields: list[_Column] | None = None


class _Statistics(_Part):
    # -1 means unknown.
    rowCount: Annotated[int | None, AfterValidator(lambda count: None if count and count < 0 else count)] = None


class _Assertion(_Part):
    success: bool


class _Assertions(_Part):
    assertions: list[_Assertion] = []


class _DatasetFacets(_Part):
    columns: _Schema | None = Field(None, alias="schema")
    outputStatistics: _Statistics | None = None
    dataQualityAssertions: _Assertions | None = None


class _Dataset(_Named):
    facets: _DatasetFacets | None = None
    inputFacets: _DatasetFacets | None = None
    outputFacets: _DatasetFacets | None = None

    def facet(self, name: str) -> Any:
        holders = filter(None, [self.outputFacets, self.inputFacets, self.facets])
        return next(filter(None, (getattr(holder, name) for holder in holders)), None)


class _RunId(_Part):
    runId: str


class _Parent(_Part):
    run: _RunId
    job: _Named


class _Error(_Part):
    message: str | None = None


class _NominalTime(_Part):
    nominalStartTime: str | None = None


class _DagRun(_Part):
    run_type: str | None = None
    logical_date: str | None = Field(None, validation_alias=AliasChoices("logical_date", "execution_date"))


class _Airflow(_Part):
    dagRun: _DagRun | None = None


class _RunFacets(_Part):
    parent: _Parent | None = None
    errorMessage: _Error | None = None
    nominalTime: _NominalTime | None = None
    airflow: _Airflow | None = Field(None, validation_alias=AliasChoices("airflow", "airflowDagRun"))

    def business_time(self) -> str | None:
        """When Airflow is triggered by hand for a past day, its nominal time may be the present."""
        dag_run = self.airflow.dagRun if self.airflow else None
        if dag_run and dag_run.run_type == "manual" and dag_run.logical_date:
            return dag_run.logical_date
        return self.nominalTime.nominalStartTime if self.nominalTime else None


class _Run(_RunId):
    facets: _RunFacets | None = None


class _Event(_Part):
    eventTime: str
    eventType: str | None = None
    run: _Run | None = None  # job and dataset events have none
    job: _Named | None = None
    inputs: list[_Dataset] | None = None
    outputs: list[_Dataset] | None = None


def adapt(document: object) -> list[Report]:
    with reporting_problems():
        event = _Event.model_validate(document)
    if event.run is None or event.job is None:
        return []
    facets, status = event.run.facets or _RunFacets(), _STATUSES.get((event.eventType or "").upper())
    outputs = event.outputs or []
    counts = [
        found.rowCount for each in outputs if (found := each.facet("outputStatistics")) and found.rowCount is not None
    ]
    tests = [
        test
        for each in (*(event.inputs or []), *outputs)
        if (found := each.facet("dataQualityAssertions"))
        for test in found.assertions
    ]
    records = {"transferred": sum(counts)} if counts else None
    shared = {
        "attempt": 1,  # each try has a run id of its own
        "time": event.eventTime,
        "quality_errors": sum(not test.success for test in tests) or None,
        # A start often carries the schema as it was before the run.
        "schemas": {
            each.name[:512]: columns for each in outputs if status != "started" and (columns := _columns(each))
        },
    }
    own = {
        **shared,
        "run_id": event.run.runId,
        "status": status or "started",
        "business_time": facets.business_time(),
        "error": facets.errorMessage and facets.errorMessage.message,
        "records": records,
    }
    reports = [Report("openlineage", event.job.names, own, adds_only=status is None)]
    if (parent := facets.parent) and status:
        task = {"name": event.job.name.removeprefix(f"{parent.job.name}.")[:512], "status": status, "records": records}
        as_task = {**shared, "run_id": parent.run.runId, "status": "started", "tasks": [task]}
        reports.append(Report("openlineage", parent.job.names, as_task, adds_only=True))
    return reports


def _columns(dataset: _Dataset) -> dict[str, str]:
    columns = schema.fields if (schema := dataset.facet("columns")) else None
    return {name: type for column in columns or [] for name, type in column.flattened().items()}
