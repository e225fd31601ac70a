"""What the contract and the caller tell a reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from workbench.errors import WorkbenchError
from workbench.rules import Column, ContractModel, ReadOptions
from workbench.sources.base import Watch
from workbench.sources.cells.base import Style


@dataclass(frozen=True)
class Guide:
    contract: ContractModel | None
    options: ReadOptions
    watch: Watch = field(default_factory=Watch)

    @classmethod
    def of(
        cls, contract: ContractModel | None, read: Mapping[str, Any] | ReadOptions | None, watch: Watch | None
    ) -> "Guide":
        if not isinstance(contract, ContractModel | None):
            raise WorkbenchError(f"contract= takes a contract, not a {type(contract).__name__}; see wb.load.")
        options = contract.read if contract is not None else ReadOptions()
        if given := read.given() if isinstance(read, ReadOptions) else dict(read or {}):
            if isinstance(given.get("missing"), str):
                given["missing"] = [given["missing"]]
            options = options.replace(**given)
        return cls(contract, options, watch or Watch())

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        return {column.name or "": column for column in (self.contract.columns if self.contract else ())}

    @cached_property
    def discreet(self) -> bool:
        """Some values are masked, so no message may quote text of unknown origin."""
        return self.contract is not None and self.contract.masks_anything

    def style(self, name: str) -> Style:
        column = self.columns.get(name)
        return Style(column.type if column else None, self.options, self.contract.timezone if self.contract else "UTC")
