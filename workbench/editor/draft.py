"""A contract being edited: undo, redo, and a copy on disk for as long as it is unsaved."""

import json
from collections.abc import Callable
from pathlib import Path

from workbench.contract import Contract, loads
from workbench.errors import ContractError, WorkbenchError
from workbench.rules import Column

_MOST_UNDONE = 200


def same(one: Contract | None, other: Contract | None) -> bool:
    """Equal but for the version number."""
    if one is None or other is None:
        return one is other
    return one.given() | {"version": None} == other.given() | {"version": None}


class Draft:
    def __init__(self, contract: Contract, base: Contract | None, file: Path, write: Callable[[Path, str], None]):
        self.contract = contract
        self.base = base
        """The saved contract that the edits started from; None before the first save."""
        self._file = file
        self._write = write
        self._kept: str | None = None
        self._columns: dict[int, tuple[Column, str]] = {}
        self._before: list[Contract] = []
        self._after: list[Contract] = []

    @property
    def unsaved(self) -> bool:
        return not same(self.contract, self.base)

    @property
    def can_undo(self) -> bool:
        return bool(self._before)

    @property
    def can_redo(self) -> bool:
        return bool(self._after)

    def begin_with(self, contract: Contract) -> None:
        """A starting point, such as a proposal. It is no edit, so there is nothing to undo or to keep."""
        self.contract = contract.replace(name=self.contract.name, version=self.base.version if self.base else None)

    def change(self, contract: Contract) -> None:
        if contract.name != self.contract.name:
            raise ContractError(
                f"This editor is for {self.contract.name}, so the name must stay. "
                f"Use .replace(name={self.contract.name!r}); "
                f"or for a copy, wb.edit(data, {contract.name!r}, contract=editor.contract)."
            )
        if not same(contract, self.contract):
            self._before = [*self._before[1 - _MOST_UNDONE :], self.contract]
            self._after = []
            self._show(contract)

    def undo(self) -> None:
        if self._before:
            self._after.append(self.contract)
            self._show(self._before.pop())

    def redo(self) -> None:
        if self._after:
            self._before.append(self.contract)
            self._show(self._after.pop())

    def rebase(self, base: Contract | None) -> None:
        """Count the edits from another saved contract, such as the one just saved."""
        self.base = base
        self._show(self.contract)

    def recover(self) -> bool:
        """Take up the edits that an earlier editor left unsaved. Undo leads to what this one opened with."""
        if not self._file.is_file():
            return False
        try:
            text = self._file.read_text(encoding="utf-8")
            kept = json.loads(text)
            contract, base = _joined(kept["draft"]), _joined(kept["base"]) if kept["base"] else None
        except (ValueError, KeyError, TypeError, ContractError):
            aside = self._file.replace(self._file.with_suffix(".unreadable"))
            raise WorkbenchError(
                f"The unsaved edits of an earlier editor cannot be read; they are in {aside}."
            ) from None
        self._kept = text
        if same(contract, self.base):
            self._keep()
            return False
        self._before = [self.contract] if self.contract.entries and not same(contract, self.contract) else []
        self.contract, self.base = contract, base
        return True

    def forget(self) -> None:
        """Delete the copy on disk, unless another editor has written its own since."""
        if self._kept is not None and self._file.is_file() and self._file.read_text(encoding="utf-8") == self._kept:
            self._file.unlink(missing_ok=True)
        self._kept = None

    def _show(self, contract: Contract) -> None:
        version = self.base.version if self.base else None
        self.contract = contract if contract.version == version else contract.replace(version=version)
        self._keep()

    def _keep(self) -> None:
        try:
            if not self.unsaved:
                self.forget()
                return
            base = self.base and self._parts(self.base)
            text = json.dumps({"format": 1, "base": base, "draft": self._parts(self.contract)})
            self._write(self._file, text)
            self._kept = text
        except (OSError, WorkbenchError) as error:
            raise WorkbenchError(f"The edit is made, but would not survive a restart. {error}") from error

    def _parts(self, contract: Contract) -> list[str]:
        """Its YAML without the columns, then each column's: writing all of a wide table at each edit is slow."""
        for column in contract.columns:
            if id(column) not in self._columns:
                self._columns[id(column)] = column, Contract(name="column", columns=[column]).to_yaml()
        return [contract.replace(columns=None).to_yaml(), *(self._columns[id(each)][1] for each in contract.columns)]


def _joined(parts: list[str]) -> Contract:
    head, *columns = map(loads, parts)
    return head.replace(columns=[column for each in columns for column in each.columns])
