"""The map and the stages of `explain --analyze`, the advice of `inspect`, and what `repr` shows."""

import os
import re
import subprocess
import sys
from html.parser import HTMLParser

import pyarrow as pa
import pyarrow.orc
import pytest

import lakesift


def section(text, title):
    """The lines under a title, as lists of their cells."""
    body = re.search(rf"^{title}.*\n((?:  .*\n)*)", text, re.M)[1]
    return [re.split(r"  +", line.strip()) for line in body.splitlines()]


def marks(scan, title="Files"):
    return {line[0]: line[1] for line in section(scan.explain(analyze=True), title)}


@pytest.mark.parametrize(
    ("query", "expected", "meaning"),
    [
        ({"where": "id = 5555"}, "ssss s█ss ssss ssss", "statistics"),
        ({"where": "token = '07919'"}, "█bbb bbbb bbbb bbbb", "bloom filters"),
        ({"where": "colour = 'green'"}, "dddd d█dd dddd dddd", "dictionaries"),
        ({"order_by": "id DESC", "limit": 1}, "cccc cccc cccc ccc█", "the top-N cut-off"),
    ],
)
def test_the_map_names_the_layer_that_skipped_each_row_group(events, query, expected, meaning):
    scan = lakesift.scan(events, threads=1, **query)
    assert marks(scan) == {f"part-{n}.parquet": part for n, part in enumerate(expected.split())}
    assert [expected.strip("█")[0], f"skipped by {meaning}"] in section(scan.explain(True), "Key")


def test_pages(events):
    # Rows 500 to 799 of a thousand are left by the index, and one of them passes.
    scan = lakesift.scan(events, ["text"], "id BETWEEN 5500 AND 5799 AND colour = 'green'")
    ((name, strip, pages),) = section(scan.explain(analyze=True), "Pages")
    assert (name, strip) == ("part-1.parquet #1", "i" * 24 + "░░█" + "░" * 12 + "i" * 9)
    counted = scan.metrics
    skipped = counted.pages_skipped_by_index + counted.pages_skipped_by_selection
    assert pages == f"{counted.pages_read} read, {skipped} skipped"
    top = lakesift.scan(events, order_by="id", limit=1, threads=1)
    assert marks(top, "Pages")["part-0.parquet #0"].startswith("█░")


def test_a_row_group_without_a_possible_page(write):
    path = write(
        {"a": [0, 0, 9, 9]}, max_rows_per_page=2, write_page_index=True, use_dictionary=False
    )
    assert marks(lakesift.scan(path, where="a = 5")) == {"data.parquet": "i"}


def test_the_bloom_filters_within_a_stripe(tmp_path):
    rows = pa.table({"a": [0, 100] * 1500 + [0, 50] * 500})
    pyarrow.orc.write_table(
        rows, tmp_path / "a.orc", row_index_stride=1000, bloom_filter_columns=[1]
    )
    assert marks(lakesift.scan(tmp_path, where="a = 50"), "Pages") == {
        "a.orc #0": "b" * 36 + "█" * 12
    }


def test_partitions_limits_splits_and_long_listings(write, tmp_path, events):
    for day in range(100, 200):
        write({"a": [day]}, f"day={day}/0.parquet")
    scan = lakesift.open(tmp_path).scan(where="day >= 150 AND a > 151", limit=1)
    assert section(scan.explain(analyze=True), "Files") == [
        ["day=100/0.parquet …", "p", "50 files"],
        ["day=150/0.parquet …", "s", "2 files"],
        ["day=152/0.parquet", "█", "1 of 1 row group read"],
        ["day=153/0.parquet …", "·", "47 files"],
    ]
    assert marks(lakesift.scan(events).splits(1)[6].read()) == {"part-1.parquet": "█"}


@pytest.mark.parametrize(
    ("query", "stages"),
    [
        ({"where": "noise < 10"}, "open prune filter decode"),
        ({"order_by": "noise", "limit": 3}, "open prune rank decode"),
    ],
)
def test_stages_add_up_and_tracing_changes_no_figure(events, query, stages):
    scan = lakesift.scan(events, threads=1, **query)
    scan.to_arrow()  # The table keeps the footers.
    scan.to_arrow()
    plain = scan.metrics
    _, *lines = section(scan.explain(analyze=True), "Stages")
    assert vars(scan.metrics) | {"peak_memory": 0} == vars(plain) | {"peak_memory": 0}
    assert [line[0] for line in lines] == stages.split()

    def total(cell):
        sizes = (line[cell].split() for line in lines)
        return sum(float(number) * {"B": 1, "kB": 1e3, "MB": 1e6}[unit] for number, unit in sizes)

    assert total(2) == pytest.approx(plain.bytes_read, rel=0.05)
    assert total(3) == pytest.approx(plain.bytes_decompressed, rel=0.05)


def test_text_and_streams(save):
    scan = lakesift.scan(save("a\n" + "1\n" * 10), where="a = 1")
    assert [line[0] for line in section(scan.explain(True), "Stages")[1:]] == [
        "open",
        "cut",
        "convert",
    ]
    assert marks(scan) == {"data.csv": "█"}
    assert list(marks(lakesift.scan(pa.table({"a": [1]}))).values()) == ["█"]


def advice(path):
    shown = subprocess.check_output([sys.executable, "-m", "lakesift", "inspect", path], text=True)
    return re.findall(r"^  (\S.*)", shown.split("\n\n")[-1], re.M)


def test_advice_for_parquet(write):
    rows = {
        "id": range(4000),
        "key": [i * 7919 % 4001 for i in range(4000)],
        "kind": ["a", "b"] * 2000,
    }
    good = {
        "row_group_size": 1000,
        "write_page_index": True,
        "bloom_filter_options": {"key": {"ndv": 1000}},
    }
    assert advice(write(rows, **good)) == []
    assert advice(write(rows, row_group_size=1000)) == [
        "no page index for id, key, kind",
        "no bloom filter for key",
    ]
    assert advice(write(rows, **good, compression={"kind": "gzip"})) == ["a slow codec for kind"]
    assert advice(write(rows, **good, write_statistics=["id", "kind"])) == ["no statistics for key"]
    assert advice(write(rows, **good | {"row_group_size": 100})) == [
        "tiny row groups, of 100 rows on average"
    ]
    huge = write({"a": pa.repeat(1.0, 3_000_000)}, row_group_size=3_000_000, write_page_index=True)
    assert [finding.partition(" and")[0] for finding in advice(huge)] == [
        "huge row groups, of up to 3,000,000 rows"
    ]


def test_advice_for_orc(tmp_path):
    path, rows = tmp_path / "a.orc", pa.table({"key": [3, 1, 2], "f": [1.0, 2.0, 3.0]})
    pyarrow.orc.write_table(rows, path, compression="zlib")
    assert advice(path) == ["no bloom filter for key", "a slow codec"]
    pyarrow.orc.write_table(rows, path, compression="zstd", bloom_filter_columns=[1])
    assert advice(path) == []


def test_repr(events, write, save, tmp_path):
    table = lakesift.open(events)
    first, *columns = repr(table).splitlines()
    assert re.search(
        r"part-0.parquet' and 3 more\): 4 files, about 1[56],\d+ rows, [\d,]+ bytes", first
    )
    assert [line.split()[:2] for line in columns[:2]] == [["id", "int64"], ["token", "string"]]
    assert "filter    id > 5" in repr(table.scan(where="id > ?", params=[5]))
    assert repr(lakesift.open(write({f"c{n}": [n] for n in range(99)}))).endswith("and 79 more")
    assert "cannot be read" in repr(lakesift.open(save("PAR1 and no more", "bad.parquet")))

    os.mkfifo(tmp_path / "pipe")
    writer = os.open(tmp_path / "pipe", os.O_RDWR)  # It never writes, so a read would hang.
    assert repr(lakesift.open(tmp_path / "pipe")).endswith("can be read once")
    os.close(writer)


def test_html_is_escaped(write):
    name = "<script>alert(1)</script>&\x1b"
    table = lakesift.open(write({name: [{"<i>": 1}], "s": ["x"]}, "<img src=x>.parquet"))

    class Page(HTMLParser):
        tags, text = frozenset(), ""

        def handle_starttag(self, tag, attributes):
            self.tags |= {tag}

        def handle_data(self, data):
            self.text += data

    for shown in (table, table.scan(where="s = ?", params=["<b>"])):
        page = Page()
        page.feed(shown._repr_html_())
        assert page.tags == {"div", "strong", "pre", "table", "thead", "tbody", "tr", "th", "td"}
        assert all(part in page.text for part in (name[:-1], "<img src=x>", "<i>"))
        assert "\x1b" not in page.text + repr(shown)


def test_a_notebook_shows_the_rows_of_summaries_and_limited_scans(events):
    table = lakesift.open(events)
    assert "green" in table.scan().summarize("count(*)", by="colour")._repr_html_()
    assert "(the first 20 rows" in table.scan().summarize("count(*)", by="id")._repr_html_()
    assert "&lt;b&gt;" in table.scan(["'<b>' AS tag"], limit=1)._repr_html_()
    assert "row 0 of" not in table.scan()._repr_html_()
    once = lakesift.scan(table.head().to_reader(), limit=1)
    assert "row 0 of" not in once._repr_html_()
    assert once.count() == 1
