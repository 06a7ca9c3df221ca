"""Takes an order a second on the primary, and copies each to the replica a little later. It stalls, and loses one."""

import argparse
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from examples.servers import execute, in_new_database, source_of

CONFIG = Path(__file__).with_name("tieout.yaml")
TABLE = "CREATE TABLE orders (id INT PRIMARY KEY, created_at DATETIME, amount DECIMAL(10, 2), KEY (created_at))"
INSERT = "INSERT INTO orders VALUES (%s, %s, %s)"

# In seconds from the start. An order's id is the second in which it was taken.
LAG = 20
STALL = range(60, 230)
LOST_ORDER = 300


class Writer:
    def __init__(self, start: datetime) -> None:
        self._start = start.astimezone(UTC).replace(tzinfo=None, microsecond=0)
        self._taken = self._copied = 0
        self._primary, self._replica = (in_new_database(source_of(CONFIG, name)) for name in ("primary", "replica"))
        for server in (self._primary, self._replica):
            execute(server, TABLE)

    def work_until(self, second: int) -> None:
        new, self._taken = range(self._taken + 1, second + 1), second
        with self._primary.cursor() as primary:
            primary.executemany(INSERT, [(n, self._start + timedelta(seconds=n), n * 37 % 9000 / 100) for n in new])
        if second not in STALL:
            self.copy_up_to(second - LAG)

    def copy_up_to(self, order: int) -> None:
        with self._primary.cursor() as primary, self._replica.cursor() as replica:
            primary.execute("SELECT * FROM orders WHERE id > %s AND id <= %s", (self._copied, order))
            replica.executemany(INSERT, [row for row in primary if row[0] != LOST_ORDER])
        self._copied = order


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=15, help="how long to take orders (default: 15)")
    last, started = int(parser.parse_args().minutes * 60), time.monotonic()
    writer = Writer(datetime.now(UTC))
    print(f"The copy stalls from second {STALL.start} to {STALL.stop}, and loses order {LOST_ORDER}.", flush=True)
    while (second := int(time.monotonic() - started)) < last:
        writer.work_until(second)
        time.sleep(1)
    writer.copy_up_to(last)


if __name__ == "__main__":
    main()
