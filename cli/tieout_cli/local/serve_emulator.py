"""The emulator's process: the pinned ministack, with two of its gaps closed."""

import os
import signal
import sys
import threading
from typing import Any

from ministack.app import main
from ministack.services import lambda_svc, sqs

_WORKERS_A_FIFO_QUEUE = 12
_url_on_this_port = sqs._queue_url


def _concurrency(_mapping: Any, _function: Any, _config: Any, queue: dict[str, Any]) -> int:
    """AWS works a FIFO queue's groups side by side. One at a time, a slow source would hold up all the others."""
    return _WORKERS_A_FIFO_QUEUE if queue.get("is_fifo") else os.cpu_count() or 2


def _queue_url(name: str) -> str:
    """Kept queues are filed under the port that they were made on, and would go unread after a restart on another."""
    return str(sqs._queue_name_to_url.get(name) or _url_on_this_port(name))


def _stop_with_parent() -> None:
    sys.stdin.read()  # ends when the parent does, however that dies
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    lambda_svc._sqs_esm_concurrency, sqs._queue_url = _concurrency, _queue_url
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    main()
