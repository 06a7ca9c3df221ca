"""Compares pairs of queries in turn with datacompy, on one connection a side. Prints those that differ."""

import json
import sys
from pathlib import Path

from datacompy import PandasCompare
from with_datacompy import connect, read

given = json.loads(Path(sys.argv[1]).read_text())
connections = {side: connect(source) for side, source in given["sources"].items()}
differing = []
for number, name in enumerate(given["names"]):
    frames = [read(connection, given["queries"][side][number]) for side, connection in connections.items()]
    if not PandasCompare(*frames, on_index=True, rel_tol=1e-9).matches():
        differing.append(name)
print(json.dumps(differing))
