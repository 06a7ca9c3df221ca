"""Runs one rule of a config file with pandas.read_sql and datacompy, and prints how many groups do not match."""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd
from datacompy import PandasCompare


def connect(source):
    login = {name: source[name] for name in ("host", "port", "user", "password")}
    if source["engine"] == "postgres":
        import psycopg

        return psycopg.connect(**login, dbname=source["database"])
    if source["engine"] == "hive":
        from impala import dbapi

        return dbapi.connect(**login, auth_mechanism="PLAIN")
    import pymysql

    login["password"] = login["password"].encode()
    return pymysql.connect(**login, database=source["database"], ssl_disabled=True)


def read(connection, sql):
    with warnings.catch_warnings(action="ignore"):  # pandas would rather have SQLAlchemy, which only adds time
        return pd.read_sql(sql, connection)


def main():
    config = json.loads(Path(sys.argv[1]).read_text())
    rule = config["rules"][sys.argv[2]]
    frames = [read(connect(config["sources"][rule[side]["use"]]), rule[side]["sql"]) for side in ("source", "target")]
    for name in frames[0].select_dtypes("datetimetz"):  # pandas will not join these with times that have no zone
        frames[0][name] = frames[0][name].dt.tz_localize(None)
    result = PandasCompare(
        *frames, **({"join_columns": rule["dimensions"]} if rule["dimensions"] else {"on_index": True})
    )
    print(
        len(result.intersect_rows) - result.count_matching_rows() + len(result.df1_unq_rows) + len(result.df2_unq_rows)
    )


if __name__ == "__main__":
    main()
