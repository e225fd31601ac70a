"""Checked rows to a file, batch by batch."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

import polars as pl
from polars.io.plugins import register_io_source

from workbench import atomic
from workbench.admission.deciding import Decision
from workbench.engine import Check
from workbench.errors import WorkbenchError
from workbench.rules.showing import beyond_calendar
from workbench.sources import Batch, Watch, as_written
from workbench.sources.batching import frame_of
from workbench.sources.tables import as_text
from workbench.words import first_line

Writer: TypeAlias = Callable[[Iterator[pl.DataFrame], IO[bytes]], None]


def writer_for(target: Path) -> Writer:
    if target.suffix.lower() not in _WRITERS:
        raise WorkbenchError(
            f"{target} has no suffix that names a format to write; use {', '.join(_WRITERS)}, or pass a function."
        )
    return _WRITERS[target.suffix.lower()]


def write_table(check: Check, writer: Writer, staged: Path, target: Path) -> None:
    """Every row of the check, in a file that is ready to replace `target`."""
    frames = _lossless(lambda: (marked.batch for marked in check.marks((), Watch())), check.source.all_parsed)
    _write(frames, writer, staged, target)


def quarantine_file(folder: Path, name: str, now: datetime, token: str) -> Path:
    return folder / f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)[:80]}-{now:%Y%m%dT%H%M%SZ}-{token[:12]}.parquet"


def write_quarantine(check: Check, decision: Decision, batch_id: str, staged: Path, target: Path) -> None:
    """The rows set aside, with `_row`, `_broken`, `_quarantined_at` and `_batch`."""
    stamps = {"_quarantined_at": decision.findings.checked_at, "_batch": batch_id}

    def stamped(frame: pl.DataFrame) -> pl.DataFrame:
        for name in stamps.keys() & set(frame.columns):  # Rows that were set aside once may come again.
            free = next(f"{name}_{n}" for n in itertools.count(1) if f"{name}_{n}" not in frame.columns)
            frame = frame.rename({name: free})
        return frame.with_columns(pl.lit(value).alias(name) for name, value in stamps.items())

    frames = _lossless(lambda: check.bad_batches(decision.moved, Watch()), check.source.all_parsed)
    _write(map(stamped, frames), _WRITERS[".parquet"], staged, target)


def _lossless(batches: Callable[[], Iterable[Batch]], all_parsed: bool) -> Iterator[pl.DataFrame]:
    """A column with any cell that did not parse is text in every batch, and keeps that cell."""
    types = {} if all_parsed else {path: texts.dtype for each in batches() for path, texts in each.unparsed.items()}
    for batch in batches():
        blank = {path: pl.Series(dtype=dtype).clear(batch.frame.height) for path, dtype in types.items()}
        yield as_written(Batch(batch.frame, batch.offset, blank | dict(batch.unparsed)))


def _write(frames: Iterator[pl.DataFrame], writer: Writer, staged: Path, target: Path) -> None:
    try:
        with atomic.staging(staged, target) as file:
            writer(frames, file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise WorkbenchError(
            f"{target} cannot be written: {first_line(error)}. What was there is unchanged."
        ) from error


def _columnar(method: str, frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    ahead = list(itertools.islice(frames, 2))
    if len(ahead) == 1:
        getattr(ahead[0].lazy(), method)(file)
        return
    faults: list[BaseException] = []

    def supply(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            while ahead:
                yield ahead.pop(0)
            yield from frames
        except Exception as error:  # Polars would wrap it in one of its own.
            faults.append(error)

    getattr(register_io_source(supply, schema=ahead[0].schema), method)(file, engine="streaming")
    if faults:
        raise faults[0]


def _delimited(separator: str, frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for index, frame in enumerate(frames):
        _refuse_endless_dates(frame)
        plain = frame_of((as_text(each) if each.dtype == pl.Duration else each for each in frame), frame.height)
        missing = '""' if frame.width == 1 else ""  # Readers drop a blank line.
        plain.write_csv(file, separator=separator, include_header=index == 0, null_value=missing)


def _json_lines(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for frame in frames:
        for column in frame:
            if column.dtype.is_float() and column.is_infinite().any():
                raise WorkbenchError(f"JSON has no infinity, and {column.name} would lose one; publish as Parquet.")
        _refuse_endless_dates(frame)
        frame.write_ndjson(file)


def _refuse_endless_dates(frame: pl.DataFrame) -> None:
    for column in frame:
        if column.dtype in (pl.Date, pl.Datetime) and beyond_calendar(column.alias("")) is not None:
            raise WorkbenchError(f"{column.name} has an infinite date, which text cannot hold; publish as Parquet.")


_WRITERS: dict[str, Writer] = {
    ".parquet": partial(_columnar, "sink_parquet"),
    **dict.fromkeys((".arrow", ".ipc", ".feather"), partial(_columnar, "sink_ipc")),
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
}
