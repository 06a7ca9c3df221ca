"""Runs, as text for people. The terminal and the reports share these words."""

from collections import Counter
from collections.abc import Sequence

from tieout.checks.report import Difference, Groups, RunReport
from tieout_cli.columns import aligned

_SHOWN = 20
_ABSENT = "(no row)"
_OUTCOMES = {"failed": "failed", "error": "could not be checked", "queued": "queued", "running": "running"}


def print_runs(runs: Sequence[RunReport]) -> None:
    """Those that need attention come last, where the eye is."""
    for run in sorted(runs, key=lambda run: ["passed", *_OUTCOMES].index(run.status)):
        print("\n".join(lines_of(run)))
    if len(runs) > 1:
        print(f"\n{summary(runs)}")


def as_text(text: str) -> str:
    """Spells out what a terminal would act on: escapes, line breaks, changes of direction."""
    return "".join(each if each.isprintable() or each == "\u3000" else ascii(each)[1:-1] for each in text)


def summary(runs: Sequence[RunReport]) -> str:
    counts: Counter[str] = Counter(run.status for run in runs)
    empty = sum(run.empty and run.status == "passed" for run in runs)
    others = "".join(f", {counts[status]} {word}" for status, word in _OUTCOMES.items() if counts[status])
    return f"{counts['passed']} of {len(runs)} agree{f' ({empty} of them empty)' if empty else ''}{others}"


def lines_of(run: RunReport) -> list[str]:
    heading = f"{run.status.upper():<6}  {as_text(run.rule)}  {when(run)}  {figures(run)}".rstrip()
    rows = difference_rows(run)
    table = aligned(rows, first_on_right=len(rows[0]) - 3) if rows else []
    return [heading, *(f"  {line}" for line in [*table, *remarks(run)])]


def when(run: RunReport) -> str:
    return run.business_time.isoformat(" ", "minutes") + (" (assumed)" if run.business_time_assumed else "")


def figures(run: RunReport) -> str:
    if run.groups and not run.metrics:
        return _counts(run.groups)
    if run.differences:
        return ""
    values = [f"{as_text(each.metric)} = {_value(each.source)}" for each in run.metrics[:4]]
    return ", ".join(values) + (", …" if len(run.metrics) > 4 else "")


def difference_rows(run: RunReport) -> list[list[str]]:
    """A heading and the leading differences, or nothing."""
    if not run.differences:
        return []
    rows = [[*map(as_text, run.differences[0].key), "metric", "source", "target", "diff"]]
    for each in _in_order(run)[:_SHOWN]:
        source = _ABSENT if each.kind == "only_in_target" else _value(each.source)
        target = _ABSENT if each.kind == "only_in_source" else _value(each.target)
        rows.append([*map(_value, each.key.values()), as_text(each.metric or ""), source, target, each.diff or ""])
    return rows


def remarks(run: RunReport) -> list[str]:
    found = [as_text(run.error)] if run.error else []
    if len(run.differences) > _SHOWN:
        which = "first" if run.metrics else "largest"
        found.append(f"These are the {_SHOWN} {which} differences; the CSV has them all.")
    return found + [f"Note: {as_text(note)}" for note in run.notes]


def _in_order(run: RunReport) -> list[Difference]:
    """A single row's metrics share no unit, so the rule's own order says more than their size."""
    places = {each.metric: place for place, each in enumerate(run.metrics)}
    return sorted(run.differences, key=lambda each: places.get(each.metric or "", len(places)))


def _counts(groups: Groups) -> str:
    unmatched = {
        "different": groups.different,
        "only in source": groups.only_in_source,
        "only in target": groups.only_in_target,
    }
    rest = "".join(f", {count:,} {name}" for name, count in unmatched.items() if count)
    return f"{groups.matched:,} of {groups.total:,} groups match{rest}"


def _value(text: str | None) -> str:
    if text is None:
        return "NULL"
    return f"'{as_text(text)}'" if text in ("", "NULL", _ABSENT) or text != text.strip() else as_text(text)
