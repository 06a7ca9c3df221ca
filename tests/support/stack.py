"""`tieout local` as a user starts it, and the command line and API against it."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

import boto3
import httpx


def eventually(read, seconds=60):
    """The first true answer. Only for the deployed stack, whose clock is the real one."""
    deadline = time.monotonic() + seconds
    while not (answer := read()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.1)
    return answer


@dataclass
class Stack:
    process: subprocess.Popen
    state: object
    environment: dict

    @property
    def url(self):
        return self.environment["TIEOUT_URL"]

    def cli(self, *arguments, project="default", **options):
        environment = {**os.environ, **self.environment, "TIEOUT_PROJECT": project, **options.pop("env", {})}
        command = [sys.executable, "-m", "tieout_cli", *map(str, arguments)]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=90, check=False, **options
        )

    def json(self, command, *arguments, code=0, **options):
        done = self.cli(command, "--json", *arguments, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    def api(self, method, path, body=None):
        headers = {"authorization": f"Bearer {self.environment['TIEOUT_TOKEN']}"}
        url = self.url + (path if path.startswith("/") else f"/v1/projects/{path}")
        reply = httpx.request(method, url, json=body, headers=headers, timeout=60, trust_env=False, verify=False)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def aws(self, service):
        return boto3.Session().client(service, endpoint_url=self.environment["AWS_ENDPOINT_URL"])


@contextmanager
def local_stack(state, port=0, command=(sys.executable, "-m", "tieout_cli")):
    with subprocess.Popen(
        [*command, "local", "--port", str(port), "--state", str(state)], stdout=subprocess.DEVNULL
    ) as process:
        try:
            eventually(lambda: (state / "env").exists() or process.poll() is not None, 120)
            words = shlex.split((state / "env").read_text())
            yield Stack(process, state, dict(word.split("=", 1) for word in words if word != "export"))
        finally:
            process.terminate()
