import gc
import os

import pytest
from hypothesis import settings

# Before anything imports boto3: no test may find a real account.
for name in [
    name for name in os.environ if name.startswith(("AWS_", "TIEOUT_")) and not name.startswith("TIEOUT_TEST_")
]:
    del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "POWERTOOLS_METRICS_NAMESPACE": "Tieout",
    "POWERTOOLS_SERVICE_NAME": "tieout",
}
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of commands would compile Tieout again

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.databases", "tests.support.fixtures"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every server, so a skip there means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[-1]}"
    return report


# Slowest first. Each is one worker's job, so that its servers start once.
_GROUPS = ("stack/test_on_the_real_clock", "engines", "release", "stack", "console", "examples")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        return next((n for n, group in enumerate(_GROUPS) if item.nodeid.startswith(f"tests/{group}")), len(_GROUPS))

    items.sort(key=rank)
    for item in items:
        if rank(item) < len(_GROUPS):
            item.add_marker(pytest.mark.xdist_group(f"group{rank(item)}"))


def pytest_collection_finish():
    gc.freeze()  # all that the tests import, which each full collection would otherwise walk again
