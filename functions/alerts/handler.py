"""Decides whom to tell of a run, and when."""

from typing import Any

from tieout.alerts.alert_step import on_run_ended, on_timer
from tieout.alerts.state import RuleAlerts
from tieout.runtime.consumer import consume, route
from tieout.runtime.messages import RunEnded
from tieout.runtime.services import Services, lambda_handler


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    return consume(services, "alerts", event, route(services, {RunEnded: on_run_ended, RuleAlerts: on_timer}))
