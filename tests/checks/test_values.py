"""One value against one value, as a metric and as a key."""

import pytest

from tests.support.checking import compared, stored

WIDE = "1234567890" * 6 + "1234"


def verdict(source, target, zones=(None, None), zone="UTC", **conditions):
    sides = [stored(f"v:{kind}", [[cell]], own) for (kind, cell), own in zip((source, target), zones, strict=True)]
    return compared(*sides, zone, metrics=[{"column": "v", **conditions}])


def join(source, target, zones=(None, None), zone="UTC", **fields):
    pairs = zip((source, target), zones, strict=True)
    sides = [stored(f"k:{kind} v:integer", [[cell, 1]], own) for (kind, cell), own in pairs]
    return compared(*sides, zone, dimensions="k", **fields)


SAME_MEANINGS = [
    [("integer", "5"), ("decimal", "5.0"), ("decimal", "5.000"), ("float", "5e0"), ("text", "5"), ("number", "5")],
    [("integer", "500"), ("decimal", "500.00"), ("float", "5e2"), ("text", "0500")],
    [
        ("integer", "0"),
        ("decimal", "-0.00"),
        ("float", "-0"),
        ("boolean", "0"),
        ("text", "FALSE"),
        ("decimal", "0E-10"),
    ],
    [("boolean", "1"), ("integer", "1"), ("text", "true"), ("decimal", "1.0")],
    [("boolean", "1"), ("binary", b"\x01")],
    [("decimal", f"{WIDE}.0"), ("integer", WIDE), ("text", WIDE)],
    [("date", "2026-12-31"), ("datetime", "2026-12-31 00:00:00.000"), ("text", "2026-12-31"), ("integer", "20261231")],
    [("date", "2026-12-31"), ("datetime", "2026-12-31 00:00:00"), ("text", "20261231"), ("decimal", "20261231.0")],
    [
        ("datetime", "2026-12-31 06:00:00.50"),
        ("instant", "2026-12-31 15:00:00.5+09"),
        ("text", "2026-12-31T06:00:00.5Z"),
    ],
    [("datetime", "2026-12-31 06:07:08"), ("integer", "20261231060708"), ("text", "2026/12/31 06:07:08")],
    [("time", "26:00:00"), ("time", "1 day 02:00:00"), ("text", "26:00:00.000")],
    [("float", "nan"), ("decimal", "NaN"), ("text", "NaN")],
    [("float", "inf"), ("decimal", "Infinity")],
    [("date", "0000-00-00"), ("datetime", "0000-00-00 00:00:00.000")],
    [("text", "日本\t\\0\n"), ("binary", "日本\t\\0\n")],
    [("null", None), ("integer", None), ("text", None), ("date", None), ("time", None)],
]


@pytest.mark.parametrize("spellings", SAME_MEANINGS, ids=str)
def test_values_meet_by_meaning_as_metrics_and_as_keys(spellings):
    for source in spellings:
        for target in spellings:
            assert (verdict(source, target).status, join(source, target).status) == ("passed",) * 2, (source, target)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (("decimal", "99.10"), ("decimal", "99.11")),
        (("integer", 2**63 + 1), ("integer", 2**63 + 2)),
        (("decimal", f"{WIDE}.1"), ("decimal", f"{WIDE}.2")),
        (("decimal", f"0.{WIDE}1"), ("text", f"0.{WIDE}2")),
        (("integer", "10"), ("decimal", "1.0")),
        (("text", "01"), ("text", "1")),
        (("text", "1.0"), ("text", "1")),
        (("text", "a "), ("text", "a")),
        (("text", "a"), ("text", "A")),
        (("text", "2026-12-31"), ("text", "20261231")),
        (("text", "1_000"), ("integer", "1000")),
        (("text", "５"), ("integer", "5")),
        (("text", "5x"), ("integer", "5")),
        (("text", ""), ("integer", "0")),
        (("text", ""), ("time", "00:00:00")),
        (("text", "1e999999999"), ("integer", "0")),
        (("date", "2026-12-31"), ("datetime", "2026-12-31 00:00:00.000001")),
        (("datetime", "2026-12-31 00:00:00.000000001"), ("datetime", "2026-12-31 00:00:00.000000002")),
        (("date", "1970-01-01"), ("integer", "0")),
        (("date", "2026-03-02"), ("text", "2026-02-30")),
        (("time", "-01:00:00"), ("time", "01:00:00")),
        (("float", "inf"), ("float", "-inf")),
        (("binary", b"\xff"), ("binary", b"\xfe")),
        (("text", None), ("text", "")),
        (("text", None), ("text", "NULL")),
        (("text", None), ("text", "\\0")),
        (("text", "\n"), ("text", "\\2")),
    ],
    ids=str,
)
def test_different_values_never_meet(source, target):
    for left, right in ((source, target), (target, source)):
        assert verdict(left, right).groups.different == 1
        assert join(left, right).groups.matched == 0


@pytest.mark.parametrize(
    ("source", "target", "status"),
    [
        (("float", "0.30000000000000004"), ("decimal", "0.30"), "passed"),
        (("float", "1000000.000001"), ("integer", "1000000"), "passed"),
        (("float", "1000000.0000011"), ("integer", "1000000"), "failed"),
        (("float", "1e13"), ("decimal", "10000000000000.004"), "passed"),
        (("float", "1e13"), ("decimal", "10000000000000.005"), "failed"),
        (("float", "1e-300"), ("float", "0"), "failed"),
        (("decimal", "0.30000000000000004"), ("decimal", "0.30"), "failed"),
        (("number", "0.30000000000000004"), ("decimal", "0.30"), "passed"),
        (("number", "1000000"), ("decimal", "1000000.000001"), "failed"),
    ],
)
def test_only_a_float_is_forgiven_its_noise(source, target, status):
    assert verdict(source, target).status == verdict(target, source).status == status


def test_a_differing_float_gets_a_note_and_a_decimal_none():
    assert "abs_diff_over" in verdict(("float", "1.5"), ("integer", 1)).notes[0]
    assert verdict(("decimal", "1.5"), ("integer", 1)).notes == []


@pytest.mark.parametrize("conditions", [{}, {"abs_diff_over": 10**9}, {"pct_diff_over": 10**9}], ids=str)
@pytest.mark.parametrize("odd", [None, "nan", "inf"])
def test_null_nan_and_infinity_equal_only_themselves_under_every_condition(odd, conditions):
    assert verdict(("float", odd), ("decimal", odd), **conditions).status == "passed"
    for other in {None, "nan", "inf", "0"} - {odd}:
        assert verdict(("float", odd), ("float", other), **conditions).status == "failed"
        assert verdict(("float", other), ("float", odd), **conditions).status == "failed"


@pytest.mark.parametrize(
    ("source", "target", "conditions", "status"),
    [
        ("10.00", "10.01", {"abs_diff_over": "0.01"}, "passed"),
        ("10.00", f"10.01{'0' * 40}1", {"abs_diff_over": "0.01"}, "failed"),
        ("10", "9", {"abs_diff_over": 0}, "failed"),
        ("-200", "-202", {"pct_diff_over": 1}, "passed"),
        ("200", "198", {"pct_diff_over": 1}, "passed"),
        ("198", "200", {"pct_diff_over": 1}, "failed"),
        ("0", "0.0001", {"pct_diff_over": 1000}, "failed"),
        ("0", "0.0", {"pct_diff_over": 0}, "passed"),
        ("100", "105", {"abs_diff_over": 10, "pct_diff_over": 1}, "failed"),
        ("100", "105", {"abs_diff_over": 10, "pct_diff_over": 1, "require": "all"}, "passed"),
        ("100", "111", {"abs_diff_over": 10, "pct_diff_over": 1, "require": "all"}, "failed"),
        ("100", None, {"abs_diff_over": 10, "pct_diff_over": 1, "require": "all"}, "failed"),
        ("100", "101", {"abs_diff_over": 10, "not_equal": True}, "failed"),
    ],
)
def test_conditions(source, target, conditions, status):
    assert verdict(("decimal", source), ("decimal", target), **conditions).status == status


def test_a_tolerance_on_times_is_in_seconds():
    source, target = ("datetime", "2026-12-31 23:59:30"), ("text", "2027-01-01T00:00:30.5")
    assert verdict(source, target, abs_diff_over="60.5").status == "passed"
    assert verdict(source, target, abs_diff_over=60).differences[0].diff == "60.5"
    assert verdict(("date", "2026-12-31"), ("integer", 20261230), abs_diff_over=5).differences[0].diff == "-86400"
    assert verdict(("time", "10:00:00"), ("time", "10:01:01"), abs_diff_over=60).differences[0].diff == "61"
    assert verdict(("integer", 20261231), ("text", "2026-12-30"), abs_diff_over=5).status == "failed"


def test_a_null_number_against_text_under_a_tolerance_is_a_difference():
    assert verdict(("decimal", None), ("text", "5"), abs_diff_over=1).status == "failed"


def test_a_tolerance_that_has_no_meaning_is_an_error_even_when_the_values_agree():
    assert "is text" in verdict(("text", "5"), ("text", "5"), abs_diff_over=1).error
    assert "no percentage" in verdict(("date", "2026-12-31"), ("date", "2026-12-31"), pct_diff_over=1).error


@pytest.mark.parametrize("outcome", [verdict, join])
@pytest.mark.parametrize(
    ("source", "target", "zones", "status"),
    [
        (("datetime", "2026-12-31 09:00:00"), ("datetime", "2026-12-31 00:00:00"), ("Asia/Tokyo", "UTC"), "passed"),
        (("datetime", "2026-12-31 09:00:00"), ("datetime", "2026-12-31 09:00:00"), ("Asia/Tokyo", "UTC"), "failed"),
        (("datetime", "2026-12-31 09:00:00"), ("text", "2026-12-31 09:00:00"), ("Asia/Tokyo", None), "failed"),
        (("date", "2026-12-31"), ("date", "2026-12-31"), ("Asia/Tokyo", "UTC"), "passed"),
        (("date", "2026-12-31"), ("datetime", "2026-12-31 00:00:00"), ("Asia/Tokyo", "UTC"), "passed"),
        (("text", "20261231"), ("datetime", "2026-12-31 00:00:00"), ("Asia/Tokyo", "UTC"), "passed"),
        (("date", "2026-12-31"), ("instant", "2026-12-31 00:00:00+09"), ("UTC", "Asia/Tokyo"), "passed"),
        (("datetime", "2026-07-01 08:00:00"), ("instant", "2026-07-01 12:00:00+00"), (None, None), "passed"),
        (("instant", "2026-11-01 01:30:00-04"), ("instant", "2026-11-01 01:30:00-05"), (None, None), "failed"),
        (("datetime", "2026-03-08 02:30:00"), ("datetime", "2026-03-08 03:30:00"), (None, None), "failed"),
        (("datetime", "9999-12-31 23:59:59"), ("datetime", "9999-12-31 23:59:59"), (None, "UTC"), "passed"),
    ],
)
def test_times_are_read_in_their_sources_zones(outcome, source, target, zones, status):
    assert outcome(source, target, zones, "America/New_York").status == status
    assert outcome(target, source, zones[::-1], "America/New_York").status == status


def test_ignore_case_folds_keys_and_is_suggested_when_it_would_help():
    source, target = ("text", "Éa"), ("text", "éA")
    assert join(source, target, ignore_case=True).status == "passed"
    assert "ignore_case" in join(source, target).notes[0]
    assert join(source, ("text", "éb")).notes == []
    assert join(("binary", b"A"), ("binary", b"a"), ignore_case=True).status == "failed"
