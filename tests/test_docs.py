"""The manual's examples are valid, and its links lead somewhere."""

import json
import re
import shlex

import pytest

from tests.support.template import ROOT, TEMPLATE
from tieout.channels.template import JOB_VARIABLES, RULE_VARIABLES
from tieout.checks.business_time import VARIABLE_NAMES
from tieout.checks.rule import Rule
from tieout.config.project import parse_project
from tieout.jobs.event import JobEvent
from tieout_cli.config_file import ConfigFile
from tieout_cli.main import COMMANDS, _parser

PAGES = {
    str(path.relative_to(ROOT)): path
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md"))
}
QUERY = {"use": "a", "sql": "SELECT 1"}


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks(*languages):
    pattern = rf"^```(?:{'|'.join(languages)})\n(.*?)^```"
    return [
        pytest.param(block, id=f"{page}-{n}")
        for page in sorted(PAGES)
        for n, block in enumerate(re.findall(pattern, text_of(page), re.S | re.M))
    ]


@pytest.mark.parametrize("block", blocks("yaml"))
def test_yaml_is_a_project_or_a_rules_fields(block, tmp_path, monkeypatch):
    for name in re.findall(r"\{env: (\w+)\}", block):
        monkeypatch.setenv(
            name, "3306" if name.endswith("PORT") else "https://example.com" if name.endswith("URL") else "value"
        )
    (tmp_path / "block.yaml").write_text(block, "utf-8")
    document = ConfigFile(tmp_path / "block.yaml").data
    if set(document) <= {*Rule.model_fields, "for_each"}:
        document = {"rules": {"r": {"source": QUERY, "target": QUERY, "metrics": "all", **document}}}
    assert any(parse_project(document).specs.values())


@pytest.mark.parametrize("block", blocks("json"))
def test_json_is_a_job_event(block):
    assert JobEvent.parse(json.loads(block)).job


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_parse_and_links_resolve(page):
    code = "\n".join(re.findall(r"^```(?:sh|console)\n(.*?)^```", text_of(page), re.S | re.M)).replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?tieout (.*)", code, re.M):
        arguments = shlex.split(re.split(r" (?:&&|>|\|) ?", line)[0], comments=True)
        assert _parser(arguments).parse_args(arguments).command == arguments[0]
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = PAGES[page].parent / target if target else PAGES[page]
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("docs/deploy.md", TEMPLATE["Parameters"]),
        ("docs/api.md", COMMANDS),
        ("docs/rules.md", [*Rule.model_fields, *(f"${{{name}}}" for name in VARIABLE_NAMES)]),
        ("docs/jobs.md", JobEvent.model_fields),
        ("docs/destinations.md", [*JOB_VARIABLES, *RULE_VARIABLES]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reference_leaves_nothing_out(page, names):
    assert [name for name in names if f"`{name}`" not in text_of(page)] == []
