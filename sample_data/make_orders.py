"""Makes the orders and customers samples, the same on every run: python sample_data/make_orders.py"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
ORDERS, CUSTOMERS, DAYS = 12_000, 800, 60
LAST_DAY = date(2026, 3, 1)
ONLINE_ROWS = [11_802, 11_871, 11_954]
ONLINE_AGENT = 17


def customers(rng: np.random.Generator) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "id": np.arange(1, CUSTOMERS + 1),
            "country": rng.choice(["IT", "DE", "FR", "AT"], CUSTOMERS, p=[0.6, 0.2, 0.15, 0.05]),
        }
    ).with_columns(name=pl.format("Customer {}", "id"))


def orders(rng: np.random.Generator) -> pl.DataFrame:
    channel = rng.choice(["Retail", "Wholesale", "Catering"], ORDERS, p=[0.53, 0.33, 0.14])
    typical = np.select([channel == "Retail", channel == "Wholesale"], [45, 320], 140)
    age = np.sort(rng.integers(0, DAYS, ORDERS))[::-1]
    wait = rng.integers(0, 5, ORDERS)
    status = np.where(rng.random(ORDERS) < 0.03, "cancelled", np.where(wait <= age, "shipped", "open"))
    ordered = [LAST_DAY - timedelta(days=int(days)) for days in age]
    return pl.DataFrame(
        {
            "id": np.arange(1, ORDERS + 1),
            "customer_id": rng.integers(1, CUSTOMERS + 1, ORDERS),
            "agent_id": rng.integers(1, 41, ORDERS),
            "channel": channel,
            "status": status,
            "amount": (rng.gamma(3, typical / 3) + 1).round(2),
            "ordered": ordered,
            "wait": wait,
            "has_contact": rng.random(ORDERS) < 0.8,
        }
    ).select(
        "id",
        pl.format("ORD-{}", pl.col("id").cast(pl.String).str.zfill(5)).alias("number"),
        *("customer_id", "agent_id", "channel", "status", "amount", "ordered"),
        shipped=pl.when(pl.col("status") == "shipped").then(pl.col("ordered") + pl.duration(days="wait")),
        contact=pl.when("has_contact").then(pl.format("customer{}@example.com", "customer_id")),
    )


def bad_night(good: pl.DataFrame) -> pl.DataFrame:
    """One agent has started to book orders in a channel that nobody agreed on."""
    online = pl.int_range(pl.len()).is_in(ONLINE_ROWS)
    return good.with_columns(
        channel=pl.when(online).then(pl.lit("Online")).otherwise("channel"),
        agent_id=pl.when(online).then(ONLINE_AGENT).otherwise("agent_id"),
    )


def tables() -> dict[str, pl.DataFrame]:
    rng = np.random.default_rng(2026)
    good = orders(rng)
    return {"orders": good, "orders_bad_night": bad_night(good), "customers": customers(rng)}


if __name__ == "__main__":
    for name, table in tables().items():
        table.write_parquet(HERE / f"{name}.parquet", compression_level=19)
    tables()["orders"].tail(500).write_csv(HERE / "orders.csv")
