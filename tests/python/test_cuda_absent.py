"""The default build has no CUDA back end. tests/cuda has the tests of a build that does."""

import pytest

import lakesift
from lakesift.parquet import HybridScan


def test_asking_for_a_device_says_how_to_get_one(write):
    footer = write({"a": [1]}).read_bytes()
    with pytest.raises(lakesift.UnsupportedError, match="-DLAKESIFT_CUDA=ON"):
        HybridScan(footer, device="cuda")
    with pytest.raises(lakesift.InvalidArgumentError, match="there is no device 'gpu'"):
        HybridScan(footer, device="gpu")
    assert HybridScan(footer, device="cpu").all_row_groups() == [0]
