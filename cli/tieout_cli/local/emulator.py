"""Starts and stops the emulator, cut off from the user's AWS account."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import boto3
import botocore.session
from botocore.config import Config

from tieout_cli.outcome import CommandError

HOST = "127.0.0.1"
_REGION = "us-east-1"
_INHERITED = ("PATH", "LANG", "LC_ALL", "PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "LD_LIBRARY_PATH")
_START_SECONDS, _STOP_SECONDS = 60, 60


@dataclass(frozen=True)
class Emulator:
    port: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def aws_environment(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": _REGION,
            "AWS_DEFAULT_REGION": _REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self, service: str) -> Any:
        return self._session.client(service, endpoint_url=self.url, config=Config(proxies={}, max_pool_connections=20))

    @cached_property
    def _session(self) -> Any:
        # No profile and no files, so that nothing of the user's own account is ever read.
        unset = {
            name: (None, None, default, None)
            for name, default in (("profile", None), ("config_file", ""), ("credentials_file", ""))
        }
        return boto3.Session("test", "test", region_name=_REGION, botocore_session=botocore.session.Session(unset))


def claim_port(port: int) -> int:
    """The port itself if it is free; for 0, any free one."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except (OSError, OverflowError) as error:
            raise CommandError(f"cannot listen on port {port}: {error}; choose another with --port") from None
        return int(probe.getsockname()[1])


@contextmanager
def running_emulator(
    port: int, state: Path, function_environment: Mapping[str, str]
) -> Iterator[tuple[Emulator, "subprocess.Popen[bytes]"]]:
    """The functions run as the emulator's subprocesses, and inherit `function_environment` from it."""
    emulator, scratch = Emulator(claim_port(port)), state / "tmp"
    scratch.mkdir(exist_ok=True)
    environment = {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **emulator.aws_environment,
        **function_environment,
        "TIEOUT_LOCAL_GATEWAY": emulator.url,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "BIND_HOST": HOST,
        "MINISTACK_HOST": HOST,
        "GATEWAY_PORT": str(emulator.port),
        "AUTH": "true",
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
        "DOCKER_HOST": f"unix://{scratch}/no-docker",
        "PERSIST_STATE": "1",
        "STATE_DIR": str(state / "aws"),
        "S3_PERSIST": "1",
        "S3_DATA_DIR": str(state / "s3"),
    }
    with (state / "log").open("wb") as log:
        # Its own session, so that Ctrl-C does not reach it: it saves its state on SIGTERM only.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tieout_cli.local.serve_emulator"],
            env=environment,
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        _wait_until_listening(emulator, process, state / "log")
        yield emulator, process
    finally:
        _stop(process)
        shutil.rmtree(scratch, ignore_errors=True)


def _wait_until_listening(emulator: Emulator, process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, emulator.port), timeout=1):
            return
        time.sleep(0.05)
    raise CommandError(f"the emulator did not start:\n{log.read_text(errors='replace')[-2000:]}")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # its functions' workers
    process.communicate()
