"""What the workspace knows of one dataset, read when it is first needed and kept until `reload`."""

from functools import cached_property
from pathlib import Path

from workbench import atomic
from workbench.contract import Contract
from workbench.workspace import Backstage, Workspace
from workbench.workspace.ledger import Recorded
from workbench.workspace.names import path_of

MOST_CHECKS = 60


class Stored:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self._backstage = Backstage(workspace)
        self.name = name
        self.draft_file = self._backstage.drafts_folder() / f"{path_of(name)}.json"

    def reload(self) -> None:
        for name, member in vars(Stored).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    def write_draft(self, file: Path, text: str) -> None:
        self._backstage.drafts_folder(create=True)
        atomic.write(file, text.encode())

    def contract(self) -> Contract | None:
        """As it is on disk at this moment."""
        return self.workspace.contract(self.name) if self.name in self.workspace else None

    @cached_property
    def exists(self) -> bool:
        return self.name in self.workspace

    @cached_property
    def state(self) -> str:
        return str(self.workspace.state(self.name)) if self.exists else "not_checked"

    @cached_property
    def edited_by_hand(self) -> bool:
        return self.exists and self._backstage.edited(self.name)

    @cached_property
    def served(self) -> bool:
        return self._backstage.served(self.name) is not None

    @cached_property
    def checks(self) -> list[Recorded]:
        """The latest, oldest first."""
        return self._backstage.recent(self.name, MOST_CHECKS)

    @cached_property
    def versions(self) -> list[int]:
        return self._backstage.versions(self.name)
