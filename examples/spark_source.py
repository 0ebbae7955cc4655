"""Counts the failures of the sample logs by country, in Spark: python spark_source.py FOLDER"""

import sys

from pyspark.sql import SparkSession

import lakesift.spark


def main(folder: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    lakesift.spark.register(spark)
    # With push_filters, each query needs a load() of its own.
    reader = spark.read.format("lakesift").options(columns="status, country", push_filters=True)
    logs = reader.load(folder)
    failures = logs.where(logs.status >= 500).groupBy("country").count()
    for country, count in sorted(failures.collect()):
        print(country, count)


if __name__ == "__main__":
    main(sys.argv[1])
