import csv
import os
import subprocess
import sys
from io import BytesIO, StringIO

import pytest

from tests.support.checking import compared, stored
from tieout.checks import rows as row_files
from tieout.checks.failure import CheckError

KV = "k:integer v:decimal"
TEXT = "k:text v:text"


def groups(count):
    return [[key, "1.00"] for key in range(count)]


def test_a_group_on_one_side_only_is_a_difference():
    source = stored("region:text v:decimal", [["a", "10.00"], ["b", "1"], ["c", "7"]])
    target = stored("v:decimal area:text", [["10.02", "a"], ["1.0", "b"], ["3", "d"]])
    findings = compared(source, target, dimensions=[{"source": "region", "target": "area"}])
    assert findings.status == "failed"
    assert dict(findings.groups) == {"total": 4, "matched": 1, "different": 1, "only_in_source": 1, "only_in_target": 1}
    assert [tuple(dict(each).values()) for each in findings.differences] == [
        ("only_in_source", {"region": "c"}, "v", "7", None, None),
        ("only_in_target", {"region": "d"}, "v", None, "3", None),
        ("different", {"region": "a"}, "v", "10.00", "10.02", "0.02"),
    ]


def test_the_last_of_many_groups_is_compared():
    findings = compared(stored(KV, groups(50_000)), stored(KV, [*groups(49_999), [49_999, "1.01"]]), dimensions="k")
    assert (findings.groups.matched, findings.differences[0].key) == (49_999, {"k": "49999"})


def test_counts_are_complete_while_the_hundred_largest_are_kept_and_the_csv_has_all():
    out, target = StringIO(), [[key, 2 + key] for key in range(25_000)]
    findings = compared(stored(KV, groups(25_000)), stored(KV, target), csv=out, dimensions="k")
    assert findings.groups.different == 25_000
    assert [each.key["k"] for each in findings.differences] == [str(key) for key in range(24_999, 24_899, -1)]
    header, *lines = csv.reader(StringIO(out.getvalue()))
    assert header == ["kind", "k", "metric", "source", "target", "diff"]
    assert sorted(int(line[1]) for line in lines) == list(range(25_000))


@pytest.mark.parametrize("out", [None, StringIO()])
def test_the_largest_unmatched_groups_are_kept_whichever_partition_holds_them(out):
    columns, rows = "k:integer n:integer v:decimal", [[key, key % 500, -(key % 400)] for key in range(35_000)]
    findings = compared(stored(columns, rows), stored(columns, []), csv=out, dimensions="k", metrics=["v", "n"])
    largest = sorted(rows, key=lambda row: (-max(row[1], -row[2]), str(row[0])))[:100]
    assert [(each.key["k"], each.metric, each.source) for each in findings.differences] == [
        (str(key), "n", str(n)) for key, n, _ in largest
    ]


def test_the_kept_differences_are_bounded_in_size():
    columns, keys = " ".join(f"k{n}:text" for n in range(30)) + " v:text", [f"k{n}" for n in range(30)]
    findings = compared(
        stored(columns, [[f"{n}" + "語" * 999] * 31 for n in range(100)]), stored(columns, []), dimensions=keys
    )
    assert findings.groups.only_in_source == 100
    assert findings.differences
    assert len(findings.model_dump_json().encode()) < 140_000


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "\r=1", "＝1", "NULL"])
def test_the_csv_keeps_as_text_what_a_spreadsheet_would_run(text):
    out = StringIO(newline="")
    compared(stored(TEXT, [[text, text]]), stored(TEXT, [[text, None]]), csv=out, dimensions="k")
    assert list(csv.reader(StringIO(out.getvalue(), newline="")))[1] == [
        "different",
        f"'{text}",
        "v",
        f"'{text}",
        "NULL",
        "",
    ]


def test_the_csv_leaves_negative_numbers_as_numbers():
    out = StringIO()
    compared(stored(KV, [[-1, "-2.5"]]), stored(KV, [[-1, "-3"]]), csv=out, dimensions="k")
    assert out.getvalue().splitlines()[1] == "different,-1,v,-2.5,-3,-0.5"


def test_findings_and_csv_are_the_same_in_every_process():
    script = """if True:
        import sys
        from tests.support.checking import compared, stored
        sides = (stored("k:text v:integer", [[f"k{n}", n % m] for n in range(m, 21_000)]) for m in (2, 3))
        print(compared(*sides, csv=sys.stdout, dimensions="k").model_dump_json())"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_keys_of_several_columns_do_not_run_together():
    columns = "a:text b:text v:integer"
    findings = compared(stored(columns, [["x\ty", "z", 1]]), stored(columns, [["x", "y\tz", 1]]), dimensions=["a", "b"])
    assert [each.key for each in findings.differences] == [{"a": "x", "b": "y\tz"}, {"a": "x\ty", "b": "z"}]


@pytest.mark.parametrize(
    ("target", "fields", "shown"),
    [
        (stored(KV, [[1, 5], [1, 5]]), {}, "k='1'"),
        (stored(KV, [[None, 5], [None, 6]]), {}, "k=NULL"),
        (stored("k:text v:integer", [["1", 5], ["01", 5]]), {}, "k='1'"),
        (stored("k:text v:integer", [["US", 5], ["us", 5]]), {"ignore_case": True}, "k='US'"),
    ],
)
def test_a_key_that_occurs_twice_is_an_error_that_shows_it(target, fields, shown):
    findings = compared(stored(TEXT if fields else KV, [[1, 5]]), target, dimensions="k", **fields)
    assert findings.error.startswith(f"target (right): the key {shown} is repeated")


def test_a_repeated_key_is_an_error_even_when_both_sides_repeat_it_far_apart():
    rows = [*groups(30_000), [0, "1.00"]]
    assert compared(stored(KV, rows), stored(KV, rows), dimensions="k").status == "error"


def test_column_names_match_whatever_their_case_or_table_prefix():
    source, target = stored("K:integer V:integer", [[1, 2]]), stored("t.v:integer t.k:integer", [[2, 1]])
    assert compared(source, target, dimensions="k").status == "passed"
    assert compared(source, target, dimensions="T.K", metrics="all").status == "passed"


@pytest.mark.parametrize(
    ("columns", "problem"),
    [("a:text b:text", "missing"), ("v:text V:text", "repeated"), ("a.v:text b.v:text", "repeated")],
)
def test_a_missing_or_repeated_column_is_an_error_that_lists_those_returned(columns, problem):
    error = compared(stored(columns, [[1, 1]]), stored("v:text", [[1]])).error
    listed = columns.replace(":text ", ", ").removesuffix(":text")
    assert error == f"source (left): the column 'v' is {problem}; the query returned: {listed}"


def test_metrics_all_pairs_every_other_column_by_name():
    source, target = (
        stored("k:text a:integer b:integer", [["x", 1, 2]]),
        stored("B:integer k:text a:integer", [[3, "x", 1]]),
    )
    assert [each.metric for each in compared(source, target, dimensions="k", metrics="all").differences] == ["b"]


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("k a", "k a b", "only in the target: b"),
        ("k a b", "k a", "only in the source: b"),
        ("k", "k", "nothing to compare"),
        ("k a a", "k a", "repeated"),
        ("k a t.a", "k a", "only in the source: t.a"),
    ],
)
def test_metrics_all_never_leaves_a_column_out(source, target, cause):
    sides = (stored(" ".join(f"{name}:text" for name in names.split()), []) for names in (source, target))
    assert cause in compared(*sides, dimensions="k", metrics="all").error


@pytest.mark.parametrize(("rows", "cause"), [([], "no row"), ([[1], [1]], "several rows")])
def test_without_dimensions_each_side_has_exactly_one_row(rows, cause):
    assert cause in compared(stored("v:integer", rows), stored("v:integer", rows)).error


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, "passed"),
        ({"require_rows": True}, "failed"),
        ({"trigger": {"jobs": "load", "strength": "strong"}}, "failed"),
        ({"trigger": {"jobs": "load", "strength": "strong"}, "require_rows": False}, "passed"),
    ],
)
def test_two_empty_sides_are_reported_and_fail_where_rows_are_required(fields, status):
    zeros = "n:integer v:decimal last:datetime"
    for findings in (
        compared(stored(KV, []), stored(KV, []), dimensions="k", **fields),
        compared(stored(zeros, [[0, "0.00", None]]), stored(zeros, [[0, "0", None]]), metrics="all", **fields),
    ):
        assert (findings.status, findings.empty) == (status, True)


def test_sides_with_something_in_them_are_not_empty():
    for source, target in (([[0, 1]], [[0, 1]]), ([[0, None]], [[0, 0]])):
        assert not compared(stored(KV, source), stored(KV, target), metrics="all").empty
    assert not compared(stored(KV, [[0, 0]]), stored(KV, [[0, 0]]), dimensions="k").empty


def test_a_passed_run_without_dimensions_still_has_its_values():
    findings = compared(
        stored("v:decimal", [["7.50"]]), stored("v:integer", [[8]]), metrics={"column": "v", "abs_diff_over": 1}
    )
    assert findings.status == "passed"
    assert dict(findings.metrics[0]) == {"metric": "v", "source": "7.50", "target": "8", "diff": "0.50"}
    assert dict(findings.rows) == {"source": 1, "target": 1}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data * 2,
        lambda data: data.replace(b"1.00", b"2.00"),
        lambda data: bytes(len(data)),
        lambda data: b"\xff" * len(data),
    ],
)
def test_rows_that_are_not_those_written_are_an_error_even_if_both_sides_agree(damage):
    manifest, file = stored(KV, groups(2000))
    sides = ((manifest, BytesIO(damage(file.getvalue()))) for _ in range(2))
    assert "missing or damaged" in compared(*sides, dimensions="k").error


def test_a_manifest_with_another_count_of_rows_is_an_error():
    manifest, file = stored(KV, groups(3))
    side = manifest.model_copy(update={"rows": 4}), file
    assert compared(side, side, dimensions="k").status == "error"


def test_a_side_may_reach_its_limits_but_not_pass_them():
    writer = row_files.RowWriter(BytesIO())
    writer.write([[b""] * 2_000_000])
    with pytest.raises(CheckError, match="limit of 2,000,000 rows"):
        writer.write([[b""]])
    with open(os.devnull, "wb") as nowhere, pytest.raises(CheckError, match="limit of 256 MB"):  # noqa: PTH123
        writer = row_files.RowWriter(nowhere)
        for _ in range(32):
            writer.write([[bytes(8 * 2**20)]])


def test_a_prefix_is_ignored_unless_it_is_all_that_tells_two_columns_apart():
    assert (
        compared(stored("orders.v:integer", [[1]]), stored("o.v:integer", [[1]]), metrics="orders.v").status == "passed"
    )
    sides = (stored("gross.usd:integer net.usd:integer", [[2, net]]) for net in (1, 0))
    assert [each.metric for each in compared(*sides, metrics="all").differences] == ["net.usd"]
