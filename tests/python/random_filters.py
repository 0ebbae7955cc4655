"""Seeded random filters, each as SQL with parameters and as a three-valued Python function."""

import datetime as dt
import math
import operator
import re
from decimal import Decimal

import numpy as np
import pyarrow as pa

from random_data import EXACT, PIECES, random_flat

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def types_of(schema):
    """Each column's type by name, the fields of structs included."""
    types = {}
    for field in schema:
        types[field.name] = getattr(field.type, "storage_type", field.type)
        if pa.types.is_struct(field.type):
            types.update({f"{field.name}.{name}": t for name, t in types_of(field.type).items()})
    return types


def spelt(name):
    return ".".join(f'"{part}"' if " " in part else part for part in name.split("."))


def is_text(kind):
    return kind in (pa.string(), pa.large_string())


def either(answers):
    return True if True in answers else None if None in answers else False


def negate(answer):
    return None if answer is None else not answer


def null_safe(test):
    return lambda *values: None if any(v is None for v in values) else test(*values)


def to_parameter(value, kind):
    """From the integers that stand for times."""
    if value is None or not pa.types.is_temporal(kind):
        return value
    if pa.types.is_date(kind):
        return np.datetime64(value, "D")
    if pa.types.is_time(kind):
        return (dt.datetime.min + np.timedelta64(value, kind.unit).item()).time()
    return (np.datetime64 if pa.types.is_timestamp(kind) else np.timedelta64)(value, kind.unit)


class RandomFilter:
    def __init__(self, rng, schema, full):
        self.rng, self.types, self.full, self.params = rng, types_of(schema), full, []
        self.sql, self.test = self.condition(0)

    def rows(self, count):
        return [row for row in range(count) if self.test(row) is True]

    def condition(self, depth):
        choice = self.rng.random()
        if depth >= 3 or choice < 0.45:
            return self.leaf()
        if choice < 0.6:
            sql, test = self.condition(depth + 1)
            return f"NOT ({sql})", lambda row: negate(test(row))
        if choice < 0.63:
            sql, test = self.condition(depth + 1)
            return f"({sql}) IS NULL", lambda row: test(row) is None
        texts, tests = zip(
            *(self.condition(depth + 1) for _ in range(self.rng.randint(2, 3))), strict=True
        )
        if choice < 0.8:
            return f"({' OR '.join(texts)})", lambda row: either([test(row) for test in tests])
        return f"({' AND '.join(texts)})", lambda row: negate(
            either([negate(test(row)) for test in tests])
        )

    def constant(self, values, kind):
        """Adds a parameter, and returns what the column's values are compared with."""
        value = self.rng.choice(values) if values and self.rng.random() < 0.7 else None
        if value is None and self.rng.random() < 0.95:
            value = random_flat(self.rng, kind)
        is_exact = pa.types.is_integer(kind) or pa.types.is_decimal(kind)
        if value is not None and is_exact and self.rng.random() < 0.3:
            value = EXACT.add(
                Decimal(value), Decimal(self.rng.choice(["1", "-1", "0.5", "-1e-25"]))
            )
        self.params.append(to_parameter(value, kind))
        if value is not None and pa.types.is_floating(kind):
            return float(kind.to_pandas_dtype()(value))
        return value

    def leaf(self):
        rng = self.rng
        name, kind = rng.choice(list(self.types.items()))
        values, name = self.full[name], spelt(name)
        choice = rng.random()
        is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
        if is_list and not pa.types.is_nested(kind.value_type) and choice < 0.7:
            item = self.constant([v for items in values for v in items or ()], kind.value_type)
            has = null_safe(lambda items, wanted: any(v == wanted for v in items))
            return f"list_contains({name}, ?)", lambda row: has(values[row], item)
        if pa.types.is_nested(kind) or choice < 0.08:
            return f"{name} IS NULL", lambda row: values[row] is None
        if choice < 0.4 and is_text(kind):
            sql, test = self.pattern(name)
            return sql, lambda row: null_safe(test)(values[row])
        if choice < 0.2 and pa.types.is_floating(kind):
            return f"isnan({name})", lambda row: null_safe(math.isnan)(values[row])
        return self.comparison(name, kind, values)

    def comparison(self, name, kind, values):
        rng = self.rng
        choice = rng.random()
        symbol, compare = rng.choice(list(OPERATORS.items()))
        compare, equal = null_safe(compare), null_safe(operator.eq)
        if choice < 0.2:
            members = [self.constant(values, kind) for _ in range(rng.choice([1, 3, 12]))]
            sql = f"{name} IN ({', '.join('?' * len(members))})"
            return sql, lambda row: either([equal(values[row], member) for member in members])
        if choice < 0.3:
            alike = [
                n
                for n, t in self.types.items()
                if t == kind or all(map(pa.types.is_integer, (t, kind)))
            ]
            other = rng.choice(alike)
            return f"{name} {symbol} {spelt(other)}", lambda row: compare(
                values[row], self.full[other][row]
            )
        constant = self.constant(values, kind)
        if choice < 0.4:
            return f"{name} IS DISTINCT FROM ?", lambda row: values[row] != constant
        if choice < 0.5:
            high, at_most = self.constant(values, kind), null_safe(operator.le)
            return f"{name} NOT BETWEEN ? AND ?", lambda row: either(
                [negate(at_most(constant, values[row])), negate(at_most(values[row], high))]
            )
        if choice < 0.6:
            return f"? {symbol} {name}", lambda row: compare(constant, values[row])
        return f"{name} {symbol} ?", lambda row: compare(values[row], constant)

    def pattern(self, name):
        rng = self.rng
        text = "".join(rng.choices([*PIECES, "%", "%", "%"], k=rng.randint(0, 4)))
        self.params.append(text)
        like = "".join({"%": ".*", "_": "."}.get(c, re.escape(c)) for c in text)
        return rng.choice(
            [
                (f"{name} LIKE ?", lambda v: bool(re.fullmatch(like, v, re.S))),
                (f"{name} LIKE ?", lambda v: bool(re.fullmatch(like, v, re.S))),
                (f"{name} ILIKE ?", lambda v: bool(re.fullmatch(like, v, re.S | re.I))),
                (f"starts_with({name}, ?)", lambda v: v.startswith(text)),
                (f"ends_with({name}, ?)", lambda v: v.endswith(text)),
                (f"contains({name}, ?)", lambda v: text in v),
                (f"lower({name}) >= ?", lambda v: v.lower() >= text),
            ]
        )
