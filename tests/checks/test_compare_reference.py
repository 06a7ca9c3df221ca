"""Holds the comparison to a plain one, which is given the values' meanings and never sees their spellings."""

import csv
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from io import StringIO
from zoneinfo import ZoneInfo

import pytest

from tests.support.checking import compared, stored
from tieout.checks import partitions

NEW_YEAR = datetime(2026, 12, 31, tzinfo=UTC)
WORDS = ["", " ", "a", "A", "a ", "NULL", "\\0", "\\", "\t", "\n", "a\tb", "01", "1", "1.0", "é", "É", "語"]
TOKYO = "Asia/Tokyo"


def decimal(number, places):
    digits = str(abs(number * 10**places)).rjust(places + 1, "0")
    return f"{'-' * (number < 0)}{digits[:-places]}.{digits[-places:]}"


def clock(moment, zone):
    return moment.astimezone(ZoneInfo(zone or "UTC")).replace(tzinfo=None)


# For each family of meanings: how to draw one, and the kinds of column that can hold it, with their spellings.
FAMILIES = {
    "whole": (
        lambda draw: Fraction(draw.choice([0, 0, 0, 10**40]) + draw.randint(-3, 12) * draw.choice([1, 10])),
        [
            ("integer", lambda number, _: str(number)),
            ("decimal", lambda number, _: decimal(number, 2)),
            ("decimal", lambda number, _: f"{number}0E-1"),
            ("text", lambda number, _: str(number)),
        ],
    ),
    "money": (
        lambda draw: Fraction(draw.randint(-200, 200), 100),
        [
            ("decimal", lambda number, _: decimal(number, 2)),
            ("decimal", lambda number, _: decimal(number, 30)),
            ("float", lambda number, _: repr(float(number))),
            ("text", lambda number, _: decimal(number, 3)),
        ],
    ),
    "day": (
        lambda draw: NEW_YEAR + timedelta(days=draw.randint(-20, 20)),
        [
            ("date", lambda day, _: f"{day:%Y-%m-%d}"),
            ("datetime", lambda day, _: f"{day:%Y-%m-%d} 00:00:00.000"),
            ("text", lambda day, _: f"{day:%Y%m%d}"),
            ("integer", lambda day, _: f"{day:%Y%m%d}"),
        ],
    ),
    "moment": (
        lambda draw: NEW_YEAR + timedelta(hours=draw.randint(-9, 9), milliseconds=draw.choice([0, 0, 10, 500])),
        [
            ("datetime", lambda at, zone: clock(at, zone).isoformat(" ")),
            ("datetime", lambda at, zone: clock(at, zone).isoformat(" ", "milliseconds")),
            ("instant", lambda at, _: at.astimezone(ZoneInfo("Asia/Kolkata")).isoformat(" ")),
            ("text", lambda at, zone: clock(at, zone).isoformat()),
        ],
    ),
    "word": (lambda draw: draw.choice(WORDS), [("text", lambda word, _: word)]),
}


def draw_conditions(draw, family):
    choices = [{}]
    if family != "word":
        choices += [{"abs_diff_over": draw.choice(["0", "0.5", "3600"]), "not_equal": draw.random() < 0.2}]
    if family in ("whole", "money"):
        choices += [{"pct_diff_over": "50"}, {"abs_diff_over": "1", "pct_diff_over": "10", "require": "all"}]
    return draw.choice(choices)


def differs(source, target, conditions):
    if source is None or target is None or not conditions:
        return source != target
    gap = abs(target - source)
    gap = Fraction(gap // timedelta(microseconds=1), 10**6) if isinstance(gap, timedelta) else gap
    outcomes = [gap != 0] if conditions.get("not_equal") else []
    if "abs_diff_over" in conditions:
        outcomes.append(gap > Fraction(conditions["abs_diff_over"]))
    if "pct_diff_over" in conditions:
        outcomes.append(gap != 0 if source == 0 else gap / abs(source) * 100 > Fraction(conditions["pct_diff_over"]))
    return all(outcomes) if conditions.get("require") else any(outcomes)


def reference(sides, width, conditions, ignore_case):
    """The count of groups, and the differences by kind and metric; or None where a key is repeated."""

    def key(row):
        return tuple(cell.lower() if ignore_case and isinstance(cell, str) else cell for cell in row[:width])

    source, target = ({key(row): row[width:] for row in rows} for rows in sides)
    if (len(source), len(target)) != tuple(map(len, sides)):
        return None
    found = Counter(
        only_in_source=len(source.keys() - target.keys()), only_in_target=len(target.keys() - source.keys())
    )
    for shared in source.keys() & target.keys():
        outcomes = list(map(differs, source[shared], target[shared], conditions))
        found["different" if any(outcomes) else "matched"] += 1
        found.update(f"c{width + number}" for number, outcome in enumerate(outcomes) if outcome)
    return +found


@pytest.mark.parametrize("seed", range(10))
def test_the_comparison_agrees_with_a_plain_one(seed, monkeypatch):
    monkeypatch.setattr(partitions, "_PARTITION_ROWS", 7)
    monkeypatch.setattr(partitions, "_BUFFER_BYTES", 100)
    draw = random.Random(seed)
    statuses = Counter(compare_one_drawn_case(draw) for _ in range(80))
    assert statuses.keys() == {"passed", "failed", "error"}


def compare_one_drawn_case(draw):
    width, ignore_case, nulls = draw.randint(1, 3), draw.random() < 0.2, draw.choice([0, 0.1])
    families = draw.choices(list(FAMILIES), k=width + draw.randint(1, 3))

    def value(family):
        return None if draw.random() < nulls else FAMILIES[family][0](draw)

    drawn = [[value(family) for family in families] for _ in range(draw.randint(0, 40))]
    rows = list({tuple(row[:width]): row for row in drawn}.values())
    sides, noise = [], draw.choice([0, 0.02, 0.2])
    for _ in range(2):
        side = [
            [value(family) if draw.random() < noise else cell for family, cell in zip(families, row, strict=True)]
            for row in rows
            if draw.random() >= noise
        ]
        sides.append(draw.sample(side, len(side)))

    # A target that is text or digits has a source that is not, or the two would not meet by meaning.
    spellings = [[draw.choice(FAMILIES[family][1][:2]) for family in families]]
    spellings.append([draw.choice(FAMILIES[family][1]) for family in families])
    draw.shuffle(spellings)
    zones = [None if "day" in families else draw.choice([None, TOKYO]) for _ in range(2)]
    files = [
        stored(
            " ".join(f"c{number}:{kind}" for number, (kind, _) in enumerate(columns)),
            [
                [None if cell is None else spell(cell, zone) for cell, (_, spell) in zip(row, columns, strict=True)]
                for row in side
            ],
            zone,
            batch_rows=draw.choice([1, 5, 100]),
        )
        for side, columns, zone in zip(sides, spellings, zones, strict=True)
    ]
    conditions = [draw_conditions(draw, family) for family in families[width:]]
    metrics = [{"column": f"c{width + number}", **each} for number, each in enumerate(conditions)]
    out, dimensions = StringIO(newline=""), [f"c{number}" for number in range(width)]
    findings = compared(*files, csv=out, dimensions=dimensions, metrics=metrics, ignore_case=ignore_case)

    if (expected := reference(sides, width, conditions, ignore_case)) is None:
        assert "is repeated" in findings.error
    else:
        lines = csv.DictReader(StringIO(out.getvalue(), newline=""))
        found = Counter(line["metric"] for line in lines if line["kind"] == "different")
        assert found + Counter(findings.groups.model_dump(exclude={"total"})) == expected
        assert (findings.status == "passed") == (expected.keys() <= {"matched"})
    return findings.status
