"""How far a figure may move before a rule calls it news, and bounds that read well."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

Z = 3.5
"""Standard errors of room. With some fifty rules, chance alone then breaks one in about one batch of a hundred."""

STRAY = Decimal("0.01")
"""The tolerance for a stray row, where the data shows that there can be some."""


def stray(rows: float) -> Decimal:
    """Room for a stray row in a small batch, and for a handful in a large one."""
    steps = ((200, "0.015"), (1_000, "0.01"), (10_000, "0.005"), (math.inf, "0.001"))
    return Decimal(next(share for below, share in steps if rows < below))


def allowance(share: float, rows: float, drift: float = 0.0) -> Decimal:
    """A tolerance for a share that was seen in batches of this many rows, and will be measured anew in the next.

    The room is added on the arcsine scale, where a share's standard error is the same whatever the share.
    """
    angle = math.asin(math.sqrt(share)) + math.hypot(Z / math.sqrt(2 * max(rows, 1)), drift)
    wider = math.sin(min(angle, math.pi / 2)) ** 2
    return min(Decimal(1), Decimal(outward(wider, up=True, digits=1 if wider < 0.1 else 2)))


def outward(value: float, *, up: bool, digits: int = 2) -> str:
    """A short number on the safe side of `value`."""
    context = Context(prec=digits, rounding=ROUND_CEILING if up else ROUND_FLOOR)
    short = context.create_decimal(f"{value + 0.0:.12g}").normalize()
    return f"{short:f}" if abs(short.adjusted()) < 16 else str(short)


def about(value: float) -> str:
    """A figure as evidence."""
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
