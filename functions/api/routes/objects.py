"""Create, read, replace and delete, alike for every kind of object in a project."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from tieout.checks.history import RuleHistory
from tieout.checks.rule import Rule
from tieout.config.draft import Draft
from tieout.config.entries import ENTRY_TYPES, Entry
from tieout.config.for_each import expand
from tieout.config.problems import InvalidInput, reporting_problems
from tieout.config.project import NOUNS, SECTIONS, SPEC_TYPES, Section, parse_name, parse_spec

from ..editing import check_version, own_fields, save, show, warnings_of
from ..problem import ApiError, not_found
from ..route import IN_PROJECT, Call, Paging, Reply, Route, route
from ..shapes import ListOf, SavedObject, SentObject

_MOST_AT_ONCE = 200  # rules from one `for_each`; `apply` takes more, since it can resume


def entry_named(call: Call, section: Section) -> Any:
    return call.record(ENTRY_TYPES[section], call.path["name"], NOUNS[section])


@dataclass(frozen=True)
class _Collection:
    section: Section

    def list(self, call: Call) -> dict[str, Any]:
        paging = call.query_as(Paging)
        page = call.services.store.page(
            ENTRY_TYPES[self.section], call.project, limit=paging.limit, cursor=paging.cursor
        )
        return {"items": [show(entry) for entry in page.records], "next": page.next}

    def get(self, call: Call) -> Reply:
        return self._reply(call, entry_named(call, self.section))

    def create(self, call: Call) -> Reply:
        fields, given = own_fields(call), call.body.get("name")

        def edit(draft: Draft) -> None:
            name = (
                self._checked_name(given)
                if given is not None or self.section != "rules"
                else _default_name(call, draft, fields)
            )
            written = dict(expand(name, fields)) if self.section == "rules" else {name: fields}
            if len(written) > _MOST_AT_ONCE:
                raise InvalidInput.at(
                    "for_each", message=f"makes more than {_MOST_AT_ONCE} rules; use `apply` for that many"
                )
            draft.preload(self.section, map(self._checked_name, written))
            for name, data in written.items():
                if draft.saved(self.section, name):
                    raise ApiError(409, f"a {NOUNS[self.section]} named '{name}' exists already")
                draft.edits[self.section][name] = parse_spec(self.section, data)

        plan = save(call, edit)
        saved = call.services.store.get_many(ENTRY_TYPES[self.section], call.project, plan.draft.edits[self.section])
        if "for_each" in fields:
            return Reply(
                {"items": [show(entry) for entry in saved.values()], "next": None, "warnings": warnings_of(plan)}
            )
        return self._reply(call, next(iter(saved.values())), warnings=warnings_of(plan))

    def replace(self, call: Call) -> Reply:
        fields, name = own_fields(call), self._checked_name(call.path["name"])
        if str(call.body.get("name") or name) != name:
            raise InvalidInput.at("name", message="differs from the name in the path; an object cannot be renamed")

        def edit(draft: Draft) -> None:
            check_version(call, draft.saved(self.section, name))
            draft.edits[self.section][name] = parse_spec(self.section, fields)

        plan = save(call, edit)
        reply = self._reply(call, entry_named(call, self.section), warnings=warnings_of(plan))
        return Reply(reply.body, 200 if plan.draft.saved(self.section, name) else 201, reply.headers)

    def delete(self, call: Call) -> None:
        def edit(draft: Draft) -> None:
            if (saved := draft.saved(self.section, call.path["name"])) is None:
                raise not_found(NOUNS[self.section], call.path["name"])
            check_version(call, saved)
            draft.edits[self.section][saved.id] = None

        save(call, edit)

    def _checked_name(self, name: object) -> str:
        if name is None:
            raise InvalidInput.at("name", message="is required")
        with reporting_problems("name"):
            return parse_name(str(name) if isinstance(name, int) else name)

    def _reply(self, call: Call, entry: Entry, **more: Any) -> Reply:
        if self.section == "rules":
            history = call.services.store.get(RuleHistory, call.project, entry.id)
            more["last_result"] = history.latest[-1].status if history else None
        return Reply(show(entry, **more), headers={"etag": f'"{entry.version}"'})


def _default_name(call: Call, draft: Draft, fields: dict[str, Any]) -> str:
    rule = Rule.parse(next(expand("", fields))[1])
    engines = [
        source.engine if (source := draft.spec("sources", query.use)) else "unknown"
        for query in (rule.source, rule.target)
    ]
    stem = "_".join([*engines, f"{call.services.now().astimezone(draft.settings.zone_of(rule)):%Y%m%d}"])
    return next(name for n in count(1) if not draft.saved("rules", name := stem if n == 1 else f"{stem}_{n}"))


def _register(section: Section) -> dict[str, Route]:
    objects, noun = _Collection(section), NOUNS[section]
    many = f"{IN_PROJECT}/{section.replace('_', '-')}"
    one, sent, saved = many + "/{name}", SentObject(SPEC_TYPES[section]), SavedObject(SPEC_TYPES[section])
    routes = {
        "create": route("POST", many, "edit", f"Create a {noun}", body=sent, reply=saved, status=201)(objects.create),
        "get": route("GET", one, "read", f"Read a {noun}", reply=saved)(objects.get),
        "replace": route("PUT", one, "edit", f"Replace or create a {noun}", body=sent, reply=saved)(objects.replace),
        "delete": route("DELETE", one, "edit", f"Delete a {noun} that is not in use", status=204)(objects.delete),
    }
    if section not in ("rules", "jobs"):  # those are searched
        routes["list"] = route("GET", many, "read", f"List {noun}s", query=Paging, reply=ListOf(saved))(objects.list)
    return routes


OBJECT_ROUTES = {section: _register(section) for section in SECTIONS}
