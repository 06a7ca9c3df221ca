"""Trying a saved source: its connection, or a query's first rows."""

from tieout.checks.business_time import finest_grain, parse_time, render_sql
from tieout.checks.period import DAY
from tieout.checks.rule import Sql
from tieout.checks.source_probe import Probe, ProbeAnswer
from tieout.config.entries import load_settings

from ..route import IN_PROJECT, Call, route
from .objects import entry_named
from .runs import AtBusinessTime


class PreviewRequest(AtBusinessTime):
    sql: Sql


@route("POST", f"{IN_PROJECT}/sources/{{name}}/test", "edit", "Test a source's connection", reply=ProbeAnswer)
def try_connection(call: Call) -> ProbeAnswer:
    return _ask(call, None)


@route(
    "POST",
    f"{IN_PROJECT}/sources/{{name}}/preview",
    "edit",
    "A query's columns and first rows",
    body=PreviewRequest,
    reply=ProbeAnswer,
)
def preview_query(call: Call) -> ProbeAnswer:
    request, zone = call.body_as(PreviewRequest), load_settings(call.services.store, call.project).zone_of()
    period, now = finest_grain(request.sql) or DAY, call.services.now().astimezone(zone)
    business_time = parse_time(request.business_time, zone) if request.business_time else period.last_whole_before(now)
    return _ask(call, render_sql(request.sql, business_time, period))


def _ask(call: Call, sql: str | None) -> ProbeAnswer:
    answer = call.services.invoke("query", Probe(project=call.project, source=entry_named(call, "sources").id, sql=sql))
    if not answer:
        return ProbeAnswer(ok=False, error="the query function gave no answer in time")
    return ProbeAnswer.model_validate_json(answer)
