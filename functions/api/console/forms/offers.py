"""What a form offers to choose from. Each list is read only if a field asks for it."""

import re
from functools import cache, cached_property
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from tieout.config.project import Section

from ...routes.job_runs import SeenName, list_seen, search_jobs
from ...routes.objects import OBJECT_ROUTES
from ..visit import Visit

_RECIPIENTS: dict[str, Section] = {"destination": "destinations", "user": "users", "on_call": "on_call"}


class Offer(NamedTuple):
    value: str
    text: str = ""
    heading: str = ""


class Offers:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.known: dict[str, list[Offer]] = {"source_columns": [], "target_columns": []}

    def __getitem__(self, subject: str) -> list[Offer]:
        if subject not in self.known:
            self.known[subject] = self._read(subject)
        return self.known[subject]

    @cached_property
    def seen(self) -> list[SeenName]:
        """Names that were reported, and that no job answers to even now."""
        if not self._visit.may("edit"):
            return []
        taken = {pair for job in self._jobs for pair in [("event", job["name"]), *job.get("match", {}).items()]}
        return [each for each in self._visit.call(list_seen).items if (each.system, each.name) not in taken]

    def create_seen_jobs(self, names: list[str]) -> None:
        """Linking a name that was offered makes its job."""
        wanted = set(names) - {job["name"] for job in self._jobs} if names else set()
        for job in (job_for(each.system, each.name) for each in (self.seen if wanted else [])):
            if job["name"] in wanted:
                wanted.remove(job["name"])
                self._visit.call(OBJECT_ROUTES["jobs"]["create"], job)

    @cached_property
    def _jobs(self) -> list[dict[str, Any]]:
        return list(self._visit.every(search_jobs))

    def _read(self, subject: str) -> list[Offer]:
        say = self._visit.say
        match subject:
            case "zones":
                return _zones()
            case "periods":
                return [Offer(each) for each in ("5 minutes", "hour", "day", "week", "month")]
            case "sources":
                return [Offer(each["name"], f"{each['name']} ({each['engine']})") for each in self._all("sources")]
            case "users":
                return [Offer(each["name"]) for each in self._all("users")]
            case "jobs":
                jobs = [Offer(job["name"], " ".join(job.get("match", {}).values())) for job in self._jobs]
                return jobs + [
                    Offer(job_for(each.system, each.name)["name"], say("seen_in", system=say(f"field_{each.system}")))
                    for each in self.seen
                ]
            case "recipients":
                return [
                    Offer(f"{kind}:{name}", say("on_call_of", rota=name) if kind == "on_call" else name, say(section))
                    for kind, section in _RECIPIENTS.items()
                    for name in (each["name"] for each in self._all(section))
                ]
        return [Offer(each.name) for each in self.seen if subject == f"seen_{each.system}"]

    def _all(self, section: Section) -> list[dict[str, Any]]:
        return list(self._visit.every(OBJECT_ROUTES[section]["list"]))


def job_for(system: str, name: str) -> dict[str, Any]:
    """The job that would take the reports of this name."""
    match = {} if system == "event" else {"match": {system: name}}
    return {"name": re.sub("[/%]", "_", name)[-128:].strip(), **match}


@cache
def _zones() -> list[Offer]:
    return [Offer(zone) for zone in sorted(available_timezones()) if "/" in zone or zone == "UTC"]
