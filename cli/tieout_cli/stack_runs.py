"""Starting many runs on a stack, and waiting for them. One that goes wrong becomes an error, and stops no other."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from pydantic import ConfigDict

from tieout.checks.report import VERDICTS, RunReport
from tieout_cli.client import Client, RefusedError, UnavailableError, poll
from tieout_cli.outcome import CommandError
from tieout_cli.progress import ProgressLine

_REQUESTS_AT_ONCE = 4
_MOST_MISSES = 4  # runs end roughly in order, so past a few unfinished ones there is little point in asking


class StackRun(RunReport):
    """Keeps all else that the API says of a run, for --json."""

    model_config = ConfigDict(extra="allow")
    rechecks: int = 0


def not_started(rule: str, business_time: datetime, reason: object) -> StackRun:
    return StackRun(id="", rule=rule, business_time=business_time, status="error", error=f"not started: {reason}")


def start_runs(client: Client, wanted: Sequence[tuple[str, datetime]], *, assumed: bool, trial: bool) -> list[StackRun]:
    def start(rule: str, at: datetime) -> StackRun:
        once = {"idempotency-key": os.urandom(16).hex()}
        body = {"business_time": None if assumed else at.isoformat(), "trial": trial}
        try:
            return StackRun(**client.call("POST", "rules", rule, "runs", body=body, headers=once, repeatable=True))
        except CommandError as error:
            return not_started(rule, at, error)

    runs, progress, pool = [], ProgressLine("Starting", len(wanted)), ThreadPoolExecutor(_REQUESTS_AT_ONCE)
    try:
        for run in pool.map(lambda each: start(*each), wanted):
            runs.append(run)
            progress.show(len(runs))
    finally:
        pool.shutdown(cancel_futures=True)
        progress.clear()
    return runs


def wait_for_runs(client: Client, started: Sequence[StackRun]) -> list[StackRun]:
    runs, progress = list(started), ProgressLine("Checking", len(started))
    pending = {number for number, run in enumerate(runs) if run.status not in VERDICTS}

    def sweep() -> set[int]:
        misses = 0
        for number in sorted(pending):
            before = runs[number]
            run = runs[number] = _read_again(client, before)
            if run.status in VERDICTS:
                pending.remove(number)
            elif run.rechecks > before.rechecks:
                progress.say(
                    f"{run.rule} differs at {run.business_time.isoformat(' ', 'minutes')}; waiting to recheck."
                )
            elif not run.rechecks:
                misses += 1
            progress.show(len(runs) - len(pending))
            if misses == _MOST_MISSES:
                break
        return pending

    try:
        poll(sweep, lambda left: not left)
    except UnavailableError as error:
        for number in pending:
            runs[number] = _unread(runs[number], error)
    finally:
        progress.clear()
    return runs


def _read_again(client: Client, run: StackRun) -> StackRun:
    try:
        return StackRun(**client.get("runs", run.id))
    except RefusedError as error:
        return _unread(run, error)


def _unread(run: StackRun, reason: CommandError) -> StackRun:
    return run.model_copy(update={"status": "error", "error": f"the verdict of run {run.id} is unknown: {reason}"})
