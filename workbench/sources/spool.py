"""Batches frozen in a temporary file."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from workbench.errors import DataError
from workbench.sources.base import Batch, Source, Watch
from workbench.sources.batching import frame_of, in_batches, wanted

Extent = tuple[int, int]


class Spool:
    """Columns in a file without a name, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._size = 0
        weakref.finalize(self, self._file.close)

    def put(self, column: pl.Series) -> Extent:
        buffer = io.BytesIO()
        column.to_frame("values").write_ipc(buffer, compression="lz4", compat_level=pl.CompatLevel.newest())
        with self._lock:
            start = self._size
            try:
                self._file.seek(start)
                self._size += self._file.write(buffer.getbuffer())
                self._file.flush()
            except OSError as error:
                raise DataError(
                    f"The data cannot be copied to {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from error
            return start, self._size - start

    def get(self, extent: Extent) -> pl.Series:
        with self._lock:
            self._file.seek(extent[0])
            content = self._file.read(extent[1])
        return pl.read_ipc(io.BytesIO(content)).to_series()


class SpooledSource(Source):
    """Batches that were read once, to be read again any number of times."""

    def __init__(self, schema: pl.Schema, batches: Iterable[Batch]) -> None:
        self.schema = schema
        self._spool = Spool()
        self._parts = [
            (
                batch.frame.height,
                {column.name: self._keep(column) for column in batch.frame},
                {path: self._spool.put(cells) for path, cells in batch.unparsed.items()},
            )
            for batch in batches
        ]
        self.rows = sum(height for height, _, _ in self._parts)

    def _keep(self, column: pl.Series) -> Extent | pl.Series:
        return column if column.dtype == pl.Object else self._spool.put(column)  # Python objects have no file form.

    def _fetch(self, kept: Extent | pl.Series) -> pl.Series:
        return kept if isinstance(kept, pl.Series) else self._spool.get(kept)

    def batches(self, columns: Sequence[str] | None = None, watch: Watch | None = None) -> Iterator[Batch]:
        names = wanted(self.schema, columns)
        parts = (
            Batch(
                frame_of((self._fetch(values[name]).alias(name) for name in names), height),
                unparsed={path: self._spool.get(extent) for path, extent in unparsed.items() if path[0] in names},
            )
            for height, values, unparsed in self._parts
        )
        return in_batches(parts, watch, self.rows)


def snapshot(source: Source, watch: Watch | None = None) -> Source:
    """The same batches, frozen: later changes to a file or a query do not reach them."""
    if source.in_memory or isinstance(source, SpooledSource):
        return source
    frozen = SpooledSource(source.schema, source.batches(None, watch))
    frozen.notes = tuple(source.notes)
    frozen.undecided = source.undecided
    frozen.modified_at = source.modified_at
    frozen.read_options = source.read_options
    return frozen
