"""Look-ups that a job event needs, kept as records so that they are read consistently and without a scan."""

from datetime import datetime

from tieout.checks.rule import Rule
from tieout.config.entries import RuleEntry
from tieout.jobs.job import Job
from tieout.store.ids import derive_id
from tieout.store.reader import Reader
from tieout.store.record import ALL_PROJECTS, Listing, Record


class RuleLink(Record):
    """Its id is `job/rule`. It is saved and deleted in one transaction with the rule."""

    kind = "rule_link"


class JobMatch(Record):
    """From a name in another system to a job here. It is saved and deleted in one transaction with the job."""

    kind = "job_match"
    owner: str
    job: str


class SeenJob(Record):
    """A name that was reported and matched no job, to be offered when linking."""

    kind = "seen_job"
    system: str
    name: str
    seen_at: datetime

    def listing(self) -> Listing:
        return Listing("", self.seen_at)

    def retained_from(self) -> datetime:
        return self.seen_at


def links_of(project: str, name: str, spec: object) -> list[Record]:
    if isinstance(spec, Rule):
        return [RuleLink(project=project, id=f"{job}/{name}") for job in dict.fromkeys(spec.trigger.jobs)]
    if isinstance(spec, Job):
        return [
            JobMatch(
                project=ALL_PROJECTS, id=f"{derive_id(system, external)}/{project}/{name}", owner=project, job=name
            )
            for system, external in spec.external_names().items()
        ]
    return []


def linked_rules(store: Reader, project: str, job: str) -> list[RuleEntry]:
    names = [link.id.partition("/")[2] for link in store.all(RuleLink, project, prefix=f"{job}/")]
    return list(store.get_many(RuleEntry, project, names).values())


def matches(store: Reader, system: str, name: str) -> list[JobMatch]:
    return list(store.all(JobMatch, ALL_PROJECTS, prefix=f"{derive_id(system, name)}/"))
