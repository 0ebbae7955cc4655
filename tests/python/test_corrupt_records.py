import gzip
import threading

import pyarrow as pa
import pytest

import lakesift

SAMPLE = "id,price,day,text\n1,1.5,2024-01-01,a\n2,2.5,2024-01-02,b\n"


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("3,1,2024-01-03", "expected 4 fields, found 3"),
        ("3,1,2024-01-03,c,", "expected 4 fields, found 5"),
        ("3.5,1,2024-01-03,c", "column id: '3.5' does not fit int64.*types or schema.*sample_rows"),
        ("007,1,2024-01-03,c", "'007' does not fit int64"),
        ("9223372036854775808,1,2024-01-03,c", "does not fit int64"),
        ("3,9007199254740993,2024-01-03,c", "does not fit double"),
        ('3,"1,234",2024-01-03,c', "does not fit double"),
        ("3,1,2024-01-03 10:00,c", "does not fit date32"),
        ("3,1,01/02/2024,c", "does not fit date32"),
        ("3,1,2023-02-29,c", "does not fit date32"),
        ('3,1,2024-01-03,"c', "a quote opens a field"),
        ('3,1,2024-01-03,"c"d', "a quote opens a field"),
    ],
)
def test_a_csv_record_past_the_sample_that_does_not_fit(save, record, reason):
    path = save(SAMPLE + record + '\n4,4,2024-01-04,"d"\n')
    table = lakesift.open(path, sample_rows=2)
    with pytest.raises(lakesift.BadDataError, match=rf"data\.csv: line 4: .*{reason}.*on_corrupt"):
        table.scan().to_arrow()
    seen = []
    assert table.scan(on_corrupt=seen.append).to_arrow()["id"].to_pylist() == [1, 2, 4]
    assert [(one.file, one.line, one.text) for one in seen] == [(str(path), 4, record)]
    scan = table.scan(on_corrupt="skip")
    with pytest.warns(
        lakesift.ScanWarning, match="skipped 1 corrupt record; the first is .* line 4"
    ):
        assert scan.count() == 3
    assert scan.metrics.corrupt_records == 1


@pytest.mark.parametrize(
    "record",
    [
        '{"id": 3',
        '{"id": 3} x',
        '{"id": 3}{"id": 3}',
        "[3]",
        '{"id": 3.5}',
        '{"id": "3"}',
        '{"id": 03}',
        '{"id": 3, "z": nul}',
        "{1e5: 3}",
    ],
)
def test_a_bad_json_line(save, record):
    seen = []
    scan = lakesift.scan(
        save(f'{{"id": 1}}\n\n{record}\n{{"id": 4}}', "a.jsonl"),
        sample_rows=1,
        on_corrupt=seen.append,
    )
    assert scan.to_arrow()["id"].to_pylist() == [1, 4]
    assert [(one.line, one.text) for one in seen] == [(3, record)]


def test_corrupt_json_at_the_start_of_a_table_can_be_skipped(save):
    seen = []
    files = [save('{"a":', "1.jsonl"), save('[INFO] start\n{"a": 1}', "2.jsonl")]
    assert lakesift.scan(files, on_corrupt=seen.append).to_arrow().to_pylist() == [{"a": 1}]
    assert [record.text for record in seen] == ['{"a":', "[INFO] start"]


def test_the_rows_before_a_compressed_files_damage_are_given(save):
    content = gzip.compress("".join(f"{i},x\n" for i in range(60_000)).encode())
    rows = []
    with pytest.raises(lakesift.BadDataError, match=r"line 59\d\d\d: the gzip data is cut short"):
        rows.extend(lakesift.scan(save(content[:-20])).rows())
    assert len(rows) > 59_000


def test_invalid_utf8_is_corrupt_and_its_bytes_are_kept(save):
    seen = []
    path = save("n,s\n1,é\n2,é\n".encode() + b"3,\xe9\n")
    assert len(lakesift.scan(path, on_corrupt=seen.append).to_arrow()) == 2
    assert seen[0].text.encode(errors="surrogateescape") == b"3,\xe9"
    assert "encoding" in seen[0].reason


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("order_by", [None, "n DESC"])
def test_they_come_in_source_order_with_true_lines_on_the_consumers_thread(save, threads, order_by):
    paths, expected = [], []
    for name in ("a.csv", "b.csv"):
        lines = ["Title", "n,text"]
        for i in range(20_000):
            if i % 997 == 500:
                expected.append((name, len(lines) + 1))
                lines.append("too few")
            lines += [f'{i},"two', 'lines"', ""] if i % 7 == 0 else [f"{i},one"]
        paths.append(save("\r\n".join(lines), name))
    seen = []

    def note(record):
        assert threading.current_thread() is threading.main_thread()
        seen.append((record.file[-5:], record.line))

    scan = lakesift.scan(
        paths, ["n"], order_by=order_by, threads=threads, memory_limit="8MB", on_corrupt=note
    )
    assert len(pa.table(scan)) == 40_000
    assert seen == expected
    seen.clear()
    for split in scan.splits(30_000):
        split.read().to_arrow()
    assert seen == expected


def test_only_needed_values_are_converted(save):
    table = lakesift.open(save(SAMPLE + "3,oops,2024-01-03,c\n"), sample_rows=2)
    assert len(table.scan(["id", "text"]).to_arrow()) == 3
    assert len(table.scan(where="id < 3").to_arrow()) == 2
    with pytest.raises(lakesift.BadDataError, match="oops"):
        table.scan(["id"], "id < 3 AND price > 0").to_arrow()
    assert len(table.take([1, 0])) == 2
    with pytest.raises(lakesift.BadDataError, match="line 4"):
        table.take([2])


def test_the_rows_before_one_are_given_and_a_limit_stops_short_of_it(save):
    table = lakesift.open(save(SAMPLE + "oops\n3,3,2024-01-03,c\n"))
    batches = table.scan().batches()
    assert len(next(batches)) == 2
    with pytest.raises(lakesift.BadDataError):
        next(batches)
    seen = []
    assert len(table.scan(limit=2).to_arrow()) == 2
    assert len(table.scan(limit=2, on_corrupt=seen.append).to_arrow()) == 2
    assert not seen
    assert table.scan(["_row"], on_corrupt=seen.append).to_arrow()[0].to_pylist() == [0, 1, 3]


def test_a_callbacks_exception_ends_the_run(save):
    with pytest.raises(ZeroDivisionError):
        lakesift.scan(save(SAMPLE + "oops\n"), on_corrupt=lambda record: 1 / 0).to_arrow()
    with pytest.raises(lakesift.InvalidArgumentError, match="on_corrupt"):
        lakesift.scan(save(SAMPLE), on_corrupt="ignore")


def test_a_value_that_does_not_fit_a_declared_type_is_corrupt(save):
    seen = []
    scan = lakesift.scan(
        save("a\n007\n300\n1.0\n1.5\n"), schema=pa.schema({"a": pa.int8()}), on_corrupt=seen.append
    )
    assert scan.to_arrow()["a"].to_pylist() == [7, 1]
    assert [record.text for record in seen] == ["300", "1.5"]
