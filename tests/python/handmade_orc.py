"""ORC files put together from their parts, for what pyarrow cannot write."""

import struct

PRESENT, DATA, LENGTH, DICTIONARY_DATA, SECONDARY, ROW_INDEX = 0, 1, 2, 3, 5, 6
DIRECT, DICTIONARY, DIRECT_V2 = 0, 1, 2
JAVA, CPP = 0, 1
KINDS = {
    "boolean": 0,
    "tinyint": 1,
    "int": 3,
    "bigint": 4,
    "double": 6,
    "string": 7,
    "timestamp": 9,
    "array": 10,
    "struct": 12,
    "uniontype": 13,
    "decimal": 14,
    "date": 15,
    "char": 17,
    "instant": 18,
}


def varint(number):
    number %= 2**64 if number < 0 else 2**140
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def zigzag(number):
    return 2 * number if number >= 0 else -2 * number - 1


def message(fields):
    """`fields` maps tags to numbers, text, bytes, messages, lists of those, or None."""
    encoded = b""
    for tag, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += varint(tag << 3) + varint(value)
            elif isinstance(value, float):
                encoded += varint(tag << 3 | 1) + struct.pack("<d", value)
            elif value is not None:
                body = message(value) if isinstance(value, dict) else value
                body = body.encode() if isinstance(body, str) else body
                encoded += varint(tag << 3 | 2) + varint(len(body)) + body
    return encoded


def literals(numbers, signed=True):
    """One run of version 1."""
    return bytes([256 - len(numbers)]) + b"".join(
        varint(zigzag(n) if signed else n) for n in numbers
    )


def orc_file(
    types, rows, streams, *, encodings=None, zone=None, footer=None, postscript=None, codec=None
):
    """One stripe. `streams` maps (column, kind) to bytes; `codec` is a number and a function."""

    def stored(data):
        if codec is None or not data:
            return data
        body = codec[1](data)
        return (2 * len(body)).to_bytes(3, "little") + body

    bodies = {key: stored(data) for key, data in streams.items()}
    data = b"".join(bodies.values())
    index = sum(len(body) for (_, kind), body in bodies.items() if kind == ROW_INDEX)
    listed = [{1: kind, 2: column, 3: len(body)} for (column, kind), body in bodies.items()]
    encodings = encodings or [{1: DIRECT}] * len(types)
    stripe_footer = stored(message({1: listed, 2: encodings, 3: zone}))
    stripe = {1: 3, 2: index, 3: len(data) - index, 4: len(stripe_footer), 5: rows}
    tail = stored(message({3: stripe, 4: types, 6: rows, **(footer or {})}))
    script = {1: len(tail), 2: codec[0] if codec else 0, 4: [0, 12], 6: 9, **(postscript or {})}
    script = message({**script, 8000: "ORC"})
    return b"ORC" + data + stripe_footer + tail + script + bytes([len(script)])


def one_column(kind, rows, streams, *, parameters=None, encoding=None, statistics=None, **options):
    """A file whose only column is `a`. `streams` is by kind."""
    types = [{1: KINDS["struct"], 2: 1, 3: "a"}, {1: KINDS[kind], **(parameters or {})}]
    footer = {7: statistics and [{1: rows}, statistics], **options.pop("footer", {})}
    return orc_file(
        types,
        rows,
        {(1, stream): data for stream, data in streams.items()},
        encodings=[{1: DIRECT}, encoding or {1: DIRECT}],
        footer=footer,
        **options,
    )
