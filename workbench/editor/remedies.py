"""The one-click changes that a broken rule is offered."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workbench.contract import Contract
from workbench.editor import outline
from workbench.editor.table import Table
from workbench.results import Result
from workbench.rules import Entry
from workbench.types import ITEMS, declared_for
from workbench.words import cut, nearest


@dataclass(frozen=True)
class Remedy:
    """The whole contract after the change, and the id of the rule that shows its effect."""

    label: str
    contract: Contract
    rule_id: str


def remedies(contract: Contract, entry: Entry, result: Result, table: Table | None) -> list[Remedy]:
    if not result.broken:
        return []
    found = list(_for_column(contract, entry, result, table)) if entry.index is None and table else []
    if result.cause == "extra_column" and table:
        found.append(_declaring_extras(contract, entry, table))
    for fix in entry.rule.fixes(result):
        found.append(Remedy(fix.label, outline.with_rule(contract, entry, fix.rule), entry.id))
    return found


def _for_column(contract: Contract, entry: Entry, result: Result, table: Table) -> Iterator[Remedy]:
    column, dtype = contract.columns_by_path[entry.path], table.type_at(entry.path)

    def remedy(label: str, **changes: Any) -> Remedy:
        changed, path = outline.with_column(contract, entry.path, column.replace(**changes))
        return Remedy(label, changed, outline.id_at(changed, path, None) or entry.id)

    if dtype is None and entry.path[-1] is not ITEMS:
        beside = [path[-1] for path in outline.undeclared(contract, table) if path[:-1] == entry.path[:-1]]
        if near := nearest(str(entry.path[-1]), [name for name in beside if isinstance(name, str)]):
            yield remedy(f"Rename to “{cut(near, 30)}”", name=near)
        yield remedy("Make it optional", optional=True)
    elif dtype is not None and result.cause == "type_mismatch" and not (column.fields or column.items):
        # Where single cells did not parse, the column was read as its declared type, and only text holds them all.
        found = "string" if result.violations else declared_for(dtype)
        if found and found != column.type:
            yield remedy(f"Change the type to {found}", type=found)


def _declaring_extras(contract: Contract, entry: Entry, table: Table) -> Remedy:
    extra = [path for path in outline.undeclared(contract, table) if len(path) == 1]
    for path in extra:
        contract = outline.declare(contract, path, table)
    label = f"Add “{cut(str(extra[0][0]), 30)}”" if len(extra) == 1 else f"Add these {len(extra):,} columns"
    return Remedy(label, contract, entry.id)
