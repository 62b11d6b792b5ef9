"""duckdb_count.py FILE: counts the lines by the value of their first header."""

import sys

import duckdb

QUERY = """
    SELECT count(*), headers[1][2]
    FROM read_ndjson(?, columns = {headers: 'VARCHAR[][]'})
    GROUP BY 2
"""

duckdb.execute("SET enable_progress_bar = false")
# A bound parameter would make the module look for pandas and numpy first.
path = sys.argv[1].replace("'", "''")
for count, cause in duckdb.execute(QUERY.replace("?", f"'{path}'")).fetchall():
    print(count, cause)
