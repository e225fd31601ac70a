"""What the rules with a lower and an upper bound share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Any

from workbench.errors import Unevaluable
from workbench.results import JsonScalar, Result, Sample, to_json
from workbench.rules.base import Fix, Rule, Shift
from workbench.rules.frozen import Problem
from workbench.rules.literals import Exact, order
from workbench.rules.measures import Figure, Measured
from workbench.rules.scope import Verdict
from workbench.words import MASK, number, plural

SAMPLES = 5


def bound_problems(kind: str, low: Any, high: Any) -> Iterator[Problem]:
    if low is None and high is None:
        yield (), f"{kind} has no bound; give min, max or both"
    elif low is not None and high is not None and order(str(low), str(high), upper=(False, True)) == 1:
        yield ("min",), f"min ({low}) is above max ({high}); swap them"


def between(low: Any, high: Any, *, masked: bool = False) -> str:
    """`between 1 and 5`, `at least 1`, `at most 5`."""
    low, high = (None if each is None else MASK if masked else _shown(each) for each in (low, high))
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high and not masked else f"between {low} and {high}"


def _shown(bound: Any) -> str:
    return f"{bound:,}" if isinstance(bound, int) else str(bound)


def bound_shift(new: Any, old: Any, *, upper: bool) -> Shift:
    if new == old:
        return Shift.SAME
    if new is None or old is None:
        return Shift.LOOSER if new is None else Shift.TIGHTER
    sign = order(str(new), str(old), upper=(upper, upper))
    if not sign:
        return Shift.BOTH if sign is None else Shift.SAME
    return Shift.LOOSER if (sign > 0) == upper else Shift.TIGHTER


def bounds_shift(new: Any, old: Any) -> Shift:
    return bound_shift(new.min, old.min, upper=False) | bound_shift(new.max, old.max, upper=True)


def widening(rule: Any, result: Result) -> list[Fix]:
    """Move `min` and `max` out to what was found."""
    if result.outcome != "failed" or result.extremes is None:
        return []
    least, greatest = result.extremes
    changes = {}
    if rule.min is not None and order(least, str(rule.min)) in (-1, None):
        changes["min"] = least
    if rule.max is not None and order(greatest, str(rule.max), upper=(False, True)) in (1, None):
        changes["max"] = greatest
    if not changes or any("Infinity" in bound for bound in changes.values()):
        return []
    wider: Rule = rule.replace(**changes)
    return [Fix("Widen to " + " and ".join(f"{name} {bound}" for name, bound in changes.items()), wider)]


def rounded(value: Exact, *, up: bool, digits: int = 4) -> str:
    """A short number on the safe side of `value`. Whole numbers stay as they are."""
    if isinstance(value, float) and math.isinf(value):
        return str(to_json(value))
    value = Fraction(value)
    if value.denominator == 1 and abs(value) < 10**30:
        return str(value.numerator)
    context = Context(prec=digits, rounding=ROUND_CEILING if up else ROUND_FLOOR)
    short = context.divide(Decimal(value.numerator), Decimal(value.denominator)).normalize()
    return f"{short:f}" if abs(short.adjusted()) < 20 else str(short)


def observed(value: Exact, slack: Exact = Fraction(0)) -> JsonScalar:
    """A figure as the report gives it: 0.1 where only the order of adding floats made it 0.10000000000000002."""
    if slack and isinstance(value, Fraction) and abs(value) < 1e308:
        short = Fraction(f"{float(value):.12g}")
        value = short if abs(short - value) <= slack / 1_000 else value
    if isinstance(value, float) or abs(value) > 1e308:
        return to_json(value if isinstance(value, float) else math.inf if value > 0 else -math.inf)
    return int(value) if value == int(value) and abs(value) < 10**38 else float(value)


def in_words(value: Exact) -> str:
    shown = observed(value)
    return shown if isinstance(shown, str) else number(shown or 0)


@dataclass(frozen=True)
class Interval:
    """Where a figure may lie."""

    min: Exact | None = None
    max: Exact | None = None
    above: Exact | None = None
    below: Exact | None = None

    def standing(self, figure: Figure) -> tuple[bool, Exact]:
        """Whether the figure is outside, and by how much; inside, the distance is negative. Greater is worse."""
        found = []
        for bound, sign, strict in ((self.min, -1, 0), (self.max, 1, 0), (self.above, -1, 1), (self.below, 1, 1)):
            if bound is not None:
                past = 0 if figure.value == bound else sign * (figure.value - bound)
                found.append((past >= -figure.slack if strict else past > figure.slack, past))
        return max(found)

    def judge(self, groups: Sequence[Measured], subject: str, wanted: str, *, masked: bool = False) -> Verdict:
        """`subject` names the figure (`the mean`), and `wanted` the interval in words."""
        measured = [(self.standing(group.figure), group.figure, group) for group in groups if group.figure is not None]
        measured.sort(key=lambda each: each[0], reverse=True)
        outside = [(figure, group) for (is_outside, _), figure, group in measured if is_outside]
        if not outside and (len(measured) < len(groups) or not groups):
            label = next((group.label for group in groups if group.figure is None), None)
            place = f" for {label()[1]}" if label else ""
            raise Unevaluable(f"there is nothing to measure {subject} on{place}", "nothing_to_measure")
        _, worst, group = measured[0]
        finding = f"{subject} is {MASK if masked else in_words(worst.value)}"
        if group.label is not None:
            finding += f" for {group.label()[1]}"
        seen = MASK if masked else observed(worst.value, worst.slack)
        if not outside:
            return Verdict("passed", finding, observed=seen)
        others = f"; {plural(len(outside), 'group')} of {len(groups):,} fail" if len(outside) > 1 else ""
        values = [figure.value for figure, _ in outside]
        return Verdict(
            "failed",
            finding + others,
            "out_of_bounds",
            observed=seen,
            samples=tuple(Sample(group.label()[0], group.rows) for _, group in outside[:SAMPLES] if group.label),
            extremes=None if masked else (rounded(min(values), up=False), rounded(max(values), up=True)),
            detail=f"{finding}, not {wanted}{others}",
        )
