"""A scheduled rule's timer, which starts one run a slot."""

from datetime import datetime

from tieout.checks.period import elapse
from tieout.checks.rule import Rule
from tieout.checks.run import Run
from tieout.checks.starter import RunStarter
from tieout.config.entries import RuleEntry, project_key, settings_in
from tieout.config.project import Settings
from tieout.runtime.messages import Wake
from tieout.runtime.services import Services
from tieout.store.ids import derive_id
from tieout.store.record import Record, Step, Timer


class Schedule(Record):
    """Apart from its rule, whose name is its id, so that a tick never collides with an editor."""

    kind = "schedule"
    next_slot: datetime | None = None

    def timer(self) -> Timer:
        return Timer(self.next_slot, "schedules")


def next_slot(rule: Rule | None, settings: Settings, after: datetime) -> datetime | None:
    return rule.trigger.next_slot(after, settings.zone_of(rule)) if rule and rule.enabled else None


def run_due_slots(services: Services, wake: Wake) -> None:
    now = services.now()
    schedule = services.store.resume(Schedule, wake)
    if schedule is None or schedule.next_slot is None or schedule.next_slot > now:
        return

    def decide(schedule: Schedule) -> Step[Schedule] | None:
        if schedule.next_slot is None or schedule.next_slot > now:
            return None
        entry, project = services.store.get_together((RuleEntry, wake.project, wake.id), project_key(wake.project))
        rule, settings = entry and entry.spec, settings_in(project)
        first_due, schedule.next_slot = schedule.next_slot, next_slot(rule, settings, now)
        if schedule.next_slot is None:
            return Step(schedule)
        starter, zone = RunStarter(services, wake.project, settings), settings.zone_of(rule)
        slots = rule.trigger.slots_to_run(first_due, now, zone)
        return Step(schedule, [_run_of_slot(starter, wake, rule, slot.astimezone(zone)) for slot in slots])

    services.store.update(schedule, decide)


def _run_of_slot(starter: RunStarter, wake: Wake, rule: Rule, slot: datetime) -> Step[Run]:
    business_time = rule.effective_period.last_whole_before(slot)
    _, period_end = rule.effective_period.bounds(business_time)
    run_id = derive_id(wake.project, wake.id, slot.timestamp())
    arrived = elapse(period_end, rule.delay)
    return starter.step(run_id, wake.id, rule, "schedule", business_time, assumed=True, not_before=arrived)
