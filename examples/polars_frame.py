"""Counts the failures of the sample logs by country, in Polars: python polars_frame.py FOLDER"""

import sys

import polars as pl

from lakesift.polars import scan_lakesift

failures = scan_lakesift(sys.argv[1]).filter(pl.col("status") >= 500).group_by("country").len()
for country, count in failures.sort("country").collect().iter_rows():
    print(country, count)
