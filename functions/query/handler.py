"""Everything that connects to users' databases: a run's queries, and the API's connection tests and previews."""

from typing import Any

from tieout.checks.query_step import read_one_side
from tieout.checks.source_probe import Probe, answer_probe
from tieout.runtime.consumer import consume, route
from tieout.runtime.messages import ReadSide
from tieout.runtime.services import Services, lambda_handler


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    if "Records" in event:
        return consume(services, "queries", event, route(services, {ReadSide: read_one_side}))
    return answer_probe(services, Probe.model_validate(event)).model_dump(mode="json")
