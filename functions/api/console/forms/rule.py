"""The rule form, step by step."""

from tieout.config.problems import InvalidInput

from .common import DESCRIPTION, ZONE, alert_policy, mapping_rows
from .fields import Choice, Flag, Lines, Number, Text, Words
from .groups import Document, Group, Panel, Rows

_TRIGGER_KINDS = ("jobs", "daily_at", "hourly_at", "every_minutes", "cron")
_EXAMPLE_SQL = "SELECT region, COUNT(*) n, SUM(amount) total\nFROM orders\nWHERE day = '${DATE}'\nGROUP BY region"


def _query(side: str) -> Group:
    use = Choice("use", label=f"{side}_use", offers="sources", required=True, width="full")
    sql = Lines("sql", label=f"{side}_sql", rows=7, required=True, width="full", example=_EXAMPLE_SQL)
    return Group(side, (use, sql), pack=dict)


_COLUMNS = tuple(
    Text(side, label=f"{side}_column", offers=f"{side}_columns", verbatim=True) for side in ("source", "target")
)


def _same_name_if_one(pair: Document) -> Document:
    name = pair.get("source") or pair.get("target")
    return {"source": name, "target": name, **pair}


DIMENSION = Group("", _COLUMNS, pack=_same_name_if_one)
METRIC = Group(
    "",
    (
        *_COLUMNS,
        Number("abs_diff_over", width="sixth"),
        Number("pct_diff_over", width="sixth"),
        Choice("not_equal", options=("", "true", "false"), width="third"),
        Choice("require", options=("any", "all"), width="third"),
    ),
    pack=_same_name_if_one,
)


def _unpack_trigger(trigger: Document | None) -> Document:
    return {**(trigger or {}), "kind": next((kind for kind in _TRIGGER_KINDS if kind in (trigger or {})), None)}


def _pack_trigger(fields: Document) -> Document | None:
    kind = fields.pop("kind", None)
    if kind in _TRIGGER_KINDS and kind not in fields:  # or the rule would be saved, and never run
        raise InvalidInput.at("trigger", kind, message="is required")
    return fields or None


_TRIGGER = Group(
    "trigger",
    (
        Choice(
            "kind",
            label="trigger_kind",
            options=("by_hand", *_TRIGGER_KINDS),
            switch=True,
            as_buttons=True,
            width="full",
        ),
        Rows(
            "jobs",
            row=Text("", label="job", offers="jobs", width="full"),
            look="bare",
            only=("jobs",),
            starts_open=True,
            width="full",
        ),
        Choice("strength", options=("weak", "strong"), only=("jobs",)),
        Number("pass_after_minutes", only=("jobs",)),
        Text("daily_at", only=("daily_at",), example="06:00"),
        Number("hourly_at", only=("hourly_at",), example="15"),
        Number("every_minutes", only=("every_minutes",), example="5"),
        Text("cron", only=("cron",), example="0 6 * * 1-5"),
    ),
    _unpack_trigger,
    _pack_trigger,
    width="full",
)

_RECHECK = Group(
    "recheck",
    (
        Choice("wanted", label="recheck", options=("no", "yes"), switch=True, width="third"),
        Number("times", label="recheck_times", only=("yes",), example="1", width="third"),
        Number("after_minutes", only=("yes",), example="5", width="third"),
    ),
    lambda recheck: {} if recheck is None else {**recheck, "wanted": "yes"},
    lambda fields: fields if fields.pop("wanted", None) == "yes" else None,
    width="full",
)


def _unpack_rule(rule: Document | None) -> Document:
    fields = dict(rule or {})
    return {**fields, "compare": "every_column", "metrics": None} if fields.get("metrics") == "all" else fields


def _pack_rule(fields: Document) -> Document:
    return {**fields, "metrics": "all"} if fields.pop("compare", None) == "every_column" else fields


def rule_form(*, is_new: bool) -> Group:
    for_each = mapping_rows(
        "for_each",
        Text("name", label="variable", example="table"),
        Words("value", label="values", example="orders, refunds"),
    )
    steps = (
        Panel("queries", (_query("source"), _query("target"), *[Panel("many", (for_each,), folded=True)] * is_new)),
        Panel("columns", (Rows("dimensions", row=DIMENSION, width="full"), Flag("ignore_case", width="full"))),
        Panel(
            "conditions",
            (
                Choice("compare", options=("listed", "every_column"), switch=True, as_buttons=True, width="full"),
                Rows("metrics", row=METRIC, only=("listed",), starts_open=True, look="boxed", width="full"),
                Choice("require_rows", options=("", "true", "false")),
            ),
        ),
        Panel(
            "when_to_run",
            (
                _TRIGGER,
                Panel(
                    "timing",
                    (
                        Text("period", offers="periods", example="day"),
                        ZONE,
                        Number("delay_minutes", example="0"),
                        Number("timeout_seconds", example="300"),
                        _RECHECK,
                    ),
                    folded=True,
                ),
            ),
        ),
        Panel("whom_to_tell", (alert_policy("alert"),)),
        Panel(
            "finish",
            (
                *[Text("name", label="rule_name")] * is_new,
                Text("owner", offers="users"),
                DESCRIPTION,
                Words("tags"),
                Flag("enabled", default=True),
            ),
        ),
    )
    return Group("rules", steps, _unpack_rule, _pack_rule)
