"""Carries out a plan. Each object is saved in one transaction with its audit entry and all that follows from it."""

from dataclasses import dataclass, field
from datetime import datetime

from tieout.alerts.state import RuleAlerts
from tieout.channels.confirmation import address_of, ask_to_confirm
from tieout.checks.rule import Rule
from tieout.checks.schedule import Schedule, next_slot
from tieout.config.audit import AuditEntry
from tieout.config.directory import RuleLine, RuleShard, shard_of
from tieout.config.entries import ENTRY_TYPES, Confirmation, Entry, ProjectEntry, settings_in
from tieout.config.plan import Change, Plan
from tieout.jobs.context import JobContext
from tieout.jobs.job import Job
from tieout.jobs.links import links_of
from tieout.jobs.watch import JobWatch, set_timers
from tieout.runtime.queues import in_batches
from tieout.runtime.services import Services
from tieout.secrets.secret import HoldsSecrets
from tieout.store.ids import random_id
from tieout.store.record import ALL_PROJECTS, Record

_TRANSACTION_ITEMS = 100
_TRANSACTION_BYTES = 1_000_000  # of specs; with their audit entries and shards, well under DynamoDB's 4 MB


@dataclass
class _Batch:
    save: list[Record] = field(default_factory=list)
    overwrite: list[Record] = field(default_factory=list)
    delete: list[Record] = field(default_factory=list)
    lines: dict[str, RuleLine | None] = field(default_factory=dict)
    changes: int = 0
    size: int = 0

    def __add__(self, other: "_Batch") -> "_Batch":
        lists = (self.save + other.save, self.overwrite + other.overwrite, self.delete + other.delete)
        return _Batch(*lists, self.lines | other.lines, self.changes + other.changes, self.size + other.size)

    @property
    def fits(self) -> bool:
        items = len(self.save) + len(self.overwrite) + len(self.delete) + len(set(map(shard_of, self.lines)))
        return items <= _TRANSACTION_ITEMS and self.size <= _TRANSACTION_BYTES


def commit(services: Services, plan: Plan, until: datetime | None = None) -> int:
    """Returns how many changes were made: all, unless the time ran out. Raises ConflictError on a concurrent edit."""
    done, batch = 0, _Batch()
    for change in plan.changes:
        writes = _Writes(services, plan, change).batch()
        if batch.changes and not (batch + writes).fits:
            done, batch = done + _transact(services, plan, batch), _Batch()
            if until and services.now() >= until:
                return done
        batch += writes
    return done + _transact(services, plan, batch) if batch.changes else done


def _transact(services: Services, plan: Plan, batch: _Batch) -> int:
    project = plan.draft.project
    shards = {id: RuleShard(project=project, id=id) for id in map(shard_of, batch.lines)}
    shards |= services.store.get_many(RuleShard, project, shards)
    for name, line in batch.lines.items():
        shards[shard_of(name)].rules.pop(name, None)
        shards[shard_of(name)].rules |= {name: line} if line else {}
    services.store.transact(save=[*batch.save, *shards.values()], overwrite=batch.overwrite, delete=batch.delete)
    return batch.changes


class _Writes:
    """Everything that one change writes."""

    def __init__(self, services: Services, plan: Plan, change: Change) -> None:
        self._services, self._plan, self._change = services, plan, change
        self._project, self._now = plan.draft.project, services.now()
        self._old = change.before.spec if change.before else None

    def batch(self) -> _Batch:
        change, batch = self._change, _Batch(changes=1)
        who_and_what = (self._plan.editor.name, change.action, change.section, change.name)
        if isinstance(change.spec, HoldsSecrets):
            self._services.vault.seal(self._project, change.spec)
        batch.save.append(AuditEntry.new(self._project, self._now, *who_and_what, **change.fields()))
        if change.spec is not None:
            batch.save += self._entry_and_confirmation()
            batch.size = len(change.spec.model_dump_json())
        elif change.before:
            batch.delete.append(change.before)
        old_links, new_links = (links_of(self._project, change.name, spec) for spec in (self._old, change.spec))
        batch.overwrite += [link for link in new_links if link not in old_links]
        batch.delete += [link for link in old_links if link not in new_links]
        if change.section == "rules":
            batch.lines[change.name] = RuleLine.of(change.spec) if change.spec else None
            batch.overwrite += self._schedules({change.name: (self._old, change.spec)})
        if change.section == "rules" and change.spec is None:
            batch.save += self._ended_alerts()
        if change.section == "jobs" and change.spec:
            batch.save += self._watch(change.name, change.spec)
        if change.section == "project":
            self._move_timers_to_new_zone()
        return batch

    def _entry_and_confirmation(self) -> list[Record]:
        change = self._change
        news = {"spec": change.spec, "updated_at": self._now, "updated_by": self._plan.editor.name}
        if change.before:
            entry: Entry = change.before.model_copy(update={**news, "version": change.before.version + 1})
        elif change.section == "project":
            entry = ProjectEntry(project=ALL_PROJECTS, id=change.name, created_at=self._now, **news)
        else:
            entry = ENTRY_TYPES[change.section](project=self._project, id=change.name, created_at=self._now, **news)
        if (address := address_of(change.spec)) is None:
            entry.confirmation = None
        # A user keeps their confirmed address through other edits: a new phone number must not silence their mail.
        elif change.section == "destinations" or address != address_of(self._old):
            return [entry, ask_to_confirm(entry, self._plan.draft.settings.language, self._now)]
        elif entry.confirmation and entry.confirmation.verified and self._old and self._old.role != change.spec.role:
            # Console sessions rest on the nonce, so giving a role back does not bring them back.
            entry.confirmation = Confirmation(nonce=random_id(), verified=True)
        return [entry]

    def _schedules(self, rules: dict[str, tuple[Rule | None, Rule | None]]) -> list[Record]:
        """For each rule as it was and will be. One whose next slot is the same is left alone: it may be due."""
        draft, old_settings = self._plan.draft, settings_in(self._plan.draft.saved_project)
        slots = {
            name: (next_slot(old, old_settings, self._now), next_slot(new, draft.settings, self._now))
            for name, (old, new) in rules.items()
        }
        moved = {name: will_be for name, (was, will_be) in slots.items() if was != will_be}
        stored = self._services.store.get_many(Schedule, self._project, (name for name in moved if rules[name][0]))
        return [
            stored.get(name, Schedule(project=self._project, id=name)).model_copy(update={"next_slot": slot})
            for name, slot in moved.items()
        ]

    def _ended_alerts(self) -> list[Record]:
        """Or a new rule of the same name would start out acknowledged, or within its hour."""
        state = self._services.store.get(
            RuleAlerts, self._project, RuleAlerts.blank(self._project, self._change.name).id
        )
        return [state.ended(self._now)] if state else []

    def _watch(self, name: str, job: Job) -> list[Record]:
        watch = self._services.store.current(JobWatch(project=self._project, id=name))
        timer = watch.timer()
        set_timers(
            watch, JobContext(self._services, self._project, name, job, self._plan.draft.settings, True), self._now
        )
        return [watch] if timer.at or watch.timer().at else []

    def _move_timers_to_new_zone(self) -> None:
        """Before the zone is saved, so that an interrupted change is made again in full."""
        draft = self._plan.draft
        if self._old is None or self._old.timezone == draft.settings.timezone:
            return
        moved = self._schedules(
            {name: (entry.spec, draft.spec("rules", name)) for name, entry in draft.all_saved("rules").items()}
        )
        moved += [
            each
            for name, job in draft.specs("jobs").items()
            if job.notifications_on("missing")
            for each in self._watch(name, job)
        ]
        for some in in_batches(moved, _TRANSACTION_ITEMS):
            self._services.store.transact(overwrite=some)
