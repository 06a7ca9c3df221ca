"""The API's routes, a module a subject. Importing one registers its routes."""

from . import (
    alerts,
    deliveries,
    job_runs,
    objects,
    people,
    projects,
    rules,
    run_ranges,
    runs,
    sign_in_links,
    sources,
    test_send,
    tokens,
)

__all__ = [
    "alerts",
    "deliveries",
    "job_runs",
    "objects",
    "people",
    "projects",
    "rules",
    "run_ranges",
    "runs",
    "sign_in_links",
    "sources",
    "test_send",
    "tokens",
]
