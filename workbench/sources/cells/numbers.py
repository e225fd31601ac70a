"""Numbers, with either decimal mark and any thousands separator. Nothing is rounded but to a float."""

import re
from collections import Counter
from decimal import Decimal
from functools import cached_property

import polars as pl

from workbench.sources.cells.base import (
    FOREIGN,
    TEXT,
    DataType,
    Evidence,
    Facts,
    Plan,
    Survey,
    by_distinct,
    commoner,
    count,
    only,
    unopposed,
)
from workbench.types import EXACT_TYPES

DOT, COMMA = ".", ","
_EITHER = "either mark"
_DIGITS = 38  # Of Polars' decimals.
_EXACT_IN_FLOAT = 2**53
_SPACES = " \u00a0\u202f\u2009'’"
_INFINITY = r"^[+-]?(?i:inf|infinity)$"
_FRACTION = re.compile(r"[+-]?[0-9]*\.[0-9]+")
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
# A leading zero, a telephone number, an IP address, more digits than any integer has.
_CODE = r"^(?:[+-]?0[0-9]|\+[0-9 ]{7,}$|[0-9]{1,3}(?:\.[0-9]{3}){3}$|[+-]?[0-9]{39,}$)"


def _pattern(mark: str, group: str, least_decimals: int) -> str:
    whole = (
        f"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{3}})+|(?:[{_SPACES}][0-9]{{3}})+)"
        + ("|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == DOT else "")  # Lakhs and crores.
    )
    digits = f"(?:{whole})(?:[{mark}][0-9]{{{least_decimals},}})?|[{mark}][0-9]+"
    return f"^[+-]?(?:{digits})(?:[eE][+-]?[0-9]+)?$|{_INFINITY}"


_PATTERNS = {DOT: _pattern(DOT, COMMA, 0), COMMA: _pattern(COMMA, DOT, 1)}


class Numbers(Survey):
    def quick(self) -> pl.Series:
        declared = self.style.declared
        fractional = declared in (None, "number", "float32", "float64") and not self.thorough
        if not fractional or not any(map(_FRACTION.fullmatch, self._sample)):
            return self.text.cast(pl.Int64, strict=False)
        floats = self.text.cast(pl.Float32 if declared == "float32" else pl.Float64, strict=False)
        return only(floats, floats.abs() < _EXACT_IN_FLOAT)  # Which leaves out NaN and overflow as well.

    @cached_property
    def _sample(self) -> list[str]:
        return [cell for cell in self.text.head(200).to_list() if cell]

    @cached_property
    def _readings(self) -> dict[str, pl.Series]:
        """The rest as Polars spells numbers, under each decimal mark."""
        text = self.rest.str.replace("−", "-", literal=True)
        with_dot = _respelled(text, DOT)
        return {DOT: with_dot, COMMA: with_dot if self.native else _respelled(text, COMMA)}

    def facts(self) -> Facts:
        facts: Facts = Counter()
        plain = self._plain_shapes()
        for mark in (DOT, COMMA):
            facts.update((mark, shape) for shape in plain)
        if self.plain.dtype.is_float() and not self.native:
            facts[DOT if self._plain_shows_dot() else _EITHER] += 1
        if len(self.rest):
            dot, comma = self._readings[DOT], self._readings[COMMA]
            facts[DOT] += count(dot.is_not_null() & comma.is_null())
            facts[COMMA] += count(comma.is_not_null() & dot.is_null())
            facts[_EITHER] += count(dot != comma)
            facts[FOREIGN] += count(dot.is_null() & comma.is_null())
            for mark, reading in self._readings.items():
                facts.update((mark, shape) for shape in self._shapes(reading.drop_nulls()))
                facts[mark, "grouped"] += count(reading.str.len_chars() < self.rest.str.len_chars())
        if self.style.declared is None and not self.native:
            facts[FOREIGN] += sum(count(text.str.contains(_CODE)) for text in (self.text, self.rest) if len(text))
        return facts

    def _plain_shows_dot(self) -> bool:
        """One cell is proof enough. How many there are matters only against a comma, and that survey is thorough."""
        if any(_FRACTION.fullmatch(cell) and not re.fullmatch(_TWO_WAYS, cell) for cell in self._sample):
            return True
        text = self.text.filter(self.plain.is_not_null())
        return (text.str.contains(DOT, literal=True) & ~text.str.contains(_TWO_WAYS)).any()

    def _plain_shapes(self) -> list[object]:
        return ["fraction"] if self.plain.dtype.is_float() else _integer_shapes(self.plain)

    def _shapes(self, numbers: pl.Series) -> list[object]:
        """What the column's type must be able to hold."""
        declared = self.style.declared
        if declared in EXACT_TYPES or numbers.is_empty():
            return []
        if declared == "integer":
            return _integer_shapes(_integers(numbers))
        shapes: list[object] = ["fraction"] if numbers.cast(pl.Int128, strict=False).has_nulls() else []
        long = numbers.filter(numbers.str.len_bytes() > 15)
        shapes += _integer_shapes(long.str.replace(r"\.[0-9]*$", "").cast(pl.Int128, strict=False))
        if (numbers.str.starts_with("-")).any():
            shapes.append("negative")
        if declared == "decimal" or self.thorough:
            digits, scale = _sizes(_positional(numbers))
            fits = (digits + scale <= _DIGITS).fill_null(False)
            shapes += [("digits", digits.filter(fits).max() or 0), ("scale", scale.filter(fits).max() or 0)]
            if not fits.all():
                shapes.append("unfit")
        return shapes

    @staticmethod
    def plan(evidence: Evidence) -> Plan:
        here, declared = evidence.here, evidence.style.declared
        if declared is None and here[DOT] and here[COMMA]:
            return TEXT
        shown = commoner(here, DOT, COMMA)
        mark = (
            evidence.style.options.decimal
            or shown
            or (unopposed(evidence.neighbours, DOT, COMMA) if here[_EITHER] or here[COMMA] else DOT)
            or (DOT if evidence.dot_by_default else unopposed(evidence.everywhere, DOT, COMMA))
        )
        if mark is None and here[_EITHER]:
            doubt = (
                "its numbers can be read in two ways, as a dot or a comma before three digits may be a decimal mark "
                'or a thousands separator; set read.decimal to "." or ","'
            )
            return Plan(pl.String, thorough=bool(here[COMMA]), doubt=doubt)
        mark = mark or DOT
        # Another file of the table may use the other mark.
        marks = {mark} if evidence.everywhere is here else {DOT, COMMA}
        shapes = {fact[1] for fact in +evidence.everywhere if isinstance(fact, tuple) and fact[0] in marks}
        thorough = mark == COMMA or bool(here[COMMA]) or {"inexact", "fraction"} <= shapes
        dtype = _dtype(declared, shapes)
        if dtype is None:
            doubt = f"its numbers need more than {_DIGITS} digits to be held exactly; declare it float64 or string"
            return Plan(pl.String, thorough=True, doubt=doubt)
        note = "Thousands separators are left out" if here[mark, "grouped"] else None
        if evidence.style.options.decimal is None and mark == COMMA:
            note = "The comma is read as the decimal mark"
        return Plan(dtype, mark, thorough, shown=shown, note=note)

    def parse_rest(self, plan: Plan) -> pl.Series:
        numbers = self._readings[str(plan.spelling)]
        if plan.dtype.is_float():
            floats = numbers.cast(plan.dtype, strict=False)
            return only(floats, floats.is_finite() | numbers.str.contains(_INFINITY))
        if isinstance(plan.dtype, pl.Decimal):
            numbers = _positional(numbers)
            return only(numbers, _sizes(numbers)[1] <= plan.dtype.scale).cast(plan.dtype, strict=False)
        return _integers(numbers).cast(plan.dtype, strict=False)


def _dtype(declared: str | None, shapes: set[object]) -> DataType | None:
    if declared in EXACT_TYPES:
        return EXACT_TYPES[declared]
    if declared == "decimal" or (declared != "integer" and {"inexact", "fraction"} <= shapes):
        sizes = [shape for shape in shapes if isinstance(shape, tuple)]
        digits, scale = (max((n for name, n in sizes if name == each), default=0) for each in ("digits", "scale"))
        lost = digits + scale > _DIGITS or (declared != "decimal" and "unfit" in shapes)
        return None if lost else pl.Decimal(_DIGITS, scale)
    if declared != "integer" and "fraction" in shapes:
        return pl.Float64
    if "past uint64" in shapes or {"past int64", "negative"} <= shapes:
        return pl.Int128
    return pl.UInt64 if "past int64" in shapes else pl.Int64


def _integer_shapes(integers: pl.Series) -> list[object]:
    least, most = integers.min(), integers.max()
    if not isinstance(least, int) or not isinstance(most, int):
        return []
    size = max(-least, most)
    found = {
        "negative": least < 0,
        "past int64": most >= 2**63 or least < -(2**63),
        "past uint64": most >= 2**64,
        "inexact": size > _EXACT_IN_FLOAT
        and integers.cast(pl.Float64).cast(pl.Int128, strict=False).ne_missing(integers.cast(pl.Int128)).any(),
    }
    return [("digits", min(len(str(size)), _DIGITS + 1)), *(shape for shape, holds in found.items() if holds)]


def _respelled(text: pl.Series, mark: str) -> pl.Series:
    numbers = only(text, text.str.contains(_PATTERNS[mark]))
    group = COMMA if mark == DOT else DOT
    return numbers.str.replace_many([*_SPACES, group, mark], [*[""] * len(_SPACES), "", DOT])


def _positional(numbers: pl.Series) -> pl.Series:
    """Without exponents. Null for infinity."""
    lettered = numbers.str.contains("[a-zA-Z]")
    if not lettered.any():
        return numbers
    return numbers.zip_with(~lettered.fill_null(False), by_distinct(only(numbers, lettered), _expanded, pl.String))


def _expanded(number: str) -> str | None:
    exponent = number.lower().partition("e")[2].lstrip("+-0")
    return format(Decimal(number), "f") if len(exponent) <= 2 and number[-1].isdigit() else None


def _integers(numbers: pl.Series) -> pl.Series:
    whole = _positional(numbers).str.replace(r"^([+-]?)\.", "${1}0.").str.replace(r"\.0*$", "")
    return whole.cast(pl.Int128, strict=False)


def _sizes(numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The digits before and after the mark."""
    parts = numbers.str.strip_chars_start("+-0").str.split_exact(DOT, 1).struct.unnest()
    digits, scale = (part.str.len_bytes() for part in parts)
    return digits, scale.fill_null(0)
