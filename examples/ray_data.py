"""Finds the slowest failures of the sample logs on a Ray cluster: python ray_data.py FOLDER"""

import sys

from lakesift.ray import read_lakesift


def main(folder: str) -> None:
    slowest = read_lakesift(
        folder,
        columns=["latency_ms", "url"],
        where="status >= ? AND url LIKE ?",
        params=[500, "%cart%"],
        order_by="latency_ms DESC",
        limit=5,
    )
    for row in slowest.take_all():
        print(row["latency_ms"], row["url"])


if __name__ == "__main__":
    main(sys.argv[1])
