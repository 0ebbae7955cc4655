"""Counts the failures of the sample logs by country, in DuckDB: python duckdb_query.py FOLDER"""

import sys

import duckdb

from lakesift.duckdb import read_lakesift

logs = read_lakesift(sys.argv[1])
query = "SELECT country, count(*) FROM logs WHERE status >= ? GROUP BY country ORDER BY country"
for country, count in duckdb.execute(query, [500]).fetchall():
    print(country, count)
