"""That each layer really skips, and that it can be switched off, as the metrics show."""

import random

import pytest

import lakesift

LAYERS = {"statistics", "bloom", "dictionary", "pages"}


def metrics(source, expected_rows, **options):
    scan = lakesift.scan(source, **options)
    assert len(scan.to_arrow()) == scan.metrics.rows == expected_rows
    return scan.metrics


@pytest.mark.parametrize(
    ("layer", "where"),
    [
        ("statistics", "id = 5555"),
        ("bloom", "token = '07919'"),
        ("dictionary", "colour = 'green'"),
        ("pages", "id = 5555"),
    ],
)
def test_each_layer_skips_row_groups_alone(events, layer, where):
    counter = f"row_groups_skipped_by_{layer}"
    on = metrics(events, 1, where=where, pruning={layer})
    assert (getattr(on, counter), on.row_groups_read) == (15, 1)
    assert getattr(metrics(events, 1, where=where, pruning=LAYERS - {layer}), counter) == 0
    off = metrics(events, 1, where=where, pruning=False)
    assert off.row_groups_read == 16
    assert on.pages_read < off.pages_read / 5


def test_statistics_skip_whole_files(events):
    found = metrics(events, 1, where="id = 5555")
    assert (found.files_read, found.files_skipped_by_statistics) == (1, 3)


def test_layers_see_through_or_not_and_casts(events):
    assert metrics(events, 2, where="token = '07919' OR token = '15838'").row_groups_read == 1
    assert metrics(events, 3, where="NOT (id >= 3)").row_groups_read == 1
    assert metrics(events, 1, where="CAST(id AS DOUBLE) = 17").row_groups_read == 1
    assert metrics(events, 2, where="id = 3 OR place.x = 9999").pages_read <= 16


def test_the_page_index_skips_pages(events):
    found = metrics(events, 1, columns=["text"], where="id = 5555")
    assert (found.pages_read, found.pages_skipped_by_index) == (2, 18)
    found = metrics(events, 1, columns=["text"], where="id = 5555", pruning={"statistics"})
    assert (found.pages_read, found.pages_skipped_by_selection) == (11, 9)


def test_pages_are_skipped_by_their_headers_without_an_index(write):
    path = write(
        {"a": range(10_000), "b": range(10_000)}, max_rows_per_page=100, use_dictionary=False
    )
    found = metrics(path, 1, columns=["b"], where="a = 9999")
    assert (found.pages_read, found.pages_skipped_by_selection) == (101, 99)


def test_a_struct_field_reads_only_its_leaf(events):
    assert metrics(events, 16_000, columns=["place.x"]).pages_read == 160
    assert metrics(events, 16_000, columns=["place"]).pages_read == 320


def test_a_page_is_decompressed_only_as_far_as_needed(write):
    path = write(
        {"a": range(200_000)},
        compression="zstd",
        use_dictionary=False,
        max_rows_per_page=10**6,
        data_page_size=10**7,
    )
    assert metrics(path, 10, limit=10).bytes_decompressed < 200_000


def test_count_decodes_only_what_metadata_leaves_in_doubt(events):
    for where, count, pages in [
        (None, 16_000, 0),
        ("id >= 4000", 12_000, 0),
        ("id >= 4250", 11_750, 1),
    ]:
        scan = lakesift.scan(events, where=where)
        assert (scan.count(), scan.metrics.pages_read) == (count, pages)


@pytest.mark.parametrize("where", [None, "noise > 100"])
def test_a_limit_stops_reading(events, where):
    found = metrics(events, 5, where=where, limit=5, threads=4)
    assert (found.files_read, found.row_groups_read) == (1, 1)


def test_top_n_reads_the_best_pages_and_only_the_winners_payload(events):
    found = metrics(events, 5, order_by="id DESC", limit=5, threads=1)
    assert (found.row_groups_read, found.row_groups_skipped_by_cutoff) == (1, 15)
    assert found.pages_read <= 10 + 7


def test_top_n_on_one_key_skips_later_ties(write):
    path = write({"a": [1] * 1000}, row_group_size=100)
    assert metrics(path, 5, order_by="a", limit=5, threads=1).row_groups_skipped_by_cutoff == 9


def test_top_n_reads_later_keys_only_where_ties_are_many(write):
    rows = range(20_000)
    keys = {"rare": [i * 7919 % 20_000 for i in rows], "common": [i % 3 for i in rows]}
    path = write({**keys, "later": rows}, row_group_size=2000)

    def pages(order):
        return metrics(path, 5, columns=[], order_by=order, limit=5, pruning=False).pages_read

    assert pages("rare, later") == pages("rare")
    assert pages("common, later") > pages("common")


@pytest.mark.parametrize("limit", [1, 7, 100, 5000])
@pytest.mark.parametrize("run", [1, 2, 5, 40, 3000])
def test_top_n_breaks_ties_whether_they_come_early_or_late(write, limit, run):
    draw = random.Random(run)
    # The first groups have no ties, so some rows are kept by their first key alone.
    first = [i // run for i in range(12_000)]
    draw.shuffle(first)
    first = [*range(4000), *first]
    later = [draw.randrange(4) for _ in first]
    path = write({"first": first, "later": later, "id": range(len(first))}, row_group_size=500)
    expected = sorted(range(len(first)), key=lambda i: (first[i], -later[i], i))[:limit]
    for pruning in (True, False):
        scan = lakesift.scan(
            path, ["id"], order_by="first, later DESC", limit=limit, pruning=pruning
        )
        assert scan.to_arrow()["id"].to_pylist() == expected


def test_the_cutoff_skips_pages(write):
    path = write({"a": range(100_000)}, max_rows_per_page=1000, write_page_index=True)
    assert metrics(path, 5, order_by="a DESC", limit=5).pages_skipped_by_index >= 95
