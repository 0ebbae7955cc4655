"""Ordinary types have quick readers of their own, which must agree with the general ones."""

import gzip
import json
import random
from datetime import datetime, timedelta

import pyarrow as pa
import pytest

import lakesift

ORDINARY = pa.schema(
    {
        "n": pa.int64(),
        "x": pa.float64(),
        "b": pa.bool_(),
        "s": pa.string(),
        "day": pa.date32(),
        "at": pa.timestamp("us"),
        "tags": pa.list_(pa.string()),
        "geo": pa.struct({"lat": pa.float64(), "ids": pa.list_(pa.int64())}),
    }
)
WORDS = ["", "plain", 'q"\\/\b\f\n\r\t', "é€😀", "x" * 70, "\x7f\x01"]
SPLINTERS = [
    *(b'"', b"\\", b"{", b"}", b"[", b"]", b",", b":", b" ", b"\t", b"\0", b"\x1f", b"\xff"),
    *(b"0", b"-", b".", b"e", b"E+", b"e999", b"9" * 20, b"null", b"true", b"NaN", b"\xc3"),
    *(b"\\u", b"\\u0041", b"\\ud83d", b"\\ude00", b'"n":1,', b'"new":[{}],', b'"\\u006e":2,'),
]


def random_record(rng):
    moment = datetime(2000, 1, 1) + timedelta(microseconds=rng.randrange(10**15))
    values = {
        "n": rng.choice([0, -1, 2**63 - 1, -(2**63), rng.randrange(10 ** rng.randrange(1, 19))]),
        "x": rng.choice([-0.0, 3, 1e-320, 1.5e300, rng.random(), round(rng.random(), 2)]),
        "b": rng.random() < 0.5,
        "s": rng.choice(WORDS),
        "day": str(moment.date()),
        "at": moment.isoformat(rng.choice("T ")),
        "tags": rng.choices([*WORDS, None], k=rng.randrange(3)),
        "geo": {"lat": rng.random(), "ids": [1, None, 3][: rng.randrange(4)]},
    }
    kept = [(k, v if rng.random() < 0.9 else None) for k, v in values.items() if rng.random() < 0.9]
    if rng.random() < 0.2:
        rng.shuffle(kept)
    spaces = rng.choice([(",", ":"), (", ", ": "), (" ,", " :")])
    return json.dumps(dict(kept), ensure_ascii=rng.random() < 0.5, separators=spaces).encode()


def damaged(rng, text, splinters):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice([text[:0], *splinters]) + text[at + rng.randrange(3) :]


def outcome(path, columns, **options):
    corrupt = []
    rows = lakesift.scan(path, columns, on_corrupt=corrupt.append, **options).to_arrow()
    return rows, [(record.line, record.reason) for record in corrupt]


def spelled(column):
    """Tells -0.0 from 0.0, takes NaN for NaN, and has room for any year."""
    is_temporal = pa.types.is_temporal(column.type)
    return list(map(repr, (column.cast(pa.string()) if is_temporal else column).to_pylist()))


@pytest.mark.filterwarnings("ignore::lakesift.ScanWarning")
@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_json_records_read_alike_by_both_rules(save, seed, is_declared):
    rng = random.Random(seed)
    lines = [random_record(rng) for _ in range(6000)]
    lines[500:] = [damaged(rng, t, SPLINTERS) if rng.random() < 0.35 else t for t in lines[500:]]
    path = save(b'{"rare":1}\n' + b"\n".join(lines), "data.jsonl")
    types = {field.name: field.type for field in ORDINARY if is_declared} | {"rare": pa.int8()}
    options = {"types": types, "sample_rows": 500, "encoding": "utf-8"}
    for columns in (ORDINARY.names, rng.sample(ORDINARY.names, 2)):
        quick, quick_corrupt = outcome(path, columns, **options)
        # One column of another type sends the whole record through the general rules.
        general, general_corrupt = outcome(path, [*columns, "rare"], **options)
        assert quick.schema.types == [ORDINARY.field(name).type for name in columns]
        assert quick_corrupt == general_corrupt
        assert 500 < len(quick_corrupt) < 2000
        assert [spelled(quick[name]) for name in columns] == [spelled(general[n]) for n in columns]


DATE_FORMS = {
    "dmy": ["%d/%m/%Y", "%-d.%-m.%Y", "%d-%m-%y", "%d-%b-%y", "%-d %b %Y"],
    "mdy": ["%-m/%-d/%y", "%m/%d/%Y", "%b %-d, %Y"],
    "ymd": ["%Y/%m/%d", "%Y.%-m.%-d"],
}
CLOCK_FORMS = ["%H:%M:%S", "%-I:%M:%S %p", "%-H:%M:%S.000", "%H:%M:%S.%f"]


def written_moments(rng, order, clocks):
    moments = [
        datetime(1969, 1, 1) + timedelta(seconds=rng.randrange(3 * 10**9)) for _ in range(5000)
    ]
    forms = (rng.choice(DATE_FORMS[order]) + rng.choice(clocks) for _ in moments)
    return moments, list(map(datetime.strftime, moments, forms))


@pytest.mark.parametrize("order", DATE_FORMS)
@pytest.mark.parametrize("has_clock", [False, True])
def test_written_dates_read_alike_by_both_rules(save, order, has_clock):
    rng = random.Random(0)
    moments, texts = written_moments(
        rng, order, [f" {c}" for c in CLOCK_FORMS] if has_clock else [""]
    )
    kind = pa.timestamp("us") if has_clock else pa.date32()

    def read(texts, **options):
        path = save("t;n\n" + "".join(f"{text};1\n" for text in texts), "data.csv")
        options |= {"delimiter": ";", "header": True, "date_order": order, "types": {"t": kind}}
        rows, corrupt = outcome(path, ["t"], **options)
        return rows["t"].to_pylist(), [line for line, _ in corrupt]

    assert read(texts) == ([m if has_clock else m.date() for m in moments], [])
    texts = [damaged(rng, text, [*"0123456789/.-: ,", "Mar", " am", "13"]) for text in texts]
    quick = read(texts)
    assert len(quick[0]) > 100 < len(quick[1])
    # A null that could be a number turns the quick readers off.
    assert quick == read(texts, null_values=["", "-999"])


def test_a_gzip_header_may_be_longer_than_a_read(save):
    member = gzip.compress(b"n\n1\n", mtime=0)
    named = member[:3] + b"\x08" + member[4:10] + b"x" * 3_000_000 + b"\0" + member[10:]
    path = save(named + gzip.compress(b"2\n"), "data.csv.gz")
    assert lakesift.scan(path).to_arrow()["n"].to_pylist() == [1, 2]
