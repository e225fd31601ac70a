"""Rules that are warnings for a while."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from workbench.results import Findings
from workbench.workspace.tables import waivers


@dataclass(frozen=True)
class Waiver:
    """Makes one rule a warning until a stated time."""

    dataset: str
    rule: str
    until: datetime
    reason: str

    def __repr__(self) -> str:
        return f"{self.rule} is waived until {self.until:%Y-%m-%d %H:%M} UTC: {self.reason}"


def in_force(connection: sa.Connection, name: str, now: datetime) -> dict[str, Waiver]:
    """By rule id, in their order."""
    rows = connection.execute(waivers.select().where(waivers.c.dataset == name, waivers.c.until > now))
    return {row.rule: Waiver(**row._mapping) for row in sorted(rows, key=lambda row: row.rule)}


def applied(findings: Findings, waived: Mapping[str, Waiver]) -> Findings:
    """The findings with the waived rules as warnings, and the reasons among the notes."""
    lowered = {each.id: waived[each.id] for each in findings.results if each.id in waived and each.severity == "error"}
    if not lowered:
        return findings
    results = tuple(replace(each, severity="warning") if each.id in lowered else each for each in findings.results)
    return replace(findings, results=results, notes=(*findings.notes, *map(repr, lowered.values())))
