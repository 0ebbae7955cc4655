"""The benchmark's tables as other programs write them, and TPC-H. Each is made on first use."""

from __future__ import annotations

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

from engines import connect_duckdb
from workloads import DAY, DAY_FIRST_ORDERS, LINEITEM

JSON_DAY = "logs/part-4.parquet"


def write_as(writer: str, source: Path, target: Path) -> None:
    """With the writer's defaults, but for the codec."""
    import polars as pl

    if source.is_dir():
        target.mkdir()
        for file in source.glob("*.parquet"):
            write_as(writer, file, target / file.name)
    elif writer == "polars":
        is_snappy = "snappy" in source.name
        pl.read_parquet(source).write_parquet(target, compression="snappy" if is_snappy else "zstd")
    else:
        codec = "snappy" if "snappy" in source.name else "zstd"
        copy_with_duckdb(source, target, f"FORMAT parquet, COMPRESSION {codec}")


def copy_with_duckdb(source: Path, target: Path, options: str) -> None:
    connection = connect_duckdb()
    connection.execute("SET preserve_insertion_order = true")
    connection.execute(f"COPY (FROM '{source}') TO '{target}' ({options})")


def write_lineitem(scale: float, target: Path) -> None:
    program = Path(sys.executable).with_name("tpchgen-cli")
    options = [f"--scale-factor={scale}", "--tables=lineitem", f"--output-dir={target.parent}"]
    subprocess.run([program, "parquet", *options, "--quiet"], check=True)
    target.with_name("lineitem.parquet").replace(target)


def ensure(root: Path, name: str, scale: float) -> None:
    path = root / name
    if path.exists():
        return
    path.parent.mkdir(exist_ok=True)
    temporary = path.with_name(f"_{path.name}")
    shutil.rmtree(temporary, ignore_errors=True)
    if name == LINEITEM:
        write_lineitem(scale, temporary)
    elif name == DAY_FIRST_ORDERS:
        copy_with_duckdb(root / "orders.csv", temporary, "FORMAT csv, DATEFORMAT '%d/%m/%Y'")
    elif name == DAY:
        copy_with_duckdb(root / JSON_DAY, temporary, "FORMAT json")
    elif name == f"{DAY}.gz":
        ensure(root, DAY, scale)
        with (root / DAY).open("rb") as plain, gzip.open(temporary, "wb", 6) as packed:
            shutil.copyfileobj(plain, packed)
    else:
        writer, source = name.split("/")
        write_as(writer, root / source, temporary)
    temporary.replace(path)
