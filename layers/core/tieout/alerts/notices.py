"""The words of a rule's notices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tieout.channels.notice import Action, Notice, Tone, Value, console_path, spell_time
from tieout.channels.outgoing import cut
from tieout.checks.report import Difference, RunReport
from tieout.config.fields import Language
from tieout.people.address_book import Addressed
from tieout.wording import Say, speaker

_TIMES_SHOWN = 10
_DIFFERENCES_SHOWN = 10


@dataclass(frozen=True)
class RuleNotices:
    """Notices about one run, for one audience."""

    project: str
    language: Language
    report: RunReport
    owner: str | None
    message: str | None
    addressed: Addressed

    @property
    def _say(self) -> Say:
        return speaker(self.language)

    def failure(
        self,
        alert_id: str,
        business_times: Sequence[datetime] = (),
        unlisted: int = 0,
        *,
        repeat: bool = False,
        recovered_since: bool = False,
        source_down: str | None = None,
    ) -> Notice:
        say, report = self._say, self.report
        title = say("source_down" if source_down else f"check_{report.status}", rule=report.rule, source=source_down)
        times = sorted({time.astimezone(report.business_time.tzinfo) for time in business_times}, reverse=True)
        facts = []
        if len(times) > 1 or unlisted:
            more = len(times[_TIMES_SHOWN:]) + unlisted
            shown = [*map(spell_time, times[:_TIMES_SHOWN]), *([say("and_more", count=more)] if more else [])]
            facts.append((say("label_failed_times"), say("list_separator").join(shown)))
        notes = [say("note_recovered_since")] * recovered_since + [say("note_source_down")] * bool(source_down)
        facts += [(say("label_note"), text) for text in (*notes, *report.notes[:2])]
        notice = self._notice(
            f"check.{report.status}",
            "bad",
            say("check_repeat", title=title) if repeat else title,
            self._summary(),
            facts,
            {
                "alert_id": alert_id,
                "repeat": repeat,
                "recovered_since": recovered_since,
                "business_times": [time.isoformat() for time in times],
                "failed_count": len(times) + unlisted,
                "source_down": source_down,
            },
        )
        notice.action = Action(purpose="ack", subject=alert_id)
        shown_differences = report.differences[:_DIFFERENCES_SHOWN]
        notice.details = [self._describe(each) for each in shown_differences]
        groups_shown = len({tuple(each.key.items()) for each in shown_differences})
        if report.groups and report.groups.total > 1:
            notice.omitted = max(0, report.groups.total - report.groups.matched - groups_shown)
        return notice

    def recovery(self, alert_id: str, source_back: str | None = None) -> Notice:
        title = self._say(
            "source_back" if source_back else "check_recovered", rule=self.report.rule, source=source_back
        )
        return self._notice("check.recovered", "good", title, self._say("summary_passed"), [], {"alert_id": alert_id})

    def went_unchecked(self, job: str, job_run_id: str, minutes: int) -> Notice:
        title = self._say("gate_timed_out", rule=self.report.rule)
        summary = self._say("summary_unchecked", minutes=minutes, job=job)
        facts = [(self._say("label_run"), job_run_id)]
        return self._notice("gate.timed_out", "warning", title, summary, facts, {"job": job, "run_id": job_run_id})

    def _notice(
        self, type: str, tone: Tone, title: str, summary: str, facts: list[tuple[str, str]], payload: dict[str, Any]
    ) -> Notice:
        say, report, addressed = self._say, self.report, self.addressed
        business_time = spell_time(report.business_time)
        people = {"label_owner": self.owner, "label_on_call": say("list_separator").join(addressed.on_call.values())}
        variables: dict[str, Value] = {
            "RULE_NAME": report.rule,
            "RUN_STATUS": report.status,
            "RUN_URL": None,  # links are filled in when the notice is sent
            "ACK_URL": None,
            "BUSINESS_TIME": report.business_time.isoformat(),
            "SUMMARY": summary,
        }
        return Notice(
            type=type,
            language=self.language,
            tone=tone,
            title=title,
            facts=[
                (say("label_result"), summary),
                (
                    say("label_business_time"),
                    say("assumed", time=business_time) if report.business_time_assumed else business_time,
                ),
                *facts,
                *((say(label), who) for label, who in people.items() if who),
                (say("label_project"), self.project),
            ],
            url=console_path(self.project, "runs", report.id),
            message=self.message,
            variables=variables,
            payload={
                "run": report.model_dump(mode="json"),
                "summary": summary,
                "owner": self.owner,
                "users": addressed.users,
                "on_call": addressed.on_call,
                **payload,
            },
        )

    def _summary(self) -> str:
        report, groups = self.report, self.report.groups
        if report.error or groups is None:
            return cut(report.error or "", 1500)
        if report.empty:
            return self._say("summary_empty")
        if not any(each.key for each in report.differences):
            return self._say("summary_totals")
        return self._say("summary_groups", differing=groups.total - groups.matched, **dict(groups))

    def _describe(self, difference: Difference) -> str:
        def shown(value: str | None) -> str:
            return "NULL" if value is None else cut(" ".join(value.splitlines()), 80)

        say = self._say
        if difference.kind == "different":
            text = say(
                "difference", metric=difference.metric, source=shown(difference.source), target=shown(difference.target)
            )
            text = say("difference_by", values=text, diff=shown(difference.diff)) if difference.diff else text
        else:
            text = say(difference.kind)
        key = ", ".join(f"{name}={shown(value)}" for name, value in difference.key.items())
        return f"{cut(key, 200)} — {text}" if key else text
