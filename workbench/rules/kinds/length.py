import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Literal, Self

import polars as pl
from pydantic import Field

from workbench.results import Result
from workbench.rules.base import Fix, Shift
from workbench.rules.bounds import between, bound_problems, bounds_shift, widening
from workbench.rules.fields import Count
from workbench.rules.frozen import Problem
from workbench.rules.scope import Scope
from workbench.rules.shapes import ValueRule, ValueTest
from workbench.rules.values import outside


class Length(ValueRule):
    """A row violates when its count of characters (not bytes), or of a list's items, is outside the bounds."""

    title = "Length within bounds"
    families = frozenset({"string", "list"})

    kind: Literal["length"] = "length"
    min: Count | None = Field(default=None, description="The fewest characters or items.")
    max: Count | None = Field(default=None, description="The most characters or items.")

    def problems(self) -> Iterator[Problem]:
        return bound_problems(self.kind, self.min, self.max)

    def sentence(self, *, masked: bool = False) -> str:
        return f"Has a length of {between(self.min, self.max)}"

    def complaint(self, *, masked: bool = False) -> str:
        return f"have a length that is not {between(self.min, self.max)}"

    def value_test(self, scope: Scope) -> ValueTest:
        low = -math.inf if self.min is None else Fraction(self.min)
        high = math.inf if self.max is None else Fraction(self.max)
        return lambda values: outside(_lengths(values), low, high)

    def bounded(self, values: pl.Series) -> pl.Series:
        return _lengths(values)

    def own_shift_from(self, old: Self) -> Shift:
        return bounds_shift(self, old)

    def fixes(self, result: Result) -> list[Fix]:
        return widening(self, result) + super().fixes(result)

    @classmethod
    def starting_fields(cls, table: pl.DataFrame | None, values: pl.Series | None) -> dict[str, Any]:
        return {"min": 1} if values is None else {"min": _lengths(values).min(), "max": _lengths(values).max()}


def _lengths(values: pl.Series) -> pl.Series:
    return values.list.len() if isinstance(values.dtype, pl.List) else values.cast(pl.String).str.len_chars()
