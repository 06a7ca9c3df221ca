import re
from xml.etree import ElementTree

from tests.support.guides import Guide, addresses

DAMAGED = ["migration.Line Items", "migration.cost ${DATE}", "migration.売上明細"]


def test_exactly_the_three_damaged_tables_are_named_here_and_on_the_stack(mysql, postgres, stack, tmp_path):
    environment = addresses(OLD=mysql, NEW=postgres) | stack.environment | {"TIEOUT_PROJECT": "migration"}
    guide = Guide("migration", tmp_path, environment)
    for step, scaled in enumerate([{"--tables 200 --rows 10000": "--tables 16 --rows 200"}, {}]):
        done = guide.follow(step, scaled)
        assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "13 of 16 agree, 3 failed")
        assert re.findall(r"^FAILED  (.*?)  ", done.stdout, re.MULTILINE) == DAMAGED
        assert re.findall(r"<h3>(.*?)  ", (tmp_path / "sign-off.html").read_text()) == DAMAGED
        (tmp_path / "sign-off.html").unlink()
    assert [
        case.get("name") for case in ElementTree.parse(tmp_path / "sign-off.xml").iterfind(".//*[failure]")
    ] == DAMAGED
