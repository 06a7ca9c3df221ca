"""What users install and deploy: the wheel from a git URL, and the artifacts of `sam build`, both on Python 3.13."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.template import FUNCTIONS, ROOT

# Run by the installed package's own Python, since the emulator runs functions on whichever Python runs it.
DEPLOY_AND_CHECK = """
import os, subprocess, sys
from pathlib import Path
from tieout.runtime.settings import local_url
from tieout_cli.aws_stack import new_admin_token, stack_outputs
from tieout_cli.local.emulator import running_emulator

sam, template = sys.argv[1:]
with running_emulator(0, Path.cwd(), {}) as (emulator, _):
    os.environ |= emulator.aws_environment
    emulator.client("s3").create_bucket(Bucket="artifacts")
    options = "--stack-name tieout --s3-bucket artifacts --capabilities CAPABILITY_IAM --no-confirm-changeset".split()
    subprocess.run([sam, "deploy", "--template-file", template, *options], check=True, stdout=sys.stderr)
    outputs = stack_outputs("tieout")
    os.environ["TIEOUT_URL"] = local_url(emulator.url, outputs["ApiId"])
    os.environ["TIEOUT_TOKEN"] = new_admin_token(emulator.client("lambda"), outputs, "admin")
    subprocess.run([sys.executable, "-m", "tieout_cli", "apply", "tieout.json"], check=True, stdout=sys.stderr)
    subprocess.run([sys.executable, "-m", "tieout_cli", "run", "r", "--wait", "--json"], timeout=200)
"""


def run(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == code, (done.stdout + done.stderr)[-3000:]
    return done.stdout + done.stderr * bool(code == 2)


@pytest.fixture(scope="module")
def sam(tmp_path_factory):
    if not (shutil.which("sam") and shutil.which("python3.13")):
        pytest.skip("needs `sam` and `python3.13` on PATH")
    settings = tmp_path_factory.mktemp("sam")
    (settings / "metadata.json").write_text(json.dumps({"telemetryEnabled": False, "lastVersionCheck": time.time()}))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("SAM_CLI_TELEMETRY", "0"), ("__SAM_CLI_APP_DIR", settings), ("SAM_CLI_POLL_DELAY", "0.5")):
            patch.setenv(name, str(value))
        yield shutil.which("sam")


@pytest.fixture(scope="module")
def build(sam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    run(sam, "build", "--build-dir", folder, cwd=ROOT)
    return folder


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_handler_imports_from_its_build_and_the_layer_alone(build, function):
    paths = [str(build / f"{function.title()}Function"), str(build / "CoreLayer/python")]
    drivers = "tieout.engines.mysql, tieout.engines.postgres, tieout.engines.hive, tieout.channels.feishu.callback"
    module = FUNCTIONS[function]["Handler"].rpartition(".")[0]
    probe = f"import sys; sys.path[:0] = {paths}; import {module}{', ' + drivers if function == 'query' else ''}; print({module}.handler.__name__)"
    assert run("python3.13", "-I", "-S", "-B", "-c", probe) == "handler\n"


def test_the_layer_ships_bytecode_and_fits_lambda(build):
    files = [path for path in (build / "CoreLayer").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 200 * 1024 * 1024
    assert build / "CoreLayer/python/boto3/__pycache__/session.cpython-313.pyc" in files


def test_an_installed_tieout_works_outside_the_checkout_and_so_do_the_built_artifacts(sam, build, shop, tmp_path):
    binaries, package = tmp_path / "venv/bin", f"git+file://localhost{ROOT}"
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        binaries / "python",
        "install",
        "--quiet",
        "--constraint",
        ROOT / "requirements/dev.txt",
    ]
    outside = {
        "cwd": tmp_path,
        "env": {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
    }
    (tmp_path / "tieout.json").write_text(json.dumps(shop.project(rules={"r": shop.rule(alert=None)})))
    shop.spoil()
    run("python3.13", "-m", "venv", "--without-pip", tmp_path / "venv")

    run(*install, "--no-compile", f"tieout @ {package}")
    assert "FAILED" in run(binaries / "tieout", "check", "tieout.json", code=1, **outside)
    assert "`local` extra" in run(binaries / "tieout", "demo", code=2, **outside)

    run(*install, "--no-compile", f"tieout[local] @ {package}")
    assert "check.recovered" in run(binaries / "tieout", "demo", **outside)

    printed = run(binaries / "python", "-c", DEPLOY_AND_CHECK, sam, build / "template.yaml", **outside)
    (ran,) = json.loads(printed)["runs"]
    assert (ran["status"], ran["groups"]["different"]) == ("failed", 1)
