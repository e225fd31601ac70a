"""The greatest published value of a column, and its stored form."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from workbench.engine import Check
from workbench.results import to_json
from workbench.words import MASK

_READERS: dict[str, Callable[[Any], Any]] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda text: timedelta(microseconds=int(Decimal(text.rstrip("s")).scaleb(6))),
    "Decimal": Decimal,
    "float": float,
    "bytes": lambda text: bytes.fromhex(text[2:]),
}


def greatest(check: Check) -> Any:
    """None where the contract names no column, or the column has no value."""
    name = check.contract.watermark
    dtype = None if name is None else check.source.schema.get(name)
    if name is None or dtype is None or dtype.is_nested() or dtype in (pl.Null, pl.Object):
        return None
    if check.contract.is_masked((name,)):
        return MASK
    source: Any = check.source
    parts = [source.greatest(name)] if source.distributed else (each.frame[name] for each in source.batches([name]))
    columns = (each.alias("") for each in parts)
    found = ((each.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else each).max() for each in columns)
    values: list[Any] = [each for each in found if each is not None and each == each]
    return max(values, default=None)


def stored(value: Any) -> list[Any] | None:
    return None if value is None else [type(value).__name__, to_json(value)]


def restored(kept: list[Any] | None) -> Any:
    return None if kept is None else _READERS.get(kept[0], lambda plain: plain)(kept[1])
