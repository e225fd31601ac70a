"""The workspace that users hold."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from workbench import render
from workbench.checking import CheckOptions, moment, watching
from workbench.contract import Contract
from workbench.report import Report
from workbench.sources import Watch
from workbench.workspace import ledger, overview, recording
from workbench.workspace.home import Home
from workbench.workspace.states import State
from workbench.workspace.surroundings import Surroundings, surround


class Workspace:
    """A folder of versioned contracts, with the record of their checks and publications.

    Left out, `folder` is `WORKBENCH_WORKSPACE`, else `./contracts`. Nothing is created until something is saved.
    `actor` is the name for the audit log, by default the system's user. `may_refer_to` says which published datasets
    `reference` rules may read, by default all.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        actor: str | None = None,
        may_refer_to: Callable[[str], bool] | None = None,
    ) -> None:
        self._given = Path(folder or os.environ.get("WORKBENCH_WORKSPACE") or "contracts")
        self._home = Home(self._given, actor, may_refer_to)

    @property
    def folder(self) -> Path:
        return self._home.folder

    def names(self) -> list[str]:
        """The datasets that have a contract."""
        return self._home.shelf.names()

    def __contains__(self, name: object) -> bool:
        return name in self.names()

    def save(self, contract: Contract) -> Contract:
        """Store a contract, and give it back with its version. Raises `ConflictError` for an out-of-date copy."""
        return recording.save(self._settled(), contract)

    def contract(self, name: str, version: int | None = None) -> Contract:
        """The current contract, or one of its versions."""
        shelf = self._home.shelf
        return shelf.current(name).contract if version is None else shelf.version(name, version)

    def versions(self, name: str) -> list[int]:
        """The numbers of the saved versions, oldest first."""
        return self._knowing(name).shelf.versions(name)

    def remove(self, name: str) -> None:
        """Remove the current contract. Its versions and history stay, and the gate lets its data through unchecked."""
        recording.remove(self._settled(), name)

    def check(self, name: str, data: Any = None, *, batch: object = None, **options: Unpack[CheckOptions]) -> Report:
        """A check that is recorded. With no data, it checks the file last published."""
        with watching(options.get("timeout")) as watch:
            return self._check(name, data, options, watch, batch=batch)

    def history(self, name: str, *, limit: int | None = None) -> pl.DataFrame:
        """A row for each recorded check, or for the last `limit`, oldest first."""
        with self._knowing(name).database.reading() as connection:
            return ledger.history(connection, name, limit)

    def state(self, name: str) -> State:
        """`not_checked`, `respected`, `warning`, `violated` or `update_refused`."""
        with self._knowing(name).database.reading() as connection:
            dataset = ledger.load(connection, name)
        return dataset.state(self._home.shelf.find(name))

    def status(self, name: str | None = None, *, now: datetime | str | None = None) -> pl.DataFrame:
        """A row for each dataset, or for one: its state, its age and limit, its last check, its refused batches."""
        return overview.as_frame(self._overview(name, now=now))

    def __repr__(self) -> str:
        return render.workspace_text(overview.as_lines(self._overview()))

    def _repr_html_(self) -> str:
        return render.workspace_html(overview.as_lines(self._overview()))

    # What the editor, the commands and the server need besides.

    def _check(self, name: str, data: Any, options: CheckOptions, watch: Watch, *, batch: object = None) -> Report:
        home = self._settled()
        current = home.shelf.current(name)
        return recording.check(home, current, data, options, watch, trigger="manual", batch=ledger.label_of(batch))

    def _check_saved(self, name: str, data: Any, options: CheckOptions, watch: Watch) -> Report | None:
        """The second half of "Save and check". None if there is neither a served file nor data."""
        if data is None and self._served(name) is None:
            return None
        return recording.check(self._home, self._settled().shelf.current(name), data, options, watch, trigger="save")

    def _surroundings(self, draft: Contract, options: CheckOptions) -> Surroundings:
        """For a check that is not recorded."""
        return surround(self._settled(), draft, options)

    def _recent(self, name: str, limit: int = 50) -> list[ledger.Recorded]:
        with self._settled().database.reading() as connection:
            return ledger.recent(connection, name, limit)

    def _edited(self, name: str) -> bool:
        return self._home.shelf.current(name).edited

    def _served(self, name: str) -> Path | None:
        with self._settled().database.reading() as connection:
            path = ledger.load(connection, name).path
        return Path(path) if path else None

    def _overview(self, name: str | None = None, *, now: datetime | str | None = None) -> list[overview.Summary]:
        home = self._settled() if name is None else self._knowing(name)
        return overview.summaries(home, _time(now), None if name is None else [name])

    def _drafts_folder(self, *, create: bool = False) -> Path:
        folder = (self._home.make_private() if create else self._home.private) / "drafts"
        if create:
            folder.mkdir(exist_ok=True)
        return folder

    def _settled(self) -> Home:
        return self._home

    def _knowing(self, name: str) -> Home:
        self._home.shelf.require_known(name)
        return self._settled()


def _time(given: datetime | str | None) -> datetime:
    return moment(given, None, "now") or datetime.now(UTC)
