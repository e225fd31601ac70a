"""From data to a contract that holds on it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from workbench.contract import Contract
from workbench.engine.cells import normalised
from workbench.rules import Column, Rule
from workbench.rules.kinds import AcceptedValues, NotNull, RowCount, Unique
from workbench.sources import Watch, collect, open_source
from workbench.types import declared_for
from workbench.words import plural


def propose(
    data: Any,
    name: str | None = None,
    *,
    base: Contract | None = None,
    references: Mapping[str, Any] | None = None,
    read: Mapping[str, Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    watch: Watch | None = None,
) -> Contract:
    """Draft a contract from a table, or from a list of its batches."""
    batches = data if isinstance(data, list | tuple) else [data]
    sources = [open_source(each, base, read=read, storage_options=storage_options, watch=watch) for each in batches]
    table = pl.concat([collect(source) for source in sources])
    columns = [Column(name=each.name, type=declared_for(each.dtype), rules=_rules(each)) for each in table]
    if base is not None:
        declared = {column.name for column in base.columns}
        return base.replace(columns=[*base.columns, *(each for each in columns if each.name not in declared)])
    name = name or (Path(batches[0]).stem if isinstance(batches[0], str | os.PathLike) else "data")
    rows = [RowCount(min=1)] if table.height else []
    return Contract(name=name, read=sources[0].read_options, columns=columns, table=rows)


def _rules(column: pl.Series) -> list[Rule]:
    values, rows = normalised(column.alias("")), plural(len(column), "row")
    present = values.drop_nulls()
    rules: list[Rule] = []
    if len(values) and not values.has_nulls():
        rules.append(NotNull(severity="warning", description=f"none missing in {rows}"))
    if len(present) >= 30 and (values.dtype == pl.String or values.dtype.is_integer()):
        distinct = present.unique().sort()
        if len(distinct) == len(present):
            rules.append(Unique(severity="warning", description=f"no repeat in {rows}"))
        elif values.dtype == pl.String and 1 < len(distinct) <= min(20, len(present) // 10):
            rules.append(AcceptedValues(values=distinct.to_list(), severity="warning", description=f"all of {rows}"))
    return rules
