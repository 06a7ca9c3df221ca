"""Shapes of bodies that are not one model, for the OpenAPI document."""

from typing import Any, NamedTuple


class SentObject(NamedTuple):
    """A spec's fields, with a `name` and perhaps a `version`."""

    spec: Any


class SavedObject(NamedTuple):
    """A spec's fields, with those of `Saved`."""

    spec: Any


class ListOf(NamedTuple):
    item: Any
