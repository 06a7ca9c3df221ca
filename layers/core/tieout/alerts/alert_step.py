"""Feeds runs, timers and acknowledgements to a rule's alert, and carries out what it decides."""

from typing import Any

from tieout.alerts.announcer import Announcer
from tieout.alerts.decide import Decision, decide
from tieout.alerts.events import Acknowledged, Event, Passed, Situation
from tieout.alerts.outage import acknowledge_outage, end_outage
from tieout.alerts.state import Failure, RuleAlerts, find_alert
from tieout.checks.history import RuleHistory, note_result
from tieout.checks.rule import SIDES, Rule
from tieout.checks.run import Run
from tieout.checks.starter import RunStarter
from tieout.config.entries import RuleEntry, project_key, settings_in
from tieout.config.project import Settings
from tieout.runtime.messages import RunEnded, Wake
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger
from tieout.secrets.links import BadLinkError
from tieout.store.ids import derive_id
from tieout.store.record import Step


class AlertOverError(Exception):
    pass


def on_run_ended(services: Services, message: RunEnded) -> None:
    project = message.project
    state, history = RuleAlerts.blank(project, message.rule), RuleHistory(project=project, id=message.rule)
    keys = ((Run, project, message.run), (RuleAlerts, project, state.id), (RuleHistory, project, history.id))
    run, stored_state, stored_history = services.store.get_together(*keys)
    if run is None or run.findings is None or run.finished_at is None:
        return
    logger.set_correlation_id(run.correlation_id)
    state, history = stored_state or state, stored_history or history
    _end_outages_disproved_by(services, state, run)
    state = _count(services, state, run)
    # The queue keeps no order, so passes that followed this failure may have been counted before it.
    later = [each.run for each in history.latest if each.status == "passed" and each.at > run.finished_at]
    for passed in services.store.get_many(Run, project, later if run.findings.status != "passed" else []).values():
        state = _count(services, state, passed)
    note_result(services.store, history, run)


def _count(services: Services, state: RuleAlerts, run: Run) -> RuleAlerts:
    assert run.findings and run.finished_at
    sql = derive_id(*(run.rule.sql_at(side, run.local_business_time) for side in SIDES))
    if run.findings.status == "passed":
        passed = Passed(run.id, run.business_time, run.started_at or run.created_at, sql)
        return _advance(services, state, passed, run) if state.open_alert else state
    failure = Failure(
        run=run.id,
        status="failed" if run.findings.status == "failed" else "error",
        business_time=run.business_time,
        at=run.finished_at,
        sql=sql,
        source_down=run.source_down,
    )
    return _advance(services, state, failure, run)


def _end_outages_disproved_by(services: Services, state: RuleAlerts, run: Run) -> None:
    alert, read = state.open_alert, {run.rule.query(side).use for side, each in run.readings.items() if each.manifest}
    if alert and alert.latest.source_down in read and alert.latest.at <= (run.started_at or run.created_at):
        for source, episode in {(told.source, told.outage) for told in alert.told}:
            if source and episode and source in read:
                end_outage(services, run.project, source, episode, services.now())


def on_timer(services: Services, wake: Wake) -> None:
    state = services.store.resume(RuleAlerts, wake)
    if state and state.wake_at and state.wake_at <= services.now():
        _advance(services, state, None)


def acknowledge(services: Services, project: str, alert_id: str, acknowledged: Acknowledged) -> RuleAlerts | None:
    """None if there is no such alert. Raises AlertOverError, or BadLinkError for a link that has been used."""
    if (state := find_alert(services.store, project, alert_id)) is None:
        return None
    state = _advance(services, state, acknowledged, only_alert=alert_id)
    if state.alert and state.acknowledgement and (source := state.alert.latest.source_down):
        acknowledge_outage(services, project, source, state.acknowledgement.until)
    return state


def check_acknowledgeable(state: RuleAlerts, alert_id: str, nonce: str | None) -> None:
    if nonce in state.seen:
        raise BadLinkError("used")
    if not (state.open_alert and state.open_alert.id == alert_id and state.open_alert.failing):
        raise AlertOverError


def _advance(
    services: Services, state: RuleAlerts, event: Event, run: Run | None = None, only_alert: str = ""
) -> RuleAlerts:
    entry, project = services.store.get_together((RuleEntry, state.project, state.rule), project_key(state.project))
    settings = settings_in(project)

    def load_run(run_id: str | None) -> Run | None:
        return run if run and run.id == run_id else services.store.get(Run, state.project, run_id) if run_id else None

    def step(before: RuleAlerts) -> Step[RuleAlerts] | None:
        if isinstance(event, Acknowledged):
            check_acknowledgeable(before, only_alert, event.nonce)
        # A rule that has been deleted is still owed the notice of its last failure, as its snapshot asked.
        snapshot = None if entry else run or load_run(before.alert.latest.run if before.alert else None)
        rule: Rule | None = entry.spec if entry else snapshot.rule if snapshot else None
        if rule is None:
            return Step(before.ended(services.now()))
        now, active = services.now(), entry is not None and rule.enabled
        situation = Situation(
            settings.policy_of(rule),
            settings.zone_of(rule),
            rule.effective_period.is_finer_than_a_day,
            rule.depends_on_time,
            active,
        )
        decision = decide(before, event, situation, now)
        if decision.state == before:
            return None
        logger.info("alert decided", project=state.project, alert=state.id, reason=decision.reason)
        owes: list[Step[Any]] = [
            *_keep_earlier_alert(before, decision.state),
            *_recheck(services, decision, rule, settings),
        ]
        announcer, alert = Announcer(services, settings, situation.policy, rule.owner, now), decision.state.alert
        for telling in decision.tellings:
            assert alert
            if telling.kind == "recovery":
                if passing := load_run(alert.passing_run):
                    owes += announcer.announce_recovery(alert, telling, passing)
            elif failed := load_run((telling.failures.listed or [alert.latest])[-1].run):
                owes += announcer.announce_failure(alert, telling, failed)
                if not alert.told:  # a notice to nobody must not hold back the first one to somebody
                    decision.state.last_first_notice_at = None
        return Step(decision.state, owes)

    return services.store.update(state, step)


def _keep_earlier_alert(before: RuleAlerts, after: RuleAlerts) -> list[Step[RuleAlerts]]:
    if before.alert is None or after.alert is None or before.alert.id == after.alert.id:
        return []
    return [Step(RuleAlerts(project=before.project, id=before.alert.id, rule=before.rule, alert=before.alert))]


def _recheck(services: Services, decision: Decision, rule: Rule, settings: Settings) -> list[Step[Run]]:
    state = decision.state
    if decision.recheck is None or state.alert is None:
        return []
    starter = RunStarter(services, state.project, settings)
    at_once = rule.model_copy(update={"recheck": None})  # the data has had its time to arrive
    return [starter.step(state.alert.recheck_run, state.rule, at_once, "alert", decision.recheck)]
