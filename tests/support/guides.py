"""Runs an example's guide as a user would: its shell blocks, word for word."""

import os
import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def addresses(**servers):
    fields = ("host", "port", "user", "password")
    return {f"{name}_{field.upper()}": str(each.source[field]) for name, each in servers.items() for field in fields}


class Guide:
    """Its first block holds the user's addresses, for which `environment` stands in. The rest are its steps."""

    def __init__(self, example, directory, environment):
        given, *self.steps = re.findall(r"```sh\n(.*?)```", (EXAMPLES / example / "README.md").read_text(), re.DOTALL)
        assert set(re.findall(r"(\w+)=", given)) <= environment.keys()
        (directory / "examples").symlink_to(EXAMPLES)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._directory, self._environment = directory, {**os.environ, **environment, "PATH": path}

    def follow(self, number, scaled=None):
        script = self.steps[number]
        for full_size, small in (scaled or {}).items():
            assert full_size in script
            script = script.replace(full_size, small)
        done = subprocess.run(
            ["bash", "-c", script], cwd=self._directory, env=self._environment, capture_output=True, text=True
        )
        assert "tieout: " not in done.stderr and "Traceback" not in done.stderr, done.stderr
        return done
