"""A project as it would be after some edits: the saved objects, read only when needed, with the edits laid over."""

from collections.abc import Iterable
from typing import Any

from tieout.config.entries import ENTRY_TYPES, Entry, ProjectEntry, settings_in
from tieout.config.project import SECTIONS, Section, Settings
from tieout.store.reader import Reader
from tieout.store.record import ALL_PROJECTS


class Draft:
    def __init__(self, store: Reader, project: str) -> None:
        self.project = project
        self.saved_project = store.get(ProjectEntry, ALL_PROJECTS, project)
        self.new_settings: Settings | None = None
        self.edits: dict[Section, dict[str, Any]] = {section: {} for section in SECTIONS}  # None deletes
        self._store = store
        self._saved: dict[Section, dict[str, Entry | None]] = {section: {} for section in SECTIONS}
        self._read_whole: set[Section] = set()

    @property
    def settings(self) -> Settings:
        return self.new_settings or settings_in(self.saved_project)

    def preload(self, section: Section, names: Iterable[str]) -> None:
        if section not in self._read_whole and (unread := set(names) - set(self._saved[section])):
            self._saved[section] |= dict.fromkeys(unread) | self._store.get_many(
                ENTRY_TYPES[section], self.project, unread
            )

    def saved(self, section: Section, name: str) -> Entry | None:
        self.preload(section, [name])
        return self._saved[section].get(name)

    def all_saved(self, section: Section) -> dict[str, Entry]:
        if section not in self._read_whole:
            # What was read first is kept: a version check may already rest on it.
            whole = {entry.id: entry for entry in self._store.all(ENTRY_TYPES[section], self.project)}
            self._saved[section] = {**whole, **self._saved[section]}
            self._read_whole.add(section)
        return {name: entry for name, entry in self._saved[section].items() if entry}

    def spec(self, section: Section, name: str) -> Any:
        if name in self.edits[section]:
            return self.edits[section][name]
        return entry.spec if (entry := self.saved(section, name)) else None

    def specs(self, section: Section) -> dict[str, Any]:
        saved = {name: entry.spec for name, entry in self.all_saved(section).items()}
        return {name: spec for name, spec in (saved | self.edits[section]).items() if spec is not None}
