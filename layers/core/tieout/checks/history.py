"""A rule's recent results, kept small so that lists and charts need no runs."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from tieout.checks.report import Status
from tieout.checks.run import Run
from tieout.config.directory import ResultShard, shard_of
from tieout.store.record import Record, Step
from tieout.store.store import Store

WEEK = timedelta(days=7)
_LATEST_KEPT = 14
_SLICE_SECONDS = 4 * 3600


class Point(BaseModel):
    """Without dimensions, the first metric. With them, rows and differing groups."""

    run: str
    status: Status
    at: datetime
    business_time: datetime
    metric: str | None = None
    source: str | None = None
    target: str | None = None
    diff: str | None = None


class RuleHistory(Record):
    """Its id is the rule's name. Trial runs are left out."""

    kind = "history"
    latest: list[Point] = []  # oldest first
    earlier: list[Point] = []  # the rest of the week: from each four hours, the last failure or else the last run

    def retained_from(self) -> datetime:
        return self.latest[-1].at

    def week(self, now: datetime) -> list[Point]:
        return [point for point in (*self.earlier, *self.latest) if now - point.at <= WEEK]


def note_result(store: Store, history: RuleHistory, run: Run) -> None:
    point = _point_of(run)

    def add(history: RuleHistory) -> Step[RuleHistory] | None:
        if any(each.run == run.id for each in (*history.latest, *history.earlier)):
            return None
        last = history.latest[-1] if history.latest else None
        # Before the history's own write, so that a crash between the two is made good by the retry.
        if last is None or (last.at <= point.at and last.status != point.status):
            _note_in_directory(store, run, point.status)
        points = sorted([*history.latest, point], key=lambda each: each.at)
        history.latest = points[-_LATEST_KEPT:]
        ranked = sorted(
            [*history.earlier, *points[:-_LATEST_KEPT]], key=lambda each: (each.status != "passed", each.at)
        )
        by_slice = {each.at.timestamp() // _SLICE_SECONDS: each for each in ranked if point.at - each.at <= WEEK}
        history.earlier = [by_slice[key] for key in sorted(by_slice)]
        return Step(history)

    store.update(history, add)


def _note_in_directory(store: Store, run: Run, status: Status) -> None:
    def put(shard: ResultShard) -> Step[ResultShard]:
        shard.results[run.rule_name] = status
        return Step(shard)

    store.update(store.current(ResultShard(project=run.project, id=shard_of(run.rule_name))), put)


def _point_of(run: Run) -> Point:
    report = run.report()
    point = Point(
        run=run.id, status=report.status, at=run.finished_at or run.created_at, business_time=report.business_time
    )
    if report.metrics:
        values = report.metrics[0]
        point.metric = values.metric
        point.source, point.target, point.diff = (
            text and text[:40] for text in (values.source, values.target, values.diff)
        )
    elif report.rows and report.groups:
        point.source, point.target = str(report.rows.source), str(report.rows.target)
        point.diff = str(report.groups.total - report.groups.matched)
    return point
