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
CLOCKS = ["00:00:00", "03:04:05.5", "23:59:59.999999"]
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


def extreme_table():
    """Values at which arithmetic, text functions and calendars of two engines might part."""
    rng = random.Random(0)
    days = ["1969-12-31", "2020-12-31", "2021-01-03", "2024-02-29", "2024-12-30", "1000-01-01"]
    moments = [dt.datetime.fromisoformat(f"{day} {time}") for day in days for time in CLOCKS]
    micros = [pa.scalar(moment).value for moment in moments]
    columns = {
        "tiny": (pa.int8(), [-128, -127, -65, -64, -7, -1, 0, 1, 5, 63, 64, 126, 127]),
        "byte": (pa.uint8(), [0, 1, 5, 127, 128, 255]),
        "int": (pa.int32(), [-(2**31), -9, -1, 0, 3, 9, 46341, 2**31 - 1]),
        "big": COLUMNS["big"],
        "unsigned": COLUMNS["unsigned"],
        "single": COLUMNS["single"],
        "real": (pa.float64(), [*COLUMNS["real"][1], -2.5, 1e308, 5e-324]),
        "text": (
            pa.string(),
            [*COLUMNS["text"][1], "ß", "ΑΣ", "\u212a", "a\n", "aaa", " b ", "e\u0301x"],
        ),
        "flag": COLUMNS["flag"],
        "wall": (pa.timestamp("us"), [*micros, -(2**63) + 1, 2**63 - 1]),
        "utc": (pa.timestamp("ms", "UTC"), [ticks // 1000 for ticks in micros]),
        "nanos": (pa.timestamp("ns"), [*NANOS, 10**18]),
        "day": (pa.date32(), [*(ticks // 86_400_000_000 for ticks in micros), 2**31 - 1]),
        "tags": (pa.list_(pa.string()), [[], ["a"], ["b", None], ["b", "a"]]),
    }
    drawn = {
        name: pa.array([rng.choice([*values, None]) for _ in range(ROWS)], kind)
        for name, (kind, values) in columns.items()
    }
    return pa.table({"id": range(ROWS), **drawn})


def write_awkward(folder, make_table=awkward_table):
    """Small row groups and pages, so that wrong bounds would lose rows."""
    table = make_table()
    for part in range(2):
        pq.write_table(
            table.slice(part * ROWS // 2, ROWS // 2),
            folder / f"part-{part}.parquet",
            row_group_size=100,
            max_rows_per_page=3,
            write_page_index=True,
        )
    return folder


def watch_scans(monkeypatch, method="batches"):
    """A list that gathers every scan that is streamed from now on."""
    scans, stream = [], getattr(lakesift.Scan, method)
    monkeypatch.setattr(
        lakesift.Scan, method, lambda self, *more: scans.append(self) or stream(self, *more)
    )
    return scans
