"""Damage to files, which must give valid Arrow or an error."""

import lakesift


def count_refusals(rng, path, read, trials=60):
    """Alters some bytes of the file anew for each call of `read`, and then puts them back."""
    good, refused = path.read_bytes(), 0
    for _ in range(trials):
        data = bytearray(good)
        for _ in range(rng.choice([1, 2, 30])):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        path.write_bytes(data)
        try:
            read()
        except lakesift.OutOfMemoryError:
            raise
        except lakesift.Error:
            refused += 1
    path.write_bytes(good)
    return refused


def read_all_and_some(path):
    table = lakesift.open(path)
    for where in (None, "_row IN (3, 77, 140) AND c0 IS NOT NULL"):
        table.scan(where=where, memory_limit="256MB", limit=10**5).to_arrow().validate(full=True)
