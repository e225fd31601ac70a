import math
from collections.abc import Iterator
from typing import Any, Literal, Self

import polars as pl
from pydantic import Field

from workbench.results import Result
from workbench.rules.base import Fix, Shift
from workbench.rules.bounds import between, bound_problems, bounds_shift, widening
from workbench.rules.fields import Value
from workbench.rules.frozen import Problem
from workbench.rules.scope import Scope
from workbench.rules.shapes import ValueRule, ValueTest
from workbench.rules.values import as_texts, outside, physical, position
from workbench.types import NUMBERS, TEMPORALS


class Range(ValueRule):
    """A row violates when its value is outside the bounds, which are inclusive and compared exactly.

    A date as the bound of a datetime column covers that whole day.
    """

    title = "Within bounds"
    families = NUMBERS | TEMPORALS
    dimension = "accuracy"

    kind: Literal["range"] = "range"
    min: Value | None = Field(default=None, description="The least value allowed.")
    max: Value | None = Field(default=None, description="The greatest value allowed.")

    def problems(self) -> Iterator[Problem]:
        return bound_problems(self.kind, self.min, self.max)

    def sentence(self, *, masked: bool = False) -> str:
        return f"Is {between(self.min, self.max, masked=masked)}"

    def complaint(self, *, masked: bool = False) -> str:
        return f"are not {between(self.min, self.max, masked=masked)}"

    def value_test(self, scope: Scope) -> ValueTest:
        low = -math.inf if self.min is None else position(self.min, scope.dtype, scope.zone)
        high = math.inf if self.max is None else position(self.max, scope.dtype, scope.zone, upper=True)
        return lambda values: outside(physical(values), low, high)

    def bounded(self, values: pl.Series) -> pl.Series:
        return values

    def own_shift_from(self, old: Self) -> Shift:
        return bounds_shift(self, old)

    def fixes(self, result: Result) -> list[Fix]:
        return widening(self, result) + super().fixes(result)

    @classmethod
    def starting_fields(cls, table: pl.DataFrame | None, values: pl.Series | None) -> dict[str, Any]:
        if values is None or values.is_empty():
            return {}
        least, greatest = as_texts(values.gather([values.arg_min() or 0, values.arg_max() or 0]))
        return {"min": least, "max": greatest}
