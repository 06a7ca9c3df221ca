"""Which of a file's rules `check` runs, and the part of the file that they need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tieout.config import problems
from tieout.config.problems import InvalidInput, Problem, suggest
from tieout.config.project import Project, parse_project
from tieout.config.references import references_in
from tieout_cli.config_file import ConfigFile
from tieout_cli.outcome import CommandError


@dataclass
class Selection(Project):
    """A project with only the rules to run."""

    disabled: list[str] = field(default_factory=list)  # those that would have run, were they enabled


def load_checks(path: Path, rule_names: Sequence[str], tags: Sequence[str]) -> Selection:
    """The chosen rules, or all enabled ones. An unset variable matters only where those rules need it."""
    file = ConfigFile(path)
    with file.locating_problems():
        needed = [problem for problem in file.unset_variables if not _leave_out(file.data, problem.path)]
        if needed:
            raise InvalidInput(needed)
        selection = _choose(parse_project(file.data), rule_names, tags)
        _check_sources(selection, file.unset_variables)
    return selection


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


def _choose(project: Project, rule_names: Sequence[str], tags: Sequence[str]) -> Selection:
    known = [*project.rules, *project.written_as.values()]
    for name in rule_names:
        if name not in known:
            raise CommandError(f"no rule is named '{name}'; {suggest(name, known)}")
    known_tags = sorted({tag for rule in project.rules.values() for tag in rule.tags})
    for tag in tags:
        if tag not in known_tags:
            raise CommandError(f"no rule has the tag '{tag}'; {suggest(tag, known_tags)}")
    chosen, disabled = {}, []
    for name, rule in project.rules.items():
        is_covered = bool(set(tags) & set(rule.tags)) or not (rule_names or tags)
        if name in rule_names or project.written_as[name] in rule_names or (is_covered and rule.enabled):
            chosen[name] = rule
        elif is_covered:
            disabled.append(name)
    if not chosen:
        raise CommandError("there is no enabled rule to check")
    return Selection(project.name, project.settings, project.specs | {"rules": chosen}, project.written_as, disabled)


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
