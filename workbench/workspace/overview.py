"""Every dataset at a glance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from workbench.errors import ContractError
from workbench.render import DatasetLine
from workbench.rules.literals import parse_duration
from workbench.words import listing
from workbench.workspace import journal, ledger, timing
from workbench.workspace.home import Home
from workbench.workspace.states import State
from workbench.workspace.tables import refused_batches


@dataclass(frozen=True)
class Summary:
    name: str
    state: State
    version: int | None = None
    active: bool = True
    edited: bool = False
    updated_at: datetime | None = None
    age: float | None = None
    """Seconds since the last update."""
    max_age: float | None = None
    """The tightest freshness limit, in seconds."""
    checked_at: datetime | None = None
    refused_batches: tuple[str, ...] = ()
    problem: str | None = None
    """Why its file cannot be loaded."""

    @property
    def note(self) -> str:
        notes = [
            self.problem or (self.edited and "edited by hand"),
            not self.active and "inactive",
            self.refused_batches and f"refused: {listing(self.refused_batches, 20)}",
        ]
        return ", ".join(each for each in notes if isinstance(each, str))


def summaries(
    home: Home, name: str | None = None, now: datetime | str | None = None, among: Callable[[str], bool] | None = None
) -> list[Summary]:
    """Of one dataset, or of all that `among` picks. One malformed file does not hide the others."""
    if name is not None:
        home.shelf.require_known(name)
    at = timing.now_or(now)
    labels: dict[str, list[str]] = {}
    with journal.settled(home).database.reading() as connection:
        known = ledger.load_all(connection)
        for dataset, label in connection.execute(refused_batches.select()):
            labels.setdefault(dataset, []).append(label)
    names = filter(among, home.shelf.names()) if name is None else [name]
    return [_summary(home, known.get(each) or ledger.Dataset(each), labels.get(each, []), at) for each in names]


def _summary(home: Home, dataset: ledger.Dataset, labels: Sequence[str], now: datetime) -> Summary:
    current, problem = None, None
    try:
        current = home.shelf.find(dataset.name)
    except ContractError as error:
        problem = error.problems[0]
    rules = [rule for _, rule in timing.timed(current.contract)] if current else []
    return Summary(
        dataset.name,
        dataset.state(current),
        version=current.contract.version if current else None,
        active=current.contract.active if current else problem is not None,
        edited=current.edited if current else problem is not None,
        updated_at=dataset.updated_at,
        age=max(0.0, (now - dataset.updated_at).total_seconds()) if dataset.updated_at else None,
        max_age=min((float(parse_duration(getattr(rule, "max_age", "")) or 0) for rule in rules), default=None),
        checked_at=dataset.checked_at,
        refused_batches=tuple(sorted(labels)),
        problem=problem,
    )


def as_frame(found: Sequence[Summary]) -> pl.DataFrame:
    time = pl.Datetime("us", "UTC")
    schema: dict[str, Any] = {
        "name": pl.String,
        "state": pl.String,
        "version": pl.Int64,
        "active": pl.Boolean,
        "edited": pl.Boolean,
        "updated_at": time,
        "age": pl.Float64,
        "max_age": pl.Float64,
        "checked_at": time,
        "refused_batches": pl.List(pl.String),
        "problem": pl.String,
    }
    rows = [vars(each) | {"state": each.state.value, "refused_batches": list(each.refused_batches)} for each in found]
    seconds = (pl.col("age", "max_age").clip(upper_bound=9e12) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    return pl.DataFrame(rows, schema=schema).with_columns(seconds)


def as_lines(found: Sequence[Summary]) -> list[DatasetLine]:
    ages = (None if each.age is None else timedelta(seconds=each.age) for each in found)
    return [DatasetLine(e.name, e.state.value, e.version, age, e.note) for e, age in zip(found, ages, strict=True)]
