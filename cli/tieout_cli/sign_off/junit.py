"""Verdicts as JUnit XML, which CI servers show: a test case for each run."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tieout.checks.report import RunReport
from tieout_cli.run_table import as_text, figures, lines_of


def as_junit(runs: Sequence[RunReport]) -> str:
    tags = [{"passed": "system-out", "failed": "failure"}.get(run.status, "error") for run in runs]
    totals = {"tests": str(len(runs)), "failures": str(tags.count("failure")), "errors": str(tags.count("error"))}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name="tieout")
    times_run = Counter(run.rule for run in runs)
    for run, tag in zip(runs, tags, strict=True):
        # CI servers follow a test by its name, so that has the time only where it must.
        name = f"{run.rule} [{run.business_time.isoformat(' ', 'minutes')}]" if times_run[run.rule] > 1 else run.rule
        outcome = SubElement(SubElement(suite, "testcase", classname="tieout", name=as_text(name)), tag)
        outcome.text = "\n".join(lines_of(run))
        if run.status != "passed":
            outcome.set("message", as_text(run.error or _why_failed(run)))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _why_failed(run: RunReport) -> str:
    if not run.differences:
        return " ".join(run.notes)
    return figures(run) or f"differs in {', '.join(str(each.metric) for each in run.differences[:10])}"
