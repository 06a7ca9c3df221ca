"""Logs and metrics. They carry ids and counts, never secrets or row data."""

import traceback

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import MetricUnit, single_metric

logger = Logger()


def measure(name: str, value: float = 1, unit: MetricUnit = MetricUnit.Count) -> None:
    """Emits at once, so that a function that dies later has still reported it."""
    with single_metric(name=name, unit=unit, value=value):
        pass


def log_failure(message: str, error: BaseException) -> None:
    """Logs where it happened and its type. The text of an exception may quote a secret."""
    code = getattr(error, "response", None)
    logger.error(
        message,
        error=type(error).__name__,
        aws_error=code.get("Error") if isinstance(code, dict) else None,
        stack=traceback.format_tb(error.__traceback__),
    )
