"""Seeded rows of every flat type, and seeded expressions over them.

An expression is one text with marks around each step that can fail. lakesift makes such a step
null, and DuckDB does where it is wrapped in TRY.
"""

import datetime as dt
import json
import re
from decimal import Decimal

import pyarrow as pa

ROWS = 400
WORDS = ["", "a", "ab,c", " x y ", "héllo wörld", "ÀB,,ç", "a,b,c,d", "12", "-7", "aaa", "日本語,x"]
ZONES = ["Europe/Berlin", "America/St_Johns", "Asia/Kolkata", "UTC"]
UNITS = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"]
PARTS = [
    *UNITS,
    "dow",
    "isodow",
    "doy",
    "isoyear",
    "millisecond",
    "microsecond",
    "decade",
    "century",
]


def rows(rng):
    def column(make, kind, ascending=False):
        values = [make() for _ in range(ROWS)]
        values = sorted(values) if ascending else values
        return pa.array([None if rng.random() < 0.03 else v for v in values], kind)

    def whole(low, high):
        return lambda: (
            rng.choice([low, high]) if rng.random() < 0.02 else rng.randint(max(low, -40), 40)
        )

    def decimal(digits, scale):
        return lambda: Decimal(rng.randint(-(10**digits) + 1, 10**digits - 1)).scaleb(-scale)

    def moment(days):
        start = dt.datetime(2024, 10, 20) - dt.timedelta(days=days // 2)
        return lambda: start + dt.timedelta(microseconds=rng.randrange(days * 86_400 * 10**6))

    def document():
        inner = rng.choice(
            [1, -2.5, 1e30, 1e-7, 100.0, 'é\n"', None, True, [1, {"b": 2}], {"b": "x"}]
        )
        text = json.dumps({"a": inner, "n": [rng.randint(0, 3) for _ in range(rng.randint(0, 2))]})
        return text[:-1] if rng.random() < 0.03 else text

    return pa.table(
        {
            "id": pa.array(range(ROWS), pa.int32()),
            "i8": column(whole(-128, 127), pa.int8()),
            "i16": column(whole(-(2**15), 2**15 - 1), pa.int16(), ascending=True),
            "i32": column(whole(-(2**31), 2**31 - 1), pa.int32()),
            "i64": column(whole(-(2**63), 2**63 - 1), pa.int64(), ascending=True),
            "u8": column(whole(0, 255), pa.uint8()),
            "u32": column(whole(0, 2**32 - 1), pa.uint32()),
            "u64": column(whole(0, 2**64 - 1), pa.uint64()),
            "f32": column(lambda: rng.randint(-99, 99) / 4, pa.float32()),
            "f64": column(lambda: rng.randint(-9999, 9999) / 8, pa.float64(), ascending=True),
            "d9": column(decimal(5, 2), pa.decimal128(9, 2), ascending=True),
            "d30": column(decimal(12, 4), pa.decimal128(30, 4)),
            "s": column(lambda: rng.choice(WORDS), pa.string()),
            "sorted": column(
                lambda: rng.choice(WORDS) + rng.choice(WORDS), pa.string(), ascending=True
            ),
            "ok": column(lambda: rng.random() < 0.5, pa.bool_()),
            "d": column(lambda: moment(60_000)().date(), pa.date32(), ascending=True),
            "ts": column(moment(20), pa.timestamp("us"), ascending=True),
            "far": column(moment(60_000), pa.timestamp("us")),
            "tz": column(moment(400), pa.timestamp("us", "UTC"), ascending=True),
            "tags": column(lambda: rng.sample(WORDS, rng.randint(0, 3)), pa.list_(pa.string())),
            "m": column(
                lambda: [
                    (key, rng.randint(0, 9)) for key in rng.sample(WORDS[:4], rng.randint(0, 3))
                ],
                pa.map_(pa.string(), pa.int32()),
            ),
            "j": column(document, pa.string()),
        }
    )


# By kind: the columns, the constants, and the forms, whose {holes} are of other kinds.
LEAVES = {
    "int": ["i8", "i16", "i32", "i64", "u8", "u32", "u64", "id"],
    "decimal": ["d9", "d30"],
    "float": ["f32", "f64"],
    "text": ["s", "sorted"],
    "time": ["d", "ts", "far", "tz"],
    "bool": ["ok"],
}
CHOICES = [
    "CASE WHEN {bool} THEN {same} ELSE {same} END",
    "CASE {int} WHEN 1 THEN {same} WHEN {small} THEN {same} END",
    "coalesce({same}, {same})",
    "nullif({same}, {same})",
    "greatest({same}, {same})",
    "least({same}, {same}, {same})",
]
FORMS = {
    "int": [
        *(f"«{{int}} {op} {{whole}}»" for op in ("+", "-", "*", "//", "%")),
        *("«{small} - {int}»", "«-({int})»", "«abs({int})»", "«round(i32, -1)»", "sign({float})"),
        *("length({text})", "len(tags)", "strpos({text}, {word})", "m[{word}]", "m[s]"),
        *(
            "date_part({part}, {time})",
            "EXTRACT(minute FROM {time})",
            "year({time})",
            "hour({time})",
        ),
        *("date_diff({unit}, ts, far)", "epoch_ms({time})", "(d - date(ts))", "TRY_CAST(s AS INT)"),
    ],
    "decimal": [
        *(f"«{{decimal}} {op} {{exact}}»" for op in ("+", "-", "%")),
        *(
            "«d9 * {exact}»",
            "«{int} * 1.5»",
            "«-({decimal})»",
            "abs({decimal})",
            "floor({decimal})",
        ),
        *("ceil({decimal})", "round({decimal})", "round({decimal}, {places})", "trunc({decimal})"),
    ],
    "float": [
        *(f"({{float}} {op} {{number}})" for op in ("+", "-", "*")),
        *(
            "({int} / {divisor})",
            "({decimal} / {divisor})",
            "({float} % {divisor})",
            "abs({float})",
        ),
        *("round(f64, {places})", "round({float})", "floor({float})", "ceil(i32)", "pow(i8, 2)"),
        *("sqrt(abs({float}))", "ln(abs(f64) + 1)", "epoch({time})"),
    ],
    "text": [
        *("upper({text})", "lower({text})", "trim({text})", "ltrim({text}, {word})"),
        *("rtrim({text}, s)", "substr({text}, {start})", "substr({text}, {start}, {small})"),
        *("substr({text}, 1, {small})", "left({text}, {small})", "right({text}, {small})"),
        *("({text} || {text})", "concat({text}, {int}, {word})", "concat_ws('-', {text}, s)"),
        *("replace({text}, {word}, {text})", "split_part({text}, {word}, {small})"),
        *("split_part({text}, ',', {small})", "regexp_extract({text}, '(\\w)(,?)', 1)"),
        *("regexp_replace({text}, '[aeö]', '<\\0>', 'gi')", "regexp_replace({text}, ',', s)"),
        *("tags[{small}]", "tags[i8 % 3]", "«j ->> {path}»", "«(j -> 'a' -> 1)::VARCHAR»"),
        *("«json_extract_string(j, {path})»", "strftime({time}, {format})", "dayname({time})"),
    ],
    "time": [
        *(
            "«{time} + {interval}»",
            "«{time} - {interval}»",
            "«ts + INTERVAL (i8) HOUR»",
            "«d + i8»",
        ),
        *("date_trunc({unit}, {time})", "time_bucket({width}, {time})", "date({time})"),
        *("time_bucket({width}, ts, INTERVAL 5 HOUR)", "(tz AT TIME ZONE {zone})"),
        *("(ts AT TIME ZONE {zone})", "epoch_ms(i32)", "to_timestamp(f64)"),
        "strptime(strftime({time}, '%d/%b/%Y %I:%M:%S.%f %p'), '%d/%b/%Y %I:%M:%S.%f %p')",
    ],
    "bool": [
        *("({int} > {whole})", "({decimal} <= {exact})", "({text} < {text})", "(ts >= {time})"),
        *("({int} BETWEEN -5 AND {small})", "({text} IN ('a', 'A', '', 'héllo'))", "(NOT {bool})"),
        *("({bool} AND {bool})", "({bool} OR {bool})", "({time} IS NULL)", "({text} LIKE '%a%')"),
        *("contains({text}, s)", "((i8 % 3, s) IN ({tuples}))", "((i8 % 3, s) NOT IN ({tuples}))"),
    ],
}


def constant(rng, kind):
    def quoted(choices):
        return f"'{rng.choice(choices)}'"

    def pair():
        return f"({rng.choice(['0', '1', '-2', 'NULL'])}, {rng.choice([quoted(WORDS), 'NULL'])})"

    return {
        "small": lambda: str(rng.randint(-4, 6)),
        "start": lambda: str(rng.randint(0, 6)),
        "places": lambda: str(rng.randint(-2, 3)),
        "divisor": lambda: rng.choice(["2", "-8", "0.5"]),
        "word": lambda: quoted(WORDS),
        "unit": lambda: quoted(UNITS),
        "part": lambda: quoted(PARTS),
        "zone": lambda: quoted(ZONES),
        "path": lambda: quoted(
            ["a", "$.a.b", "$.a[1].b", "$.n[0]", "$.n[#-1]", "/n/1", "$.n", "z"]
        ),
        "format": lambda: quoted(
            ["%Y-%m-%d", "%Y%m", "%-d %B %y, %H:%M", "%j %U %V %W %G %a %u %w %g"]
        ),
        "interval": lambda: rng.choice(
            [f"INTERVAL {rng.randint(0, 40)} {rng.choice(UNITS)}", "INTERVAL '1 year 2 days 1.5h'"]
        ),
        "width": lambda: f"INTERVAL {rng.randint(1, 9)} {rng.choice(UNITS)}",
        "tuples": lambda: ", ".join(pair() for _ in range(rng.choice([1, 3, 12]))),
    }[kind]()


def expression(rng, kind, depth):
    if kind == "whole":
        return constant(rng, "small") if rng.random() < 0.5 else expression(rng, "int", depth)
    if kind == "exact":
        return rng.choice(["0.05", "12.5", "3", "i16", "i64", "d9"])
    if kind == "number":
        return rng.choice(["2", "1.5", "2e0", "i16", "d9", "f32", "f64"])
    if kind not in FORMS:
        return constant(rng, kind)
    if depth == 0:
        return rng.choice(LEAVES[kind])
    form = rng.choice(CHOICES if rng.random() < 0.15 else FORMS[kind])
    return re.sub(
        r"\{(\w+)\}",
        lambda hole: expression(rng, kind if hole[1] == "same" else hole[1], rng.randrange(depth)),
        form,
    )


def ours(marked):
    return marked.replace("«", "(").replace("»", ")")


def duckdbs(marked):
    return marked.replace("«", "TRY(").replace("»", ")")
