"""Parquet and Arrow files."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, TypeAlias

import polars as pl
from polars.exceptions import SchemaError

from workbench.errors import DataError
from workbench.sources.base import Batch, Source, Watch
from workbench.sources.batching import frame_of, in_batches, rows_per_batch, wanted
from workbench.sources.cells.base import Parsed, nulls
from workbench.sources.cells.text import Cells, Origin, TextColumn
from workbench.sources.files import DataFile, half_partition, same_columns, unlike_types
from workbench.sources.frames import patiently, stream
from workbench.sources.guide import Guide
from workbench.types import ColumnPath
from workbench.words import listing, visible

Guard: TypeAlias = Callable[[], AbstractContextManager[None]]

_OFFSET_ZONE = re.compile(rb"[+-]\d\d:\d\d")


class Scan:
    """One file, by Polars."""

    slow = False
    """Whether a read may hang."""
    notes: Sequence[str] = ()

    def __init__(self, file: DataFile, query: pl.LazyFrame, guard: Guard) -> None:
        self.file, self.guard, self._query = file, guard, query
        self.schema = query.collect_schema()
        self.rows: int | None = query.select(pl.len()).collect().item() if self.schema else 0

    @property
    def files(self) -> Sequence[DataFile]:
        """Where one scan stands for many."""
        return [self.file]

    def frames(self, names: Sequence[str]) -> Iterator[tuple[DataFile, pl.DataFrame]]:
        return ((self.file, frame) for frame in stream(self._query, self.schema.names(), names))


class _ArrowScan(Scan):
    """One file, by PyArrow: Polars cannot scan the stream format, nor a zone such as +05:30."""

    def __init__(self, file: DataFile, guard: Guard) -> None:
        from workbench.sources.arrow import frame_from

        self.file, self.guard, self.rows = file, guard, None
        self.schema = frame_from(next(self._read()).empty_table(), file.label).schema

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
                end = content.tell()
                for batch in table:
                    end = content.tell()
                    yield batch
                if content.tell() == end:  # PyArrow takes the end of the file for the end of the stream.
                    raise DataError(f"{self.file.label} is cut short: the mark that ends an Arrow stream is missing.")

    def frames(self, names: Sequence[str]) -> Iterator[tuple[DataFile, pl.DataFrame]]:
        from workbench.sources.arrow import frame_from

        batches = self._read()
        next(batches)
        return ((self.file, frame_from(batch.select(names))) for batch in batches)


def _starts_as_file(file: DataFile) -> bool:
    with file.open() as content:
        return content.read(6) == b"ARROW1"


def scan(file: DataFile, guide: Guide) -> Scan:
    guide.watch.tick()
    guard = partial(file.reading, discreet=guide.discreet)
    with guard():
        by_polars = _polars_scan(file, guard)
    if by_polars is not None and pl.Datetime("ms") not in by_polars.schema.dtypes():
        return by_polars
    import pyarrow as pa

    guard = partial(guard, pa.ArrowException)
    with guard():
        by_arrow = _ArrowScan(file, guard)
    # Polars gives Arrow's date64 as a datetime in milliseconds.
    if by_polars is None or by_arrow.schema.dtypes().count(pl.Date()) > by_polars.schema.dtypes().count(pl.Date()):
        return by_arrow
    return by_polars


def _polars_scan(file: DataFile, guard: Guard) -> Scan | None:
    """None for a file at which Polars would panic."""
    with file.open() as content:
        place: Any = file.path or content.read()
    if file.format == "Arrow":
        if not _starts_as_file(file) or _has_offset_zone(file):
            return None
        return Scan(file, pl.scan_ipc(place, glob=False, hive_partitioning=False), guard)
    if _OFFSET_ZONE.search(base64.b64decode(pl.read_parquet_metadata(place).get("ARROW:schema", ""))):
        return None
    query, notes = parquet_query(partial(pl.scan_parquet, place, glob=False, hive_partitioning=False))
    found = Scan(file, query, guard)
    found.notes = notes
    return found


def parquet_query(
    scan_parquet: Callable[..., pl.LazyFrame], paths: str | None = None
) -> tuple[pl.LazyFrame, list[str]]:
    """The query, with each row's file in the column `paths`; and notes.

    Spark stores timestamps as INT96. Polars reads those as nanoseconds, and in silence makes the year 9999 and the
    year 1 into 2262. It can be told to read them as microseconds, which it refuses to do with any other timestamp.
    """
    query = scan_parquet(include_file_paths=paths)
    schema = {name: dtype for name, dtype in query.collect_schema().items() if name != paths}
    coarser = {name: _in_microseconds(dtype) for name, dtype in schema.items()}
    if names := [visible(name) for name in schema if coarser[name] != schema[name]]:
        with suppress(SchemaError):
            if (told := scan_parquet(schema=coarser, include_file_paths=paths)).head(1).collect().height:
                return told, [f"INT96 timestamps are read to the microsecond in {listing(names)}."]
    return query, []


def _in_microseconds(dtype: Any) -> Any:
    match dtype:
        case pl.Datetime(time_unit="ns"):
            return pl.Datetime("us", dtype.time_zone)
        case pl.List():
            return pl.List(_in_microseconds(dtype.inner))
        case pl.Struct():
            return pl.Struct({field.name: _in_microseconds(field.dtype) for field in dtype.fields})
    return dtype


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
        files = [(each, file) for each in scans for file in each.files]
        self._positions = {file: index for index, (_, file) in enumerate(files)}
        names = _names(*files[0])
        for other, file in files[1:]:
            same_columns(files[0][1], names, file, _names(other, file))
            if uneven := first.schema.keys() ^ other.schema.keys():
                raise half_partition(min(uneven), first.file, file)
        self._stored = {name: self._stored_type(name) for name in first.schema}
        self._partitions: dict[str, Parsed] = {}
        undecided: dict[ColumnPath, str] = {}
        notes = list(dict.fromkeys(note for each in scans for note in each.notes))
        for name in names[len(first.schema) :]:
            reader, origin = TextColumn(guide.style(name)), Origin()
            values = pl.Series([file.partition[name] for _, file in files], dtype=pl.String)
            self._partitions[name] = reader.read(Cells(values), origin, 0)
            plan = reader.plan(origin)
            if plan.doubt:
                undecided[(name,)] = plan.doubt
            elif plan.note:
                notes.append(f"{plan.note} in {name}.")
        self.schema = pl.Schema(self._stored | {name: each.values.dtype for name, each in self._partitions.items()})
        self.undecided, self.notes, self.read_options = undecided, notes, guide.options
        self.all_parsed = not any(each.unparsed for each in self._partitions.values())
        counts = [each.rows for each in scans if each.rows is not None]
        self.rows = sum(counts) if len(counts) == len(scans) else None

    @property
    def owns_batches(self) -> bool:
        """Parquet is decoded into new memory, whereas an Arrow file may be mapped."""
        return self._scans[0].file.format == "Parquet"

    def _stored_type(self, name: str) -> pl.DataType:
        """A file in which the column is of the Null type agrees with any."""
        typed = [each for each in self._scans if each.schema[name] != pl.Null] or self._scans
        if len({_in_microseconds(each.schema[name]) for each in typed}) == 1:
            typed = [each for each in typed if each.rows != 0] or typed  # Only a row can show INT96.
        if other := next((each for each in typed if each.schema[name] != typed[0].schema[name]), None):
            raise unlike_types(name, *((_type_name(each.schema[name]), each.file) for each in (typed[0], other)))
        return typed[0].schema[name]

    def batches(self, columns: Sequence[str] | None = None, watch: Watch | None = None) -> Iterator[Batch]:
        self._check_unchanged()
        yield from in_batches(self._parts(wanted(self.schema, columns), watch), watch, self.rows)
        self._check_unchanged()

    def _parts(self, names: Sequence[str], watch: Watch | None) -> Iterator[Batch]:
        stored = [name for name in names if name in self._stored]
        for each in self._scans:
            rows = 0
            with each.guard():
                frames = each.frames(stored)
                for file, frame in patiently(frames, watch) if each.slow else frames:
                    if watch is not None:
                        watch.tick()
                    each.file.check_unchanged()
                    rows += frame.height
                    yield self._batch(frame, names, self._positions[file])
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
        return Batch(frame_of(columns, frame.height), unparsed=unparsed)


def _names(each: Scan, file: DataFile) -> list[str]:
    return list(dict.fromkeys([*each.schema, *file.partition]))


def _type_name(dtype: pl.DataType) -> str:
    return "an Enum of its own" if dtype == pl.Enum else str(dtype)  # Its categories are values, and may be masked.
