from datetime import UTC, datetime
from xml.etree import ElementTree

from tieout.checks.report import Difference, MetricValues, RunReport
from tieout_cli.run_table import difference_rows, summary
from tieout_cli.sign_off.junit import as_junit
from tieout_cli.sign_off.page import as_page

NASTY = "<script>]]>{{ 7 * 7 }}&\x00\x1b\u202e\uffff"
SHOWN = r"<script>]]>{{ 7 * 7 }}&\x00\x1b\u202e\uffff"


def run(rule, status, day=1, **fields):
    return RunReport(id="1", rule=rule, status=status, business_time=datetime(2027, 1, day, tzinfo=UTC), **fields)


def difference(metric, **key):
    return Difference(kind="different", key=key, metric=metric, source=NASTY, target="2")


RUNS = [
    run("daily", "passed", empty=True),
    run("daily", "failed", 2, differences=[difference(NASTY, k=NASTY)], notes=[NASTY]),
    run(NASTY, "error", error=NASTY),
]


def test_errors_and_empty_passes_are_counted_apart():
    assert summary(RUNS) == "1 of 3 agree (1 of them empty), 1 failed, 1 could not be checked"


def test_in_the_page_data_stays_text():
    page = as_page(RUNS, {"Source": NASTY}, is_dated=True)
    escaped = SHOWN.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert (page.count(escaped), page.count("script"), page.count("2027-01-02 00:00")) == (7, 7, 1)


def test_the_page_is_green_only_if_every_run_agrees():
    pages = [as_page(runs, {}, is_dated=False) for runs in (RUNS[:1], RUNS[:2], RUNS[::2])]
    assert ['class="verdict agree"' in page for page in pages] == [True, False, False]


def test_junit_tells_failures_from_errors_and_each_case_from_the_others():
    suite = ElementTree.fromstring(as_junit(RUNS)).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("name"), case[0].tag) for case in suite] == [
        ("daily [2027-01-01 00:00+00:00]", "system-out"),
        ("daily [2027-01-02 00:00+00:00]", "failure"),
        (SHOWN, "error"),
    ]


def test_a_single_rows_differences_keep_the_rules_order():
    metrics = [MetricValues(metric=name) for name in ("rows", "total")]
    failed = run("r", "failed", metrics=metrics, differences=[difference("total"), difference("rows")])
    assert [row[0] for row in difference_rows(failed)] == ["metric", "rows", "total"]
