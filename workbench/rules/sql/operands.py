"""What SQL operations work on: columns, and literals whose type waits for the column that they meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from decimal import Context, Decimal
from fractions import Fraction
from typing import Literal, TypeAlias

import polars as pl

from workbench.errors import Unevaluable
from workbench.rules.literals import parse_number
from workbench.rules.values import in_zone, round_to, storage, stored_as
from workbench.types import NUMBERS, TEMPORALS, family, noun


@dataclass(frozen=True)
class Constant:
    sort: Literal["number", "string", "interval"]
    text: str

    @property
    def sql(self) -> str:
        quoted = "'" + self.text.replace("'", "''") + "'"
        return self.text if self.sort == "number" else quoted if self.sort == "string" else f"INTERVAL {quoted}"


Operand: TypeAlias = pl.Series | Constant
"""A Series has a value for each row, or one for all."""

NULL = pl.Series([None])


def refuse(reason: str) -> Unevaluable:
    return Unevaluable(reason, "invalid_sql")


def sort_of(operand: Operand) -> str:
    """A family, with all numbers as `number`."""
    if isinstance(operand, Constant):
        return "duration" if operand.sort == "interval" else operand.sort
    found = family(operand.dtype)
    return "number" if found in NUMBERS else found


def unlike(verb: str, left: Operand, right: Operand) -> Unevaluable:
    sorts = {sort_of(left), sort_of(right)}
    advice = "use CAST to make them alike"
    if "number" in sorts and sorts & {"date", "datetime"}:
        advice = "write a date in quotes, as '2026-01-31', and a span as INTERVAL '3 days'"
    elif sorts == {"number", "duration"}:
        advice = "write a span as INTERVAL '3 days'"
    elif sorts == {"number", "string"}:
        advice = "write a text in single quotes and a number without, or use CAST"
    return Unevaluable(f"the SQL {verb} {noun(sort_of(left))} and {noun(sort_of(right))}; {advice}", "type_mismatch")


def as_series(operand: Operand, beside: Operand | None = None) -> pl.Series:
    """A number is exact, but takes the width of a float that it stands `beside`."""
    if isinstance(operand, pl.Series):
        return operand
    if operand.sort == "string":
        return pl.Series([operand.text])
    if operand.sort == "interval":
        return pl.select(pl.sql_expr(operand.sql)).to_series()
    value = parse_number(operand.text)
    assert isinstance(value, Fraction)
    if isinstance(beside, pl.Series) and beside.dtype.is_float():
        return pl.Series([round_to(value, beside.dtype)], dtype=beside.dtype)
    if value == int(value) and abs(value) < 10**38:
        return pl.Series([int(value)], dtype=pl.Int64 if abs(value) < 2**63 else pl.Int128)
    if abs(value) < 10**18 and (value * 10**18) % 1 == 0:
        return pl.Series([Decimal(operand.text).normalize(Context(prec=38))])
    return pl.Series([round_to(value, pl.Float64())])


def in_step(values: pl.Series, zone: tzinfo) -> pl.Series:
    """After every step: NaN is null, and all datetimes are on the contract's clock."""
    dtype = values.dtype
    if dtype.is_float():
        return values.fill_nan(None)
    if not isinstance(dtype, pl.Datetime):
        return values
    if str(zone) != "UTC":
        return in_zone(values, zone)
    return values if dtype.time_zone is None else values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)


def at_midnight(dates: pl.Series, zone: tzinfo) -> pl.Series:
    return in_step(dates.cast(pl.Datetime("us")), zone) if dates.dtype == pl.Date else dates


def side_by_side(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """As the columns `c0`, `c1`, …"""
    height = next((len(each) for each in columns if len(each) != 1), 1)
    full = [each if len(each) == height else each.new_from_index(0, height) for each in columns]
    return pl.DataFrame({f"c{index}": each for index, each in enumerate(full)}, height=height)


def alike(operands: Sequence[Operand], zone: tzinfo) -> list[pl.Series]:
    """The alternatives of a CASE or a COALESCE, in one type."""
    if any(sort_of(each) == "datetime" for each in operands):
        operands = [at_midnight(each, zone) if isinstance(each, pl.Series) else each for each in operands]
    known = [each for each in operands if sort_of(each) != "null"]
    model = next((each for each in known if isinstance(each, pl.Series)), known[0] if known else NULL)
    columns = []
    for each in operands:
        if isinstance(each, Constant) and each.sort == "string" and sort_of(model) in TEMPORALS:
            dtype = as_series(model).dtype
            columns.append(pl.Series(stored_as([each.text], dtype, zone), dtype=storage(dtype)).cast(dtype))
        elif sort_of(each) in ("null", sort_of(model)):
            columns.append(as_series(each, beside=model))
        else:
            raise unlike("chooses between", model, each)
    if any(each.dtype.is_float() for each in columns) and len({each.dtype for each in columns} - {pl.Null()}) > 1:
        return [each.cast(pl.Float64) for each in columns]
    dtype = pl.concat([each.clear().to_frame("c") for each in columns], how="vertical_relaxed").dtypes[0]
    return [each.cast(dtype) for each in columns]


def by_polars(template: str, operands: Sequence[Operand]) -> pl.Series:
    """One operation of Polars' SQL, such as `LOWER({})`. The template is ours, never the user's text."""
    if any(sort_of(each) == "null" for each in operands) and not template.startswith("CONCAT"):
        return NULL
    columns = [each for each in operands if isinstance(each, pl.Series)]
    names = (f"c{index}" for index in range(len(columns)))
    sql = template.format(*(next(names) if isinstance(each, pl.Series) else each.sql for each in operands))
    return side_by_side(columns or [NULL]).sql(f"SELECT {sql} AS value FROM self").to_series()
