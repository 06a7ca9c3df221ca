"""Compares a run's two sides, and watches over runs that have not got that far."""

from typing import Any

from tieout.checks.compare_step import advance_run
from tieout.checks.run import Run
from tieout.runtime.consumer import consume, route
from tieout.runtime.services import Services, lambda_handler


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    return consume(services, "compare", event, route(services, {Run: advance_run}))
