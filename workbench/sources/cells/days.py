"""The ways to spell a date."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from workbench.errors import DataError

ISO = "2026-03-31"
GIVEN = "given"
COMPACT = "20260331"

_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    spelled: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelled in (name, name[:3])
}
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d{4})()(\d\d)(\d\d)", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]|\. )(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_NAMED = {
    spelling: re.compile(_WEEKDAY + pattern, re.ASCII | re.IGNORECASE)
    for spelling, pattern in {
        "31 Mar 2026": rf"{_DAY}(?:[-/. ]|\. )?{_MONTH}(?:[-/. ]|, )?{_YEAR}",
        "Mar 31, 2026": rf"{_MONTH}[-/. ]{_DAY}(?:[-/. ]|, ?){_YEAR}",
        "2026 Mar 31": rf"(?P<year>\d{{4}})[-/. ]{_MONTH}[-/. ]{_DAY}",
    }.items()
}
_SHORTHANDS = {
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%R": "%H:%M",
    "%D": "%m/%d/%y",
    "%e": "%d",
    "%.f": ".%f",
    "%:z": "%z",
}
SHORT_YEAR = "short year"


class Day(NamedTuple):
    """Days since 1970. The two readings differ only where day and month can change places."""

    spelling: str
    day_first: int | None
    month_first: int | None


def swappable(spelling: str) -> bool:
    return spelling.startswith("a")


@lru_cache(maxsize=50_000)
def read_day(text: str, day_format: str | None) -> Day | None:
    if day_format and (moment := by_format(text, day_format)):
        return _certain(ISO if day_format == "%Y-%m-%d" else GIVEN, moment.toordinal() - _EPOCH)
    if found := _YEAR_FIRST.fullmatch(text):
        year, mark, month, day = (part for part in found.groups() if part is not None)
        return _certain(ISO.replace("-", mark), _days(year, month, day))
    if found := _YEAR_LAST.fullmatch(text):
        one, mark, other, year = found.groups()
        if len(year) == 2:
            return Day(SHORT_YEAR, None, None)
        readings = _days(year, other, one), _days(year, one, other)
        return None if readings == (None, None) else Day(f"a{mark}b{mark}2026", *readings)
    for spelling, pattern in _NAMED.items():
        if (found := pattern.fullmatch(text)) and (number := _MONTHS.get(found["month"].lower())):
            if len(found["year"]) == 2:
                return Day(SHORT_YEAR, None, None)
            return _certain(spelling, _days(found["year"], str(number), found["day"]))
    return None


def _certain(spelling: str, days: int | None) -> Day | None:
    return None if days is None else Day(spelling, days, days)


def _days(year: str, month: str, day: str) -> int | None:
    try:
        return date(int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None


def by_format(text: str, spelled: str) -> datetime | None:
    try:
        return datetime.strptime(text, spelled)
    except ValueError:
        return None


@lru_cache
def formats(date_format: str) -> tuple[str, str | None]:
    """`read.date_format` for `strptime`: whole, and up to its time of day if all of the date comes first."""
    whole = re.sub(r"%\.f|%:z|%.", lambda found: _SHORTHANDS.get(found[0], found[0]), date_format.replace("%-", "%"))
    directives = re.findall("%(.?)", whole.replace("%%", ""))
    if (
        not {"Y", "y"} & set(directives)
        or not set(directives) <= set("YymdbBjaAHIMSfpzZ")
        or (len(set(directives)) < len(directives))
    ):
        raise DataError(
            f"read.date_format: {date_format!r} is not a way to spell a date; write one with a year, such as %d/%m/%Y."
        )
    day = re.split(r"[T ,]*%[HI]", whole)[0]
    return whole, None if re.search("%[YymdbBj]", whole.removeprefix(day)) else day
