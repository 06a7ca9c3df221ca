import json
from decimal import Decimal

import pytest

from tests.support.template import ROOT
from tieout.config.plan import as_written
from tieout.config.project import parse_project
from tieout_cli.check_selection import load_checks
from tieout_cli.config_file import ConfigFile
from tieout_cli.outcome import CommandError

EXAMPLE = (ROOT / "examples/shop.yaml").read_text("utf-8")
RULE = "{source: {use: a, sql: SELECT 1 v}, target: {use: a, sql: SELECT 1 v}, metrics: v}"


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    for name in ("ORDERS_PASSWORD", "WAREHOUSE_PASSWORD", "HOOK_TOKEN"):
        monkeypatch.setenv(name, "a-secret")
    monkeypatch.setenv("SLACK_URL", "https://hooks.example.com/a-secret")


@pytest.fixture
def write(tmp_path):
    def write(content):
        (tmp_path / "tieout.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "tieout.yaml"

    return write


def meaning(path):
    project = parse_project(ConfigFile(path).data)
    return as_written(project.settings), {
        section: {name: as_written(spec) for name, spec in specs.items()} for section, specs in project.specs.items()
    }


@pytest.mark.parametrize(
    "saved",
    [
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n"),
        f"---\n{EXAMPLE}\n---\n",
        EXAMPLE.replace("mysql", "MySQL")
        .replace("slack,", "Slack,")
        .replace("Asia/Tokyo", "asia/tokyo")
        .replace("strong", "Strong"),
        EXAMPLE.replace("06:00}", "'6:00'}").replace("0.01", '"0.01"').replace("22:00-07:00", "'22:00 - 7:00'"),
        EXAMPLE.replace('"+15555550100"', "+1 555-555-0100").replace("{to: [data_alerts]}", "data_alerts"),
    ],
    ids=["byte-order mark", "UTF-16", "Windows line ends", "document marks", "letter case", "quotes", "shorthand"],
)
def test_the_example_means_the_same_however_it_is_saved(write, saved):
    assert meaning(write(saved)) == meaning(write(EXAMPLE))


def test_json_is_read_too(write):
    assert meaning(write(json.dumps(ConfigFile(write(EXAMPLE)).data, indent="\t"))) == meaning(write(EXAMPLE))


def test_scalars_keep_their_spelling(write):
    file = write(
        f"sources:\n  a: {{engine: mysql, host: h, user: no, password: 012e3, database: 1.10}}\nrules:\n  007: {RULE}\n".replace(
            "metrics: v", "metrics: {column: v, abs_diff_over: 0.1}"
        )
    )
    project = load_checks(file, [], [])
    source = project.sources["a"]
    assert (source.user, source.password.reveal(), source.database) == ("no", "012e3", "1.10")
    assert project.rules["007"].metrics[0].abs_diff_over == Decimal("0.1")


def test_anchors_and_merges(write):
    project = load_checks(
        write(
            f"sources:\n  a: {{engine: sqlite, path: a.db}}\nrules:\n  one: &base {RULE}\n  two: {{<<: *base, metrics: all}}\n"
        ),
        [],
        [],
    )
    assert (project.rules["two"].source, project.rules["two"].metrics) == (project.rules["one"].source, "all")
    assert project.sources["a"].path == str(write("").parent / "a.db")


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (
            "    user: reader\n    password: {env: ORD",
            "    usr: reader\n    password: {env: ORD",
            ":9: sources.orders.usr: unknown field; did you mean 'user'",
        ),
        ("rules:", "rule:", ":41: rule: unknown field; did you mean 'rules'"),
        (
            "abs_diff_over",
            "abs_dif_over",
            ":55: rules.daily_orders.metrics[1].abs_dif_over: unknown field; did you mean 'abs_diff_over'",
        ),
        ("0.01", "'0,01'", ":55: rules.daily_orders.metrics[1].abs_diff_over: must be a number"),
        ("    database: shop", "    host: other", ":11: 'host' is repeated; it is also on line 8"),
        ("{env: SLACK_URL}", "https://example.com/a,a-secret", ":20: destinations.data_alerts: has a stray word"),
        ("type: slack", "type: slak", ":20: destinations.data_alerts.type: unknown type; did you mean 'slack'"),
        ("{env: SLACK_URL}", "hooks.example.com/a-secret", ":20: destinations.data_alerts.url: must be a URL"),
        ("Asia/Tokyo", "Asia/Tokio", ":3: timezone: unknown time zone; did you mean 'Asia/Tokyo'"),
        (
            "      use: warehouse",
            "      use: warehose",
            ":50: rules.daily_orders.target.use: no source is named 'warehose'; did you mean 'warehouse'",
        ),
        (
            "{env: ORDERS_PASSWORD}",
            "{env: NOT_SET}",
            ":10: sources.orders.password: the environment variable NOT_SET is not set",
        ),
        ("{env: ORDERS_PASSWORD}", "!a-secret", ":10: YAML reads '!' as the start of a tag"),
        (
            "    database: shop",
            "\tdatabase: shop",
            ":11: found character that cannot start any token; indent with spaces",
        ),
        (
            "[customers, refunds]",
            "[customers, 'x; DROP TABLE y']",
            ":64: rules.row_counts.for_each.table: 'x; DROP TABLE y' is not safe",
        ),
        (
            "[customers, refunds]",
            "[customers, customers]",
            ":63: rules.row_counts: makes a second rule named 'row_counts.customers'",
        ),
        ("metrics: all", "metrics: []", ":67: rules.row_counts.metrics: needs at least one metric"),
        ("      - orders\n", "      - region\n", ":54: rules.daily_orders.metrics[0]: is also a dimension"),
        ("minutes: 30, to", "to", ":38: jobs.load_orders.notifications[1]: `when: elapsed` needs `minutes`"),
        (
            "SELECT area,",
            "SELECT " + "x" * 66_000 + ",",
            ":51: rules.daily_orders.target.sql: is longer than the limit of 64 KB",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_gives_the_line_the_field_and_the_cause(write, old, new, says):
    assert old in EXAMPLE
    with pytest.raises(CommandError) as raised:
        load_checks(write(EXAMPLE.replace(old, new)), [], [])
    assert f"tieout.yaml{says}" in str(raised.value) and "a-secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "empty"),
        (b"- a\n", "must be a mapping"),
        (b"rules: {}\n", "no enabled rule"),
        (EXAMPLE.encode("shift_jis"), ":43: .*save the file as UTF-8"),
        (b"#" * (5 * 1024 * 1024 + 1), "limit of 5 MB"),
        (b"[" * 100 + b"]" * 100, "nested too deeply"),
        ("a: &a0 [x, x]\n" + "".join(f"a{n}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)), "expand too far"),
        (EXAMPLE + "---\n" + EXAMPLE, "a second document"),
    ],
    ids=["empty", "a list", "no rules", "Shift JIS", "too large", "too deep", "alias bomb", "two documents"],
)
def test_a_file_that_cannot_be_used_is_refused(write, content, says):
    with pytest.raises(CommandError, match=says):
        load_checks(write(content), [], [])


def test_check_needs_only_the_variables_of_the_sources_that_it_reads(write, monkeypatch):
    for name in ("SLACK_URL", "HOOK_TOKEN"):
        monkeypatch.delenv(name)
    file = write(
        EXAMPLE.replace("destinations:", "  unused: {engine: mysql, host: h, password: {env: NOT_SET}}\ndestinations:")
    )
    assert list(load_checks(file, ["row_counts"], []).rules) == ["row_counts.customers", "row_counts.refunds"]


@pytest.mark.parametrize(
    ("sql", "value", "name", "filled"),
    [
        ("FROM ${t}", "shop.注文_1", "r.shop.注文_1", "FROM shop.注文_1"),
        ("FROM `${t}`", "odd `name`; --", "r.odd `name`; --", "FROM `odd ``name``; --`"),
        ("WHERE k = '${t}'", "it's 5%/a", "r.it's 5__a", "WHERE k = 'it''s 5%/a'"),
    ],
)
def test_for_each_values_are_quoted_for_where_they_land(sql, value, name, filled):
    query = {"use": "a", "sql": sql}
    project = parse_project(
        {"rules": {"r": {"for_each": {"t": [value]}, "source": query, "target": query, "metrics": "all"}}}
    )
    assert project.rules[name].target.sql == filled


@pytest.mark.parametrize(("seconds", "size", "says"), [(841, 16_384, "timeout_seconds.*840"), (840, 16_385, "16 KB")])
def test_a_time_out_and_a_message_may_reach_their_limits_but_not_pass_them(write, seconds, size, says):
    def load(seconds, size):
        rule = f"{RULE[:-1]}, timeout_seconds: {seconds}, alert: {{message: {'x' * size}}}}}"
        return load_checks(write(f"sources: {{a: {{engine: sqlite, path: a.db}}}}\nrules: {{r: {rule}}}"), [], [])

    assert load(840, 16_384)
    with pytest.raises(CommandError, match=says):
        load(seconds, size)
