"""A daily load from MySQL to Hive, which gets two days wrong."""

import argparse
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from examples.servers import connect, execute, in_new_database, source_of

CONFIG = Path(__file__).with_name("tieout.yaml")
FIRST_DAY, ONE_DAY = date(2026, 10, 1), timedelta(days=1)
LOSES_A_ROW, REPEATS_A_ROW = date(2026, 10, 2), date(2026, 10, 5)
REGIONS, ORDERS_A_DAY = ("north", "south", "east", "west"), 200
COLUMNS = "id INT, region VARCHAR(10), amount DECIMAL(10, 2)"


def set_up(days: list[date]) -> None:
    shop, lake = (in_new_database(source_of(CONFIG, name)) for name in ("shop", "lake"))
    with closing(shop), closing(lake), shop.cursor() as cursor:
        cursor.execute(f"CREATE TABLE orders ({COLUMNS}, day DATE, KEY (day))")
        ids = range(len(days) * ORDERS_A_DAY)
        orders = [(n, REGIONS[n % len(REGIONS)], (1 + n * 37 % 9000) / 100, days[n // ORDERS_A_DAY]) for n in ids]
        cursor.executemany("INSERT INTO orders VALUES (%s, %s, %s, %s)", orders)
        execute(lake, f"CREATE TABLE orders ({COLUMNS}) USING parquet PARTITIONED BY (dt STRING)")


def load(day: date, *, is_fixed: bool) -> None:
    shop, lake = (connect(source_of(CONFIG, name)) for name in ("shop", "lake"))
    with closing(shop), closing(lake), shop.cursor() as cursor:
        cursor.execute("SELECT id, region, amount FROM orders WHERE day = %s", [day])
        rows = [f"({number}, '{region}', {amount})" for number, region, amount in cursor]
        if not is_fixed:
            rows = {LOSES_A_ROW: rows[1:], REPEATS_A_ROW: rows + rows[:1]}.get(day, rows)
        execute(lake, f"INSERT OVERWRITE TABLE orders PARTITION (dt = '{day:%Y%m%d}') VALUES {', '.join(rows)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--set-up", type=int, metavar="DAYS", help="make the tables, and print the days to run on")
    action.add_argument("--run-on", type=date.fromisoformat, metavar="DAY", help="load the day before this one")
    parser.add_argument("--fixed", action="store_true", help="load it rightly")
    args = parser.parse_args()
    if args.run_on:
        load(args.run_on - ONE_DAY, is_fixed=args.fixed)
    else:
        set_up(days := [FIRST_DAY + number * ONE_DAY for number in range(args.set_up)])
        print(*(day + ONE_DAY for day in days), sep="\n")


if __name__ == "__main__":
    main()
