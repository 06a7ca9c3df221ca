"""Reads YAML or JSON into plain data, and remembers the line of each value.

Every scalar but null stays text, and the models decide what it means. So `0.01` is never a float, `22:00` is never
1320, and a password such as `012e3` keeps its spelling.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from tieout.config.problems import Path

_NULLS = ("", "~", "null", "Null", "NULL")
_HINTS = {
    "cannot start any token": "indent with spaces and not tabs, and quote a value that starts with @, % or `",
    "mapping values are not allowed": "quote a value that holds ': ', and put a plain space after each key's colon",
}
_DEEPEST = 32
_MOST_VALUES = 2_000_000  # aliases can make a small file huge


class YamlError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Document:
    data: Any = None
    lines: dict[Path, int] = field(default_factory=dict)

    def line_of(self, path: Path) -> int:
        """The line of the value, or of the nearest thing around it that was written out."""
        return next((self.lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.lines), 1)


def read_document(content: bytes) -> Document:
    try:
        return _Reader(yaml.parse(content, yaml.CBaseLoader)).read()
    except yaml.MarkedYAMLError as error:
        hint = next((f"; {hint}" for words, hint in _HINTS.items() if words in (error.problem or "")), "")
        began = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise YamlError(
            error.problem_mark.line + 1 if error.problem_mark else 1, f"{error.problem}{hint or began}"
        ) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise YamlError(line, f"{error.reason}; save the file as UTF-8 text") from None


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._document = Document()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def read(self) -> Document:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent) and (data := self._value(next(self._events), ())):
                if self._document.data is not None:
                    raise YamlError(_line(event), "a second document starts here; a file describes one project")
                self._document.data = data
        return self._document

    def _value(self, event: Any, path: Path) -> Any:
        if len(path) > _DEEPEST or self._values > _MOST_VALUES:
            raise YamlError(_line(event), "the file is nested too deeply, or its aliases expand too far")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(_line(event), "an alias of no earlier anchor; quote a value that starts with '*'")
            value, size = self._anchors[str(event.anchor)]
            self._values += size
            return value
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise YamlError(_line(event), "YAML reads '!' as the start of a tag; quote a value that starts with it")
        before = self._values
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        else:
            value = self._mapping(path) if isinstance(event, yaml.MappingStartEvent) else self._sequence(path)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _sequence(self, path: Path) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self._document.lines[(*path, len(items))] = _line(event)
            items.append(self._value(event, (*path, len(items))))
        return items

    def _mapping(self, path: Path) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise YamlError(_line(event), "a key must be plain text; quote a value that starts with '{{'")
            place = (*path, event.value)
            if event.value in own:
                raise YamlError(
                    _line(event), f"'{event.value}' is repeated; it is also on line {self._document.lines[place]}"
                )
            self._document.lines[place] = _line(event)
            own[event.value] = self._value(next(self._events), place)
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise YamlError(self._document.lines[(*path, "<<")], "'<<' merges mappings only")
            own = {**base, **own}
        return own


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
