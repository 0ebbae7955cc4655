"""Spark looks for packages named pyspark_*, and registers the DefaultSource of each."""

from lakesift.spark import LakesiftDataSource as DefaultSource

__all__ = ["DefaultSource"]
