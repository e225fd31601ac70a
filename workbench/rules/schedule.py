"""Cron schedules."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from workbench.errors import Unevaluable


def latest_occurrence(cron: str, now: datetime, zone: ZoneInfo) -> datetime:
    """The schedule's last time at or before `now`, in `zone`."""
    from cronsim import CronSim

    # The last hours are walked forward: that direction is the one that follows cron through daylight saving.
    now = now.astimezone(UTC)
    start = next(CronSim(cron, (now - timedelta(hours=3)).astimezone(zone), reverse=True), None)
    if start is None:
        raise Unevaluable(f"the schedule {cron!r} never occurs")
    latest = start
    for occurrence in CronSim(cron, start):
        if occurrence.astimezone(UTC) > now:
            break
        latest = occurrence
    return latest
