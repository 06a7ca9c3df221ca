"""Two SQLite databases whose agreement a test controls, and a project that checks them."""

import sqlite3
from contextlib import closing

SQL = "SELECT region, SUM(amount) total FROM orders WHERE day = '${DATE}' OR day IS NULL GROUP BY region"


class Shop:
    def __init__(self, folder, receiver_url):
        self.paths = {name: folder / f"{name}.db" for name in ("orders", "warehouse")}
        self.receiver_url = receiver_url
        for name in self.paths:
            self.execute(name, "CREATE TABLE orders (day TEXT, region TEXT, amount INTEGER)")
            self.execute(name, "INSERT INTO orders VALUES (NULL, 'east', 10), (NULL, 'west', 20)")

    def execute(self, name, sql, *parameters):
        with closing(sqlite3.connect(self.paths[name])) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(sql, parameters)

    def spoil(self, day=None):
        """Makes the warehouse differ on that day, or on every day."""
        self.execute("warehouse", "INSERT INTO orders VALUES (?, 'east', 1)", day)

    def mend(self, day=None):
        self.execute("warehouse", "DELETE FROM orders WHERE amount = 1 AND (? IS NULL OR day = ?)", day, day)

    def rule(self, sql=SQL, **fields):
        queries = {"source": {"use": "orders", "sql": sql}, "target": {"use": "warehouse", "sql": sql}}
        return {**queries, "dimensions": ["region"], "metrics": ["total"], "alert": {"to": ["hook"]}, **fields}

    def project(self, **sections):
        """The sources, the HTTP destination `hook`, and whatever else is given."""
        sources = {name: {"engine": "sqlite", "path": str(path)} for name, path in self.paths.items()}
        hook = {"hook": {"type": "http", "url": f"{self.receiver_url}/hook"}}
        return {
            **sections,
            "sources": sources | sections.get("sources", {}),
            "destinations": hook | sections.get("destinations", {}),
        }
