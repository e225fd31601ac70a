"""What a column's name suggests. A name only ever holds a rule back or backs up the values' own evidence."""

import re

_CALENDAR = {
    "year": 365.0, "yr": 365.0, "season": 365.0, "quarter": 91.0, "qtr": 91.0, "month": 30.0, "period": 30.0,
    "week": 7.0, "day": 1.0, "date": 1.0, "weekday": 1.0, "dow": 1.0, "wday": 1.0, "doy": 1.0, "hour": 1 / 24,
    "timestamp": 1 / 86_400, "epoch": 1 / 86_400,
}  # fmt: skip
_AMOUNTS = {"per", "total", "avg", "mean", "sum", "count", "minutes", "rate", "price", "amount", "last"}
_IDENTIFYING = {"id", "key", "uuid", "guid", "code", "sku", "ref", "seq", "zip", "postcode", "batch", "run", "version"}
_NUMBERING = {"number", "num", "no", "nr", "index"}


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def calendar_days(name: str) -> float | None:
    """For a part of a date, such as `order_month`, its length in days."""
    words = words_in(name)
    if not words or len(words) > 3 or _AMOUNTS.intersection(words):
        return None
    return _CALENDAR.get(words[-1]) or _CALENDAR.get(words[0] if len(words) == 3 and words[1] == "of" else "")


def is_identifier(name: str) -> bool:
    words = words_in(name)
    return bool(words) and (words[-1] in _IDENTIFYING | _NUMBERING or words[0] == "id")
