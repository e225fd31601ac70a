"""A publication's entry in the record, and the journal that keeps that record true through a crash.

The journal has a row from before the first byte is staged until the entry is made. It is filled in just before the
file is swapped, so whoever finds a dead publisher's row can tell from the file which side of the swap it died on.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from workbench import atomic
from workbench.errors import WorkbenchError
from workbench.results import Findings
from workbench.workspace import baselines, ledger, notices
from workbench.workspace.home import Home
from workbench.workspace.states import State
from workbench.workspace.tables import pending, refused_batches, signals

_DYING_SECONDS = 0.25  # PostgreSQL takes a moment to notice that a lock's owner is gone.


@dataclass(frozen=True)
class Update:
    """All that the record needs of one publication, as JSON can hold it. Its fields are a stored format."""

    name: str
    actor: str
    report: dict[str, Any]
    updated_at: str
    outcome: str
    """`published`, `quarantined`, `refused` or `interrupted`."""
    batch: str | None = None
    path: str | None = None
    replay: bool = False
    skipped: bool = False
    valid: bool = False
    evaluated: bool = True
    fingerprint: str | None = None
    kept_report: dict[str, Any] | None = None
    """Of the good rows, after a quarantine."""
    memos: ledger.Memos = field(default_factory=dict)
    timed_rules: list[str] = field(default_factory=list)
    watermark: list[Any] | None = None
    quarantine: str | None = None

    def unchecked(self, why: str) -> Self:
        """The same update, as one that nothing is known about."""
        report = replace(Findings.from_dict(self.kept_report or self.report), results=(), notes=(why,)).to_dict()
        return replace(self, report=report, kept_report=None, skipped=True, valid=False)


@dataclass(frozen=True)
class Intent:
    """A row of the journal. Its fields are a stored format."""

    staged: list[str]
    update: dict[str, Any] | None = None
    """Once everything is staged."""
    stamp: list[int] | None = None
    """The size and time of the staged file, which a rename keeps."""


def turn_key(name: str) -> str:
    return f"the dataset {name}"


def stamp_of(file: Path) -> list[int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return [found.st_size, found.st_mtime_ns]


def note(connection: sa.Connection, name: str, token: str, intent: Intent) -> None:
    ledger.put(connection, pending, {"dataset": name, "token": token, "intent": vars(intent)})


def close(connection: sa.Connection, token: str) -> bool:
    """False if someone else has settled it."""
    return bool(connection.execute(pending.delete().where(pending.c.token == token)).rowcount)


def enter(home: Home, connection: sa.Connection, update: Update) -> None:
    """The history, the state, the signal, the notice and the audit log, in the caller's one transaction."""
    findings = Findings.from_dict(update.report)
    dataset = ledger.load(connection, update.name)
    written = update.outcome in ("published", "quarantined")
    outcome = "replayed" if update.replay and written else update.outcome
    check_id = ledger.record(
        connection, dataset, findings, "publish", batch=update.batch, outcome=outcome, skipped=update.skipped
    )
    _mark_batch(connection, update, written=written)
    action = {"refused": "dataset.refuse", "interrupted": "dataset.interrupt"}.get(outcome, "dataset.publish")
    detail = {"to": update.path, "batch": update.batch, "quarantine": update.quarantine, "outcome": outcome}
    rules = [each.id for each in findings.failures] or None
    home.audit(
        connection,
        action,
        update.name,
        actor=update.actor,
        version=findings.version,
        rows=findings.rows,
        broken=rules,
        skipped=update.skipped or None,
        **detail,
    )
    if not update.replay:
        _move_state(connection, dataset, update, findings, written=written)
        if written or not update.evaluated:
            signal = {"valid": update.valid, "skipped": update.skipped, "watermark": update.watermark}
            origin = {"dataset": update.name, "check_id": check_id, "memos": update.memos}
            connection.execute(
                signals.insert(), signal | origin | {"updated_at": dataset.updated_at if written else None}
            )
        state = State.UPDATE_REFUSED if dataset.refused else State(dataset.verdict)
        if update.outcome != "interrupted":
            notices.after_publication(home, connection, dataset, state, findings, update.timed_rules, update.batch)
    elif written and baselines.position(connection, update.name, "publish", update.batch) is not None:
        baselines.add(connection, update.name, "publish", update.batch, update.memos)
    ledger.store(connection, dataset)


def _move_state(
    connection: sa.Connection, dataset: ledger.Dataset, update: Update, findings: Findings, *, written: bool
) -> None:
    if update.outcome == "refused":
        dataset.refused = True
        return
    if not written:
        dataset.forget_verdict()
        return
    at_best = State.NOT_CHECKED if update.skipped else State.WARNING if update.kept_report else State.RESPECTED
    dataset.stand_on(
        Findings.from_dict(update.kept_report) if update.kept_report else findings, update.fingerprint, at_best
    )
    dataset.refused, dataset.path, dataset.memos = False, update.path, update.memos
    dataset.updated_at = datetime.fromisoformat(update.updated_at)
    dataset.served_batch = baselines.add(connection, update.name, "publish", update.batch, update.memos)


def _mark_batch(connection: sa.Connection, update: Update, *, written: bool) -> None:
    if update.batch is not None and update.outcome == "refused":
        ledger.put(connection, refused_batches, {"dataset": update.name, "label": update.batch})
    elif update.batch is not None and written:
        columns = refused_batches.c
        connection.execute(
            refused_batches.delete().where(columns.dataset == update.name, columns.label == update.batch)
        )


def recover_all(home: Home) -> None:
    """Settle what dead publishers left. Live ones hold their turn, and are left alone."""
    if not home.database.exists():
        return
    with home.database.reading() as connection:
        open_rows = connection.execute(sa.select(pending.c.dataset, pending.c.intent)).all()
    for name, intent in open_rows:
        wait = _DYING_SECONDS if intent["stamp"] else 0
        # A reader that may not write still gets its answer.
        with suppress(WorkbenchError), home.database.turn(turn_key(name), wait=wait) as had:
            if had:
                recover(home, name)


def recover(home: Home, name: str, failure: str = "the publisher stopped before it wrote") -> None:
    """Bring the record into line with the file. The caller has the dataset's turn."""
    with home.database.reading() as connection:
        row = connection.execute(pending.select().where(pending.c.dataset == name)).first()
    if row is None:
        return
    intent = Intent(**row.intent)
    update = None if intent.update is None else Update(**intent.update)
    if update is not None and update.path is None:
        why = "The publisher stopped while its function was writing, so what is served is unknown."
        update = replace(update.unchecked(why), outcome="interrupted")
    elif update is not None and (Path(intent.staged[0]).exists() or stamp_of(Path(update.path or "")) != intent.stamp):
        if update.quarantine:
            atomic.discard(Path(update.quarantine))
        update = None
    for staged in intent.staged:
        atomic.discard(Path(staged))
    with home.database.writing() as connection:
        if not close(connection, row.token):
            return
        if update is None:
            home.audit(connection, "dataset.abandon", name, reason=failure)
        else:
            enter(home, connection, update)
