"""Times `tieout check` over the 200 tables of examples/migration, and prints the table of docs/performance.md.

Run it from the project's root: python -m benchmarks.tables [--repeats N] [--rows N ...]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.checks.peers import add_peers_option, peers_python, run_from_bytecode
from examples.migration.migrate import DAMAGE, migrate
from examples.servers import connect, execute, in_new_database
from tests.support import database_servers as servers
from tieout.checks.rule import SAMPLE_TIME, SIDES
from tieout_cli.check_selection import load_checks

TIEOUT = [sys.executable, "-m", "tieout_cli"]
LOOP = Path(__file__).parent / "checks/datacompy_loop.py"
TABLES, CONCURRENCY = 200, 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 50_000], help="in a table, on average")
    add_peers_option(parser)
    args = parser.parse_args()
    python = peers_python(args.peers)
    with TemporaryDirectory() as name, servers.mysql() as old, servers.postgres() as new:
        run_from_bytecode(directory := Path(name))
        old.execute("SET GLOBAL innodb_buffer_pool_size = 2147483648")
        sources = {side: each.source | {"database": "tables"} for side, each in zip(SIDES, (old, new), strict=True)}
        print("| rows a table | tieout | datacompy loop | loop / tieout | servers alone | tieout / servers |")
        print("|--:|--:|--:|--:|--:|--:|")
        for rows in args.rows:
            fill(sources, rows)
            ours, loop, alone = measure(contenders(sources, directory, python), args.repeats)
            cells = [f"{ours:.2f} s", f"{loop:.2f} s", f"{loop / ours:.1f}x", f"{alone:.2f} s", f"{ours / alone:.2f}x"]
            print(f"| {rows:,} | {' | '.join(cells)} |", flush=True)


def fill(sources, rows):
    with closing(in_new_database(sources["source"])) as old, closing(in_new_database(sources["target"])) as new:
        migrate(old, new, TABLES, rows)
        execute(new, "VACUUM ANALYZE", "CHECKPOINT")  # now, not in the middle of a measurement


def contenders(sources, directory, python):
    given, file, plain = (directory / name for name in ("sources.json", "tieout.yaml", "queries.json"))
    given.write_text(json.dumps({"sources": sources}))
    os.environ |= dict.fromkeys(("SOURCE_PASSWORD", "TARGET_PASSWORD"), servers.PASSWORD)
    subprocess.run([*TIEOUT, "init", *SIDES, "--config", given, "-o", file, "--force"], check=True, capture_output=True)
    rules = load_checks(file, [], []).rules
    queries = {side: [rule.sql_at(side, SAMPLE_TIME) for rule in rules.values()] for side in SIDES}
    plain.write_text(json.dumps({"sources": sources, "names": [*rules], "queries": queries}))

    def tieout():
        runs = json.loads(subprocess.run([*TIEOUT, "check", file, "--json"], capture_output=True).stdout)["runs"]
        expect_damaged("tieout", [run["rule"] for run in runs if run["status"] != "passed"])

    def datacompy():
        expect_damaged("datacompy", json.loads(subprocess.check_output([python, LOOP, plain])))

    return [tieout, datacompy, partial(servers_alone, sources, queries)]


def expect_damaged(tool, rules):
    if sorted(rules) != sorted(f"migration.{table}" for table in DAMAGE):
        sys.exit(f"{tool} named {rules}, not the three damaged tables")


def servers_alone(sources, queries):
    """The same queries, as many at once as Tieout sends, on connections that stay open. Nothing is compared."""

    def work(source, shared):
        with closing(connect(source)) as connection:
            for sql in shared:
                execute(connection, sql)

    shared = {side: iter(queries[side]) for side in SIDES}
    with ThreadPoolExecutor(2 * CONCURRENCY) as pool:
        for lane in [pool.submit(work, sources[side], shared[side]) for side in SIDES * CONCURRENCY]:
            lane.result()


def measure(contenders, repeats):
    seconds = [[] for _ in contenders]
    for _ in range(1 + repeats):
        for times, contender in zip(seconds, contenders, strict=True):  # by turns, so that noise falls on all alike
            started = time.perf_counter()
            contender()
            times.append(time.perf_counter() - started)
    return [median(times[1:]) for times in seconds]


if __name__ == "__main__":
    main()
