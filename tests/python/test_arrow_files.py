"""Arrow IPC, against pyarrow's writer and reader."""

import random
import subprocess

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lakesift
from random_data import random_table
from test_cli import NATIVE, PACKAGED


def write_ipc(path, table, stream=False, rows=None, **options):
    new = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new(str(path), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return path


def read(path, **options):
    table = lakesift.scan(path, **options).to_arrow()
    table.validate(full=True)
    return table


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_read_back(seed, tmp_path):
    rng = random.Random(seed)
    table = random_table(rng, 300).slice(rng.randrange(9))
    path = write_ipc(
        tmp_path / "data",
        table,
        stream=seed % 2,
        rows=rng.choice([7, 100, None]),
        compression=rng.choice([None, "lz4", "zstd"]),
    )
    positions = [rng.randrange(len(table)) for _ in range(20)]
    found = read(path, batch_rows=rng.choice([13, None]))
    assert found.schema == table.schema
    expected = str(lakesift.scan(table).to_arrow().to_pylist())
    assert str(found.to_pylist()) == expected
    taken = lakesift.open(path).take(positions)
    assert str(taken.to_pylist()) == str([found.slice(i, 1).to_pylist()[0] for i in positions])


LONG = "longer than a view holds"
LAYOUTS = [
    pa.array(["a", None, LONG], pa.string_view()),
    pa.array([b"", LONG.encode(), None], pa.large_binary()),
    pa.array([[1, None], None, []], pa.large_list(pa.int8())),
    pa.ListViewArray.from_arrays([2, 0, 1], [1, 3, 2], pa.array(["x", "y", LONG])),
    pa.array([[1, 2], None, [3, None]], pa.list_(pa.int16(), 2)),
    pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int32())),
    pa.array([(1, -2, 3), None, (0, 0, 0)], pa.month_day_nano_interval()),
    pa.DictionaryArray.from_arrays(pa.array([1, None, 0], pa.uint8()), ["a", None]),
    pa.DictionaryArray.from_arrays([1, 0, 1], [[1], [2, 3]]),
    pa.StructArray.from_arrays([pa.array(["a", "b", "a"]).dictionary_encode()], ["d"]),
    pc.run_end_encode(pa.array(["a", "a", None])),
    pa.UnionArray.from_sparse(pa.array([0, 1, 0], "i1"), [pa.array([1, 2, 3]), pa.array("abc")]),
    pa.UnionArray.from_dense(
        pa.array([7, 3, 7], "i1"),
        pa.array([0, 0, 1], "i4"),
        [pa.array([1, None]), pa.array(["a"])],
        type_codes=[7, 3],
    ),
    pa.nulls(3),
]


@pytest.mark.parametrize("values", LAYOUTS, ids=lambda values: str(values.type)[:24])
def test_every_layout(values, tmp_path):
    table = pa.table({"x": values, "after": [1, 2, 3]})
    path = write_ipc(tmp_path / "data.arrow", table, compression="zstd")
    assert read(path).to_pylist() == table.to_pylist()
    assert read(path, where="after = 2").to_pylist() == table.to_pylist()[1:2]


@pytest.mark.parametrize("deltas", [True, False])
def test_dictionaries_that_change_along_a_stream(deltas, tmp_path):
    entries = [["a"], ["a", "b"], ["a", "b", "c"], ["z"], ["z", "y"]]
    batches = [
        pa.record_batch({"d": pa.DictionaryArray.from_arrays([len(e) - 1], e)}) for e in entries
    ]
    path = write_ipc(
        tmp_path / "data", pa.Table.from_batches(batches), True, emit_dictionary_deltas=deltas
    )
    table = lakesift.open(path)
    assert table.scan().to_arrow()["d"].to_pylist() == list("abczy")
    assert [table.take([row])["d"][0].as_py() for row in (4, 1, 2, 0)] == list("ybca")


def test_take_reads_one_batch_of_one_column(tmp_path):
    table = pa.table({"a": range(100_000), "b": range(100_000)})
    path = write_ipc(tmp_path / "data.feather", table, rows=1000)
    scan = lakesift.scan(path, ["a"], offset=54_321, limit=1)
    assert list(scan.rows()) == [{"a": 54_321}]
    assert scan.metrics.bytes_read < 10 * 8000


def test_what_polars_and_we_write(tmp_path):
    frame = pl.DataFrame(
        {"s": ["a", LONG, None], "c": pl.Series(list("xyx"), dtype=pl.Categorical)}
    )
    frame.write_ipc(tmp_path / "a.ipc", compression="lz4")
    lakesift.scan(tmp_path / "a.ipc").write(tmp_path / "b.arrow", compression="zstd")
    assert read(tmp_path / "b.arrow").to_pylist() == frame.to_dicts()
    stream = subprocess.check_output([*PACKAGED, "scan", tmp_path / "b.arrow", "-f", "arrow"])
    assert subprocess.check_output([*NATIVE, "count", "-", "-w", "c = 'x'"], input=stream) == b"2\n"


@pytest.mark.parametrize("stream", [False, True])
def test_a_file_that_is_cut_short_or_joined_to_another_is_refused(stream, tmp_path, save):
    whole = write_ipc(tmp_path / "data", pa.table({"a": range(1000)}), stream).read_bytes()
    with pytest.raises(lakesift.BadDataError, match="cut short"):
        read(save(whole[:4000], "cut"))
    if stream:
        with pytest.raises(lakesift.BadDataError, match="more follows the end"):
            read(save(whole * 2, "twice"))
