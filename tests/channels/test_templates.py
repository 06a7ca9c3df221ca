import json
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tieout.channels.custom_body import render_body
from tieout.channels.destination import Http
from tieout.channels.message_check import check_message
from tieout.channels.outgoing import cut, utf8_size
from tieout.channels.slack import MARKUP
from tieout.channels.template import JOB_VARIABLES, BadTemplateError, render
from tieout.wording import phrases

VALUES = {"JOB_ID": "42", "JOB_STATUS": "failed", "JOB_ERROR": "", "ALL_TASK_COUNT": 3, "SKIPPED_RECORD_COUNT": None}


def hook(content_type=None):
    headers = [{"name": "Content-Type", "value": content_type}] if content_type else []
    return Http.parse({"type": "http", "url": "https://example.com", "headers": headers})


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ JOB_ID }} {{JOB_ID}} $JOB_ID$$JOB_STATUS$", "42 42 42failed"),
        ("$5 and $6, $UNKNOWN$, ${JOB_ID}, {# x #}, 100%", "$5 and $6, $UNKNOWN$, ${JOB_ID}, {# x #}, 100%"),
        ('{"a":{"n":{{ ALL_TASK_COUNT }}}}', '{"a":{"n":3}}'),
        ("{$JOB_ID$}", "{42}"),
        ("{% if JOB_STATUS in ['failed', 'error'] %}bad{% else %}fine{% endif %}", "bad"),
        (
            "[{{ SKIPPED_RECORD_COUNT }}] {{ SKIPPED_RECORD_COUNT | default('?') }} {{ JOB_STATUS | upper }}",
            "[] ? FAILED",
        ),
    ],
)
def test_both_syntaxes_and_plain_text(template, expected):
    assert render(template, VALUES) == expected


@pytest.mark.parametrize(
    ("template", "says"),
    [
        ("{{ JOB_STAUTS }}", "did you mean 'JOB_STATUS'"),
        ("{{ RULE_NAME }}", "unknown variable RULE_NAME"),
        ("one\n{{ JOB_ID", "line 2"),
        ("{{ JOB_ID.__class__ }}", "only variables"),
        ("{{ JOB_ID[0] }}", "only variables"),
        ("{{ JOB_ID() }}", "only variables"),
        ("{{ 'x' * 10 ** 9 }}", "only variables"),
        ("{% for JOB_ID in JOB_ERROR %}{% endfor %}", "only variables"),
        ("{% include 'x' %}", "only variables"),
        ("{{ JOB_ID | center(999999999) }}", "unknown filter"),
        ("{{ JOB_ID > 1 }}", "cannot be filled in"),
        ("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_template_is_refused_with_the_cause(template, says):
    with pytest.raises(BadTemplateError, match=says):
        check_message(template, JOB_VARIABLES, [])


def test_output_is_bounded():
    with pytest.raises(BadTemplateError, match="limit of 128 KB"):
        render("$JOB_ERROR$" * 1000, {"JOB_ERROR": "x" * 4000})


@given(st.text())
def test_any_value_arrives_whole_in_json_and_in_a_form(error):
    values = {**VALUES, "JOB_ERROR": error}
    body = render_body(
        '{"text": "$JOB_ERROR$", "n": {{ ALL_TASK_COUNT }}, "skipped": {{ SKIPPED_RECORD_COUNT }}}', values, None
    )
    assert (body.content_type, json.loads(body.content)) == (
        "application/json",
        {"text": error, "n": 3, "skipped": None},
    )
    form = render_body("id=1&text={{ JOB_ERROR }}", values, "application/x-www-form-urlencoded")
    assert parse_qsl(form.content.decode(), keep_blank_values=True) == [("id", "1"), ("text", error)]


@pytest.mark.parametrize(
    ("template", "header", "content_type", "content"),
    [
        ("[ALERT] {{ JOB_ERROR }}", None, "text/plain; charset=utf-8", '[ALERT] {"<":1}'),
        ("{{ JOB_ERROR }}", None, "text/plain; charset=utf-8", '{"<":1}'),
        ("[{{ ALL_TASK_COUNT }}]", None, "application/json", "[3]"),
        ('{"a": "{{ JOB_ERROR }}"}', "text/plain", "text/plain", '{"a": "{"<":1}"}'),
        ("<e>{{ JOB_ERROR }}</e>", "application/xml", "application/xml", "<e>{&quot;&lt;&quot;:1}</e>"),
    ],
)
def test_the_template_or_a_header_chooses_the_content_type_and_never_the_data(template, header, content_type, content):
    assert render_body(template, {**VALUES, "JOB_ERROR": '{"<":1}'}, header) == (content_type, content.encode())


@pytest.mark.parametrize(
    ("template", "content_type"),
    [
        ('{"text": {{ JOB_ERROR }}}', None),
        ('{"text": "{{ JOB_ERROR }}",}', None),
        ("{'text': 1}", None),
        ('{"a": 1{% if JOB_STATUS == "skipped" %},{% endif %}}', None),
        ("plain words", "application/json; charset=utf-8"),
    ],
)
def test_a_template_that_cannot_give_json_is_refused_for_a_json_destination(template, content_type):
    with pytest.raises(BadTemplateError, match="valid JSON"):
        check_message(template, JOB_VARIABLES, [hook(content_type)])
    assert check_message(template, JOB_VARIABLES, [hook("text/plain")]) == []


def test_a_message_that_fails_when_it_is_sent_does_not_cost_the_notice(world, chat, receiver):
    message = "{% if TRANSFERRED_RECORD_COUNT > 5 %}many{% endif %}"
    chat(jobs={"load": {"notifications": [{"when": "finished", "to": ["hook", "slack"], "message": message}]}})
    world.report("succeeded")
    assert "cannot be filled in" in receiver.notices("/hook")[0]["message_error"]
    assert len(receiver.taken()) == 2


@given(st.text(alphabet="a<&語😀", max_size=60), st.integers(0, 80))
def test_a_cut_fits_and_never_splits_an_escape(text, limit):
    shown = cut(text, limit, utf8_size, MARKUP.escape)
    assert utf8_size(shown) <= limit
    assert shown in {"", MARKUP.escape(text), *(MARKUP.escape(text[:length] + "…") for length in range(len(text)))}


@pytest.mark.parametrize("language", ["ja", "zh"])
def test_each_language_has_every_phrase_with_the_same_fields(language):
    from string import Formatter

    def fields(catalog):
        return {key: {name for _, name, _, _ in Formatter().parse(text) if name} for key, text in catalog.items()}

    assert fields(phrases(language)) == fields(phrases("en"))
