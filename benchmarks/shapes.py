"""Time tables of other shapes beside the peers, in one run: other keys, many bad rows, many columns, few rows.

Every timing is the best of three, each on a newly generated table. Needs the `bench` extra.

Run: python benchmarks/shapes.py [ROWS]
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import polars as pl
import speed
from speed import Check

import workbench as wb

WIDE = [f"c{number}" for number in range(500)]


def text_keys(rows: int, seed: int) -> pl.DataFrame:
    table = speed.orders(rows, seed, dirty=False)
    return table.with_columns(id=pl.format("{}-{}", pl.col("id").hash(1), pl.col("id").hash(2) % 10**9))


def sparse_keys(rows: int, seed: int) -> pl.DataFrame:
    return speed.orders(rows, seed, dirty=False).with_columns(pl.col("id").hash(seed).reinterpret(signed=True))


def half_bad(rows: int, seed: int) -> pl.DataFrame:
    """In every other row: a repeated id, an unlisted channel, a negative amount and a malformed number."""
    wrong = {
        "id": pl.col("id").shift(),
        "channel": pl.lit("Online"),
        "amount": -pl.col("amount"),
        "number": "x" + pl.col("number"),
    }
    odd = pl.int_range(pl.len()) % 2 == 1
    table = speed.orders(rows, seed, dirty=False)
    return table.with_columns(
        pl.when(odd).then(value).otherwise(name).alias(name) for name, value in wrong.items()
    ).rechunk()


def wide(rows: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    return pl.DataFrame({name: rng.integers(0, 1000, rows) for name in WIDE})


def wide_checks() -> dict[str, Check]:
    """Each of 500 integer columns is never missing, and from 0 to 1000."""
    import dataframely as dy
    import pandera.polars as pa
    import pointblank as pb

    rules = [wb.NotNull(), wb.Range(min=0, max=1000)]
    contract = wb.Contract(name="wide", columns=[wb.Column(name=name, type="integer", rules=rules) for name in WIDE])
    schema = pa.DataFrameSchema({name: pa.Column(pl.Int64, pa.Check.in_range(0, 1000)) for name in WIDE})
    typed = type("Wide", (dy.Schema,), {name: dy.Int64(nullable=False, min=0, max=1000) for name in WIDE})
    return {
        "workbench": lambda table: contract.check(table).to_dict(),
        "pandera": lambda table: schema.validate(table, lazy=True),
        "pointblank": lambda table: (
            pb.Validate(table).col_vals_not_null(WIDE).col_vals_between(WIDE, 0, 1000).interrogate(extract_limit=5)
        ),
        "dataframely": lambda table: typed.filter(table)[1].counts(),
    }


def compare(label: str, make: Callable[[int, int], pl.DataFrame], rows: int, checks: dict[str, Check]) -> None:
    best = dict.fromkeys(checks, float("inf"))
    for seed in range(3):
        table = make(rows, seed)
        for name, check in checks.items():
            start = time.perf_counter()
            check(table)
            best[name] = min(best[name], time.perf_counter() - start)
    lead = min(took for name, took in best.items() if name != "workbench") / best["workbench"]
    print(
        f"{label}, {rows:,} rows:",
        *(f"{n} {took * 1e3:.0f} ms," for n, took in best.items()),
        f"lead {lead:.1f}x",
        flush=True,
    )


def orders_checks(*, text_id: bool = False) -> dict[str, Check]:
    tools = (speed.workbench, speed.pandera, speed.pointblank, speed.dataframely)
    return {make.__name__: make(text_id=text_id) for make in tools}


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    compare("few rows", lambda rows, seed: speed.orders(rows, seed, dirty=True), 10_000, orders_checks())
    compare("500 columns", wide, size // 100, wide_checks())
    compare("text keys", text_keys, size, orders_checks(text_id=True))
    compare("sparse keys", sparse_keys, size, orders_checks())
    compare("half bad", half_bad, size, orders_checks())
