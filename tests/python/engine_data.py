"""One awkward table for the tests of all adapters, and seeded choices of what to filter it by."""

import datetime as dt
import os
import random
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq

import lakesift

SEEDS = range(int(os.environ.get("LAKESIFT_SEEDS", 3)))
ROWS = 600
NAN, INF = float("nan"), float("inf")
ODD_NAME = 'o\'dd "na.me" ?'

# An hour that Oslo's clocks showed twice.
OSLO = ZoneInfo("Europe/Oslo")
MOMENTS = [dt.datetime(2024, 10, 27, 0, 30) + dt.timedelta(minutes=30 * n) for n in range(-2, 4)]
INSTANTS = [moment.replace(tzinfo=dt.timezone.utc) for moment in MOMENTS]

# Each column's type, and the values that it and its filters draw from.
COLUMNS = {
    "tiny": (pa.int8(), [-128, -1, 0, 1, 5, 127]),
    "big": (pa.int64(), [-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 1]),
    "unsigned": (pa.uint64(), [0, 1, 2**63, 2**64 - 1]),
    "single": (pa.float32(), [NAN, -INF, -0.0, 0.0, 0.1, 1.5, INF]),
    "real": (pa.float64(), [NAN, -INF, -0.0, 0.0, 0.1, 1.5, INF]),
    "price": (pa.decimal128(9, 2), [Decimal(text) for text in ("-1.00", "0.05", "0.10", "7.00")]),
    "text": (pa.string(), ["", "a", "A", "ab", "a%", "a.b", "é", "İ", "x' OR 1=1 --", "?"]),
    ODD_NAME: (pa.int32(), [1, 2, 3]),
    "colour": (pa.dictionary(pa.int32(), pa.string()), ["red", "Red", "blue"]),
    "blob": (pa.binary(), [b"", b"a", b"\x00", b"\xff"]),
    "flag": (pa.bool_(), [True, False]),
    "day": (pa.date32(), [dt.date(1969, 12, 31), dt.date(2024, 10, 26), dt.date(2024, 10, 27)]),
    "wall": (pa.timestamp("ms"), MOMENTS),
    "zoned": (pa.timestamp("us", "Europe/Oslo"), INSTANTS),
}
NANOS = [-1001, -1000, -1, 0, 1, 999, 1000, 1001]


def awkward_table():
    rng = random.Random(0)

    def draw(values):
        return [rng.choice([*values, None]) for _ in range(ROWS)]

    columns = {name: pa.array(draw(values), kind) for name, (kind, values) in COLUMNS.items()}
    place = [{"x": x, "y": 1} for x in (1, 2, None)]
    return pa.table(
        {
            "id": range(ROWS),
            **columns,
            "nanos": pa.array(draw(NANOS), pa.timestamp("ns")),
            "place": draw(place),
        }
    )


def write_awkward(folder):
    """Small row groups and pages, so that wrong bounds would lose rows."""
    table = awkward_table()
    for part in range(2):
        pq.write_table(
            table.slice(part * ROWS // 2, ROWS // 2),
            folder / f"part-{part}.parquet",
            row_group_size=100,
            max_rows_per_page=3,
            write_page_index=True,
        )
    return folder


def watch_scans(monkeypatch):
    """A list that gathers every scan that is streamed from now on."""
    scans, batches = [], lakesift.Scan.batches
    monkeypatch.setattr(lakesift.Scan, "batches", lambda self: scans.append(self) or batches(self))
    return scans
