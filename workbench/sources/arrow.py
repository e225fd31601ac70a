"""Arrow tables and streams."""

import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import polars as pl
import pyarrow as pa
from polars.exceptions import PanicException, PolarsError

from workbench.errors import DataError
from workbench.sources.base import Batch, Source
from workbench.sources.batching import frame_of, in_batches, reading
from workbench.sources.frames import MemorySource
from workbench.sources.guide import Guide
from workbench.sources.spool import Spool, SpooledSource

_streamed: "weakref.WeakKeyDictionary[Any, SpooledSource | int]" = weakref.WeakKeyDictionary()
"""What each stream gave before: its batches if it is sure to be spent, else the number of its rows."""


def for_polars(kind: Any) -> Any:
    """The type with the same values that Polars takes for what it is."""
    if pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")):
        return pa.timestamp(kind.unit, "UTC")  # It refuses a zone such as +05:30.
    if pa.types.is_date64(kind):
        return pa.date32()  # It would make datetimes of them.
    if pa.types.is_decimal256(kind) and kind.precision <= 38:
        return pa.decimal128(kind.precision, kind.scale)
    if pa.types.is_dictionary(kind):
        return kind if (values := for_polars(kind.value_type)) == kind.value_type else values
    fields = [kind.field(at) for at in range(kind.num_fields)]
    mended = [field.with_type(for_polars(field.type)) for field in fields]
    if mended == fields:
        return kind
    return pa.struct(mended) if pa.types.is_struct(kind) else pa.large_list(mended[0])


def series_of(name: str, array: Any) -> pl.Series:
    kind = for_polars(array.type)
    column = pl.from_arrow(pa.table({"values": array if kind == array.type else array.cast(kind)}), rechunk=False)
    assert isinstance(column, pl.DataFrame)
    return column.to_series().alias(name)


def frame_from(table: Any, label: str = "The table") -> pl.DataFrame:
    refuse_repeats(table.schema.names, label)
    columns = []
    for name, array in zip(table.schema.names, table.columns, strict=True):
        try:
            columns.append(series_of(name, array))
        except (PolarsError, PanicException) as error:
            raise DataError(
                f"{label} has the column {name!r} of type {array.type}, which Polars cannot hold; "
                "cast it, or leave it out."
            ) from error
    return frame_of(columns, table.num_rows)


def refuse_repeats(names: Iterable[str], label: str) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise DataError(f"{label} has the column {repeated[0]!r} more than once; give each column its own name.")


def open_arrow(data: Any, guide: Guide) -> Source:
    label = f"The {type(data).__name__}"
    if isinstance(data, pa.Table | pa.RecordBatch):
        with reading(label, pa.ArrowException, discreet=guide.discreet):
            return MemorySource(Batch(frame_from(data)))
    before = None
    with suppress(TypeError):  # Not everything can be referred to weakly.
        before = _streamed.get(data)
    if isinstance(before, SpooledSource):
        return before

    # The stream runs its maker's code, which may raise anything.
    with reading(label, Exception, discreet=guide.discreet):
        stream = pa.RecordBatchReader.from_stream(data)
        schema = frame_from(stream.schema.empty_table()).schema
        source = SpooledSource.of(schema, in_batches(_parts(stream, guide), guide.watch, None), Spool())
    one_shot = isinstance(data, pa.RecordBatchReader)
    if not source.rows and before and "duckdb" not in type(data).__module__:  # A relation runs its query again.
        raise DataError(f"{label} gave {before:,} rows before and none now: a stream is used up. Pass a new one.")
    if not source.rows and one_shot:
        source.notes = ["The stream gave no rows. If it was read before, it is used up."]
    with suppress(TypeError):
        _streamed[data] = source if one_shot else source.rows or 0
    return source


def _parts(stream: Any, guide: Guide) -> Iterator[Batch]:
    for batch in stream:
        guide.watch.tick()
        yield Batch(frame_from(batch))
