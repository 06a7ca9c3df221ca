"""A whole project: what one config file describes."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from tieout.alerts.policy import AlertPolicy
from tieout.channels.destination import Destination, FeishuApp
from tieout.channels.webhook_url import origin_of
from tieout.checks.rule import Rule
from tieout.config.fields import Language, Name, ProjectName, Spec, ZoneName
from tieout.config.for_each import expand
from tieout.config.problems import MOST_PROBLEMS, InvalidInput, Problem, reporting_problems, suggest
from tieout.engines.source import Source
from tieout.jobs.job import Job
from tieout.people.rota import Rota
from tieout.people.user import User

# In the order of writing: each section refers only to those before it.
Section = Literal["sources", "destinations", "users", "on_call", "jobs", "rules"]
SECTIONS: tuple[Section, ...] = get_args(Section)
SPEC_TYPES: dict[Section, Any] = {
    "sources": Source,
    "destinations": Destination,
    "users": User,
    "on_call": Rota,
    "jobs": Job,
    "rules": Rule,
}
NOUNS: dict[Section, str] = {
    "sources": "source",
    "destinations": "destination",
    "users": "user",
    "on_call": "rota",
    "jobs": "job",
    "rules": "rule",
}
MAX_FILE_BYTES = 5 * 1024 * 1024


class Settings(Spec):
    timezone: ZoneName = "UTC"
    language: Language = "en"
    default_alert: AlertPolicy | None = None
    feishu_app: FeishuApp | None = None

    def zone_of(self, spec: Rule | Job | None = None) -> ZoneInfo:
        return ZoneInfo((spec and spec.timezone) or self.timezone)

    def policy_of(self, rule: Rule) -> AlertPolicy:
        return (rule.alert or AlertPolicy()).with_default(self.default_alert)

    @property
    def secret_use(self) -> str:
        return "feishu_app"

    def secret_binding(self) -> str:
        return origin_of(self.feishu_app.base_url) if self.feishu_app else ""


@dataclass
class Project:
    name: str = "default"
    settings: Settings = field(default_factory=Settings)
    specs: dict[Section, dict[str, Any]] = field(default_factory=lambda: {section: {} for section in SECTIONS})
    written_as: dict[str, str] = field(default_factory=dict)  # a rule's key in the file, which `for_each` lengthens

    @property
    def sources(self) -> dict[str, Source]:
        return self.specs["sources"]

    @property
    def rules(self) -> dict[str, Rule]:
        return self.specs["rules"]

    def zone_of(self, rule: Rule) -> ZoneInfo:
        return self.settings.zone_of(rule)


@cache
def _adapter(spec_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(spec_type)


def parse_spec(section: Section, data: object) -> Any:
    with reporting_problems():
        return _adapter(SPEC_TYPES[section]).validate_python({} if data is None else data)


def parse_name(name: object, name_type: Any = Name) -> str:
    with reporting_problems():
        return str(_adapter(name_type).validate_python(name))


def parse_project(document: object) -> Project:
    """Checks the shape of every object. What they say of each other is for `references`."""
    if not isinstance(document, dict):
        raise InvalidInput.at(message="must be a mapping, with keys such as `sources` and `rules`")
    project = Project()
    known = ["project", *Settings.model_fields, *SECTIONS]
    problems = [Problem((key,), f"unknown field; {suggest(key, known)}") for key in document if key not in known]
    try:
        project.settings = Settings.parse({key: document[key] for key in Settings.model_fields if key in document})
        with reporting_problems("project"):
            project.name = parse_name(document.get("project") or project.name, ProjectName)
    except InvalidInput as error:
        problems += error.problems
    for section in SECTIONS:
        if not isinstance(written := document.get(section) or {}, dict):
            problems.append(Problem((section,), f"must be a mapping from each {NOUNS[section]}'s name to its fields"))
            continue
        for name, data in written.items():
            try:
                with reporting_problems(section, name):
                    _add(project, section, name, data)
            except InvalidInput as error:
                problems += error.problems
    if problems:
        raise InvalidInput(problems[:MOST_PROBLEMS])
    return project


def _add(project: Project, section: Section, written_name: str, written: object) -> None:
    for name, data in expand(written_name, written) if section == "rules" else [(written_name, written)]:
        if parse_name(name) in project.specs[section]:
            raise InvalidInput.at(message=f"makes a second rule named '{name}'")
        project.specs[section][name] = parse_spec(section, data)
        if section == "rules":
            project.written_as[name] = written_name
