"""A project's config file: its environment variables, the files that it names, and errors with their lines."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tieout.config import problems
from tieout.config.problems import InvalidInput, Problem, suggest
from tieout.config.project import MAX_FILE_BYTES, Project, parse_project
from tieout.config.references import references_in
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


def load_checks(path: Path, rule_names: Sequence[str], tags: Sequence[str]) -> Project:
    """The chosen rules, or all enabled ones. An unset variable matters only where those rules need it."""
    file = ConfigFile(path)
    with file.locating_problems():
        needed = [problem for problem in file.unset_variables if not _leave_out(file.data, problem.path)]
        if needed:
            raise InvalidInput(needed)
        project = parse_project(file.data)
        project.specs["rules"] = {name: project.rules[name] for name in _choose(project, rule_names, tags)}
        _check_sources(project, file.unset_variables)
    return project


def _leave_out(document: Any, unset: problems.Path) -> bool:
    """Drops the object around an unset variable, unless it belongs to every check."""
    match unset:
        case (("sources" | "destinations" | "users" | "on_call" | "jobs") as section, str(name), *_):
            document[section].pop(name, None)
        case ("rules", str(name), "alert", *_):
            document["rules"][name].pop("alert", None)
        case (("default_alert" | "feishu_app") as setting, *_):
            document.pop(setting, None)
        case _:
            return False
    return True


def _choose(project: Project, rule_names: Sequence[str], tags: Sequence[str]) -> list[str]:
    known = [*project.rules, *project.written_as.values()]
    for name in rule_names:
        if name not in known:
            raise CommandError(f"no rule is named '{name}'; {suggest(name, known)}")
    known_tags = sorted({tag for rule in project.rules.values() for tag in rule.tags})
    for tag in tags:
        if tag not in known_tags:
            raise CommandError(f"no rule has the tag '{tag}'; {suggest(tag, known_tags)}")
    chosen = [
        name
        for name, rule in project.rules.items()
        if name in rule_names
        or project.written_as[name] in rule_names
        or (rule.enabled and (set(tags) & set(rule.tags) or not (rule_names or tags)))
    ]
    if not chosen:
        raise CommandError("there is no enabled rule to check")
    return chosen


def _check_sources(project: Project, unset_variables: list[Problem]) -> None:
    found = []
    for name, rule in project.rules.items():
        for path, section, source in references_in(rule):
            if section == "sources" and source not in project.sources:
                unknown = Problem(path, f"no source is named '{source}'; {suggest(source, project.sources)}")
                unset = [problem for problem in unset_variables if problem.path[:2] == ("sources", source)]
                found += unset or [unknown.under("rules", project.written_as[name])]
    if found:
        raise InvalidInput(found)
