"""What a check costs on Spark, beside Spark only handing the rows to Python and beside one machine's Polars.

The table and the contract are those of speed.py, dirty, in Parquet. The cost is CPU time, summed over the driver, the
Java processes and the Python workers, after a warm-up on a tenth of the rows. Needs the `spark` extra, psutil and Java.

Run: python benchmarks/spark.py [ROWS] [MASTER]
"""

import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from speed import CONTRACT, orders

import workbench as wb

FILE_ROWS = 1_000_000


def cpu_seconds() -> float:
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def session(master: str, folder: Path) -> Any:
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.executorEnv.POLARS_MAX_THREADS": "1",
        "spark.local.dir": str(folder),
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def write(folder: Path, rows: int) -> str:
    folder.mkdir()
    for first in range(0, rows, FILE_ROWS):
        table = orders(min(FILE_ROWS, rows - first), first, dirty=True, first_id=first + 1)
        table.write_parquet(folder / f"{first:012}.parquet")
    return str(folder)


def works(spark: Any) -> dict[str, Callable[[str], object]]:
    contract, read = wb.loads(CONTRACT), spark.read.parquet

    def discard(batches: Iterator[Any]) -> Iterator[Any]:
        for _ in batches:
            yield from ()

    def split(path: str) -> None:
        for half in contract.split(read(path)):
            half.write.format("noop").mode("overwrite").save()

    return {
        "Spark hands the rows to Python": lambda path: read(path).mapInArrow(discard, "x int").collect(),
        "check without unique": lambda path: contract.without("id.unique").check(read(path)),
        "check": lambda path: contract.check(read(path)).to_dict()["results"],
        "split, both halves read": split,
        "check without Spark": lambda path: contract.check(path).to_dict()["results"],
    }


def main(rows: int, master: str) -> None:
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    with tempfile.TemporaryDirectory() as folder:
        small, large = write(Path(folder, "small"), rows // 10), write(Path(folder, "large"), rows)
        spark, found, baseline = session(master, Path(folder)), {}, None
        print(f"{rows:,} rows on {master}")
        print(f"{'':32}{'wall s':>8}{'CPU s':>8}{'ratio':>8}{'rows per CPU s':>16}{'core-hours a billion':>22}")
        for name, work in works(spark).items():
            work(small)
            started, used = time.perf_counter(), cpu_seconds()
            found[name] = work(large)
            wall, cpu = time.perf_counter() - started, cpu_seconds() - used
            baseline = baseline or cpu
            figures = f"{wall:8.1f}{cpu:8.1f}{cpu / baseline:8.2f}{rows / cpu:16,.0f}{cpu / rows * 1e9 / 3600:22.2f}"
            print(f"{name:32}{figures}", flush=True)
        spark.stop()
    assert found["check"] == found["check without Spark"]


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000, "".join(sys.argv[2:3]) or "local-cluster[2,1,1024]")
