"""Pairs the tables of two databases, and then their columns."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from tieout.checks.failure import CheckError
from tieout.checks.rule import SIDES, Side
from tieout.engines.tables import columns_of, tables_of
from tieout_cli.outcome import CommandError
from tieout_cli.progress import ProgressLine
from tieout_cli.scaffold.databases import Database


class Pair(NamedTuple):
    source: str | None
    target: str | None

    @property
    def name(self) -> str:
        return self.source or self.target or ""

    @property
    def only_in(self) -> Side | None:
        return "target" if self.source is None else "source" if self.target is None else None

    def on(self, side: Side) -> str:
        """A side that lacks it is asked for it all the same, so the rule errs until the two are alike."""
        return getattr(self, side) or self.name


@dataclass
class Table:
    names: Pair
    types: dict[Side, dict[str, str]] = field(default_factory=dict)  # by column
    columns: list[Pair] = field(default_factory=list)


def pair_names(source: Collection[str], target: Collection[str]) -> list[Pair]:
    """By exact name, or else without regard to case where that leaves no doubt."""
    alike: dict[str, tuple[list[str], list[str]]] = {}
    for position, (own, other) in enumerate([(source, target), (target, source)]):
        for name in own:
            if name not in other:
                alike.setdefault(name.casefold(), ([], []))[position].append(name)
    partners = {left[0]: right[0] for left, right in alike.values() if len(left) == len(right) == 1}
    pairs = [Pair(name, name if name in target else partners.get(name)) for name in source]
    taken = {pair.target for pair in pairs}
    return pairs + [Pair(None, name) for name in target if name not in taken]


class Survey:
    """The tables to check, and in `notes`, all that their rules will not cover or cannot pass."""

    def __init__(self, databases: dict[Side, Database], include: Sequence[str], exclude: Sequence[str]) -> None:
        self._databases, self._exclude = databases, exclude
        self.notes: list[str] = []
        self._excluded: list[str] = []
        self.tables = [Table(pair) for pair in self._choose(include)]
        for side in SIDES:
            self._describe(side)
        for table in self.tables:
            self._pair_columns(table)
        self.note("Left out by --exclude", self._excluded)

    def note(self, what: str, names: Sequence[str]) -> None:
        if names:
            self.notes.append(f"{what} ({len(names)}): {', '.join(names)}")

    def _choose(self, include: Sequence[str]) -> list[Pair]:
        roles = {}
        for side, database in self._databases.items():
            try:
                found = dict(sorted(tables_of(database.source).items()))
            except CheckError as error:
                raise CommandError(f"{database.name}: {error}") from None
            roles[side] = {name: role for name, role in found.items() if role != "elsewhere"}
            self.note(f"Left out, in other schemas of the {side}", [name for name in found if name not in roles[side]])
        pairs = pair_names(roles["source"], roles["target"])
        for pattern in include:
            if not any(_matches(pair.name, [pattern]) for pair in pairs):
                raise CommandError(f"--table: no table matches '{pattern}'")
        if include:
            self.notes.append(f"Only the tables that match: {', '.join(include)}")
            pairs = [pair for pair in pairs if _matches(pair.name, include)]
        else:
            views = [pair for pair in pairs if all(roles[side].get(pair.on(side)) != "table" for side in SIDES)]
            self.note("Views left out, unless --table names them", [pair.name for pair in views])
            pairs = [pair for pair in pairs if pair not in views]
        if not (pairs := [pair for pair in pairs if self._keeps(pair.name)]):
            raise CommandError(" ".join(["found no table to check.", *self.notes]))
        for side in SIDES:
            lone = [pair.name for pair in pairs if pair.only_in == side]
            self.note(f"Tables only in the {side}, whose rules will err", lone)
        return pairs

    def _describe(self, side: Side) -> None:
        source = self._databases[side].source
        tables = [table for table in self.tables if getattr(table.names, side)]
        progress = ProgressLine(f"Reading the {side}'s tables", len(tables))
        pool = ThreadPoolExecutor(source.max_concurrent_queries)
        answers = pool.map(partial(columns_of, source), [table.names.on(side) for table in tables])
        try:
            for done, table in enumerate(tables):
                try:
                    table.types[side] = next(answers)
                except CheckError as error:
                    raise CommandError(f"{side} table {table.names.name!r}: {error}; --exclude leaves it out") from None
                progress.show(done + 1)
        finally:
            pool.shutdown(cancel_futures=True)
            progress.clear()

    def _pair_columns(self, table: Table) -> None:
        pairs = pair_names(*(table.types.get(side, {}) for side in SIDES))
        table.columns = [pair for pair in pairs if self._keeps(f"{table.names.name}.{pair.name}", is_column=True)]
        for side in SIDES if not table.names.only_in else ():
            lone = [pair.name for pair in table.columns if pair.only_in == side]
            self.note(f"Columns of {table.names.name} only in the {side}, so that its rule will err", lone)

    def _keeps(self, name: str, *, is_column: bool = False) -> bool:
        # Without this, `*_old` would take columns as well as tables.
        is_excluded = _matches(name, [pattern for pattern in self._exclude if "." in pattern or not is_column])
        self._excluded += [name] * is_excluded
        return not is_excluded


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
