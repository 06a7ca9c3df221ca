"""Times `tieout check` against its peers, and prints the table of docs/performance.md.

Run it from the project's root: python -m benchmarks.checks [--repeats N] [WORKLOAD ...]
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.checks.peers import add_peers_option, peers_python, run_from_bytecode
from benchmarks.checks.workloads import DAMAGE, LOAD, WORKLOADS
from tests.support import database_servers as servers

HERE = Path(__file__).parent
TIEOUT = [sys.executable, "-m", "tieout_cli"]
BUFFER_POOL = "--innodb-buffer-pool-size=512M"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--repeats", type=int, default=3)
    add_peers_option(parser)
    parser.add_argument("--stack", action="store_true", help="also time `tieout run --wait` against TIEOUT_URL")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")
    peers_python(args.peers)
    logging.disable()  # Thrift logs each attempt to reach a server that is still starting

    with ExitStack() as running:
        directory = Path(running.enter_context(TemporaryDirectory()))
        run_from_bytecode(directory)
        sources = start_mariadb_pair(running)
        print("| workload | tieout | datacompy | ratio | reladiff | stack | tieout memory | datacompy memory |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        for number, name in enumerate(args.workloads or WORKLOADS):
            with ExitStack() as others:
                if (engine := WORKLOADS[name].source) != "mariadb":
                    start = {"postgres": servers.postgres, "hive": servers.spark}[engine]
                    try:
                        sources[engine] = others.enter_context(start()).source
                    except servers.NotInstalled as reason:
                        print(f"{name} is left out: {reason}", file=sys.stderr)
                        continue
                warm_up = number == 0 or engine != "mariadb" or WORKLOADS[name].table is not None
                print(measure(name, commands(name, sources, directory, args), args.repeats, warm_up), flush=True)


def start_mariadb_pair(running):
    whole, damaged = (running.enter_context(servers.mariadb(BUFFER_POOL)) for _ in range(2))
    whole.execute(*LOAD)
    damaged.execute(*LOAD, *DAMAGE)
    for server in (whole, damaged):  # reladiff takes a URL, and needs no more than this
        server.execute(f"CREATE USER reader@'{servers.HOST}'", f"GRANT SELECT ON *.* TO reader@'{servers.HOST}'")
    return {"mariadb": whole.source, "copy": damaged.source}


def commands(name, sources, directory, args):
    """For each tool, its command, and how to read the count of unmatched groups from what it prints."""
    workload, file = WORKLOADS[name], directory / "tieout.json"
    rule = {
        "source": {"use": workload.source, "sql": workload.sql},
        "target": {"use": "copy", "sql": workload.target_sql or workload.sql},
        "dimensions": workload.dimensions,
        "metrics": "all",
    }
    file.write_text(json.dumps({"project": "benchmark", "sources": sources, "rules": {name: rule}}))
    found = {
        "tieout": ([*TIEOUT, "check", file, "--json"], unmatched_in_run),
        "datacompy": ([args.peers / "bin/python", HERE / "with_datacompy.py", file, name], int),
    }
    if workload.table:
        left, right = (f"mysql://reader@{servers.HOST}:{sources[use]['port']}/shop" for use in ("mariadb", "copy"))
        command = [args.peers / "bin/reladiff", left, workload.table, right, workload.table, "-k", "k", "-j", "2"]
        found["reladiff"] = ([*command, "-c", "n", "-c", "total"], unmatched_in_diff)
    if args.stack:
        subprocess.run([*TIEOUT, "apply", file], check=True, capture_output=True)
        command = [*TIEOUT, "run", name, "--project", "benchmark", "--trial", "--wait", "--json"]
        found["stack"] = (command, unmatched_in_run)
    return found


def unmatched_in_run(output):
    groups = json.loads(output)["runs"][0]["groups"]
    return groups["total"] - groups["matched"]


def unmatched_in_diff(output):
    return len({line.split()[1] for line in output.splitlines() if line[:1] in ("+", "-")})


def measure(name, tools, repeats, warm_up):
    seconds, megabytes = {tool: [] for tool in tools}, dict.fromkeys(tools, 0)
    for repeat in range(-warm_up, repeats):
        for tool, (command, count_unmatched) in tools.items():  # by turns, so that noise falls on all alike
            started = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                output = process.stdout.read()
                usage = os.wait4(process.pid, 0)[2]
            if repeat >= 0:
                seconds[tool].append(time.perf_counter() - started)
                megabytes[tool] = max(megabytes[tool], usage.ru_maxrss // 1024)
            if (unmatched := count_unmatched(output)) != WORKLOADS[name].unmatched:
                sys.exit(f"{tool} found {unmatched} unmatched groups in {name}, not {WORKLOADS[name].unmatched}")
    times = {tool: median(each) for tool, each in seconds.items()}
    shown = [f"{times[tool]:.2f} s" if tool in times else "" for tool in ("tieout", "datacompy", "reladiff", "stack")]
    shown.insert(2, f"{times['datacompy'] / times['tieout']:.1f}x")
    memory = f"{megabytes['tieout']} MB | {megabytes['datacompy']} MB"
    return f"| {name}: {WORKLOADS[name].title} | {' | '.join(shown)} | {memory} |"


main()
