"""Tables in object stores, through Polars."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

import polars as pl
from polars.exceptions import PanicException

from workbench.errors import DataError, WorkbenchError
from workbench.sources.columnar import Guard, Scan, parquet_query
from workbench.sources.files import FORMATS, DataFile, is_hidden, partition_of
from workbench.sources.frames import patiently, stream, waited_for
from workbench.sources.guide import Guide
from workbench.words import MASK, first_line

_URL = "workbench: the object's URL"
_SECRETS_IN_URL = re.compile(r"(?<=://)(?P<login>[^/@\s]*:[^/@\s]*@)|(?P<query>\?[^\s=/]+=[^\s\"')]*)")
_NOT_SECRET = re.compile(r"region|endpoint|allow_http|retries|timeout|bucket|_style", re.IGNORECASE)
_ABSENT = re.compile(r"not found|404|NoSuchKey|NoSuchBucket|expanded paths were empty|no files", re.IGNORECASE)
_REFUSED = re.compile(r"\b40[01] [A-Z]|\b403 Forbidden|AccessDenied|privileges|valid authentication")
_SILENT = re.compile(r"object.store|error sending request|\b(5\d\d|429) [A-Z]|timed out|connect|Generic \w+ error")


class StorageError(DataError):
    """An object store did not answer, so nothing is known about the data."""


class _StoreScan(Scan):
    """All objects in one query, so that Polars fetches them side by side."""

    slow = True

    def __init__(self, file: DataFile, query: pl.LazyFrame, guard: Guard) -> None:
        super().__init__(file, query.drop(_URL), guard)
        self._with_urls = query
        self.by_url: Mapping[str, DataFile] = {}
        """The objects, if the names of their folders give columns."""

    @property
    def files(self) -> Sequence[DataFile]:
        return list(self.by_url.values()) or [self.file]

    def frames(self, names: Sequence[str]) -> Iterator[tuple[DataFile, pl.DataFrame]]:
        if not self.by_url:
            yield from super().frames(names)
            return
        for frame in stream(self._with_urls, [*self.schema, _URL], [*names, _URL]):
            for (url,), part in frame.partition_by(_URL, as_dict=True, maintain_order=True).items():
                yield self.by_url[url], part


def _without_login(text: str) -> str:
    return _SECRETS_IN_URL.sub("", text)


def _path_in(url: str) -> str:
    """Without the scheme and the host."""
    return re.sub(r"^\w[\w+.-]*://[^/]*", "", url)


class Store:
    """What a URL names: one object, those below a prefix, or those that a glob matches."""

    def __init__(self, url: str, options: Mapping[str, Any] | None, guide: Guide) -> None:
        self._url, self._guide = url, guide
        self._options = None if options is None else dict(options)
        self.label = _without_login(url)
        self._is_glob = "*" in self.label
        self.suffix = PurePosixPath(_path_in(self.label).lower().removesuffix(".gz")).suffix
        if self.suffix == ".zip" or FORMATS.get(self.suffix) == "Excel":
            raise DataError(f"{self.label}: workbooks and .zip files are not read from a URL; download it first.")
        if self.suffix not in FORMATS:
            self.suffix = ".parquet"

    def scan(self) -> Scan:
        with self._guard():
            return waited_for(self._scan, self._guide.watch)

    def _scan(self) -> Scan:
        # As for partitions, Polars would make 7 of shop=007.
        options: dict[str, Any] = {"storage_options": self._options, "hive_partitioning": False}
        if FORMATS[self.suffix] == "Parquet":
            scan_parquet = partial(pl.scan_parquet, self._url, hidden_file_prefix=("_", "."), **options)
            query, notes = parquet_query(scan_parquet, _URL)
        else:
            query, notes = pl.scan_ipc(self._url, include_file_paths=_URL, **options), []
        scan = _StoreScan(DataFile(self.label, self.suffix), query, self._guard)
        scan.notes = notes
        if scan.rows and query.select(_URL).head(1).collect().item() != self._url:
            urls = query.select(pl.col(_URL).unique(maintain_order=True)).collect().to_series()
            files = {url: DataFile(_without_login(url), self.suffix, partition=self._partition(url)) for url in urls}
            scan.by_url = files if any(file.partition for file in files.values()) else {}
        return scan

    def _partition(self, url: str) -> dict[str, str | None]:
        """As on a disk: from the folders below a prefix, or from all that a glob matches."""
        path = _path_in(_without_login(url))
        if not self._is_glob:
            path = path.removeprefix(_path_in(self.label))
        return partition_of(path.split("/")[:-1])

    def download(self, folder: Path) -> list[DataFile]:
        """Text files, so that they are read with the same care as local ones."""
        if not codecs.lookup(self._guide.options.encoding).name.startswith("utf-8"):
            raise DataError(f"{self.label}: text at a URL must be UTF-8; download the file to use read.encoding.")
        with self._guard():
            lines = pl.scan_lines(self._url, storage_options=self._options, include_file_paths="url")
            paths, line_breaks_in_cells = self._copy(lines, "\n", folder)
            if line_breaks_in_cells and FORMATS[self.suffix] == "CSV":
                # Polars has dropped each CR before an LF, which inside quotes is part of a value.
                between_returns = pl.scan_csv(
                    self._url,
                    has_header=False,
                    schema={"line": pl.String},
                    separator="\0",
                    quote_char=None,
                    eol_char="\r",
                    storage_options=self._options,
                    include_file_paths="url",
                )
                paths, _ = self._copy(between_returns, "\r", folder)
        if not paths:
            raise DataError(f"{self.label} is empty, or matches no file.")
        return [self._downloaded(url, path, several=len(paths) > 1) for url, path in paths.items()]

    def _copy(self, lines: pl.LazyFrame, end: str, folder: Path) -> tuple[dict[str, Path], bool]:
        """The copies by URL, and whether a line ends inside quotes."""
        paths: dict[str, Path] = {}
        open_quote = False
        for frame in patiently(iter(lines.collect_batches(chunk_size=50_000)), self._guide.watch):
            self._guide.watch.tick()
            for (url,), part in frame.partition_by("url", as_dict=True, maintain_order=True).items():
                if self._is_glob and is_hidden(PurePosixPath(url).name):
                    continue
                text, is_new = part["line"].fill_null(""), url not in paths
                open_quote = open_quote or bool((text.str.count_matches('"', literal=True) % 2).max())
                with paths.setdefault(url, folder / str(len(paths))).open("wb" if is_new else "ab") as copy:
                    copy.write((("" if is_new else end) + text.str.join(end).item()).encode())
        return paths, open_quote

    def _downloaded(self, url: str, path: Path, *, several: bool) -> DataFile:
        def opener(stack: ExitStack) -> IO[bytes]:
            return stack.enter_context(path.open("rb"))

        label = _without_login(url) if several else self.label
        return DataFile(label, self.suffix, opener, partition=self._partition(url))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """The library's error is never chained, as it may quote a secret."""
        try:
            yield
        except WorkbenchError:
            raise
        except (Exception, PanicException) as error:
            words = self._without_secrets(str(error))
            detail = first_line(Exception(words)).rstrip(".")
            from_store = isinstance(error, OSError) or "object-store" in words or "expanded paths" in words
            if isinstance(error, FileNotFoundError) or (
                from_store and _ABSENT.search(re.sub(r"://\S+|[\d.]+[µm]?s\b", "", words))
            ):
                raise DataError(f"{self.label} does not exist.") from None
            if from_store and _REFUSED.search(words):
                raise DataError(f"{self.label}: the store refuses access; check storage_options. {detail}.") from None
            if from_store and _SILENT.search(words):
                raise StorageError(f"{self.label}: the store does not answer. {detail}.") from None
            if re.search("utf-?8", words, re.IGNORECASE):
                detail = "text at a URL must be UTF-8; download the file to use read.encoding"
            elif self._guide.discreet:
                detail = type(error).__name__
            raise DataError(f"{self.label} cannot be read: {detail}.") from None

    def _without_secrets(self, text: str) -> str:
        secrets = [str(value) for key, value in (self._options or {}).items() if not _NOT_SECRET.search(key)]
        secrets += [form for found in _SECRETS_IN_URL.finditer(self._url) for form in (found[0], unquote(found[0]))]
        text = _without_login(text)
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text
