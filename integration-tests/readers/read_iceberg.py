"""Reads Iceberg tables with pyiceberg, for the tests.

Each line of input is a table's folder or metadata file, a row filter and any KEY=VALUE properties, between
tabs. The reply is one line of JSON: the rows without their nulls, as Spark's toJSON gives them.
"""

import json
import sys

from pyiceberg.table import StaticTable


def plain(value):
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items() if item is not None and name != "_ferrodoop_key"}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value


def text(value):
    return value.strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "Z" if hasattr(value, "strftime") else float(value)


for line in sys.stdin:
    location, row_filter, *pairs = line.rstrip("\n").split("\t")
    table = StaticTable.from_metadata(location, dict(pair.split("=", 1) for pair in pairs))
    rows = table.scan(row_filter=row_filter).to_arrow().to_pylist()
    print(json.dumps({"rows": plain(rows)}, default=text), flush=True)
