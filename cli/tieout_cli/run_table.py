"""Runs, as text for a terminal."""

from collections import Counter
from collections.abc import Sequence

from tieout.checks.report import Difference, Groups, RunReport
from tieout_cli.columns import aligned

_SHOWN = 20
_ABSENT = "(no row)"
_OUTCOMES = {"failed": "failed", "error": "could not be checked", "queued": "queued", "running": "running"}


def print_runs(runs: Sequence[RunReport]) -> None:
    for run in runs:
        print("\n".join(_lines(run)))
    if len(runs) > 1:
        counts: Counter[str] = Counter(run.status for run in runs)
        others = "".join(f", {counts[status]} {word}" for status, word in _OUTCOMES.items() if counts[status])
        print(f"\n{counts['passed']} of {len(runs)} agree{others}")


def as_text(text: str) -> str:
    """Spells out what a terminal would act on: escapes, line breaks, changes of direction."""
    return "".join(each if each.isprintable() or each == "\u3000" else ascii(each)[1:-1] for each in text)


def _lines(run: RunReport) -> list[str]:
    when = run.business_time.isoformat(" ", "minutes") + (" (assumed)" if run.business_time_assumed else "")
    heading = f"{run.status.upper():<6}  {as_text(run.rule)}  {when}"
    details = [as_text(run.error)] if run.error else []
    if run.groups and run.metrics and not run.differences:
        values = (f"{as_text(each.metric)} = {_value(each.source)}" for each in run.metrics[:4])
        heading += f"  {', '.join(values)}{', …' if len(run.metrics) > 4 else ''}"
    elif run.groups and not run.metrics:
        heading += f"  {_counts(run.groups)}"
    if run.differences:
        details += _table(run.differences[:_SHOWN])
    if len(run.differences) > _SHOWN:
        details.append(f"These are the {_SHOWN} largest differences; the CSV has them all.")
    details += [f"Note: {as_text(note)}" for note in run.notes]
    return [heading, *(f"  {line}" for line in details)]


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


def _table(differences: Sequence[Difference]) -> list[str]:
    keys = list(differences[0].key)
    rows = [[*map(as_text, keys), "metric", "source", "target", "diff"]]
    for each in differences:
        source = _ABSENT if each.kind == "only_in_target" else _value(each.source)
        target = _ABSENT if each.kind == "only_in_source" else _value(each.target)
        rows.append([*map(_value, each.key.values()), as_text(each.metric or ""), source, target, each.diff or ""])
    return aligned(rows, first_on_right=len(keys) + 1)
