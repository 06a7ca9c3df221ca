"""Each handler's start-up, in CPU seconds, from the output of `sam build` on Python 3.13.

Run it from the project's root: python -m benchmarks.start_up [BUILD_FOLDER]
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.support.template import FUNCTIONS

# Importing the handler, and making the two clients that every step uses.
PROBE = """
import sys, time
sys.path[:0] = {paths}
import {module}
from tieout.runtime.services import _live_services
_live_services().store, _live_services().client("sqs")
print(time.process_time())
"""
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
}


def start_up(build, function):
    paths = [str(build / f"{function.title()}Function"), str(build / "CoreLayer/python")]
    probe = PROBE.format(paths=paths, module=FUNCTIONS[function]["Handler"].rpartition(".")[0])
    command = ["python3.13", "-I", "-S", "-B", "-c", probe]
    return median(float(subprocess.check_output(command, env=ENVIRONMENT)) for _ in range(7))


folder = Path(sys.argv[1] if sys.argv[1:] else ".aws-sam/build").resolve()
print("|", " | ".join(FUNCTIONS), "|\n" + "|--:" * len(FUNCTIONS) + "|")
print("|", " | ".join(f"{start_up(folder, function):.2f}" for function in FUNCTIONS), "|")
