"""The filters that Spark offers a data source, as lakesift's conditions."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import datasource as spark

from lakesift import _conditions as conditions
from lakesift._conditions import Operand
from lakesift._spark_types import is_nanosecond_timestamp
from lakesift._tree import Tree, Untranslatable, any_of, cast, constant

_COMPARISONS = {
    spark.EqualTo: "=",
    spark.LessThan: "<",
    spark.LessThanOrEqual: "<=",
    spark.GreaterThan: ">",
    spark.GreaterThanOrEqual: ">=",
}
_TEXT_TESTS = {
    spark.StringStartsWith: "starts_with",
    spark.StringEndsWith: "ends_with",
    spark.StringContains: "contains",
}


def _column(schema: pa.Schema, path: Sequence[str]) -> Operand:
    """The column with the values that Spark sees, which have no nanoseconds."""
    column = Operand.find(schema, path)
    if getattr(column.type, "unit", None) != "ns":
        return column
    if len(path) > 1 or not is_nanosecond_timestamp(column.type):
        raise Untranslatable
    micros = pa.timestamp("us", "UTC" if column.type.tz else None)
    return Operand(cast(column.tree, micros), column.type)


def _array(values: Sequence[object]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        raise Untranslatable from None


def _scalar(value: object) -> pa.Scalar:
    return _array([value])[0]


def translate(test: spark.Filter, schema: pa.Schema) -> Tree:
    kind = type(test)
    if kind is spark.Not:
        return ~translate(test.child, schema)
    if not hasattr(test, "attribute"):
        raise Untranslatable
    column = _column(schema, test.attribute)
    if kind in _COMPARISONS:
        return conditions.compare(column, _COMPARISONS[kind], _scalar(test.value))
    if kind in _TEXT_TESTS:
        return conditions.text_test(_TEXT_TESTS[kind], column, _scalar(test.value))
    if kind is spark.EqualNullSafe:
        return conditions.null_safe_equals(column, _scalar(test.value))
    if kind is spark.IsNull:
        return conditions.is_null(column)
    if kind is spark.IsNotNull:
        return ~conditions.is_null(column)
    # Whether Spark's IN tells the two zeros apart depends on the length of the list.
    if kind is spark.In and not (pa.types.is_floating(column.type) and 0 in test.value):
        found = conditions.is_in(column, _array(test.value).drop_null())
        return any_of([found, constant(None)]) if None in test.value else found
    raise Untranslatable
