"""Fields that several forms share."""

from typing import Any

from tieout.channels.template import RULE_VARIABLES
from tieout.config.problems import InvalidInput

from .fields import Choice, Field, Flag, Lines, Number, Several, Text, Words
from .groups import Document, Group, Rows

NAME = Text("name", required=True)
DESCRIPTION = Lines("description", is_code=False, width="full")
ZONE = Text("timezone", label="own_timezone", offers="zones", example="Asia/Tokyo")


def _unpack_addressee(addressee: Any) -> Document:
    fields = {"destination": addressee} if isinstance(addressee, str) else dict(addressee or {})
    kind = next((kind for kind in ("destination", "user", "on_call") if kind in fields), None)
    return {"who": kind and f"{kind}:{fields.pop(kind)}", **fields}


def _pack_addressee(fields: Document) -> Document:
    kind, _, name = fields.pop("who", "").partition(":")
    return {kind: name, **fields} if kind else fields


AUDIENCE = Rows(
    "to",
    width="full",
    look="bare",
    starts_open=True,
    row=Group(
        "",
        (
            Choice("who", offers="recipients", options=("", "destination", "user", "on_call"), switch=True),
            Several("via", options=("email", "sms", "voice", "feishu"), only=("user", "on_call")),
        ),
        _unpack_addressee,
        _pack_addressee,
    ),
)


def _unpack_policy(policy: Document | None) -> Document:
    fields = dict(policy or {})
    return {"repeat": fields.pop("times"), **fields} if fields.get("times") == "until_ack" else fields


def _pack_policy(fields: Document) -> Document | None:
    return ({**fields, "times": "until_ack"} if fields.pop("repeat", None) == "until_ack" else fields) or None


def alert_policy(key: str) -> Group:
    fields = (
        AUDIENCE,
        Choice("repeat", options=("counted", "until_ack"), switch=True, width="third"),
        Number("times", only=("counted",), example="1", width="third"),
        Number("every_minutes", label="repeat_minutes", example="5", width="third"),
        Words("quiet_hours", example="22:00-07:00"),
        Flag("urgent"),
        Lines(
            "message",
            label="rule_message",
            variables=RULE_VARIABLES,
            width="full",
            example="{{ RULE_NAME }}: {{ SUMMARY }}",
        ),
    )
    return Group(key, fields, _unpack_policy, _pack_policy, can_test=True, width="full")


def mapping_rows(key: str, name: Field, value: Field) -> Rows:
    """A mapping whose keys are the user's own, as rows of a name and a value."""

    def pack(rows: list[Document]) -> Document | None:
        mapping = {row.get("name", ""): row.get("value", "") for row in rows}
        if len(mapping) < len(rows):
            raise InvalidInput.at(key, message="has the same name twice")
        return mapping or None

    return Rows(
        key,
        width="full",
        row=Group("", (name, value), pack=dict),
        unpack=lambda mapping: [{"name": name, "value": value} for name, value in (mapping or {}).items()],
        pack=pack,
    )
