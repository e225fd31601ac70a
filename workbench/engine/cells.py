"""A batch as the rules see it: NaN is null, categories are text, and nested values can be reached."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from workbench.rules.scope import Cells
from workbench.sources import Batch
from workbench.types import ITEMS, ColumnPath


def plain_type(dtype: pl.DataType) -> pl.DataType:
    """The type that `normalised` gives."""
    if dtype.is_numeric():
        return dtype
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return pl.String()
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(plain_type(dtype.inner))  # type: ignore[arg-type]
    if isinstance(dtype, pl.Map):
        return plain_type(pl.List(pl.Struct({"key": dtype.key, "value": dtype.value})))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: plain_type(field.dtype) for field in dtype.fields})  # type: ignore[arg-type]
    return dtype


def normalised(values: pl.Series) -> pl.Series:
    values = values.alias("x")  # Even a Series' own methods take a name such as `^a.*$` for a pattern.
    given = values.dtype
    if given.is_integer():
        return values
    dtype = plain_type(given)
    if dtype != given:
        values = values.cast(dtype)
    if dtype.is_float():
        total = values.sum()  # A NaN shows in the sum, which is cheaper than looking for one.
        return values.fill_nan(None) if total != total else values
    if _holds_floats(dtype):
        return values.to_frame().select(_without_nan(pl.nth(0), dtype)).to_series()
    return values


def _holds_floats(dtype: pl.DataType) -> bool:
    if isinstance(dtype, pl.List):
        return _holds_floats(dtype.inner)  # type: ignore[arg-type]
    if isinstance(dtype, pl.Struct):
        return any(_holds_floats(field.dtype) for field in dtype.fields)  # type: ignore[arg-type]
    return dtype.is_float()


def _without_nan(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if not _holds_floats(dtype):
        return values
    if isinstance(dtype, pl.List):
        return values.list.eval(_without_nan(pl.element(), dtype.inner))  # type: ignore[arg-type]
    if isinstance(dtype, pl.Struct):
        # By number, since a field's name may look like a pattern too.
        numbers = [str(index) for index in range(len(dtype.fields))]
        numbered = values.struct.rename_fields(numbers).struct
        fields = [_without_nan(numbered.field(n), f.dtype).alias(n) for n, f in zip(numbers, dtype.fields, strict=True)]  # type: ignore[arg-type]
        named = pl.struct(fields).struct.rename_fields([field.name for field in dtype.fields])
        return pl.when(values.is_not_null()).then(named)
    return values.fill_nan(None)


def type_at(schema: Mapping[str, pl.DataType], path: ColumnPath) -> pl.DataType | None:
    """The type of the values at `path`; None if the data has no such place. Below the Null type, all is Null."""
    dtype = schema.get(str(path[0]))
    for step in path[1:]:
        if dtype is None or dtype == pl.Null:
            break
        if step is ITEMS:
            dtype = dtype.inner if isinstance(dtype, pl.List | pl.Array) else None  # type: ignore[assignment]
        else:
            dtype = dtype.to_schema().get(step) if isinstance(dtype, pl.Struct) else None  # type: ignore[assignment]
    return dtype


def _field(structs: pl.Series, name: str) -> pl.Series:
    return structs if structs.dtype == pl.Null else structs.struct.unnest().get_column(name).alias("x")


@dataclass(frozen=True)
class Reached:
    """The values at a nested path, without those below a missing parent."""

    cells: Cells
    rows: pl.Series
    """For each value, its row in the batch."""
    applies: pl.Series
    """The rows that have the parent, even if it is an empty list."""


class Rows:
    """One batch. Rules on several threads share it; at worst two of them prepare the same column."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.height = batch.frame.height
        self._columns: dict[str, pl.Series] = {}
        self._reached: dict[ColumnPath, Reached] = {}

    def _column(self, name: str) -> pl.Series:
        if name not in self._columns:
            self._columns[name] = normalised(self.batch.frame.get_column(name))
        return self._columns[name]

    def aligned(self, path: ColumnPath) -> Cells:
        """One value a row, for a path through structs alone."""
        values = self._column(str(path[0]))
        for step in path[1:]:
            values = _field(values, str(step))
        return Cells(values, self.batch.unparsed.get(path))

    def reached(self, path: ColumnPath) -> Reached:
        if path not in self._reached:
            self._reached[path] = self._walk(path)
        return self._reached[path]

    def _walk(self, path: ColumnPath) -> Reached:
        frame = self._column(str(path[0])).to_frame("value").with_row_index("row")
        if path in self.batch.unparsed:
            frame = frame.with_columns(text=self.batch.unparsed[path])
        applies = None
        for step in path[1:]:
            frame = frame.filter(frame["value"].is_not_null())
            if step is not ITEMS:
                frame = frame.with_columns(value=_field(frame["value"], step))
                continue
            applies = frame["row"] if applies is None else applies
            if frame["value"].dtype != pl.Null:
                frame = frame.filter(frame["value"].list.len() > 0).explode(frame.columns[1:])
        texts = frame["text"] if "text" in frame.columns else None
        return Reached(Cells(frame["value"], texts), frame["row"], frame["row"] if applies is None else applies)
