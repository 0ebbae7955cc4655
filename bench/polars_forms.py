"""The workloads with expressions, as someone who knows Polars would write them."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import Any

from workloads import Workload


def query(w: Workload, frame: Any, mode: str) -> Any:
    """`prefiltered` also reads JSON by decoding it to a struct, and not by a path."""
    import polars as pl

    ts, url, where = pl.col("ts"), pl.col("url"), w.where or ""
    stamp = re.search(r"TIMESTAMP '(.*?)'", where)
    moment = datetime.fromisoformat(stamp[1]) if stamp else datetime.min
    count = pl.len().cast(pl.Int64).alias("n")
    match w.name:
        case "last_hour":
            frame = frame.filter(ts > moment - timedelta(hours=1), pl.col("status") >= 400)
        case "night_of_day":
            frame = frame.filter(ts.dt.truncate("1d") == moment, ts.dt.hour() < 2)
        case "throughput":
            frame = frame.filter(pl.col("bytes_sent") / (pl.col("latency_ms") + 1) > 20_000)
        case "url_part":
            source = url.str.splitn("utm_source=", 3).struct.field("field_1")
            frame = frame.filter(source.str.head(6).str.to_uppercase() == "BANNER")
        case "json_field":
            cache = pl.Struct({"cache": pl.Struct({"result": pl.String})})
            result = (
                pl.col("detail").str.json_decode(cache).struct["cache"].struct["result"]
                if mode == "prefiltered"
                else pl.col("detail").str.json_path_match("$.cache.result")
            )
            frame = frame.filter(result == "stale")
        case "by_status":
            return frame.filter(pl.col("status") >= 400).group_by("status").agg(count)
        case "by_hour":
            return frame.group_by(h=ts.dt.truncate("1h")).agg(
                count, mean=pl.col("latency_ms").mean(), largest=pl.col("bytes_sent").max()
            )
        case "users_by_country":
            return frame.group_by("country").agg(n=pl.col("user_id").n_unique().cast(pl.Int64))
        case "in_50k":
            ids = pl.Series(where[where.index("(") + 1 : -1].split(", ")).cast(pl.Int64)
            frame = frame.filter(pl.col("l_orderkey").is_in(ids.implode()))
    return frame.select(w.columns)
