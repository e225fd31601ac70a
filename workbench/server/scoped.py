"""The workspace as one token sees it. Routes and pages read through this alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from workbench.contract import Contract
from workbench.errors import ContractError
from workbench.results import Findings
from workbench.server import discretion
from workbench.server.failures import Refusal, unknown_dataset
from workbench.workspace import Backstage, Workspace, auditing, ledger, overview
from workbench.workspace.overview import Summary
from workbench.workspace.shelf import UnknownDataset
from workbench.workspace.tokens import Token


class ScopedWorkspace:
    def __init__(self, workspace: Workspace, token: Token) -> None:
        self.token = token
        self.workspace = Backstage(workspace).acting_as(token.name, token.reaches)
        self.backstage = Backstage(self.workspace)
        self.home = self.backstage.home

    def require(self, *grants: str) -> None:
        if lacking := [each for each in grants if not self.token.has(each)]:
            raise Refusal(403, f"The token {self.token.name} lacks the grant {' and the grant '.join(lacking)}.")

    def reachable(self, name: str) -> str:
        if not self.token.reaches(name):
            raise unknown_dataset()
        return name

    def known(self, name: str) -> str:
        """It has a contract, or had one."""
        try:
            if self.home.shelf.knows(self.reachable(name)):
                return name
        except ContractError:  # No dataset can have this name.
            pass
        raise unknown_dataset()

    def summaries(self, name: str | None = None) -> list[Summary]:
        found = overview.summaries(self.home, None if name is None else self.known(name), among=self.token.reaches)
        return [replace(each, problem=self.discreet(each.problem)) if each.problem else each for each in found]

    def contract(self, name: str, version: int | None = None) -> Contract:
        try:
            return self.workspace.contract(self.known(name), version)
        except UnknownDataset:
            reason = f"has no version {version}" if version else "was removed; its versions and history remain"
            raise Refusal(404, f"{name} {reason}.") from None

    def recent(self, name: str, limit: int) -> list[ledger.Recorded]:
        """Oldest first."""
        return self._fit(name, self.backstage.recent(self.known(name), limit))

    def recorded(self, name: str, check_id: int | None) -> ledger.Recorded:
        """None stands for the latest."""
        if check_id is None:
            found = self.recent(name, 1)
        else:
            with self.home.database.reading() as connection:
                one = ledger.recorded(connection, self.known(name), check_id)
            found = self._fit(name, [one] if one else [])
        if not found:
            raise Refusal(404, f"{name} has no {'report yet' if check_id is None else f'report {check_id}'}.")
        return found[0]

    def standing(self, name: str) -> Findings | None:
        """The report on the data that is being served."""
        with self.home.database.reading() as connection:
            dataset = ledger.load(connection, self.known(name))
        if not (dataset.updated_at and dataset.standing):
            return None
        return self.shown(name, [Findings.from_dict(dataset.standing)])[0]

    def history(self, name: str, limit: int, before: int | None) -> list[dict[str, Any]]:
        with self.backstage.settled().database.reading() as connection:
            return ledger.listed(connection, self.known(name), limit, before)

    def audit(self, name: str | None, limit: int, before: int | None) -> list[dict[str, Any]]:
        """Entries about no dataset, such as a token's creation, are for tokens that reach them all."""
        about = self.known(name) if name is not None else self.token.reaches if self.token.datasets else None
        with self.backstage.settled().database.reading() as connection:
            entries = auditing.entries(connection, about, limit, before)
        paths = self._paths()
        return [each | {"detail": discretion.audit_detail(each["detail"], paths)} for each in entries]

    def shown(self, name: str, reports: Sequence[Findings]) -> list[Findings]:
        """Reports as this token may read them today."""
        at_version = cache(lambda version: self._terms(name, version))
        now = at_version(None) or at_version(max(self.home.shelf.versions(name), default=None))
        earlier = at_version if self.token.datasets or (now and now.masks_anything) else lambda _: None
        paths = self._paths() if any(map(discretion.may_name_paths, reports)) else []
        return [discretion.fit(each, earlier(each.version), now, self.token, paths) for each in reports]

    def discreet(self, text: str) -> str:
        return discretion.without_paths(text, self._paths())

    def _terms(self, name: str, version: int | None) -> Contract | None:
        """None where that contract is gone or malformed."""
        try:
            return self.workspace.contract(name, version)
        except ContractError:
            return None

    def _fit(self, name: str, checks: Sequence[ledger.Recorded]) -> list[ledger.Recorded]:
        reports = self.shown(name, [each.report for each in checks])
        return [replace(each, report=report) for each, report in zip(checks, reports, strict=True)]  # type: ignore[arg-type]

    def _paths(self) -> list[str]:
        """The folders that a message may name. One with a space in it could not be told by its look."""
        with self.home.database.reading() as connection:
            served = ledger.served_files(connection).values()
        return [str(self.home.folder), *(str(Path(each).parent) for each in served)]
