"""Parquet and Arrow files."""

import base64
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import polars as pl

from workbench.errors import DataError
from workbench.sources.base import Batch, Source, Watch
from workbench.sources.batching import frame_of, in_batches, rows_per_batch, wanted
from workbench.sources.cells.base import Parsed, nulls
from workbench.sources.cells.text import Cells, Origin, TextColumn
from workbench.sources.files import DataFile, same_columns
from workbench.sources.frames import patiently, stream
from workbench.sources.guide import Guide
from workbench.types import ColumnPath
from workbench.words import visible

_OFFSET_ZONE = re.compile(rb"[+-]\d\d:\d\d")


class Scan:
    """One file, by Polars."""

    slow = False
    """Whether a read may hang."""

    def __init__(self, file: DataFile, query: pl.LazyFrame, guard: Callable[[], AbstractContextManager[None]]) -> None:
        self.file, self.guard, self._query = file, guard, query
        self.schema = query.collect_schema()
        self.rows: int | None = query.select(pl.len()).collect().item() if self.schema else 0

    def frames(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        return stream(self._query, self.schema.names(), names)


class _ArrowScan(Scan):
    """One file, by PyArrow: Polars cannot scan the stream format, nor a zone such as +05:30."""

    def __init__(self, file: DataFile, guard: Callable[[], AbstractContextManager[None]]) -> None:
        from workbench.sources.arrow import frame_from

        self.file, self.guard, self.rows = file, guard, None
        self.schema = frame_from(next(self._read()).empty_table()).schema

    def _read(self) -> Iterator[Any]:
        """The schema, then the batches."""
        import pyarrow as pa
        from pyarrow import parquet

        with self.file.open() as content:
            if self.file.format == "Parquet":
                table = parquet.ParquetFile(content)
                yield table.schema_arrow
                yield from table.iter_batches(rows_per_batch(len(self.schema)))
            elif _starts_as_file(self.file):
                table = pa.ipc.open_file(content)
                yield table.schema
                yield from map(table.get_batch, range(table.num_record_batches))
            else:
                table = pa.ipc.open_stream(content)
                yield table.schema
                yield from table

    def frames(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        from workbench.sources.arrow import frame_from

        batches = self._read()
        next(batches)
        return (frame_from(batch.select(names)) for batch in batches)


def _starts_as_file(file: DataFile) -> bool:
    with file.open() as content:
        return content.read(6) == b"ARROW1"


def scan(file: DataFile, guide: Guide) -> Scan:
    errors: list[type[Exception]] = []

    def guard() -> AbstractContextManager[None]:
        return file.reading(*errors, discreet=guide.discreet)

    guide.watch.tick()
    with guard(), file.open() as content:
        place: Any = file.path or io.BytesIO(content.read())
        if file.format == "Parquet":
            plain = not _OFFSET_ZONE.search(base64.b64decode(pl.read_parquet_metadata(place).get("ARROW:schema", "")))
            query = pl.scan_parquet(place, glob=False, hive_partitioning=False)
        else:
            plain = _starts_as_file(file) and not _has_offset_zone(file)
            query = pl.scan_ipc(place, glob=False, hive_partitioning=False)
        if plain:
            return Scan(file, query, guard)
    import pyarrow as pa

    errors.append(pa.ArrowException)
    with guard():
        return _ArrowScan(file, guard)


def _has_offset_zone(file: DataFile) -> bool:
    """The schema comes first in the file, after the mark and its own length."""
    with file.open() as content:
        start = content.read(16)
        return bool(_OFFSET_ZONE.search(content.read(min(int.from_bytes(start[12:], "little"), 2**24))))


class ColumnarSource(Source):
    """Files with types of their own, as one table."""

    def __init__(self, scans: Sequence[Scan], guide: Guide, check_unchanged: Callable[[], None]) -> None:
        self._scans, self._check_unchanged = scans, check_unchanged
        first = scans[0]
        for other in scans[1:]:
            same_columns(first.file, _names(first), other.file, _names(other))
        self._stored = {name: self._stored_type(name) for name in first.schema}
        self._partitions: dict[str, Parsed] = {}
        undecided: dict[ColumnPath, str] = {}
        for name in _names(first)[len(first.schema) :]:
            reader, origin = TextColumn(guide.style(name)), Origin()
            values = pl.Series([each.file.partition.get(name) for each in scans], dtype=pl.String)
            self._partitions[name] = reader.read(Cells(values), origin, 0)
            if doubt := reader.plan(origin).doubt:
                undecided[(name,)] = doubt
        self.schema = pl.Schema(self._stored | {name: each.values.dtype for name, each in self._partitions.items()})
        self.undecided, self.read_options = undecided, guide.options
        self.all_parsed = not any(each.unparsed for each in self._partitions.values())
        counts = [each.rows for each in scans if each.rows is not None]
        self.rows = sum(counts) if len(counts) == len(scans) else None

    @property
    def owns_batches(self) -> bool:
        """Parquet is decoded into new memory, whereas an Arrow file may be mapped."""
        return self._scans[0].file.format == "Parquet"

    def _stored_type(self, name: str) -> pl.DataType:
        """A file in which the column is of the Null type agrees with any."""
        for each in self._scans:
            same_columns(self._scans[0].file, [name], each.file, [name] if name in each.schema else [])
        typed = [each for each in self._scans if each.schema[name] != pl.Null] or self._scans
        if other := next((each for each in typed if each.schema[name] != typed[0].schema[name]), None):
            raise DataError(
                f"The files disagree on the type of {visible(name)}: {_type_name(typed[0].schema[name])} in "
                f"{typed[0].file.label}, {_type_name(other.schema[name])} in {other.file.label}."
            )
        return typed[0].schema[name]

    def batches(self, columns: Sequence[str] | None = None, watch: Watch | None = None) -> Iterator[Batch]:
        self._check_unchanged()
        yield from in_batches(self._parts(wanted(self.schema, columns), watch), watch, self.rows)
        self._check_unchanged()

    def _parts(self, names: Sequence[str], watch: Watch | None) -> Iterator[Batch]:
        stored = [name for name in names if name in self._stored]
        for index, each in enumerate(self._scans):
            rows = 0
            with each.guard():
                frames = each.frames(stored)
                for frame in patiently(frames, watch) if each.slow else frames:
                    if watch is not None:
                        watch.tick()
                    each.file.check_unchanged()
                    rows += frame.height
                    yield self._batch(frame, names, index)
            if each.rows not in (None, rows):
                raise DataError(f"{each.file.label} has changed since it was opened, or is corrupt; check it again.")

    def _batch(self, frame: pl.DataFrame, names: Sequence[str], index: int) -> Batch:
        columns = []
        unparsed: dict[ColumnPath, pl.Series] = {}
        for name in names:
            if (partition := self._partitions.get(name)) is not None:
                column = partition.values.new_from_index(index, frame.height)
                for cells in partition.unparsed.values():
                    unparsed[(name,)] = cells.new_from_index(index, frame.height)
            elif (column := frame.get_column(name)).dtype == pl.Null:
                column = nulls(frame.height, self._stored[name])
            columns.append(column.alias(name))
        return Batch(frame_of(columns, frame.height), 0, unparsed)


def _names(each: Scan) -> list[str]:
    return list(dict.fromkeys([*each.schema, *each.file.partition]))


def _type_name(dtype: pl.DataType) -> str:
    return "an Enum of its own" if dtype == pl.Enum else str(dtype)  # Its categories are values, and may be masked.
