"""Polars' own functions and casts, but for those that would guess, wrap or refuse a plain number."""

import re
from collections.abc import Sequence
from datetime import tzinfo

import polars as pl

from workbench.rules.sql.operands import Constant, Operand, alike, as_series, by_polars, sort_of
from workbench.rules.sql.times import from_iso, time_literal

_TO_A_TIME = re.compile(r"(?:TRY_)?CAST\(\{\} AS (DATE|TIMESTAMP|TIME)\b.*|(?:TO_)?(DATE|TIMESTAMP|TIME)\(\{\}\)")
_SORTS = {"DATE": "date", "TIMESTAMP": "datetime", "TIME": "time"}


def call(template: str, operands: Sequence[Operand], zone: tzinfo) -> pl.Series:
    """A template such as `LOWER({})` or `CAST({} AS DATE)`."""
    if found := _TO_A_TIME.fullmatch(template):
        return _to_a_time(template, operands[0], _SORTS[found[1] or found[2]], zone)
    if template == "ARRAY_SUM({})" and _items(operands[0]).dtype.is_integer():
        return by_polars(template, [as_series(operands[0]).cast(pl.List(pl.Int128))])
    if template == "ARRAY_CONTAINS({}, {})" and sort_of(items := _items(operands[0])) != "null":
        items, wanted = alike([items, operands[1]], zone)
        lists = as_series(operands[0]).cast(pl.List(items.dtype))
        # Polars would find a missing value among missing items.
        return by_polars(f"CASE WHEN {{}} IS NOT NULL THEN {template} END", [wanted, lists, wanted])
    return by_polars(template, operands)


def _items(operand: Operand) -> pl.Series:
    """No values, of the type of a list's items; of the Null type for what is no list."""
    dtype = as_series(operand).dtype
    return pl.Series(dtype=dtype.inner if isinstance(dtype, pl.List) else pl.Null)


def _to_a_time(template: str, value: Operand, sort: str, zone: tzinfo) -> pl.Series:
    strict = not template.startswith("TRY_")
    if sort_of(value) == "string":
        if isinstance(value, Constant) and strict and sort == "datetime":
            return time_literal(value.text, sort, zone)
        return from_iso(as_series(value), sort, zone, strict=strict)
    if sort_of(value) != "datetime":
        return by_polars(template, [value])
    moments = as_series(value)
    return moments if sort == "datetime" else moments.dt.date() if sort == "date" else moments.dt.time()
