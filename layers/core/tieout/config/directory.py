"""A line for each rule, in a fixed number of shards, so that a search of 10,000 rules is one batch read."""

import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import from_json, to_json

from tieout.checks.report import Status
from tieout.checks.rule import Rule
from tieout.config.entries import SourceEntry
from tieout.config.fields import Spec
from tieout.store.reader import Reader
from tieout.store.record import Record

_SHARDS = 48
_DESCRIPTION_KEPT = 200


class RuleLine(NamedTuple):
    source: str
    target: str
    enabled: bool
    owner: str
    jobs: list[str]
    tags: list[str]
    description: str

    @classmethod
    def of(cls, rule: Rule) -> "RuleLine":
        description = (rule.description or "")[:_DESCRIPTION_KEPT]
        return cls(
            rule.source.use, rule.target.use, rule.enabled, rule.owner or "", rule.trigger.jobs, rule.tags, description
        )


def _pack(lines: dict[str, RuleLine]) -> str:
    return to_json(lines).decode()


@lru_cache(maxsize=4 * _SHARDS)
def _unpack(packed: str) -> dict[str, RuleLine]:
    """Stored as one text so as to be cached by it: shards seldom change, and parsing is most of a search."""
    return {name: RuleLine(*line) for name, line in from_json(packed).items()}


def _read_lines(value: object, as_mapping: ValidatorFunctionWrapHandler) -> Any:
    return dict(_unpack(value)) if isinstance(value, str) else as_mapping(value)


class RuleShard(Record):
    """Saved in one transaction with its rules."""

    kind = "rule_shard"
    rules: Annotated[dict[str, RuleLine], WrapValidator(_read_lines), PlainSerializer(_pack)] = {}


class ResultShard(Record):
    """Apart from the rules' lines, so that a result never collides with an editor."""

    kind = "result_shard"
    results: dict[str, Status] = {}


class RuleFilter(Spec):
    q: str | None = Field(None, description="Words that must all be in the name, description, owner, tags or sources")
    engine: str | None = None
    source: str | None = None
    owner: str | None = None
    job: str | None = None
    tag: str | None = None
    state: str | None = Field(None, pattern="^(enabled|disabled)$")
    last_result: str | None = Field(
        None, pattern="^(passed|failed|error|failing|none)$", description="`failing` is failed or error"
    )


class Found(BaseModel):
    names: list[str]
    results: dict[str, Status]
    in_project: int


def shard_of(rule: str) -> str:
    return str(zlib.crc32(rule.encode()) % _SHARDS)


def search(store: Reader, project: str, wanted: RuleFilter) -> Found:
    """The names of the rules that match, sorted, and each rule's last result."""
    keys = [(record_type, project, str(shard)) for record_type in (RuleShard, ResultShard) for shard in range(_SHARDS)]
    shards = store.get_together(*keys)
    results = {name: status for shard in shards[_SHARDS:] if shard for name, status in shard.results.items()}
    lines = {name: line for shard in shards[:_SHARDS] if shard for name, line in shard.rules.items()}
    names = list(lines)
    for test in _tests(store, project, wanted, results):
        names = [name for name in names if test(name, lines[name])]
    return Found.model_construct(names=sorted(names), results=results, in_project=len(lines))


def _tests(
    store: Reader, project: str, wanted: RuleFilter, results: dict[str, Status]
) -> Iterator[Callable[[str, RuleLine], bool]]:
    """One for each filter that is given, the dearest last."""
    if wanted.last_result:
        verdicts = ("failed", "error") if wanted.last_result == "failing" else (wanted.last_result,)
        yield lambda name, _: results.get(name, "none") in verdicts
    if wanted.state:
        yield lambda _, line: line.enabled == (wanted.state == "enabled")
    if wanted.source is not None:
        yield lambda _, line: wanted.source in (line.source, line.target)
    if wanted.owner is not None:
        yield lambda _, line: wanted.owner == line.owner
    if wanted.job is not None:
        yield lambda _, line: wanted.job in line.jobs
    if wanted.tag is not None:
        yield lambda _, line: wanted.tag in line.tags
    if wanted.engine:
        sources = {entry.id for entry in store.all(SourceEntry, project) if entry.spec.engine == wanted.engine.lower()}
        yield lambda _, line: line.source in sources or line.target in sources
    if words := (wanted.q or "").casefold().split():
        yield partial(_has_words, words)


def _has_words(words: list[str], name: str, line: RuleLine) -> bool:
    text = " ".join([name, line.description, line.owner, line.source, line.target, *line.tags]).casefold()
    return all(word in text for word in words)
