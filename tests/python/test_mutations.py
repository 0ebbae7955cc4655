"""The fuzz targets, on seeded mutations of valid inputs."""

import os
import resource
import subprocess

import pytest

from fuzz_seeds import MAKERS, write_seeds
from programs import BUILD, FINDING_LEAKS, SANITIZED

SEEDS = 12
MUTATIONS = int(os.environ.get("LAKESIFT_SEEDS", "60"))


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))


def count_taken(target, mutations, paths):
    """How many of the files, and of their mutations, were read without an error."""
    command = [BUILD / "tests/fuzz/lakesift_mutate", target, str(mutations), *paths]
    result = subprocess.run(
        command,
        capture_output=True,
        errors="replace",
        timeout=mutations + 30,
        preexec_fn=cap_memory,
        env=FINDING_LEAKS,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return tuple(map(int, result.stdout.split()))


@pytest.mark.parametrize("target", MAKERS)
def test_mutations_are_read_or_refused(target, tmp_path):
    seeds, mutations = count_taken(target, MUTATIONS, write_seeds(target, tmp_path, SEEDS))
    assert seeds == SEEDS
    assert 0 < mutations < SEEDS * MUTATIONS
