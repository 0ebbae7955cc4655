import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift

ROWS = 1_000_000
LIMIT = 8_000_000


@pytest.fixture(scope="module", params=[True, False], ids=["indexed", "unindexed"])
def large(request, tmp_path_factory):
    """One row group, several times the limit both in the file and decoded."""
    rng = np.random.default_rng(0)
    table = pa.table({f"c{i}": rng.integers(0, 2**62, ROWS) for i in range(6)})
    path = tmp_path_factory.mktemp("memory") / "large.parquet"
    pq.write_table(table, path, write_page_index=request.param)
    return lakesift.open(path), table


@pytest.mark.parametrize("where", [None, f"c0 > {2**61}"])
@pytest.mark.parametrize("limit", [LIMIT, 4 * LIMIT])
def test_a_row_group_larger_than_the_limit_streams(large, where, limit):
    table, full = large
    scan = table.scan(where=where, memory_limit=limit, threads=4)
    assert scan.to_arrow().equals(full.filter(pa.compute.field("c0") > 2**61) if where else full)
    assert scan.metrics.peak_memory <= limit


def test_top_n_keeps_the_limit(large):
    table, full = large
    scan = table.scan(order_by="c0", limit=20_000, memory_limit=2 * LIMIT)
    assert scan.to_arrow().equals(full.sort_by("c0")[:20_000])
    assert scan.metrics.peak_memory <= 2 * LIMIT


def test_a_full_sort_fits_or_says_so(large):
    table, full = large
    assert table.scan(["c1"], order_by="c0").to_arrow()["c1"] == full.sort_by("c0")["c1"]
    with pytest.raises(lakesift.OutOfMemoryError, match=r"sort keys.*raise memory_limit"):
        table.scan(order_by="c0", memory_limit=LIMIT).to_arrow()


def test_long_dictionary_entries_make_batches_smaller(write):
    text = pa.DictionaryArray.from_arrays(np.zeros(3000, np.int32), ["x" * 100_000])
    scan = lakesift.scan(write({"a": text}), strings="string", memory_limit=LIMIT)
    assert sum(len(batch) for batch in scan.batches()) == 3000
    assert scan.metrics.peak_memory <= LIMIT


def test_a_page_that_cannot_fit_is_an_error(write):
    path = write({"a": ["x" * 2 * LIMIT]})
    with pytest.raises(MemoryError, match=r"column a: one page or row needs 16\.0 MB.*8\.0 MB"):
        lakesift.scan(path, memory_limit=LIMIT).to_arrow()


def peak_of(scan):
    assert sum(map(len, scan.batches())) > 0
    return scan.metrics.peak_memory


def test_top_n_keeps_the_limit_when_dictionaries_hide_the_size_of_values(write):
    texts = pa.array(["x" * 4000 + str(i) for i in range(20)])
    path = write({"id": range(20_000), "s": texts.take([i % 20 for i in range(20_000)])})
    assert (
        peak_of(lakesift.scan(path, order_by="id DESC", limit=20_000, memory_limit="32MB")) < 32e6
    )
    best = lakesift.scan(path, ["id"], order_by="s", limit=3, memory_limit="32MB")
    assert best.to_arrow()["id"].to_pylist() == [0, 20, 40]


def test_top_n_keeps_the_limit_when_keys_tie_and_compress_well(write):
    path = write({"a": pa.repeat(0, 2_000_000), "b": pa.repeat(1, 2_000_000)}, row_group_size=10**7)
    assert peak_of(lakesift.scan(path, order_by="a, b DESC", limit=10, memory_limit="8MB")) < 8e6


def test_text_streams_within_the_limit(save):
    path = save("n,text\n" + "123456,some words in a row\n" * 1_000_000)
    assert peak_of(lakesift.scan(path, memory_limit="4MB")) < 4e6
    assert peak_of(lakesift.scan(path, order_by="n", limit=10, memory_limit="4MB")) < 4e6
    with pytest.raises(lakesift.OutOfMemoryError, match="memory_limit"):
        lakesift.scan(path, order_by="n", memory_limit="4MB").to_arrow()
