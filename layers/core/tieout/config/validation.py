"""What is checked on saving, beyond an object's own shape: its references, its SQL and its messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tieout.channels.destination import Feishu
from tieout.channels.message_check import check_message
from tieout.channels.template import JOB_VARIABLES, RULE_VARIABLES, BadTemplateError
from tieout.checks.rule import SAMPLE_TIME, SIDES, Rule
from tieout.config.draft import Draft
from tieout.config.problems import Path, Problem, suggest
from tieout.config.project import NOUNS, SECTIONS, Section
from tieout.config.references import Announcement, announcements_in, references_in
from tieout.config.saved_source import NO_SQLITE
from tieout.engines.source import Source
from tieout.engines.sql_guard import check_read_only
from tieout.jobs.job import Job
from tieout.people.audience import DEFAULT_VIA, Addressee
from tieout.secrets.secret import names_a_credential

_NO_FEISHU_APP = "needs the project's `feishu_app`"
_NO_SESSION_SECRET = "looks like a credential, and `session` is stored and shown in plain text; set it on the server"
_USERS_NAMED = 20


@dataclass
class Review:
    """Collects what is wrong with objects, and what is merely worth a warning."""

    draft: Draft
    allows_sqlite: bool
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    _tried_messages: dict[object, list[str]] = field(default_factory=dict)

    def check(self, place: Path, spec: object) -> None:
        if unknown := list(self._unknown_references(spec)):
            self.problems += [problem.under(*place) for problem in unknown]
            return
        announcements = announcements_in(spec)
        if isinstance(spec, Source) and spec.engine == "sqlite" and not self.allows_sqlite:
            self.problems.append(Problem((*place, "engine"), NO_SQLITE))
        for name in filter(names_a_credential, spec.session if isinstance(spec, Source) else ()):
            self.problems.append(Problem((*place, "session", name), _NO_SESSION_SECRET))
        if isinstance(spec, Feishu) and spec.url is None and self.draft.settings.feishu_app is None:
            self.problems.append(Problem(place, f"a Feishu group or user {_NO_FEISHU_APP}"))
        if isinstance(spec, Rule):
            self._check_sql(place, spec)
            if not (audience := self.draft.settings.policy_of(spec).to):
                self.warnings.append(
                    Problem(place, "alerts nobody: it has no `alert.to`, and the project no `default_alert`")
                )
            elif spec.alert and spec.alert.message and not spec.alert.to:
                self._check_message(place, Announcement(("alert",), audience, spec.alert.message), RULE_VARIABLES)
        for announcement in announcements:
            self._check_message(place, announcement, JOB_VARIABLES if isinstance(spec, Job) else RULE_VARIABLES)
            for position, addressee in enumerate(announcement.to):
                path = (*place, *announcement.path, "to", position)
                self.problems += [Problem(path, reason) for reason in self._why_unreachable(addressee)]

    def _unknown_references(self, spec: object) -> Iterator[Problem]:
        for path, section, name in references_in(spec):
            if self.draft.spec(section, name) is None:
                yield Problem(
                    path, f"no {NOUNS[section]} is named '{name}'; {suggest(name, self.draft.specs(section))}"
                )

    def _check_sql(self, place: Path, rule: Rule) -> None:
        for side in SIDES:
            try:
                check_read_only(rule.sql_at(side, SAMPLE_TIME), self.draft.spec("sources", rule.query(side).use).engine)
            except ValueError as error:
                self.problems.append(Problem((*place, side, "sql"), str(error)))

    def _check_message(self, place: Path, announcement: Announcement, variables: tuple[str, ...]) -> None:
        if not announcement.message:
            return
        names = tuple(each.destination for each in announcement.to if each.destination)
        path, trial = (*place, *announcement.path, "message"), (announcement.message, variables, names)
        try:
            if trial not in self._tried_messages:  # `for_each` repeats one message over many rules
                destinations = [self.draft.spec("destinations", name) for name in names]
                self._tried_messages[trial] = check_message(announcement.message, variables, destinations)
            self.warnings += [Problem(path, warning) for warning in self._tried_messages[trial]]
        except BadTemplateError as error:
            self.problems.append(Problem(path, str(error)))

    def _why_unreachable(self, addressee: Addressee) -> Iterator[str]:
        has_app = self.draft.settings.feishu_app is not None
        if "feishu" in addressee.via and not has_app:
            yield f"`via: feishu` {_NO_FEISHU_APP}"
        rota = addressee.on_call and self.draft.spec("on_call", addressee.on_call)
        for name in rota.everyone() if rota else filter(None, [addressee.user]):
            if (user := self.draft.spec("users", name)) is None:
                continue  # the rota's own check names it
            yield from (f"user '{name}' has no contact for {via}" for via in addressee.via if user.contact(via) is None)
            if not addressee.via and not any(user.contact(via) for via in DEFAULT_VIA if via != "feishu" or has_app):
                yield f"user '{name}' cannot be reached by email or Feishu; choose another way with `via`"


def users_of(draft: Draft, doomed: set[tuple[Section, str]]) -> dict[tuple[Section, str], str]:
    """For each of these that would still be in use, a sentence that names its users."""
    if not any(section != "rules" for section, _ in doomed):
        return {}
    holders: list[tuple[str, object]] = [("the project's default_alert", draft.settings)]
    holders += [
        (f"{NOUNS[section]} {name}", spec) for section in SECTIONS[3:] for name, spec in draft.specs(section).items()
    ]
    users: dict[tuple[Section, str], dict[str, None]] = {}
    for holder, spec in holders:
        for _, section, name in references_in(spec):
            if (section, name) in doomed:
                users.setdefault((section, name), {})[holder] = None
    return {
        (section, name): f"{NOUNS[section]} '{name}' is in use by {', '.join(list(found)[:_USERS_NAMED])}"
        + (f" and {len(found) - _USERS_NAMED} more" if len(found) > _USERS_NAMED else "")
        for (section, name), found in users.items()
    }
