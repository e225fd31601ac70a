"""Whatever a caller passes as data, as a source."""

import os
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from workbench.errors import DataError
from workbench.rules import ReadOptions
from workbench.rules.model import ContractModel
from workbench.sources.base import Batch, Source, Watch
from workbench.sources.batching import reading
from workbench.sources.frames import LazySource, MemorySource
from workbench.sources.tables import collect


def open_source(
    data: Any,
    contract: ContractModel | None = None,
    *,
    read: Mapping[str, Any] | ReadOptions | None = None,
    storage_options: Mapping[str, Any] | None = None,
    watch: Watch | None = None,
) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, pl.DataFrame):
        return MemorySource(Batch(data))
    if isinstance(data, pl.LazyFrame):
        return LazySource(data)
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        return MemorySource(Batch(pl.from_pandas(data)))
    if hasattr(data, "__arrow_c_stream__"):
        return MemorySource(Batch(pl.DataFrame(data)))
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        with reading(str(path)):
            if path.suffix == ".csv":
                texts = {c.name: pl.String for c in contract.columns if c.type == "string"} if contract else {}
                options: Any = {"infer_schema_length": None, "try_parse_dates": True, "schema_overrides": texts}
                source: Source = MemorySource(Batch(pl.read_csv(path, glob=False, null_values="NA", **options)))
            else:
                source = LazySource(pl.scan_parquet(path))
            source.modified_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return source
    raise DataError(f"A {type(data).__name__} is not a table. Pass a frame or the path of a file.")


def read(data: Any, contract: ContractModel | None = None, **read_keys: Any) -> pl.DataFrame:
    return collect(open_source(data, contract, read=read_keys))
