"""Makes a week of sample web logs, a Parquet file a day: python make_logs.py FOLDER [ROWS]."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

PAGES = ["home", "search", "item", "cart", "help"]


def day_of_logs(day: int, rows: int) -> pa.Table:
    rng = np.random.default_rng(day)
    midnight = np.datetime64("2025-03-01", "ms") + np.timedelta64(day, "D")
    page = rng.choice(PAGES, rows, p=[0.3, 0.25, 0.3, 0.05, 0.1])
    number = rng.integers(0, 100_000, rows).astype(str)
    return pa.table(
        {
            "ts": midnight + np.sort(rng.integers(0, 86_400_000, rows)).astype("timedelta64[ms]"),
            "status": rng.choice(
                [200, 304, 404, 500, 503], rows, p=[0.9, 0.06, 0.03, 0.007, 0.003]
            ),
            "url": pc.binary_join_element_wise("https://shop.example", page, number, "/"),
            "country": rng.choice(["US", "IN", "BR", "DE", "NZ", "IE"], rows),
            "latency_ms": rng.lognormal(4, 1, rows).astype(np.int32),
        }
    )


def main(folder: Path, rows: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for day in range(7):
        pq.write_table(
            day_of_logs(day, rows),
            folder / f"day-{day + 1}.parquet",
            compression="zstd",
            row_group_size=100_000,
            max_rows_per_page=5_000,
            write_page_index=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 300_000)
