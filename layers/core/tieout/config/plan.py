"""From a draft to the list of changes that it needs. It validates everything, and writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from tieout.checks.rule import Rule
from tieout.config.audit import FieldChange
from tieout.config.directory import shard_of
from tieout.config.draft import Draft
from tieout.config.entries import Entry
from tieout.config.problems import MOST_PROBLEMS, InvalidInput, Path, Problem, reporting_problems
from tieout.config.project import SECTIONS, Section
from tieout.config.validation import Review, users_of
from tieout.people.user import User
from tieout.runtime.services import Services
from tieout.secrets.secret import AS_SEALED, HoldsSecrets, is_bound_alike, secrets_in


class InUseError(Exception):
    pass


@dataclass(frozen=True)
class Editor:
    name: str
    is_admin: bool


@dataclass
class Change:
    section: Section | Literal["project"]
    name: str
    before: Entry | None
    spec: Any  # None deletes

    @property
    def action(self) -> Literal["create", "update", "delete"]:
        return "delete" if self.spec is None else "update" if self.before else "create"

    def fields(self) -> dict[str, FieldChange]:
        """Those that differ, with their secrets as placeholders."""
        old, new = self.before and self.before.spec, self.spec
        differs = _differing_fields(old, new)
        shown_old, shown_new = (as_written(spec) if spec else {} for spec in (old, new))
        return {name: FieldChange(before=shown_old.get(name), after=shown_new.get(name)) for name in differs}


@dataclass
class Plan:
    draft: Draft
    editor: Editor
    changes: list[Change]
    warnings: list[Problem]


def as_written(spec: BaseModel) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)


def make_plan(services: Services, draft: Draft, editor: Editor, *, even_if_unchanged: bool = False) -> Plan:
    """Raises InvalidInput, with paths from the top of a config file, or InUseError."""
    review, saves, deletions = Review(draft, services.deployment.is_local), list[Change](), list[Change]()
    if draft.new_settings or draft.saved_project is None:
        saves.append(Change("project", draft.project, draft.saved_project, draft.settings))
    for section in SECTIONS:
        draft.preload(section, draft.edits[section])
        # Rules go shard by shard, so that a batch rewrites few of the directory's items.
        for name in sorted(draft.edits[section], key=lambda name: (shard_of(name) if section == "rules" else "", name)):
            change = Change(section, name, draft.saved(section, name), draft.edits[section][name])
            (deletions if change.spec is None else saves).append(change)
    for change in saves:
        place: Path = () if change.section == "project" else (change.section, change.name)
        try:
            with reporting_problems(*place):
                _fill_in(services, draft.project, change, editor)
            review.check(place, change.spec)
        except InvalidInput as error:
            review.problems += error.problems
    if not editor.is_admin:
        review.problems += [problem for change in (*saves, *deletions) for problem in _changes_of_access(change)]
    if review.problems:
        raise InvalidInput(review.problems[:MOST_PROBLEMS])
    doomed = {(section, name) for section in SECTIONS for name, spec in draft.edits[section].items() if spec is None}
    if in_use := users_of(draft, doomed):
        raise InUseError("; ".join(list(in_use.values())[:MOST_PROBLEMS]))
    changed = [
        each for each in saves if even_if_unchanged or not each.before or _differing_fields(each.before.spec, each.spec)
    ]
    return Plan(draft, editor, [*changed, *(each for each in reversed(deletions) if each.before)], review.warnings)


def _changes_of_access(change: Change) -> Iterator[Problem]:
    """Whoever reads a user's mail has their role, so the address is guarded as the role is."""
    if change.section != "users":
        return
    old, new = change.before.spec if change.before else User(), change.spec or User()
    place = (change.section, change.name)
    if old.role and change.spec is None:
        yield Problem(place, "only an admin can delete a user who has a role")
    elif old.role != new.role:
        yield Problem((*place, "role"), "only an admin can give, change or remove a role")
    elif old.role and old.email != new.email:
        yield Problem((*place, "email"), "only an admin can change the address of a user who has a role")


def _fill_in(services: Services, project: str, change: Change, editor: Editor) -> None:
    spec, old = change.spec, change.before.spec if change.before else None
    if isinstance(spec, Rule) and spec.owner is None:
        spec.owner = old.owner if old else editor.name
    if not isinstance(spec, HoldsSecrets):
        return
    services.vault.keep_stored(project, spec, old)
    # Naming a Secrets Manager secret is as good as typing it, so an editor may not point one at a new address.
    kept = dict(secrets_in(old)) if old and is_bound_alike(old, spec) else {}
    for path, secret in secrets_in(spec):
        if secret.arn and not editor.is_admin and (path not in kept or kept[path].arn != secret.arn):
            raise InvalidInput.at(
                *path, message="only an admin can name a Secrets Manager secret, or change where one is sent"
            )


def _differing_fields(old: BaseModel | None, new: BaseModel | None) -> list[str]:
    before, after = (
        spec.model_dump(mode="json", exclude_defaults=True, context=AS_SEALED) if spec else {} for spec in (old, new)
    )
    return [name for name in {**before, **after} if before.get(name) != after.get(name)]
