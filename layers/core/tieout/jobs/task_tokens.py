"""Answers Step Functions tasks that wait on a gate."""

import json
from datetime import datetime

from botocore.exceptions import ClientError

from tieout.jobs.attempt import LONGEST_WAIT, Gate, Waiter
from tieout.jobs.job_run import JobRun
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger
from tieout.store.ids import derive_id
from tieout.store.record import Step

_USE = "task_token"
_NO_USE_RETRYING = (
    *("TaskTimedOut", "TaskDoesNotExist", "InvalidToken", "InvalidOutput", "ValidationException"),
    *("KmsAccessDeniedException", "KmsInvalidStateException"),
)


def new_waiter(services: Services, project: str, token: str, event_at: datetime) -> Waiter:
    ciphertext = services.vault.encrypt(project, _USE, "", token)
    return Waiter(fingerprint=derive_id(token), ciphertext=ciphertext, since=services.now(), event_at=event_at)


def answer_waiters(services: Services, run: JobRun) -> JobRun:
    """Answering comes before the write that notes it. A second answer is refused, and does no harm."""
    answered, now = set(), services.now()
    for attempt in run.attempts:
        gate = attempt.gate()
        for waiter in attempt.waiters:
            if waiter.ciphertext and (gate.state != "pending" or now >= waiter.since + LONGEST_WAIT):
                _answer(services, services.vault.decrypt(run.project, _USE, "", waiter.ciphertext), gate)
                answered.add(waiter.fingerprint)

    def note_answers(run: JobRun) -> Step[JobRun] | None:
        for waiter in (each for attempt in run.attempts for each in attempt.waiters if each.fingerprint in answered):
            waiter.ciphertext = None
        return Step(run) if answered else None

    return services.store.update(run, note_answers)


def refuse(services: Services, token: object, cause: str) -> None:
    """For an event that cannot be used: its sender must not be left waiting."""
    if isinstance(token, str) and token:
        _call(services, "send_task_failure", taskToken=token, error="Tieout.BadEvent", cause=cause[:30_000])


def _answer(services: Services, token: str, gate: Gate) -> None:
    if gate.state == "open":
        output = {"state": gate.state, "attempt": gate.attempt, "reasons": gate.reasons[:100]}
        _call(services, "send_task_success", taskToken=token, output=json.dumps(output))
    else:
        error = "Tieout.GateBlocked" if gate.state == "blocked" else "Tieout.GateUndecided"
        _call(services, "send_task_failure", taskToken=token, error=error, cause="; ".join(gate.reasons)[:30_000])


def _call(services: Services, operation: str, **request: str) -> None:
    try:
        getattr(services.client("stepfunctions"), operation)(**request)
    except ClientError as error:
        if (code := error.response["Error"]["Code"]) not in _NO_USE_RETRYING:
            raise
        logger.info("the task was no longer waiting", code=code)
