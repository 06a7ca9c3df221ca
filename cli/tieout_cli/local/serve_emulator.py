"""The emulator's process: ministack, with two adjustments."""

import os
import signal
import sys
import threading

from ministack.app import main
from ministack.services import lambda_svc

_WORKERS_A_QUEUE = 12


def _stop_with_parent() -> None:
    sys.stdin.read()  # ends when the parent does, however that dies
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    # AWS works a FIFO queue's groups side by side; ministack would work one message at a time, so that one slow source
    # or dead destination held up all others. It still gives out only one message of a group at once.
    lambda_svc._sqs_esm_concurrency = lambda _mapping, _function, _config, queue=None: (
        _WORKERS_A_QUEUE if queue and queue.get("is_fifo") else os.cpu_count() or 2
    )
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    main()
