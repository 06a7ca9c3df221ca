"""The forms of sources, destinations, people, jobs and a project's settings."""

from dataclasses import dataclass
from typing import get_args

from tieout.channels.destination import ChannelName, Parameter
from tieout.channels.formats import FORMAT_NAMES
from tieout.channels.template import JOB_VARIABLES
from tieout.config.problems import InvalidInput
from tieout.config.project import Section
from tieout.engines.registry import ENGINES
from tieout.jobs.job import Match, When

from ..posted import Posted
from ..speech import LANGUAGES
from .common import AUDIENCE, DESCRIPTION, NAME, ZONE, alert_policy, mapping_rows
from .fields import Choice, Field, Flag, Lines, Number, SecretField, Text
from .groups import Document, Group, Panel, Rows
from .rule import rule_form

_SERVERS = tuple(name for name, engine in ENGINES.items() if engine.default_port)
_PHONE, _TIME = "+15555550100", "2027-01-04 09:00"

_SOURCE = (
    Choice("engine", options=tuple(ENGINES), switch=True),
    Text("host", only=_SERVERS, lingers=True, required=True, example="db.example.com"),
    Number("port", only=_SERVERS, lingers=True),
    Text("user", label="login", only=_SERVERS, lingers=True, verbatim=True),
    SecretField("password", only=_SERVERS, lingers=True),
    Text("database", only=_SERVERS, lingers=True, verbatim=True),
    Choice("tls", options=("", "verify", "require", "disable"), only=_SERVERS, lingers=True),
    Text("path", only=("sqlite",), lingers=True, required=True, width="full"),
    Choice("auth", options=("", "plain", "ldap", "nosasl"), only=("hive",), width="third"),
    Choice("transport", options=("", "binary", "http"), only=("hive",), width="third"),
    Text("http_path", only=("hive",), example="cliservice", width="third"),
    DESCRIPTION,
    Panel(
        "advanced",
        (
            Text("timezone", label="source_timezone", offers="zones"),
            Number("max_concurrent_queries", example="4"),
            Lines("ca", rows=3, width="full", example="-----BEGIN CERTIFICATE-----"),
            mapping_rows("session", Text("name", example="mapreduce.job.queuename"), Text("value", verbatim=True)),
        ),
        folded=True,
    ),
)


@dataclass(frozen=True)
class _ParameterRow(Group):
    def read(self, posted: Posted, name: str) -> Document:
        """The value is shown again only if saving would leave it unmasked."""
        state = super().read(posted, name)
        without_value = {"name": state["name"].strip() or "-", "masked": state["masked"], "value": ""}
        try:
            is_plain = not Parameter.parse(without_value).masked
        except InvalidInput:
            is_plain = False
        return {**state, "value": state["value"]._replace(is_plain=is_plain and not state["value"].kept)}


def _parameters(key: str) -> Rows:
    fields = (
        Text("name", width="third"),
        SecretField("value", may_be_plain=True, required=True),
        Flag("masked", width="sixth"),
    )
    return Rows(key, row=_ParameterRow("", fields, pack=lambda row: {"value": "", **row}), only=("http",), width="full")


_DESTINATION = (
    Choice("type", options=get_args(ChannelName), switch=True),
    SecretField("url", only=("slack", "http", "feishu"), width="full", example="https://"),
    Text("address", only=("email",), keyboard="email", required=True, example="team@example.com"),
    Text("phone", only=("sms", "voice"), keyboard="tel", required=True, example=_PHONE),
    Text("chat_id", only=("feishu",), example="oc_…"),
    Text("open_id", only=("feishu",), example="ou_…"),
    Choice("format", options=("", *FORMAT_NAMES), only=("http",), width="third"),
    SecretField("signing_secret", only=("http", "feishu"), width="third"),
    SecretField("routing_key", only=("http",), width="third"),
    _parameters("headers"),
    _parameters("params"),
    DESCRIPTION,
)

_USER = (
    Text("email", keyboard="email", example="primary@example.com"),
    Text("phone", keyboard="tel", example=_PHONE),
    Text("feishu", example="ou_…"),
    Choice("role", label="console_role", options=("", "viewer", "editor", "admin")),
    DESCRIPTION,
)

_OVERRIDE = (
    Choice("user", offers="users", width="third"),
    Text("starts", label="from", example=_TIME, width="third"),
    Text("ends", example="2027-01-06 09:00", width="third"),
)
_ROTA = (
    Rows(
        "users",
        label="turns",
        row=Choice("", label="user", offers="users"),
        look="bare",
        starts_open=True,
        width="full",
    ),
    Choice("every", options=("week", "day"), width="third"),
    Text("starts", required=True, example=_TIME, width="third"),
    Text("timezone", label="own_timezone", offers="zones", width="third"),
    Rows("overrides", row=Group("", _OVERRIDE), width="full"),
    DESCRIPTION,
)

_NOTIFICATION = (
    Choice("when", options=get_args(When), switch=True),
    Choice("count", options=("", "transferred", "skipped"), only=("records",), width="sixth"),
    Number("above", only=("records",), width="sixth"),
    Number("below", only=("records",), width="sixth"),
    Number("minutes", only=("elapsed",), required=True, example="30"),
    Text("by", only=("missing",), required=True, example="0 7 * * *"),
    AUDIENCE,
    Lines(
        "message",
        label="job_message",
        variables=JOB_VARIABLES,
        width="full",
        example="{{ JOB_NAME }} {{ JOB_STATUS }}: {{ JOB_URL }}",
    ),
)


@dataclass(frozen=True)
class _NotificationRow(Group):
    def is_blank(self, state: Document) -> bool:
        return False  # it was added on purpose, so a missing recipient is an error


_MATCH = tuple(Text(system, offers=f"seen_{system}", verbatim=True) for system in Match.model_fields)
_JOB = (
    Choice("kind", options=("transfer", "datamart", "workflow")),
    DESCRIPTION,
    Rows("notifications", row=_NotificationRow("", _NOTIFICATION, can_test=True), look="boxed", width="full"),
    Panel("reported_as", (Group("match", _MATCH, width="full"),), folded=True),
    Panel("advanced", (ZONE, Text("business_time_offset", example="-1d")), folded=True),
)

_FEISHU_APP = (
    Text("app_id", example="cli_…"),
    SecretField("app_secret"),
    SecretField("encrypt_key"),
    SecretField("verification_token"),
    Text("base_url", width="full", example="https://open.feishu.cn/open-apis"),
)
_LOCALE = (Text("timezone", offers="zones", example="UTC"), Choice("language", options=tuple(LANGUAGES)))

SETTINGS = Group(
    "settings",
    (
        Panel("locale", _LOCALE),
        Panel("default_alert", (alert_policy("default_alert"),)),
        Panel("feishu_app", (Group("feishu_app", _FEISHU_APP, width="full"),)),
    ),
)
NEW_PROJECT = Group("project", (Text("name", label="project_name", required=True, width="full"), *_LOCALE))

_FIELDS: dict[Section, tuple[Field, ...]] = {
    "sources": _SOURCE,
    "destinations": _DESTINATION,
    "users": _USER,
    "on_call": _ROTA,
    "jobs": _JOB,
}


def form_of(section: Section, *, is_new: bool) -> Group:
    return rule_form(is_new=is_new) if section == "rules" else Group(section, (NAME,) * is_new + _FIELDS[section])
