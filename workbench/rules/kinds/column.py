"""The rule that every declared column has: it is there, and of its type."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import polars as pl

from workbench.results import Result, Severity
from workbench.rules.base import Fix, Rule
from workbench.rules.scope import Cells, Scope
from workbench.rules.shapes import RowRule, RowTest
from workbench.types import TypeName, noun


class ColumnRule(RowRule):
    """The column is present and has its declared type. In a text file, each cell that does not parse violates it."""

    title = "Present, with its type"
    groups = ()

    kind: Literal["column"] = "column"
    type: TypeName | None = None
    optional: bool = False

    @staticmethod
    @cache
    def of(type: TypeName | None, optional: bool, severity: Severity) -> "ColumnRule":
        return ColumnRule(type=type, optional=optional, severity=severity)

    @property
    def needs_values(self) -> bool:
        return False

    def sentence(self, *, masked: bool = False) -> str:
        if self.optional:
            return f"May be absent, and is otherwise {noun(self.type)}" if self.type else "May be absent"
        return f"Is present, and is {noun(self.type)}" if self.type else "Is present"

    def complaint(self, *, masked: bool = False) -> str:
        return f"are not {noun(self.type)}" if self.type else "cannot be read"

    def test(self, scope: Scope) -> RowTest:
        def violations(inputs: Sequence[Cells], _: int) -> pl.Series | None:
            unparsed = inputs[0].unparsed
            return None if unparsed is None else unparsed.is_not_null()

        return violations

    def fixes(self, result: Result) -> list[Fix]:
        return Rule.fixes(self, result)  # A column has a severity, but no tolerance.
