from datetime import UTC, datetime

from tieout.checks.report import Difference, RunReport
from tieout_cli.run_table import print_runs


def printed(capsys, keys):
    differences = [Difference(kind="different", key={"k": key}, metric="v", source="1", target="2") for key in keys]
    at = datetime(2026, 12, 31, tzinfo=UTC)
    print_runs([RunReport(id="1", rule="r", business_time=at, status="failed", differences=differences)])
    return capsys.readouterr().out.splitlines()[3:]


def test_data_cannot_act_on_the_terminal(capsys):
    assert printed(capsys, ["\x1b[2J\n\u202ex"])[0].split()[0] == r"\x1b[2J\n\u202ex"


def test_wide_and_combining_characters_keep_the_columns_in_line(capsys):
    assert [line.partition("v")[0] for line in printed(capsys, ["東京都", "abc", "e\u0301"])] == [
        "  東京都  ",
        "  abc     ",
        "  e\u0301       ",
    ]


def test_null_is_told_from_text_that_looks_like_it(capsys):
    assert [line.split("  ")[1] for line in printed(capsys, [None, "NULL", "", "a "])] == [
        "NULL",
        "'NULL'",
        "''",
        "'a '",
    ]


def test_a_long_list_is_cut_and_says_so(capsys):
    lines = printed(capsys, map(str, range(100)))
    assert (len(lines), "20 largest" in lines[-1]) == (21, True)
