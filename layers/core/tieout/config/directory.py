"""A line for each rule, in a fixed number of shards, so that a search of 10,000 rules is one batch read."""

import zlib
from typing import NamedTuple

from pydantic import BaseModel, Field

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


class RuleShard(Record):
    """Saved in one transaction with its rules."""

    kind = "rule_shard"
    rules: dict[str, RuleLine] = {}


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
    sources = None
    if wanted.engine:
        sources = {entry.id for entry in store.all(SourceEntry, project) if entry.spec.engine == wanted.engine.lower()}
    verdicts = ["failed", "error"] if wanted.last_result == "failing" else list(filter(None, [wanted.last_result]))
    words = (wanted.q or "").casefold().split()

    def matches(name: str, line: RuleLine) -> bool:
        text = (
            " ".join([name, line.description, line.owner, line.source, line.target, *line.tags]).casefold()
            if words
            else ""
        )
        return (
            all(word in text for word in words)
            and (sources is None or line.source in sources or line.target in sources)
            and wanted.source in (None, line.source, line.target)
            and wanted.owner in (None, line.owner)
            and wanted.job in (None, *line.jobs)
            and wanted.tag in (None, *line.tags)
            and wanted.state in (None, "enabled" if line.enabled else "disabled")
            and (not verdicts or results.get(name, "none") in verdicts)
        )

    names = sorted(
        name for shard in shards[:_SHARDS] if shard for name, line in shard.rules.items() if matches(name, line)
    )
    return Found.model_construct(
        names=names, results=results, in_project=sum(len(shard.rules) for shard in shards[:_SHARDS] if shard)
    )
