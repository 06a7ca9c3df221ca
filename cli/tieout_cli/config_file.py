"""A project's config file: its environment variables, the files that it names, and errors with their lines."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tieout.config import problems
from tieout.config.problems import InvalidInput, Problem
from tieout.config.project import MAX_FILE_BYTES
from tieout_cli.outcome import CommandError
from tieout_cli.yaml_document import YamlError, read_document

_MOST_ALIKE = 5  # 200 rules may all have the same thing to say


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.unset_variables: list[Problem] = []
        try:
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise CommandError(f"{path}: {error.strerror}") from None
        if len(content) > MAX_FILE_BYTES:
            raise CommandError(f"{path}: larger than the limit of 5 MB for a config file")
        try:
            self._document = read_document(content)
        except YamlError as error:
            raise CommandError(f"{path}:{error.line}: {error}") from None
        if self._document.data is None:
            raise CommandError(f"{path}: the file is empty")
        with self.locating_problems():
            self.data: Any = self._resolve(self._document.data, ())

    @property
    def written(self) -> Any:
        """The data before its variables and paths are resolved."""
        return self._document.data

    def describe(self, found: Iterable[Problem]) -> str:
        placed = sorted({(self._document.line_of(each.path), str(each), each.message) for each in found})
        totals, seen, lines = Counter(message for *_, message in placed), Counter[str](), []
        for line, text, message in placed:
            seen[message] += 1
            if seen[message] <= _MOST_ALIKE:
                more = totals[message] - _MOST_ALIKE if seen[message] == _MOST_ALIKE else 0
                lines.append(f"{self._path}:{line}: {text}" + (f" (and {more} more like it)" if more else ""))
        return "\n".join(lines)

    @contextmanager
    def locating_problems(self) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            raise CommandError(self.describe(error.problems)) from None

    def _resolve(self, value: Any, path: problems.Path) -> Any:
        match value:
            case {"env": str(name), **rest} if not rest and len(path) > 0:
                if name not in os.environ:
                    self.unset_variables.append(Problem(path, f"the environment variable {name} is not set"))
                    return None
                return self._resolve(os.environ[name], path)
            case dict():
                return {key: self._resolve(each, (*path, key)) for key, each in value.items()}
            case list():
                return [self._resolve(each, (*path, position)) for position, each in enumerate(value)]
        match path, value:
            case ("sources", _, "path"), str():
                return str(self._beside(value))
            case ("sources", _, "ca"), str() if "-----BEGIN" not in value:
                try:
                    return self._beside(value).read_text("utf-8-sig")
                except (OSError, UnicodeError) as error:
                    raise InvalidInput.at(*path, message=f"cannot read the PEM file: {error}") from None
        return value

    def _beside(self, name: str) -> Path:
        return (self._path.parent / Path(name).expanduser()).resolve()
