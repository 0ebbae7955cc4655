"""Seeded random tables, and random ways for pyarrow to write them."""

from decimal import Context, Decimal

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

EXACT = Context(prec=100)
FLAT_TYPES = [
    pa.bool_(),
    *(pa.int8(), pa.int16(), pa.int32(), pa.int64()),
    *(pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()),
    *(pa.float16(), pa.float32(), pa.float64()),
    *(pa.decimal128(7, 2), pa.decimal128(17, 4), pa.decimal128(36, 9), pa.decimal256(70, 20)),
    *(pa.date32(), pa.time32("ms"), pa.time64("us"), pa.duration("ms")),
    *(pa.timestamp("ms"), pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("ns")),
    *(pa.string(), pa.string(), pa.string(), pa.large_string(), pa.binary(), pa.binary(3)),
]
ORC_TYPES = [
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.decimal128(7, 2), pa.decimal128(17, 4), pa.decimal128(36, 9), pa.date32()),
    *(pa.timestamp("ms"), pa.timestamp("ns"), pa.timestamp("us", "UTC")),
    *(pa.string(), pa.string(), pa.string(), pa.binary()),
]
FLOATS = [0.0, -0.0, float("nan"), float("inf"), float("-inf"), 0.5, -1.25, 1024.0]
PIECES = [
    "",
    "a",
    "b",
    "ab",
    "Ab",
    "%",
    "_",
    "é",
    "É",
    "日本",
    "\0",
    "'",
    "cart",
    "x" * 40,
    "\U0010ffff",
]


def random_type(rng, flat_types, depth=0):
    if depth >= 3 or rng.random() < 0.7:
        return rng.choice(flat_types)
    shape = rng.choice(["list", "large_list", "struct", "struct", "map"])
    if shape == "struct":
        return pa.struct(
            [random_field(rng, flat_types, f"f{i}", depth + 1) for i in range(rng.randint(1, 3))]
        )
    if shape == "map":
        return pa.map_(
            rng.choice([pa.string(), pa.int32()]), random_type(rng, flat_types, depth + 1)
        )
    return (pa.list_ if shape == "list" else pa.large_list)(
        random_field(rng, flat_types, "item", depth + 1)
    )


def random_field(rng, flat_types, name, depth=0):
    return pa.field(name, random_type(rng, flat_types, depth), nullable=rng.random() < 0.8)


def random_integer(rng, least, most):
    near = min(max(rng.randint(-50, 50), least), most)
    return rng.choice([least, most, rng.randint(least, most), near, near, near])


def random_flat(rng, kind):
    """Times are integers."""
    if pa.types.is_boolean(kind):
        return rng.random() < 0.5
    if pa.types.is_integer(kind):
        least = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
        return random_integer(rng, least, least + 2**kind.bit_width - 1)
    if pa.types.is_floating(kind):
        return rng.choice(FLOATS) if rng.random() < 0.1 else rng.uniform(-100, 100)
    if pa.types.is_decimal(kind):
        most = 10**kind.precision - 1
        return Decimal(random_integer(rng, -most, most)).scaleb(-kind.scale, EXACT)
    if pa.types.is_time(kind):
        return random_integer(rng, 0, 86_399_999)
    if pa.types.is_temporal(kind):
        return random_integer(rng, -(10**5), 10**5) * (1 if kind == pa.date32() else 1_000_003)
    if pa.types.is_fixed_size_binary(kind):
        return bytes(rng.choices([0, 1, 127, 128, 255], k=kind.byte_width))
    text = "".join(rng.choices(PIECES, k=rng.randint(0, 4)))
    return text.encode() + rng.choice([b"", b"\xff"]) if pa.types.is_binary(kind) else text


def random_values(rng, field, count):
    kind = field.type
    if pa.types.is_struct(kind):
        fields = [random_values(rng, child, count) for child in kind]
        values = [dict(zip(kind.names, row, strict=True)) for row in zip(*fields, strict=True)]
    elif pa.types.is_nested(kind):
        sizes = rng.choices([0, 1, 2, 5], k=count)
        parts = (kind.key_field, kind.item_field) if pa.types.is_map(kind) else (kind.value_field,)
        items = [random_values(rng, part, sum(sizes)) for part in parts]
        items = zip(*items, strict=True) if len(parts) == 2 else iter(items[0])
        values = [[next(items) for _ in range(size)] for size in sizes]
    else:
        pool = [random_flat(rng, kind) for _ in range(rng.choice([1, 3, 40, count + 1]))]
        values = rng.choices(pool, k=count)
        if rng.random() < 0.5:  # Sorted data gives the pruning layers something to prove.
            values.sort(key=lambda value: (value != value, value), reverse=rng.random() < 0.3)
    if field.nullable and count:
        share = rng.choice([0, 0, 0.02, 0.5, 0.98])
        gap = range(*sorted(rng.choices(range(count + 1), k=2))) if rng.random() < 0.3 else ()
        values = [None if i in gap or rng.random() < share else v for i, v in enumerate(values)]
    return values


def random_table(rng, rows, flat_types=FLAT_TYPES):
    schema = pa.schema([random_field(rng, flat_types, f"c{i}") for i in range(rng.randint(1, 6))])
    columns = [pa.array(random_values(rng, field, rows), field.type) for field in schema]
    return pa.Table.from_arrays(columns, schema=schema)


def random_orc_table(rng, rows):
    return random_table(rng, rows, ORC_TYPES)


ENCODINGS = {
    "BOOLEAN": ["PLAIN", "RLE"],
    "INT32": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT64": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "FLOAT": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "DOUBLE": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "BYTE_ARRAY": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "FIXED_LEN_BYTE_ARRAY": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
}


def write_randomly(rng, table, path):
    options = {"store_decimal_as_integer": rng.random() < 0.5}
    pq.write_table(table.slice(0, 0), path, **options)
    leaves = list(pq.read_metadata(path).schema)
    if rng.random() < 0.6:
        options["dictionary_pagesize_limit"] = rng.choice([64, 1 << 20, 1 << 20])
    else:
        options["use_dictionary"] = False
        options["column_encoding"] = {
            leaf.path: rng.choice(ENCODINGS[leaf.physical_type]) for leaf in leaves
        }
    hashed = [
        leaf.path for leaf in leaves if leaf.physical_type != "BOOLEAN" and rng.random() < 0.6
    ]
    pq.write_table(
        table,
        path,
        row_group_size=rng.choice([97, 500, 10**6]),
        max_rows_per_page=rng.choice([7, 64, 300, 10**6]),
        write_batch_size=rng.choice([5, 64, 1024]),
        data_page_size=rng.choice([256, 1 << 20]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        compression=rng.choice(["none", "snappy", "zstd", "gzip", "brotli", "lz4"]),
        write_page_index=rng.random() < 0.6,
        write_page_checksum=rng.random() < 0.3,
        write_statistics=rng.random() < 0.9,
        bloom_filter_options={path: {"ndv": 500, "fpp": 0.01} for path in hashed} or None,
        **options,
    )


def with_nulls_pushed_down(array):
    """Where a null struct hides values, pyarrow's ORC writer can shift the ones that follow."""
    if pa.types.is_struct(array.type):
        fields = [with_nulls_pushed_down(field) for field in array.flatten()]
        return pa.StructArray.from_arrays(fields, array.type.names, mask=array.is_null())
    if pa.types.is_map(array.type):
        items = with_nulls_pushed_down(array.items)
        return pa.MapArray.from_arrays(array.offsets, array.keys, items, mask=array.is_null())
    if pa.types.is_nested(array.type):
        items = with_nulls_pushed_down(array.values)
        return type(array).from_arrays(array.offsets, items, mask=array.is_null())
    return array


def write_orc_randomly(rng, table, path, strides=(7, 64, 300, 10**4), stripe_sizes=(1, 2**26)):
    columns = [with_nulls_pushed_down(column.combine_chunks()) for column in table.columns]
    pyarrow.orc.write_table(
        pa.table(columns, table.column_names),
        path,
        file_version=rng.choice(["0.11", "0.12", "0.12"]),
        batch_size=rng.choice([97, 1024]),
        stripe_size=rng.choice(stripe_sizes),
        row_index_stride=rng.choice(strides),
        compression=rng.choice(["uncompressed", "uncompressed", "snappy", "zstd", "zlib", "lz4"]),
        compression_strategy=rng.choice(["speed", "compression"]),
        dictionary_key_size_threshold=rng.choice([0, 0.5, 1]),
        bloom_filter_columns=[column for column in range(1, 30) if rng.random() < 0.6],
    )
