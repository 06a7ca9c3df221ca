"""Makes new runs, each with a snapshot of its rule and a lane on each of its sources."""

from datetime import datetime

from tieout.checks.lifecycle import dispatch
from tieout.checks.rule import SIDES, Rule
from tieout.checks.run import Origin, Run, SideProgress
from tieout.config.entries import SourceEntry
from tieout.config.project import Settings
from tieout.runtime.services import Services
from tieout.store.ids import derive_id
from tieout.store.record import Step


class RunStarter:
    def __init__(self, services: Services, project: str, settings: Settings) -> None:
        self._services = services
        self._project = project
        self._settings = settings
        self._limits: dict[str, int] = {}

    def step(
        self,
        run_id: str,
        name: str,
        rule: Rule,
        origin: Origin,
        business_time: datetime,
        *,
        assumed: bool = False,
        not_before: datetime | None = None,
        job_run: str | None = None,
        correlation_id: str | None = None,
    ) -> Step[Run]:
        now = self._services.now()
        run = Run(
            project=self._project,
            id=run_id,
            rule_name=name,
            rule=rule.model_copy(update={"timezone": self._settings.zone_of(rule).key}),
            business_time=business_time,
            business_time_assumed=assumed,
            origin=origin,
            correlation_id=correlation_id or job_run or run_id,
            job_run=job_run,
            created_at=now,
            starts_at=max(now, not_before or now),
            sides={side: SideProgress(lane=lane) for side, lane in zip(SIDES, self._lanes(run_id, rule), strict=True)},
        )
        return dispatch(run, now)

    def _lanes(self, run_id: str, rule: Rule) -> list[str]:
        """A source has `max_concurrent_queries` lanes, and the queue works one message of a lane at a time."""
        sources = [rule.query(side).use for side in SIDES]
        found = self._services.store.get_many(SourceEntry, self._project, set(sources) - set(self._limits))
        self._limits |= {name: entry.spec.max_concurrent_queries for name, entry in found.items()}
        spread = int(derive_id(run_id), 16)
        return [
            f"{derive_id(self._project, source)}-{(spread + position) % self._limits.get(source, 1)}"
            for position, source in enumerate(sources)
        ]
