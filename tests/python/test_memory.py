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
