"""The pages, a module a subject. Importing one registers its pages."""

from ..page import no_such_page, page
from . import admin, alerts, connections, editor, entrance, jobs, overview, people, projects, rule_list, rules, runs

__all__ = [
    "admin",
    "alerts",
    "connections",
    "editor",
    "entrance",
    "jobs",
    "overview",
    "people",
    "projects",
    "rule_list",
    "rules",
    "runs",
]

page(".+")(no_such_page)  # last, since the first route that fits is taken
