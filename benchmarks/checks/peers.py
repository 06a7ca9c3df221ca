"""The environment in which the benchmarks run Tieout and its peers."""

import os
import subprocess
import venv
from pathlib import Path


def add_peers_option(parser):
    parser.add_argument("--peers", type=Path, default=Path(".tieout/peers"), help="their environment; made if missing")


def peers_python(peers):
    if not peers.exists():
        venv.create(peers, with_pip=True)
        requirements = Path(__file__).with_name("requirements.txt")
        subprocess.run([peers / "bin/pip", "install", "-q", "-r", requirements], check=True)
    return peers / "bin/python"


def run_from_bytecode(directory):
    """Every tool runs from compiled bytecode, as it does once installed; the unmeasured first run writes it."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(directory / "bytecode")
