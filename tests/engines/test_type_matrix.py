"""Every engine against every engine, and within each pair every type against every type that can hold a value."""

from functools import cache
from io import BytesIO
from itertools import product

import pytest

from tests.support.checking import compared, read, rule_of
from tests.support.engine_sql import ALL_ENGINES, EngineUnderTest

# A value, a near miss, and the types that hold both.
VALUES = {
    "small": ("5", "6", "integer decimal double single text"),
    "wide": ("9007199254740993", "9007199254740992", "integer decimal text"),
    "cents": ("4503599627.37", "4503599627.38", "decimal double text"),
    "digits": ("1234567890123456789012345678.0123456789", "1234567890123456789012345678.0123456788", "decimal text"),
    "single": ("1234567", "1234568", "single double integer"),
    "tenth": ("0.1", "0.1000001", "single double decimal"),
    "truth": ("1", "0", "boolean integer decimal text"),
    "day": ("2026-12-31", "2026-12-30", "date datetime instant text"),
    "moment": ("2026-12-31 23:59:58", "2026-12-31 23:59:59", "datetime instant text"),
    "clock": ("23:59:58", "23:59:59", "time text"),
}


@pytest.fixture(scope="module")
def columns_of(request):
    @cache
    def read_all(name):
        """One row that holds each value and each near miss in each type: a query an engine, not one a case."""
        engine = EngineUnderTest(name, request.getfixturevalue(name))
        selected = {
            (value, kind, is_miss): expression
            for value, (*texts, kinds) in VALUES.items()
            for kind, (is_miss, text) in product(kinds.split(), enumerate(texts))
            if (expression := engine.typed(kind, text))
        }
        columns = ", ".join(f"{expression} AS {column_name(*case)}" for case, expression in selected.items())
        manifest, file = read(engine.source, rule_of(f"SELECT 1 AS v, {columns}"), zone="Asia/Tokyo")
        return list(selected), manifest, file.getvalue()

    return read_all


def column_name(value, kind, is_miss):
    return f"{value}_{kind}_{is_miss}"


@pytest.mark.parametrize("target", ALL_ENGINES)
@pytest.mark.parametrize("source", ALL_ENGINES)
def test_a_value_meets_itself_in_every_type_and_never_its_near_miss(columns_of, source, target):
    (lefts, *left), (rights, *right) = columns_of(source), columns_of(target)
    sides = [(manifest, BytesIO(data)) for manifest, data in (left, right)]
    pairs = [(one, other) for one, other in product(lefts, rights) if one[0] == other[0] and not one[2]]
    assert len(pairs) > 40
    for one, other in pairs:
        pair, expected = (
            {"source": column_name(*one), "target": column_name(*other)},
            "failed" if other[2] else "passed",
        )
        assert compared(*sides, "Asia/Tokyo", metrics=pair).status == expected, pair
        assert compared(*sides, "Asia/Tokyo", dimensions=pair).status == expected, pair
