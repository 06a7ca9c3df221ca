"""A local stack, from start to stop."""

import fcntl
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx

from tieout.runtime.settings import local_url
from tieout_cli.aws_stack import new_admin_token
from tieout_cli.local.deploy import deploy
from tieout_cli.local.emulator import Emulator, running_emulator
from tieout_cli.local.inbox import take_call
from tieout_cli.local.receiver import json_receiver
from tieout_cli.outcome import CommandError

_SENDER, _VOICE_NUMBER = "tieout@example.com", "+15555550199"
_LOOPBACK = ("127.0.0.0/8", "::1/128")


@dataclass(frozen=True)
class LocalStack:
    emulator: Emulator
    environment: dict[str, str]
    is_running: Callable[[], bool]

    @property
    def url(self) -> str:
        return self.environment["TIEOUT_URL"]

    @property
    def token(self) -> str:
        return self.environment["TIEOUT_TOKEN"]


@contextmanager
def local_stack(state: Path, port: int, allowed_ranges: Sequence[str] = ()) -> Iterator[LocalStack]:
    """`state/env` exists only while the stack is ready."""
    with ExitStack() as stack:
        state = state.resolve()
        stack.enter_context(_sole_use_of(state))
        env_file, token_file = state / "env", state / "token"
        env_file.unlink(missing_ok=True)
        voice_url = stack.enter_context(json_receiver(partial(take_call, state)))
        emulator, process = stack.enter_context(
            running_emulator(port, state, {"AWS_ENDPOINT_URL_PINPOINT_SMS_VOICE_V2": voice_url})
        )
        emulator.client("ses").verify_email_identity(EmailAddress=_SENDER)
        parameters = {
            "SenderAddress": _SENDER,
            "VoiceNumber": _VOICE_NUMBER,
            "AllowedRanges": ",".join([*_LOOPBACK, *allowed_ranges]),
        }
        outputs = deploy(emulator, parameters)
        url = local_url(emulator.url, outputs["ApiId"])
        if not (token_file.exists() and _is_accepted(url, token_file.read_text())):
            _write_privately(token_file, new_admin_token(emulator.client("lambda"), outputs, "admin"))
        environment = {
            "TIEOUT_URL": url,
            "TIEOUT_TOKEN": token_file.read_text(),
            "TIEOUT_EVENT_BUS": outputs["EventBus"],
            "TIEOUT_TABLE": outputs["Table"],
            "TIEOUT_STATE": str(state),
            **emulator.aws_environment,
        }
        _write_privately(
            env_file, "".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
        )
        stack.callback(env_file.unlink, missing_ok=True)
        yield LocalStack(emulator, environment, lambda: process.poll() is None)


@contextmanager
def _sole_use_of(state: Path) -> Iterator[None]:
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state / "lock").open("w")
    except OSError as error:
        raise CommandError(f"cannot keep state in {state}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(f"another `tieout local` is using {state}") from None
        yield


def _is_accepted(url: str, token: str) -> bool:
    """The token is kept across restarts, unless it was revoked or the emulator died before saving it."""
    login = {"authorization": f"Bearer {token}"}
    return httpx.get(f"{url}/v1/tokens", headers=login, trust_env=False, timeout=60).is_success


def _write_privately(path: Path, text: str) -> None:
    """Whole or not at all, since scripts wait for the file and then read it."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)
