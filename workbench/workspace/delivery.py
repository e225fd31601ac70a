"""Sending what waits in the outbox: at least once, and in order for each recipient."""

import logging
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeAlias

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.workspace import settings as settings_file
from workbench.workspace.home import Home
from workbench.workspace.settings import Settings, Smtp
from workbench.workspace.tables import outbox

Stop: TypeAlias = tuple[str, str | None]
"""A connection, and for mail one address."""

_log = logging.getLogger("workbench")


@dataclass
class Round:
    """One try at each waiting notice."""

    sent: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    dead: dict[str, str] = field(default_factory=dict)
    """The connections that failed, with why. They are not tried again in this round."""


def try_now(home: Home, name: str) -> None:
    """Nothing that goes wrong here may fail a publication; the notice stays queued."""
    try:
        problems = deliver(home, name).problems
    except Exception as error:
        problems = [str(error) if isinstance(error, WorkbenchError) else type(error).__name__]
    for problem in problems:
        _log.warning("A notice about %s was not sent: %s", name, problem)


def deliver(home: Home, only: str | None = None) -> Round:
    done = Round()
    query = sa.select(outbox.c.dataset).distinct()
    with home.database.reading() as connection:
        names = connection.scalars(query if only is None else query.where(outbox.c.dataset == only)).all()
    for name in names:
        with home.database.turn(f"the notices of {name}"):
            with home.database.reading() as connection:
                rows = connection.execute(outbox.select().where(outbox.c.dataset == name).order_by(outbox.c.id)).all()
            try:
                settings = settings_file.load(home.settings_file)
            except WorkbenchError as error:
                done.problems.append(str(error))
                break
            behind: set[Stop] = set()
            for row in rows:
                _deliver_one(home, settings, row, behind, done)
    done.problems = list(dict.fromkeys(done.problems))
    return done


def waiting(home: Home) -> int:
    with home.database.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(outbox)) or 0


def _deliver_one(home: Home, settings: Settings, row: sa.Row[*tuple[Any, ...]], behind: set[Stop], done: Round) -> None:
    stops = _stops(settings, row.dataset)
    if row.waiting is not None:  # Someone who has been taken off the list since is not written to.
        stops = [stop for stop in stops if list(stop) in row.waiting]
    left, errors = list(stops), list(row.errors or [])

    def note(events: Sequence[tuple[str, dict[str, Any]]]) -> None:
        own = outbox.c.id == row.id
        with home.database.writing() as connection:
            change = outbox.update().where(own).values(waiting=left, errors=errors)
            connection.execute(change if left else outbox.delete().where(own))
            for action, detail in events:
                home.audit(
                    connection, action, row.dataset, event=row.notice["event"], notice=row.notice["id"], **detail
                )

    for group in _groups(settings, [stop for stop in stops if stop not in behind]):
        events = []
        for action, reached, problem in _attempt(settings, row.notice, group, done):
            if not action.endswith(".fail"):
                left = [stop for stop in left if stop not in reached]
            if problem not in errors:  # A server that stays down is entered once, not at every sweep.
                errors += [problem] if problem else []
                events.append((action, _detail(reached, problem)))
        if events:
            note(events)
    if not stops:
        note([])
    behind.update(left)


def send_test(home: Home, name: str, state: str) -> list[str]:
    """Straight to the recipients, past the outbox."""
    settings, done = settings_file.load(home.settings_file), Round()
    if not (stops := _stops(settings, name)):
        raise WorkbenchError(f"{name} has no recipients; set them first, with `workbench notify`.")
    notice: dict[str, Any] = {
        "id": f"msg_{uuid.uuid4().hex}",
        "event": "notice.test",
        "dataset": name,
        "state": state,
        "checked_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        **dict.fromkeys(("version", "rows", "batch")),
        "broken": [],
        "more": 0,
        "notes": [],
    }
    attempts = [each for group in _groups(settings, stops) for each in _attempt(settings, notice, group, done)]
    with home.database.writing() as connection:
        for action, reached, problem in attempts:
            home.audit(connection, action, name, event="notice.test", **_detail(reached, problem))
    if done.problems:
        raise WorkbenchError("\n".join([*(f"Not sent: {each}" for each in done.problems), *done.sent]))
    return done.sent


def _stops(settings: Settings, name: str) -> list[Stop]:
    routes = settings.notify.get(name, [])
    return list(dict.fromkeys((route.connection, to) for route in routes for to in (*route.to,) or (None,)))


def _language(settings: Settings, stop: Stop) -> str:
    return settings.languages.get((stop[1] or "").lower(), "en")


def _groups(settings: Settings, stops: Sequence[Stop]) -> list[list[Stop]]:
    """Those that one message reaches."""
    groups: dict[tuple[str, str], list[Stop]] = {}
    for stop in stops:
        groups.setdefault((stop[0], _language(settings, stop)), []).append(stop)
    return list(groups.values())


def _attempt(
    settings: Settings, notice: Mapping[str, Any], group: list[Stop], done: Round
) -> list[tuple[str, list[Stop], str | None]]:
    """The audit log's action for each part of the group, and the problem if there was one."""
    from workbench.workspace import transports

    name, sort = group[0][0], "email" if group[0][1] else "webhook"
    found: list[tuple[str, list[Stop], str | None]] = []
    try:
        connection = settings.connection(name)
        if isinstance(connection, Smtp):
            sort = "email"
            found = [("email.refuse", [stop], why) for stop in group if (why := connection.refusal(stop[1] or ""))]
            group = [stop for stop in group if not connection.refusal(stop[1] or "")]
        if name in done.dead:
            raise transports.NotSent(done.dead[name])
        if not isinstance(connection, Smtp):
            transports.send_webhook(connection, notice)
            found.append(("webhook.send", group, None))
        elif group:
            addresses = [address or "" for _, address in group]
            refused = transports.send_mail(connection, notice, addresses, _language(settings, group[0]))
            found += [("email.fail", [(name, each)], f"{name}: the server did not take {each}") for each in refused]
            found.append(("email.send", [stop for stop in group if stop[1] not in refused], None))
    except WorkbenchError as error:
        done.dead[name] = str(error)
        found.append((f"{sort}.fail", group, f"{name}: {error}"))
    found = [each for each in found if each[1]]
    for _, reached, problem in found:
        whom = ", ".join(address for _, address in reached if address)
        line = f"Sent {notice['event']} about {notice['dataset']} through {name}{f' to {whom}' if whom else ''}"
        (done.problems if problem else done.sent).append(problem or line)
    return found


def _detail(reached: Sequence[Stop], problem: str | None) -> dict[str, Any]:
    addresses = [address for _, address in reached if address]
    return {"connection": reached[0][0], "to": addresses or None, "reason": problem}
