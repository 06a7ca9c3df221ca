import re
from pathlib import Path

import pytest

import tieout
from functions import api
from functions.api.console.wording.problems import clauses, translate

PYDANTICS_OWN = ("must be greater than or equal", "must be less than or equal", "String should")


def test_each_translated_clause_is_one_that_the_source_still_says():
    code = "".join(
        path.read_text() for package in (tieout, api) for path in Path(package.__file__).parent.rglob("*.py")
    )
    for english, wordings in clauses().items():
        longest_part = max(re.split(r"<\w+>", english), key=len)
        assert longest_part in code or english.startswith(PYDANTICS_OWN)
        assert set(re.findall(r"<\w+>", wordings["ja"])) == set(re.findall(r"<\w+>", wordings["zh"]))
        sample = re.sub(r"<\w+>", "x", english)
        assert translate(sample, "ja") == re.sub(r"<\w+>", "x", wordings["ja"]), "an earlier clause shadows it"


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        ("no job is named '{0}<name>'; did you mean 'load'?", "“{0}<name>”不存在。是否要输入 'load'？"),
        ("is empty; and something unheard of", "is empty; and something unheard of"),
    ],
)
def test_a_message_is_translated_whole_or_not_at_all_and_names_stay_text(message, chinese):
    assert translate(message, "zh") == chinese


def test_a_form_explains_mistakes_refusals_and_warnings_in_the_projects_language(world, shop, admin):
    world.apply(**shop.project(language="ja", rules={"daily": shop.rule()}))
    typed = {"trigger.kind": "cron", "trigger.cron": "6 *", "timeout_seconds": "999", "source.sql": "SELECT ${DAET}"}
    admin.open("rules/daily/edit").press("save", typed)
    assert "5 項目" in admin.errors_at("trigger.cron") and "840 以下" in admin.errors_at("timeout_seconds")
    assert "${DAET} という変数はありません。'DATE' ではありませんか？" in admin.errors_at("source.sql")
    assert "「hook」は使用中です" in admin.open("destinations/hook/edit").press("delete").text
    assert "誰にも通知されません" in admin.open("rules/daily/edit").press("save", {"alert.to.0.who": ""}).text
